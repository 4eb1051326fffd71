//! The method table (5.3).

use prost_reflect::{MessageDescriptor, MethodDescriptor};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::descriptor;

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
    SendMessage,
    SendStreamingMessage,
    GetTask,
    ListTasks,
    CancelTask,
    SubscribeToTask,
    CreateTaskPushNotificationConfig,
    GetTaskPushNotificationConfig,
    ListTaskPushNotificationConfigs,
    DeleteTaskPushNotificationConfig,
    GetExtendedAgentCard,
}

struct Row {
    section: &'static str,
    verb: &'static str,
    path: &'static str,
}

const CONFIGS: &str = "/tasks/{taskId}/pushNotificationConfigs";
const CONFIG: &str = "/tasks/{taskId}/pushNotificationConfigs/{id}";

impl Operation {
    /// Every operation, in the order of the specification.
    pub const ALL: &[Self] = Self::VARIANTS;

    const fn row(self) -> Row {
        let (section, verb, path) = match self {
            Self::SendMessage => ("3.1.1", "POST", "/message:send"),
            Self::SendStreamingMessage => ("3.1.2", "POST", "/message:stream"),
            Self::GetTask => ("3.1.3", "GET", "/tasks/{id}"),
            Self::ListTasks => ("3.1.4", "GET", "/tasks"),
            Self::CancelTask => ("3.1.5", "POST", "/tasks/{id}:cancel"),
            Self::SubscribeToTask => ("3.1.6", "POST", "/tasks/{id}:subscribe"),
            Self::CreateTaskPushNotificationConfig => ("3.1.7", "POST", CONFIGS),
            Self::GetTaskPushNotificationConfig => ("3.1.8", "GET", CONFIG),
            Self::ListTaskPushNotificationConfigs => ("3.1.9", "GET", CONFIGS),
            Self::DeleteTaskPushNotificationConfig => ("3.1.10", "DELETE", CONFIG),
            Self::GetExtendedAgentCard => ("3.1.11", "GET", "/extendedAgentCard"),
        };
        Row {
            section,
            verb,
            path,
        }
    }

    /// The JSON-RPC and gRPC method name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The section that defines the operation.
    pub const fn section(self) -> &'static str {
        self.row().section
    }

    /// The HTTP+JSON verb.
    pub const fn verb(self) -> &'static str {
        self.row().verb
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
        self.row().path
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
