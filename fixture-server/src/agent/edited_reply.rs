//! Answers that edits make up, or that they have changed.

use a2a_tck_schemas::{Binding, Operation};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{
    call::Call,
    reply::{Answer, Event, Reply},
};

/// Edited JSON as a reply. Nothing on gRPC, if protobuf cannot express it.
pub(super) fn edited(binding: Binding, operation: Operation, json: &Value) -> Option<Reply> {
    match binding {
        Binding::Grpc => Reply::typed(operation, json),
        _ => Some(Reply::Edited(json.clone())),
    }
}

/// An edit may answer a request that names no operation. It is then treated as a plain read.
pub(super) fn operation_of(call: &Call) -> Operation {
    call.operation.clone().unwrap_or(Operation::GetTask)
}

/// This JSON as the answer to the call: its reply, or the one event of its stream.
pub(super) fn success(call: &Call, json: &Value) -> Option<Answer> {
    let operation = operation_of(call);
    let body = edited(call.binding, operation, json)?;
    Some(if operation.streams() {
        Answer::Stream(stream::iter([Ok(Event::of(body))]).boxed())
    } else {
        Answer::One(body)
    })
}

/// A task that was read with another operation, wrapped as this call's reply needs it.
pub(super) fn as_reply_to(call: &Call, reply: &Reply) -> Value {
    let wraps = operation_of(call).streams() || operation_of(call).sends_message();
    match reply {
        Reply::Task(task) if wraps => json!({ "task": task }),
        _ => reply.to_json(),
    }
}
