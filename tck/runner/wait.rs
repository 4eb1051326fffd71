//! The pauses of every loop that reads until something holds.

use std::time::Duration;

use tokio::time::sleep;

pub(super) use crate::check::USUAL_LAG;

/// Growing pauses. Only they count towards the limit, so a busy machine gets as many reads.
pub(super) struct Wait {
    pub waited: Duration,
    limit: Duration,
    next_pause: fn(Duration) -> Duration,
}

impl Wait {
    /// For a store that may lag: 0.1 s, 0.4 s, and then a second each.
    pub(super) fn for_store(limit: Duration) -> Self {
        Self {
            waited: Duration::ZERO,
            limit,
            next_pause: |waited| {
                (4 * waited).clamp(Duration::from_millis(100), Duration::from_secs(1))
            },
        }
    }

    /// For a task at work: a quarter of the time so far.
    pub(super) fn for_task(limit: Duration) -> Self {
        Self {
            next_pause: |waited| (waited / 4).max(Duration::from_millis(25)),
            ..Self::for_store(limit)
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.waited >= self.limit
    }

    /// Pauses, and says whether another read is to be made.
    pub(super) async fn pause(&mut self) -> bool {
        if self.is_over() {
            return false;
        }
        let pause = (self.next_pause)(self.waited);
        self.waited += pause;
        sleep(pause).await;
        true
    }
}
