//! Judging a client by the requests that it sent to the fixture.

mod journal;
mod no_calls;
#[cfg(test)]
mod tests;

use a2a_tck_fixture::{
    Fixture,
    credentials::{MAIN_API_KEY, MAIN_TOKEN},
};

pub(crate) use self::journal::traced;
use self::journal::{Call, Journal};
use crate::{
    Level, Settings, SettingsError, Suite,
    check::{
        Violation, Violations,
        client::{CheckedRequest, ClientChecker},
    },
    report::{Report, Trouble, WatchedCall, WatchedResults, counted},
};

/// The checks of a client, ready to be applied to a fixture's journal.
pub(crate) struct ClientRun {
    results: WatchedResults,
    settings: Settings,
}

/// A call, and what the rules made of it.
struct CheckedCall {
    call: Call,
    request: CheckedRequest,
    violations: Vec<Violation>,
}

impl ClientRun {
    /// Of the settings, the filters, the bindings and `trace` count.
    pub(crate) fn new(settings: Settings) -> Result<Self, SettingsError> {
        Ok(Self {
            results: WatchedResults::new(Suite::for_clients(), &settings)?,
            settings,
        })
    }

    /// The rules for clients, and their checks.
    pub(crate) fn suite(&self) -> &Suite {
        self.results.suite()
    }

    /// Checks every request in the journal. Call it once the client has ended: it clears the
    /// fixture's trouble, in order to read the cards as they were served. `failure` is how the
    /// command ended, if badly.
    pub(crate) async fn judge(mut self, fixture: &Fixture, failure: Option<Trouble>) -> Report {
        let Journal {
            calls,
            cards,
            lost,
            others,
        } = journal::read(fixture, self.settings.trace).await;
        let made_no_call = calls.is_empty() && lost == 0;
        let mut calls = check_all(calls);
        calls.retain(|it| self.results.includes(it.call.exchange.binding));
        for (index, checked) in calls.iter().enumerate() {
            let call = WatchedCall {
                index,
                exchange: &checked.call.exchange,
                card: &checked.call.card,
            };
            self.results.add_call(call, &checked.request.skipped);
            for violation in &checked.violations {
                self.results.add_violation(call, violation);
            }
        }
        let results = self.results.results();
        let mut findings = results.iter().flat_map(|it| &it.findings);
        let has_failed = findings.any(|it| it.level == Level::Must);
        let operations = calls.iter().filter_map(|it| it.call.exchange.operation());
        let mut notes = Vec::new();
        if !calls.is_empty() {
            notes.push(format!("the client made {}", counted(calls.len(), "call")));
        }
        let problem = match cards.last() {
            Some(card) if made_no_call => {
                Some(no_calls::after_the_card(card, cards.len(), failure))
            }
            None if made_no_call => failure.or_else(|| Some(no_calls::without_a_card())),
            _ => failure.or_else(|| problem(&calls, lost, has_failed)),
        };
        Report {
            problem,
            notes,
            messages_sent: operations.filter(|it| it.sends_message()).count(),
            results,
            exchanges: others,
            ..Report::blank(&self.settings.target)
        }
    }
}

fn check_all(calls: Vec<Call>) -> Vec<CheckedCall> {
    let mut checker = ClientChecker::from_the_start();
    let mut checked = Vec::new();
    for (index, call) in calls.into_iter().enumerate() {
        let mut violations = Violations::default();
        let request = checker.check(
            index,
            &call.exchange,
            &call.answer(),
            &call.card,
            &mut violations,
        );
        let violations = violations.as_slice().to_vec();
        checked.push(CheckedCall {
            call,
            request,
            violations,
        });
    }
    for violation in checker.finish().as_slice() {
        checked[violation.exchange]
            .violations
            .push(violation.clone());
    }
    checked
}

/// Why a client that made calls gets no verdict, if it gets none.
fn problem(calls: &[CheckedCall], lost: usize, has_failed: bool) -> Option<Trouble> {
    if lost > 0 {
        let lost = counted(lost, "request");
        return Some(Trouble::new(
            format!("the journal no longer holds {lost}, so not every call was judged"),
            "Judge fewer calls in one run, and reset no agent during it.",
        ));
    }
    if calls.is_empty() {
        return Some(Trouble::new(
            "the command made no A2A call on the bindings that --binding names",
            "Name a binding that the client uses, or leave out --binding.",
        ));
    }
    // A broken rule, such as that about missing credentials, names the cause better.
    (!has_failed && calls.iter().all(|it| it.call.was_denied())).then(|| {
        Trouble::new(
            "the fixture refused the credentials of every call, so the client never used the agent",
            format!(
                "Give the client credentials that the fixture knows: by default the bearer token \
                 {MAIN_TOKEN} or the API key {MAIN_API_KEY}."
            ),
        )
    })
}
