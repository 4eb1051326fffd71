//! What holds of tasks, messages and parts wherever they appear, beyond their schema.

use std::collections::HashSet;

use a2a_tck_schemas::Operation;
use prost_reflect::MessageDescriptor;
use serde_json::Value;

use super::{Sink, call::Call, history, schema};
use crate::protocol::{
    json::{items, keys, quote},
    model,
    task::field,
};

/// Checks a result of the operation: its schema as it was on the wire, and then each object in it.
pub(super) fn check(
    call: &Call,
    operation: Operation,
    value: &Value,
    on_the_wire: &Value,
    root: &str,
    sink: &mut Sink,
) {
    for mut error in schema::result_errors(call.binding, call.version, operation, on_the_wire, root)
    {
        if repeats_a_flaw_of_the_request(call, &error.path) {
            error.rule = "input.invalid-output";
        }
        error.report(sink);
    }
    model::visit(
        &operation.response(),
        value,
        root,
        &mut |message, path, object| {
            if let Some(kind) = object.get("kind").filter(|it| it.is_string()) {
                sink.add_at(
                    "schema.legacy-kind",
                    format!("{path}.kind"),
                    "no `kind` field",
                    quote(kind),
                );
            }
            match message.name() {
                "Task" => check_task(object, path, sink),
                "TaskStatus" => check_status(object, path, sink),
                "Part" => check_part(call, message, object, path, sink),
                _ => {}
            }
        },
    );
}

/// Invalid output that was made from invalid input has another fix: to validate the input.
fn repeats_a_flaw_of_the_request(call: &Call, path: &str) -> bool {
    let (Some(operation), false) = (call.operation(), call.is_valid) else {
        return false;
    };
    let flaws = schema::request_errors(call, operation, &call.request.params);
    // The output's flaw may lie within the field that was wrong as a whole.
    let last_two = || path.rsplit('.').take(2);
    let mut wrong_fields = flaws.iter().filter_map(|flaw| flaw.path.rsplit('.').next());
    wrong_fields.any(|wrong| last_two().any(|name| name == wrong))
}

fn check_task(task: &Value, path: &str, sink: &mut Sink) {
    let list = |name| items(&task[name]);
    history::check_ids(list("history"), path, sink);
    let mut ids = HashSet::new();
    for (index, artifact) in list("artifacts").iter().enumerate() {
        if let Some(id) = field(artifact, "artifactId").filter(|id| !ids.insert(*id)) {
            let path = format!("{path}.artifacts[{index}].artifactId");
            sink.add_at(
                "artifact.unique-id",
                path,
                "an id that no other artifact of the task has",
                format!("{id:?} again"),
            );
        }
    }
    if let Some(message) = task.get("status").map(|status| &status["message"]) {
        let ids = [
            ("taskId", task.get("id")),
            ("contextId", task.get("contextId")),
        ];
        check_belonging(message, &format!("{path}.status.message"), ids, sink);
    }
}

/// A status message names its own task and context, or none.
pub(super) fn check_belonging(
    message: &Value,
    path: &str,
    ids: [(&str, Option<&Value>); 2],
    sink: &mut Sink,
) {
    for (name, owner) in ids {
        let owner = owner.and_then(Value::as_str).filter(|it| !it.is_empty());
        if let (Some(owner), Some(named)) = (owner, field(message, name))
            && owner != named
        {
            sink.add_at(
                "message.belongs",
                format!("{path}.{name}"),
                format!("the task's own, {owner:?}"),
                format!("{named:?}"),
            );
        }
    }
}

fn check_status(status: &Value, path: &str, sink: &mut Sink) {
    let message = status.get("message").filter(|it| it.is_object());
    if message.is_none()
        && status
            .get("state")
            .is_some_and(|it| it == "TASK_STATE_AUTH_REQUIRED")
    {
        sink.add_at(
            "auth-required.message",
            format!("{path}.message"),
            "a message that says what to authorize",
            "nothing",
        );
    }
    // An agent may show the client's own message beside the state that it led to.
    let is_answer = status
        .get("state")
        .is_some_and(|it| it != "TASK_STATE_SUBMITTED" && it != "TASK_STATE_WORKING");
    if let Some(message) = message.filter(|_| is_answer) {
        check_agent_message(message, &format!("{path}.message"), sink);
    }
}

pub(super) fn check_agent_message(message: &Value, path: &str, sink: &mut Sink) {
    if message["role"] == "ROLE_USER" {
        sink.add_at(
            "message.role",
            format!("{path}.role"),
            "ROLE_AGENT",
            "ROLE_USER",
        );
    }
    if field(message, "contextId").is_none() && message.get("context_id").is_none() {
        sink.add_at(
            "message.context",
            format!("{path}.contextId"),
            "the id of the message's context",
            "nothing",
        );
    }
}

/// An unknown key is legal, unless it is one that the request had inside `metadata`.
fn check_part(call: &Call, model: &MessageDescriptor, part: &Value, path: &str, sink: &mut Sink) {
    let sent = items(&call.request.params["message"]["parts"]);
    let was_metadata = |key: &&String| sent.iter().any(|it| it["metadata"].get(key).is_some());
    if let Some(key) = keys(part)
        .filter(was_metadata)
        .find(|key| model.get_field_by_json_name(key).is_none())
    {
        sink.add_at(
            "part.metadata",
            format!("{path}.{key}"),
            "this key inside `metadata`",
            "it on the part itself",
        );
    }
}
