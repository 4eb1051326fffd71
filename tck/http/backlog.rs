//! An agent may work on one message at a time. The time that a call waits behind the run's own
//! earlier messages is not held against it.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// A message that was sent this much later may still have arrived first.
const OVERTAKING: Duration = Duration::from_millis(500);

/// When each answered message was sent, and when its answer was whole.
#[derive(Debug, Default)]
pub(crate) struct Backlog(Mutex<Vec<(Instant, Instant)>>);

impl Backlog {
    pub(crate) fn note_answer(&self, sent: Instant) {
        self.0.lock().push((sent, Instant::now()));
    }

    /// The latest time at which a wait that `began` then was still behind an earlier message.
    pub(crate) fn cleared(&self, began: Instant) -> Instant {
        let answers = self.0.lock();
        let earlier = answers
            .iter()
            .filter(|(sent, _)| *sent < began + OVERTAKING);
        earlier.fold(began, |latest, (_, answered)| latest.max(*answered))
    }
}
