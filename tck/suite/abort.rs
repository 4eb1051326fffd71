//! Why a scenario does not run, or stops before its end.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{suite::template::Missing, traffic::Trouble};

/// Why a scenario stopped before its end.
#[derive(Debug, Clone)]
pub(crate) enum Abort {
    Skip {
        kind: SkipKind,
        reason: String,
        /// The behaviour whose mapping would help.
        needs_mapping: Option<String>,
        /// An `assume` step did not hold.
        is_assumption: bool,
    },
    Error(Trouble),
}

/// Why a scenario was skipped. Neither kind counts as a pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SkipKind {
    /// The card or the binding rules it out.
    NotApplicable,
    /// The agent could not be brought into the situation.
    NotExercised,
}

impl Abort {
    fn skip(kind: SkipKind, reason: String, needs_mapping: Option<&str>) -> Self {
        Self::Skip {
            kind,
            reason,
            needs_mapping: needs_mapping.map(str::to_owned),
            is_assumption: false,
        }
    }

    pub(crate) fn not_exercised(reason: impl Into<String>) -> Self {
        Self::skip(SkipKind::NotExercised, reason.into(), None)
    }

    pub(crate) fn not_applicable(reason: impl Into<String>) -> Self {
        Self::skip(SkipKind::NotApplicable, reason.into(), None)
    }

    pub(crate) fn unmet_assumption(reason: &str) -> Self {
        Self::Skip {
            kind: SkipKind::NotExercised,
            reason: reason.to_owned(),
            needs_mapping: None,
            is_assumption: true,
        }
    }

    pub(crate) fn over_budget(budget: usize) -> Self {
        Self::not_exercised(format!("its messages do not fit in --budget {budget}"))
    }

    pub(crate) fn interrupted() -> Self {
        Self::not_exercised("the run was interrupted")
    }

    pub(crate) fn needs_mapping(behaviour: &str, reason: String) -> Self {
        Self::skip(SkipKind::NotExercised, reason, Some(behaviour))
    }
}

impl From<Trouble> for Abort {
    fn from(trouble: Trouble) -> Self {
        Self::Error(trouble)
    }
}

impl From<Missing> for Abort {
    fn from(Missing(reason): Missing) -> Self {
        Self::not_exercised(reason)
    }
}
