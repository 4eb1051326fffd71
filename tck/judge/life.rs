//! One task across everything seen of it: ids stay fixed, a terminal state is final, and what
//! was delivered is what was stored.

use std::{borrow::Cow, collections::HashMap, time::Duration};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Breaches, Docket, reply::expect_same};
use crate::{
    exchange::Exchange,
    json::{self, integer, items},
    task::{self, Event, Phase, Replica, field},
    transcript::Transcript,
};

/// A task as one exchange showed it.
struct Sighting<'t> {
    index: usize,
    exchange: &'t Exchange,
    operation: Operation,
    task: Cow<'t, Value>,
    path: String,
    /// When the last of it had arrived.
    seen: Duration,
}

pub(super) fn judge(transcript: &Transcript, breaches: &mut Breaches) {
    let mut lives: HashMap<String, Vec<Sighting>> = HashMap::new();
    for sighting in transcript
        .judged()
        .flat_map(|(index, exchange)| sightings(index, exchange))
    {
        let Some(id) = task::id(&sighting.task).filter(|id| transcript.owns(id)) else {
            continue;
        };
        let life = lives.entry(id.to_owned()).or_default();
        judge_birth(life, &sighting, &mut breaches.on(sighting.index));
        life.push(sighting);
    }
    let mut lives: Vec<_> = lives.into_values().collect();
    lives.sort_by_key(|life| life[0].index);
    for life in &lives {
        let context = life.iter().find_map(|it| field(&it.task, "contextId"));
        let mut finished: Vec<_> = life.iter().filter(|it| it.is_finished()).collect();
        finished.sort_by_key(|it| it.seen);
        for sighting in life {
            let docket = &mut breaches.on(sighting.index);
            expect_same(
                "task.ids-fixed",
                &format!("{}.contextId", sighting.path),
                context,
                field(&sighting.task, "contextId"),
                docket,
            );
            judge_finality(sighting, &finished, docket);
            judge_recency(sighting, &finished, docket);
        }
    }
}

fn sightings(index: usize, exchange: &Exchange) -> Vec<Sighting<'_>> {
    let Some(operation) = exchange.operation() else {
        return Vec::new();
    };
    let seen = exchange
        .frames
        .last()
        .map_or(exchange.ended, |frame| frame.at);
    let sighting = |task, path: &str| Sighting {
        index,
        exchange,
        operation,
        task,
        path: path.to_owned(),
        seen,
    };
    match (operation, exchange.result()) {
        (Operation::GetTask | Operation::CancelTask, Some(task)) => {
            vec![sighting(Cow::Borrowed(task), "$")]
        }
        (Operation::SendMessage, Some(reply)) => {
            vec![sighting(Cow::Borrowed(&reply["task"]), "$.task")]
        }
        (Operation::ListTasks, Some(page)) => {
            let listed = items(&page["tasks"]).iter().enumerate();
            listed
                .map(|(place, task)| sighting(Cow::Borrowed(task), &format!("$.tasks[{place}]")))
                .collect()
        }
        _ => {
            let mut replica = Replica::default();
            for result in exchange.events().filter_map(|it| it.into_result()) {
                // What follows a terminal state is the grammar's to report.
                let is_late = |event: &Event| {
                    matches!(event, Event::Status(_)) && Phase::of(&replica.task) == Phase::Terminal
                };
                if let Some(event) = Event::of(&result).filter(|event| !is_late(event)) {
                    replica.apply(event);
                }
            }
            vec![sighting(Cow::Owned(replica.task), "$.task")]
        }
    }
}

impl Sighting<'_> {
    fn is_finished(&self) -> bool {
        Phase::of(&self.task) == Phase::Terminal
    }

    fn is_read(&self) -> bool {
        matches!(self.operation, Operation::GetTask | Operation::ListTasks)
    }

    fn is_first_message(&self) -> bool {
        self.operation.sends_message() && self.exchange.request.task_id(self.operation).is_none()
    }

    /// Whether it is meant to hold all of the task's artifacts.
    fn shows_artifacts(&self) -> bool {
        match self.operation {
            Operation::ListTasks => self.exchange.request.params["includeArtifacts"] == true,
            Operation::SendMessage => !self.exchange.request.returns_immediately(),
            operation => operation != Operation::CancelTask,
        }
    }

    fn history_limit(&self) -> Option<i64> {
        let params = &self.exchange.request.params;
        integer(&params["historyLength"])
            .or_else(|| integer(&params["configuration"]["historyLength"]))
    }
}

/// A new message outside any context starts a new task. Within one, an agent may be resuming.
fn judge_birth(life: &[Sighting], sighting: &Sighting, docket: &mut Docket) {
    let request = &sighting.exchange.request;
    let is_other_start = |it: &&Sighting| {
        it.is_first_message() && it.exchange.request.message_id() != request.message_id()
    };
    let is_resumable = |it: &Sighting| {
        !it.is_finished() && field(&request.params["message"], "contextId").is_some()
    };
    if sighting.is_first_message()
        && life
            .iter()
            .find(is_other_start)
            .is_some_and(|it| !is_resumable(it))
    {
        docket.add_at(
            "task.unique-id",
            "$.task.id",
            "a new id for a new task",
            format!("{} again", sighting.task["id"]),
        );
    }
}

