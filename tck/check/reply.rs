//! A reply against the request that it answers.

use a2a_tck_schemas::Operation;
use http::{Method, header::CACHE_CONTROL};
use serde_json::{Value, json};

use super::{Sink, call::Call, card, history, list, object, signature};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, field},
    },
    traffic::Decoded,
};

pub(super) fn check_form(
    call: &Call,
    operation: Operation,
    result: &Value,
    is_checked: impl Fn(&str) -> bool,
    sink: &mut Sink,
) {
    match operation {
        Operation::DeleteTaskPushNotificationConfig => {}
        Operation::ListTasks if result["tasks"].is_array() => {
            // A task that the scenario did not make may hold anything.
            let others = result
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "tasks");
            let mut page = Value::from_iter(others.map(|(key, value)| (key, value.clone())));
            page["tasks"] = json!([]);
            object::check(call, operation, &page, &page, "$", sink);
            for (index, listed) in items(&result["tasks"]).iter().enumerate() {
                if task::id(listed).is_some_and(&is_checked) {
                    let root = format!("$.tasks[{index}]");
                    object::check(call, Operation::GetTask, listed, listed, &root, sink);
                }
            }
        }
        _ => {
            let on_the_wire = call.reply.as_ref().and_then(Decoded::wire_result);
            object::check(
                call,
                operation,
                result,
                on_the_wire.unwrap_or(result),
                "$",
                sink,
            );
        }
    }
}

pub(super) fn check_content(call: &Call, operation: Operation, result: &Value, sink: &mut Sink) {
    let params = &call.request.params;
    match operation {
        Operation::SendMessage => {
            let Some(event) = Event::of(result) else {
                return;
            };
            check_answer(call, event, sink);
            if matches!(event, Event::Task(task) if Phase::of(task) == Phase::Active)
                && call.is_blocking_send()
            {
                let expected = "a terminal or interrupted state, since the send was blocking";
                sink.add_at(
                    "send.blocking",
                    "$.task.status.state",
                    expected,
                    task::state(event.body()),
                );
            }
        }
        Operation::GetTask | Operation::CancelTask => {
            expect_same(
                "task.requested-id",
                "$.id",
                field(params, "id"),
                task::id(result),
                sink,
            );
            history::check_length(call.version, &params["historyLength"], result, "$", sink);
        }
        Operation::ListTasks => list::check(call, result, sink),
        Operation::GetExtendedAgentCard => {
            card::check_content(result, call.version, sink);
            check_caching(call, sink);
            signature::check(result, call.version, None, sink);
        }
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => {
            if result.is_object() && field(result, "id").is_none() {
                sink.add_at("push.config-id", "$.id", "the config's id", "nothing");
            }
            expect_same(
                "push.config-kept",
                "$.taskId",
                field(params, "taskId"),
                field(result, "taskId"),
                sink,
            );
            expect_same(
                "push.config-kept",
                "$.url",
                field(params, "url"),
                field(result, "url"),
                sink,
            );
            if operation == Operation::GetTaskPushNotificationConfig {
                expect_same(
                    "push.config-kept",
                    "$.id",
                    field(params, "id"),
                    field(result, "id"),
                    sink,
                );
            }
        }
        Operation::ListTaskPushNotificationConfigs => {
            for (index, config) in items(&result["configs"]).iter().enumerate() {
                let path = format!("$.configs[{index}].taskId");
                expect_same(
                    "push.config-kept",
                    &path,
                    field(params, "taskId"),
                    field(config, "taskId"),
                    sink,
                );
            }
        }
        _ => {}
    }
}

/// A shared cache that keeps the extended card may hand it to strangers. Many ignore `Vary`.
fn check_caching(call: &Call, sink: &mut Sink) {
    let headers = call
        .response
        .iter()
        .flat_map(|it| it.headers.get_all(CACHE_CONTROL));
    let value = Vec::from_iter(headers.filter_map(|it| it.to_str().ok())).join(", ");
    let has = |names: &[&str]| {
        let mut directives = value.split(',').filter_map(|it| it.split('=').next());
        directives.any(|it| names.contains(&&*it.trim().to_ascii_lowercase()))
    };
    if call.request.method == Method::GET
        && has(&["public", "s-maxage"])
        && !has(&["private", "no-store", "no-cache"])
    {
        sink.add(
            "extended-card.caching",
            "`private` or `no-store`",
            format!("Cache-Control: {value}"),
        );
    }
}

/// The first answer to a message, whether as a reply or as a stream's first event.
pub(super) fn check_answer(call: &Call, answer: Event, sink: &mut Sink) {
    let (sent, body) = (&call.request.params["message"], answer.body());
    let root = format!("$.{}", answer.kind());
    if call.is_valid {
        expect_same(
            "context.kept",
            &format!("{root}.contextId"),
            field(sent, "contextId"),
            field(body, "contextId"),
            sink,
        );
    }
    match answer {
        Event::Task(task) => {
            if call.is_valid {
                expect_same(
                    "send.same-task",
                    "$.task.id",
                    field(sent, "taskId"),
                    task::id(task),
                    sink,
                );
            }
            history::check_length(
                call.version,
                &call.request.params["configuration"]["historyLength"],
                task,
                &root,
                sink,
            );
        }
        Event::Message(message) => {
            object::check_agent_message(message, &root, sink);
            if field(message, "messageId").is_some() && message["messageId"] == sent["messageId"] {
                sink.add_at(
                    "message.own-id",
                    "$.message.messageId",
                    "an id of the agent's own",
                    "the id of the request's message",
                );
            }
        }
        Event::Status(_) | Event::Artifact(_) => {}
    }
}

/// Where both sides have a value, it is the same.
pub(super) fn expect_same(
    rule: &str,
    path: &str,
    expected: Option<&str>,
    actual: Option<&str>,
    sink: &mut Sink,
) {
    if let (Some(expected), Some(actual)) = (expected, actual)
        && expected != actual
    {
        sink.add_at(rule, path, format!("{expected:?}"), format!("{actual:?}"));
    }
}
