//! Recording the outcome of a request.

use std::sync::{Arc, Weak};

use futures_util::{StreamExt, stream};
use http::StatusCode;

use super::{End, Entry, Outcome, log::Log};
use crate::{
    failure::Failure,
    reply::{Answer, Reply},
};

/// The handle with which a request's outcome is filled in.
#[derive(Clone)]
pub(crate) struct Recorder(Arc<Pending>);

/// Dropped when nothing more will be sent.
struct Pending {
    /// Weak, so that a long call keeps no body alive that the journal has dropped.
    entry: Weak<Entry>,
    log: Option<Log>,
}

impl Recorder {
    pub(super) fn new(entry: Weak<Entry>, log: Option<Log>) -> Self {
        Self(Arc::new(Pending { entry, log }))
    }

    /// Records an answer. A stream is recorded as it is sent.
    pub(crate) fn observe(&self, answer: Result<Answer, Failure>) -> Result<Answer, Failure> {
        match answer {
            Ok(Answer::Stream(events)) => {
                self.0.update(|outcome| outcome.events = Some(0));
                let (recorder, ending) = (self.clone(), self.clone());
                let events =
                    events.inspect(move |event| recorder.record(event.as_ref().map(|it| &it.body)));
                let end = stream::poll_fn(move |_| {
                    ending.0.update(|outcome| outcome.end = End::Complete);
                    None.into()
                });
                return Ok(Answer::Stream(events.chain(end).boxed()));
            }
            Ok(Answer::One(ref reply)) => self.record(Ok(reply)),
            Err(ref failure) => self.record(Err(failure)),
        }
        answer
    }

    pub(crate) fn record(&self, answer: Result<&Reply, &Failure>) {
        self.0.update(|outcome| match answer {
            Ok(reply) => outcome.record_reply(reply),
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

impl Pending {
    fn update(&self, change: impl FnOnce(&mut Outcome)) {
        if let Some(entry) = self.entry.upgrade() {
            change(&mut entry.outcome.lock());
        }
    }
}

impl Drop for Pending {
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
