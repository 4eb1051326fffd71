//! What a team asks of a run, beyond the specification's levels.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, ScenarioResult, ShellWord};
use crate::{
    Baseline, Binding, Level, Settings, SettingsError, Suite,
    plan::{Pattern, Selection},
};

/// How results become a verdict, and how a report tells its reader to repeat them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub(crate) struct Policy {
    /// Whether a `should` finding fails the run.
    pub strict: bool,
    /// The findings that are known, and pass.
    pub baseline: Option<Baseline>,
    /// The command line that repeats the run, to which `--only` and `--binding` can be added.
    pub command: Option<String>,
    /// The command line that brings the baseline up to date.
    pub update_command: Option<String>,
    /// How reproductions call curl, such as `curl --cacert ca.pem`. Unset, there are none.
    pub curl: Option<String>,
    /// The scenarios that have to run, under the name by which they were asked for.
    pub(crate) required: BTreeMap<String, BTreeSet<String>>,
    /// The rules whose findings this run leaves out, so that their absence means nothing.
    pub(crate) muted_rules: BTreeSet<String>,
    /// The scenarios that a card can rule out by offering more, which is no loss.
    pub(crate) outgrowable: BTreeSet<String>,
    /// The bindings that were asked for. Empty means all.
    pub(crate) bindings: Vec<Binding>,
    /// Whether no message was sent, so that most skips say nothing of the agent.
    pub(crate) read_only: bool,
    /// The headers that the user gave, each with whether it is the outsider's.
    pub(crate) header_names: BTreeSet<(bool, String)>,
}

impl Policy {
    /// The default policy for a run of this suite with these settings. `required` names the
    /// scenarios, areas, rules or levels whose checks must not be skipped.
    pub(crate) fn new(
        suite: &Suite,
        settings: &Settings,
        required: &[String],
    ) -> Result<Self, SettingsError> {
        let callers = [
            (false, Some(&settings.credentials)),
            (true, settings.outsider.as_ref()),
        ];
        let header_names = callers.into_iter().flat_map(|(is_outsider, credentials)| {
            let names = credentials
                .into_iter()
                .flat_map(|given| given.headers.keys());
            names.map(move |name| (is_outsider, name.to_string()))
        });
        let selection = Selection::new(settings, suite)?;
        let named = |name: &String| {
            let pattern = Pattern::parse(name, suite)?;
            let scenarios = suite
                .scenarios()
                .iter()
                .filter(|each| pattern.matches(each, suite));
            Ok((
                name.clone(),
                scenarios.map(|each| each.id.clone()).collect(),
            ))
        };
        let outgrowable = suite
            .scenarios()
            .iter()
            .filter(|each| !each.unless.is_empty());
        let muted = suite.rules().filter(|rule| !selection.reports(rule));
        Ok(Self {
            required: required
                .iter()
                .map(named)
                .collect::<Result<_, SettingsError>>()?,
            muted_rules: muted.map(|rule| rule.id.clone()).collect(),
            outgrowable: outgrowable.map(|each| each.id.clone()).collect(),
            bindings: settings.bindings.clone(),
            read_only: settings.read_only,
            header_names: header_names.collect(),
            curl: Some("curl".to_owned()),
            ..Self::default()
        })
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
