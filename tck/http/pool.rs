//! The memory that all the replies of a run take together.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep},
};

use crate::traffic::{End, Subject};

pub(super) const MIB: usize = 1 << 20;
/// The most memory for all the replies that a run holds at one time.
pub(super) const LIMIT: usize = 100 * MIB;
/// Past this, those that need much take turns.
pub(super) const CROWDED: usize = LIMIT / 4;
/// How long a reply waits for others to give memory back. They may be waiting for this one.
const PATIENCE: Duration = Duration::from_secs(5);
/// After this many large replies of one kind have stalled or flooded, those that still wait for
/// their turn end the same way, and not each after a timeout of its own.
const MOST_WASTED_TURNS: usize = 3;

#[derive(Debug)]
pub(super) struct Pool {
    held: AtomicUsize,
    /// A wait for memory was in vain, so what fills the pool is there to stay.
    is_stuck: AtomicBool,
    pub turn_of_scenarios: Arc<Semaphore>,
    /// Scenarios wait for shared work, so it cannot wait for their turn.
    pub turn_of_shared_work: Arc<Semaphore>,
    wasted_turns: Mutex<HashMap<Subject, Vec<End>>>,
}

/// A part of the pool, given back when it is dropped.
pub(super) struct Share {
    bytes: usize,
    pub pool: Arc<Pool>,
}

impl Pool {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            held: AtomicUsize::new(0),
            is_stuck: AtomicBool::new(false),
            turn_of_scenarios: Arc::new(Semaphore::new(1)),
            turn_of_shared_work: Arc::new(Semaphore::new(1)),
            wasted_turns: Mutex::default(),
        })
    }

    pub(super) fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    pub(super) fn share(self: &Arc<Self>, bytes: usize) -> Share {
        self.held.fetch_add(bytes, Relaxed);
        Share {
            bytes,
            pool: self.clone(),
        }
    }

    /// Waits until `more` fits under `limit`, for one who holds `own` of the pool already.
    pub(super) async fn wait_for_room(
        &self,
        own: usize,
        more: usize,
        limit: usize,
    ) -> Result<(), End> {
        let began = Instant::now();
        while self.held() + more > limit {
            self.is_stuck.fetch_or(began.elapsed() > PATIENCE, Relaxed);
            // What others may hold without a turn is not given back for this one's sake.
            let is_hopeless = own + more > limit || self.held() < own + CROWDED;
            if is_hopeless || self.is_stuck.load(Relaxed) {
                return Err(End::OverLimit(format!(
                    "it is too large to fit in the {} MiB that a run has for replies",
                    LIMIT / MIB
                )));
            }
            sleep(PATIENCE / 500).await;
        }
        Ok(())
    }

    pub(super) fn note_wasted_turn(&self, subject: Subject, end: &End) {
        let mut wasted = self.wasted_turns.lock();
        wasted.entry(subject).or_default().push(end.clone());
    }

    /// How a large reply of this kind is bound to end, if enough have ended badly.
    pub(super) fn foregone_end(&self, subject: Subject) -> Option<End> {
        let wasted = self.wasted_turns.lock();
        wasted.get(&subject)?.get(MOST_WASTED_TURNS - 1).cloned()
    }
}

impl Share {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn resize(&mut self, bytes: usize) {
        // The counter wraps, so adding the difference also subtracts.
        self.pool
            .held
            .fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        self.bytes = bytes;
    }

    /// Ties the share to a body, so that it counts for as long as the body's exchange lives.
    pub(super) fn tie_to(self, body: Bytes) -> Bytes {
        Bytes::from_owner(Counted { body, _share: self })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.pool.held.fetch_sub(self.bytes, Relaxed);
    }
}

struct Counted {
    body: Bytes,
    _share: Share,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}
