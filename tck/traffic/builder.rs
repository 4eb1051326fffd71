//! Turns the bytes of a request and its reply into an [`Exchange`], as they arrive.

use std::{mem, time::Duration};

use a2a_tck_schemas::{Binding, Operation, Version, header, media_type};
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde_json::Value;
use url::Url;

use super::{
    Decoded, End, Exchange, Frame, Payload, Progress, Request, Response, Subject,
    codec::{
        self,
        compression::{self, Decompressor},
        grpc,
        grpc_framing::Splitter,
        jsonrpc, rest, sse,
        weight::{self, COPIES, HEAVIEST_EXCHANGE, LARGEST_DOCUMENT},
    },
    dialect::lift,
};
use crate::protocol::{
    json::{self, items},
    task::Event,
};

/// A status or a chunk of text weighs less. Only its text is counted, since few stay parsed.
const LIGHT_EVENT: usize = 8 << 10;
/// Of a stream that passed a limit, enough is kept to show what it was.
const KEPT_OF_A_FLOOD: usize = 16 << 10;

/// The one way from bytes to an [`Exchange`]. It does no I/O and reads no clock.
///
/// Feed it the request (`chunk`s, then `end`), then `response_head` and the reply in the same
/// way, and call `finish` however far that got. An `Err` names the limit that was passed. After
/// one it ignores further bytes, and the exchange ends with that limit.
pub(crate) struct ExchangeBuilder {
    exchange: Exchange,
    /// The URL of the interface, which HTTP+JSON paths start with.
    base: Url,
    body: Body,
    decompressor: Option<Decompressor>,
    progress: Progress,
    /// The memory of the documents and events that are complete.
    kept: usize,
    over_limit: Option<End>,
}

/// The body that is arriving, and what there is of it so far.
enum Body {
    Document(Vec<u8>),
    /// A stream or a JSON document, whose label says neither. Its first byte will tell.
    Unlabelled,
    Events(sse::Parser),
    /// gRPC messages. Those of a call that is no stream wait here for the status.
    Messages(Splitter, Vec<Bytes>),
    /// It cannot be read, and why.
    Unreadable(String),
    Ended,
}

impl ExchangeBuilder {
    /// Starts on a request to the interface at `base`, or for a card if that is the binding.
    pub(crate) fn call(binding: Binding, base: &Url, head: Request, at: Duration) -> Self {
        let subject = match binding {
            Binding::Card => Subject::Card,
            _ => Subject::Raw,
        };
        Self {
            base: base.clone(),
            ..Self::arriving(Exchange::new(binding, subject, head), at)
        }
    }

    /// Starts on an agent's call to a webhook that was registered in this binding and version.
    pub(crate) fn delivery(
        binding: Binding,
        version: Version,
        head: Request,
        at: Duration,
    ) -> Self {
        let exchange = Exchange {
            version,
            ..Exchange::new(binding, Subject::Webhook, head)
        };
        Self::arriving(exchange, at)
    }

    /// Starts after a request that the kit wrote itself, and so need not read.
    pub(crate) fn sent(unsent: Exchange, at: Duration) -> Self {
        Self {
            base: unsent.request.url.clone(),
            exchange: Exchange {
                started: at,
                ..unsent
            },
            body: Body::Ended,
            decompressor: None,
            progress: Progress::default(),
            kept: 0,
            over_limit: None,
        }
    }

    fn arriving(exchange: Exchange, at: Duration) -> Self {
        let encoding = compression::encoding(&exchange.request.headers);
        let mut builder = Self::sent(exchange, at);
        builder.open(Body::Document(Vec::new()), encoding);
        builder
    }

    /// The exchange so far. Its request is whole after the first `end`.
    pub(crate) fn exchange(&self) -> &Exchange {
        &self.exchange
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }

    /// About how much memory the exchange takes, with room for its buffer to grow.
    pub(crate) fn weight(&self) -> usize {
        self.kept + 2 * self.pending()
    }

    /// Takes the status and headers of the reply.
    pub(crate) fn response_head(&mut self, status: StatusCode, headers: HeaderMap) {
        let encoding = compression::encoding(&headers);
        self.exchange.response = Some(Response {
            status,
            headers,
            ..Response::default()
        });
        let body = self.expected_body(status);
        // Cards often come from file servers and caches, which compress for every client.
        let is_card = self.exchange.binding == Binding::Card;
        let request = &self.exchange.request.headers;
        match encoding {
            Some(name) if !is_card && !compression::is_accepted(&name, request) => {
                self.body = body;
                self.reject(format!(
                    "a body encoded as {name:?}, which the request did not accept"
                ));
            }
            _ => self.open(body, encoding),
        }
    }

