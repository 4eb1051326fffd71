//! What the journal tells about a request.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use a2a_tck_schemas::{Binding, Operation, Version, model::stream_response::Payload};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};

use super::{Response, WebhookAttempt};
use crate::{
    OAuthEndpoint,
    http_util::join_headers,
    reply::Reply,
    setup::{Setup, Urls},
};

/// Requests in the order of their arrival.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Requests {
    /// The requests that the journal still holds.
    pub requests: Vec<Request>,
    /// How many older ones it has dropped to stay within its caps.
    pub dropped: u64,
}

/// A request as it arrived, before any quirk or fault touched it, and what came of it.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    /// Its place among all requests to the fixture, from 1.
    pub sequence: u64,
    /// When it arrived, by the real clock.
    #[serde(serialize_with = "as_timestamp")]
    pub time: SystemTime,
    /// The base URL of the agent that got it.
    pub agent: String,
    /// Absent if the URL belongs to no interface and is not the card's.
    pub binding: Option<Binding>,
    /// The version that it was served as. Absent unless it went to an interface.
    pub protocol_version: Option<Version>,
    /// Absent if the request names no operation.
    pub operation: Option<Operation>,
    /// The endpoint of the authorization server that it went to, if it went to one.
    pub oauth: Option<OAuthEndpoint>,
    /// The HTTP method.
    pub method: String,
    /// The path, still percent-encoded.
    pub path: String,
    /// The query, still percent-encoded and without its `?`.
    pub query: String,
    /// The headers or gRPC metadata, with their names in lower case.
    #[serde(serialize_with = "as_object")]
    pub headers: Vec<(String, String)>,
    /// The body, with its gRPC framing. It is empty if the request was refused unread.
    #[serde(flatten, serialize_with = "as_text_or_base64")]
    pub body: Bytes,
    /// The request message. JSON is as the client wrote it, with the fields of an HTTP+JSON path
    /// and query added; protobuf is in its ProtoJSON form. Absent if it cannot be read.
    pub params: Option<Value>,
    /// The caller whose credentials it carried.
    pub caller: Option<String>,
    /// What came of it so far.
    pub outcome: Outcome,
    /// What was sent back so far, after every quirk, fault and piece of trouble.
    pub response: Option<Response>,
    /// Each attempt at a webhook that this request registered.
    pub webhooks: Vec<WebhookAttempt>,
    /// Whether some of the response or of the attempts is left out, to stay within the caps.
    pub truncated: bool,
    #[serde(skip)]
    pub(super) recipient: Recipient,
}

/// The agent as it was when it got a request.
#[derive(Clone)]
pub(super) struct Recipient(pub Arc<Setup>);

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.card.name.fmt(f)
    }
}

/// What came of a request.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Outcome {
    /// The HTTP status, once it has been sent.
    pub status: Option<u16>,
    /// An error's name, such as `TaskNotFound`. A refusal that A2A does not name has its gRPC
    /// status here, such as `UNAUTHENTICATED`, and a token request its OAuth error.
    pub error: Option<String>,
    /// The error's text.
    pub message: Option<String>,
    /// The task that the answer showed.
    pub task_id: Option<String>,
    /// That task's context, unless its id has more than 1,024 bytes.
    pub context_id: Option<String>,
    /// The last state that the answer showed, such as `TASK_STATE_COMPLETED`.
    pub state: Option<&'static str>,
    /// How many events a stream has sent. Absent for an answer that is no stream.
    pub events: Option<u64>,
    /// Whether the answer has ended, and how.
    pub end: End,
    /// How long the answer took, once it has ended.
    pub duration_ms: Option<f64>,
    /// Whether a rule took the message. Absent if the request never reached the rules.
    pub matched: Option<bool>,
    /// That rule's name, or else its place in the script, such as `#2`, or `built-in`.
    pub rule: Option<String>,
}

/// How an answer ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum End {
    /// It has not.
    #[default]
    Open,
    /// The fixture wrote all of it.
    Complete,
    /// The client left, or trouble cut the connection, before the end.
    Disconnected,
}

impl Outcome {
    pub(super) fn record_reply(&mut self, reply: &Reply) {
        /// A client chooses its context's id, and a later call of a few bytes can show it.
        const LONGEST_ID: usize = 1024;
        self.events = self.events.map(|count| count + 1);
        if let Some(task) = reply.task() {
            let context = &task.context_id;
            self.task_id = Some(task.id.clone());
            self.context_id = (context.len() <= LONGEST_ID).then(|| context.clone());
            self.state = Some(task.state().as_str_name());
        } else if let Reply::Event(event) = reply
            && let Some(Payload::StatusUpdate(update)) = &event.payload
        {
            self.state = update.status.as_ref().map(|it| it.state().as_str_name());
        }
    }
}

impl Request {
    /// The URLs of the agent that got it.
    pub fn agent_urls(&self) -> &Urls {
        &self.recipient.0.urls
    }

    /// That agent's card in the shape of 1.0, before any quirk or fault edits it.
    pub fn agent_card(&self) -> Value {
        json!(self.recipient.0.card)
    }

    /// Says which rule took the message, or that none did.
    pub fn rule_note(&self) -> Option<String> {
        self.outcome.matched?;
        let rule = self.outcome.rule.as_ref();
        Some(rule.map_or_else(
            || "no rule matched".to_owned(),
            |rule| format!("rule {rule}"),
        ))
    }

    /// The first header with this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        headers
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

pub(super) fn as_timestamp<S: Serializer>(
    time: &SystemTime,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_micros(*time))
}

pub(super) fn as_object<S: Serializer>(
    headers: &[(String, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    join_headers(headers).serialize(serializer)
}

pub(super) fn as_text_or_base64<S: Serializer>(
    body: &Bytes,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(1))?;
    match str::from_utf8(body).ok().filter(|it| !it.contains('\0')) {
        Some(text) => map.serialize_entry("body", text)?,
        None => map.serialize_entry("bodyBase64", &BASE64_STANDARD.encode(body))?,
    }
    map.end()
}
