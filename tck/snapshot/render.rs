//! A scenario's exchanges as text.

use std::collections::HashMap;

use a2a_tck_schemas::{Operation, Version};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{Recorder, placeholders::Placeholders, shape, stable};
use crate::{
    Binding,
    protocol::json,
    report::{
        printable,
        secrets::{MASK, Secrets},
    },
    runner::Session,
    traffic::{Exchange, Frame, Payload, Response, Subject, Transcript},
};

/// The headers that clients act on. Those that start with `a2a-` or `x-a2a-` count too.
const HEADERS: [&str; 6] = [
    "allow",
    "cache-control",
    "content-encoding",
    "content-type",
    "location",
    "www-authenticate",
];
/// Only the presence of these is the same on every run.
const VARYING_HEADERS: [&str; 3] = ["etag", "last-modified", "retry-after"];

pub(super) struct Renderer<'a> {
    recorder: &'a Recorder,
    transcript: &'a Transcript,
    placeholders: Placeholders<'a>,
    lines: Vec<String>,
}

/// A body or an event, masked.
enum Content {
    Json(Value),
    Text(String),
}

impl<'a> Renderer<'a> {
    pub(super) fn new(
        recorder: &'a Recorder,
        session: &Session,
        secrets: &'a Secrets,
        transcript: &'a Transcript,
    ) -> Self {
        Self {
            recorder,
            transcript,
            placeholders: Placeholders::new(session, secrets, recorder.shape),
            lines: Vec::new(),
        }
    }

