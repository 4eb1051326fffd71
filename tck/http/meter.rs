//! Asking the pool for memory. While it is crowded, those that need much take turns, and a reply
//! that does not fit is refused before it is parsed.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

use super::pool::{CROWDED, LIMIT, MIB, Pool, Share};
use crate::traffic::{End, Subject};

/// A scenario that holds no more than this never waits for a turn.
const SMALL: usize = MIB / 4;
/// What small scenarios may take beyond the limit, so that a large one does not fail them.
const RESERVE: usize = 16 * MIB;
/// A reply of this size that stalls or floods has kept others waiting.
const LARGE: usize = 2 * MIB;

/// To whom the memory of an exchange is charged.
#[derive(Debug, Clone)]
pub(crate) struct Meter(Option<Arc<Usage>>);

#[derive(Debug, Default)]
struct Usage {
    bytes: AtomicUsize,
    turn: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Meter {
    /// Adds up the exchanges of one scenario, which keeps its turn while it holds much.
    #[cfg(test)]
    pub(crate) fn of_scenario() -> Self {
        Self(Some(Arc::default()))
    }

    /// For work that scenarios wait for. Each exchange takes a turn of its own.
    pub(crate) fn alone() -> Self {
        Self(None)
    }

    pub(super) fn open(&self, pool: &Arc<Pool>, subject: Subject) -> Account {
        let (usage, turns) = match &self.0 {
            Some(usage) => (usage.clone(), pool.turn_of_scenarios.clone()),
            None => (Arc::default(), pool.turn_of_shared_work.clone()),
        };
        Account {
            usage,
            turns,
            subject,
            kept: 0,
            share: pool.share(0),
        }
    }
}

/// The memory of one exchange: what it keeps, and on top of that what it needs for now.
pub(super) struct Account {
    usage: Arc<Usage>,
    turns: Arc<Semaphore>,
    subject: Subject,
    kept: usize,
    share: Share,
}

impl Account {
    /// Asks for working memory, in place of any that it asked for before.
    pub(super) async fn borrow(&mut self, bytes: usize) -> Result<(), End> {
        let wanted = self.kept + bytes;
        if let Some(more @ 1..) = wanted.checked_sub(self.share.bytes()) {
            let (pool, mut limit) = (&self.share.pool, LIMIT + RESERVE);
            if self.needs_turn(more) {
                self.take_turn().await;
                limit = LIMIT;
                pool.foregone_end(self.subject)
                    .filter(|_| wanted > LARGE)
                    .map_or(Ok(()), Err)?;
            }
            pool.wait_for_room(self.usage.bytes.load(Relaxed), more, limit)
                .await?;
        }
        self.resize(wanted);
        Ok(())
    }

    /// Turns working memory into memory that stays.
    pub(super) async fn keep(&mut self, bytes: usize) -> Result<(), End> {
        self.borrow(bytes).await?;
        self.kept += bytes;
        Ok(())
    }

    /// Gives back what it kept, but for this much.
    pub(super) fn keep_only(&mut self, bytes: usize) {
        self.kept = self.kept.min(bytes);
    }

    /// Notes a bad end, if others may have been waiting for this exchange's turn.
    pub(super) fn note_waste(&self, end: &End) {
        if self.share.bytes() > LARGE {
            self.share.pool.note_wasted_turn(self.subject, end);
        }
    }

    /// Ties what it keeps to a body.
    pub(super) fn close(mut self, body: Bytes) -> Bytes {
        self.resize(self.kept);
        self.share.tie_to(body)
    }

    fn needs_turn(&self, more: usize) -> bool {
        self.usage.bytes.load(Relaxed) + more > SMALL && self.share.pool.held() + more > CROWDED
    }

    async fn take_turn(&self) {
        let mut turn = self.usage.turn.lock().await;
        if turn.is_none() {
            *turn = self.turns.clone().acquire_owned().await.ok();
        }
    }

    fn resize(&mut self, bytes: usize) {
        self.usage.bytes.fetch_add(bytes, Relaxed);
        self.usage.bytes.fetch_sub(self.share.bytes(), Relaxed);
        self.share.resize(bytes);
        if !self.needs_turn(0)
            && let Ok(mut turn) = self.usage.turn.try_lock()
        {
            *turn = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn large_replies_take_turns_in_a_crowd_and_count_while_they_live() {
        let pool = Pool::new();
        let open = || Meter::of_scenario().open(&pool, Subject::Raw);
        let (mut first, mut second) = (open(), open());
        first.borrow(CROWDED + 1).await.unwrap();
        assert_eq!(second.borrow(SMALL).now_or_never(), Some(Ok(())));
        assert_eq!(second.borrow(SMALL + 1).now_or_never(), None);
        first.keep(1).await.unwrap();
        second.keep(2 * LARGE).await.unwrap();

        let body = second.close(Bytes::new());
        assert!(first.borrow(LIMIT - LARGE).await.is_err());
        drop(body);
        assert!(first.borrow(LIMIT - LARGE).await.is_ok());
    }
}
