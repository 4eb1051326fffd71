//! The findings that a team has accepted for now, and the checks that ran when it did.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::Path,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Binding,
    files::{self, FileError},
    report::{Finding, Policy, Report, ScenarioResult, normalise_path},
};

const FORMAT_VERSION: u32 = 1;

/// Known findings, which pass, and the checks that ran, which should go on running.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "a2a-tck baseline")]
pub struct Baseline {
    /// Where an editor finds this format's schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    /// The version of this format.
    #[serde(default = "first_version")]
    format_version: u32,
    /// The known findings.
    #[serde(default)]
    entries: Vec<Entry>,
    /// The scenarios that ran, by binding.
    #[serde(default)]
    coverage: BTreeMap<Binding, BTreeSet<String>>,
}

/// A known finding. It holds no id, port or wording, so it outlives them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// The rule's id.
    rule: String,
    /// The binding that breaks it.
    binding: Binding,
    /// The operation that breaks it.
    operation: String,
    /// The JSON path, with `[*]` for each index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// Why it is accepted. Yours to write; updates keep it.
    #[serde(default)]
    reason: String,
    /// The scenarios that showed it. It is stale once all of them run to their end without it.
    #[serde(default)]
    scenarios: BTreeSet<String>,
}

type Key<'a> = (&'a str, Binding, &'a str, Option<&'a str>);

fn first_version() -> u32 {
    1
}

impl Default for Baseline {
    fn default() -> Self {
        Self {
            schema: None,
            format_version: FORMAT_VERSION,
            entries: Vec::new(),
            coverage: BTreeMap::new(),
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
        let mistake = |error: serde_json::Error| FileError::parse(path, None, &error.to_string());
        let versioned: Versioned = serde_json::from_str(&text).map_err(mistake)?;
        files::check_version(path, versioned.format_version, FORMAT_VERSION)?;
        let mut baseline: Self = serde_json::from_str(&text).map_err(mistake)?;
        // A path may have been copied from a report.
        for path in baseline
            .entries
            .iter_mut()
            .filter_map(|entry| entry.path.as_mut())
        {
            *path = normalise_path(path);
        }
        baseline.sort();
        Ok(baseline)
    }

    /// Writes the file in one step, so that a crash leaves the old one whole.
    pub(crate) fn write(&self, path: &Path) -> Result<(), FileError> {
        let text = serde_json::to_string_pretty(self).expect("a baseline is plain data");
        files::write_atomically(path, &(text + "\n"))
    }

    /// The JSON Schema of the file.
    pub(crate) fn file_schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }

    /// How many findings it lists.
    pub(crate) fn known_findings(&self) -> usize {
        self.entries.len()
    }

    /// This baseline after a run: new findings in, stale ones out. Reasons stay, and so does all
    /// that the run did not judge. A run that was interrupted or tested nothing gives none.
    pub(crate) fn updated(&self, report: &Report, policy: &Policy) -> Option<Self> {
        if !report.is_whole() {
            return None;
        }
        let (mut shown, completed) = (shown(report), completed(report));
        let stale = self.stale(report, policy);
        let mut next = self.clone();
        next.entries.retain(|entry| {
            stale
                .binary_search_by_key(&entry.key(), |stale| stale.key())
                .is_err()
        });
        for entry in &mut next.entries {
            if let Ok(index) = shown.binary_search_by(|seen| seen.key().cmp(&entry.key())) {
                entry
                    .scenarios
                    .retain(|id| completed.get(&(id.as_str(), entry.binding)) != Some(&true));
                entry.scenarios.append(&mut shown[index].scenarios);
            }
        }
        next.entries.extend(
            shown
                .into_iter()
                .filter(|entry| !entry.scenarios.is_empty()),
        );
        next.sort();
        next.update_coverage(report, policy);
        Some(next)
    }

