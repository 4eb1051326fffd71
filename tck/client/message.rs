//! The role and the ids of a client's message (3.4).

use a2a_tck_schemas::ErrorKind;

use super::{Applied, Call, History};
use crate::{
    check::Sink,
    protocol::{json, task::field},
    suite::Abort,
};

pub(super) fn judge(call: &Call, history: &History, sink: &mut Sink) -> Applied {
    let sent = call
        .params
        .as_ref()
        .map(|it| &it["message"])
        .filter(|it| it.is_object());
    let message = sent.ok_or_else(|| Abort::not_exercised("the client sent no message"))?;
    if message["role"] == "ROLE_AGENT" {
        sink.add_at("client.role", "$.message.role", "ROLE_USER", "ROLE_AGENT");
    }
    if let Some(id) = field(message, "messageId")
        && !json::same(history.parts[id], &message["parts"])
    {
        sink.add_at(
            "client.message-id",
            "$.message.messageId",
            "a fresh id",
            format!("{id:?}, which an earlier message with other parts had"),
        );
    }
    let Some(task) = field(message, "taskId") else {
        return Ok(());
    };
    // A webhook can name a task before any reply has, so the fixture's refusal is needed too.
    let is_refused = call.outcome.error.as_deref() == Some(ErrorKind::TaskNotFound.into());
    match (history.contexts.get(task), field(message, "contextId")) {
        (None, _) if is_refused => {
            sink.add_at(
                "client.task-id",
                "$.message.taskId",
                "the id of a task that the agent made, or none",
                format!("{task:?}"),
            );
        }
        (Some(&own), Some(named)) if own != named && call.outcome.error.is_some() => {
            sink.add_at(
                "client.task-context",
                "$.message.contextId",
                format!("the task's own, {own:?}"),
                format!("{named:?}"),
            );
        }
        _ => {}
    }
    Ok(())
}
