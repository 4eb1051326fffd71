//! Folding repeated findings and errors into causes.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Finding, ScenarioResult,
    cause::{CHECK_ERROR, Cause, Severity},
    commands::Commands,
    policy::Policy,
    text::{normalise_path, some_of, without_ids},
};
use crate::{Binding, printable::printable};

/// How many other forms of a finding or an error are quoted beside the example.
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

/// One time that a rule was broken.
struct Occurrence<'a> {
    severity: Severity,
    result: &'a ScenarioResult,
    finding: &'a Finding,
}

/// One cause for each broken rule and for each kind of error. What the baseline lists of a rule is
/// a cause of its own.
pub(super) fn causes<'a>(
    results: &'a [ScenarioResult],
    policy: &Policy,
    commands: &Commands,
) -> Vec<Cause<'a>> {
    let mut rules: BTreeMap<_, Vec<_>> = BTreeMap::new();
    // Errors with the same remedy are one cause, such as an agent that died under three bindings.
    let mut errors: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for result in results {
        for finding in &result.findings {
            let severity = policy.severity(result, finding);
            let rule = rules.entry((severity == Severity::Known, &finding.rule));
            rule.or_default().push(Occurrence {
                severity,
                result,
                finding,
            });
        }
        if result.is_error() {
            let remedy = without_ids(result.fix.as_deref().unwrap_or_default());
            errors.entry(remedy).or_default().push(result);
        }
    }
    // If no version of the run is in the baseline, errors still keep it from passing.
    let gates = |result: &ScenarioResult| policy.gates(result.protocol_version);
    let has_gated_results = results.iter().any(gates);
    let errors = errors.into_values().map(|group| {
        let is_ungated = has_gated_results && !group.iter().any(|result| gates(result));
        Cause {
            severity: if is_ungated {
                Severity::Warn
            } else {
                Severity::Error
            },
            ..error_cause(&group, commands)
        }
    });
    let rules = rules.into_values().map(|group| rule_cause(group, commands));
    rules.chain(errors).collect()
}

/// One result's own causes as plain text, with the most severe among them.
pub(crate) fn describe_result(
    result: &ScenarioResult,
    policy: &Policy,
    commands: &Commands,
) -> Option<(Severity, String)> {
    let mut causes = causes(std::slice::from_ref(result), policy, commands);
    causes.sort_by_key(|cause| cause.severity);
    let describe = |cause: &Cause| {
        let heading = cause.heading();
        format!(
            "{} {}\n{}",
            cause.severity,
            printable(&heading),
            cause.plain()
        )
    };
    let text = Vec::from_iter(causes.iter().map(describe)).join("\n\n");
    Some((causes.first()?.severity, text))
}

fn rule_cause<'a>(mut group: Vec<Occurrence<'a>>, commands: &Commands) -> Cause<'a> {
    // The example is the most severe, from a valid call if there is one, and easy to repeat.
    group.sort_by_key(|it| {
        let finding = it.finding;
        let is_concurrent = it.result.exchanges.iter().any(|call| call.concurrent);
        let needs_grpc = it.result.binding == Binding::Grpc;
        (
            it.severity,
            finding.invalid_input,
            needs_grpc,
            is_concurrent,
            it.result.depends_on_timing,
            finding.exchange,
        )
    });
    let Occurrence {
        severity,
        result,
        finding,
    } = group[0];
    let exchanges = result
        .exchanges
        .get(..=finding.exchange)
        .unwrap_or_default();
    let verbose = if severity == Severity::Fail {
        ""
    } else {
        " --verbose"
    };
    Cause {
        severity,
        title: &finding.rule,
        level: Some(finding.level),
        section: &finding.section,
        protocol_version: Some(finding.protocol_version),
        profile: finding.profile,
        invalid_input: finding.invalid_input,
        statement: finding.statement.clone(),
        details: details(&group),
        fix: finding.fix.clone(),
        rerun: commands.rerun(result).map(|command| command + verbose),
        curl: commands.curl_lines(exchanges),
        example: Some(&finding.message),
        exchanges,
        ..Cause::seen_in(group.iter().map(|it| it.result))
    }
}

/// The first occurrence in full, and the others where they differ from it.
fn details(group: &[Occurrence]) -> Vec<(&'static str, String)> {
    let (example, findings) = (group[0].finding, group.iter().map(|it| it.finding));
    let mut operations: BTreeSet<_> = findings.clone().map(|it| &it.operation).collect();
    operations.remove(&example.operation);
    let mut place = example.operation.clone();
    if let Some(path) = &example.path {
        place += &format!(" at {path}");
    }
    if !operations.is_empty() {
        place += &format!("; also {}", some_of(operations, 4));
    }
    let mut details = vec![
        ("check", group[0].result.title.clone()),
        ("where", place),
        ("expected", example.expected.clone()),
        ("got", example.actual.clone()),
    ];
    let mut forms = BTreeSet::new();
    let distinct = findings.filter(|it| forms.insert((field(it), without_ids(&it.expected))));
    let mut variants = distinct.skip(1);
    let quoted = variants.by_ref().take(MOST_VARIANTS);
    details.extend(quoted.map(|finding| ("also", finding.message.clone())));
    let others: BTreeSet<_> = variants.filter_map(|it| it.path.as_deref()).collect();
    if !others.is_empty() {
        details.push(("also", format!("at {}", some_of(others, 6))));
    }
    details
}

/// A finding's path within the task or config that it is about.
fn field(finding: &Finding) -> String {
    let path = normalise_path(finding.path.as_deref().unwrap_or_default());
    let mut rest = path.trim_start_matches('$');
    for wrapper in WRAPPERS {
        rest = rest
            .strip_prefix(wrapper)
            .filter(|inner| inner.is_empty() || inner.starts_with('.'))
            .unwrap_or(rest);
    }
    rest.to_owned()
}

fn error_cause<'a>(group: &[&'a ScenarioResult], commands: &Commands) -> Cause<'a> {
    let with_exchanges = group.iter().find(|result| !result.exchanges.is_empty());
    let example = *with_exchanges.unwrap_or(&group[0]);
    let mut reasons = BTreeSet::from([without_ids(example.why())]);
    let others = group
        .iter()
        .filter(|it| reasons.insert(without_ids(it.why())));
    let also = |result: &&ScenarioResult| {
        let on = result.versioned_binding();
        ("also", format!("on {on}, {}", result.why()))
    };
    Cause {
        title: CHECK_ERROR,
        statement: example.why().to_owned(),
        details: others.take(MOST_VARIANTS).map(also).collect(),
        fix: example.fix.clone().unwrap_or_default(),
        rerun: commands.rerun(example),
        exchanges: &example.exchanges,
        ..Cause::seen_in(group.iter().copied())
    }
}
