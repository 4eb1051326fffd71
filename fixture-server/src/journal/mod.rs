//! The requests that an agent got, and what it sent back.
//!
//! It is always on, so it only copies a request's bytes and shares those of the reply. They are
//! decoded when it is read.

mod entry;
mod log;
mod recorder;
mod request;
mod response;
mod summary;
mod webhook;

use std::{collections::VecDeque, sync::Arc, time::Instant};

use parking_lot::Mutex;

use self::entry::{Entry, Sent};
pub(crate) use self::{
    log::{Details, Log},
    recorder::{Recorder, WebhookRecorder},
};
pub use self::{
    request::{End, Outcome, Request, Requests},
    response::{Chunk, Event, Response},
    webhook::WebhookAttempt,
};
use crate::{binding::RawRequest, limits, setup::Setup};

#[derive(Default)]
pub(crate) struct Journal(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    entries: VecDeque<Arc<Entry>>,
    request_bytes: usize,
    reply_bytes: usize,
    /// How many of the oldest entries have lost their replies.
    without_reply: usize,
    dropped: u64,
}

impl Entries {
    fn size_in_bytes(&self) -> usize {
        self.request_bytes + self.reply_bytes
    }

    /// Adds something of this size to what an entry has sent, if there is room for it.
    fn add_sent<T>(
        &mut self,
        entry: &Entry,
        bytes: usize,
        add: impl FnOnce(&mut Sent) -> T,
    ) -> Option<T> {
        let added = entry.progress.lock().sent.make_room(bytes).map(add)?;
        self.reply_bytes += bytes;
        self.trim();
        Some(added)
    }

    /// Replies go first, since a client is judged by its requests.
    fn trim(&mut self) {
        loop {
            let is_full = self.size_in_bytes() > limits::JOURNAL_BYTES;
            if is_full
                && self.reply_bytes > limits::JOURNAL_REPLY_BYTES
                && let Some(entry) = self.entries.get(self.without_reply)
            {
                self.reply_bytes -= entry.discard_sent();
                self.without_reply += 1;
            } else if (is_full || self.entries.len() > limits::JOURNAL_ENTRIES)
                && let Some(oldest) = self.entries.pop_front()
            {
                self.request_bytes -= oldest.size_in_bytes();
                self.reply_bytes -= oldest.discard_sent();
                self.without_reply = self.without_reply.saturating_sub(1);
                self.dropped += 1;
            } else {
                return;
            }
        }
    }
}

impl Journal {
    pub(crate) fn record(
        &self,
        sequence: u64,
        setup: &Arc<Setup>,
        raw: &RawRequest,
        log: Option<&Log>,
    ) -> Recorder {
        let entry = Arc::new(Entry::new(sequence, setup, raw));
        let recorder = Recorder::new(&self.0, &entry, log.cloned());
        let kept = &mut *self.0.lock();
        kept.request_bytes += entry.size_in_bytes();
        kept.entries.push_back(entry);
        kept.trim();
        recorder
    }

    /// The requests whose sequence number is greater than `after`.
    pub(crate) fn read(&self, after: u64) -> Requests {
        let kept = self.0.lock();
        let mut entries: Vec<_> = kept
            .entries
            .iter()
            .filter(|it| it.sequence > after)
            .cloned()
            .collect();
        let dropped = kept.dropped;
        drop(kept);
        entries.sort_by_key(|it| it.sequence);
        Requests {
            requests: entries.iter().map(|it| it.decode()).collect(),
            dropped,
        }
    }

    pub(crate) fn clear(&self) {
        let mut kept = self.0.lock();
        // A call that is being recorded right now must add nothing to the new totals.
        for entry in std::mem::take(&mut *kept).entries {
            entry.discard_sent();
        }
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.0.lock().size_in_bytes()
    }

    pub(crate) fn last_request_time(&self) -> Option<Instant> {
        self.0.lock().entries.back().map(|it| it.arrived)
    }
}

#[cfg(test)]
mod tests {
    use http::{HeaderMap, Method};

    use super::*;
    use crate::{Version, script::built_in, setup::Mount};

    fn record(journal: &Journal, sequence: u64, body_bytes: usize) -> Recorder {
        let script = built_in::standard();
        let setup = Setup::new(&[&script], &Mount::default(), 0, Version::ALL, None).unwrap();
        let raw = RawRequest {
            on_grpc_port: false,
            method: Method::POST,
            uri: Default::default(),
            headers: HeaderMap::new(),
            body: Ok(vec![0; body_bytes].into()),
        };
        journal.record(sequence, &Arc::new(setup), &raw, None)
    }

    #[test]
    fn a_call_that_goes_on_does_not_keep_what_the_journal_has_dropped() {
        let journal = Journal::default();
        let _open = record(&journal, 1, limits::JOURNAL_BYTES / 2);
        let first = Arc::downgrade(&journal.0.lock().entries[0]);
        record(&journal, 2, limits::JOURNAL_BYTES / 2);
        assert!(first.upgrade().is_none());
    }

    #[tokio::test]
    async fn large_replies_push_out_old_replies_and_no_request() {
        let journal = Journal::default();
        let reply = bytes::Bytes::from(vec![0; limits::REPLY_BYTES / 4]);
        for sequence in 1..=40 {
            let response = http::Response::new(reply.clone().into());
            let body = record(&journal, sequence, 0)
                .observe_response(response)
                .into_body();
            axum::body::to_bytes(body, usize::MAX).await.unwrap();
        }
        let requests = journal.read(0).requests;
        assert!(journal.size_in_bytes() <= limits::JOURNAL_BYTES);
        assert!(requests[0].truncated && requests[0].response.is_none());
        assert!(!requests[39].truncated && requests[39].response.is_some());
    }
}
