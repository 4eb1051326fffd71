//! The findings that a team has accepted for now, and the checks that ran when it did.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::Path,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Finding, Report, ScenarioResult,
    text::{counted, normalise_path},
    versioned_binding::VersionedBinding,
};
use crate::{
    Binding, Version,
    files::{self, FileError},
};

/// Version 2 adds protocol versions and `missed`. A file that needs neither is written as version 1.
const FORMAT_VERSION: u32 = 2;

/// Known findings, which pass, and the checks that ran, which should go on running.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "a2a-tck baseline")]
pub struct Baseline {
    /// Where an editor finds this format's schema.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    /// The version of this format.
    format_version: u32,
    /// The known findings.
    entries: Vec<Entry>,
    /// The scenarios that ran, by binding: `rest`, or `jsonrpc 0.3` for that protocol version.
    coverage: Checks,
    /// The scenarios that lost a race with the agent in their latest update, so that what they
    /// can find is not known.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    missed: Checks,
}

/// Scenarios by binding.
type Checks = BTreeMap<VersionedBinding, BTreeSet<String>>;

fn includes(checks: &Checks, result: &ScenarioResult) -> bool {
    let scenarios = checks.get(&result.versioned_binding());
    scenarios.is_some_and(|ids| ids.contains(&result.scenario))
}

/// A known finding. It holds no id, port or wording, so it outlives them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Entry {
    /// The rule's id.
    rule: String,
    /// The binding that breaks it.
    binding: Binding,
    /// The protocol version that breaks it.
    #[serde(default, skip_serializing_if = "is_default")]
    protocol_version: Version,
    /// The operation that breaks it.
    operation: String,
    /// The JSON path, with `[*]` for each index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// Why it is accepted. Yours to write; updates keep it.
    #[serde(default)]
    reason: String,
    /// The scenarios that showed it. It is stale once all that do not depend on timing run to their
    /// end without it.
    #[serde(default)]
    scenarios: BTreeSet<String>,
}

fn is_default(version: &Version) -> bool {
    *version == Version::default()
}

/// What a run was asked to check. It says nothing about the rest of a baseline.
#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    /// Empty means all.
    pub bindings: Vec<Binding>,
    /// Empty means all.
    pub versions: Vec<Version>,
    /// The rules whose findings the run leaves out.
    pub muted_rules: BTreeSet<String>,
    /// Whether no message was sent, so that most skips say nothing of the agent.
    pub read_only: bool,
}

impl Scope {
    fn includes(&self, on: VersionedBinding) -> bool {
        (self.bindings.is_empty() || self.bindings.contains(&on.binding))
            && (self.versions.is_empty() || self.versions.contains(&on.version))
    }
}

impl Default for Baseline {
    fn default() -> Self {
        Self {
            schema: None,
            format_version: 1,
            entries: Vec::new(),
            coverage: Checks::new(),
            missed: Checks::new(),
        }
    }
}

