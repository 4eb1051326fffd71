//! A task's events, kept once for all who follow it.
//!
//! Each reader has only a position in the feed. One that is slow loses nothing, holds up nobody and
//! costs no more memory than one that is quick.

use std::sync::Arc;

use a2a_tck_schemas::model::{Artifact, StreamResponse, Task, TaskState, stream_response::Payload};
use futures_util::{Stream, stream};
use tokio::sync::watch;

use crate::failure::Failure;

pub(crate) struct Update {
    /// Counts the task's events. The task as it was submitted is number 0.
    pub number: u64,
    pub event: Arc<StreamResponse>,
    pub next: Next,
}

/// What follows an event.
#[derive(Clone)]
pub(crate) enum Next {
    More,
    /// Nothing, until the client sends a message.
    ClientMessage,
    /// The task has ended.
    End,
    /// The task has ended, and calls that wait on it get this error.
    Error(Failure),
}

impl Next {
    pub(crate) fn of(state: TaskState, yields: bool) -> Self {
        if state.is_terminal() {
            Self::End
        } else if yields {
            Self::ClientMessage
        } else {
            Self::More
        }
    }
}

impl Update {
    pub(crate) fn new(number: u64, payload: Payload, next: Next) -> Arc<Self> {
        let event = Arc::new(StreamResponse {
            payload: Some(payload),
        });
        Arc::new(Self {
            number,
            event,
            next,
        })
    }

    /// Brings a copy of the task up to this event. Its history stays as it is.
    pub(crate) fn apply_to(&self, task: &mut Task) {
        match self.event.payload.clone() {
            Some(Payload::Task(opening)) => *task = opening,
            Some(Payload::StatusUpdate(event)) => task.status = event.status,
            Some(Payload::ArtifactUpdate(event)) => {
                if let Some(chunk) = event.artifact {
                    merge(&mut task.artifacts, chunk, event.append);
                }
            }
            Some(Payload::Message(_)) | None => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Feed(watch::Sender<Vec<Arc<Update>>>);

impl Feed {
    pub(super) fn push(&self, update: Arc<Update>) {
        self.0.send_modify(|updates| updates.push(update));
    }

    pub(super) fn has_readers(&self) -> bool {
        !self.0.is_closed()
    }

    /// The events up to and including `number`.
    pub(super) fn up_to(&self, number: u64) -> Vec<Arc<Update>> {
        let updates = self.0.borrow();
        updates[..updates.partition_point(|it| it.number <= number)].to_vec()
    }

    /// A reader of the events after `number`.
    pub(super) fn after(&self, number: u64) -> Reader {
        let updates = self.0.subscribe();
        let position = updates.borrow().partition_point(|it| it.number <= number);
        Reader { updates, position }
    }
}

pub(crate) struct Reader {
    updates: watch::Receiver<Vec<Arc<Update>>>,
    position: usize,
}

impl Reader {
    /// The events up to the one that ends the task, or until the feed is gone and read to its end.
    pub(crate) fn into_stream(self) -> impl Stream<Item = Arc<Update>> {
        stream::unfold(Some(self), async |reader| {
            let mut reader = reader?;
            let update = reader.next().await?;
            let goes_on = matches!(update.next, Next::More | Next::ClientMessage);
            Some((update, goes_on.then_some(reader)))
        })
    }

    /// The next event, or nothing once the feed is gone and read to its end.
    pub(crate) async fn next(&mut self) -> Option<Arc<Update>> {
        let position = self.position;
        let updates = self.updates.wait_for(|it| it.len() > position).await.ok()?;
        self.position += 1;
        Some(updates[position].clone())
    }
}

pub(super) fn merge(artifacts: &mut Vec<Artifact>, chunk: Artifact, append: bool) {
    match artifacts
        .iter_mut()
        .rfind(|it| it.artifact_id == chunk.artifact_id)
    {
        Some(artifact) if append => artifact.parts.extend(chunk.parts),
        Some(artifact) => *artifact = chunk,
        None => drop(push_exact(artifacts, chunk)),
    }
}

/// Most tasks have one message and one artifact, and a `Vec` would make room for four.
pub(super) fn push_exact<T>(items: &mut Vec<T>, item: T) -> &mut T {
    if items.is_empty() {
        items.reserve_exact(1);
    }
    items.push_mut(item)
}
