//! A 1.0 reply or event as 0.3 writes it. JSON of the wrong shape stays as it is.

use a2a_tck_schemas::{Operation, model::TaskState};
use serde_json::{Value, json};

use super::{FILE_MEMBERS, Object, card, items, take};

/// The `result` of a call, or of one event of its stream.
pub(crate) fn result(operation: Operation, mut json: Value, ends_stream: bool) -> Value {
    match operation {
        Operation::SendMessage | Operation::SendStreamingMessage | Operation::SubscribeToTask => {
            event(json, ends_stream)
        }
        Operation::GetTask | Operation::CancelTask | Operation::ListTasks => {
            json.as_object_mut().into_iter().for_each(task);
            json
        }
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => {
            config(json)
        }
        Operation::ListTaskPushNotificationConfigs => {
            match json.as_object_mut().map(|page| take(page, "configs")) {
                Some(Some(Value::Array(configs))) => configs.into_iter().map(config).collect(),
                Some(other) => other.unwrap_or(json!([])),
                None => json,
            }
        }
        Operation::DeleteTaskPushNotificationConfig => Value::Null,
        Operation::GetExtendedAgentCard => card::alone(json),
    }
}

/// The payload without its wrapper, and with its `kind`.
pub(crate) fn event(mut json: Value, ends_stream: bool) -> Value {
    let keys = ["task", "message", "statusUpdate", "artifactUpdate"];
    let Some(key) = keys.into_iter().find(|key| json[key].is_object()) else {
        return json;
    };
    let mut json = json[key].take();
    if let Some(payload) = json.as_object_mut() {
        match key {
            "task" => task(payload),
            "message" => message(payload),
            "statusUpdate" => status_update(payload, ends_stream),
            _ => {
                set_kind(payload, "artifact-update");
                within(payload, "artifact", parts);
            }
        }
    }
    json
}

fn within(object: &mut Object, key: &str, translate: fn(&mut Object)) {
    if let Some(Value::Object(member)) = object.get_mut(key) {
        translate(member);
    }
}

fn each(object: &mut Object, key: &str, translate: fn(&mut Object)) {
    items(object, key)
        .filter_map(Value::as_object_mut)
        .for_each(translate);
}

fn set_kind(object: &mut Object, kind: &str) {
    object.insert("kind".to_owned(), kind.into());
}

/// Writes a member such as `TASK_STATE_INPUT_REQUIRED` as `input-required`.
fn enum_name(object: &mut Object, key: &str, prefix: &str) {
    if let Some(Value::String(name)) = object.get_mut(key)
        && let Some(bare) = name.strip_prefix(prefix)
    {
        *name = bare
            .to_lowercase()
            .replace('_', "-")
            .replace("unspecified", "unknown");
    }
}

fn task(task: &mut Object) {
    set_kind(task, "task");
    within(task, "status", status);
    each(task, "history", message);
    each(task, "artifacts", parts);
}

fn status(status: &mut Object) {
    enum_name(status, "state", "TASK_STATE_");
    within(status, "message", message);
}

fn status_update(update: &mut Object, ends_stream: bool) {
    let state = update
        .get("status")
        .and_then(|status| status["state"].as_str());
    let ends_task = state
        .and_then(TaskState::from_str_name)
        .is_some_and(TaskState::is_terminal);
    update.insert("final".to_owned(), json!(ends_stream || ends_task));
    set_kind(update, "status-update");
    within(update, "status", status);
}

fn message(message: &mut Object) {
    set_kind(message, "message");
    enum_name(message, "role", "ROLE_");
    parts(message);
}

fn parts(parent: &mut Object) {
    each(parent, "parts", part);
}

/// Only a file has a name and a media type in 0.3, and data is always an object.
fn part(part: &mut Object) {
    let members = FILE_MEMBERS
        .iter()
        .filter_map(|(new, old)| Some(((*old).to_owned(), take(part, new)?)));
    let file: Object = members.collect();
    if file.contains_key("bytes") || file.contains_key("uri") {
        set_kind(part, "file");
        part.insert("file".to_owned(), file.into());
    } else if let Some(data) = part.get_mut("data") {
        if !data.is_object() {
            *data = Object::from_iter([("value".to_owned(), data.take())]).into();
        }
        set_kind(part, "data");
    } else if part.contains_key("text") {
        set_kind(part, "text");
    }
}

fn config(json: Value) -> Value {
    let Value::Object(mut config) = json else {
        return json;
    };
    config.remove("tenant");
    within(&mut config, "authentication", |authentication| {
        let schemes = Vec::from_iter(take(authentication, "scheme"));
        authentication.insert("schemes".to_owned(), schemes.into());
    });
    let mut outer = Object::from_iter(config.remove_entry("taskId"));
    outer.insert("pushNotificationConfig".to_owned(), config.into());
    outer.into()
}
