//! One request in the journal. It is kept as bytes, and decoded when it is read.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use bytes::Bytes;
use http::{HeaderMap, Method};
use parking_lot::Mutex;

use super::{
    Chunk, Outcome, Request, Response, WebhookAttempt,
    request::{Recipient, milliseconds},
};
use crate::{
    binding::{RawRequest, Route},
    call::{Call, ServiceParameters},
    http_util::header_map,
    limits,
    script::Rule,
    setup::Setup,
};

pub(super) struct Entry {
    pub sequence: u64,
    pub arrived: Instant,
    time: SystemTime,
    setup: Arc<Setup>,
    on_grpc_port: bool,
    method: Method,
    /// The target and a line for each header, then the body. A copy, because the request's own
    /// bytes would keep the connection's whole buffer alive.
    bytes: Box<[u8]>,
    body_start: usize,
    pub progress: Mutex<Progress>,
}

/// What has come of a request so far.
#[derive(Default)]
pub(super) struct Progress {
    pub outcome: Outcome,
    pub rule: Option<Arc<Rule>>,
    /// How long the answer took, once it has ended.
    pub duration: Option<Duration>,
    pub sent: Sent,
}

/// What the agent has sent because of a request.
#[derive(Default)]
pub(super) struct Sent {
    /// Headers and trailers as [`pack_headers`] writes them.
    pub headers: Option<Vec<u8>>,
    pub trailers: Vec<u8>,
    pub chunks: Vec<Chunk>,
    pub webhooks: Vec<WebhookAttempt>,
    size_in_bytes: usize,
    is_truncated: bool,
}

impl Sent {
    /// Counts this many bytes more. Once something has not fitted, nothing later is kept.
    pub(super) fn make_room(&mut self, bytes: usize) -> Option<&mut Self> {
        self.is_truncated |= self.size_in_bytes + bytes > limits::REPLY_BYTES;
        if self.is_truncated {
            return None;
        }
        self.size_in_bytes += bytes;
        Some(self)
    }
}

impl Entry {
    pub(super) fn new(sequence: u64, setup: &Arc<Setup>, raw: &RawRequest) -> Self {
        let (bytes, body_start) = pack(raw);
        Self {
            sequence,
            // In this order, a time that is worked out from both is never too late.
            time: SystemTime::now(),
            arrived: Instant::now(),
            setup: setup.clone(),
            on_grpc_port: raw.on_grpc_port,
            method: raw.method.clone(),
            bytes,
            body_start,
            progress: Mutex::default(),
        }
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Drops what was sent, and returns how many bytes that frees.
    pub(super) fn discard_sent(&self) -> usize {
        let nothing = Sent {
            is_truncated: true,
            ..Sent::default()
        };
        std::mem::replace(&mut self.progress.lock().sent, nothing).size_in_bytes
    }

    pub(super) fn decode(&self) -> Request {
        let (head, body) = self.bytes.split_at(self.body_start);
        let head = String::from_utf8_lossy(head);
        let (target, lines) = head.split_once('\n').unwrap_or((&head, ""));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = unpack_headers(lines.as_bytes());
        let parameters = ServiceParameters {
            headers: header_map(headers.iter().map(|(name, value)| (name, value))),
            query: query.to_owned(),
        };
        let body = Bytes::copy_from_slice(body);
        let route = self.route(target, parameters.headers.clone(), body.clone());
        let caller = match &route {
            Route::OAuth(server, request) => server.identify(request).map(|client| &client.id),
            _ => (self.setup.security.identify(&parameters)).map(|caller| &caller.name),
        };
        let operation = route.call().and_then(|it| it.operation.clone().ok());
        let params = route.call().and_then(Call::params_as_json);
        let progress = self.progress.lock();
        let sent = &progress.sent;
        Request {
            sequence: self.sequence,
            time: self.time,
            recipient: Recipient(self.setup.clone()),
            agent: self.setup.urls.url.clone(),
            binding: route.binding(),
            protocol_version: route.call().map(|call| call.version),
            operation,
            oauth: route.oauth(),
            method: self.method.to_string(),
            path: path.to_owned(),
            query: parameters.query,
            headers,
            body,
            params,
            caller: caller.map(|name| name.to_string()),
            outcome: Outcome {
                rule: progress
                    .rule
                    .as_ref()
                    .map(|rule| self.setup.rule_label(rule)),
                duration_ms: progress.duration.map(milliseconds),
                ..progress.outcome.clone()
            },
            response: sent.headers.as_ref().map(|headers| Response {
                headers: unpack_headers(headers),
                trailers: unpack_headers(&sent.trailers),
                chunks: sent.chunks.clone(),
                binding: route.binding(),
                operation,
            }),
            webhooks: sent.webhooks.clone(),
            truncated: sent.is_truncated,
        }
    }

    fn route(&self, target: &str, headers: HeaderMap, body: Bytes) -> Route {
        let raw = RawRequest {
            on_grpc_port: self.on_grpc_port,
            method: self.method.clone(),
            uri: target.parse().unwrap_or_default(),
            headers,
            body: Ok(body),
        };
        Route::of(raw, &self.setup)
    }
}

fn pack(raw: &RawRequest) -> (Box<[u8]>, usize) {
    let target = raw.uri.path_and_query().map_or("/", |it| it.as_str());
    let body = raw.body.as_deref().unwrap_or_default();
    let body_start = target.len() + packed_length(&raw.headers);
    let mut bytes = Vec::with_capacity(body_start + body.len());
    bytes.extend_from_slice(target.as_bytes());
    append_headers(&mut bytes, &raw.headers);
    bytes.extend_from_slice(body);
    (bytes.into(), body_start)
}

/// A line for each header, which takes one allocation where a copy of the map takes several.
pub(super) fn pack_headers(headers: &HeaderMap) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(packed_length(headers));
    append_headers(&mut bytes, headers);
    bytes
}

fn packed_length(headers: &HeaderMap) -> usize {
    let lines = headers.iter();
    lines
        .map(|(name, value)| name.as_str().len() + value.len() + 2)
        .sum()
}

fn append_headers(bytes: &mut Vec<u8>, headers: &HeaderMap) {
    for (name, value) in headers {
        bytes.push(b'\n');
        bytes.extend_from_slice(name.as_ref());
        bytes.push(b':');
        bytes.extend_from_slice(value.as_bytes());
    }
}

fn unpack_headers(lines: &[u8]) -> Vec<(String, String)> {
    String::from_utf8_lossy(lines)
        .split('\n')
        .filter_map(|line| line.split_once(':'))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}