    fn update_coverage(&mut self, report: &Report, policy: &Policy) {
        let withdrawn: Vec<_> = self.withdrawn(report, policy).into_keys().collect();
        let judged = || report.results.iter().filter(|result| !result.is_error());
        for result in judged().filter(|result| result.skip.is_none()) {
            self.coverage
                .entry(result.binding)
                .or_default()
                .insert(result.scenario.clone());
        }
        for result in judged().filter(|result| result.skip.is_some() && !policy.read_only) {
            self.coverage
                .entry(result.binding)
                .or_default()
                .remove(&result.scenario);
        }
        self.coverage
            .retain(|binding, ids| !ids.is_empty() && !withdrawn.contains(binding));
    }

    fn sort(&mut self) {
        self.entries.sort_by(|a, b| a.key().cmp(&b.key()));
    }

    pub(crate) fn knows(&self, binding: Binding, finding: &Finding) -> bool {
        let path = finding.normalised_path();
        let key = (
            &*finding.rule,
            binding,
            &*finding.operation,
            path.as_deref(),
        );
        self.entries.binary_search_by_key(&key, Entry::key).is_ok()
    }

    /// Whether this check ran when the baseline was made.
    pub(crate) fn covers(&self, result: &ScenarioResult) -> bool {
        self.coverage
            .get(&result.binding)
            .is_some_and(|ids| ids.contains(&result.scenario))
    }

    /// The entries that this run would have shown, and did not.
    pub(crate) fn stale(&self, report: &Report, policy: &Policy) -> Vec<&Entry> {
        let (shown, completed) = (shown(report), completed(report));
        let is_stale = |entry: &&Entry| {
            let ran = |id: &String| completed.get(&(id.as_str(), entry.binding)) == Some(&true);
            !entry.scenarios.is_empty()
                && entry.scenarios.iter().all(ran)
                && !policy.muted_rules.contains(&entry.rule)
                && shown
                    .binary_search_by_key(&entry.key(), Entry::key)
                    .is_err()
        };
        self.entries.iter().filter(is_stale).collect()
    }

    /// The bindings that the card no longer offers, with the selected scenarios that ran on them.
    pub(crate) fn withdrawn(
        &self,
        report: &Report,
        policy: &Policy,
    ) -> BTreeMap<Binding, BTreeSet<&str>> {
        let selected: BTreeSet<_> = report
            .results
            .iter()
            .map(|result| &result.scenario)
            .collect();
        let is_gone = |binding: &Binding| {
            (policy.bindings.is_empty() || policy.bindings.contains(binding))
                && report
                    .results
                    .iter()
                    .all(|result| result.binding != *binding)
        };
        let gone = self.coverage.iter().filter(|(binding, _)| is_gone(binding));
        gone.map(|(&binding, ids)| {
            (
                binding,
                ids.iter()
                    .filter(|id| selected.contains(id))
                    .map(String::as_str)
                    .collect::<BTreeSet<_>>(),
            )
        })
        .filter(|(_, ids)| !ids.is_empty())
        .collect()
    }
}

/// An entry for each distinct finding of a run, in order.
fn shown(report: &Report) -> Vec<Entry> {
    let mut entries: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for result in &report.results {
        for finding in &result.findings {
            let key = (
                &finding.rule,
                result.binding,
                &finding.operation,
                finding.normalised_path(),
            );
            entries
                .entry(key)
                .or_default()
                .insert(result.scenario.clone());
        }
    }
    let entry =
        |((rule, binding, operation, path), scenarios): ((&String, _, &String, _), _)| Entry {
            rule: rule.clone(),
            binding,
            operation: operation.clone(),
            path,
            reason: String::new(),
            scenarios,
        };
    entries.into_iter().map(entry).collect()
}

/// For each check, whether it ran to its end on every interface of its binding.
fn completed(report: &Report) -> BTreeMap<(&str, Binding), bool> {
    let mut checks = BTreeMap::new();
    for result in &report.results {
        *checks
            .entry((&*result.scenario, result.binding))
            .or_insert(true) &= result.is_complete();
    }
    checks
}

impl Entry {
    fn key(&self) -> Key<'_> {
        (
            &self.rule,
            self.binding,
            &self.operation,
            self.path.as_deref(),
        )
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}, {}", self.rule, self.binding, self.operation)?;
        self.path
            .iter()
            .try_for_each(|path| write!(f, " at {path}"))
    }
}
