//! The two streams. Each opens with the task, and then follows its feed.

use std::sync::Arc;

use a2a_tck_schemas::{
    ErrorKind, Operation, Version,
    model::{SendMessageRequest, StreamResponse, SubscribeToTaskRequest, stream_response::Payload},
};
use futures_util::{StreamExt, stream};

use super::{Admitted, send, state::Accepted, validate, view};
use crate::{
    failure::Failure,
    reply::{Event, Events, Reply},
    store::{Next, Reader, Record},
};

const LAST_EVENT_ID: &str = "last-event-id";

/// This stream also ends when the task waits for the client (11.7).
pub(super) fn send_streaming(
    call: &Admitted,
    request: SendMessageRequest,
) -> Result<Events, Failure> {
    let valid = send::check_request(call, request)?;
    let (history, stays_open) = (valid.history, call.setup.policy.keep_streams_open);
    let accepted = send::accept(call, valid, |record| {
        watch(call, record, history, stays_open)
    })?;
    Ok(match accepted {
        Accepted::Task(events) => events,
        Accepted::Message(message) => {
            let payload = Some(Payload::Message(*message));
            opening(None, Reply::Event(Arc::new(StreamResponse { payload })))
        }
    })
}

/// In 1.0 this stream ends only with the task (3.1.6). In 0.3 it also ends at the next pause, with
/// the `final` event of that interaction.
pub(super) fn subscribe(
    call: &Admitted,
    request: &SubscribeToTaskRequest,
) -> Result<Events, Failure> {
    let id = validate::required("id", &request.id)?;
    let mut state = call.service.state.lock();
    if let Some(events) = resume(call, state.find(&call.owner, id)?)? {
        return Ok(events);
    }
    let mut record = state.take(&call.owner, id, |record| match record.task().state() {
        ended if ended.is_terminal() => Err(Failure::new(
            ErrorKind::UnsupportedOperation,
            format_args!(
                "the task has ended in {}; read it with {}",
                ended.as_str_name(),
                Operation::GetTask
                    .method_in(call.original.version)
                    .unwrap_or_default()
            ),
        )),
        _ => Ok(()),
    })?;
    let events = watch(call, &mut record, usize::MAX, outlasts_pauses(call));
    state.put(call.setup, record);
    Ok(events)
}

fn outlasts_pauses(call: &Admitted) -> bool {
    call.original.version == Version::V1_0 || call.setup.policy.keep_streams_open
}

fn watch(call: &Admitted, record: &mut Record, history: usize, stays_open: bool) -> Events {
    let numbered = call.setup.policy.resume_streams;
    let task = view(record.task(), history);
    // Only a repeated message finds its task settled before the first step.
    let is_send = call
        .original
        .operation
        .as_ref()
        .is_ok_and(|operation| operation.sends_message());
    let is_over =
        task.state().is_terminal() || (task.state().is_interrupted() && is_send && !stays_open);
    let first = opening(numbered.then(|| record.events()), Reply::wrapping(task));
    if is_over {
        return first;
    }
    first
        .chain(follow(record.follow(), numbered, stays_open))
        .boxed()
}

/// The task as the client last saw it, then every event since.
fn resume(call: &Admitted, record: &Record) -> Result<Option<Events>, Failure> {
    let asked = call.original.parameters.header(LAST_EVENT_ID);
    let (Some(asked), true) = (asked, call.setup.policy.resume_streams) else {
        return Ok(None);
    };
    match asked.parse().ok().and_then(|number| record.resume(number)) {
        Some((task, reader)) => Ok(Some(
            opening(None, Reply::wrapping(task.into()))
                .chain(follow(reader, true, outlasts_pauses(call)))
                .boxed(),
        )),
        None if record.task().state().is_terminal() => Ok(None),
        None => Err(Failure::invalid(
            "Last-Event-ID",
            "the task has sent no such event",
        )),
    }
}

fn opening(id: Option<u64>, body: Reply) -> Events {
    stream::iter([Ok(Event {
        id,
        ..Event::of(body)
    })])
    .boxed()
}

fn follow(reader: Reader, numbered: bool, stays_open: bool) -> Events {
    let events = stream::unfold(Some(reader), move |reader| async move {
        let mut reader = reader?;
        let Some(update) = reader.next().await else {
            return Some((Err(Failure::abandoned()), None));
        };
        let goes_on = match &update.next {
            Next::More => true,
            Next::ClientMessage => stays_open,
            Next::End => false,
            Next::Error(failure) => return Some((Err(failure.clone()), None)),
        };
        let (id, body) = (
            numbered.then_some(update.number),
            Reply::Event(update.event.clone()),
        );
        Some((
            Ok(Event {
                id,
                body,
                ends_stream: !goes_on,
            }),
            goes_on.then_some(reader),
        ))
    });
    events.boxed()
}
