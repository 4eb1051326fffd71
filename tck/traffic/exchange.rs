//! The one record of a call. Judging, reports, snapshots and client checks all read it.

use std::{borrow::Cow, mem, time::Duration};

use a2a_tck_schemas::{Binding, Operation, Version, header};
use http::StatusCode;
use serde_json::Value;
use url::Url;

use super::{
    Caller, Decoded, End, ErrorClass, Frame, Intent, Payload, Purpose, Request, Response, Subject,
    Trouble, WireError,
    codec::{self, Unencodable},
    dialect::{lift, path},
    media_type,
};
use crate::protocol::{
    json,
    task::{Event, field},
};

/// A request and all that came back. Times count from the start of the run.
#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    pub binding: Binding,
    /// The protocol version that the request speaks.
    pub version: Version,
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
    /// What a trace says of it besides, such as the rule of a script that answered.
    pub note: Option<String>,
    pub started: Duration,
    pub ended: Duration,
}

impl Exchange {
    /// A request that nothing has come back for yet.
    pub(crate) fn new(binding: Binding, subject: Subject, request: Request) -> Self {
        Self {
            binding,
            version: Version::default(),
            subject,
            request,
            intent: None,
            response: None,
            reply: None,
            frames: Vec::new(),
            bad_framing: None,
            end: End::Complete,
            note: None,
            started: Duration::ZERO,
            ended: Duration::ZERO,
        }
    }

    /// An operation's request, before service parameters and credentials are added. Whatever the
    /// version, `params` have the shape of 1.0.
    pub(crate) fn call(
        binding: Binding,
        version: Version,
        url: &Url,
        operation: Operation,
        params: Value,
    ) -> Result<Self, Unencodable> {
        let request = codec::encode(binding, version, url, operation, params)?;
        Ok(Self {
            version,
            ..Self::new(binding, Subject::Call(operation), request)
        })
    }

    /// The same request, to be sent once more.
    pub(crate) fn again(&self) -> Self {
        Self {
            intent: self.intent,
            version: self.version,
            ..Self::new(self.binding, self.subject, self.request.clone())
        }
    }

    /// The same request, ended before it was sent.
    pub(crate) fn ended(&self, end: End) -> Self {
        Self {
            end,
            ..self.again()
        }
    }

    /// Whether the call failed in a way that says nothing of the request.
    pub(crate) fn has_failed(&self) -> bool {
        let class = self.refusal().map(|error| error.class);
        matches!(class, Some(ErrorClass::Internal | ErrorClass::Gateway))
            || matches!(self.end, End::Cut(_))
    }

