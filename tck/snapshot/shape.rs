//! What is left of a reply when a model's words are taken out of it.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

/// The members whose values an agent makes up.
const CONTENT: [&str; 9] = [
    "bytes",
    "uri",
    "text",
    "raw",
    "url",
    "data",
    "filename",
    "name",
    "description",
];

/// Replaces the content of parts and artifacts by its type. Metadata keeps its keys.
pub(super) fn drop_content(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_content),
        Value::Object(members) => {
            for (key, member) in members {
                match key.as_str() {
                    "metadata" => keep_only_keys(member),
                    "parts" | "artifacts" | "artifact" | "file" => drop_own_content(member),
                    _ => drop_content(member),
                }
            }
        }
        _ => {}
    }
}

fn drop_own_content(holder: &mut Value) {
    if let Value::Array(holders) = holder {
        return holders.iter_mut().for_each(drop_own_content);
    }
    for key in CONTENT {
        holder.get_mut(key).into_iter().for_each(name_type);
    }
    drop_content(holder);
}

fn keep_only_keys(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(keep_only_keys),
        Value::Object(members) => members.values_mut().for_each(keep_only_keys),
        scalar => name_type(scalar),
    }
}

fn name_type(value: &mut Value) {
    *value = json!(match value {
        Value::Null => return,
        Value::Bool(_) => "<boolean>",
        Value::Number(_) => "<number>",
        Value::String(_) => "<string>",
        Value::Array(_) => "<array>",
        Value::Object(_) => "<object>",
    });
}

/// Keeps the first of the equal items of each list.
pub(super) fn fold_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(fold_lists);
            let mut seen = HashSet::new();
            items.retain(|item| seen.insert(item.to_string()));
        }
        Value::Object(members) => members.values_mut().for_each(fold_lists),
        _ => {}
    }
}

/// The kind and state of an update, which it shares with those that it is folded into.
pub(super) fn kind_of_update(event: &Value) -> Option<String> {
    let payload = event.get("result").unwrap_or(event);
    if payload.get("artifactUpdate").is_some() || payload["kind"] == "artifact-update" {
        return Some("artifactUpdate".to_owned());
    }
    let bare = (payload["kind"] == "status-update").then_some(payload);
    Some(payload.get("statusUpdate").or(bare)?["status"]["state"].to_string())
}

/// Adds a later update to the first of its kind, so that the result has the fields of both.
pub(super) fn absorb(first: &mut Value, later: Value) {
    match (first, later) {
        (Value::Object(first), Value::Object(later)) => absorb_members(first, later),
        (Value::Array(first), Value::Array(later)) => {
            for item in later {
                if !first.contains(&item) {
                    first.push(item);
                }
            }
        }
        (first, later) => *first = later,
    }
}

fn absorb_members(first: &mut Map<String, Value>, later: Map<String, Value>) {
    // It tells only that there was more than one chunk.
    for (key, member) in later.into_iter().filter(|(key, _)| key != "append") {
        absorb(first.entry(key).or_insert(Value::Null), member);
    }
}
