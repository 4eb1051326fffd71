//! A reply against the request that it answers.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Docket, card, history, list, object, signature};
use crate::{
    exchange::Exchange,
    json::items,
    task::{self, Event, Phase, field},
    transcript::Transcript,
};

pub(super) fn judge_form(
    exchange: &Exchange,
    operation: Operation,
    result: &Value,
    transcript: &Transcript,
    docket: &mut Docket,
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
            docket.validate(
                exchange.binding,
                &operation.response(),
                &Value::Object(frame.collect()),
                "$",
            );
            let model = Operation::GetTask.response();
            for (index, listed) in items(&result["tasks"]).iter().enumerate() {
                if task::id(listed).is_some_and(|id| transcript.owns(id)) {
                    object::judge(
                        exchange,
                        &model,
                        listed,
                        &format!("$.tasks[{index}]"),
                        docket,
                    );
                }
            }
        }
        _ => object::judge(exchange, &operation.response(), result, "$", docket),
    }
}

pub(super) fn judge_content(
    exchange: &Exchange,
    operation: Operation,
    result: &Value,
    docket: &mut Docket,
) {
    let params = &exchange.request.params;
    match operation {
        Operation::SendMessage => {
            let Some(event) = Event::of(result) else {
                return;
            };
            judge_answer(exchange, event, docket);
            if matches!(event, Event::Task(task) if Phase::of(task) == Phase::Active)
                && !exchange.request.returns_immediately()
            {
                let expected = "a terminal or interrupted state, since the send was blocking";
                docket.add_at(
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
                docket,
            );
            history::judge_length(&params["historyLength"], result, "$", docket);
        }
        Operation::ListTasks => list::judge(exchange, result, docket),
        Operation::GetExtendedAgentCard => {
            card::judge_content(result, docket);
            signature::judge(result, None, docket);
        }
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => {
            if result.is_object() && field(result, "id").is_none() {
                docket.add_at("push.config-id", "$.id", "the config's id", "nothing");
            }
            expect_same(
                "push.config-kept",
                "$.taskId",
                field(params, "taskId"),
                field(result, "taskId"),
                docket,
            );
            expect_same(
                "push.config-kept",
                "$.url",
                field(params, "url"),
                field(result, "url"),
                docket,
            );
            if operation == Operation::GetTaskPushNotificationConfig {
                expect_same(
                    "push.config-kept",
                    "$.id",
                    field(params, "id"),
                    field(result, "id"),
                    docket,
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
                    docket,
                );
            }
        }
        _ => {}
    }
}

/// The first answer to a message, whether as a reply or as a stream's first event.
pub(super) fn judge_answer(exchange: &Exchange, answer: Event, docket: &mut Docket) {
    let (sent, body) = (&exchange.request.params["message"], answer.body());
    let root = format!("$.{}", answer.kind());
    if !exchange.request.invalid {
        expect_same(
            "context.kept",
            &format!("{root}.contextId"),
            field(sent, "contextId"),
            field(body, "contextId"),
            docket,
        );
    }
    match answer {
        Event::Task(task) => {
            if !exchange.request.invalid {
                expect_same(
                    "send.same-task",
                    "$.task.id",
                    field(sent, "taskId"),
                    task::id(task),
                    docket,
                );
            }
            history::judge_length(
                &exchange.request.params["configuration"]["historyLength"],
                task,
                &root,
                docket,
            );
        }
        Event::Message(message) => {
            object::judge_agent_message(message, &root, docket);
            if field(message, "messageId").is_some() && message["messageId"] == sent["messageId"] {
                docket.add_at(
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
    docket: &mut Docket,
) {
    if let (Some(expected), Some(actual)) = (expected, actual)
        && expected != actual
    {
        docket.add_at(rule, path, format!("{expected:?}"), format!("{actual:?}"));
    }
}
