//! The artifacts that were delivered, against those that were stored.

use std::collections::HashMap;

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Sink, observation::TaskObservation};
use crate::protocol::{
    json::{self, items},
    task::{self, Phase, field},
};

fn artifacts_by_id(task: &Value) -> HashMap<&str, &Value> {
    items(&task["artifacts"])
        .iter()
        .rev()
        .filter_map(|it| Some((field(it, "artifactId")?, it)))
        .collect()
}

pub(super) fn check_artifacts(
    earlier: &TaskObservation,
    stored: &TaskObservation,
    sink: &mut Sink,
) {
    let (before, now) = (
        artifacts_by_id(&earlier.task),
        artifacts_by_id(&stored.task),
    );
    let (source, path) = (earlier.operation, format!("{}.artifacts", stored.path));

    for id in items(&earlier.task["artifacts"])
        .iter()
        .filter_map(|it| field(it, "artifactId"))
    {
        match now.get(id) {
            // An earlier read may have lagged, so a later one only has to keep what it showed.
            Some(_) if earlier.is_read() => {}
            Some(artifact) => check_content(
                earlier,
                &before[id]["parts"],
                &artifact["parts"],
                &path,
                sink,
            ),
            None => report_loss(id, earlier, stored, sink),
        }
    }
    // A task may still be writing its output when a cancel overtakes it.
    let is_whole = !earlier.is_read() && task::state(&earlier.task) != "TASK_STATE_CANCELED";
    if let Some(id) = now
        .keys()
        .filter(|id| is_whole && !before.contains_key(*id))
        .min()
    {
        let rule = match source {
            Operation::SendMessage => "send.blocking-artifacts",
            _ => "task.artifact-content",
        };
        sink.add_at(
            rule,
            &path,
            format!("the same artifacts as {source} delivered"),
            format!("also {id:?}, which it left out"),
        );
    }
}

/// What was delivered on the way to a pause is still there when the task has completed.
pub(super) fn check_artifacts_kept(
    stored: &TaskObservation,
    life: &[TaskObservation],
    sink: &mut Sink,
) {
    if stored.operation != Operation::GetTask || task::state(&stored.task) != "TASK_STATE_COMPLETED"
    {
        return;
    }
    let now = artifacts_by_id(&stored.task);
    let is_paused_send = |it: &&TaskObservation| {
        it.operation.sends_message() && Phase::of(&it.task) == Phase::Interrupted
    };
    for earlier in life.iter().filter(is_paused_send) {
        let delivered = artifacts_by_id(&earlier.task).into_keys();
        if let Some(id) = delivered.filter(|id| !now.contains_key(id)).min() {
            report_loss(id, earlier, stored, sink);
        }
    }
}

fn report_loss(id: &str, earlier: &TaskObservation, stored: &TaskObservation, sink: &mut Sink) {
    let rule = match stored.operation {
        Operation::ListTasks => "list.artifacts-included",
        // A draft that only a reply showed may have been withdrawn.
        _ if !earlier.is_finished() && !earlier.operation.streams() => "task.artifact-content",
        _ => "task.artifacts-kept",
    };
    let path = format!("{}.artifacts", stored.path);
    let expected = format!("the artifact {id:?}, which {} delivered", earlier.operation);
    sink.add_at(rule, path, expected, "a finished task without it");
}

fn check_content(
    earlier: &TaskObservation,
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
    if earlier.operation.streams()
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
        let expected = format!(
            "what {} delivered, {}",
            earlier.operation,
            json::quote_or_nothing(one)
        );
        sink.add_at(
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
    let file = |name: &str, content: Value| {
        let (filename, media_type) = (field(part, "filename"), field(part, "mediaType"));
        json!({ name: content, "filename": filename, "mediaType": media_type })
    };
    match (member, part["raw"].as_str()) {
        (Some("raw"), Some(bytes)) => file("raw", json::plain_base64(bytes).into()),
        (Some("url"), _) => file("url", part["url"].clone()),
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
