//! What the calls so far show of an endpoint: which kinds hang, and whether it has stopped.

use std::collections::{HashMap, VecDeque};

use crate::traffic::{End, Exchange, Subject, Trouble};

/// After this many calls of one kind in a row have hung or flooded, no more are made.
const MOST_FAILURES: usize = 3;
const REMEMBERED_REQUESTS: usize = 5;

#[derive(Default)]
pub(super) struct Health {
    /// Why the agent is taken to have stopped.
    pub down: Option<Trouble>,
    failures: HashMap<Subject, (usize, Trouble)>,
    last_requests: VecDeque<String>,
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
        match (&exchange.end, exchange.trouble()) {
            (End::TimedOut(_) | End::OverLimit(_), Some(trouble)) => {
                self.failures
                    .entry(exchange.subject)
                    .or_insert((0, trouble))
                    .0 += 1;
            }
            (_, None) => drop(self.failures.remove(&exchange.subject)),
            _ => {}
        }
        if matches!(exchange.end, End::NoConnection(_) | End::NotSent(_)) {
            return;
        }
        if self.last_requests.len() == REMEMBERED_REQUESTS {
            self.last_requests.pop_front();
        }
        let kind = if exchange.is_invalid() {
            "invalid "
        } else {
            ""
        };
        let fate = exchange.status().map_or(" (unanswered)", |_| "");
        self.last_requests
            .push_back(format!("{kind}{}{fate}", exchange.name()));
    }

    /// Gives the endpoint up, so that every scenario reports this one cause.
    pub(super) fn mark_down(&mut self, cause: &str) -> Trouble {
        let last = Vec::from(self.last_requests.clone()).join(", ");
        let message = format!(
            "the agent stopped answering during the run ({cause}); its last requests were: {last}"
        );
        let fix = "look in the agent's log for a crash; \
            --jobs 1 --trace shows the request that causes it";
        self.down.get_or_insert(Trouble::new(message, fix)).clone()
    }
}
