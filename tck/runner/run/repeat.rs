//! A check that depends on timing may show a real fault in only some runs. So that a baseline does
//! not pass or fail by chance, such checks run again when it is written, and before they fail it.

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;

use super::{Case, Run};
use crate::report::{Finding, Policy, ScenarioResult, Severity};

/// How many more runs go into a baseline.
const TO_RECORD: usize = 2;
/// How many more runs have to show a new finding.
const TO_CONFIRM: usize = 3;

/// The results of further runs of the checks that depend on timing.
pub(super) async fn for_baseline(
    run: &Run,
    results: &[ScenarioResult],
    stop: &CancellationToken,
) -> Vec<ScenarioResult> {
    let timed = run.cases.iter().zip(results);
    let timed = timed.filter(|(_, result)| result.depends_on_timing);
    let cases = Vec::from_iter(timed.map(|(case, _)| case.clone()));
    let mut repeats = Vec::new();
    for _ in 0..TO_RECORD {
        repeats.extend(run.results_of(&cases, stop, |_| ()).await);
    }
    repeats.retain(|result| !result.is_error());
    repeats
}

/// Marks each finding that would fail the baseline as intermittent, if a further run lacks it.
pub(super) async fn confirm(
    run: &Run,
    cases: &[Case],
    results: &mut [ScenarioResult],
    policy: &Policy,
    stop: &CancellationToken,
) {
    for _ in 0..TO_CONFIRM {
        let doubted = doubted(results, policy);
        // The cases of a shared call go along, since they take part in its timing.
        let calls: HashSet<_> = (doubted.iter())
            .flat_map(|&index| cases[index].shared_calls())
            .collect();
        let is_needed = |index: &usize| {
            doubted.contains(index) || cases[*index].shared_calls().any(|it| calls.contains(&it))
        };
        let needed = Vec::from_iter((0..cases.len()).filter(is_needed));
        let again = Vec::from_iter(needed.iter().map(|&index| cases[index].clone()));
        let repeats = run.results_of(&again, stop, |_| ()).await;
        if stop.is_cancelled() {
            return;
        }
        for (index, repeat) in needed.into_iter().zip(repeats) {
            // An error is no evidence that the finding depends on timing.
            if doubted.contains(&index) && !repeat.is_error() {
                for finding in &mut results[index].findings {
                    finding.intermittent |=
                        repeat.findings.iter().all(|it| it.rule != finding.rule);
                }
            }
        }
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
