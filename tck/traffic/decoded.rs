//! What came back, as a result or as an error.

use std::{fmt, sync::Arc};

use a2a_tck_schemas::ErrorKind;
use serde_json::Value;

use crate::protocol::json;

/// A reply or an event, with the binding's wrapping taken off and nothing repaired.
#[derive(Debug, Clone)]
pub(crate) struct Decoded {
    pub payload: Payload,
    /// The JSON around the payload: a JSON-RPC envelope (its result emptied) or an error body.
    pub wrapping: Option<Value>,
    /// The result as it arrived, if the payload holds it lifted to the shape of 1.0.
    pub unlifted: Option<Value>,
}

#[derive(Debug, Clone)]
pub(crate) enum Payload {
    Result(Value),
    Error(WireError),
    /// Neither, and why.
    Unreadable(String),
}

#[derive(Debug, Clone)]
pub(crate) struct WireError {
    /// The error that the JSON-RPC code or the `ErrorInfo.reason` names.
    pub kind: Option<ErrorKind>,
    pub class: ErrorClass,
    /// The JSON-RPC code, the gRPC code or the HTTP status.
    pub code: i64,
    /// The code as people write it, such as `HTTP 404` or `NOT_FOUND`.
    pub label: String,
    pub message: String,
    pub details: Arc<Value>,
}

/// What an error says about whose fault it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ErrorClass {
    /// The parameters were refused.
    InvalidParams,
    /// The server knows no such method or path.
    Unrouted,
    /// Any other refusal of the request.
    Refusal,
    /// The credentials were refused.
    Denied,
    /// A rate limit, a gateway or a redirect: the road to the agent, not the agent.
    Gateway,
    Internal,
}

impl Decoded {
    pub(crate) fn result(&self) -> Option<&Value> {
        match &self.payload {
            Payload::Result(value) => Some(value),
            _ => None,
        }
    }

    /// The result as it arrived, in the shape of its own version.
    pub(crate) fn wire_result(&self) -> Option<&Value> {
        self.unlifted.as_ref().or(self.result())
    }

    pub(crate) fn into_result(self) -> Option<Value> {
        match self.payload {
            Payload::Result(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn error(&self) -> Option<&WireError> {
        match &self.payload {
            Payload::Error(error) => Some(error),
            _ => None,
        }
    }
}

impl From<Payload> for Decoded {
    fn from(payload: Payload) -> Self {
        Self {
            payload,
            wrapping: None,
            unlifted: None,
        }
    }
}

impl WireError {
    /// Whether this is one of the nine A2A errors.
    pub(crate) fn is_a2a(&self) -> bool {
        self.kind.is_some_and(|kind| kind.reason().is_some())
    }

    /// Whether the request never reached the agent's own logic.
    pub(crate) fn is_barrier(&self) -> bool {
        matches!(self.class, ErrorClass::Denied | ErrorClass::Gateway)
    }
}

/// What the agent said, for a message.
impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(value) => f.write_str(&json::quote(value)),
            Self::Error(error) => error.fmt(f),
            Self::Unreadable(what) => f.write_str(what),
        }
    }
}

impl fmt::Display for WireError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Some(kind) => write!(f, "{kind} ({})", self.label)?,
            None => f.write_str(&self.label)?,
        }
        if self.message.is_empty() {
            return Ok(());
        }
        write!(f, ": {}", self.message)
    }
}
