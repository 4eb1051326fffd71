//! The entries of the ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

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

/// A set of checks beyond the specification, off by default.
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
pub enum Profile {
    /// What careful teams demand of an agent in production.
    Production,
}

/// Something that an agent, or a client, has to do.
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
    /// Whether the judge watches every exchange for it.
    pub invariant: bool,
    /// The scenarios that expect it or bring its situation about.
    pub scenarios: Vec<String>,
}

/// A requirement of the specification that cannot be seen from outside.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unobservable {
    /// How much it weighs.
    pub level: Level,
    /// The section of the specification.
    pub section: String,
    /// The requirement, in words.
    pub statement: String,
    /// Why no check can see it.
    pub reason: String,
}
