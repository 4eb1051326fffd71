//! From what was played to what is reported.

use std::time::Duration;

use super::evidence;
use crate::{
    Level, Rule, Suite,
    drive::Played,
    halt::Halt,
    judge::Breach,
    plan::{Case, Selection},
    report::{Finding, Outcome, ScenarioResult},
    secrets::Secrets,
};

const LONGEST_TEXT: usize = 300;
const LONGEST_REASON: usize = 600;

/// What turns breaches into findings that may be shown.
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
        case: &Case,
        interface: Option<&str>,
        played: &Played,
        took: Duration,
    ) -> ScenarioResult {
        let Played {
            transcript,
            breaches,
            halt,
        } = played;
        let with_rule = |breach| (self.rule_of(breach), breach);
        let mut reported: Vec<_> = breaches
            .as_slice()
            .iter()
            .map(with_rule)
            .filter(|(rule, _)| self.selection.reports(rule))
            .collect();
        reported.sort_by_key(|(rule, breach)| (rule.level, breach.exchange));
        let findings: Vec<_> = reported
            .iter()
            .map(|(rule, breach)| {
                self.finding(rule, breach, transcript.get(breach.exchange).name())
            })
            .collect();
        let outcome = match (findings.first().map(|it| it.level), halt) {
            (Some(Level::Must), _) => Outcome::Failed,
            (_, Some(Halt::Error(_))) => Outcome::Error,
            (Some(Level::Should), _) => Outcome::Warned,
            (None, Some(Halt::Skip { .. })) => Outcome::Skipped,
            (None, None) => Outcome::Passed,
        };
        let shown = match halt {
            _ if self.trace => transcript.len(),
            Some(Halt::Error(_)) => transcript.len(),
            _ => findings.iter().map(|it| it.exchange + 1).max().unwrap_or(0),
        };
        let text = |text: &str| Some(self.secrets.mask_and_cut(text, LONGEST_REASON));
        let (reason, skip, fix, needs_mapping) = match halt {
            Some(Halt::Skip {
                kind,
                reason,
                needs_mapping,
            }) => (text(reason), Some(*kind), None, needs_mapping.clone()),
            Some(Halt::Error(trouble)) => (text(&trouble.message), None, text(&trouble.fix), None),
            None => (None, None, None, None),
        };
        ScenarioResult {
            scenario: case.scenario.id.clone(),
            title: case.scenario.title.clone(),
            binding: case.binding,
            interface: interface.and_then(text),
            outcome,
            reason,
            skip,
            fix,
            needs_mapping,
            profile: case.scenario.profile,
            findings,
            exchanges: transcript
                .entries()
                .take(shown)
                .map(|(_, it, _)| evidence::of(it, transcript, self.secrets))
                .collect(),
            duration_ms: took.as_millis() as u64,
        }
    }

    fn rule_of(&self, breach: &Breach) -> &Rule {
        self.suite
            .rule(&breach.rule)
            .unwrap_or_else(|| panic!("the judge cites `{}`, which the ledger lacks", breach.rule))
    }

    fn finding(&self, rule: &Rule, breach: &Breach, operation: &str) -> Finding {
        let shown = |text: &str| self.secrets.mask_and_cut(text, LONGEST_TEXT);
        let (expected, actual, path) = (
            shown(&breach.expected),
            shown(&breach.actual),
            breach.path.as_deref().map(shown),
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
            exchange: breach.exchange,
        }
    }
}
