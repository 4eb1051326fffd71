//! The pauses of every loop that reads until something holds.

use std::{collections::HashSet, time::Duration};

use a2a_tck_schemas::Operation;

use tokio::time::sleep;

pub(super) use crate::check::USUAL_LAG;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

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
            next_pause: |waited| (4 * waited).clamp(SHORTEST_PAUSE, Duration::from_secs(1)),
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

/// What the run has learnt of how far the agent's reads are behind its writes.
#[derive(Default)]
pub(super) struct Lag {
    /// A read that was made again has caught up.
    pub was_seen: bool,
    /// The operations whose mismatch outlasted a whole wait.
    pub ruled_out: HashSet<Operation>,
}

impl Lag {
    /// How long to go on reading. The grace period is spent only where lag is likely, so that an
    /// agent with a plain fault does not pay for it in each scenario.
    pub(super) fn limit(
        &self,
        operation: Operation,
        looks_stale: bool,
        grace: Duration,
    ) -> Duration {
        match (self.ruled_out.contains(&operation), self.was_seen) {
            (true, false) => SHORTEST_PAUSE,
            (false, was_seen) if was_seen || looks_stale => grace,
            _ => USUAL_LAG,
        }
    }
}
