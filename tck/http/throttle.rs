//! How fast and how much a run may send: the user's limits, and what the agent asks for.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};

use crate::{Settings, traffic::Trouble};

/// After this many calls in a row have got through, one more may run at once.
const CALLS_TO_RECOVER: usize = 50;

#[derive(Debug)]
pub(crate) struct Throttle {
    request_gap: Duration,
    longest_pause: Duration,
    message_limit: Option<usize>,
    state: Mutex<State>,
    /// Hands out slots in the order in which they were asked for.
    queue: tokio::sync::Mutex<()>,
    slot_freed: Notify,
}

#[derive(Debug)]
struct State {
    next_request: Instant,
    /// Why no request may be sent for the rest of the run.
    stopped: Option<Trouble>,
    messages_sent: usize,
    slots: usize,
    slots_taken: usize,
    successes: usize,
}

/// The right to have one call under way. Dropping it gives it back.
pub(super) struct Slot<'t>(&'t Throttle);

impl Throttle {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            request_gap: settings.request_gap.unwrap_or_default(),
            longest_pause: settings.task_deadline(),
            message_limit: settings.message_limit(),
            state: Mutex::new(State {
                next_request: Instant::now(),
                stopped: None,
                messages_sent: 0,
                slots: usize::MAX,
                slots_taken: 0,
                successes: 0,
            }),
            queue: tokio::sync::Mutex::default(),
            slot_freed: Notify::new(),
        }
    }

    pub(crate) fn messages_sent(&self) -> usize {
        self.state.lock().messages_sent
    }

    /// Counts one attempt to send a message, unless the limit is used up.
    pub(super) fn count_message(&self) -> Result<(), Trouble> {
        let mut state = self.state.lock();
        if self.message_limit == Some(state.messages_sent) {
            let message = format!("the limit of {} messages is used up", state.messages_sent);
            return Err(Trouble::new(message, "raise --max-messages"));
        }
        state.messages_sent += 1;
        Ok(())
    }

    /// Waits until `--rate`, and any pause that the agent asked for, allow a request.
    pub(super) async fn wait_for_turn(&self) -> Result<(), Trouble> {
        loop {
            let turn = {
                let (mut state, now) = (self.state.lock(), Instant::now());
                if let Some(trouble) = &state.stopped {
                    return Err(trouble.clone());
                }
                if state.next_request <= now {
                    state.next_request = now + self.request_gap;
                    return Ok(());
                }
                state.next_request
            };
            sleep_until(turn).await;
        }
    }

    /// Holds back every request of the run. A pause that is too long to wait for ends the run.
    pub(super) fn pause(&self, pause: Duration) {
        let mut state = self.state.lock();
        if pause <= self.longest_pause {
            state.next_request = state.next_request.max(Instant::now() + pause);
            return;
        }
        let message = format!(
            "the agent asked for a pause of {} s with Retry-After, so nothing more was sent",
            pause.as_secs()
        );
        let fix = "run again after that time, with --rate to stay under the agent's limit; \
            the kit waits only as long as --task-timeout";
        state.stopped.get_or_insert(Trouble::new(message, fix));
    }

    pub(super) async fn slot(&self) -> Slot<'_> {
        let _first_in_line = self.queue.lock().await;
        while !self.take_slot() {
            self.slot_freed.notified().await;
        }
        Slot(self)
    }

    fn take_slot(&self) -> bool {
        let mut state = self.state.lock();
        let is_free = state.slots_taken < state.slots;
        state.slots_taken += usize::from(is_free);
        is_free
    }

    /// Halves the number of calls at once, and says whether the caller's was the only one.
    pub(super) fn slow_down(&self) -> bool {
        let mut state = self.state.lock();
        state.slots = (state.slots.min(state.slots_taken) / 2).max(1);
        state.successes = 0;
        state.slots_taken <= 1
    }

    pub(super) fn note_success(&self) {
        let mut state = self.state.lock();
        state.successes += 1;
        if state.successes.is_multiple_of(CALLS_TO_RECOVER) {
            state.slots = state.slots.saturating_add(1);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.state.lock().slots_taken -= 1;
        self.0.slot_freed.notify_one();
    }
}
