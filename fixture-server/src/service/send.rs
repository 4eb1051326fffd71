//! Sending a message: checking it, recognising a repeat, and waiting for the answer.

use a2a_tck_schemas::model::{
    SendMessageRequest, SendMessageResponse, send_message_response::Payload,
};

use prost::Message as _;

use super::{
    Admitted, Served,
    dispatch::{self, ValidSend},
    push,
    state::{Accepted, SeenMessage, State},
    validate, view, work,
};
use crate::{failure::Failure, id::Id, reply::Reply, size, store::Record};

pub(super) fn send(call: &Admitted, request: SendMessageRequest) -> Result<Served, Failure> {
    let send = check_request(call, request)?;
    let (history, blocks) = (send.history, !send.return_immediately);
    let accepted = accept(call, send, |record| {
        let state = record.task().state();
        if blocks && !state.is_terminal() && !state.is_interrupted() {
            Served::Waiting(record.settled(), history)
        } else {
            Reply::wrapping(view(record.task(), history)).into()
        }
    })?;
    Ok(match accepted {
        Accepted::Task(served) => served,
        Accepted::Message(message) => {
            let payload = Some(Payload::Message(*message));
            Reply::Sent(SendMessageResponse { payload }.into()).into()
        }
    })
}

pub(super) fn check_request(
    call: &Admitted,
    request: SendMessageRequest,
) -> Result<ValidSend, Failure> {
    let message = request.message.ok_or_else(|| Failure::missing("message"))?;
    validate::message(&message, &call.setup.card, call.original.version)?;
    let configuration = request.configuration.unwrap_or_default();
    let history =
        validate::history_length("configuration.historyLength", configuration.history_length)?;
    let webhook = configuration.task_push_notification_config;
    if let Some(config) = &webhook {
        push::check_webhook(call, config, "configuration.taskPushNotificationConfig.")?;
    }
    Ok(ValidSend {
        digest: call.hash(&message.encode_to_vec()),
        message,
        metadata: request.metadata,
        webhook,
        history,
        return_immediately: configuration.return_immediately,
    })
}

/// Hands the message to its rule. `watch` sees the task before the first step is taken.
pub(super) fn accept<T>(
    call: &Admitted,
    send: ValidSend,
    watch: impl FnOnce(&mut Record) -> T,
) -> Result<Accepted<T>, Failure> {
    let deduplicates = call.setup.policy.deduplicate_messages;
    let key = deduplicates.then(|| call.hash(send.message.message_id.as_bytes()));
    let digest = send.digest;
    let state = &mut *call.service.state.lock();
    let repeated = key
        .map(|key| earlier_result(state, key, digest))
        .transpose()?
        .flatten();
    let accepted = match repeated {
        Some(accepted) => accepted,
        None if send.message.task_id.is_empty() => dispatch::start_task(call, state, send)?,
        None => Accepted::Task(dispatch::continue_task(call, state, send)?),
    };
    if let Some(key) = key {
        let (answer, bytes) = match &accepted {
            Accepted::Task(record) => (Accepted::Task(record.task().id.clone()), 0),
            Accepted::Message(it) => (Accepted::Message(it.clone()), size::of_message(it)),
        };
        state
            .seen_messages
            .insert_holding(key, SeenMessage { digest, answer }, bytes);
    }
    Ok(match accepted {
        Accepted::Message(message) => Accepted::Message(message),
        Accepted::Task(mut record) => {
            let watched = watch(&mut record);
            work::advance(call.service, state, call.setup, record);
            Accepted::Task(watched)
        }
    })
}

/// The earlier result for this `messageId`, unless its task has been evicted since.
fn earlier_result(
    state: &mut State,
    key: Id,
    digest: Id,
) -> Result<Option<Accepted<Box<Record>>>, Failure> {
    match state.seen_messages.get(&key) {
        None => Ok(None),
        Some(seen) if seen.digest != digest => Err(Failure::invalid(
            "message.messageId",
            "a different message already has this id",
        )),
        Some(SeenMessage {
            answer: Accepted::Task(task_id),
            ..
        }) => Ok(state.store.take(task_id).map(Accepted::Task)),
        Some(SeenMessage {
            answer: Accepted::Message(message),
            ..
        }) => Ok(Some(Accepted::Message(message.clone()))),
    }
}