fn judge_finality(sighting: &Sighting, finished: &[&Sighting], docket: &mut Docket) {
    let Some(first) = finished.first().filter(|it| {
        it.index != sighting.index && !(it.is_first_message() && sighting.is_first_message())
    }) else {
        return;
    };
    let (state, final_state) = (task::state(&sighting.task), task::state(&first.task));
    let is_later = |other: &Sighting| sighting.exchange.started > other.seen;
    let has_left =
        Phase::named(state).is_live() && is_later(first) && !sighting.operation.streams();
    if has_left || (sighting.is_finished() && state != final_state) {
        let expected = format!(
            "{final_state}, the terminal state that {} showed",
            first.operation
        );
        let path = format!("{}.status.state", sighting.path);
        return docket
            .unless_lag()
            .add_at("task.terminal-final", path, expected, state);
    }
    if sighting.is_read() && sighting.is_finished() && sighting.shows_artifacts() {
        for earlier in finished
            .iter()
            .filter(|it| it.shows_artifacts() && is_later(it))
        {
            judge_artifacts(earlier, sighting, &mut docket.unless_lag());
        }
    }
}

fn artifacts_by_id(task: &Value) -> HashMap<&str, &Value> {
    items(&task["artifacts"])
        .iter()
        .rev()
        .filter_map(|it| Some((field(it, "artifactId")?, it)))
        .collect()
}

fn judge_artifacts(earlier: &Sighting, stored: &Sighting, docket: &mut Docket) {
    let (before, now) = (
        artifacts_by_id(&earlier.task),
        artifacts_by_id(&stored.task),
    );
    let (source, path) = (earlier.operation, format!("{}.artifacts", stored.path));
    let is_list = stored.operation == Operation::ListTasks;
    for id in items(&earlier.task["artifacts"])
        .iter()
        .filter_map(|it| field(it, "artifactId"))
    {
        match now.get(id) {
            Some(artifact) => judge_content(
                earlier,
                &before[id]["parts"],
                &artifact["parts"],
                &path,
                docket,
            ),
            None => {
                let rule = if is_list {
                    "list.artifacts-included"
                } else {
                    "task.artifacts-kept"
                };
                docket.add_at(
                    rule,
                    &path,
                    format!("the artifact {id:?}, which {source} delivered"),
                    "a finished task without it",
                );
            }
        }
    }
    // A task may still be writing its output when a cancel overtakes it.
    let is_whole = task::state(&earlier.task) != "TASK_STATE_CANCELED";
    if let Some(id) = now
        .keys()
        .filter(|id| is_whole && !before.contains_key(*id))
        .min()
    {
        let rule = match source {
            Operation::SendMessage => "send.blocking-artifacts",
            Operation::ListTasks => "list.artifacts-included",
            _ => "task.artifact-content",
        };
        docket.add_at(
            rule,
            &path,
            format!("the same artifacts as {source} delivered"),
            format!("also {id:?}, which it left out"),
        );
    }
}

fn judge_content(
    earlier: &Sighting,
    delivered: &Value,
    stored: &Value,
    path: &str,
    docket: &mut Docket,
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
    if earlier.operation.streams() && sorted(delivered) == sorted(stored) {
        docket.add_at(
            "stream.order",
            path,
            "chunks in the order that they are stored",
            "the same chunks in another order",
        );
    } else {
        let expected = format!(
            "what {} delivered, {}",
            earlier.operation,
            json::quote_or_nothing(one)
        );
        docket.add_at(
            "task.artifact-content",
            path,
            expected,
            json::quote_or_nothing(other),
        );
    }
}

fn content(part: &Value) -> Value {
    let member = ["text", "raw", "url", "data"]
        .into_iter()
        .find(|name| !part[name].is_null());
    member.map_or(Value::Null, |name| json!({ name: part[name] }))
}

/// The content of parts, with adjacent text joined, since a store may merge chunks.
fn joined(parts: &Value) -> Value {
    let mut whole: Vec<Value> = Vec::new();
    for part in items(parts) {
        match (
            whole.last_mut().and_then(|last| last.get_mut("text")),
            part["text"].as_str(),
        ) {
            (_, Some("")) => {}
            (Some(Value::String(text)), Some(more)) => text.push_str(more),
            _ => whole.push(content(part)),
        }
    }
    whole.into()
}

/// A shortened history is the end of the whole one.
fn judge_recency(sighting: &Sighting, finished: &[&Sighting], docket: &mut Docket) {
    let ids = |it: &Sighting| {
        items(&it.task["history"])
            .iter()
            .map(|message| message["messageId"].clone())
            .collect::<Vec<_>>()
    };
    if !sighting.is_read() || !sighting.is_finished() || sighting.history_limit().is_none() {
        return;
    }
    let whole = finished
        .iter()
        .find(|it| it.operation == Operation::GetTask && it.history_limit().is_none())
        .map(|it| ids(it));
    let shown = ids(sighting);
    if whole.is_some_and(|whole| whole.len() > shown.len() && !whole.ends_with(&shown)) {
        docket.unless_lag().add_at(
            "history.recent",
            format!("{}.history", sighting.path),
            "the most recent messages, oldest first",
            "other ones",
        );
    }
}
