//! A reply against the request that it answers.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Sink, card, history, list, object, signature};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, field},
    },
    traffic::{Exchange, Transcript},
};

pub(super) fn check_form(
    exchange: &Exchange,
    operation: Operation,
    result: &Value,
    transcript: &Transcript,
    sink: &mut Sink,
) {
    match operation {
        Operation::DeleteTaskPushNotificationConfig => {}
        Operation::ListTasks if result["tasks"].is_array() => {
            // A task that the scenario did not make may hold anything.
            let frame = result.as_object().into_iter().flatten();
            let frame = frame.map(|(key, value)| {
                (
                    key.clone(),
                    if key == "tasks" {
                        json!([])
                    } else {
                        value.clone()
                    },
                )
            });
            sink.validate(
                exchange.binding,
                &operation.response(),
                &Value::Object(frame.collect()),
                "$",
            );
            let model = Operation::GetTask.response();
            for (index, listed) in items(&result["tasks"]).iter().enumerate() {
                if task::id(listed).is_some_and(|id| transcript.owns(id)) {
                    object::check(exchange, &model, listed, &format!("$.tasks[{index}]"), sink);
                }
            }
        }
        _ => object::check(exchange, &operation.response(), result, "$", sink),
    }
}

pub(super) fn check_content(
    exchange: &Exchange,
    operation: Operation,
    result: &Value,
    sink: &mut Sink,
) {
    let params = &exchange.request.params;
    match operation {
        Operation::SendMessage => {
            let Some(event) = Event::of(result) else {
                return;
            };
            check_answer(exchange, event, sink);
            if matches!(event, Event::Task(task) if Phase::of(task) == Phase::Active)
                && !exchange.request.returns_immediately()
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
            history::check_length(&params["historyLength"], result, "$", sink);
        }
        Operation::ListTasks => list::check(exchange, result, sink),
        Operation::GetExtendedAgentCard => {
            card::check_content(result, sink);
            signature::check(result, None, sink);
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

/// The first answer to a message, whether as a reply or as a stream's first event.
pub(super) fn check_answer(exchange: &Exchange, answer: Event, sink: &mut Sink) {
    let (sent, body) = (&exchange.request.params["message"], answer.body());
    let root = format!("$.{}", answer.kind());
    if !exchange.is_invalid() {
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
            if !exchange.is_invalid() {
                expect_same(
                    "send.same-task",
                    "$.task.id",
                    field(sent, "taskId"),
                    task::id(task),
                    sink,
                );
            }
            history::check_length(
                &exchange.request.params["configuration"]["historyLength"],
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
