//! One request in the journal. It is kept as bytes, and decoded when it is read.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;
use http::{HeaderMap, Method};
use parking_lot::Mutex;

use super::request::{Outcome, Request};
use crate::{
    binding::{RawRequest, Route},
    call::{Call, ServiceParameters},
    http_util::header_map,
    setup::Setup,
};

pub(crate) struct Entry {
    pub sequence: u64,
    pub arrived: Instant,
    setup: Arc<Setup>,
    on_grpc_port: bool,
    method: Method,
    /// The target and a line for each header, then the body. A copy, because the request's own
    /// bytes would keep the connection's whole buffer alive.
    bytes: Box<[u8]>,
    body_start: usize,
    pub outcome: Mutex<Outcome>,
}

impl Entry {
    pub(super) fn new(sequence: u64, setup: &Arc<Setup>, raw: &RawRequest) -> Self {
        let (bytes, body_start) = pack(raw);
        Self {
            sequence,
            arrived: Instant::now(),
            setup: setup.clone(),
            on_grpc_port: raw.on_grpc_port,
            method: raw.method.clone(),
            bytes,
            body_start,
            outcome: Mutex::default(),
        }
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn decode(&self) -> Request {
        let (head, body) = self.bytes.split_at(self.body_start);
        let head = String::from_utf8_lossy(head);
        let (target, lines) = head.split_once('\n').unwrap_or((&head, ""));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let pairs = || lines.split('\n').filter_map(|line| line.split_once(':'));
        let parameters = ServiceParameters {
            headers: header_map(pairs()),
            query: query.to_owned(),
        };
        let caller = self
            .setup
            .security
            .identify(&parameters)
            .map(|it| it.name.to_string());
        let body = Bytes::copy_from_slice(body);
        let route = self.route(target, parameters.headers, body.clone());
        Request {
            sequence: self.sequence,
            agent: self.setup.urls.url.clone(),
            binding: route.binding(),
            protocol_version: route.call().map(|call| call.version),
            operation: route.call().and_then(|it| it.operation.clone().ok()),
            method: self.method.to_string(),
            path: path.to_owned(),
            query: parameters.query,
            headers: pairs()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            body,
            params: route.call().and_then(Call::params_as_json),
            caller,
            outcome: self.outcome.lock().clone(),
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
    let lines = raw
        .headers
        .iter()
        .map(|(name, value)| name.as_str().len() + value.len() + 2);
    let body_start = target.len() + lines.sum::<usize>();
    let mut bytes = Vec::with_capacity(body_start + body.len());
    bytes.extend_from_slice(target.as_bytes());
    for (name, value) in &raw.headers {
        bytes.push(b'\n');
        bytes.extend_from_slice(name.as_ref());
        bytes.push(b':');
        bytes.extend_from_slice(value.as_bytes());
    }
    bytes.extend_from_slice(body);
    (bytes.into(), body_start)
}
