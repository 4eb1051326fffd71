//! What did not run or no longer shows: stale entries, lost coverage, unmet requirements, and what
//! would unlock more checks.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Report, ScenarioResult, SkipKind,
    baseline::Baseline,
    cause::{Cause, Severity},
    commands::Commands,
    policy::Policy,
    text::{counted, counts, listed, without_ids},
};

const MOST_SKIP_REASONS: usize = 5;

/// The complaints about a whole run that the baseline and `--require` give.
pub(super) fn causes<'a>(
    report: &'a Report,
    policy: &'a Policy,
    commands: &Commands,
) -> Vec<Cause<'a>> {
    let mut causes = Vec::new();
    if let Some(baseline) = &policy.baseline {
        causes.extend(stale_entries(report, policy, baseline));
        causes.extend(lost_checks(report, policy, baseline));
        causes.extend(withdrawn_bindings(report, policy, baseline));
    }
    for cause in &mut causes {
        if report.errors() == 0 {
            cause.rerun.clone_from(&commands.update_baseline);
        } else {
            cause.fix =
                "Mend the errors of this run first, since they may be the cause.".to_owned();
        }
    }
    causes.extend(unmet_requirements(report, policy));
    causes
}

fn is_skipped(result: &ScenarioResult) -> bool {
    result.skip.is_some()
}

fn stale_entries<'a>(report: &Report, policy: &Policy, baseline: &Baseline) -> Option<Cause<'a>> {
    let stale = baseline.stale(report, &policy.scope);
    (!stale.is_empty()).then(|| Cause {
        severity: Severity::Fail,
        title: "stale baseline",
        statement: format!(
            "The baseline lists {} that the run no longer shows.",
            counted(stale.len(), "finding")
        ),
        details: stale.iter().map(|it| ("entry", it.to_string())).collect(),
        fix: "Update the baseline, so that what was fixed cannot come back unnoticed.".to_owned(),
        ..Cause::default()
    })
}

/// One cause for the lost checks that fail the run, and one for those that only warn.
fn lost_checks<'a>(report: &'a Report, policy: &Policy, baseline: &Baseline) -> Vec<Cause<'a>> {
    let mut groups: BTreeMap<_, Vec<&ScenarioResult>> = BTreeMap::new();
    let covered = Vec::from_iter(
        report
            .results
            .iter()
            .filter(|result| baseline.covers(result)),
    );
    // One lost race is chance. If every check under a required name loses, the agent has changed.
    let always_loses = |ids: &BTreeSet<String>| {
        let mut racing = covered
            .iter()
            .filter(|it| it.depends_on_timing && ids.contains(&it.scenario));
        racing.all(|result| is_skipped(result))
    };
    for &result in covered.iter().filter(|result| is_skipped(result)) {
        let mut names = policy
            .required
            .values()
            .filter(|ids| ids.contains(&result.scenario));
        let is_required = names.any(|ids| !result.is_skipped_by_timing() || always_loses(ids));
        if result.is_skipped_by_timing() && !is_required {
            continue;
        }
        let is_withdrawn = result.skip == Some(SkipKind::NotApplicable)
            && !policy.about_absence.contains(&result.scenario);
        let has_stopped_working = report.every_task_ended.is_some()
            && result.needs_mapping.as_deref() == Some("completed");
        let severity = if is_required || is_withdrawn || has_stopped_working {
            Severity::Fail
        } else {
            Severity::Warn
        };
        groups.entry(severity).or_default().push(result);
    }
    let cause = |(severity, group): (Severity, Vec<&'a ScenarioResult>)| {
        let reasons = reasons(group.iter().copied()).into_iter();
        let details = reasons.map(|(_, why)| ("why", why.to_owned())).collect();
        lost(severity, details, Cause::seen_in(group))
    };
    groups.into_iter().map(cause).collect()
}

fn withdrawn_bindings<'a>(
    report: &Report,
    policy: &Policy,
    baseline: &'a Baseline,
) -> Option<Cause<'a>> {
    let (mut seen, mut details) = (Cause::default(), Vec::new());
    for (on, scenarios) in baseline.withdrawn(report, &policy.scope) {
        scenarios
            .into_iter()
            .for_each(|id| seen.count_check(id, on));
        details.push(("why", format!("the card no longer offers {on}")));
    }
    (seen.count > 0).then(|| lost(Severity::Fail, details, seen))
}

fn lost<'a>(
    severity: Severity,
    details: Vec<(&'static str, String)>,
    seen: Cause<'a>,
) -> Cause<'a> {
    Cause {
        severity,
        title: "lost coverage",
        statement: format!(
            "{} ran when the baseline was made, and did not now.",
            counted(seen.count, "check")
        ),
        details,
        fix: "Bring back what the checks need or, if the change is meant, update the baseline."
            .to_owned(),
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
                severity: Severity::Fail,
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
    let reasons = reasons(missed.filter(|it| it.needs_mapping.is_none())).into_iter();
    let reasons = reasons.map(|(count, why)| format!("{}: {why}", counted(count, "check")));
    unlocking(mappings).into_iter().chain(reasons).collect()
}

/// The most common reasons for which these checks were skipped, each with its count.
fn reasons<'r>(skipped: impl Iterator<Item = &'r ScenarioResult>) -> Vec<(usize, &'r str)> {
    let mut reasons: BTreeMap<String, (usize, &str)> = BTreeMap::new();
    for why in skipped.map(ScenarioResult::why) {
        reasons.entry(without_ids(why)).or_insert((0, why)).0 += 1;
    }
    let mut reasons: Vec<_> = reasons.into_values().collect();
    reasons.sort_by_key(|&(count, _)| Reverse(count));
    if reasons.len() > MOST_SKIP_REASONS {
        let rest = reasons.drain(MOST_SKIP_REASONS - 1..);
        let rest = rest.map(|(count, _)| count).sum();
        reasons.push((rest, "other reasons, which --verbose lists"));
    }
    reasons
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