    /// Takes the next bytes of the body that is arriving, cut anywhere.
    pub(crate) fn chunk(&mut self, bytes: &[u8], at: Duration) -> Result<(), End> {
        self.within_limits(|builder| {
            let Some(mut decompressor) = builder.decompressor.take() else {
                return builder.take(bytes, at);
            };
            for piece in bytes.chunks(Decompressor::PIECE) {
                match decompressor.feed(piece) {
                    Ok(unpacked) => builder.take(&unpacked, at)?,
                    Err(error) => {
                        builder.reject(format!("a body that cannot be unpacked: {error}"));
                        return Ok(());
                    }
                }
            }
            builder.decompressor = Some(decompressor);
            Ok(())
        })
    }

    pub(crate) fn trailers(&mut self, trailers: HeaderMap) {
        if let Some(response) = &mut self.exchange.response {
            response.trailers = trailers;
        }
    }

    /// Decodes the body that was arriving, which is whole.
    pub(crate) fn end(&mut self) -> Result<(), End> {
        self.within_limits(|builder| {
            let is_request = builder.exchange.response.is_none();
            match mem::replace(&mut builder.body, Body::Ended) {
                Body::Document(bytes) if is_request => builder.read_request(exact(bytes))?,
                Body::Document(bytes) => builder.read_reply(exact(bytes))?,
                Body::Events(parser) => builder.exchange.bad_framing = parser.flaw(),
                Body::Messages(splitter, messages) => builder.read_status(&splitter, &messages),
                Body::Unreadable(what) => builder.set_reply(Bytes::new(), Err(what)),
                Body::Unlabelled | Body::Ended => {}
            }
            Ok(())
        })
    }

    /// The exchange, which ended in this way unless it passed a limit before.
    pub(crate) fn finish(mut self, end: End, at: Duration) -> Exchange {
        self.exchange.end = self.over_limit.unwrap_or(end);
        self.exchange.ended = at;
        if matches!(self.exchange.end, End::OverLimit(_)) {
            drop_the_excess(&mut self.exchange);
        }
        self.exchange
    }

