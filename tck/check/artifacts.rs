//! The artifacts that were delivered, against those that were stored.

use std::{collections::BTreeMap, time::Duration};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Sink, bounded::Latest, observation::TaskObservation};
use crate::protocol::{
    json::{self, items},
    task::{self, Phase, field},
};

/// The artifacts that a task's exchanges showed when it had finished or paused.
#[derive(Default)]
pub(super) struct DeliveredArtifacts(Latest<Delivery, 8>);

struct Delivery {
    operation: Operation,
    seen: Duration,
    kind: Kind,
    /// The parts of each artifact, by its id. They are `null` unless they are to be compared.
    artifacts: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A send that ended in a pause. Its artifacts may grow.
    Pause,
    /// A read, which may have lagged, so a later one only has to keep what it showed.
    Read,
    /// A task may still be writing its output when a cancel overtakes it.
    Canceled,
    /// All of the task's output.
    Whole,
}

impl DeliveredArtifacts {
    /// Compares a read of the finished task with what was delivered before it began.
    pub(super) fn check(&mut self, observation: &TaskObservation, sink: &mut Sink) {
        let Some(kind) = Kind::of(observation) else {
            return;
        };
        let listed = items(&observation.task["artifacts"]).iter().rev();
        let shown: BTreeMap<&str, &Value> = listed
            .filter_map(|it| Some((field(it, "artifactId")?, &it["parts"])))
            .collect();
        if kind == Kind::Read {
            let earlier = self.0.iter();
            for delivery in earlier.filter(|it| it.seen < observation.exchange.started) {
                delivery.compare(observation, &shown, sink);
            }
            let is_known = |id: &&str| {
                let mut finished = self.0.iter().filter(|it| it.kind != Kind::Pause);
                finished.any(|it| it.artifacts.contains_key(*id))
            };
            if shown.keys().all(is_known) {
                return;
            }
        }
        let keep = |(id, parts): (&str, &Value)| match kind {
            Kind::Pause | Kind::Read => (id.to_owned(), Value::Null),
            Kind::Canceled | Kind::Whole => (id.to_owned(), parts.clone()),
        };
        self.0.push(Delivery {
            operation: observation.operation,
            seen: observation.seen,
            kind,
            artifacts: shown.into_iter().map(keep).collect(),
        });
    }
}

impl Kind {
    fn of(observation: &TaskObservation) -> Option<Self> {
        match Phase::of(&observation.task) {
            Phase::Interrupted if observation.operation.sends_message() => Some(Self::Pause),
            Phase::Terminal if observation.shows_artifacts() => {
                Some(match task::state(&observation.task) {
                    _ if observation.is_read() => Self::Read,
                    "TASK_STATE_CANCELED" => Self::Canceled,
                    _ => Self::Whole,
                })
            }
            _ => None,
        }
    }
}

impl Delivery {
    fn compare(&self, read: &TaskObservation, stored: &BTreeMap<&str, &Value>, sink: &mut Sink) {
        let is_completed = task::state(&read.task) == "TASK_STATE_COMPLETED";
        if self.kind == Kind::Pause && !(is_completed && read.operation == Operation::GetTask) {
            return;
        }
        let (source, path) = (self.operation, format!("{}.artifacts", read.path));
        for (id, delivered) in &self.artifacts {
            match stored.get(id.as_str()) {
                Some(_) if delivered.is_null() => {}
                Some(parts) => check_content(source, delivered, parts, &path, sink),
                None => {
                    let rule = match read.operation {
                        Operation::ListTasks => "list.artifacts-included",
                        // A draft that only a reply showed may have been withdrawn.
                        _ if self.kind == Kind::Pause && !source.streams() => {
                            "task.artifact-content"
                        }
                        _ => "task.artifacts-kept",
                    };
                    let expected = format!("the artifact {id:?}, which {source} delivered");
                    sink.add_at(rule, &path, expected, "a finished task without it");
                }
            }
        }
        if self.kind == Kind::Whole
            && let Some(id) = stored.keys().find(|id| !self.artifacts.contains_key(**id))
        {
            let rule = match source {
                Operation::SendMessage => "send.blocking-artifacts",
                _ => "task.artifact-content",
            };
            let expected = format!("the same artifacts as {source} delivered");
            sink.add_at(
                rule,
                &path,
                expected,
                format!("also {id:?}, which it left out"),
            );
        }
    }
}

fn check_content(
    source: Operation,
    delivered: &Value,
    stored: &Value,
    path: &str,
    sink: &mut Sink,
) {
    let (joined_delivered, joined_stored) = (joined(delivered), joined(stored));
    let Some((_, one, other)) = json::difference(&joined_delivered, &joined_stored) else {
        return;
    };
    let sorted = |parts: &Value| {
        let mut parts: Vec<_> = items(parts)
            .iter()
            .map(|part| content(part).to_string())
            .collect();
        parts.sort_unstable();
        parts
    };
    if source.streams()
        && items(delivered).len() == items(stored).len()
        && sorted(delivered) == sorted(stored)
    {
        sink.add_at(
            "stream.order",
            path,
            "chunks in the order that they are stored",
            "the same chunks in another order",
        );
    } else {
        let expected = format!("what {} delivered, {}", source, json::quote_or_nothing(one));
        sink.add_at(
            "task.artifact-content",
            path,
            expected,
            json::quote_or_nothing(other),
        );
    }
}

/// What two copies of a part have in common.
pub(super) fn content(part: &Value) -> Value {
    let member = ["text", "raw", "url", "data"]
        .into_iter()
        .find(|name| !part[name].is_null());
    let file = |name: &str, content: Value| {
        let (filename, media_type) = (field(part, "filename"), field(part, "mediaType"));
        json!({ name: content, "filename": filename, "mediaType": media_type })
    };
    match (member, part["raw"].as_str()) {
        (Some("raw"), Some(bytes)) => file("raw", json::plain_base64(bytes).into()),
        (Some("url"), _) => file("url", field(part, "url").map(task::lasting_url).into()),
        (Some(name), _) => json!({ name: part[name] }),
        (None, _) => Value::Null,
    }
}

/// The content of parts, with adjacent text joined, since a store may merge chunks.
fn joined(parts: &Value) -> Value {
    let mut whole: Vec<Value> = Vec::new();
    for part in items(parts).iter().filter(|it| it["text"] != "") {
        if !whole
            .last_mut()
            .is_some_and(|last| task::join_text(last, part))
        {
            whole.push(content(part));
        }
    }
    whole.into()
}
