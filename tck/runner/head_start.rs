//! Some scenarios race with a task: their next calls have to reach it before it ends. Few of them
//! start at once, so that the agent answers quickly.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

const RACERS_AT_ONCE: usize = 4;
/// An agent that keeps racers waiting for longer is slow, and its tasks are easy to reach.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Keeps other racers back until its last holder drops it.
pub(super) type HeadStart = Arc<OwnedSemaphorePermit>;

pub(super) struct HeadStarts(Arc<Semaphore>);

impl Default for HeadStarts {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(RACERS_AT_ONCE)))
    }
}

impl HeadStarts {
    /// A head start for this many scenarios that share a task.
    pub(super) async fn take(&self, racers: usize) -> Option<HeadStart> {
        if racers == 0 {
            return None;
        }
        let permits = self
            .0
            .clone()
            .acquire_many_owned(racers.min(RACERS_AT_ONCE) as u32);
        Some(Arc::new(timeout(LONGEST_WAIT, permits).await.ok()?.ok()?))
    }
}
