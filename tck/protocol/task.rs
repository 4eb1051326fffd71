//! Reading tasks and events as the JSON that arrived, which may be wrong in any way.

use std::collections::HashMap;

use a2a_tck_schemas::Version;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::json::items;

pub(crate) const FAILED: &str = "TASK_STATE_FAILED";

/// The kind of state that a task is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Submitted or working.
    Active,
    /// Waiting for input or for authorization.
    Interrupted,
    Terminal,
    /// The state is missing or is none of the protocol's.
    Unknown,
}

impl Phase {
    /// The phase of a task or of a status update.
    pub(crate) fn of(holder: &Value) -> Self {
        Self::named(state(holder))
    }

    pub(crate) fn named(state: &str) -> Self {
        match state.strip_prefix("TASK_STATE_") {
            Some("SUBMITTED" | "WORKING") => Self::Active,
            Some("INPUT_REQUIRED" | "AUTH_REQUIRED") => Self::Interrupted,
            Some("COMPLETED" | "FAILED" | "CANCELED" | "REJECTED") => Self::Terminal,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn is_live(self) -> bool {
        matches!(self, Self::Active | Self::Interrupted)
    }
}

/// What an `await` waits for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Until {
    /// The task is finished or waits for the client, and a stream of it has ended.
    #[default]
    Settled,
    /// The task is finished. It is due now, so the wait is short.
    Finished,
    /// A stream has given a second event.
    Update,
}

/// A string member that is set: ProtoJSON may write an absent one as empty.
pub(crate) fn field<'v>(object: &'v Value, name: &str) -> Option<&'v str> {
    object[name].as_str().filter(|text| !text.is_empty())
}

/// A file's URL without the content of its query, which may be signed anew on each read.
pub(crate) fn lasting_url(url: &str) -> String {
    url.split_once('?')
        .map_or_else(|| url.to_owned(), |(address, _)| format!("{address}?…"))
}

pub(crate) fn id(task: &Value) -> Option<&str> {
    field(task, "id")
}

/// The state of a task or of a status update, or an empty string.
pub(crate) fn state(holder: &Value) -> &str {
    holder["status"]["state"].as_str().unwrap_or_default()
}

pub(crate) fn timestamp(holder: &Value) -> Option<jiff::Timestamp> {
    holder["status"]["timestamp"].as_str()?.parse().ok()
}

/// Whether a task's history holds the message with this id.
pub(crate) fn has_message(task: &Value, message_id: &str) -> bool {
    items(&task["history"])
        .iter()
        .any(|message| message["messageId"] == message_id)
}

/// Adds the text of one part to that of the part before it, if both have text.
pub(crate) fn join_text(last: &mut Value, part: &Value) -> bool {
    match (last.get_mut("text"), part["text"].as_str()) {
        (Some(Value::String(text)), Some(more)) => text.push_str(more),
        _ => return false,
    }
    true
}

/// The member of a `StreamResponse` or a `SendMessageResponse`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Event<'v> {
    Task(&'v Value),
    Message(&'v Value),
    Status(&'v Value),
    Artifact(&'v Value),
}

impl<'v> Event<'v> {
    pub(crate) fn of(response: &'v Value) -> Option<Self> {
        let member = |name| response.get(name).filter(|it| it.is_object());
        (member("task").map(Self::Task))
            .or_else(|| member("statusUpdate").map(Self::Status))
            .or_else(|| member("artifactUpdate").map(Self::Artifact))
            .or_else(|| member("message").map(Self::Message))
    }

    /// The member's name.
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Task(_) => "task",
            Self::Message(_) => "message",
            Self::Status(_) => "statusUpdate",
            Self::Artifact(_) => "artifactUpdate",
        }
    }

    pub(crate) fn body(self) -> &'v Value {
        let (Self::Task(body) | Self::Message(body) | Self::Status(body) | Self::Artifact(body)) =
            self;
        body
    }

    pub(crate) fn task_id(self) -> Option<&'v str> {
        match self {
            Self::Task(task) => id(task),
            other => field(other.body(), "taskId"),
        }
    }

    /// The phase that it puts the task in, if it carries a status.
    pub(crate) fn phase(self) -> Option<Phase> {
        matches!(self, Self::Task(_) | Self::Status(_)).then(|| Phase::of(self.body()))
    }

    /// Its kind and state, such as `statusUpdate TASK_STATE_WORKING`.
    pub(crate) fn summary(self) -> String {
        format!("{} {}", self.kind(), state(self.body()))
            .trim_end()
            .to_owned()
    }
}

/// The task that a client would have after applying a stream's events in order.
#[derive(Debug, Default)]
pub(crate) struct Replica {
    pub task: Value,
    places: HashMap<String, usize>,
    version: Version,
}

impl Replica {
    pub(crate) fn new(version: Version) -> Self {
        Self {
            version,
            ..Self::default()
        }
    }

    pub(crate) fn apply(&mut self, event: Event) {
        match event {
            Event::Task(task) if self.task.is_null() => {
                self.task = task.clone();
                self.task["artifacts"] = json!([]);
                items(&task["artifacts"])
                    .iter()
                    .for_each(|artifact| self.put(artifact, false));
            }
            // A stream of 0.3 may begin with an update.
            Event::Status(update) | Event::Artifact(update)
                if self.task.is_null() && self.version == Version::V0_3 =>
            {
                self.task = json!({ "id": update["taskId"], "contextId": update["contextId"], "artifacts": [] });
                self.apply(event);
            }
            _ if self.task.is_null() => {}
            Event::Task(task) => {
                self.task["status"] = task["status"].clone();
                for artifact in items(&task["artifacts"]) {
                    // What was streamed stays, so that it can be compared with what was stored.
                    if !field(artifact, "artifactId").is_some_and(|id| self.has_artifact(id)) {
                        self.put(artifact, false);
                    }
                }
            }
            Event::Status(update) => self.task["status"] = update["status"].clone(),
            Event::Artifact(update) => self.put(&update["artifact"], update["append"] == true),
            Event::Message(_) => {}
        }
    }

    pub(crate) fn has_artifact(&self, id: &str) -> bool {
        self.places.contains_key(id)
    }

    fn put(&mut self, artifact: &Value, append: bool) {
        let (Some(id), Some(artifacts)) = (
            field(artifact, "artifactId"),
            self.task["artifacts"].as_array_mut(),
        ) else {
            return;
        };
        let Some(&place) = self.places.get(id) else {
            self.places.insert(id.to_owned(), artifacts.len());
            return artifacts.push(artifact.clone());
        };
        match artifacts[place].get_mut("parts") {
            Some(Value::Array(parts)) if append => items(&artifact["parts"])
                .iter()
                .for_each(|part| push_part(parts, part)),
            _ => artifacts[place] = artifact.clone(),
        }
    }
}

/// Far into a token-by-token stream, text joins the part before it, to bound the memory.
fn push_part(parts: &mut Vec<Value>, part: &Value) {
    const KEPT_APART: usize = 1000;
    let last = parts.get_mut(KEPT_APART - 1..).and_then(<[_]>::last_mut);
    if !last.is_some_and(|last| join_text(last, part)) {
        parts.push(part.clone());
    }
}
