//! Bounds the memory that replies take. Large ones take turns, and one that does not fit is
//! refused before it is parsed.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

use crate::exchange::{End, Subject};

const MIB: usize = 1 << 20;
/// The most bytes in one reply, event or delivery.
const LARGEST_DOCUMENT: usize = 32 * MIB;
/// The most memory for all the replies that a run holds at one time.
const RUN_LIMIT: usize = 120 * MIB;
/// Past this, a scenario waits until no other holds as much.
const LARGE: usize = 2 * MIB;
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
    pub fn sharing(room: Arc<Semaphore>) -> Arc<Self> {
        Arc::new(Self {
            room: Some(room),
            ..Self::default()
        })
    }

    /// For work that scenarios wait for, and that therefore must not wait for them.
    pub fn alone() -> Arc<Self> {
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
    /// Work that stands alone takes turns for one reply at a time.
    room_for_alone: Arc<Semaphore>,
    wasted_turns: parking_lot::Mutex<HashMap<Subject, Vec<End>>>,
}

impl Pool {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            held: AtomicUsize::new(0),
            room_for_alone: Arc::new(Semaphore::new(1)),
            wasted_turns: Default::default(),
        })
    }

    pub fn open(self: &Arc<Self>, meter: &Arc<Meter>, subject: Subject) -> Account {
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

    pub fn note_waste(&self, subject: Subject, end: &End) {
        self.wasted_turns
            .lock()
            .entry(subject)
            .or_default()
            .push(end.clone());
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
    pub async fn borrow(&mut self, bytes: usize) -> Result<(), End> {
        let wanted = self.kept + bytes;
        let Some(more @ 1..) = wanted.checked_sub(self.share.bytes) else {
            self.resize(wanted);
            return Ok(());
        };
        let mut limit = RUN_LIMIT + RESERVE;
        if self.meter.used.load(Relaxed) + more > LARGE {
            self.meter.take_turn().await;
            self.share
                .pool
                .foregone_end(self.subject)
                .map_or(Ok(()), Err)?;
            limit = RUN_LIMIT;
        }
        if self.share.pool.held.load(Relaxed) + more > limit {
            return Err(End::OverLimit(format!(
                "it is too large to fit in the {} MiB that a run has for replies",
                RUN_LIMIT / MIB
            )));
        }
        self.resize(wanted);
        Ok(())
    }

    /// Turns working memory into memory that stays.
    pub async fn keep(&mut self, bytes: usize) -> Result<(), End> {
        self.borrow(bytes).await?;
        self.kept += bytes;
        Ok(())
    }

    /// Gives back what it kept, but for this much.
    pub fn keep_only(&mut self, bytes: usize) {
        self.kept = self.kept.min(bytes);
    }

    pub fn is_large(&self) -> bool {
        self.share.bytes > LARGE
    }

    /// Ties what it keeps to a body, so that it counts for as long as the exchange lives.
    pub fn close(mut self, body: Bytes) -> Bytes {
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
        if let (..=LARGE, Ok(mut turn)) = (used, self.meter.turn.try_lock()) {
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
        first.borrow(RUN_LIMIT).await.unwrap();
        assert_eq!(second.borrow(LARGE).now_or_never(), Some(Ok(())));
        assert_eq!(second.borrow(LARGE + 1).now_or_never(), None);
        first.keep(1).await.unwrap();
        second.keep(RUN_LIMIT - 1).await.unwrap();

        let body = second.close(Bytes::new());
        assert!(first.borrow(LARGE).await.is_err());
        drop(body);
        assert!(first.borrow(LARGE).await.is_ok());
    }
}
