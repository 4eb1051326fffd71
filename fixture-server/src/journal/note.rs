//! Filling in what came of a request.

use std::sync::{Arc, Weak};

use a2a_tck_schemas::model::stream_response::Payload;
use futures_util::{StreamExt, stream};
use http::StatusCode;

use super::{End, Entry, Outcome};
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
    /// Weak, so that a long call keeps no body alive that the journal has dropped.
    entry: Weak<Entry>,
    log: Option<Log>,
}

impl Note {
    pub(super) fn new(entry: Weak<Entry>, log: Option<Log>) -> Self {
        Self(Arc::new(Watch { entry, log }))
    }

    /// Notes what an answer shows. A stream is noted as it is sent.
    pub(crate) fn observe(&self, answer: Result<Answer, Failure>) -> Result<Answer, Failure> {
        match answer {
            Ok(Answer::Stream(events)) => {
                self.0.update(|outcome| outcome.events = Some(0));
                let (note, ending) = (self.clone(), self.clone());
                let events =
                    events.inspect(move |event| note.see(event.as_ref().map(|it| &it.body)));
                let end = stream::poll_fn(move |_| {
                    ending.0.update(|outcome| outcome.end = End::Complete);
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
        self.0.update(|outcome| match answer {
            Ok(reply) => outcome.show(reply),
            Err(failure) => {
                outcome.error = Some(failure.name().to_owned());
                outcome.message = Some(failure.message.clone());
                outcome.end = End::Complete;
            }
        });
    }

    pub(crate) fn answered(&self, status: StatusCode) {
        self.0.update(|outcome| {
            outcome.status = Some(status.as_u16());
            if outcome.events.is_none() || status == StatusCode::NO_CONTENT {
                outcome.end = End::Complete;
            }
        });
    }
}

impl Outcome {
    fn show(&mut self, reply: &Reply) {
        /// A client chooses its context's id, and a later call of a few bytes can show it.
        const LONGEST_ID: usize = 1024;
        self.events = self.events.map(|count| count + 1);
        if let Some(task) = reply.task() {
            let context = &task.context_id;
            self.task_id = Some(task.id.clone());
            self.context_id = (context.len() <= LONGEST_ID).then(|| context.clone());
            self.state = Some(task.state().as_str_name());
        } else if let Reply::Event(event) = reply
            && let Some(Payload::StatusUpdate(update)) = &event.payload
        {
            self.state = update.status.as_ref().map(|it| it.state().as_str_name());
        }
    }
}

impl Watch {
    fn update(&self, change: impl FnOnce(&mut Outcome)) {
        if let Some(entry) = self.entry.upgrade() {
            change(&mut entry.outcome.lock());
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.update(|outcome| {
            if outcome.end == End::Open || outcome.status.is_none() {
                outcome.end = End::Disconnected;
            }
        });
        if let Some(log) = &self.log {
            log.write(self.entry.clone());
        }
    }
}