    fn within_limits(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<(), End> {
        if self.over_limit.is_none()
            && let Err(limit) = step(self)
        {
            self.body = Body::Ended;
            self.over_limit = Some(End::OverLimit(limit));
        }
        self.over_limit.clone().map_or(Ok(()), Err)
    }

    fn expected_body(&self, status: StatusCode) -> Body {
        let binding = self.exchange.binding;
        if binding == Binding::Grpc && status.is_success() && !self.is_delivery() {
            return Body::Messages(Splitter::default(), Vec::new());
        }
        match &*self.exchange.media_type() {
            _ if !self.streams() => Body::Document(Vec::new()),
            // JSON-RPC may send its error as an event under any status.
            media_type::EVENT_STREAM if status.is_success() || binding == Binding::JsonRpc => {
                Body::Events(sse::Parser::default())
            }
            media_type::JSON | media_type::A2A_JSON => Body::Document(Vec::new()),
            _ if status.is_success() => Body::Unlabelled,
            _ => Body::Document(Vec::new()),
        }
    }

    fn streams(&self) -> bool {
        self.exchange.operation().is_some_and(Operation::streams)
    }

    fn is_delivery(&self) -> bool {
        self.exchange.subject == Subject::Webhook
    }

    fn open(&mut self, body: Body, encoding: Option<String>) {
        self.body = body;
        self.decompressor = encoding.as_deref().and_then(Decompressor::new);
        if let (Some(name), None) = (encoding, &self.decompressor) {
            let limit = format!("it is encoded as {name:?}, and only gzip and deflate are read");
            self.over_limit.get_or_insert(End::OverLimit(limit));
        }
    }

    /// Stops reading a body that no client could read.
    fn reject(&mut self, what: String) {
        self.decompressor = None;
        if matches!(self.body, Body::Events(_) | Body::Unlabelled) {
            self.exchange.bad_framing = Some(what);
            self.body = Body::Ended;
        } else {
            self.body = Body::Unreadable(what);
        }
    }

    /// Takes bytes that are not, or no longer, compressed.
    fn take(&mut self, bytes: &[u8], at: Duration) -> Result<(), String> {
        if let (Body::Unlabelled, Some(first)) = (&self.body, bytes.trim_ascii_start().first()) {
            self.body = match first {
                b'{' => Body::Document(Vec::new()),
                _ => Body::Events(sse::Parser::default()),
            };
        }
        match &mut self.body {
            Body::Document(document) => document.extend_from_slice(bytes),
            Body::Events(parser) => {
                for sse::Event { data, name, id } in parser.feed(bytes) {
                    let data = exact(data);
                    self.add_frame(Frame { at, data, name, id })?;
                }
            }
            Body::Messages(splitter, _) => {
                for message in splitter.feed(bytes) {
                    let headers = &self.response().headers;
                    match message.unpack(headers, LARGEST_DOCUMENT + 1) {
                        Ok(data) => self.add_message(data, at)?,
                        Err(what) => self.exchange.bad_framing = Some(what),
                    }
                }
            }
            Body::Unlabelled | Body::Unreadable(_) | Body::Ended => {}
        }
        check_length(self.pending())
    }

    /// How many bytes wait for the end of their document, event or message.
    fn pending(&self) -> usize {
        match &self.body {
            Body::Document(document) => document.len(),
            Body::Events(parser) => parser.pending(),
            Body::Messages(splitter, _) => splitter.pending(),
            Body::Unlabelled | Body::Unreadable(_) | Body::Ended => 0,
        }
    }

    fn response(&mut self) -> &mut Response {
        self.exchange.response.get_or_insert_default()
    }

    /// The memory that a document would take once parsed, if the exchange has room for that.
    fn weigh(&self, document: &[u8]) -> Result<usize, String> {
        check_length(document.len())?;
        let parsed = match (&self.body, self.exchange.operation()) {
            (Body::Messages(..), Some(operation)) => {
                weight::of_protobuf(&operation.response(), document)?
            }
            (Body::Messages(..), None) => 0,
            _ => weight::of_json(document)?,
        };
        if self.kept + document.len() + COPIES * parsed > HEAVIEST_EXCHANGE {
            return Err(format!(
                "it is too large to fit in the {} MiB that one call may take once it is parsed",
                HEAVIEST_EXCHANGE >> 20
            ));
        }
        Ok(parsed)
    }

    /// Counts a document that stays parsed.
    fn keep(&mut self, document: &[u8]) -> Result<(), String> {
        // A lifted document is also kept as it arrived.
        let copies = COPIES + usize::from(self.exchange.version == Version::V0_3);
        self.kept += document.len() + copies * self.weigh(document)?;
        Ok(())
    }

    fn read_request(&mut self, body: Bytes) -> Result<(), String> {
        let binding = self.exchange.binding;
        if binding != Binding::Grpc || self.is_delivery() {
            self.keep(&body)?;
        }
        let is_delivery = self.is_delivery();
        let Exchange {
            request, version, ..
        } = &mut self.exchange;
        request.body = body;
        let operation = match binding {
            _ if is_delivery => {
                let body = json::parse(&request.body).unwrap_or_default();
                request.params = match version {
                    Version::V0_3 => lift::event(body),
                    Version::V1_0 => body,
                };
                None
            }
            Binding::Card => {
                *version = announced_version(request);
                None
            }
            Binding::JsonRpc => {
                let named = jsonrpc::read_request(request);
                *version = named.map_or_else(|| announced_version(request), |(_, it)| it);
                named.map(|(operation, _)| operation)
            }
            Binding::Rest => rest::read_request(&self.base, request),
            Binding::Grpc => grpc::operation(&request.url).inspect(|&operation| {
                let params = grpc::decode_request(operation, &request.headers, &request.body);
                request.params = params.unwrap_or_default();
            }),
        };
        if let Some(operation) = operation {
            self.exchange.subject = Subject::Call(operation);
        }
        Ok(())
    }

    fn read_reply(&mut self, body: Bytes) -> Result<(), String> {
        self.keep(&body)?;
        let document = codec::read_json(&body);
        self.set_reply(body, document);
        Ok(())
    }

    fn set_reply(&mut self, body: Bytes, document: Result<Value, String>) {
        let binding = self.exchange.binding;
        let Some(response) = &mut self.exchange.response else {
            return;
        };
        response.body = body;
        let status = (binding == Binding::Grpc).then(|| grpc::decode_status(response));
        let reply = match status.flatten() {
            Some(status) => status.into(),
            None => codec::decode_reply(binding, response, document),
        };
        self.exchange.reply = Some(self.exchange.lift(reply));
    }

    fn add_message(&mut self, data: Bytes, at: Duration) -> Result<(), String> {
        if self.streams() {
            let (name, id) = (None, None);
            return self.add_frame(Frame { at, data, name, id });
        }
        self.keep(&data)?;
        // A second message is enough to tell that there were several.
        if let Body::Messages(_, messages) = &mut self.body
            && messages.len() < 2
        {
            messages.push(data);
        }
        Ok(())
    }

    /// Ends a gRPC call, whose status says whether its messages count.
    fn read_status(&mut self, splitter: &Splitter, messages: &[Bytes]) {
        let has_messages = !(messages.is_empty() && self.exchange.frames.is_empty());
        let flaw = grpc::header_flaw(self.response(), has_messages)
            .or(self.exchange.bad_framing.take())
            .or(splitter.flaw());
        let unreadable = |what: &str| Some(Payload::Unreadable(what.to_owned()));
        let reply = match (grpc::decode_status(self.response()), messages) {
            (None, [message]) => {
                self.response().body = message.clone();
                Some(grpc::decode_message(self.exchange.subject, message))
            }
            (None, []) if self.streams() => None,
            (None, []) => unreadable(flaw.as_deref().unwrap_or("the status OK with no message")),
            (None, _) => unreadable("several messages for one call"),
            (status, _) => status,
        };
        self.exchange.reply = reply.map(Decoded::from);
        self.exchange.bad_framing = flaw;
    }

    fn add_frame(&mut self, frame: Frame) -> Result<(), String> {
        let weight = self.weigh(&frame.data)?;
        if matches!(self.body, Body::Events(_)) && is_keep_alive(&frame) {
            return Ok(());
        }
        let result = self.exchange.decode(&frame).into_result();
        let parsed = match &result {
            Some(event) if weight < LIGHT_EVENT => added_text(event).unwrap_or(weight),
            _ => weight,
        };
        self.kept += size(&frame) + COPIES * parsed;
        self.progress.advance(&frame, result);
        self.exchange.frames.push(frame);
        Ok(())
    }
}

/// Bytes without the spare room of their buffer.
fn exact(bytes: Vec<u8>) -> Bytes {
    bytes.into_boxed_slice().into()
}

fn check_length(length: usize) -> Result<(), String> {
    if length > LARGEST_DOCUMENT {
        return Err(format!("it is larger than {} MiB", LARGEST_DOCUMENT >> 20));
    }
    Ok(())
}

/// The version that a request names in its header or its query. Naming none means 0.3 (3.6.2).
fn announced_version(request: &Request) -> Version {
    let in_header = request.headers.get(header::VERSION).map(|it| it.as_bytes());
    let mut pairs = request.url.query_pairs();
    let in_query = pairs.find(|(name, _)| name.eq_ignore_ascii_case(header::VERSION));
    match in_header.or(in_query.as_ref().map(|(_, value)| value.as_bytes())) {
        None | Some([] | [b'0', ..]) => Version::V0_3,
        Some(_) => Version::V1_0,
    }
}

/// An empty event, or one of a type of the server's own that holds nothing of the protocol.
fn is_keep_alive(frame: &Frame) -> bool {
    let is_protocol = |json: Value| {
        json.get("jsonrpc").is_some() || json.get("error").is_some() || Event::of(&json).is_some()
    };
    let name = frame.name.as_deref().unwrap_or_default();
    let is_own_type = !["", "message", "error"].contains(&name);
    frame.data.trim_ascii().is_empty()
        || (is_own_type && !json::parse(&frame.data).is_ok_and(is_protocol))
}

/// How many bytes an event adds to its task, if it only changes the status or appends text.
fn added_text(result: &Value) -> Option<usize> {
    match Event::of(result)? {
        Event::Status(_) => Some(0),
        Event::Artifact(update) if update["append"] == true => {
            let parts = items(&update["artifact"]["parts"]).iter();
            parts.map(|it| it["text"].as_str().map(str::len)).sum()
        }
        _ => None,
    }
}

/// A frame's memory, with room for its list to grow.
fn size(frame: &Frame) -> usize {
    let labels = frame.name.iter().chain(&frame.id).map(String::len);
    2 * size_of::<Frame>() + frame.data.len() + labels.sum::<usize>()
}

/// Frees the memory of an exchange that passed a limit, which no check can judge whole.
fn drop_the_excess(exchange: &mut Exchange) {
    let mut total = 0;
    exchange.frames.retain(|frame| {
        total += size(frame);
        total <= KEPT_OF_A_FLOOD
    });
    exchange.frames.shrink_to_fit();
    exchange.reply = None;
    if let Some(response) = &mut exchange.response {
        response.body = Bytes::new();
    }
}

#[cfg(test)]
mod tests;
