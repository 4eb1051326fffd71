//! The one record of a call. Judging, reports, snapshots and client checks all read it.

use std::time::Duration;

use a2a_tck_schemas::Operation;
use bytes::Bytes;
use http::{HeaderMap, StatusCode, header::CONTENT_TYPE};
use serde_json::Value;

use super::{Caller, Decoded, Intent, Payload, Request, WireError};
use crate::{Binding, protocol::task::field, traffic::codec};

/// A request and all that came back. Times count from the start of the run.
#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    pub binding: Binding,
    pub subject: Subject,
    pub request: Request,
    /// Absent if the kit only watched the call.
    pub intent: Option<Intent>,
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
    /// The server had too many HTTP/2 streams open, and did not look at this one.
    NoStream,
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
            intent: None,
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

    /// Whose credentials the request carries, as far as the kit knows.
    pub(crate) fn caller(&self) -> Caller {
        self.intent.map_or(Caller::Main, |intent| intent.caller)
    }

    /// Whether a scenario broke the protocol on purpose with this request.
    pub(crate) fn is_invalid(&self) -> bool {
        self.intent.is_some_and(|intent| intent.invalid)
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

    /// The task that the request is about.
    pub(crate) fn task_id(&self) -> Option<&str> {
        let params = &self.request.params;
        match self.operation()? {
            it if it.sends_message() => field(&params["message"], "taskId"),
            it if it.configures_push() => field(params, "taskId"),
            _ => field(params, "id"),
        }
    }

    /// Whether it sends a message that continues no task.
    pub(crate) fn is_first_message(&self) -> bool {
        self.operation().is_some_and(Operation::sends_message) && self.task_id().is_none()
    }

    /// Whether its message may go to a task that is paused already. An agent may find that task by
    /// the context alone.
    pub(crate) fn may_resume(&self) -> bool {
        let message = &self.request.params["message"];
        field(message, "taskId")
            .or(field(message, "contextId"))
            .is_some()
    }

    /// Whether the reply may hold other people's tasks.
    pub(crate) fn may_list(&self) -> bool {
        self.is(Operation::ListTasks) || self.subject == Subject::Raw
    }

    /// Whether it is a page of anybody's tasks that was too large, which is no fault of the agent.
    pub(crate) fn is_overfull_list(&self) -> bool {
        let is_unfiltered =
            self.is(Operation::ListTasks) && self.request.params["contextId"].is_null();
        is_unfiltered && matches!(self.end, End::OverLimit(_))
    }

    pub(crate) fn duration(&self) -> Duration {
        self.ended - self.started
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

    pub(crate) fn media_type(&self) -> String {
        media_type(self.response.as_ref().map(|it| &it.headers))
    }

    pub(crate) fn is_labelled_as_stream(&self) -> bool {
        self.binding == Binding::Grpc
            || self.media_type() == a2a_tck_schemas::media_type::EVENT_STREAM
    }

    pub(crate) fn payload(&self) -> Option<&Payload> {
        self.reply.as_ref().map(|it| &it.payload)
    }

    /// What came back from a call that is no stream, in words.
    pub(crate) fn said(&self) -> String {
        self.payload()
            .map_or("nothing".to_owned(), Payload::to_string)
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
        Some(codec::decode_frame(
            self.binding,
            self.subject,
            self.frames.last()?,
        ))
    }

    /// Each frame, decoded.
    pub(crate) fn events(&self) -> impl Iterator<Item = Decoded> + '_ {
        let decode = |frame| codec::decode_frame(self.binding, self.subject, frame);
        self.frames.iter().map(decode)
    }

    /// The events that are no error and can be read.
    pub(crate) fn results(&self) -> impl Iterator<Item = Value> + '_ {
        self.events().filter_map(Decoded::into_result)
    }
}

impl End {
    /// Whether it is how a call to a dead agent ends.
    pub(crate) fn is_silence(&self) -> bool {
        matches!(
            self,
            Self::NoConnection(_) | Self::Cut(_) | Self::TimedOut(_)
        )
    }
}

/// The media type among some headers, in lower case and without parameters, or `none`.
pub(crate) fn media_type(headers: Option<&HeaderMap>) -> String {
    let value = headers.and_then(|it| it.get(CONTENT_TYPE));
    let value = value.map_or("none".into(), |it| String::from_utf8_lossy(it.as_bytes()));
    value
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}
