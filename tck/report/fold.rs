//! Folding repeated findings and errors into causes.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Finding, Policy, ScenarioResult,
    cause::{Cause, Weight},
    curl,
    text::{gist, some_of},
};
use crate::Binding;

/// An agent can invent field names without end, so further places of one rule share a cause.
const MOST_PLACES_PER_RULE: usize = 12;
const MOST_VARIANTS: usize = 3;
/// The members that only wrap an object, which is the same whichever of them delivers it.
const WRAPPERS: [&str; 6] = [
    ".result",
    ".tasks[*]",
    ".task",
    ".statusUpdate",
    ".artifactUpdate",
    ".configs[*]",
];

type TaskObservation<'a> = (&'a ScenarioResult, &'a Finding);

/// The causes behind these results, the gravest first.
pub(super) fn causes<'a>(results: &'a [ScenarioResult], policy: &Policy) -> Vec<Cause<'a>> {
    let mut causes = findings(results, policy);
    causes.extend(errors(results, policy));
    causes
}

fn findings<'a>(results: &'a [ScenarioResult], policy: &Policy) -> Vec<Cause<'a>> {
    let mut rules: BTreeMap<_, BTreeMap<Option<String>, Vec<TaskObservation>>> = BTreeMap::new();
    for result in results {
        for finding in &result.findings {
            let weight = match policy.blocks(finding.level) {
                _ if policy.knows(result, finding) => Weight::Known,
                true => Weight::Fail,
                false => Weight::Warn,
            };
            let places = rules
                .entry((weight, finding.level, &finding.rule))
                .or_default();
            let is_full = places.len() >= MOST_PLACES_PER_RULE;
            let place = Some(place(finding))
                .filter(|place| !is_full || places.contains_key(&Some(place.clone())));
            places.entry(place).or_default().push((result, finding));
        }
    }
    let groups = rules
        .into_iter()
        .flat_map(|((weight, ..), places)| places.into_values().map(move |group| (weight, group)));
    groups
        .map(|(weight, group)| finding_cause(weight, &group, policy))
        .collect()
}

fn place(finding: &Finding) -> String {
    let path = finding.normalised_path().unwrap_or_default();
    let mut rest = path.trim_start_matches('$');
    for wrapper in WRAPPERS {
        rest = rest
            .strip_prefix(wrapper)
            .filter(|inner| inner.is_empty() || inner.starts_with('.'))
            .unwrap_or(rest);
    }
    rest.to_owned()
}

fn finding_cause<'a>(weight: Weight, group: &[TaskObservation<'a>], policy: &Policy) -> Cause<'a> {
    // The example that is easiest to repeat: one that curl can make, after the fewest calls.
    let ease =
        |(result, finding): &&TaskObservation| (result.binding == Binding::Grpc, finding.exchange);
    let &(result, finding) = group
        .iter()
        .min_by_key(ease)
        .expect("a group is never empty");
    let exchanges = result
        .exchanges
        .get(..=finding.exchange)
        .unwrap_or_default();
    Cause {
        weight,
        title: &finding.rule,
        level: Some(finding.level),
        section: &finding.section,
        profile: finding.profile,
        statement: finding.statement.clone(),
        details: details((result, finding), group),
        fix: finding.fix.clone(),
        rerun: policy.rerun(result),
        curl: curl::lines(exchanges, policy.curl.as_ref()),
        exchanges,
        ..Cause::seen_in(group.iter().map(|(result, _)| *result))
    }
}

fn details(
    (result, example): TaskObservation,
    group: &[TaskObservation],
) -> Vec<(&'static str, String)> {
    let findings = || group.iter().map(|(_, finding)| *finding);
    let mut others: BTreeSet<_> = findings().map(|finding| &finding.operation).collect();
    others.remove(&example.operation);
    let mut place = example.operation.clone();
    if let Some(path) = &example.path {
        place += &format!(" at {path}");
    }
    if !others.is_empty() {
        place += &format!("; also {}", some_of(others, 4));
    }
    let mut details = vec![
        ("check", result.title.clone()),
        ("where", place),
        ("expected", example.expected.clone()),
        ("got", example.actual.clone()),
    ];
    let mut expectations = BTreeSet::from([gist(&example.expected)]);
    let variants = findings().filter(|finding| expectations.insert(gist(&finding.expected)));
    details.extend(
        variants
            .take(MOST_VARIANTS)
            .map(|finding| ("also", finding.message.clone())),
    );
    details
}

/// Errors with the same remedy are one cause, such as an agent that died under three bindings.
fn errors<'a>(results: &'a [ScenarioResult], policy: &Policy) -> Vec<Cause<'a>> {
    let mut groups: BTreeMap<String, Vec<&ScenarioResult>> = BTreeMap::new();
    for result in results.iter().filter(|result| result.is_error()) {
        let remedy = gist(result.fix.as_deref().unwrap_or_default());
        groups.entry(remedy).or_default().push(result);
    }
    groups
        .into_values()
        .map(|group| error_cause(&group, policy))
        .collect()
}

fn error_cause<'a>(group: &[&'a ScenarioResult], policy: &Policy) -> Cause<'a> {
    let with_exchanges = group.iter().find(|result| !result.exchanges.is_empty());
    let example = *with_exchanges.unwrap_or(&group[0]);
    let mut reasons = BTreeSet::from([gist(example.why())]);
    let others = group
        .iter()
        .filter(|result| reasons.insert(gist(result.why())));
    let also =
        |result: &&ScenarioResult| ("also", format!("on {}, {}", result.binding, result.why()));
    Cause {
        title: "could not judge",
        statement: example.why().to_owned(),
        details: others.take(MOST_VARIANTS).map(also).collect(),
        fix: example.fix.clone().unwrap_or_default(),
        rerun: policy.rerun(example),
        exchanges: &example.exchanges,
        ..Cause::seen_in(group.iter().copied())
    }
}
