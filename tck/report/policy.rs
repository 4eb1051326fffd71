//! What a team asks of a run, beyond the specification's levels.

use std::collections::{BTreeMap, BTreeSet};

use super::{Curl, Finding, ScenarioResult, ShellWord};
use crate::{
    Baseline, Binding, Level, Scenario, Settings, SettingsError, Suite,
    suite::{Pattern, Selection},
};

/// How results become a verdict, and how a report tells its reader to repeat them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Policy {
    /// Whether a `should` finding fails the run.
    pub strict: bool,
    /// The findings that are known, and pass.
    pub baseline: Option<Baseline>,
    /// The command line that repeats the run, to which `--only` and `--binding` can be added.
    pub command: Option<String>,
    /// The command line that brings the baseline up to date.
    pub update_command: Option<String>,
    /// Unset, findings come with no curl lines.
    pub curl: Option<Curl>,
    /// The scenarios that have to run, under the name by which they were asked for.
    pub required: BTreeMap<String, BTreeSet<String>>,
    /// The rules whose findings this run leaves out, so that their absence means nothing.
    pub muted_rules: BTreeSet<String>,
    /// The scenarios that a card can rule out by offering more, which is no loss.
    pub outgrowable: BTreeSet<String>,
    /// The bindings that were asked for. Empty means all.
    pub bindings: Vec<Binding>,
    /// Whether no message was sent, so that most skips say nothing of the agent.
    pub read_only: bool,
}

impl Policy {
    /// The default policy for a run of this suite with these settings. `required` names the
    /// scenarios, areas, rules or levels whose checks must not be skipped.
    pub(crate) fn new(
        suite: &Suite,
        settings: &Settings,
        required: &[String],
    ) -> Result<Self, SettingsError> {
        let ids = |keep: &dyn Fn(&Scenario) -> bool| {
            let kept = suite.scenarios().iter().filter(|it| keep(it));
            kept.map(|it| it.id.clone()).collect()
        };
        let named = |name: &String| {
            let pattern = Pattern::parse(name, suite)?;
            Ok((name.clone(), ids(&|it| pattern.matches(it, suite))))
        };
        let selection = Selection::new(settings, suite)?;
        let muted = suite.rules().filter(|rule| !selection.reports(rule));
        Ok(Self {
            required: required.iter().map(named).collect::<Result<_, _>>()?,
            muted_rules: muted.map(|rule| rule.id.clone()).collect(),
            outgrowable: ids(&|it| !it.unless.is_empty()),
            bindings: settings.bindings.clone(),
            read_only: settings.read_only,
            ..Self::default()
        })
    }

    /// A result's findings that the baseline does not list.
    pub(crate) fn new_findings<'r>(
        &self,
        result: &'r ScenarioResult,
    ) -> impl Iterator<Item = &'r Finding> {
        result.findings.iter().filter(|it| !self.knows(result, it))
    }

    pub(crate) fn knows(&self, result: &ScenarioResult, finding: &Finding) -> bool {
        self.baseline
            .as_ref()
            .is_some_and(|baseline| baseline.knows(result.binding, finding))
    }

    /// Whether a finding of this level fails the run, unless it is known.
    pub(crate) fn blocks(&self, level: Level) -> bool {
        self.strict || level == Level::Must
    }

    /// The command that runs one check alone.
    pub(crate) fn rerun(&self, result: &ScenarioResult) -> Option<String> {
        let only = format!(
            "{} --only {}",
            self.command.as_ref()?,
            ShellWord::new(&result.scenario)
        );
        Some(match result.binding {
            Binding::Card => only,
            binding => format!("{only} --binding {binding}"),
        })
    }
}
