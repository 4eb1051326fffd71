//! From what was played to what is reported.

use std::time::Duration;

use super::evidence;
use crate::{
    Binding, Level, Rule, Scenario, Suite,
    check::{Violation, Violations},
    report::{Finding, Outcome, ScenarioResult, secrets::Secrets},
    suite::{Abort, Selection},
    traffic::Transcript,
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
        interface: Option<&str>,
        played: &ScenarioRecord,
        took: Duration,
    ) -> ScenarioResult {
        let ScenarioRecord {
            transcript,
            violations,
            abort,
        } = played;
        let with_rule = |violation| (self.rule_of(violation), violation);
        let mut reported: Vec<_> = violations
            .as_slice()
            .iter()
            .map(with_rule)
            .filter(|(rule, _)| self.selection.reports(rule))
            .collect();
        reported.sort_by_key(|(rule, violation)| (rule.level, violation.exchange));
        let findings: Vec<_> = reported
            .iter()
            .map(|(rule, violation)| {
                self.finding(rule, violation, transcript.get(violation.exchange).name())
            })
            .collect();
        let outcome = match (findings.first().map(|it| it.level), abort) {
            (Some(Level::Must), _) => Outcome::Failed,
            (_, Some(Abort::Error(_))) => Outcome::Error,
            (Some(Level::Should), _) => Outcome::Warned,
            (None, Some(Abort::Skip { .. })) => Outcome::Skipped,
            (None, None) => Outcome::Passed,
        };
        let shown = match abort {
            _ if self.trace => transcript.len(),
            Some(Abort::Error(_)) => transcript.len(),
            _ => findings.iter().map(|it| it.exchange + 1).max().unwrap_or(0),
        };
        let text = |text: &str| Some(self.secrets.mask_and_cut(text, LONGEST_REASON));
        let (reason, skip, fix, needs_mapping) = match abort {
            Some(Abort::Skip {
                kind,
                reason,
                needs_mapping,
            }) => (text(reason), Some(*kind), None, needs_mapping.clone()),
            Some(Abort::Error(trouble)) => (text(&trouble.message), None, text(&trouble.fix), None),
            None => (None, None, None, None),
        };
        ScenarioResult {
            scenario: scenario.id.clone(),
            title: scenario.title.clone(),
            binding,
            interface: interface.and_then(text),
            outcome,
            reason,
            skip,
            fix,
            needs_mapping,
            profile: scenario.profile,
            findings,
            exchanges: transcript
                .entries()
                .take(shown)
                .map(|(_, it, _)| evidence::of(it, transcript, self.secrets))
                .collect(),
            duration_ms: took.as_millis() as u64,
        }
    }

    fn rule_of(&self, violation: &Violation) -> &Rule {
        self.suite.rule(&violation.rule).unwrap_or_else(|| {
            panic!(
                "the judge cites `{}`, which the ledger lacks",
                violation.rule
            )
        })
    }

    fn finding(&self, rule: &Rule, violation: &Violation, operation: &str) -> Finding {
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
        Finding {
            rule: rule.id.clone(),
            level: rule.level,
            section: rule.section.clone(),
            statement: rule.statement.clone(),
            message: format!("{operation}{place}: expected {expected}, got {actual}"),
            expected,
            actual,
            fix: rule.fix.clone(),
            operation: operation.to_owned(),
            path,
            profile: rule.profile,
            exchange: violation.exchange,
        }
    }
}
