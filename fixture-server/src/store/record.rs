//! One task, and everyone who waits on it.

use std::{collections::BTreeMap, sync::Arc};

use a2a_tck_schemas::model::{
    Artifact, Message, Part, Role, Struct, Task, TaskArtifactUpdateEvent, TaskState, TaskStatus,
    TaskStatusUpdateEvent, stream_response::Payload,
};
use tokio::sync::oneshot;

use super::{
    Next, Owner, Reader, Update,
    feed::{Feed, merge, push_exact},
};
use crate::{
    background::Background, clock::Stamp, failure::Failure, id::Id, script::Run, size,
    webhook::Webhook,
};

/// What a blocking send waits for.
pub(crate) type Settled = Result<Arc<Task>, Failure>;

pub(crate) struct Record {
    /// Shared with replies that are on their way, and copied only if it changes meanwhile.
    task: Arc<Task>,
    pub owner: Owner,
    /// When the status last changed.
    pub stamp: Stamp,
    /// Roughly how many bytes the task and its requests hold.
    pub content_bytes: usize,
    /// How far the script has come. A task that has ended has none.
    pub work: Option<Box<Work>>,
    pub webhooks: BTreeMap<String, Webhook>,
    /// The parent of every id within the task.
    id_seed: Id,
    ids_issued: u64,
    events: u64,
    /// There is a feed only while someone reads it, unless every event is kept for resuming.
    feed: Option<Feed>,
    keeps_events: bool,
    waiters: Vec<oneshot::Sender<Settled>>,
}

pub(crate) struct Work {
    pub run: Run,
    /// The place in the history of the message that is being answered.
    pub message: usize,
    pub request_metadata: Option<Struct>,
    pub pause: Option<Pause>,
}

pub(crate) enum Pause {
    /// Until the client sends a message.
    Message,
    Timer(Background),
    Gate(String),
}

impl Record {
    /// A submitted task, with no message yet.
    pub(crate) fn new(
        id: String,
        context_id: String,
        owner: Owner,
        id_seed: Id,
        stamp: Stamp,
    ) -> Box<Self> {
        let status = Some(status(TaskState::Submitted, None, stamp));
        Box::new(Self {
            content_bytes: size_of::<(Self, Task)>() + id.len() + context_id.len(),
            task: Arc::new(Task {
                id,
                context_id,
                status,
                ..Task::default()
            }),
            owner,
            stamp,
            work: None,
            webhooks: BTreeMap::new(),
            id_seed,
            ids_issued: 0,
            events: 0,
            feed: None,
            keeps_events: false,
            waiters: Vec::new(),
        })
    }

    pub(crate) fn task(&self) -> &Arc<Task> {
        &self.task
    }

    fn task_mut(&mut self) -> &mut Task {
        Arc::make_mut(&mut self.task)
    }

    /// Roughly how many bytes go when the record does.
    pub(crate) fn size_in_bytes(&self) -> usize {
        let webhooks: usize = self.webhooks.values().map(|it| it.size_in_bytes).sum();
        self.content_bytes + webhooks + self.work.as_ref().map_or(0, |it| it.run.size_in_bytes())
    }

    /// The number of the latest event.
    pub(crate) fn events(&self) -> u64 {
        self.events
    }

    pub(crate) fn new_id(&mut self) -> String {
        self.ids_issued += 1;
        self.id_seed.child(self.ids_issued).uuid()
    }

    /// Adds to the task's metadata.
    pub(crate) fn add_metadata(&mut self, metadata: Option<Struct>) {
        if let Some(metadata) = metadata {
            self.content_bytes += size::of_metadata(Some(&metadata));
            let members = &mut self.task_mut().metadata.get_or_insert_default().0;
            Arc::make_mut(members).extend(Arc::unwrap_or_clone(metadata.0));
        }
    }

    /// Adds a message to the history, and returns it as it stands there.
    pub(crate) fn add_to_history(&mut self, mut message: Message) -> &Message {
        message.task_id.clone_from(&self.task.id);
        message.context_id.clone_from(&self.task.context_id);
        message.parts.shrink_to_fit();
        self.content_bytes += size::of_message(&message);
        push_exact(&mut self.task_mut().history, message)
    }