impl Baseline {
    /// Reads a baseline file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        #[serde(
            rename_all = "camelCase",
            expecting = "a baseline, which is a JSON object"
        )]
        struct Versioned {
            format_version: Option<u32>,
        }
        let text = files::read_text(path)?;
        let mistake = |error: serde_json::Error| {
            if error.is_data() {
                FileError::parse(path, None, &error.to_string())
            } else {
                FileError::new(path, format_args!("it is not valid JSON: {error}"))
            }
        };
        let versioned: Versioned = serde_json::from_str(&text).map_err(mistake)?;
        files::check_version(path, versioned.format_version, FORMAT_VERSION)?;
        let mut baseline: Self = serde_json::from_str(&text).map_err(mistake)?;
        // A path may have been copied from a report.
        for entry in &mut baseline.entries {
            entry.path = entry.path.as_deref().map(normalise_path);
        }
        baseline.entries.sort_by(|a, b| a.key().cmp(&b.key()));
        Ok(baseline)
    }

    /// Reads a baseline that is about to be updated, and so may be missing or empty.
    pub(crate) fn read_or_default(path: &Path) -> Result<Self, FileError> {
        if !path.exists() || path.metadata().is_ok_and(|file| file.len() == 0) {
            return Ok(Self::default());
        }
        Self::read(path)
    }

    /// Writes the file in one step, so that a crash leaves the old one whole.
    pub(super) fn write(&self, path: &Path) -> Result<(), FileError> {
        let text = serde_json::to_string_pretty(self).expect("a baseline is plain data");
        files::write_atomically(path, &(text + "\n"))
    }

    /// How much it lists, in words.
    pub(super) fn size(&self) -> String {
        let findings = counted(self.entries.len(), "known finding");
        let checks = counted(self.coverage.values().map(BTreeSet::len).sum(), "check");
        format!("{findings} and {checks}")
    }

    pub(super) fn knows(&self, result: &ScenarioResult, finding: &Finding) -> bool {
        position(&self.entries, &Entry::of(result, finding)).is_ok()
    }

    /// Whether this check ran when the baseline was made.
    pub(super) fn covers(&self, result: &ScenarioResult) -> bool {
        includes(&self.coverage, result)
    }

    /// Whether timing alone can explain that a finding is not listed: the check's race was a close
    /// one, or it caught a listed fault at another moment.
    pub(super) fn may_have_missed(&self, result: &ScenarioResult, finding: &Finding) -> bool {
        let is_same_rule = |entry: &Entry| {
            entry.rule == finding.rule && entry.versioned_binding() == result.versioned_binding()
        };
        result.depends_on_timing
            && (includes(&self.missed, result) || self.entries.iter().any(is_same_rule))
    }

    /// Whether the baseline speaks for a protocol version. One that names no version means 1.0.
    pub(super) fn covers_version(&self, version: Version) -> bool {
        is_default(&version)
            || self.coverage.keys().any(|on| on.version == version)
            || self.entries.iter().any(|it| it.protocol_version == version)
    }

    /// The entries that the run would have shown, and did not.
    pub(super) fn stale(&self, report: &Report, scope: &Scope) -> Vec<&Entry> {
        let seen = Seen::in_report(report);
        let entries = self.entries.iter();
        entries.filter(|it| seen.is_stale(it, scope)).collect()
    }

    /// The bindings that the card no longer offers, with the selected scenarios that ran on them.
    pub(super) fn withdrawn(
        &self,
        report: &Report,
        scope: &Scope,
    ) -> BTreeMap<VersionedBinding, BTreeSet<&str>> {
        let results = report.results.iter();
        let selected: BTreeSet<_> = results.clone().map(|it| &*it.scenario).collect();
        let offered: BTreeSet<_> = results.map(ScenarioResult::versioned_binding).collect();
        let mut withdrawn = BTreeMap::new();
        for (&on, ids) in &self.coverage {
            let ids = ids.iter().map(String::as_str);
            let ids: BTreeSet<_> = ids.filter(|id| selected.contains(id)).collect();
            if scope.includes(on) && !offered.contains(&on) && !ids.is_empty() {
                withdrawn.insert(on, ids);
            }
        }
        withdrawn
    }

    /// Takes in a run's new findings and drops the stale ones. Reasons stay, and so does all that
    /// the run left out.
    pub(super) fn update(&mut self, report: &Report, scope: &Scope) {
        let seen = Seen::in_report(report);
        self.entries.retain(|entry| !seen.is_stale(entry, scope));
        for found in &seen.entries {
            match position(&self.entries, found) {
                Ok(index) => {
                    let scenarios = &mut self.entries[index].scenarios;
                    scenarios.retain(|id| !seen.is_complete(id, found));
                    scenarios.extend(found.scenarios.iter().cloned());
                }
                Err(index) => self.entries.insert(index, found.clone()),
            }
        }
        self.update_coverage(report, scope);
        let is_for_other_version = |version| !is_default(version) && self.covers_version(*version);
        if Version::ALL.iter().any(is_for_other_version) || !self.missed.is_empty() {
            self.format_version = FORMAT_VERSION;
        }
    }

    fn update_coverage(&mut self, report: &Report, scope: &Scope) {
        let withdrawn: Vec<_> = self.withdrawn(report, scope).into_keys().collect();
        let mut results = Vec::from_iter(report.results.iter().chain(&report.repeats));
        // Of two interfaces on one binding, or two runs of one check, the one that skips decides.
        results.sort_by_key(|result| result.skip.is_some());
        for result in results {
            let (on, id) = (result.versioned_binding(), &result.scenario);
            let (covered, missed) = (
                self.coverage.entry(on).or_default(),
                self.missed.entry(on).or_default(),
            );
            if result.skip.is_none() {
                covered.insert(id.clone());
                missed.remove(id);
            } else if result.is_skipped_by_timing() {
                missed.insert(id.clone());
            } else if !scope.read_only {
                covered.remove(id);
                missed.remove(id);
            }
        }
        for checks in [&mut self.coverage, &mut self.missed] {
            checks.retain(|on, ids| !ids.is_empty() && !withdrawn.contains(on));
        }
    }
}

