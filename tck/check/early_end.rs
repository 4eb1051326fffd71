//! A call that ended as if nothing more would come, on a task that then completed by itself.
//! Only a scenario knows that no other message did it, so watched calls are left alone.

use std::time::Duration;

use a2a_tck_schemas::Operation;

use super::{Violations, bounded::Latest, observation::TaskObservation};
use crate::protocol::task;

#[derive(Default)]
pub(super) struct EarlyEnds {
    calls: Latest<EarlyEnd, 8>,
    /// When the latest read that showed the task completed began.
    completed: Option<Duration>,
    /// When the latest send or cancel began.
    changed: Option<Duration>,
    /// When the latest reply to a send arrived.
    answered: Option<Duration>,
}

struct EarlyEnd {
    index: usize,
    started: Duration,
    /// The error that ended a stream. A blocking send has none: it returned the old pause.
    error: Option<String>,
}

impl EarlyEnds {
    pub(super) fn check(&mut self, observation: &TaskObservation, violations: &mut Violations) {
        let (exchange, operation) = (observation.exchange, observation.operation);
        if exchange.intent.is_none() {
            return;
        }
        let early_end = self.early_end(observation);
        if operation.sends_message() {
            self.calls.retain(|call| call.error.is_some());
            self.answered = self.answered.max(Some(observation.seen));
        }
        early_end.into_iter().for_each(|call| self.calls.push(call));
        let started = Some(exchange.started);
        if !observation.is_read() && operation != Operation::SubscribeToTask {
            self.changed = self.changed.max(started);
        } else if observation.is_read() && task::state(&observation.task) == "TASK_STATE_COMPLETED"
        {
            self.completed = self.completed.max(started);
        }
        self.calls.retain(|call| self.changed <= Some(call.started));
        self.calls.retain(|call| {
            let is_proved = self.completed > Some(call.started);
            if is_proved {
                call.report(violations);
            }
            !is_proved
        });
    }

    fn early_end(&self, observation: &TaskObservation) -> Option<EarlyEnd> {
        let exchange = observation.exchange;
        let error = if observation.operation.streams() && !observation.is_finished() {
            let last = exchange.reply.clone().or_else(|| exchange.last_event())?;
            Some(last.error().filter(|it| !it.is_barrier())?.to_string())
        } else if exchange.is_blocking_send()
            && !exchange.is_first_message()
            && task::state(&observation.task) == "TASK_STATE_INPUT_REQUIRED"
            && self.answered < Some(exchange.started)
        {
            None
        } else {
            return None;
        };
        Some(EarlyEnd {
            index: observation.index,
            started: exchange.started,
            error,
        })
    }
}

impl EarlyEnd {
    fn report(&self, violations: &mut Violations) {
        let mut sink = violations.on(self.index);
        match &self.error {
            Some(error) => sink.add(
                "stream.ends-cleanly",
                "events up to the task's completion",
                error,
            ),
            None => sink.add_at(
                "send.blocking",
                "$.task.status.state",
                "the state that the follow-up led to, TASK_STATE_COMPLETED",
                "the pause from before it",
            ),
        }
    }
}
