//! The differences between protocol 0.3 and 1.0.
//!
//! Scenarios and checks speak the shape of 1.0. On its way to a 0.3 agent a request is *lowered*,
//! and whatever arrives in 0.3 is *lifted*. Both only rename and move what they recognise. A wrong
//! value stays wrong, and the schema is checked on the JSON as it was on the wire.

pub(crate) mod lift;
pub(crate) mod lower;
pub(crate) mod path;
#[cfg(test)]
mod tests;

use a2a_tck_schemas::{Operation, Version};
use serde_json::Value;

use crate::protocol::card::SCHEME_KINDS;

/// Pairs of a name in 1.0 and the same name in 0.3.
type Names = [(&'static str, &'static str)];

const ROLES: &Names = &[("ROLE_USER", "user"), ("ROLE_AGENT", "agent")];

const STATES: &Names = &[
    ("TASK_STATE_SUBMITTED", "submitted"),
    ("TASK_STATE_WORKING", "working"),
    ("TASK_STATE_INPUT_REQUIRED", "input-required"),
    ("TASK_STATE_AUTH_REQUIRED", "auth-required"),
    ("TASK_STATE_COMPLETED", "completed"),
    ("TASK_STATE_CANCELED", "canceled"),
    ("TASK_STATE_FAILED", "failed"),
    ("TASK_STATE_REJECTED", "rejected"),
    ("TASK_STATE_UNSPECIFIED", "unknown"),
];

/// The member of a `StreamResponse`, and the `kind` that stands for it.
const EVENTS: &Names = &[
    ("task", "task"),
    ("message", "message"),
    ("statusUpdate", "status-update"),
    ("artifactUpdate", "artifact-update"),
];

/// The fields of a part that 0.3 has inside its `file`.
const FILE_FIELDS: &Names = &[
    ("raw", "bytes"),
    ("url", "uri"),
    ("mediaType", "mimeType"),
    ("filename", "name"),
];

/// A message with 0.3's names for the states, roles, events and operations that it mentions.
pub(crate) fn with_names_of_0_3(text: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphabetic() || c == '_';
    let rename = |piece: &str| {
        let name = piece.trim_end_matches(|c| !is_in_name(c));
        let method = || name.parse::<Operation>().ok()?.method_in(Version::V0_3);
        let mut tables = [STATES, ROLES, EVENTS].into_iter();
        let old = tables
            .find_map(|names| old_name(names, name))
            .or_else(method);
        piece.replacen(name, old.unwrap_or(name), 1)
    };
    text.split_inclusive(|c| !is_in_name(c))
        .map(rename)
        .collect()
}

fn new_name(names: &Names, old: &str) -> Option<&'static str> {
    names.iter().find(|pair| pair.1 == old).map(|pair| pair.0)
}

fn old_name(names: &Names, new: &str) -> Option<&'static str> {
    names.iter().find(|pair| pair.0 == new).map(|pair| pair.1)
}

/// Takes a member out of a value, if that is an object and has it.
fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.remove(key)
}

/// Sets a member of a value, if that is an object.
fn insert(object: &mut Value, key: &str, member: impl Into<Value>) {
    if let Some(members) = object.as_object_mut() {
        members.insert(key.to_owned(), member.into());
    }
}

fn rename(object: &mut Value, from: &str, to: &str) {
    if let Some(member) = remove(object, from) {
        insert(object, to, member);
    }
}

/// The items of a member, if that is a list.
fn items_of<'v>(object: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> {
    let items = object.get_mut(key).and_then(Value::as_array_mut);
    items.into_iter().flatten()
}
