//! Bounds the memory that replies take. Large ones take turns, and one that does not fit is
//! refused before it is parsed.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep},
};

use crate::exchange::{End, Subject};

const MIB: usize = 1 << 20;
/// The most bytes in one reply, event or delivery.
const LARGEST_DOCUMENT: usize = 32 * MIB;
/// The most memory for all the replies that a run holds at one time.
const RUN_LIMIT: usize = 120 * MIB;
/// Past this, a scenario waits until no other holds as much.
const LARGE: usize = 2 * MIB;
/// So does one that works on this much, since buffers on the way multiply it.
const LARGE_AT_ONCE: usize = LARGE / 4;
/// Past this, the pool is crowded.
const CROWDED: usize = RUN_LIMIT / 4;
/// How long a reply waits for others to give memory back. They may be waiting for this one.
const PATIENCE: Duration = Duration::from_secs(5);
/// What smaller scenarios may take beyond the limit, so that a large one does not fail them.
const RESERVE: usize = 24 * MIB;
/// After this many large replies of one kind have stalled or flooded, those that still wait for
/// their turn end the same way, and not each after a timeout of its own.
const MOST_WASTED_TURNS: usize = 3;

/// Counts what one scenario holds.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    used: AtomicUsize,
    room: Option<Arc<Semaphore>>,
    turn: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Meter {
    pub(crate) fn sharing(room: Arc<Semaphore>) -> Arc<Self> {
        Arc::new(Self {
            room: Some(room),
            ..Self::default()
        })
    }

    /// For work that scenarios wait for, and that therefore must not wait for them.
    pub(crate) fn alone() -> Arc<Self> {
        Arc::default()
    }

    async fn take_turn(&self) {
        let mut turn = self.turn.lock().await;
        if let (None, Some(room)) = (&*turn, &self.room) {
            *turn = room.clone().acquire_owned().await.ok();
        }
    }
}

/// Counts what the whole run holds.
#[derive(Debug)]
pub(super) struct Pool {
    held: AtomicUsize,
    /// A wait for memory was in vain, so what fills the pool is there to stay.
    is_stuck: AtomicBool,
    /// Work that stands alone takes turns for one reply at a time.
    room_for_alone: Arc<Semaphore>,
    wasted_turns: parking_lot::Mutex<HashMap<Subject, Vec<End>>>,
}

impl Pool {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            held: AtomicUsize::new(0),
            is_stuck: AtomicBool::new(false),
            room_for_alone: Arc::new(Semaphore::new(1)),
            wasted_turns: Default::default(),
        })
    }

    pub(super) fn open(self: &Arc<Self>, meter: &Arc<Meter>, subject: Subject) -> Account {
        let meter = match meter.room {
            Some(_) => meter.clone(),
            None => Meter::sharing(self.room_for_alone.clone()),
        };
        Account {
            meter,
            subject,
            kept: 0,
            share: Share {
                bytes: 0,
                pool: self.clone(),
            },
        }
    }

    /// The fuller the pool, the sooner scenarios take turns.
    fn large(&self) -> usize {
        if self.held.load(Relaxed) > CROWDED {
            LARGE / 8
        } else {
            LARGE
        }
    }

    fn foregone_end(&self, subject: Subject) -> Option<End> {
        self.wasted_turns
            .lock()
            .get(&subject)?
            .get(MOST_WASTED_TURNS - 1)
            .cloned()
    }
}

/// The memory of one exchange: what it keeps, and on top of that what it needs for now.
pub(super) struct Account {
    meter: Arc<Meter>,
    subject: Subject,
    kept: usize,
    share: Share,
}

/// A part of the pool, given back when it is dropped.
struct Share {
    bytes: usize,
    pool: Arc<Pool>,
}

