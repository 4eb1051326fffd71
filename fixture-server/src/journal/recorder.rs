//! Recording the outcome of a request.

use std::{
    pin::Pin,
    sync::{Arc, Weak},
    task::{Context, Poll, ready},
    time::Instant,
};

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Response, StatusCode};
use hyper::body::{Frame, SizeHint};
use parking_lot::Mutex;

use super::{
    Chunk, End, Entries, Entry, Outcome, Sent, WebhookAttempt, entry::pack_headers, log::Log,
    request::milliseconds, summary,
};
use crate::{
    failure::Failure,
    reply::{Answer, Reply},
    script::Rule,
};

/// The smallest buffer that a reply is written into.
const REPLY_BUFFER: usize = 1024;

/// The handle with which a request's outcome is filled in. The default one records nothing.
#[derive(Clone, Default)]
pub(crate) struct Recorder(Arc<Pending>);

/// Dropped when nothing more will be sent.
#[derive(Default)]
struct Pending(EntryHandle);

/// Weak, so that a long call keeps no body alive that the journal has dropped.
#[derive(Clone, Default)]
struct EntryHandle {
    journal: Weak<Mutex<Entries>>,
    entry: Weak<Entry>,
    log: Option<Log>,
}

impl Recorder {
    pub(super) fn new(journal: &Arc<Mutex<Entries>>, entry: &Arc<Entry>, log: Option<Log>) -> Self {
        Self(Arc::new(Pending(EntryHandle {
            journal: Arc::downgrade(journal),
            entry: Arc::downgrade(entry),
            log,
        })))
    }

    fn handle(&self) -> &EntryHandle {
        &self.0.0
    }

    /// Records the rule that took the message, or that none did.
    pub(crate) fn matched(&self, rule: Option<&Arc<Rule>>) {
        if let Some(entry) = self.handle().entry.upgrade() {
            let mut progress = entry.progress.lock();
            progress.outcome.matched = Some(rule.is_some());
            progress.rule = rule.cloned();
        }
    }

    /// For a webhook that the request registers, which outlives the call.
    pub(crate) fn for_webhook(&self) -> WebhookRecorder {
        WebhookRecorder(self.handle().clone())
    }

    /// Records an answer. A stream is recorded as it is sent.
    pub(crate) fn observe(&self, answer: Result<Answer, Failure>) -> Result<Answer, Failure> {
        match answer {
            Ok(Answer::Stream(events)) => {
                self.0.update(|outcome| outcome.events = Some(0));
                let (recorder, ending) = (self.clone(), self.clone());
                let events =
                    events.inspect(move |event| recorder.record(event.as_ref().map(|it| &it.body)));
                let end = stream::poll_fn(move |_| {
                    ending.0.update(|outcome| outcome.end = End::Complete);
                    None.into()
                });
                return Ok(Answer::Stream(events.chain(end).boxed()));
            }
            Ok(Answer::One(ref reply)) => self.record(Ok(reply)),
            Err(ref failure) => self.record(Err(failure)),
        }
        answer
    }

    pub(crate) fn record(&self, answer: Result<&Reply, &Failure>) {
        match answer {
            Ok(reply) => self.0.update(|outcome| outcome.record_reply(reply)),
            Err(failure) => self.record_error(failure.name(), &failure.message),
        }
    }

    pub(crate) fn record_error(&self, name: &str, message: &str) {
        self.0.update(|outcome| {
            outcome.error = Some(name.to_owned());
            outcome.message = Some(message.to_owned());
            outcome.end = End::Complete;
        });
    }

    /// Records the head of the response now, and its body as it is sent.
    pub(crate) fn observe_response(self, response: Response<Body>) -> Response<Body> {
        let status = response.status();
        self.0.update(|outcome| {
            outcome.status = Some(status.as_u16());
            if outcome.events.is_none() || status == StatusCode::NO_CONTENT {
                outcome.end = End::Complete;
            }
        });
        let headers = pack_headers(response.headers());
        self.handle()
            .add_sent(REPLY_BUFFER + headers.len(), |_, sent| {
                sent.headers = Some(headers)
            });
        response.map(|body| {
            Body::new(RecordedBody {
                body,
                recorder: self,
            })
        })
    }

    fn record_frame(&self, frame: &Frame<Bytes>) {
        if let Some(bytes) = frame.data_ref() {
            // The bytes are shared with their buffer, which may be twice as large.
            let size = size_of::<Chunk>() + 2 * bytes.len();
            self.handle().add_sent(size, |entry, sent| {
                let (after, bytes) = (entry.arrived.elapsed(), bytes.clone());
                sent.chunks.push(Chunk { after, bytes });
            });
        } else if let Some(trailers) = frame.trailers_ref().map(pack_headers) {
            self.handle()
                .add_sent(trailers.len(), |_, sent| sent.trailers = trailers);
        }
    }
}

impl EntryHandle {
    fn add_sent<T>(&self, bytes: usize, add: impl FnOnce(&Entry, &mut Sent) -> T) -> Option<T> {
        let (journal, entry) = (self.journal.upgrade()?, self.entry.upgrade()?);
        journal
            .lock()
            .add_sent(&entry, bytes, |sent| add(&entry, sent))
    }
}

impl Pending {
    fn update(&self, change: impl FnOnce(&mut Outcome)) {
        if let Some(entry) = self.0.entry.upgrade() {
            change(&mut entry.progress.lock().outcome);
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Some(entry) = self.0.entry.upgrade() {
            let progress = &mut *entry.progress.lock();
            progress.duration = Some(entry.arrived.elapsed());
            if progress.outcome.end == End::Open || progress.outcome.status.is_none() {
                progress.outcome.end = End::Disconnected;
            }
        }
        if let Some(log) = &self.0.log {
            log.write_call(self.0.entry.clone());
        }
    }
}

struct RecordedBody {
    body: Body,
    recorder: Recorder,
}

impl hyper::body::Body for RecordedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let next = ready!(Pin::new(&mut self.body).poll_frame(cx));
        if let Some(Ok(frame)) = &next {
            self.recorder.record_frame(frame);
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// Adds the attempts at a webhook to the entry of the request that registered it.
pub(crate) struct WebhookRecorder(EntryHandle);

impl WebhookRecorder {
    /// Records an attempt before it is sent, so that a receiver which has it finds it in the
    /// journal. Returns the receiver's status.
    pub(crate) async fn observe(
        &self,
        mut attempt: WebhookAttempt,
        send: impl Future<Output = Result<StatusCode, String>>,
    ) -> Option<StatusCode> {
        let index = self.0.add_sent(attempt.size_in_bytes(), |_, sent| {
            sent.webhooks.push(attempt.clone());
            sent.webhooks.len() - 1
        });
        let began = Instant::now();
        let answer = send.await;
        let status = answer.as_ref().ok().copied();
        attempt.duration_ms = Some(milliseconds(began.elapsed()));
        attempt.status = status.map(|status| status.as_u16());
        attempt.error = answer.err();
        if let Some((index, entry)) = index.zip(self.0.entry.upgrade())
            && let Some(kept) = entry.progress.lock().sent.webhooks.get_mut(index)
        {
            kept.clone_from(&attempt);
        }
        if let Some(log) = &self.0.log {
            log.write_webhook(summary::of_webhook(&attempt), self.0.entry.clone(), index);
        }
        status
    }
}
