//! From the record of a scenario to its result.

use std::time::Duration;

use super::{advice, evidence};
use crate::{
    Binding, Scenario, Suite, Version,
    check::{Violation, Violations},
    report::{Finding, Outcome, Party, ScenarioResult, secrets::Secrets},
    suite::{Abort, Selection},
    traffic::{Exchange, Transcript},
};

const LONGEST_TEXT: usize = 300;
const LONGEST_REASON: usize = 600;

/// What came of a scenario.
#[derive(Debug, Default)]
pub(crate) struct ScenarioRecord {
    pub transcript: Transcript,
    pub violations: Violations,
    pub abort: Option<Abort>,
}

/// What turns violations into findings that may be shown.
pub(crate) struct Reporter<'r> {
    pub suite: &'r Suite,
    pub selection: &'r Selection,
    pub secrets: &'r Secrets,
    /// Keep every exchange.
    pub trace: bool,
}

impl Reporter<'_> {
    pub(crate) fn result(
        &self,
        scenario: &Scenario,
        binding: Binding,
        version: Version,
        interface: Option<&str>,
        record: &ScenarioRecord,
        took: Duration,
    ) -> ScenarioResult {
        let ScenarioRecord {
            transcript,
            violations,
            abort,
        } = record;
        let finding = |violation: &Violation| {
            self.finding(scenario, violation, transcript.get(violation.exchange))
        };
        let findings = violations.as_slice().iter().filter_map(finding).collect();
        let result =
            self.without_exchanges(scenario, (binding, version), findings, abort.as_ref(), took);
        let shown = match abort {
            _ if self.trace => transcript.len(),
            Some(Abort::Error(_)) => transcript.len(),
            _ => (result.findings.iter().map(|it| it.exchange + 1).max()).unwrap_or(0),
        };
        ScenarioResult {
            interface: interface.map(|it| self.secrets.mask_and_cut(it, LONGEST_REASON)),
            exchanges: transcript
                .entries()
                .take(shown)
                .map(|(_, it, _)| evidence::of(it, transcript, self.secrets))
                .collect(),
            ..result
        }
    }

    pub(super) fn without_exchanges(
        &self,
        scenario: &Scenario,
        (binding, version): (Binding, Version),
        mut findings: Vec<Finding>,
        abort: Option<&Abort>,
        took: Duration,
    ) -> ScenarioResult {
        findings.sort_by_key(|finding| (finding.level, finding.exchange));
        let text = |text: &str| Some(self.secrets.mask_and_cut(text, LONGEST_REASON));
        let (reason, skip, fix, needs_mapping) = match abort {
            Some(Abort::Skip {
                kind,
                reason,
                needs_mapping,
                ..
            }) => (text(reason), Some(*kind), None, needs_mapping.clone()),
            Some(Abort::Error(trouble)) => (text(&trouble.message), None, text(&trouble.fix), None),
            None => (None, None, None, None),
        };
        ScenarioResult {
            scenario: scenario.id.clone(),
            title: scenario.title.clone(),
            binding,
            protocol_version: version,
            interface: None,
            outcome: Outcome::of(&findings, matches!(abort, Some(Abort::Error(_))), skip),
            reason,
            skip,
            depends_on_timing: false,
            fix,
            needs_mapping,
            profile: scenario.profile,
            findings,
            exchanges: Vec::new(),
            duration_ms: took.as_millis() as u64,
        }
    }

    /// Nothing if the rule is not selected, or the exchange's protocol version does not have it.
    pub(super) fn finding(
        &self,
        scenario: &Scenario,
        violation: &Violation,
        exchange: &Exchange,
    ) -> Option<Finding> {
        let rule = self.suite.rule(&violation.rule);
        let rule =
            rule.unwrap_or_else(|| panic!("a check cites the unknown rule `{}`", violation.rule));
        let rule = rule.in_version(exchange.version)?;
        if !self.selection.reports(&rule) {
            return None;
        }
        let fix = advice::for_refusal(scenario, violation, exchange).unwrap_or(rule.fix);
        let refusal = exchange.refusal();
        let is_about_its_error = refusal.is_some_and(|error| error.to_string() == violation.actual);
        let (violation, operation) = (violation.on_the_wire(exchange), exchange.name());
        let shown = |text: &str| self.secrets.mask_and_cut(text, LONGEST_TEXT);
        let (expected, actual, path) = (
            shown(&violation.expected),
            shown(&violation.actual),
            violation.path.as_deref().map(shown),
        );
        let place = path
            .as_ref()
            .map(|path| format!(" at {path}"))
            .unwrap_or_default();
        Some(Finding {
            party: if rule.id.starts_with("client.") {
                Party::Client
            } else {
                Party::Agent
            },
            rule: rule.id,
            protocol_version: exchange.version,
            level: rule.level,
            section: rule.section,
            statement: rule.statement,
            message: format!("{operation}{place}: expected {expected}, got {actual}"),
            expected,
            actual,
            fix,
            operation: operation.to_owned(),
            path,
            profile: rule.profile,
            invalid_input: exchange.is_invalid() || exchange.names_wrong_version(),
            is_about_its_error,
            intermittent: false,
            exchange: violation.exchange,
        })
    }
}