impl Entry {
    fn of(result: &ScenarioResult, finding: &Finding) -> Self {
        Self {
            rule: finding.rule.clone(),
            binding: result.binding,
            protocol_version: result.protocol_version,
            operation: finding.operation.clone(),
            path: finding.path.as_deref().map(normalise_path),
            reason: String::new(),
            scenarios: BTreeSet::new(),
        }
    }

    fn versioned_binding(&self) -> VersionedBinding {
        VersionedBinding {
            binding: self.binding,
            version: self.protocol_version,
        }
    }

    fn key(&self) -> impl Ord {
        let on = self.versioned_binding();
        (&self.rule, on, &self.operation, &self.path)
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on = self.versioned_binding();
        write!(f, "{} on {on}, {}", self.rule, self.operation)?;
        self.path
            .iter()
            .try_for_each(|path| write!(f, " at {path}"))
    }
}

/// Where sorted entries have one for the same finding, or else where it belongs.
fn position(entries: &[Entry], entry: &Entry) -> Result<usize, usize> {
    entries.binary_search_by(|listed| listed.key().cmp(&entry.key()))
}

/// What one run says about findings.
#[derive(Default)]
struct Seen<'r> {
    /// An entry for each distinct finding, in order.
    entries: Vec<Entry>,
    /// For each check, whether it ran to its end on every interface of its binding.
    completed: BTreeMap<(&'r str, VersionedBinding), bool>,
    /// The scenarios that depend on timing and ran only once, so may have missed what they
    /// showed before.
    racing: BTreeSet<&'r str>,
}

impl<'r> Seen<'r> {
    fn in_report(report: &'r Report) -> Self {
        let mut seen = Self::default();
        for result in report.results.iter().chain(&report.repeats) {
            let check = (&*result.scenario, result.versioned_binding());
            *seen.completed.entry(check).or_insert(true) &= result.is_complete();
            seen.racing
                .extend(result.depends_on_timing.then_some(&*result.scenario));
            for finding in &result.findings {
                let entry = Entry::of(result, finding);
                let index = position(&seen.entries, &entry).unwrap_or_else(|index| {
                    seen.entries.insert(index, entry);
                    index
                });
                let scenarios = &mut seen.entries[index].scenarios;
                scenarios.insert(result.scenario.clone());
            }
        }
        for repeat in &report.repeats {
            seen.racing.remove(repeat.scenario.as_str());
        }
        seen
    }

    fn is_complete(&self, scenario: &str, entry: &Entry) -> bool {
        self.completed.get(&(scenario, entry.versioned_binding())) == Some(&true)
    }

    /// One run of a scenario that depends on timing cannot tell that a finding is gone.
    fn is_stale(&self, entry: &Entry, scope: &Scope) -> bool {
        let mut steady = entry
            .scenarios
            .iter()
            .filter(|id| !self.racing.contains(id.as_str()))
            .peekable();
        steady.peek().is_some()
            && steady.all(|id| self.is_complete(id, entry))
            && !scope.muted_rules.contains(&entry.rule)
            && position(&self.entries, entry).is_err()
    }
}
