//! What did not run: lost coverage, unmet requirements, and what would unlock more checks.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Policy, Report, ScenarioResult, SkipKind,
    cause::{Cause, Weight},
    text::{counted, counts, gist, listed},
};
use crate::Baseline;

const MOST_SKIP_REASONS: usize = 5;

/// Complaints about checks that should have run and did not.
pub(super) fn causes<'a>(report: &'a Report, policy: &'a Policy) -> Vec<Cause<'a>> {
    let mut causes = unmet_requirements(report, policy);
    if let Some(baseline) = &policy.baseline {
        causes.extend(lost_checks(report, policy, baseline));
        causes.extend(withdrawn_bindings(report, policy, baseline));
    }
    causes
}

fn is_skipped(result: &ScenarioResult) -> bool {
    result.skip.is_some()
}

fn lost_checks<'a>(report: &'a Report, policy: &Policy, baseline: &Baseline) -> Vec<Cause<'a>> {
    let mut groups: BTreeMap<_, Vec<&ScenarioResult>> = BTreeMap::new();
    for result in report
        .results
        .iter()
        .filter(|result| is_skipped(result) && baseline.covers(result))
    {
        let is_required = policy
            .required
            .values()
            .any(|ids| ids.contains(&result.scenario));
        let is_withdrawn = result.skip == Some(SkipKind::NotApplicable)
            && !policy.outgrowable.contains(&result.scenario);
        let has_stopped_working = report.every_task_ended.is_some()
            && result.needs_mapping.as_deref() == Some("completed");
        let weight = if is_required || is_withdrawn || has_stopped_working {
            Weight::Fail
        } else {
            Weight::Warn
        };
        groups
            .entry((weight, gist(result.why())))
            .or_default()
            .push(result);
    }
    let cause = |((weight, _), group): ((Weight, String), Vec<&'a ScenarioResult>)| Cause {
        details: vec![("why", group[0].why().to_owned())],
        ..lost(weight, policy, Cause::seen_in(group))
    };
    groups.into_iter().map(cause).collect()
}

fn withdrawn_bindings<'a>(
    report: &Report,
    policy: &Policy,
    baseline: &'a Baseline,
) -> Vec<Cause<'a>> {
    let cause = |(binding, scenarios): (_, BTreeSet<&'a str>)| {
        let seen = Cause {
            count: scenarios.len(),
            scenarios,
            bindings: [binding].into(),
            ..Cause::default()
        };
        Cause {
            details: vec![("why", format!("the card no longer offers {binding}"))],
            ..lost(Weight::Fail, policy, seen)
        }
    };
    baseline
        .withdrawn(report, policy)
        .into_iter()
        .map(cause)
        .collect()
}

fn lost<'a>(weight: Weight, policy: &Policy, seen: Cause<'a>) -> Cause<'a> {
    Cause {
        weight,
        title: "lost coverage",
        statement: format!(
            "{} ran when the baseline was made, and did not now.",
            counted(seen.count, "check")
        ),
        fix: "Bring back what the checks need or, if the change is meant, update the baseline."
            .to_owned(),
        rerun: policy.update_command.clone(),
        ..seen
    }
}

/// A required name needs one check that ran. With no baseline to say what used to run, it also
/// needs every check that applies.
fn unmet_requirements<'a>(report: &'a Report, policy: &Policy) -> Vec<Cause<'a>> {
    let mut causes = Vec::new();
    for (name, ids) in &policy.required {
        let results: Vec<_> = report
            .results
            .iter()
            .filter(|result| ids.contains(&result.scenario))
            .collect();
        let none_ran = results.iter().all(|result| is_skipped(result));
        let missed = |result: &&ScenarioResult| {
            none_ran || (policy.baseline.is_none() && result.skip == Some(SkipKind::NotExercised))
        };
        let missed: Vec<_> = results.into_iter().filter(missed).collect();
        if none_ran || !missed.is_empty() {
            let why = missed
                .first()
                .map_or("the selection or the card leaves it out", |result| {
                    result.why()
                });
            causes.push(Cause {
                weight: Weight::Fail,
                title: "required check skipped",
                statement: format!("`{name}` is required, and did not run in full."),
                details: vec![("why", why.to_owned())],
                fix: "Give the checks what they need, or take the name out of --require."
                    .to_owned(),
                ..Cause::seen_in(missed)
            });
        }
    }
    causes
}

/// Why checks were not exercised, the most common reason first.
pub(super) fn hints(report: &Report) -> Vec<String> {
    let results = report.results.iter();
    let missed = results.filter(|it| it.skip == Some(SkipKind::NotExercised));
    let mappings = counts(missed.clone().filter_map(|it| it.needs_mapping.as_deref()));
    let mut reasons: BTreeMap<String, (usize, &str)> = BTreeMap::new();
    for result in missed.filter(|it| it.needs_mapping.is_none()) {
        let why = result.why();
        reasons.entry(gist(why)).or_insert((0, why)).0 += 1;
    }
    let mut reasons: Vec<_> = reasons.into_values().collect();
    reasons.sort_by_key(|&(count, _)| Reverse(count));
    if reasons.len() > MOST_SKIP_REASONS {
        let rest = reasons.drain(MOST_SKIP_REASONS - 1..);
        let rest = rest.map(|(count, _)| count).sum();
        reasons.push((rest, "other reasons, which --verbose lists"));
    }
    let line = |(count, why)| format!("{}: {why}", counted(count, "check"));
    let reasons = reasons.into_iter().map(line);
    unlocking(mappings).into_iter().chain(reasons).collect()
}

fn unlocking(mappings: BTreeMap<&str, usize>) -> Option<String> {
    let mut mappings = Vec::from_iter(mappings);
    mappings.sort_by_key(|&(_, count)| Reverse(count));
    let ((best, count), others) = mappings.split_first()?;
    let mut gain = counted(*count, "check");
    if !others.is_empty() {
        let others = others
            .iter()
            .map(|(name, count)| format!("`{name}` {count}"));
        gain += &format!(" (others: {})", listed(others));
    }
    Some(format!(
        "a mapping for `{best}` would unlock {gain}; write it under [behaviours] in a2a-tck.toml"
    ))
}
