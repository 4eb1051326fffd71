//! Counting results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::{Outcome, Policy, ScenarioResult, SkipKind};
use crate::{Binding, Level, Profile};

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
pub(crate) enum Standing {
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

impl Standing {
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
    pub(super) fn is_judgement(self) -> bool {
        self <= Self::Known
    }

    /// The columns of a summary.
    pub(super) fn columns(policy: &Policy) -> Vec<Self> {
        let shown = |standing: &Self| *standing != Self::Known || policy.baseline.is_some();
        Self::VARIANTS.iter().copied().filter(shown).collect()
    }
}

/// How many results of one binding ended in each way. A profile's checks are counted apart.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Tally {
    pub binding: Binding,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    pub counts: BTreeMap<Standing, usize>,
}

impl Tally {
    pub(super) fn all(results: &[ScenarioResult], policy: &Policy) -> Vec<Self> {
        let zeros: BTreeMap<_, _> = Standing::VARIANTS.iter().map(|&each| (each, 0)).collect();
        let mut rows = BTreeMap::new();
        for result in results {
            let counts = rows
                .entry((result.profile, result.binding))
                .or_insert_with(|| zeros.clone());
            *counts.entry(Standing::of(result, policy)).or_default() += 1;
        }
        let rows = rows.into_iter();
        rows.map(|((profile, binding), counts)| Self {
            binding,
            profile,
            counts,
        })
        .collect()
    }

    pub(super) fn label(&self) -> String {
        match self.profile {
            Some(profile) => format!("{} ({profile})", self.binding),
            None => self.binding.to_string(),
        }
    }
}
