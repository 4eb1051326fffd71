//! The requests that an agent got.
//!
//! It is always on, so noting a request only copies its bytes. They are decoded when it is read.

mod note;
mod request;

use std::{collections::VecDeque, sync::Arc, time::Instant};

use bytes::Bytes;

use http::{HeaderMap, Method};
use parking_lot::Mutex;

pub use self::request::{End, Outcome, Request, Requests};
pub(crate) use self::{note::Note, request::join_headers};
use crate::{
    binding::{Arrival, Route, header_map},
    call::{Call, ServiceParameters},
    limits,
    log::Log,
    setup::Setup,
};

#[derive(Default)]
pub(crate) struct Journal(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    entries: VecDeque<Arc<Entry>>,
    bytes: usize,
    dropped: u64,
}

pub(crate) struct Entry {
    sequence: u64,
    arrived: Instant,
    setup: Arc<Setup>,
    on_grpc_port: bool,
    method: Method,
    /// The target and a line for each header, then the body. A copy, because the request's own
    /// bytes would keep the connection's whole buffer alive.
    bytes: Box<[u8]>,
    body_start: usize,
    outcome: Mutex<Outcome>,
}

impl Journal {
    pub(crate) fn note(
        &self,
        sequence: u64,
        setup: &Arc<Setup>,
        arrival: &Arrival,
        log: Option<&Log>,
    ) -> Note {
        let (bytes, body_start) = pack(arrival);
        let entry = Arc::new(Entry {
            sequence,
            arrived: Instant::now(),
            setup: setup.clone(),
            on_grpc_port: arrival.on_grpc_port,
            method: arrival.method.clone(),
            bytes,
            body_start,
            outcome: Mutex::default(),
        });
        let note = Note::new(Arc::downgrade(&entry), log.cloned());
        let pages = &mut *self.0.lock();
        pages.bytes += entry.bytes.len();
        pages.entries.push_back(entry);
        while (pages.entries.len() > limits::JOURNAL_ENTRIES || pages.bytes > limits::JOURNAL_BYTES)
            && let Some(oldest) = pages.entries.pop_front()
        {
            pages.bytes -= oldest.bytes.len();
            pages.dropped += 1;
        }
        note
    }

    /// The requests whose sequence number is greater than `after`.
    pub(crate) fn read(&self, after: u64) -> Requests {
        let pages = self.0.lock();
        let mut entries: Vec<_> = pages
            .entries
            .iter()
            .filter(|it| it.sequence > after)
            .cloned()
            .collect();
        let dropped = pages.dropped;
        drop(pages);
        entries.sort_by_key(|it| it.sequence);
        Requests {
            requests: entries.iter().map(|it| it.decode()).collect(),
            dropped,
        }
    }

    pub(crate) fn clear(&self) {
        *self.0.lock() = Pages::default();
    }

    pub(crate) fn last_arrival(&self) -> Option<Instant> {
        self.0.lock().entries.back().map(|it| it.arrived)
    }
}

fn pack(arrival: &Arrival) -> (Box<[u8]>, usize) {
    let target = arrival.uri.path_and_query().map_or("/", |it| it.as_str());
    let body = arrival.body.as_deref().unwrap_or_default();
    let lines = arrival
        .headers
        .iter()
        .map(|(name, value)| name.as_str().len() + value.len() + 2);
    let body_start = target.len() + lines.sum::<usize>();
    let mut bytes = Vec::with_capacity(body_start + body.len());
    bytes.extend_from_slice(target.as_bytes());
    for (name, value) in &arrival.headers {
        bytes.push(b'\n');
        bytes.extend_from_slice(name.as_ref());
        bytes.push(b':');
        bytes.extend_from_slice(value.as_bytes());
    }
    bytes.extend_from_slice(body);
    (bytes.into(), body_start)
}

impl Entry {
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
            agent: self.setup.site.url.clone(),
            binding: route.binding(),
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
        let arrival = Arrival {
            on_grpc_port: self.on_grpc_port,
            method: self.method.clone(),
            uri: target.parse().unwrap_or_default(),
            headers,
            body: Ok(body),
        };
        Route::of(arrival, &self.setup)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{script::Script, setup::Site};

    #[test]
    fn a_call_that_goes_on_does_not_keep_what_the_journal_has_dropped() {
        let setup = Arc::new(Setup::new(&[&Script::standard()], &Site::default(), 0, 0));
        let arrival = Arrival {
            on_grpc_port: false,
            method: Method::POST,
            uri: Default::default(),
            headers: HeaderMap::new(),
            body: Ok(vec![0; limits::JOURNAL_BYTES / 2].into()),
        };
        let journal = Journal::default();
        let _open = journal.note(1, &setup, &arrival, None);
        let first = Arc::downgrade(&journal.0.lock().entries[0]);
        journal.note(2, &setup, &arrival, None);
        assert!(first.upgrade().is_none());
    }
}
