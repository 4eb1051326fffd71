//! What is left of a reply when a model's words and choices are taken out of it.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use regex::Regex;
use serde_json::{Map, Value, json};

/// The members of a part or an artifact whose values an agent makes up.
const CONTENT: [&str; 8] = [
    "bytes",
    "uri",
    "text",
    "raw",
    "url",
    "filename",
    "name",
    "description",
];
const ID_KEY: &str = "<id>";

/// Replaces the content of parts and artifacts by its type. Data and metadata keep their keys.
pub(super) fn drop_content(value: &mut Value) {
    drop_within(value, false);
}

fn drop_within(value: &mut Value, holds_content: bool) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| drop_within(item, holds_content)),
        Value::Object(members) => {
            drop_agent_history(members);
            for (key, member) in members {
                match key.as_str() {
                    "metadata" => keep_only_keys(member),
                    "data" if holds_content => keep_only_keys(member),
                    key if holds_content && CONTENT.contains(&key) => name_type(member),
                    key => drop_within(
                        member,
                        matches!(key, "parts" | "artifacts" | "artifact" | "file"),
                    ),
                }
            }
        }
        _ => {}
    }
}

/// Progress messages pile up in a history, where nothing tells them from the agent's others.
fn drop_agent_history(task: &mut Map<String, Value>) {
    if let Some(Value::Array(history)) = task.get_mut("history") {
        history.retain(|message| !matches!(message["role"].as_str(), Some("ROLE_AGENT" | "agent")));
        if history.is_empty() {
            task.remove("history");
        }
    }
}

/// The objects of a list become one with the fields of all, and so do members whose keys are ids.
fn keep_only_keys(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(keep_only_keys);
            merge_items(items);
        }
        Value::Object(members) => {
            for (key, mut member) in std::mem::take(members) {
                let key = without_ids(&key, &member);
                keep_only_keys(&mut member);
                merge_types(members.entry(key).or_insert(Value::Null), member);
            }
        }
        scalar => name_type(scalar),
    }
}

fn merge_items(items: &mut Vec<Value>) {
    let mut merged = [Value::Null, Value::Null];
    for item in items.extract_if(.., |item| item.is_object() || item.is_array()) {
        merge_types(&mut merged[usize::from(item.is_array())], item);
    }
    items.extend(merged.into_iter().filter(|item| !item.is_null()));
    items.sort_by_cached_key(Value::to_string);
    items.dedup();
}

/// Joins the types of two values, with the same result in either order.
fn merge_types(one: &mut Value, other: Value) {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            for (key, member) in other {
                merge_types(one.entry(key).or_insert(Value::Null), member);
            }
        }
        (Value::Array(one), Value::Array(other)) => {
            one.extend(other);
            merge_items(one);
        }
        (Value::String(one), Value::String(other)) => {
            let names = BTreeSet::from_iter(one.split(" or ").chain(other.split(" or ")));
            *one = Vec::from_iter(names).join(" or ");
        }
        (one, other) => {
            let detail = |value: &Value| (value.is_object(), value.is_array(), !value.is_null());
            if detail(&other) > detail(one) {
                *one = other;
            }
        }
    }
}

/// A key, or a placeholder if it is an id. A counter in it, as in `call_7`, is replaced alone.
fn without_ids(key: &str, member: &Value) -> String {
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(^|[^[:alnum:]])[0-9]+(?:[-:.T][0-9]+)*Z?\b").expect("the pattern is valid")
    });
    let mut fields = member.as_object().into_iter().flatten();
    let is_own_id = fields.any(|(name, value)| value == key && name.to_lowercase().ends_with("id"));
    if is_own_id
        || key
            .split(|c: char| !c.is_ascii_alphanumeric())
            .any(looks_random)
    {
        return ID_KEY.to_owned();
    }
    NUMBERS
        .replace_all(key, format!("${{1}}{ID_KEY}"))
        .into_owned()
}

/// Whether letters and digits look generated. `sha256Hash` and `oauth2ClientCredentials` do not.
fn looks_random(word: &str) -> bool {
    let count = |is_it: fn(&u8) -> bool| word.bytes().filter(is_it).count();
    let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
    let numbers = word
        .split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty());
    let is_hex = digits > 0 && count(u8::is_ascii_hexdigit) == word.len();
    let is_mixed = capitals < word.len() && 4 * (digits + capitals) >= word.len();
    (word.len() >= 6 && (is_hex || digits >= 5 || numbers.count() > 1))
        || (word.len() >= 16 && is_mixed)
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

/// Keeps the first of the equal items of each list. The order of parts and artifacts is a model's
/// choice, so those are sorted.
pub(super) fn fold_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(fold_lists);
            let mut seen = HashSet::new();
            items.retain(|item| seen.insert(item.to_string()));
        }
        Value::Object(members) => {
            for (key, member) in members {
                fold_lists(member);
                if let ("parts" | "artifacts", Value::Array(items)) = (key.as_str(), member) {
                    items.sort_by_cached_key(Value::to_string);
                }
            }
        }
        _ => {}
    }
}

fn payload(event: &Value) -> &Value {
    event.get("result").unwrap_or(event)
}

/// The status in a status update of either version.
fn updated_status(event: &Value) -> Option<&Value> {
    let payload = payload(event);
    let bare = (payload["kind"] == "status-update").then_some(payload);
    Some(&payload.get("statusUpdate").or(bare)?["status"])
}

/// Whether it is a message of a working task. An agent may send any number of those, or none.
pub(super) fn is_progress(event: &Value) -> bool {
    updated_status(event).is_some_and(|status| {
        matches!(
            status["state"].as_str(),
            Some("TASK_STATE_WORKING" | "working")
        ) && status["message"].is_object()
    })
}

/// The kind and state of an update, which it shares with those that it is folded into.
pub(super) fn kind_of_update(event: &Value) -> Option<String> {
    let payload = payload(event);
    if payload.get("artifactUpdate").is_some() || payload["kind"] == "artifact-update" {
        return Some("artifactUpdate".to_owned());
    }
    Some(updated_status(event)?["state"].to_string())
}

/// Adds a later update to the first of its kind, so that the result has the fields of both.
pub(super) fn absorb(first: &mut Value, later: Value) {
    match (first, later) {
        (Value::Object(first), Value::Object(later)) => {
            for (key, member) in later {
                match key.as_str() {
                    // It tells only that there was more than one chunk.
                    "append" => {}
                    "metadata" => merge_types(first.entry(key).or_insert(Value::Null), member),
                    _ => absorb(first.entry(key).or_insert(Value::Null), member),
                }
            }
        }
        (Value::Array(first), Value::Array(later)) => first.extend(later),
        (first, later) => *first = later,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_among_keys_are_told_from_field_names() {
        let key = |key| without_ids(key, &Value::Null);
        for id in [
            "17",
            "2026-01-02",
            "a3f9c2e1",
            "adk-0b0e7a52-6f0c-4d8e-9c53-1f6a8b7c2d90",
            "call_QwErTyUiOpAsDfGhJkLzXcVb",
            "01ARZ3NDEKTSV4RRFFQ69G5FAV",
            "V1StGXR8_Z5jdHi6B-myT",
        ] {
            assert_eq!(key(id), ID_KEY, "{id}");
        }
        for name in [
            "total",
            "facade",
            "line1",
            "sha256Hash",
            "oauth2ClientCredentials",
            "AUTHENTICATIONERROR",
        ] {
            assert_eq!(key(name), name);
        }
        assert_eq!(key("call_7"), "call_<id>");
        assert_eq!(without_ids("xk", &json!({ "orderId": "xk" })), ID_KEY);
    }
}
