//! The requests that an agent got.
//!
//! It is always on, so recording a request only copies its bytes. They are decoded when it is read.

mod entry;
mod log;
mod recorder;
mod request;

use std::{collections::VecDeque, sync::Arc, time::Instant};

use parking_lot::Mutex;

use self::entry::Entry;
pub use self::request::{End, Outcome, Request, Requests};
pub(crate) use self::{log::Log, recorder::Recorder};
use crate::{binding::RawRequest, limits, setup::Setup};

#[derive(Default)]
pub(crate) struct Journal(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    entries: VecDeque<Arc<Entry>>,
    bytes: usize,
    dropped: u64,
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
        let recorder = Recorder::new(Arc::downgrade(&entry), log.cloned());
        let kept = &mut *self.0.lock();
        kept.bytes += entry.size_in_bytes();
        kept.entries.push_back(entry);
        while (kept.entries.len() > limits::JOURNAL_ENTRIES || kept.bytes > limits::JOURNAL_BYTES)
            && let Some(oldest) = kept.entries.pop_front()
        {
            kept.bytes -= oldest.size_in_bytes();
            kept.dropped += 1;
        }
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
        *self.0.lock() = Entries::default();
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.0.lock().bytes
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

    #[test]
    fn a_call_that_goes_on_does_not_keep_what_the_journal_has_dropped() {
        let setup = Arc::new(
            Setup::new(
                &[&built_in::standard()],
                &Mount::default(),
                0,
                Version::ALL,
                0,
            )
            .unwrap(),
        );
        let raw = RawRequest {
            on_grpc_port: false,
            method: Method::POST,
            uri: Default::default(),
            headers: HeaderMap::new(),
            body: Ok(vec![0; limits::JOURNAL_BYTES / 2].into()),
        };
        let journal = Journal::default();
        let _open = journal.record(1, &setup, &raw, None);
        let first = Arc::downgrade(&journal.0.lock().entries[0]);
        journal.record(2, &setup, &raw, None);
        assert!(first.upgrade().is_none());
    }
}
