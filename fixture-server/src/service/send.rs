//! Sending a message: checking it, recognising a repeat, and waiting for the answer.

use a2a_tck_schemas::model::{
    Message, SendMessageRequest, SendMessageResponse, Struct, TaskPushNotificationConfig,
    send_message_response::Payload,
};

use prost::Message as _;

use super::{Served, Service, State, validate, view};
use crate::{bulk, failure::Failure, id::Id, reply::Reply, store::Record};

/// A valid request.
pub(super) struct Letter {
    pub message: Message,
    pub metadata: Option<Struct>,
    pub webhook: Option<TaskPushNotificationConfig>,
    /// A hash of the seed, the owner and the message.
    pub digest: Id,
    pub history: usize,
    return_immediately: bool,
}

/// What became of a `messageId`.
pub(super) struct Receipt {
    digest: Id,
    /// The reply, or the id of the task.
    answer: Reaction<String>,
}

/// The agent's first reaction to a message.
pub(super) enum Reaction<T> {
    Message(Box<Message>),
    Task(T),
}

impl Service<'_> {
    pub(super) fn send(&self, request: SendMessageRequest) -> Result<Served, Failure> {
        let letter = self.open(request)?;
        let (history, blocks) = (letter.history, !letter.return_immediately);
        let reaction = self.deliver(letter, |record| {
            let state = record.task().state();
            if blocks && !state.is_terminal() && !state.is_interrupted() {
                Served::Waiting(record.settled(), history)
            } else {
                Reply::wrapping(view(record.task(), history)).into()
            }
        })?;
        Ok(match reaction {
            Reaction::Task(served) => served,
            Reaction::Message(message) => {
                let payload = Some(Payload::Message(*message));
                Reply::Sent(SendMessageResponse { payload }.into()).into()
            }
        })
    }

    pub(super) fn open(&self, request: SendMessageRequest) -> Result<Letter, Failure> {
        let message = request
            .message
            .ok_or_else(|| validate::missing("message"))?;
        validate::message(&message, &self.setup.card)?;
        let configuration = request.configuration.unwrap_or_default();
        let history =
            validate::history_length("configuration.historyLength", configuration.history_length)?;
        let webhook = configuration.task_push_notification_config;
        if let Some(config) = &webhook {
            self.check_webhook(config, "configuration.taskPushNotificationConfig.")?;
        }
        Ok(Letter {
            digest: self.hash(&message.encode_to_vec()),
            message,
            metadata: request.metadata,
            webhook,
            history,
            return_immediately: configuration.return_immediately,
        })
    }

    /// Hands the message to its rule. `watch` sees the task before the first step is taken.
    pub(super) fn deliver<T>(
        &self,
        letter: Letter,
        watch: impl FnOnce(&mut Record) -> T,
    ) -> Result<Reaction<T>, Failure> {
        let deduplicates = self.setup.policy.deduplicate_messages;
        let key = deduplicates.then(|| self.hash(letter.message.message_id.as_bytes()));
        let digest = letter.digest;
        let state = &mut *self.agent.state.lock();
        let repeated = key
            .map(|key| recall(state, key, digest))
            .transpose()?
            .flatten();
        let reaction = match repeated {
            Some(reaction) => reaction,
            None if letter.message.task_id.is_empty() => self.begin(state, letter)?,
            None => Reaction::Task(self.continue_task(state, letter)?),
        };
        if let Some(key) = key {
            let (answer, bytes) = match &reaction {
                Reaction::Task(record) => (Reaction::Task(record.task().id.clone()), 0),
                Reaction::Message(it) => (Reaction::Message(it.clone()), bulk::of_message(it)),
            };
            state
                .receipts
                .insert_holding(key, Receipt { digest, answer }, bytes);
        }
        Ok(match reaction {
            Reaction::Message(message) => Reaction::Message(message),
            Reaction::Task(mut record) => {
                let watched = watch(&mut record);
                self.agent.advance(state, self.setup, record);
                Reaction::Task(watched)
            }
        })
    }

    pub(super) fn hash(&self, content: &[u8]) -> Id {
        let caller = self.owner.caller.as_deref().unwrap_or_default();
        let seed = self.agent.options.seed.to_le_bytes();
        Id::hash(&[
            &seed,
            caller.as_bytes(),
            self.owner.tenant.as_bytes(),
            content,
        ])
    }
}

/// The earlier reaction to this `messageId`, unless its task has been evicted since.
fn recall(
    state: &mut State,
    key: Id,
    digest: Id,
) -> Result<Option<Reaction<Box<Record>>>, Failure> {
    match state.receipts.get(&key) {
        None => Ok(None),
        Some(receipt) if receipt.digest != digest => Err(Failure::invalid(
            "message.messageId",
            "a different message already has this id",
        )),
        Some(Receipt {
            answer: Reaction::Task(task_id),
            ..
        }) => Ok(state.store.take(task_id).map(Reaction::Task)),
        Some(Receipt {
            answer: Reaction::Message(message),
            ..
        }) => Ok(Some(Reaction::Message(message.clone()))),
    }
}
