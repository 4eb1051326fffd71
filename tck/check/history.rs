//! A task's history: how much of it a reply shows, and which part (3.2.4).

use std::collections::HashMap;

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{Sink, observation::TaskObservation};
use crate::protocol::{
    json::{integer, items},
    task::field,
};

pub(super) fn check_length(requested: &Value, task: &Value, root: &str, sink: &mut Sink) {
    let Some(most) = integer(requested).and_then(|it| usize::try_from(it).ok()) else {
        return;
    };
    let length = items(&task["history"]).len();
    if length > most {
        let expected = format!("at most {most} messages, as historyLength asked");
        sink.add_at(
            "history.bound",
            format!("{root}.history"),
            expected,
            length.to_string(),
        );
    } else if most == 0 && task["history"].is_array() {
        sink.add_at(
            "history.omitted",
            format!("{root}.history"),
            "no such field at historyLength 0",
            "an empty array",
        );
    }
}

/// The agent's messages that say different things have different ids.
pub(super) fn check_ids(history: &[Value], path: &str, sink: &mut Sink) {
    let mut said = HashMap::new();
    for (index, message) in history.iter().enumerate() {
        let Some(id) = field(message, "messageId").filter(|_| message["role"] == "ROLE_AGENT")
        else {
            continue;
        };
        if *said.entry(id).or_insert(&message["parts"]) != &message["parts"] {
            let path = format!("{path}.history[{index}].messageId");
            let expected = "an id that no other message of the task has";
            sink.add_at("message.own-id", path, expected, format!("{id:?} again"));
        }
    }
}

/// A shortened history is the end of the whole one, in its order.
pub(super) fn check_recency(
    observation: &TaskObservation,
    life: &[TaskObservation],
    sink: &mut Sink,
) {
    let is_whole =
        |it: &&TaskObservation| it.operation == Operation::GetTask && it.history_limit().is_none();
    let whole = life.iter().rfind(is_whole);
    let Some(whole) = whole.filter(|_| observation.history_limit().is_some()) else {
        return;
    };
    let (all, shown) = (message_ids(&whole.task), message_ids(&observation.task));
    let is_recent = match observation.is_read() && observation.is_finished() && whole.is_finished()
    {
        true => all.len() <= shown.len() || all.ends_with(&shown),
        // The whole one may have grown since.
        false => reaches(&all, &shown, latest_taken(observation, life)),
    };
    if !is_recent {
        let path = format!("{}.history", observation.path);
        let expected = "the most recent messages, oldest first";
        sink.add_at("history.recent", path, expected, "other ones");
    }
}

fn message_ids(task: &Value) -> Vec<&Value> {
    let history = items(&task["history"]).iter();
    history.map(|message| &message["messageId"]).collect()
}

/// The id of the latest message that the agent had dealt with by the time of a observation.
fn latest_taken<'t>(observation: &TaskObservation, life: &'t [TaskObservation]) -> Option<&'t str> {
    let is_dealt_with = |it: &&TaskObservation| {
        it.operation == Operation::SendMessage
            && !it.exchange.request.returns_immediately()
            && (it.index == observation.index || it.seen < observation.exchange.started)
    };
    life.iter()
        .rfind(is_dealt_with)?
        .exchange
        .request
        .message_id()
}

/// Whether the shown messages are in order and get as far as `latest`, as far as `all` tells.
fn reaches(all: &[&Value], shown: &[&Value], latest: Option<&str>) -> bool {
    let place_of = |id: &Value| all.iter().rposition(|it| *it == id);
    let places: Option<Vec<_>> = shown.iter().rev().take(2).map(|id| place_of(id)).collect();
    let latest = latest.and_then(|id| place_of(&id.into()));
    match places.as_deref() {
        Some([last, before]) if last < before => false,
        Some([last, ..]) => latest.is_none_or(|it| *last >= it),
        _ => true,
    }
}
