//! The findings that a team has accepted for now, and the checks that ran when it did.

mod update;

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
    report::{Finding, ScenarioResult, counted, normalise_path},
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
        let mistake = |error: serde_json::Error| match error.is_data() {
            true => FileError::parse(path, None, &error.to_string()),
            false => FileError::new(path, format_args!("it is not valid JSON: {error}")),
        };
        let versioned: Versioned = serde_json::from_str(&text).map_err(mistake)?;
        files::check_version(path, versioned.format_version, FORMAT_VERSION)?;
        let mut baseline: Self = serde_json::from_str(&text).map_err(mistake)?;
        // A path may have been copied from a report.
        for entry in &mut baseline.entries {
            entry.path = entry.path.as_deref().map(normalise_path);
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

    /// How much it lists, in words.
    pub(crate) fn size(&self) -> String {
        let findings = counted(self.entries.len(), "known finding");
        let checks = counted(self.coverage.values().map(BTreeSet::len).sum(), "check");
        format!("{findings} and {checks}")
    }

    fn sort(&mut self) {
        self.entries.sort_by(|a, b| a.key().cmp(&b.key()));
    }

    fn lists(&self, key: Key) -> bool {
        self.entries.binary_search_by_key(&key, Entry::key).is_ok()
    }

    pub(crate) fn knows(&self, binding: Binding, finding: &Finding) -> bool {
        let path = finding.normalised_path();
        self.lists((&finding.rule, binding, &finding.operation, path.as_deref()))
    }

    /// Whether this check ran when the baseline was made.
    pub(crate) fn covers(&self, result: &ScenarioResult) -> bool {
        self.coverage
            .get(&result.binding)
            .is_some_and(|ids| ids.contains(&result.scenario))
    }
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
