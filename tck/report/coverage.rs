//! What did not run: lost coverage, unmet requirements, and what would unlock more checks.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Policy, Report, ScenarioResult, SkipKind,
    cause::{Cause, Weight},
    text::{counted, gist},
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
        let weight = if is_required || is_withdrawn {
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
        ..lost(weight, group.len(), policy, Cause::seen_in(group))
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
            ..lost(Weight::Fail, seen.count, policy, seen)
        }
    };
    baseline
        .withdrawn(report, policy)
        .into_iter()
        .map(cause)
        .collect()
}

fn lost<'a>(weight: Weight, count: usize, policy: &Policy, seen: Cause<'a>) -> Cause<'a> {
    Cause {
        weight,
        title: "lost coverage",
        statement: format!(
            "{} ran when the baseline was made, and did not now.",
            counted(count, "check")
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
    let mut mappings: BTreeMap<&str, usize> = BTreeMap::new();
    let mut reasons: BTreeMap<String, (usize, &str)> = BTreeMap::new();
    for result in &report.results {
        match &result.needs_mapping {
            _ if result.skip != Some(SkipKind::NotExercised) => {}
            Some(behaviour) => *mappings.entry(behaviour).or_default() += 1,
            None => {
                reasons
                    .entry(gist(result.why()))
                    .or_insert((0, result.why()))
                    .0 += 1
            }
        }
    }
    let mut mappings: Vec<_> = mappings.into_iter().collect();
    mappings.sort_by_key(|&(_, count)| Reverse(count));
    let mut reasons: Vec<_> = reasons.into_values().collect();
    reasons.sort_by_key(|&(count, _)| Reverse(count));
    if reasons.len() > MOST_SKIP_REASONS {
        let rest = reasons
            .drain(MOST_SKIP_REASONS - 1..)
            .map(|(count, _)| count)
            .sum();
        reasons.push((rest, "other reasons, which --verbose lists"));
    }

    let mut hints = Vec::from_iter(unlocking(&mappings));
    hints.extend(
        reasons
            .into_iter()
            .map(|(count, why)| format!("{}: {why}", counted(count, "check"))),
    );
    hints
}

fn unlocking(mappings: &[(&str, usize)]) -> Option<String> {
    let ((best, count), others) = mappings.split_first()?;
    let others: Vec<_> = others
        .iter()
        .map(|(behaviour, count)| format!("`{behaviour}` {count}"))
        .collect();
    let others = if others.is_empty() {
        String::new()
    } else {
        format!(" (others: {})", others.join(", "))
    };
    let checks = counted(*count, "check");
    Some(format!(
        "a mapping for `{best}` would unlock {checks}{others}; write it under [behaviours] in a2a-tck.toml"
    ))
}
