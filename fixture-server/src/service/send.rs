//! Sending a message: finding its rule, and starting or continuing its task.

use a2a_tck_schemas::{
    ErrorKind,
    model::{
        Message, Part, Role, SendMessageRequest, SendMessageResponse, Struct, Task,
        TaskPushNotificationConfig, TaskState, send_message_response::Payload,
    },
};
use futures_util::future::Either;
use prost::Message as _;
use tokio::sync::oneshot;

use super::{Service, State, validate};
use crate::{
    failure::Failure,
    id::Id,
    script::{self, Run, Turn},
    store::{Record, Sequel, Settled, Work},
};

/// A valid request.
pub(super) struct Letter {
    message: Message,
    metadata: Option<Struct>,
    webhook: Option<TaskPushNotificationConfig>,
    /// A hash of the seed, the owner and the message.
    digest: Id,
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

/// The answer to a send, which may have to be waited for.
pub(super) struct Pending {
    reaction: Reaction<Either<Box<Task>, oneshot::Receiver<Settled>>>,
    history: usize,
}

impl Pending {
    pub(super) async fn response(self) -> Result<SendMessageResponse, Failure> {
        let payload = match self.reaction {
            Reaction::Message(message) => Payload::Message(*message),
            Reaction::Task(task) => {
                let mut task = match task {
                    Either::Left(task) => *task,
                    Either::Right(settled) => settled.await.map_err(|_| Failure::abandoned())??,
                };
                task.history
                    .drain(..task.history.len().saturating_sub(self.history));
                Payload::Task(task)
            }
        };
        Ok(SendMessageResponse {
            payload: Some(payload),
        })
    }
}

impl Service<'_> {
    pub(super) fn send(&self, request: SendMessageRequest) -> Result<Pending, Failure> {
        let letter = self.open(request)?;
        let (history, blocks) = (letter.history, !letter.return_immediately);
        let reaction = self.deliver(letter, |record| {
            let state = record.task().state();
            if blocks && !state.is_terminal() && !state.is_interrupted() {
                Either::Right(record.settled())
            } else {
                Either::Left(Box::new(record.task().clone()))
            }
        })?;
        Ok(Pending { reaction, history })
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
            let answer = match &reaction {
                Reaction::Task(record) => Reaction::Task(record.task().id.clone()),
                Reaction::Message(message) => Reaction::Message(message.clone()),
            };
            state.receipts.insert(key, Receipt { digest, answer });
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

    fn begin(
        &self,
        state: &mut State,
        mut letter: Letter,
    ) -> Result<Reaction<Box<Record>>, Failure> {
        let turn = self.turn(&letter, None);
        let rule = script::choose(&self.setup.rules, turn);
        let reply = rule.and_then(|it| it.direct_answer(turn)).transpose()?;
        let run = match rule {
            Some(rule) => Run::start(rule, turn),
            None => Run::rejecting(script::near_misses(&self.setup.rules, turn)),
        };
        let seen = state.requests.count(letter.digest);
        let id = letter.digest.child(seen).child(state.requests.forgotten());
        let context_id = self.context(state, std::mem::take(&mut letter.message.context_id), id)?;
        if let Some(parts) = reply {
            return Ok(Reaction::Message(direct_reply(parts, context_id, id)));
        }
        let mut task_id = id.uuid();
        task_id.insert_str(
            0,
            self.setup
                .policy
                .task_id_prefix
                .as_deref()
                .unwrap_or_default(),
        );
        let mut record = Record::new(
            task_id,
            context_id,
            self.owner.clone(),
            id,
            state.store.ticker.tick(),
        );
        self.hand_over(&mut record, letter, run);
        if self.setup.policy.resume_streams {
            record.keep_events();
        }
        Ok(Reaction::Task(record))
    }

    fn continue_task(&self, state: &mut State, letter: Letter) -> Result<Box<Record>, Failure> {
        let mut next = None;
        let mut record = state.take(&self.owner, &letter.message.task_id, |record| {
            takes_message(record.task(), &letter.message)?;
            if let Some(config) = &letter.webhook {
                super::push::has_room(record, config)?;
            }
            next = self.next_run(record, self.turn(&letter, Some(record)))?;
            Ok(())
        })?;
        if let Some(run) = next.or_else(|| Some(record.work.take()?.run)) {
            record.set_status(
                TaskState::Working,
                Vec::new(),
                Sequel::More,
                state.store.ticker.tick(),
            );
            self.hand_over(&mut record, letter, run);
        }
        Ok(record)
    }

    /// The run that answers a follow-up, or nothing if the task's own steps carry on.
    fn next_run(&self, record: &Record, turn: Turn) -> Result<Option<Run>, Failure> {
        let carries_on = record
            .work
            .as_ref()
            .is_some_and(|it| it.run.has_steps_left());
        Ok(match script::choose(&self.setup.rules, turn) {
            Some(rule) => {
                rule.direct_answer(turn).transpose()?;
                Some(Run::start(rule, turn))
            }
            None if carries_on => None,
            None => Some(Run::rejecting(script::near_misses(&self.setup.rules, turn))),
        })
    }

    fn hand_over(&self, record: &mut Record, letter: Letter, run: Run) {
        let (message, request_metadata) = (record.task().history.len(), letter.metadata);
        record.work = Some(Box::new(Work {
            run,
            message,
            request_metadata,
            pause: None,
        }));
        record.remember(letter.message);
        if let Some(config) = letter.webhook {
            let opening = record.snapshot();
            self.add_webhook(record, config, Some(opening));
        }
    }

    fn turn<'a>(&'a self, letter: &'a Letter, record: Option<&'a Record>) -> Turn<'a> {
        Turn {
            message: &letter.message,
            request_metadata: letter.metadata.as_ref(),
            history: record.map_or(&[], |it| &it.task().history),
            after: record
                .and_then(|it| it.work.as_ref())
                .map(|it| &it.run.rule),
            caller: self.owner.caller.as_deref(),
            tenant: &self.owner.tenant,
        }
    }

    /// The client's context, or a new one.
    fn context(&self, state: &mut State, asked: String, id: Id) -> Result<String, Failure> {
        let is_new = asked.is_empty();
        let context_id = if is_new { id.child(0).uuid() } else { asked };
        if self.setup.policy.refuse_client_contexts {
            let key = self.hash(context_id.as_bytes());
            if !is_new && state.contexts.get(&key).is_none() {
                return Err(Failure::invalid(
                    "message.contextId",
                    "this agent takes only contexts that it issued",
                ));
            }
            state.contexts.insert(key, ());
        }
        Ok(context_id)
    }

    fn hash(&self, content: &[u8]) -> Id {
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

fn direct_reply(parts: Vec<Part>, context_id: String, id: Id) -> Box<Message> {
    let (message_id, role) = (id.uuid(), Role::Agent.into());
    Box::new(Message {
        message_id,
        context_id,
        role,
        parts,
        ..Message::default()
    })
}

fn takes_message(task: &Task, message: &Message) -> Result<(), Failure> {
    if !message.context_id.is_empty() && message.context_id != task.context_id {
        return Err(Failure::invalid(
            "message.contextId",
            "the task belongs to another context",
        ));
    }
    if task.state().is_interrupted() {
        return Ok(());
    }
    let state = task.state().as_str_name();
    let problem =
        format_args!("the task is in {state}, and takes a message only when it asks for one");
    Err(Failure::new(ErrorKind::UnsupportedOperation, problem))
}
