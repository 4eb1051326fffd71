//! Judging a client by the requests that it sent to the fixture.

mod body;
mod call;
mod check;
mod credentials;
mod history;
mod interface;
mod journal;
mod message;
mod params;
mod secrets;
mod service;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use a2a_tck_fixture::Fixture;

use self::{
    call::Call,
    check::{CHECKS, Check},
    history::History,
};
use crate::{
    Binding, Settings, SettingsError, Suite,
    check::Violations,
    report::{Report, Reporter, ScenarioRecord, ScenarioResult, Trouble, counted},
    runner::plan::Case,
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

impl ClientRun {
    /// Of the settings, the filters, the bindings and `trace` count.
    pub(crate) fn new(settings: Settings) -> Result<Self, SettingsError> {
        let mut suite = Suite::builtin();
        suite.scenarios = CHECKS.iter().map(|it| Arc::new(it.scenario())).collect();
        let is_cited = |id: &str| CHECKS.iter().any(|it| it.rules.contains(&id));
        suite.rules.retain(|id, _| is_cited(id));
        Ok(Self {
            selection: Selection::new(&settings, &suite)?,
            suite,
            settings,
        })
    }

    /// The rules for clients, with the checks as their scenarios.
    pub(crate) fn suite(&self) -> &Suite {
        &self.suite
    }

    /// Judges every request in the journal. Call it once the client has ended: it clears the
    /// fixture's trouble, in order to read the cards as they were served.
    pub(crate) async fn judge(&self, fixture: &Fixture) -> Report {
        let journal::Journal { calls, cards, lost } = journal::read(fixture).await;
        let (legacy, mut calls): (Vec<_>, _) = calls.into_iter().partition(Call::is_legacy);
        let history = History::of(&calls);
        let chosen = &self.settings.bindings;
        let is_chosen = |binding: &Binding| chosen.is_empty() || chosen.contains(binding);
        let used: BTreeSet<_> = calls.iter().map(Call::binding).filter(is_chosen).collect();
        let checks = CHECKS.iter().zip(self.suite.scenarios());
        let mut results = Vec::new();
        for (check, scenario) in checks.filter(|(_, it)| self.selection.runs(it, &self.suite)) {
            for &binding in &used {
                let case = Case {
                    scenario: scenario.clone(),
                    binding,
                    version: crate::Version::V1_0,
                    interface: None,
                    skip: None,
                    is_first: results.len() < used.len(),
                };
                results.push(self.result(check, &case, &calls, &history));
            }
        }
        calls.retain(|it| used.contains(&it.binding()));
        let sends = |call: &&Call| call.operation().is_some_and(|it| it.sends_message());
        Report {
            problem: problem(calls.len(), cards, lost),
            notes: notes(calls.len(), legacy.len()),
            messages_sent: calls.iter().filter(sends).count(),
            results,
            ..Report::blank(&self.settings.target)
        }
    }

    fn result(
        &self,
        check: &Check,
        case: &Case,
        all: &[Call],
        history: &History,
    ) -> ScenarioResult {
        // Every check reads the same calls, so a trace shows them once.
        let trace = self.settings.trace && case.is_first;
        let mut played = ScenarioRecord::default();
        let (mut applied, mut shown, mut seen) = (false, Vec::new(), HashMap::new());
        for call in all.iter().filter(|it| it.binding() == case.binding) {
            let mut found = Violations::default();
            match (check.judge)(call, history, &mut found.on(played.transcript.len())) {
                Ok(()) => applied = true,
                Err(abort) => played.abort = Some(abort),
            }
            let mut is_shown = trace;
            for violation in found.as_slice() {
                let kind = (
                    violation.rule.clone(),
                    violation.path.clone(),
                    call.operation(),
                );
                if *seen.entry(kind).and_modify(|it| *it += 1).or_insert(1) <= EXAMPLES {
                    played.violations.push(violation.clone());
                    is_shown = true;
                }
            }
            if is_shown {
                played.transcript.add(call.exchange.clone(), Role::Judged);
                shown.push(call);
            }
        }
        played.abort = played.abort.filter(|_| !applied);
        let reporter = Reporter {
            suite: &self.suite,
            selection: &self.selection,
            secrets: &secrets::of(&shown),
            trace,
        };
        reporter.result(
            &case.scenario,
            case.binding,
            crate::Version::V1_0,
            None,
            &played,
            Duration::ZERO,
        )
    }
}

fn problem(calls: usize, cards: usize, lost: usize) -> Option<Trouble> {
    if lost > 0 {
        let lost = counted(lost, "request");
        return Some(Trouble::new(
            format!("the journal no longer holds {lost}, so not every call was judged"),
            "Judge fewer calls in one run, and neither reset nor delete an agent during it.",
        ));
    }
    let fetches = counted(cards, "time");
    (calls == 0).then(|| {
        Trouble::new(
            format!("the command fetched the card {fetches}, and made no A2A 1.x call to judge"),
            "Have the client read the agent's base URL from $A2A_URL, and check any --binding.",
        )
    })
}

fn notes(judged: usize, legacy: usize) -> Vec<String> {
    let judged = (judged > 0).then(|| format!("the client made {}", counted(judged, "call")));
    let legacy = (legacy > 0).then(|| {
        format!(
            "not judged: {} to an interface of another protocol version",
            counted(legacy, "call")
        )
    });
    judged.into_iter().chain(legacy).collect()
}

/// What a check says of a call: that it applied, or why not.
type Applied = Result<(), Abort>;
