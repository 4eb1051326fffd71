//! The one record of a call. Judging, reports, snapshots and client checks all read it.

use std::time::Duration;

use a2a_tck_schemas::{ErrorKind, Operation};
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header::CONTENT_TYPE};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::{Binding, task::field, wire};

/// A request and all that came back. Times count from the start of the run.
#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    pub binding: Binding,
    pub subject: Subject,
    pub request: Request,
    pub response: Option<Response>,
    /// The decoded body of a reply that is no stream, or the status that ended a gRPC stream.
    pub reply: Option<Decoded>,
    pub frames: Vec<Frame>,
    /// What was wrong with the SSE or gRPC framing, in words.
    pub bad_framing: Option<String>,
    pub end: End,
    pub started: Duration,
    pub ended: Duration,
}

/// What kind of call an exchange is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Call(Operation),
    /// Bytes that a scenario wrote itself.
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
    /// The request message as JSON, whatever the binding.
    pub params: Value,
    /// The JSON-RPC id that the reply has to repeat.
    pub rpc_id: Option<Value>,
    pub caller: Caller,
    /// The request breaks the protocol on purpose.
    pub invalid: bool,
    /// If a convention or a mapping promises that this message's task works for a while: how
    /// long the agent took over a message with no such promise.
    pub slower_than: Option<Duration>,
    /// A scenario chose the `Content-Type`, so the kit tries no other.
    pub has_own_media_type: bool,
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
}

#[derive(Debug, Clone)]
pub(crate) struct Response {
    pub status: StatusCode,
    /// The headers, followed by any trailers.
    pub headers: HeaderMap,
    /// Empty for a stream, whose bytes are in its frames.
    pub body: Bytes,
}

/// One event of a stream. It is decoded when read, so a long stream costs only its bytes.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub at: Duration,
    pub data: Bytes,
    /// The SSE `event` field.
    pub name: Option<String>,
    /// The SSE `id` field.
    pub id: Option<String>,
}

/// A reply or an event, with the binding's wrapping taken off and nothing repaired.
#[derive(Debug, Clone)]
pub(crate) struct Decoded {
    pub payload: Payload,
    /// The JSON around the payload: a JSON-RPC envelope (its result emptied) or an error body.
    pub wrapping: Option<Value>,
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
    pub details: Value,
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
    Road,
    Internal,
}

/// How an exchange ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum End {
    /// The agent finished its reply or closed its stream.
    Complete,
    /// The kit hung up because it had seen enough.
    Dropped,
    /// The kit stopped waiting for something that was due.
    Abandoned,
    TimedOut(Duration),
    NoConnection(String),
    Cut(String),
    /// The reply passed one of the kit's limits.
    OverLimit(String),
}

impl Exchange {
    /// A request that nothing has come back for yet.
    pub(crate) fn new(binding: Binding, subject: Subject, request: Request) -> Self {
        Self {
            binding,
            subject,
            request,
            response: None,
            reply: None,
            frames: Vec::new(),
            bad_framing: None,
            end: End::Complete,
            started: Duration::ZERO,
            ended: Duration::ZERO,
        }
    }

    /// Whether the reply came as a stream of events, even of none.
    pub(crate) fn is_stream(&self) -> bool {
        // JSON-RPC may send its error as an event under any status.
        let opened = self.status().is_some_and(|it| {
            it.is_success() || (self.binding == Binding::JsonRpc && !self.frames.is_empty())
        });
        self.operation().is_some_and(Operation::streams)
            && opened
            && (self.binding == Binding::Grpc || self.reply.is_none())
    }

    pub(crate) fn operation(&self) -> Option<Operation> {
        match self.subject {
            Subject::Call(operation) => Some(operation),
            _ => None,
        }
    }

    pub(crate) fn is(&self, operation: Operation) -> bool {
        self.subject == Subject::Call(operation)
    }

    /// The operation's name, or what else the call was.
    pub(crate) fn name(&self) -> &'static str {
        match self.subject {
            Subject::Call(operation) => operation.name(),
            Subject::Raw if self.binding != Binding::Card => "raw request",
            Subject::Raw | Subject::Card => "agent card",
            Subject::Webhook => "webhook",
        }
    }

    pub(crate) fn status(&self) -> Option<StatusCode> {
        self.response.as_ref().map(|response| response.status)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.response.as_ref()?.headers.get(name)?.to_str().ok()
    }

    /// The reply's media type, in lower case and without parameters.
    pub(crate) fn media_type(&self) -> Option<String> {
        media_type(&self.response.as_ref()?.headers)
    }

    pub(crate) fn is_labelled_as_stream(&self) -> bool {
        self.binding == Binding::Grpc
            || self
                .media_type()
                .is_some_and(|it| it == a2a_tck_schemas::media_type::EVENT_STREAM)
    }

    /// The result of a call that is no stream.
    pub(crate) fn result(&self) -> Option<&Value> {
        self.reply.as_ref()?.result()
    }

    /// The error that came in place of a result, or of a stream's first event.
    pub(crate) fn refusal(&self) -> Option<WireError> {
        match self.events().next() {
            Some(first) => first.error().cloned(),
            None => self.reply.as_ref()?.error().cloned(),
        }
    }

    pub(crate) fn last_event(&self) -> Option<Decoded> {
        Some(wire::decode_frame(
            self.binding,
            self.subject,
            self.frames.last()?,
        ))
    }

    /// Each frame, decoded.
    pub(crate) fn events(&self) -> impl Iterator<Item = Decoded> + '_ {
        let decode = |frame| wire::decode_frame(self.binding, self.subject, frame);
        self.frames.iter().map(decode)
    }
}

impl Request {
    /// The task that the request is about.
    pub(crate) fn task_id(&self, operation: Operation) -> Option<&str> {
        match operation {
            _ if operation.sends_message() => field(&self.params["message"], "taskId"),
            _ if operation.configures_push() => field(&self.params, "taskId"),
            _ => field(&self.params, "id"),
        }
    }

    pub(crate) fn message_id(&self) -> Option<&str> {
        field(&self.params["message"], "messageId")
    }

    pub(crate) fn returns_immediately(&self) -> bool {
        self.params["configuration"]["returnImmediately"] == true
    }
}

impl Decoded {
    pub(crate) fn result(&self) -> Option<&Value> {
        match &self.payload {
            Payload::Result(value) => Some(value),
            _ => None,
        }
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
        matches!(self.class, ErrorClass::Denied | ErrorClass::Road)
    }
}

impl std::fmt::Display for WireError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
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

/// The media type of a set of headers, in lower case and without parameters.
pub(crate) fn media_type(headers: &HeaderMap) -> Option<String> {
    let value = String::from_utf8_lossy(headers.get(CONTENT_TYPE)?.as_bytes());
    Some(value.split(';').next()?.trim().to_ascii_lowercase())
}