impl Account {
    /// Asks for working memory, in place of any that it asked for before.
    pub(super) async fn borrow(&mut self, bytes: usize) -> Result<(), End> {
        let wanted = self.kept + bytes;
        let Some(more @ 1..) = wanted.checked_sub(self.share.bytes) else {
            self.resize(wanted);
            return Ok(());
        };
        let (pool, mut limit) = (&self.share.pool, RUN_LIMIT + RESERVE);
        if bytes > LARGE_AT_ONCE || self.meter.used.load(Relaxed) + more > pool.large() {
            self.meter.take_turn().await;
            limit = RUN_LIMIT;
            if wanted > LARGE {
                pool.foregone_end(self.subject).map_or(Ok(()), Err)?;
            }
        }
        let began = Instant::now();
        while let held = pool.held.load(Relaxed)
            && held + more > limit
        {
            let others = held.saturating_sub(self.meter.used.load(Relaxed));
            pool.is_stuck.fetch_or(began.elapsed() > PATIENCE, Relaxed);
            if wanted > limit || others < CROWDED || pool.is_stuck.load(Relaxed) {
                let limit = RUN_LIMIT / MIB;
                return Err(End::OverLimit(format!(
                    "it is too large to fit in the {limit} MiB that a run has for replies"
                )));
            }
            sleep(PATIENCE / 500).await;
        }
        self.resize(wanted);
        Ok(())
    }

    /// Turns working memory into memory that stays.
    pub(super) async fn keep(&mut self, bytes: usize) -> Result<(), End> {
        self.borrow(bytes).await?;
        self.kept += bytes;
        self.resize(self.kept);
        Ok(())
    }

    /// Gives back what it kept, but for this much.
    pub(super) fn keep_only(&mut self, bytes: usize) {
        self.kept = self.kept.min(bytes);
    }

    /// Notes a bad end, if others may have been waiting for this exchange's turn.
    pub(super) fn note_waste(&self, end: &End) {
        if self.share.bytes > LARGE {
            let mut wasted = self.share.pool.wasted_turns.lock();
            wasted.entry(self.subject).or_default().push(end.clone());
        }
    }

    /// Ties what it keeps to a body, so that it counts for as long as the exchange lives.
    pub(super) fn close(mut self, body: Bytes) -> Bytes {
        self.resize(self.kept);
        Bytes::from_owner(Counted {
            body,
            _share: self.share,
        })
    }

    fn resize(&mut self, bytes: usize) {
        // The counters wrap, so adding the difference also subtracts.
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.share.bytes, bytes));
        self.share.pool.held.fetch_add(change, Relaxed);
        let used = self
            .meter
            .used
            .fetch_add(change, Relaxed)
            .wrapping_add(change);
        if used <= self.share.pool.large()
            && bytes.saturating_sub(self.kept) <= LARGE_AT_ONCE
            && let Ok(mut turn) = self.meter.turn.try_lock()
        {
            *turn = None;
        }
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

pub(super) fn check_length(length: usize) -> Result<(), End> {
    if length > LARGEST_DOCUMENT {
        return Err(End::OverLimit(format!(
            "it is larger than {} MiB",
            LARGEST_DOCUMENT / MIB
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn large_replies_take_turns_and_count_while_they_live() {
        let (pool, room) = (Pool::new(), Arc::new(Semaphore::new(1)));
        let open = || pool.open(&Meter::sharing(room.clone()), Subject::Raw);
        let (mut first, mut second) = (open(), open());
        first.borrow(2 * LARGE).await.unwrap();
        assert_eq!(second.borrow(LARGE_AT_ONCE).now_or_never(), Some(Ok(())));
        assert_eq!(second.borrow(LARGE_AT_ONCE + 1).now_or_never(), None);
        first.keep(1).await.unwrap();
        second.keep(2 * LARGE).await.unwrap();

        let body = second.close(Bytes::new());
        assert!(first.borrow(RUN_LIMIT - LARGE).await.is_err());
        drop(body);
        assert!(first.borrow(RUN_LIMIT - LARGE).await.is_ok());
    }
}
