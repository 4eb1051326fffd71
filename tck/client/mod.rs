//! Judging a client by the requests that it sent to the fixture.

mod journal;
mod no_calls;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use a2a_tck_fixture::{
    Fixture,
    credentials::{MAIN_API_KEY, MAIN_TOKEN},
};

use self::journal::{Call, Journal};
use crate::{
    Binding, Level, Scenario, Settings, SettingsError, Suite, Version,
    check::{
        Violation, Violations,
        client::{CheckedRequest, ClientChecker, Skip},
    },
    protocol::credential,
    report::{
        Report, Reporter, ScenarioRecord, ScenarioResult, Trouble, counted, secrets::Secrets,
    },
    suite::{Abort, Selection},
    traffic::Role,
};

/// A client repeats its mistakes, so only the first few of each kind are kept.
const EXAMPLES: usize = 3;

/// The checks of a client, ready to be applied to a fixture's journal.
pub(crate) struct ClientRun {
    suite: Suite,
    selection: Selection,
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
        let suite = Suite::for_clients();
        Ok(Self {
            selection: Selection::new(&settings, &suite)?,
            suite,
            settings,
        })
    }

    /// The rules for clients, and their checks.
    pub(crate) fn suite(&self) -> &Suite {
        &self.suite
    }

    /// Checks every request in the journal. Call it once the client has ended: it clears the
    /// fixture's trouble, in order to read the cards as they were served. `failure` is how the
    /// command ended, if badly.
    pub(crate) async fn judge(&self, fixture: &Fixture, failure: Option<Trouble>) -> Report {
        let Journal { calls, cards, lost } = journal::read(fixture).await;
        let made_no_call = calls.is_empty() && lost == 0;
        let mut calls = check_all(calls);
        let chosen = &self.settings.bindings;
        calls.retain(|it| chosen.is_empty() || chosen.contains(&it.call.exchange.binding));
        let results = self.results(&calls);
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
            ..Report::blank(&self.settings.target)
        }
    }

    /// A result for each check, on each binding and version that the client used.
    fn results(&self, calls: &[CheckedCall]) -> Vec<ScenarioResult> {
        let used: BTreeSet<_> = calls.iter().map(CheckedCall::interface).collect();
        let checks = self.suite.scenarios().iter();
        let (mut results, mut traced) = (Vec::new(), BTreeSet::new());
        for check in checks.filter(|it| self.selection.runs(it, &self.suite)) {
            for &interface in used
                .iter()
                .filter(|(_, version)| check.versions.contains(version))
            {
                // Every check reads the same calls, so a trace shows them once.
                let trace = self.settings.trace && traced.insert(interface);
                results.push(self.result(check, interface, calls, trace));
            }
        }
        results
    }

    fn result(
        &self,
        check: &Scenario,
        interface: (Binding, Version),
        calls: &[CheckedCall],
        trace: bool,
    ) -> ScenarioResult {
        let is_covered = |rule: &str| check.rules.iter().any(|it| it == rule);
        let mut record = ScenarioRecord::default();
        let (mut has_applied, mut secrets, mut counts) = (false, Vec::new(), HashMap::new());
        for checked in calls.iter().filter(|it| it.interface() == interface) {
            let exchange = &checked.call.exchange;
            match checked
                .request
                .skipped
                .iter()
                .find(|(rule, _)| is_covered(rule))
            {
                None => has_applied = true,
                Some((_, Skip::NotApplicable(why))) => {
                    record.abort = Some(Abort::not_applicable(*why))
                }
                Some((_, Skip::NotExercised(why))) => {
                    record.abort = Some(Abort::not_exercised(*why))
                }
            }
            let mut is_shown = trace;
            for violation in checked.violations.iter().filter(|it| is_covered(&it.rule)) {
                let kind = (&violation.rule, &violation.path, exchange.operation());
                if *counts
                    .entry(kind)
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                    <= EXAMPLES
                {
                    record.violations.push(Violation {
                        exchange: record.transcript.len(),
                        ..violation.clone()
                    });
                    is_shown = true;
                }
            }
            if is_shown {
                record.transcript.add(exchange.clone(), Role::Judged);
                secrets.extend(credentials_in(&checked.call));
            }
        }
        if has_applied {
            record.abort = None;
        }
        let reporter = Reporter {
            suite: &self.suite,
            selection: &self.selection,
            secrets: &Secrets::of(&secrets, Vec::new()),
            trace,
        };
        reporter.result(
            check,
            interface.0,
            interface.1,
            None,
            &record,
            Duration::ZERO,
        )
    }
}

impl CheckedCall {
    fn interface(&self) -> (Binding, Version) {
        (self.call.exchange.binding, self.call.exchange.version)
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

/// The credentials in a call's URL and body, since a client under test may well send its real
/// ones. Those in headers are marked as they are read.
fn credentials_in(call: &Call) -> Vec<String> {
    let request = &call.exchange.request;
    let body = String::from_utf8_lossy(&request.body);
    // A gRPC message is shown as its JSON.
    let texts = [request.url.as_str(), &body, &request.params.to_string()];
    let found = texts
        .iter()
        .flat_map(|text| credential::find(text, |name| call.card.is_secret(name)));
    found.map(|it| it.value.as_str().to_owned()).collect()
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