    /// Empty if no call was made.
    pub(super) fn text(mut self) -> String {
        for exchange in stable::exchanges(self.transcript) {
            self.request(exchange);
            if let Some(response) = &exchange.response {
                self.response(exchange, response);
            }
            self.lines.push(String::new());
        }
        self.lines.pop();
        let lines = self.lines.iter();
        lines.flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    fn line(&mut self, line: &str) {
        self.lines.push(printable(line).into_owned());
    }

    fn request(&mut self, exchange: &Exchange) {
        let request = &exchange.request;
        match exchange.subject {
            Subject::Call(operation) => {
                let params = self.mask(exchange.wire_params().into_owned(), exchange);
                let method = operation
                    .method_in(exchange.version)
                    .unwrap_or(operation.name());
                self.line(&format!("> {method} {params}"));
            }
            Subject::Webhook => {
                self.line("webhook");
                self.headers(&request.headers);
                let content = self.read(&request.body, exchange);
                self.content(&content);
            }
            Subject::Raw => self.line(&format!("> raw request {}", request.method)),
            Subject::Card => self.line("> GetAgentCard"),
        }
    }

    fn response(&mut self, exchange: &Exchange, response: &Response) {
        self.line(&format!("HTTP {}", response.status.as_u16()));
        self.headers(&response.headers_and_trailers());
        for (fields, content) in self.events(exchange) {
            self.line(&format!("- event{fields}"));
            self.content(&content);
        }
        let content = match (exchange.binding, exchange.payload()) {
            (Binding::Grpc, Some(Payload::Error(error))) => {
                self.line(&format!("grpc-status: {}", error.label));
                let status = json!({ "message": error.message, "details": error.details });
                Content::Json(self.mask(status, exchange))
            }
            (Binding::Grpc, Some(decoded)) => self.decoded(decoded.clone(), exchange),
            _ => self.read(&response.body, exchange),
        };
        self.content(&content);
    }

    fn headers(&mut self, headers: &http::HeaderMap) {
        let mut headers = self.placeholders.secrets.mask_headers(headers);
        headers.sort();
        for (name, value) in headers {
            let is_protocol = name.trim_start_matches("x-").starts_with("a2a-");
            if VARYING_HEADERS.contains(&name.as_str()) {
                self.line(&format!("{name}: <{name}>"));
            } else if is_protocol || HEADERS.contains(&name.as_str()) {
                let value = self.placeholders.text(&value);
                self.line(&format!("{name}: {value}"));
            }
        }
    }

    /// Each event with its SSE fields. A shape has one update of each kind, and no progress message.
    fn events(&mut self, exchange: &Exchange) -> Vec<(String, Content)> {
        let (mut events, mut places) = (Vec::new(), HashMap::new());
        for frame in &exchange.frames {
            let (fields, content) = self.event(frame, exchange);
            let kind = match &content {
                Content::Json(event) if self.recorder.shape && shape::is_progress(event) => {
                    continue;
                }
                Content::Json(event) if self.recorder.shape => shape::kind_of_update(event),
                _ => None,
            };
            let place = kind.map_or(events.len(), |it| *places.entry(it).or_insert(events.len()));
            match (events.get_mut(place), content) {
                (Some((_, Content::Json(first))), Content::Json(later)) => {
                    shape::absorb(first, later);
                    shape::fold_lists(first);
                }
                (_, content) => events.push((fields, content)),
            }
        }
        events
    }

    fn event(&mut self, frame: &Frame, exchange: &Exchange) -> (String, Content) {
        let content = match exchange.binding {
            Binding::Grpc => {
                let decoded = exchange.decode(frame);
                self.decoded(decoded.payload, exchange)
            }
            _ => self.read(&frame.data, exchange),
        };
        let mut fields = String::new();
        if let Some(name) = &frame.name {
            fields += &format!(" name={}", self.placeholders.text(name));
        }
        if let Some(id) = &frame.id {
            fields += &format!(" id={}", self.placeholders.id("event", id));
        }
        (fields, content)
    }

    fn decoded(&mut self, payload: Payload, exchange: &Exchange) -> Content {
        match payload {
            Payload::Result(result) => Content::Json(self.mask(result, exchange)),
            _ => Content::Text("<unreadable>".to_owned()),
        }
    }

    fn read(&mut self, bytes: &Bytes, exchange: &Exchange) -> Content {
        let is_refusal = exchange.status().is_some_and(|it| !it.is_success());
        match json::parse(bytes) {
            Ok(document) => Content::Json(self.mask(document, exchange)),
            // Nothing can be taken out of a list or a model's answer that cannot be parsed.
            Err(_)
                if !bytes.is_empty()
                    && !is_refusal
                    && (self.recorder.shape || exchange.may_list()) =>
            {
                Content::Text("<unreadable>".to_owned())
            }
            Err(_) => Content::Text(self.placeholders.prose(&String::from_utf8_lossy(bytes))),
        }
    }

    fn content(&mut self, content: &Content) {
        match content {
            Content::Json(value) => format!("{value:#}").lines().for_each(|it| self.line(it)),
            Content::Text(text) => text.lines().for_each(|it| self.line(&format!("| {it}"))),
        }
    }

    fn mask(&mut self, mut document: Value, exchange: &Exchange) -> Value {
        self.redact(&mut document);
        let is_envelope = exchange.binding == Binding::JsonRpc && document.get("jsonrpc").is_some();
        let rpc_id = match &mut document {
            Value::Object(envelope) if is_envelope => envelope.remove("id"),
            _ => None,
        };
        if let Some(result) = document.get_mut("result") {
            self.redact(result);
        }
        if exchange.version != Version::V1_0 {
            mask_values(&mut document, &self.redacted_in_1_0(exchange));
        }
        if exchange.may_list() {
            stable::keep_own_tasks(&mut document, exchange, self.transcript);
        }
        if self.recorder.shape {
            shape::drop_content(&mut document);
        }
        // In 0.3, the plain `id` of a config's request is its task's.
        let is_config = exchange.version != Version::V0_3
            && exchange.operation().is_some_and(Operation::configures_push);
        self.placeholders
            .mask(&mut document, if is_config { "config" } else { "task" });
        if self.recorder.shape {
            shape::fold_lists(&mut document);
        }
        if let Some(id) = rpc_id {
            document["id"] = self.rpc_id(id, exchange);
        }
        document
    }

    fn rpc_id(&mut self, mut id: Value, exchange: &Exchange) -> Value {
        match &exchange.request.rpc_id {
            Some(sent) if !id.is_null() && json::same(sent, &id) => "<request id>".into(),
            Some(sent) if id.as_str() == Some(&sent.to_string()) => "<request id> as text".into(),
            _ => {
                self.placeholders.mask(&mut id, "id");
                id
            }
        }
    }

    /// What the redactions select once an exchange has the shape of 1.0. A path that was written
    /// for that shape then also masks its value in another version.
    fn redacted_in_1_0(&self, exchange: &Exchange) -> Vec<Value> {
        let mut values = Vec::new();
        for path in &self.recorder.redactions {
            let replies = exchange
                .result()
                .cloned()
                .into_iter()
                .chain(exchange.results());
            for message in replies.chain([exchange.request.params.clone()]) {
                let envelope = json!({ "result": message });
                let found = path
                    .query(&message)
                    .into_iter()
                    .chain(path.query(&envelope));
                found.for_each(|value| add_leaves(value, &mut values));
            }
        }
        values
    }

    fn redact(&self, document: &mut Value) {
        for path in &self.recorder.redactions {
            let found = path.query_located(document);
            let pointers: Vec<_> = found.locations().map(|it| it.to_json_pointer()).collect();
            for pointer in pointers {
                if let Some(value) = document.pointer_mut(&pointer) {
                    *value = MASK.into();
                }
            }
        }
    }
}

fn add_leaves(value: &Value, leaves: &mut Vec<Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| add_leaves(it, leaves)),
        Value::Object(members) => members.values().for_each(|it| add_leaves(it, leaves)),
        Value::String(_) | Value::Number(_) => leaves.push(value.clone()),
        Value::Null | Value::Bool(_) => {}
    }
}

fn mask_values(value: &mut Value, masked: &[Value]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| mask_values(it, masked)),
        Value::Object(members) => members.values_mut().for_each(|it| mask_values(it, masked)),
        leaf if masked.contains(leaf) => *leaf = MASK.into(),
        _ => {}
    }
}
