//! A task that the agent says it does not know, though it turns up later or is still at work.
//!
//! One denial proves nothing, since a finished task may be purged before its last event arrives.
//! Watched calls are left alone, since the agent rightly denies a task to another caller.

use std::time::Duration;

use a2a_tck_schemas::Operation;

use super::{Violations, error, lag::USUAL_LAG, observation::TaskObservation, waiting};
use crate::{
    protocol::task,
    traffic::{Caller, Exchange},
};

/// No last event is this long on its way.
const LONGEST_DELAY: Duration = Duration::from_secs(2);
const REPEATS: usize = 2;
const FROM_ITS_START: &str = "a task that can be read from its start";

#[derive(Default)]
pub(super) struct Denials {
    /// The index of the first, and when it arrived.
    first: Option<(usize, Duration)>,
    /// When the latest call that was denied began.
    latest: Duration,
    /// A list has shown it since, so it is stored and only the read is at fault.
    is_listed: bool,
    /// By the times in its own stream, the task was at work until then at least.
    at_work_until: Duration,
    by_get: usize,
    by_others: usize,
}

impl Denials {
    /// Takes a call that names the task.
    pub(super) fn add(&mut self, index: usize, exchange: &Exchange, violations: &mut Violations) {
        let count = match exchange.operation() {
            _ if exchange.intent.is_none_or(|it| it.caller != Caller::Main) => return,
            Some(Operation::GetTask) => &mut self.by_get,
            Some(Operation::CancelTask | Operation::SubscribeToTask) => &mut self.by_others,
            _ => return,
        };
        if error::is_task_not_found(exchange) {
            *count += 1;
            self.first.get_or_insert((index, exchange.ended));
            self.latest = exchange.started;
            self.check_never_stored(violations);
        } else if let Some(task) = exchange.result() {
            if let Some((index, denied)) = self.first
                && self.by_get >= REPEATS
                && !self.is_listed
                && self.latest >= denied + USUAL_LAG
            {
                let actual = format!("TaskNotFound until it was {}", task::state(task));
                violations
                    .on(index)
                    .add("get.timely", FROM_ITS_START, actual);
            }
            *self = Self::default();
        }
    }

    /// A purge cannot explain a denial that came before the task had ended.
    fn check_never_stored(&mut self, violations: &mut Violations) {
        if let Some((index, denied)) = self.first
            && denied < self.at_work_until
            && !self.is_listed
            && self.by_get >= REPEATS
            && self.latest >= self.at_work_until + USUAL_LAG
        {
            let actual = "TaskNotFound while it was at work, and afterwards";
            violations
                .on(index)
                .add("get.timely", FROM_ITS_START, actual);
        }
    }

    pub(super) fn check(&mut self, observation: &TaskObservation, violations: &mut Violations) {
        self.is_listed |= self.first.is_some() && observation.operation == Operation::ListTasks;
        let exchange = observation.exchange;
        if exchange.is_stream() && exchange.is_first_message() && self.first.is_some() {
            self.at_work_until = exchange.started + waiting::stamped_work(exchange);
        }
        if let Some((index, denied)) = self.first
            && self.by_get.min(self.by_others) >= REPEATS
            && exchange.is_stream()
            && observation.is_finished()
            && observation.seen > denied + LONGEST_DELAY
        {
            let seconds = (observation.seen - denied).as_secs();
            violations.on(index).add(
                "task.stored",
                "the task, which was still at work",
                format!(
                    "TaskNotFound from every operation, {seconds} s before its stream ended it"
                ),
            );
            *self = Self::default();
        }
    }
}
