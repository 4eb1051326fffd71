//! The situations that a scenario can ask an agent to get into.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::Abort;
use crate::{
    Mapping, Settings,
    protocol::task::{self, Event, Phase},
};

/// The behaviour of a message that asks for nothing in particular.
pub(crate) const DEFAULT_BEHAVIOUR: &str = "default";

/// A situation, the triggers that bring it about, and how to tell that it came about.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    rename_all(deserialize = "kebab-case", serialize = "camelCase")
)]
pub(crate) struct Behaviour {
    /// The name in scenarios and mappings.
    pub name: String,
    /// What the agent does.
    pub description: String,
    /// The start of the text that triggers it on an instrumented agent.
    pub text: String,
    /// The start of the message id that triggers it, where that differs from the text.
    pub id: Option<String>,
    /// An id to use only on an agent that ignores the text, because it costs seconds.
    pub slow_id: Option<String>,
    /// The behaviour whose task this message continues.
    pub follows: Option<String>,
    /// The behaviour whose mapping also serves for this one.
    pub like: Option<String>,
    #[serde(default, skip_serializing)]
    pub(crate) pace: Pace,
    /// What the reply has to be. Absent, any reply will do.
    #[serde(skip_serializing)]
    gives: Option<Gives>,
    /// A path that has to select something in the reply, seen as `{task, message, events}`.
    #[serde(skip_serializing)]
    shows: Option<JsonPath>,
}

/// How long a behaviour's task stays unfinished. Scenarios start in this order, the longest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pace {
    /// It works for a while and then finishes by itself.
    Slow,
    /// It works until it is canceled.
    Held,
    /// The send returns when the task has settled.
    #[default]
    Settled,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Gives {
    Message,
    Task,
    ActiveTask,
    FinishedTask,
}

impl Behaviour {
    /// The user's message for it.
    pub(crate) fn mapping<'s>(&self, settings: &'s Settings) -> Option<&'s Mapping> {
        let mapped = |name: &Option<String>| settings.mappings.get(name.as_ref()?);
        (settings.mappings.get(&self.name))
            .or_else(|| mapped(&self.like))
            .or_else(|| mapped(&self.follows)?.follow_up.as_deref())
    }

    /// Whether a send's result, as `{task}` or `{message}`, is this situation.
    pub(crate) fn came_about(&self, reply: &Value) -> bool {
        let task = &reply["task"];
        let phase = Phase::of(task);
        let right_kind = match self.gives {
            None => true,
            Some(Gives::Message) => reply["message"].is_object(),
            Some(Gives::Task) => task::id(task).is_some(),
            Some(Gives::ActiveTask) => task::id(task).is_some() && phase == Phase::Active,
            Some(Gives::FinishedTask) => task::id(task).is_some() && phase == Phase::Terminal,
        };
        // A filter selects among children, so the reply is put in a list.
        right_kind
            && self
                .shows
                .as_ref()
                .is_none_or(|path| !path.query(&json!([reply])).is_empty())
    }

    /// Skips the scenario unless a send's result is this situation.
    pub(crate) fn check_situation(&self, reply: &Value) -> Result<(), Abort> {
        if self.came_about(reply) {
            return Ok(());
        }
        let got = Event::of(reply).map_or_else(|| "something else".to_owned(), Event::summary);
        let reason = format!("the message gave {got}, not {}", self.description);
        Err(Abort::needs_mapping(&self.name, reason))
    }

    /// Whether its task is sure to have finished.
    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.gives, Some(Gives::FinishedTask))
    }

    /// Whether a message that was answered like this is worth sending for this behaviour.
    pub(crate) fn is_promised_by(&self, settled_reply: &Value) -> bool {
        match self.pace {
            Pace::Settled => self.came_about(settled_reply),
            Pace::Slow | Pace::Held => settled_reply["task"].is_object(),
        }
    }
}
