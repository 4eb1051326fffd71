//! How fast and how much a run may send: the user's limits, and what the agent asks for.

use std::time::{Duration, SystemTime};

use http::header::RETRY_AFTER;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};

use crate::{
    Settings,
    traffic::{Exchange, Trouble},
};

/// After this many calls in a row have got through, one more may run at once.
const CALLS_TO_RECOVER: usize = 50;

pub(crate) const RAISE_BUDGET: &str = "raise --budget";

#[derive(Debug)]
pub(crate) struct Throttle {
    request_gap: Duration,
    longest_pause: Duration,
    message_limit: Option<usize>,
    budget_limit: Option<usize>,
    most_slots: usize,
    /// A permit for each message that the agent may still work on.
    budget: Semaphore,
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
    messages_refused: usize,
    budget_spent: usize,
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
            budget_limit: settings.budget,
            most_slots: settings.jobs(),
            budget: Semaphore::new(
                settings
                    .budget
                    .unwrap_or(usize::MAX)
                    .min(Semaphore::MAX_PERMITS),
            ),
            state: Mutex::new(State {
                next_request: Instant::now(),
                stopped: None,
                messages_sent: 0,
                messages_refused: 0,
                slots: settings.jobs(),
                slots_taken: 0,
                budget_spent: 0,
                successes: 0,
            }),
            queue: tokio::sync::Mutex::default(),
            slot_freed: Notify::new(),
        }
    }

    pub(crate) fn messages_sent(&self) -> usize {
        self.state.lock().messages_sent
    }

    /// How many of the messages sent the agent refused, and so did no work for.
    pub(crate) fn messages_refused(&self) -> usize {
        self.state.lock().messages_refused
    }

    /// How many messages the agent may have worked on.
    pub(crate) fn budget_spent(&self) -> usize {
        self.state.lock().budget_spent
    }

    /// Waits until a message fits in the budget, even if the agent works on all that are under way.
    pub(super) async fn reserve_message(&self) -> Result<SemaphorePermit<'_>, Trouble> {
        let used_up = |_| Trouble::new("the budget of messages is used up", RAISE_BUDGET);
        self.budget.acquire().await.map_err(used_up)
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

    /// A message that was refused goes back to the budget.
    pub(super) fn settle_message(&self, reserved: SemaphorePermit, was_refused: bool) {
        let mut state = self.state.lock();
        if was_refused {
            state.messages_refused += 1;
            return;
        }
        reserved.forget();
        state.budget_spent += 1;
        if self.budget_limit == Some(state.budget_spent) {
            self.budget.close();
        }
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
            state.slots = self.most_slots.min(state.slots + 1);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.state.lock().slots_taken -= 1;
        self.0.slot_freed.notify_one();
    }
}

/// The pause that an error asks for, in `Retry-After` or in gRPC's own header.
pub(super) fn requested_pause(exchange: &Exchange) -> Option<Duration> {
    let retry_after = |value: &str| match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let date = httpdate::parse_http_date(value).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        }
    };
    let pushback = || exchange.header("grpc-retry-pushback-ms")?.parse().ok();
    exchange.refusal()?;
    (exchange.header(RETRY_AFTER.as_str()).and_then(retry_after))
        .or_else(|| pushback().map(Duration::from_millis))
}
