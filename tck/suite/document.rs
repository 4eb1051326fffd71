//! One YAML document: rules, a scenario, or both.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use a2a_tck_schemas::{
    Version,
    yaml::{Mistake, Source},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Condition, Level, Rule, Scenario, Suite, Unobservable,
    rule::Override,
    step::{Checker, StepKeys},
    syntax::At,
};
use crate::{Binding, Profile};

const FORMAT_VERSION: u32 = 1;

/// Rules, a scenario, or both. A file may hold several of these, with `---` between them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "a2a-tck scenario file")]
pub(super) struct Document {
    /// The version of this format. 1 if absent.
    #[serde(rename = "formatVersion")]
    _format_version: Option<u32>,
    /// Rules that scenarios can cite.
    #[serde(default)]
    pub rules: Vec<RuleEntry>,
    /// Requirements that no check can see.
    #[serde(default)]
    #[schemars(skip)]
    pub unobservable: Vec<Unobservable>,
    /// The scenario's id, as `area/name`.
    id: Option<At<String>>,
    /// What the scenario shows.
    title: Option<String>,
    /// The bindings to run on. Absent, every binding of the card.
    bindings: Option<Vec<Binding>>,
    /// The protocol versions to run on. Absent, 1.0.
    versions: Option<At<Vec<Version>>>,
    /// Run only under this profile.
    profile: Option<Profile>,
    /// Facts that have to hold, or the scenario is skipped.
    #[serde(default)]
    requires: Vec<Condition>,
    /// Facts that rule the scenario out.
    #[serde(default)]
    unless: Vec<Condition>,
    /// Rules that every exchange is checked for, and whose situation this scenario brings about.
    #[serde(default)]
    covers: Vec<At<String>>,
    /// What to do, in order.
    #[serde(default)]
    steps: Vec<At<StepKeys>>,
}

/// Something that an agent has to do.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleEntry {
    /// The id, as `topic.name`.
    pub id: At<String>,
    /// `must` fails the run, and `should` warns.
    level: Level,
    /// The section of the specification, if the rule comes from there.
    #[serde(default)]
    section: String,
    /// The rule, in words.
    statement: String,
    /// The usual fix.
    #[serde(default)]
    fix: String,
    /// The profile that the rule belongs to.
    profile: Option<Profile>,
    /// The protocol versions that have it. Absent, all.
    versions: Option<Vec<Version>>,
    /// What a protocol version says differently.
    #[serde(default, rename = "in")]
    overrides: BTreeMap<Version, Override>,
    /// Every exchange is checked for it.
    #[serde(default)]
    #[schemars(skip)]
    invariant: bool,
}

impl From<RuleEntry> for Rule {
    fn from(entry: RuleEntry) -> Self {
        let RuleEntry {
            id,
            level,
            section,
            statement,
            fix,
            profile,
            versions,
            overrides,
            invariant,
        } = entry;
        Self {
            id: id.value,
            level,
            section,
            statement,
            fix,
            profile,
            versions: versions.unwrap_or_else(|| Version::ALL.into()),
            overrides,
            invariant,
            scenarios: Vec::new(),
        }
    }
}

/// A check that takes no steps: it reports some rules on calls that someone else makes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WatchingCheck {
    id: String,
    title: String,
    /// Rules. `topic.*` stands for the invariants of a topic.
    covers: Vec<String>,
    bindings: Option<Vec<Binding>>,
    #[serde(default)]
    operations: Vec<a2a_tck_schemas::Operation>,
}

impl WatchingCheck {
    /// The check as an entry of the suite. It applies to the versions that have one of its rules.
    pub(super) fn with_rules_of(self, suite: &Suite) -> Scenario {
        let is_covered = |rule: &&Rule| {
            self.covers.iter().any(|name| match name.strip_suffix('*') {
                Some(topic) => rule.invariant && rule.id.starts_with(topic),
                None => rule.id == *name,
            })
        };
        let rules = Vec::from_iter(suite.rules().filter(is_covered));
        let versions: BTreeSet<_> = rules.iter().flat_map(|it| it.versions.clone()).collect();
        Scenario {
            id: self.id,
            title: self.title,
            bindings: self.bindings.unwrap_or(Binding::PROTOCOLS.into()),
            versions: versions.into_iter().collect(),
            profile: None,
            rules: rules.iter().map(|rule| rule.id.clone()).collect(),
            requires: Vec::new(),
            unless: Vec::new(),
            needs_unknown_id: false,
            steps: Vec::new(),
            watched_operations: self.operations,
        }
    }
}

/// The one key that every version of the format has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versioned {
    format_version: Option<At<u32>>,
}

impl Document {
    /// A newer format is refused as such, not for the first key that this version does not know.
    pub(super) fn parse_all(source: &Source) -> Result<Vec<Self>, Mistake> {
        if source.text.contains("formatVersion") {
            let versions = source.documents::<Versioned>()?.into_iter();
            let mut versions = versions.filter_map(|it| it.format_version);
            if let Some(version) = versions.find(|version| version.value != FORMAT_VERSION) {
                let problem = format!(
                    "this file has format version {}, and this kit reads version {FORMAT_VERSION}",
                    version.value
                );
                return Err(source.mistake(version.at, problem, "upgrade a2a-tck"));
            }
        }
        source.documents()
    }

    pub(super) fn into_scenario(
        self,
        mut checker: Checker,
        taken_ids: &mut HashSet<String>,
    ) -> Result<Option<Scenario>, Mistake> {
        let Some(id) = self.id else {
            return match self.steps.first() {
                Some(step) => {
                    Err(checker.mistake(step, "the scenario has no id", "add `id: area/name`"))
                }
                None => Ok(None),
            };
        };
        let is_plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
        if !id.chars().all(is_plain) || id.split('/').any(|part| part.trim_matches('.').is_empty())
        {
            let fix = "write it as `area/name`, with letters, digits, `-`, `_` and `.`";
            return Err(checker.mistake(&id, "this is no scenario id", fix));
        }
        if !taken_ids.insert(id.to_string()) {
            let problem = format!("the scenario `{}` is already defined", *id);
            return Err(checker.mistake(&id, problem, "give this one another id"));
        }
        if self.steps.is_empty() {
            return Err(checker.mistake(&id, "the scenario has no steps", "add a `steps` list"));
        }
        let bindings = self
            .bindings
            .unwrap_or_else(|| vec![Binding::JsonRpc, Binding::Rest, Binding::Grpc]);
        let versions = match self.versions {
            None => vec![Version::V1_0],
            Some(named) if named.is_empty() => {
                let fix = "name 0.3, 1.0 or both, or remove the key";
                return Err(checker.mistake(&named, "the scenario runs on no version", fix));
            }
            Some(named) => named.value,
        };
        self.covers.iter().try_for_each(|rule| checker.cite(rule))?;
        let steps = checker.steps(self.steps, &bindings)?;
        Ok(Some(Scenario {
            title: self.title.unwrap_or_else(|| id.to_string()),
            id: id.value,
            bindings,
            versions,
            profile: self.profile,
            rules: checker.cited.into_iter().collect(),
            requires: self.requires,
            unless: self.unless,
            needs_unknown_id: checker.needs_unknown_id,
            steps,
            watched_operations: Vec::new(),
        }))
    }
}
