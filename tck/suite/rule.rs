//! The rules, and the requirements that no check can see.

use std::collections::BTreeMap;

use a2a_tck_schemas::Version;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::Profile;

/// How much a broken rule weighs.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Level {
    /// Breaking it fails the run.
    #[serde(alias = "MUST")]
    Must,
    /// Breaking it gives a warning.
    #[serde(alias = "SHOULD")]
    Should,
}

/// Something that an agent, or a client, has to do. Its level and words are those of its newest
/// protocol version; [`Rule::in_version`] gives those of another.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// The id, as `topic.name`.
    pub id: String,
    /// How much it weighs.
    pub level: Level,
    /// The section of the specification. Empty for a team's own rule that cites none.
    pub section: String,
    /// The rule, in words.
    pub statement: String,
    /// The usual fix.
    pub fix: String,
    /// The profile that it belongs to, if the specification does not demand it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// The protocol versions that have it.
    pub versions: Vec<Version>,
    /// What an older version says differently.
    #[serde(rename = "in", skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) overrides: BTreeMap<Version, Override>,
    /// Whether every exchange is checked for it.
    pub invariant: bool,
    /// The scenarios that expect it or bring its situation about.
    pub scenarios: Vec<String>,
}

/// The parts of a rule that differ in one protocol version.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Override {
    /// The section of that version's specification.
    section: String,
    /// The level in that version.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<Level>,
    /// The rule in that version, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    statement: Option<String>,
    /// The usual fix in that version.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

impl Rule {
    /// The rule with the level, section and words of a protocol version, if that version has it.
    pub fn in_version(&self, version: Version) -> Option<Self> {
        if !self.versions.contains(&version) {
            return None;
        }
        let mut rule = self.clone();
        if let Some(own) = rule.overrides.remove(&version) {
            rule.section = own.section;
            rule.level = own.level.unwrap_or(rule.level);
            rule.statement = own.statement.unwrap_or(rule.statement);
            rule.fix = own.fix.unwrap_or(rule.fix);
        }
        Some(rule)
    }
}

/// A requirement of the specification that cannot be seen from outside.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unobservable {
    /// The protocol version whose specification has it.
    #[serde(default)]
    pub version: Version,
    /// How much it weighs.
    pub level: Level,
    /// The section of the specification.
    pub section: String,
    /// The requirement, in words.
    pub statement: String,
    /// Why no check can see it.
    pub reason: String,
}
