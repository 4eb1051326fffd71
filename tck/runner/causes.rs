//! What follows from a finding is no second finding, and no error.

use std::collections::HashSet;

use crate::{
    Level, Suite,
    check::{Violation, Violations},
    report::{Finding, ScenarioResult, normalise_path},
    traffic::{End, Transcript, Trouble},
};

/// The rules about the plainest call of an operation.
const PLAIN_CALL_RULES: [&str; 8] = [
    "operation.served",
    "list.works",
    "stream.offered",
    "push.offered",
    "extended-card.offered",
    "tenant.routed",
    "get.unknown",
    "cancel.unknown",
];

/// Whether the trouble is a hang that a MUST finding already reports. Any other stays an error,
/// so that a run with a hang cannot pass.
pub(super) fn is_reported_hang(
    trouble: &Trouble,
    violations: &Violations,
    transcript: &Transcript,
    suite: &Suite,
) -> bool {
    let mut hangs = violations.as_slice().iter().filter(|it| it.is_hang);
    hangs.any(|hang| {
        let call = transcript.get(hang.exchange);
        let rule = suite.rule(&hang.rule);
        let rule = rule.and_then(|rule| rule.in_version(call.version));
        call.end == End::Abandoned
            && call.trouble().as_ref() == Some(trouble)
            && rule.is_some_and(|rule| rule.level == Level::Must)
    })
}

/// Drops each mismatch of a step in a value that breaks the schema. Says whether there was one.
pub(super) fn drop_malformed(
    mismatches: &mut Violations,
    invariants: &Violations,
    transcript: &Transcript,
) -> bool {
    let place = |violation: &Violation| {
        let on_the_wire = violation.on_the_wire(transcript.get(violation.exchange));
        Some((
            violation.exchange,
            normalise_path(on_the_wire.path.as_ref()?),
        ))
    };
    let all = invariants.as_slice().iter();
    let malformed = all.filter(|it| it.rule.starts_with("schema."));
    let malformed = Vec::from_iter(malformed.filter_map(place));
    let is_malformed = |(exchange, path): (usize, String)| {
        let holders = malformed.iter().filter(|(at, _)| *at == exchange);
        let mut rests = holders.filter_map(|(_, holder)| path.strip_prefix(holder));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let before = mismatches.as_slice().len();
    mismatches.retain(|mismatch| !place(mismatch).is_some_and(is_malformed));
    mismatches.as_slice().len() < before
}

/// An invalid request, or a step about something else, shows nothing if it gets the error that a
/// plain call wrongly gets too.
pub(super) fn drop_usual_errors(results: &mut [ScenarioResult], suite: &Suite) {
    let error = |result: &ScenarioResult, finding: &Finding| {
        let place = (
            result.binding,
            result.protocol_version,
            result.interface.clone(),
        );
        let call = (place, finding.operation.clone());
        finding
            .is_about_its_error
            .then(|| (call, finding.actual.clone()))
    };
    let mut usual = HashSet::new();
    for result in results.iter() {
        let is_plain = |it: &&Finding| !it.invalid_input && PLAIN_CALL_RULES.contains(&&*it.rule);
        let plain = result.findings.iter().filter(is_plain);
        usual.extend(plain.filter_map(|finding| error(result, finding)));
    }
    for result in results {
        let follows = |finding: &Finding| {
            let is_step = suite
                .rule(&finding.rule)
                .is_some_and(|rule| !rule.invariant);
            let is_other_step = is_step && !PLAIN_CALL_RULES.contains(&&*finding.rule);
            (finding.invalid_input || is_other_step)
                && error(result, finding).is_some_and(|it| usual.contains(&it))
        };
        let (dropped, kept): (Vec<_>, _) = result.findings.iter().cloned().partition(follows);
        if let Some(Finding { operation, .. }) = dropped.first() {
            result.skip_with(kept, format!("a plain {operation} gets the same error"));
        }
    }
}
