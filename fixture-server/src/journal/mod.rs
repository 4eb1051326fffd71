//! The requests that an agent got.
//!
//! It is always on, so noting a request only copies its bytes. They are decoded when it is read.

mod entry;

use std::{collections::VecDeque, sync::Arc, time::Instant};

use a2a_tck_schemas::model::stream_response::Payload;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Method, StatusCode};
use parking_lot::Mutex;

pub(crate) use self::entry::join_headers;
pub use self::entry::{End, Outcome, Request, Requests};
use crate::{
    binding::{Arrival, Route, header_map},
    call::{Call, Parameters},
    failure::Failure,
    limits,
    log::Log,
    reply::{Answer, Reply},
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
        let pages = &mut *self.0.lock();
        pages.bytes += entry.bytes.len();
        pages.entries.push_back(entry.clone());
        while (pages.entries.len() > limits::JOURNAL_ENTRIES || pages.bytes > limits::JOURNAL_BYTES)
            && let Some(oldest) = pages.entries.pop_front()
        {
            pages.bytes -= oldest.bytes.len();
            pages.dropped += 1;
        }
        Note(Arc::new(Watch {
            entry,
            log: log.cloned(),
        }))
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
        let parameters = Parameters {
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

/// The handle with which a request's outcome is filled in.
#[derive(Clone)]
pub(crate) struct Note(Arc<Watch>);

/// Dropped when nothing more will be sent.
struct Watch {
    entry: Arc<Entry>,
    log: Option<Log>,
}

impl Note {
    /// Notes what an answer shows. A stream is noted as it is sent.
    pub(crate) fn observe(&self, answer: Result<Answer, Failure>) -> Result<Answer, Failure> {
        match answer {
            Ok(Answer::Stream(events)) => {
                self.0.entry.outcome.lock().events = Some(0);
                let (note, ending) = (self.clone(), self.clone());
                let events =
                    events.inspect(move |event| note.see(event.as_ref().map(|it| &it.body)));
                let end = stream::poll_fn(move |_| {
                    ending.0.entry.outcome.lock().end = End::Complete;
                    None.into()
                });
                return Ok(Answer::Stream(events.chain(end).boxed()));
            }
            Ok(Answer::One(ref reply)) => self.see(Ok(reply)),
            Err(ref failure) => self.see(Err(failure)),
        }
        answer
    }

    pub(crate) fn see(&self, answer: Result<&Reply, &Failure>) {
        let outcome = &mut *self.0.entry.outcome.lock();
        let reply = match answer {
            Ok(reply) => reply,
            Err(failure) => {
                outcome.error = Some(failure.name().to_owned());
                outcome.message = Some(failure.message.clone());
                outcome.end = End::Complete;
                return;
            }
        };
        outcome.events = outcome.events.map(|count| count + 1);
        if let Some(task) = reply.task() {
            outcome.task_id = Some(task.id.clone());
            outcome.context_id = Some(task.context_id.clone());
            outcome.state = Some(task.state().as_str_name());
        } else if let Reply::Event(event) = reply
            && let Some(Payload::StatusUpdate(update)) = &event.payload
        {
            outcome.state = update.status.as_ref().map(|it| it.state().as_str_name());
        }
    }

    pub(crate) fn answered(&self, status: StatusCode) {
        let mut outcome = self.0.entry.outcome.lock();
        outcome.status = Some(status.as_u16());
        if outcome.events.is_none() || status == StatusCode::NO_CONTENT {
            outcome.end = End::Complete;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut outcome = self.entry.outcome.lock();
        if outcome.end == End::Open || outcome.status.is_none() {
            outcome.end = End::Disconnected;
        }
        drop(outcome);
        self.log.iter().for_each(|log| log.write(&self.entry));
    }
}
