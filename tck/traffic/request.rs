//! What was sent, and by whom.

use std::time::Duration;

use a2a_tck_schemas::Operation;
use bytes::Bytes;
use http::{HeaderMap, Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::protocol::task::field;

/// What kind of call an exchange is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Call(Operation),
    /// Bytes that a scenario wrote itself, or a request that names no operation.
    Raw,
    Card,
    /// A delivery to the kit's receiver: here the agent wrote the request.
    Webhook,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The request message as JSON in the shape of 1.0, whatever the binding and the version.
    /// `null` if it cannot be read.
    pub params: Value,
    /// The JSON-RPC id that the reply has to repeat.
    pub rpc_id: Option<Value>,
}

/// What only the scenario that made a request knows about it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Intent {
    pub caller: Caller,
    pub purpose: Purpose,
    /// The request breaks the protocol on purpose.
    pub invalid: bool,
    /// If a convention or a mapping promises that this message's task works for a while: how
    /// long the agent took over a message with no such promise.
    pub slower_than: Option<Duration>,
    /// A scenario chose the `Content-Type`, so the kit tries no other.
    pub has_own_media_type: bool,
}

/// What a request is for, where a rule depends on that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A step of a scenario, or a look of the kit's own.
    #[default]
    Ordinary,
    /// One of the first calls on an interface, which show whether an agent is there.
    Preflight,
    /// A message that only brings a situation about, with valid options of the scenario's own.
    SetUpWithOptions,
    /// The plainest message, after the plainest read was refused in no form of the protocol.
    PlainAfterBareRefusal,
    /// A read in the protocol version that the card does not claim, after the preflight has failed.
    OtherVersion,
    /// A read of a task that cannot have been purged, after its store has had time to catch up.
    ReadKnownTask,
}

/// Whose credentials a request carries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Caller {
    /// The credentials of the run.
    #[default]
    Main,
    /// No credentials.
    Anonymous,
    /// Credentials of the right form that nobody issued.
    Wrong,
    /// The second caller.
    Outsider,
    /// A caller whose credentials are valid, but do not permit it to send a message.
    Forbidden,
}

impl Caller {
    /// Those whose credentials the user gives.
    pub(crate) const GIVEN: [Self; 3] = [Self::Main, Self::Outsider, Self::Forbidden];

    /// Whose real credentials its requests may hold: wrong or partial ones are made from the main
    /// caller's.
    pub(crate) fn owner(self) -> Self {
        match self {
            Self::Anonymous | Self::Wrong => Self::Main,
            given => given,
        }
    }

    /// This caller's form of a credential option, such as `outsider-bearer` for `bearer`.
    pub(crate) fn option(self, option: &str) -> String {
        match self {
            Self::Outsider => format!("outsider-{option}"),
            Self::Forbidden => format!("forbidden-{option}"),
            Self::Main | Self::Anonymous | Self::Wrong => option.to_owned(),
        }
    }

    pub(crate) fn flag(self, option: &str) -> String {
        format!("--{}", self.option(option))
    }
}

impl Request {
    /// A request of which only the head is known.
    pub(crate) fn head(method: Method, url: Url, headers: HeaderMap) -> Self {
        Self {
            method,
            url,
            headers,
            body: Bytes::new(),
            params: Value::Null,
            rpc_id: None,
        }
    }

    pub(crate) fn message_id(&self) -> Option<&str> {
        field(&self.params["message"], "messageId")
    }

    pub(crate) fn returns_immediately(&self) -> bool {
        self.params["configuration"]["returnImmediately"] == true
    }
}
