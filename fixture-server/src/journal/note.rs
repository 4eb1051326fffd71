//! Filling in what came of a request.

use std::sync::Arc;

use a2a_tck_schemas::model::stream_response::Payload;
use futures_util::{StreamExt, stream};
use http::StatusCode;

use super::{End, Entry};
use crate::{
    failure::Failure,
    log::Log,
    reply::{Answer, Reply},
};

/// The handle with which a request's outcome is filled in.
#[derive(Clone)]
pub(crate) struct Note(Arc<Watch>);

/// Dropped when nothing more will be sent.
struct Watch {
    entry: Arc<Entry>,
    log: Option<Log>,
}

impl Note {
    pub(super) fn new(entry: Arc<Entry>, log: Option<Log>) -> Self {
        Self(Arc::new(Watch { entry, log }))
    }

    /// Notes what an answer shows. A stream is noted as it is sent.
    pub(crate) fn observe(&self, answer: Result<Answer, Failure>) -> Result<Answer, Failure> {
        match answer {
            Ok(Answer::Stream(events)) => {
                self.0.entry.outcome.lock().events = Some(0);
                let (note, ending) = (self.clone(), self.clone());
                let events =
                    events.inspect(move |event| note.see(event.as_ref().map(|it| &it.body)));
                let end = stream::poll_fn(move |_| {
                    ending.0.entry.outcome.lock().end = End::Complete;
                    None.into()
                });
                return Ok(Answer::Stream(events.chain(end).boxed()));
            }
            Ok(Answer::One(ref reply)) => self.see(Ok(reply)),
            Err(ref failure) => self.see(Err(failure)),
        }
        answer
    }

    pub(crate) fn see(&self, answer: Result<&Reply, &Failure>) {
        let outcome = &mut *self.0.entry.outcome.lock();
        let reply = match answer {
            Ok(reply) => reply,
            Err(failure) => {
                outcome.error = Some(failure.name().to_owned());
                outcome.message = Some(failure.message.clone());
                outcome.end = End::Complete;
                return;
            }
        };
        outcome.events = outcome.events.map(|count| count + 1);
        if let Some(task) = reply.task() {
            outcome.task_id = Some(task.id.clone());
            outcome.context_id = Some(task.context_id.clone());
            outcome.state = Some(task.state().as_str_name());
        } else if let Reply::Event(event) = reply
            && let Some(Payload::StatusUpdate(update)) = &event.payload
        {
            outcome.state = update.status.as_ref().map(|it| it.state().as_str_name());
        }
    }

    pub(crate) fn answered(&self, status: StatusCode) {
        let mut outcome = self.0.entry.outcome.lock();
        outcome.status = Some(status.as_u16());
        if outcome.events.is_none() || status == StatusCode::NO_CONTENT {
            outcome.end = End::Complete;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut outcome = self.entry.outcome.lock();
        if outcome.end == End::Open || outcome.status.is_none() {
            outcome.end = End::Disconnected;
        }
        drop(outcome);
        if let Some(log) = &self.log {
            log.write(&self.entry);
        }
    }
}
