//! Counting results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::{
    Outcome, ScenarioResult, SkipKind, policy::Policy, versioned_binding::VersionedBinding,
};
use crate::{Binding, Level, Profile, Version};

/// Where a result is counted once the baseline has been taken into account.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Passed,
    Failed,
    Warned,
    Known,
    #[strum(to_string = "not applicable")]
    NotApplicable,
    #[strum(to_string = "not exercised")]
    NotExercised,
    Error,
}

impl Status {
    pub(super) fn of(result: &ScenarioResult, policy: &Policy) -> Self {
        match policy.new_findings(result).map(|it| it.level).min() {
            Some(Level::Must) => Self::Failed,
            _ if result.is_error() => Self::Error,
            Some(Level::Should) => Self::Warned,
            None if !result.findings.is_empty() => Self::Known,
            None if result.outcome == Outcome::Passed => Self::Passed,
            None if result.skip == Some(SkipKind::NotApplicable) => Self::NotApplicable,
            None => Self::NotExercised,
        }
    }

    /// Whether the agent was judged.
    pub(super) fn is_judged(self) -> bool {
        self <= Self::Known
    }

    /// The columns of a summary.
    pub(super) fn columns(policy: &Policy) -> Vec<Self> {
        let shown = |status: &Self| *status != Self::Known || policy.baseline.is_some();
        Self::VARIANTS.iter().copied().filter(shown).collect()
    }
}

/// How many results of one binding ended in each way. A profile's checks are counted apart.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tally {
    pub binding: Binding,
    pub protocol_version: Version,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    pub counts: BTreeMap<Status, usize>,
}

impl Tally {
    pub(super) fn all(results: &[ScenarioResult], policy: &Policy) -> Vec<Self> {
        let zeros: BTreeMap<_, _> = Status::VARIANTS.iter().map(|&each| (each, 0)).collect();
        let mut rows = BTreeMap::new();
        for result in results {
            let counts = rows
                .entry((result.profile, result.versioned_binding()))
                .or_insert_with(|| zeros.clone());
            *counts.entry(Status::of(result, policy)).or_default() += 1;
        }
        let rows = rows.into_iter();
        rows.map(|((profile, on), counts)| Self {
            binding: on.binding,
            protocol_version: on.version,
            profile,
            counts,
        })
        .collect()
    }

    pub(super) fn label(&self) -> String {
        let on = VersionedBinding {
            binding: self.binding,
            version: self.protocol_version,
        };
        match self.profile {
            Some(profile) => format!("{on} ({profile})"),
            None => on.to_string(),
        }
    }
}