    /// Whether the request carries a message, which an agent may go to work on.
    pub(crate) fn has_message(&self) -> bool {
        let is_raw = self.operation().is_none();
        self.request.params.get("message").is_some()
            || (is_raw && self.request.body.windows(7).any(|it| it == b"\"parts\""))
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

    pub(crate) fn purpose(&self) -> Purpose {
        self.intent.unwrap_or_default().purpose
    }

    pub(crate) fn with_purpose(mut self, purpose: Purpose) -> Self {
        self.intent.get_or_insert_default().purpose = purpose;
        self
    }

    /// Whether a scenario broke the protocol on purpose with this request.
    pub(crate) fn is_invalid(&self) -> bool {
        self.intent.is_some_and(|intent| intent.invalid)
    }

    /// Whether a scenario made a 1.0 call that names another major version, or none.
    pub(crate) fn names_wrong_version(&self) -> bool {
        let named = self.request.headers.get(header::VERSION);
        let mut query = self.request.url.query_pairs();
        self.intent.is_some()
            && self.version == Version::V1_0
            && self.operation().is_some()
            && !named.is_some_and(|version| version.as_bytes().starts_with(b"1."))
            && !query.any(|(name, _)| name.eq_ignore_ascii_case(header::VERSION))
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

    /// The context that the reply to a message names, or else the message.
    pub(crate) fn context_id(&self) -> Option<String> {
        let first = self.timed_replies().find_map(|(_, it)| it.into_result());
        let shown = first.as_ref().and_then(Event::of);
        let shown = shown.and_then(|event| field(event.body(), "contextId"));
        let named = field(&self.request.params["message"], "contextId");
        shown.or(named).map(str::to_owned)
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

    /// Whether it asks for the tasks of every context, which other calls may be changing.
    pub(crate) fn lists_every_context(&self) -> bool {
        self.is(Operation::ListTasks) && self.request.params["contextId"].is_null()
    }

    /// Whether it is a page of anybody's tasks that was too large, which is no fault of the agent.
    pub(crate) fn is_overfull_list(&self) -> bool {
        self.lists_every_context() && matches!(self.end, End::OverLimit(_))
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

    /// Whether the credentials were refused, or the caller's permissions.
    pub(crate) fn is_denied(&self) -> bool {
        self.refusal()
            .is_some_and(|error| error.class == ErrorClass::Denied)
    }

    /// Whether the reply is HTTP 401 or UNAUTHENTICATED.
    pub(crate) fn is_unauthenticated(&self) -> bool {
        let code = self.refusal().map(|error| error.code);
        self.status() == Some(StatusCode::UNAUTHORIZED)
            || (self.binding == Binding::Grpc
                && code == Some(a2a_tck_schemas::GrpcCode::Unauthenticated as i64))
    }

    /// One of its frames, decoded.
    pub(crate) fn decode(&self, frame: &Frame) -> Decoded {
        self.lift(codec::decode_frame(self.binding, self.subject, frame))
    }

    /// Gives one of its replies or events the shape of 1.0.
    pub(super) fn lift(&self, mut decoded: Decoded) -> Decoded {
        if let (Version::V0_3, Some(operation), Payload::Result(result)) =
            (self.version, self.operation(), &mut decoded.payload)
        {
            let lifted = lift::result(operation, result.clone());
            decoded.unlifted = Some(mem::replace(result, lifted));
        }
        decoded
    }

    /// The params of the request, or the body of a webhook call, as they were on the wire.
    pub(crate) fn wire_params(&self) -> Cow<'_, Value> {
        if self.version == Version::V1_0 {
            return Cow::Borrowed(&self.request.params);
        }
        let body = json::parse(&self.request.body).unwrap_or_default();
        Cow::Owned(match self.subject {
            Subject::Webhook => body,
            _ => body["params"].clone(),
        })
    }

    /// Where a path in a lifted result, event, card or webhook body is on the wire.
    pub(crate) fn wire_path(&self, lifted: &str) -> String {
        match (self.version, self.subject) {
            (Version::V1_0, _) | (_, Subject::Raw) => lifted.to_owned(),
            (_, Subject::Call(operation)) => path::in_result(operation, lifted),
            (_, Subject::Card) => path::in_card(lifted),
            (_, Subject::Webhook) => path::in_event(lifted),
        }
    }

    /// Whether it is a send that asks for its answer only once the task has settled. 0.3 states no
    /// default, so there the request has to say so.
    pub(crate) fn is_blocking_send(&self) -> bool {
        self.is(Operation::SendMessage)
            && match self.version {
                Version::V0_3 => self.wire_params()["configuration"]["blocking"] == true,
                Version::V1_0 => !self.request.returns_immediately(),
            }
    }

    pub(crate) fn last_event(&self) -> Option<Decoded> {
        Some(self.decode(self.frames.last()?))
    }

    /// Each frame, decoded.
    pub(crate) fn events(&self) -> impl Iterator<Item = Decoded> + '_ {
        self.frames.iter().map(|frame| self.decode(frame))
    }

    /// Each event and then the reply, with the time when it came.
    pub(crate) fn timed_replies(&self) -> impl Iterator<Item = (Duration, Decoded)> + '_ {
        let events = self.frames.iter().map(|it| (it.at, self.decode(it)));
        events.chain(self.reply.iter().map(|it| (self.ended, it.clone())))
    }

    /// What one of its results says of a task. A task that was read counts as an event.
    pub(crate) fn event_in<'r>(&self, result: &'r Value) -> Option<Event<'r>> {
        match self.operation()? {
            Operation::GetTask | Operation::CancelTask => Some(Event::Task(result)),
            _ => Event::of(result),
        }
    }

    /// The events that are no error and can be read.
    pub(crate) fn results(&self) -> impl Iterator<Item = Value> + '_ {
        self.events().filter_map(Decoded::into_result)
    }

    /// Why the exchange did not run its course, if it did not.
    pub(crate) fn trouble(&self) -> Option<Trouble> {
        let name = self.name();
        let origin = self.request.url.origin().ascii_serialization();
        Some(match &self.end {
            End::Complete | End::Dropped => return None,
            End::NotSent(trouble) => trouble.clone(),
            End::NoConnection(cause) => Trouble::new(
                format!("no connection to {origin}: {cause}"),
                if cause.contains("certificate") {
                    "trust the agent's certificate authority with --ca-cert, or correct its certificate"
                } else if cause.contains("through the proxy") {
                    "check the proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY, \
                     or add the agent's host to NO_PROXY"
                } else {
                    "check that the agent is running there, and the scheme, host and port"
                },
            ),
            End::NoStream => Trouble::new(
                format!("{origin} kept refusing new HTTP/2 streams"),
                "lower --jobs, or raise the server's limit on concurrent streams",
            ),
            End::Cut(cause) => Trouble::new(
                format!("the connection was cut during {name}: {cause}"),
                match self.binding {
                    Binding::Grpc => {
                        "check that the address is the gRPC server's, \
                         and look in the agent's log for a crash"
                    }
                    _ => "look in the agent's log for a crash, and check any proxy on the way",
                },
            ),
            End::TimedOut(limit) => Trouble::new(
                format!(
                    "{name} timed out: it was not complete after {}",
                    humantime::format_duration(*limit)
                ),
                "if the agent is only slow, raise --timeout or --task-timeout",
            ),
            End::Abandoned => Trouble::new(
                format!("{name} stayed open though other calls show that it was due"),
                "if the agent is only slow to deliver, raise --timeout",
            ),
            End::OverLimit(what) => Trouble::new(
                match self.subject {
                    Subject::Webhook => format!("a webhook call passed a limit of the kit: {what}"),
                    _ => format!("the reply to {name} passed a limit of the kit: {what}"),
                },
                "find out why the agent sends so much; docs/limits.md lists the limits",
            ),
        })
    }
}
