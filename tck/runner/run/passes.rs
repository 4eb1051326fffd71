//! A check that depends on timing may show a real fault in only some runs. So that a baseline does
//! not pass or fail by chance, such checks run again when it is written, and before they fail it.

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;

use super::Run;
use crate::{
    report::{Finding, Policy, ScenarioResult, Severity},
    runner::{
        causes,
        plan::Case,
        scheduler::{Confirmed, Scheduler},
    },
};

/// How many more runs go into a baseline.
const TO_RECORD: usize = 2;
/// How many more runs have to show a new finding.
const TO_CONFIRM: usize = 3;

/// A run of some cases, and the further runs that a baseline needs.
pub(super) struct Passes<'r> {
    run: &'r Run,
    cases: &'r [Case],
    stop: &'r CancellationToken,
    confirmed: Confirmed,
}

impl<'r> Passes<'r> {
    pub(super) fn new(run: &'r Run, cases: &'r [Case], stop: &'r CancellationToken) -> Self {
        Self {
            run,
            cases,
            stop,
            confirmed: Confirmed::default(),
        }
    }

    /// Each case's result, and the results of any further runs that are to go into the baseline.
    pub(super) async fn judge(
        mut self,
        policy: &Policy,
        on_result: impl Fn(&ScenarioResult),
    ) -> (Vec<ScenarioResult>, Vec<ScenarioResult>) {
        let (mut results, mut repeats) = (self.pass(self.cases, on_result).await, Vec::new());
        // A budget is spent on the first run of each check.
        if policy.baseline.is_none() && !policy.updates_baseline
            || self.run.network.settings.budget.is_some()
        {
            return (results, repeats);
        }
        if !policy.updates_baseline {
            for _ in 0..TO_CONFIRM {
                self.confirm(&mut results, policy).await;
            }
        } else if !results.iter().any(ScenarioResult::is_error) {
            let timed = (0..results.len()).filter(|&index| results[index].depends_on_timing);
            let timed = Vec::from_iter(timed);
            for _ in 0..TO_RECORD {
                repeats.extend(self.repeat(&timed).await.map(|(_, result)| result));
            }
        }
        (results, repeats)
    }

    /// Marks each finding that would fail the baseline as intermittent, if one more run lacks it.
    async fn confirm(&mut self, results: &mut [ScenarioResult], policy: &Policy) {
        let (cases, doubted) = (self.cases, doubted(results, policy));
        // The cases of a shared call go along, since they take part in its timing.
        let calls = doubted
            .iter()
            .flat_map(|&index| cases[index].shared_calls());
        let calls: HashSet<_> = calls.collect();
        let is_needed = |index: &usize| {
            doubted.contains(index) || cases[*index].shared_calls().any(|it| calls.contains(&it))
        };
        let needed = Vec::from_iter((0..results.len()).filter(is_needed));
        let repeats = Vec::from_iter(self.repeat(&needed).await);
        for &index in &doubted {
            let result = &mut results[index];
            let on = result.versioned_binding();
            // Of the checks on one task, only one may report a fault that they all show.
            let alike = repeats
                .iter()
                .filter(|(_, it)| it.versioned_binding() == on);
            let shown: HashSet<_> = (alike.flat_map(|(_, it)| &it.findings))
                .map(|finding| &finding.rule)
                .collect();
            if repeats.iter().any(|(repeated, _)| *repeated == index) {
                for finding in &mut result.findings {
                    finding.intermittent |= !shown.contains(&finding.rule);
                }
            }
        }
    }

    /// Runs these cases again. An error or an interruption shows nothing, and is left out.
    async fn repeat<'i>(
        &mut self,
        indexes: &'i [usize],
    ) -> impl Iterator<Item = (usize, ScenarioResult)> + use<'i> {
        let cases = Vec::from_iter(indexes.iter().map(|&index| self.cases[index].clone()));
        let results = self.pass(&cases, |_| ()).await;
        let is_whole = !self.stop.is_cancelled();
        let results = indexes.iter().copied().zip(results);
        results.filter(move |(_, result)| is_whole && !result.is_error())
    }

    /// Runs cases together, and gives their results in the same order.
    async fn pass(
        &mut self,
        cases: &[Case],
        on_result: impl Fn(&ScenarioResult),
    ) -> Vec<ScenarioResult> {
        let (run, mut results) = (self.run, vec![None; cases.len()]);
        let on_end = |index: usize, record, took| {
            on_result(results[index].insert(run.result(&cases[index], &record, took)));
        };
        if let Ok(session) = &run.session {
            let confirmed = &mut self.confirmed;
            Scheduler::run(session, &run.setups, cases, self.stop, confirmed, on_end).await;
        }
        let mut results = Vec::from_iter(results.into_iter().flatten());
        causes::drop_usual_errors(&mut results, &run.suite);
        results
    }
}

/// The results that fail a rule which only checks that depend on timing fail.
fn doubted(results: &[ScenarioResult], policy: &Policy) -> HashSet<usize> {
    let failed_rules = |result: &ScenarioResult| {
        let fails = |finding: &&Finding| policy.severity(result, finding) == Severity::Fail;
        let findings = result.findings.iter().filter(fails);
        Vec::from_iter(findings.map(|finding| finding.rule.clone()))
    };
    let steady = results.iter().filter(|result| !result.depends_on_timing);
    let certain: HashSet<_> = steady.flat_map(failed_rules).collect();
    let is_doubted = |index: &usize| {
        let rules = failed_rules(&results[*index]);
        rules.iter().any(|rule| !certain.contains(rule))
    };
    (0..results.len()).filter(is_doubted).collect()
}
