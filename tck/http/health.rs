//! What the calls so far show of the agent: which kinds keep failing, and whether it has stopped.

use std::collections::{HashMap, VecDeque};

use crate::{
    protocol::json,
    traffic::{End, ErrorClass, Exchange, Subject, Trouble},
};

/// After this many calls of one kind in a row have hung, flooded or been turned away by a gateway,
/// no more are made.
const MOST_FAILURES: usize = 3;
/// How many requests are named from each side of the moment when the agent stopped.
const NAMED_REQUESTS: usize = 2;

/// The state of one endpoint.
#[derive(Default)]
pub(super) struct Health {
    /// Why the agent is taken to have stopped.
    pub down: Option<Trouble>,
    failures: HashMap<Subject, (usize, Trouble)>,
}

impl Health {
    /// Refuses a call that could only fail as those before it did.
    pub(super) fn admit(&self, subject: Subject) -> Result<(), Trouble> {
        let failures = self.failures.get(&subject);
        let given_up = failures.filter(|(count, _)| *count >= MOST_FAILURES);
        let trouble = self.down.as_ref().or(given_up.map(|(_, trouble)| trouble));
        trouble.cloned().map_or(Ok(()), Err)
    }

    pub(super) fn note(&mut self, exchange: &Exchange) {
        let turned_away = exchange
            .refusal()
            .filter(|error| error.class == ErrorClass::Gateway && !exchange.is_invalid());
        match (
            &exchange.end,
            exchange
                .trouble()
                .or(turned_away.as_ref().map(Trouble::barrier)),
        ) {
            (End::TimedOut(_) | End::OverLimit(_) | End::Complete, Some(trouble)) => {
                self.failures
                    .entry(exchange.subject)
                    .or_insert((0, trouble))
                    .0 += 1;
            }
            (_, None) => drop(self.failures.remove(&exchange.subject)),
            _ => {}
        }
    }
}

/// The run's latest requests, on all endpoints, since one process may serve them all.
#[derive(Debug, Default)]
pub(super) struct RecentRequests {
    last_answered: VecDeque<String>,
    /// Those that have failed since the last answer.
    first_failed: Vec<String>,
    stopped: Option<Trouble>,
}

impl RecentRequests {
    pub(super) fn note(&mut self, exchange: &Exchange) {
        let describe = || {
            let params = exchange.task_id().map_or(String::new(), |id| {
                format!(" of {}", json::quote(&id.into()))
            });
            let kind = if exchange.is_invalid() {
                "invalid "
            } else {
                ""
            };
            format!("{kind}{}{params}", exchange.name())
        };
        match exchange.end {
            End::NoConnection(_) | End::NotSent(_) | End::Dropped => {}
            _ if exchange.has_failed() || exchange.end.is_silence() => {
                if self.first_failed.len() < NAMED_REQUESTS {
                    self.first_failed.push(describe());
                }
            }
            _ => {
                self.first_failed.clear();
                self.last_answered.push_front(describe());
                self.last_answered.truncate(NAMED_REQUESTS);
            }
        }
    }

    /// The one cause that every scenario then reports.
    pub(super) fn explain_stop(&mut self, symptom: &str) -> Trouble {
        let answered = Vec::from(self.last_answered.clone()).join(" and ");
        let mut message = format!(
            "the agent stopped answering during the run ({symptom}). It last answered {answered}"
        );
        if !self.first_failed.is_empty() {
            message += &format!(", and then failed on {}", self.first_failed.join(" and "));
        }
        let fix = "look in the agent's log for a crash; \
            --jobs 1 --trace shows the request that causes it";
        self.stopped
            .get_or_insert(Trouble::new(message, fix))
            .clone()
    }
}
