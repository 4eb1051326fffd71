//! The role and the ids of a client's message (3.4).

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use a2a_tck_schemas::ErrorKind;
use lru::LruCache;
use serde_json::Value;

use super::{Applied, Call, Skip};
use crate::{
    check::{Sink, bounded},
    protocol::{json::quote, task::field},
};

const MOST_IDS: usize = 50_000;
/// A longer context id is not remembered.
const LONGEST_ID: usize = 256;

/// What a client learnt from the reply to a call.
#[derive(Default)]
pub(crate) struct Answer<'e> {
    pub is_refusal: bool,
    pub error: Option<ErrorKind>,
    pub tasks: Vec<ShownTask<'e>>,
}

pub(crate) struct ShownTask<'e> {
    pub id: &'e str,
    pub context_id: Option<&'e str>,
    pub is_finished: bool,
}

/// The messages that were sent and the tasks that were shown. Ids and parts are kept as hashes.
pub(super) struct Messages {
    hasher: RandomState,
    /// The parts that first went under each message id.
    parts: LruCache<u64, u64>,
    tasks: LruCache<u64, KnownTask>,
    /// Every task that the agent has made is among `tasks`.
    knows_every_task: bool,
}

#[derive(Default)]
struct KnownTask {
    context_id: Option<String>,
    /// When a reply had first shown it finished.
    finished: Option<Duration>,
}

impl Messages {
    pub(super) fn new(knows_every_task: bool) -> Self {
        Self {
            hasher: RandomState::new(),
            parts: bounded::map(MOST_IDS),
            tasks: bounded::map(MOST_IDS),
            knows_every_task,
        }
    }

    pub(super) fn check(&mut self, call: &Call, answer: &Answer, sink: &mut Sink) -> Applied {
        let message = call.params.as_ref().map(|params| &params["message"]);
        let message = message.filter(|it| it.is_object());
        let message = message.ok_or(Skip::NotExercised("the client sent no message"))?;
        if message["role"] == "ROLE_AGENT" {
            let sent = quote(&call.wire_params()["message"]["role"]);
            sink.add_at("client.role", "$.message.role", "the user's role", sent);
        }
        if let Some(id) = field(message, "messageId") {
            let parts = self.hasher.hash_one(&message["parts"]);
            if *self.parts.get_or_insert(self.hasher.hash_one(id), || parts) != parts {
                let actual = format!("{id:?}, which an earlier message with other parts had");
                sink.add_at(
                    "client.message-id",
                    "$.message.messageId",
                    "a fresh id",
                    actual,
                );
            }
        }
        // A client may know more of a task than its replies showed, as from a webhook, so the
        // agent's refusal is needed too.
        if answer.is_refusal {
            self.check_task(call, message, answer, sink);
        }
        Ok(())
    }

    fn check_task(&self, call: &Call, message: &Value, answer: &Answer, sink: &mut Sink) {
        const PATH: &str = "$.message.taskId";
        let Some(id) = field(message, "taskId") else {
            return;
        };
        let Some(task) = self.tasks.peek(&self.hasher.hash_one(id)) else {
            if self.knows_every_task && answer.error == Some(ErrorKind::TaskNotFound) {
                let expected = "the id of a task that the agent made, or none";
                sink.add_at("client.task-id", PATH, expected, format!("{id:?}"));
            }
            return;
        };
        if let (Some(own), Some(named)) = (&task.context_id, field(message, "contextId"))
            && own != named
        {
            let (expected, actual) = (format!("the task's own, {own:?}"), format!("{named:?}"));
            sink.add_at(
                "client.task-context",
                "$.message.contextId",
                expected,
                actual,
            );
        }
        if task.finished.is_some_and(|at| at <= call.started) {
            let actual = format!("{id:?}, which an earlier reply showed finished");
            sink.add_at(
                "client.finished-task",
                PATH,
                "an unfinished task, or none",
                actual,
            );
        }
    }

    pub(super) fn remember(&mut self, call: &Call, answer: &Answer) {
        for shown in &answer.tasks {
            let id = self.hasher.hash_one(shown.id);
            let task = self.tasks.get_or_insert_mut(id, KnownTask::default);
            if let Some(context_id) = shown.context_id.filter(|it| it.len() <= LONGEST_ID) {
                task.context_id = Some(context_id.to_owned());
            }
            if shown.is_finished {
                task.finished.get_or_insert(call.ended);
            }
        }
        self.knows_every_task &= self.tasks.len() < MOST_IDS;
    }
}
