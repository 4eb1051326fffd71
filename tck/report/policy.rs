//! What a team asks of a run, beyond the specification's levels.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use super::{
    Finding, Report, ScenarioResult,
    baseline::{Baseline, Scope},
    cause::Severity,
    text::counted,
};
use crate::{
    FileError, Level, Scenario, Settings, SettingsError, Suite, Version, files,
    suite::{Pattern, Selection},
};

/// How results become a verdict.
#[derive(Debug, Clone, Default)]
pub(crate) struct Policy {
    /// Whether a `should` finding fails the run.
    pub strict: bool,
    /// The findings that are known, and pass.
    pub baseline: Option<Baseline>,
    /// Whether the run is to be merged into the baseline.
    pub updates_baseline: bool,
    /// The scenarios that have to run, under the name by which they were asked for.
    pub(super) required: BTreeMap<String, BTreeSet<String>>,
    /// The scenarios that apply only while the card lacks something. To skip one is no loss.
    pub(super) about_absence: BTreeSet<String>,
    pub(super) scope: Scope,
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
            about_absence: ids(&|scenario| !scenario.unless.is_empty()),
            scope: Scope {
                bindings: settings.bindings.clone(),
                versions: settings.protocols.clone(),
                muted_rules: muted.map(|rule| rule.id.clone()).collect(),
                read_only: settings.read_only,
            },
            ..Self::default()
        })
    }

    /// Merges a run into the baseline's file, and says what came of it.
    pub(crate) fn update_baseline(
        &mut self,
        path: &Path,
        report: &Report,
    ) -> Result<String, FileError> {
        let name = path.display();
        if !report.is_whole() {
            return Ok(format!(
                "{name} was not written, since the run did not complete."
            ));
        }
        // An error may hide findings, and its cause may have made other checks skip.
        if let errors @ 1.. = report.errors() {
            return Ok(format!(
                "{name} was not written, since {} could not be judged; mend the cause, \
                 or leave them out with --skip, --binding or --protocol.",
                counted(errors, "check")
            ));
        }
        // Another run may have updated the file since this one read it.
        let _lock = files::lock(path)?;
        let mut baseline = Baseline::read_or_default(path)?;
        let before = baseline.size();
        baseline.update(report, &self.scope);
        baseline.write(path)?;
        let now = self.baseline.insert(baseline).size();
        Ok(format!("{name} now lists {now}; it listed {before}."))
    }

    /// A result's findings that the baseline does not list.
    pub(crate) fn new_findings<'r>(
        &self,
        result: &'r ScenarioResult,
    ) -> impl Iterator<Item = &'r Finding> {
        let findings = result.findings.iter();
        findings.filter(|finding| self.severity(result, finding) != Severity::Known)
    }

    /// What a finding does to the verdict.
    pub(crate) fn severity(&self, result: &ScenarioResult, finding: &Finding) -> Severity {
        match &self.baseline {
            Some(baseline) if baseline.knows(result, finding) => Severity::Known,
            Some(baseline) if baseline.may_have_missed(result, finding) => Severity::Warn,
            _ if finding.intermittent || !self.gates(result.protocol_version) => Severity::Warn,
            _ if self.strict || finding.level == Level::Must => Severity::Fail,
            _ => Severity::Warn,
        }
    }

    /// Whether a protocol version can fail the run. Under a baseline that never covered it, it
    /// cannot.
    pub(crate) fn gates(&self, version: Version) -> bool {
        (self.baseline.as_ref()).is_none_or(|baseline| baseline.covers_version(version))
    }
}
