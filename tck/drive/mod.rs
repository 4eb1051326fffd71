//! Plays scenarios against an agent: the only part of the kit that sends and waits.

mod card_steps;
mod conclusion;
mod conversation;
mod flight;
mod given;
mod greeting;
mod link;
mod opening;
mod player;
mod polling;
mod prompt;
mod receiver;
mod request;
mod session;
mod unknown_id;
mod view;
mod waiting_steps;
mod watch;
mod webhook_steps;

pub(crate) use self::{
    player::{Played, play},
    prompt::{HARMLESS, mapping_for},
    session::Session,
    view::without_others_tasks,
};
use crate::{
    report::{SkipKind, Trouble},
    suite::template::Missing,
};

/// Why a scenario stopped before its end.
#[derive(Debug, Clone)]
pub(crate) enum Halt {
    Skip {
        kind: SkipKind,
        reason: String,
        /// The behaviour whose mapping would help.
        needs_mapping: Option<String>,
    },
    Error(Trouble),
}

impl Halt {
    pub(crate) fn not_exercised(reason: impl Into<String>) -> Self {
        Self::Skip {
            kind: SkipKind::NotExercised,
            reason: reason.into(),
            needs_mapping: None,
        }
    }

    pub(crate) fn not_applicable(reason: impl Into<String>) -> Self {
        Self::Skip {
            kind: SkipKind::NotApplicable,
            reason: reason.into(),
            needs_mapping: None,
        }
    }

    pub(crate) fn interrupted() -> Self {
        Self::not_exercised("the run was interrupted")
    }

    fn needs_mapping(behaviour: &str, reason: String) -> Self {
        Self::Skip {
            kind: SkipKind::NotExercised,
            reason,
            needs_mapping: Some(behaviour.to_owned()),
        }
    }
}

impl From<Trouble> for Halt {
    fn from(trouble: Trouble) -> Self {
        Self::Error(trouble)
    }
}

impl From<Missing> for Halt {
    fn from(Missing(reason): Missing) -> Self {
        Self::not_exercised(reason)
    }
}