    /// Changes the state, unless the task has ended.
    pub(crate) fn set_status(
        &mut self,
        state: TaskState,
        say: Vec<Part>,
        next: Next,
        stamp: Stamp,
    ) {
        if self.task.state().is_terminal() {
            return;
        }
        let message = (!say.is_empty()).then(|| {
            let (message_id, role) = (self.new_id(), Role::Agent.into());
            self.add_to_history(Message {
                message_id,
                role,
                parts: say,
                ..Message::default()
            })
            .clone()
        });
        self.stamp = stamp;
        self.task_mut().status = Some(status(state, message, stamp));
        if state.is_terminal() || state.is_interrupted() {
            self.wake_waiters(&next);
        }
        self.publish(next, |task| {
            Payload::StatusUpdate(TaskStatusUpdateEvent {
                task_id: task.id.clone(),
                context_id: task.context_id.clone(),
                status: task.status.clone(),
                metadata: None,
            })
        });
        if state.is_terminal() {
            self.work = None;
            self.feed.take_if(|_| !self.keeps_events);
        }
    }

    /// Adds a chunk to the artifact with its name, or makes a new artifact of it. A chunk with no
    /// name can only append to the latest artifact that has none.
    pub(crate) fn add_chunk(&mut self, mut chunk: Artifact, append: bool, last_chunk: bool) {
        if self.task.state().is_terminal() {
            return;
        }
        let mut artifacts = self.task.artifacts.iter().rev();
        let same_name =
            artifacts.find(|it| it.name == chunk.name && (append || !it.name.is_empty()));
        let known = same_name.map(|it| it.artifact_id.clone());
        chunk.artifact_id = known.unwrap_or_else(|| self.new_id());
        self.content_bytes += size::of_artifact(&chunk);
        self.publish(Next::More, |task| {
            Payload::ArtifactUpdate(TaskArtifactUpdateEvent {
                task_id: task.id.clone(),
                context_id: task.context_id.clone(),
                artifact: Some(chunk.clone()),
                append,
                last_chunk,
                metadata: None,
            })
        });
        merge(&mut self.task_mut().artifacts, chunk, append);
    }

    /// Resolves when the task next ends or is interrupted.
    pub(crate) fn settled(&mut self) -> oneshot::Receiver<Settled> {
        let (sender, receiver) = oneshot::channel();
        self.waiters.push(sender);
        receiver
    }

    /// The task as it stands, as an event.
    pub(crate) fn snapshot(&self) -> Arc<Update> {
        Update::new(
            self.events,
            Payload::Task(Task::clone(&self.task)),
            Next::More,
        )
    }

    /// A reader of the events from now on.
    pub(crate) fn follow(&mut self) -> Reader {
        self.feed.get_or_insert_default().after(self.events)
    }

    /// Keeps every event, starting with the task as it stands, for [`Self::resume`].
    pub(crate) fn keep_events(&mut self) {
        self.keeps_events = true;
        let opening = self.snapshot();
        self.feed.get_or_insert_default().push(opening);
    }

    /// The task as it stood after event `number`, and a reader of the events since.
    pub(crate) fn resume(&self, number: u64) -> Option<(Task, Reader)> {
        let exists = number < self.events + u64::from(!self.task.state().is_terminal());
        if !self.keeps_events || !exists {
            return None;
        }
        let feed = self.feed.as_ref()?;
        let mut task = Task::default();
        for update in feed.up_to(number) {
            update.apply_to(&mut task);
        }
        Some((task, feed.after(number)))
    }

    fn wake_waiters(&mut self, next: &Next) {
        for waiter in std::mem::take(&mut self.waiters) {
            // A caller that has hung up needs no answer.
            let _ = waiter.send(match next {
                Next::Error(failure) => Err(failure.clone()),
                _ => Ok(self.task.clone()),
            });
        }
    }

    fn publish(&mut self, next: Next, event: impl FnOnce(&Task) -> Payload) {
        self.events += 1;
        self.feed
            .take_if(|feed| !self.keeps_events && !feed.has_readers());
        if let Some(feed) = &self.feed {
            feed.push(Update::new(self.events, event(&self.task), next));
        }
    }
}

fn status(state: TaskState, message: Option<Message>, stamp: Stamp) -> TaskStatus {
    let (state, timestamp) = (state.into(), Some(stamp.timestamp()));
    TaskStatus {
        state,
        message,
        timestamp,
    }
}
