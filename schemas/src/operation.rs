//! The method table (5.3).

use prost_reflect::{MessageDescriptor, MethodDescriptor};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::{Version, descriptor};

/// An A2A operation. Its name is also its JSON-RPC and gRPC method name.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
pub enum Operation {
    /// Sends a message, and gets a task or a message (3.1.1).
    SendMessage,
    /// Sends a message, and gets a stream of events (3.1.2).
    SendStreamingMessage,
    /// Reads a task (3.1.3).
    GetTask,
    /// Reads a page of tasks (3.1.4).
    ListTasks,
    /// Asks for a task to be canceled (3.1.5).
    CancelTask,
    /// Follows a task that has not ended (3.1.6).
    SubscribeToTask,
    /// Adds a webhook to a task (3.1.7).
    CreateTaskPushNotificationConfig,
    /// Reads one webhook of a task (3.1.8).
    GetTaskPushNotificationConfig,
    /// Reads the webhooks of a task (3.1.9).
    ListTaskPushNotificationConfigs,
    /// Removes a webhook from a task (3.1.10).
    DeleteTaskPushNotificationConfig,
    /// Reads the card for callers who have signed in (3.1.11).
    GetExtendedAgentCard,
}

const CONFIGS: &str = "/tasks/{taskId}/pushNotificationConfigs";
const CONFIG: &str = "/tasks/{taskId}/pushNotificationConfigs/{id}";

impl Operation {
    /// Every operation, in the order of the specification.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The HTTP+JSON verb and path.
    const fn route(self) -> (&'static str, &'static str) {
        match self {
            Self::SendMessage => ("POST", "/message:send"),
            Self::SendStreamingMessage => ("POST", "/message:stream"),
            Self::GetTask => ("GET", "/tasks/{id}"),
            Self::ListTasks => ("GET", "/tasks"),
            Self::CancelTask => ("POST", "/tasks/{id}:cancel"),
            Self::SubscribeToTask => ("POST", "/tasks/{id}:subscribe"),
            Self::CreateTaskPushNotificationConfig => ("POST", CONFIGS),
            Self::GetTaskPushNotificationConfig => ("GET", CONFIG),
            Self::ListTaskPushNotificationConfigs => ("GET", CONFIGS),
            Self::DeleteTaskPushNotificationConfig => ("DELETE", CONFIG),
            Self::GetExtendedAgentCard => ("GET", "/extendedAgentCard"),
        }
    }

    /// The JSON-RPC and gRPC method name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The JSON-RPC method name in a version. 0.3 has no way to list tasks.
    pub fn method_in(self, version: Version) -> Option<&'static str> {
        Some(match (version, self) {
            (Version::V1_0, _) => self.name(),
            (_, Self::SendMessage) => "message/send",
            (_, Self::SendStreamingMessage) => "message/stream",
            (_, Self::GetTask) => "tasks/get",
            (_, Self::ListTasks) => return None,
            (_, Self::CancelTask) => "tasks/cancel",
            (_, Self::SubscribeToTask) => "tasks/resubscribe",
            (_, Self::CreateTaskPushNotificationConfig) => "tasks/pushNotificationConfig/set",
            (_, Self::GetTaskPushNotificationConfig) => "tasks/pushNotificationConfig/get",
            (_, Self::ListTaskPushNotificationConfigs) => "tasks/pushNotificationConfig/list",
            (_, Self::DeleteTaskPushNotificationConfig) => "tasks/pushNotificationConfig/delete",
            (_, Self::GetExtendedAgentCard) => "agent/getAuthenticatedExtendedCard",
        })
    }

    /// Whether an agent may lack it though its card offers streaming or push notifications. Of each
    /// capability, 0.3 needs only the method without which it is of no use (11.1.3).
    pub fn is_optional_in(self, version: Version) -> bool {
        let is_follow_up = self.configures_push() && self != Self::CreateTaskPushNotificationConfig;
        version == Version::V0_3 && (is_follow_up || self == Self::SubscribeToTask)
    }

    /// The operation that a JSON-RPC method names, and the version that has that name.
    pub fn from_method(method: &str) -> Option<(Self, Version)> {
        let in_version = |&version: &Version| {
            let mut all = Self::ALL.iter().copied();
            Some((
                all.find(|it| it.method_in(version) == Some(method))?,
                version,
            ))
        };
        Version::ALL.iter().find_map(in_version)
    }

    /// The HTTP+JSON verb.
    pub const fn verb(self) -> &'static str {
        self.route().0
    }

    /// A second legal verb: the text subscribes with POST, and the proto with GET.
    pub const fn other_verb(self) -> Option<&'static str> {
        match self {
            Self::SubscribeToTask => Some("GET"),
            _ => None,
        }
    }

    /// The HTTP+JSON path. Each `{name}` is the request field with that JSON name.
    pub const fn path(self) -> &'static str {
        self.route().1
    }

    /// Whether the reply is a stream of events.
    pub const fn streams(self) -> bool {
        matches!(self, Self::SendStreamingMessage | Self::SubscribeToTask)
    }

    /// Whether the operation changes nothing and answers at once.
    pub fn is_read(self) -> bool {
        self.verb() == "GET"
    }

    /// Whether the request carries a message for the agent.
    pub const fn sends_message(self) -> bool {
        matches!(self, Self::SendMessage | Self::SendStreamingMessage)
    }

    /// Whether the operation needs the `pushNotifications` capability.
    pub const fn configures_push(self) -> bool {
        matches!(
            self,
            Self::CreateTaskPushNotificationConfig
                | Self::GetTaskPushNotificationConfig
                | Self::ListTaskPushNotificationConfigs
                | Self::DeleteTaskPushNotificationConfig
        )
    }

    /// The request's message type.
    pub fn request(self) -> MessageDescriptor {
        self.method().input()
    }

    /// The message type of the reply, or of each event of a stream.
    pub fn response(self) -> MessageDescriptor {
        self.method().output()
    }

    fn method(self) -> MethodDescriptor {
        descriptor::pool()
            .get_service_by_name(descriptor::SERVICE)
            .and_then(|service| service.methods().find(|it| it.name() == self.name()))
            .expect("every operation is a method of the service")
    }
}
