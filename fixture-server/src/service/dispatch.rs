//! Finding a message's rule, and starting or continuing its task.

use a2a_tck_schemas::{
    ErrorKind,
    model::{Message, Role, Struct, Task, TaskState},
};

use super::{
    Service, State, push,
    send::{Letter, Reaction},
};
use crate::{
    bulk,
    failure::Failure,
    id::Id,
    script::{self, Greeting, Run, Turn},
    store::{Record, Sequel, Work},
};

impl Service<'_> {
    pub(super) fn begin(
        &self,
        state: &mut State,
        mut letter: Letter,
    ) -> Result<Reaction<Box<Record>>, Failure> {
        let turn = self.turn(&letter, None);
        let (run, greeting) = self
            .matching_run(turn)?
            .unwrap_or_else(|| self.rejection(turn));
        let seen = state.requests.count(letter.digest);
        let id = letter.digest.child(seen).child(state.requests.forgotten());
        let context_id = self.context(state, std::mem::take(&mut letter.message.context_id), id)?;
        if let Some(parts) = greeting.reply {
            let (message_id, role, metadata) = (id.uuid(), Role::Agent.into(), greeting.metadata);
            let reply = Message {
                message_id,
                context_id,
                role,
                parts,
                metadata,
                ..Message::default()
            };
            return Ok(Reaction::Message(reply.into()));
        }
        let policy = &self.setup.policy;
        let mut task_id = id.uuid();
        task_id.insert_str(0, policy.task_id_prefix.as_deref().unwrap_or_default());
        let stamp = state.store.ticker.tick();
        let mut record = Record::new(task_id, context_id, self.owner.clone(), id, stamp);
        self.hand_over(&mut record, letter, run, greeting.metadata);
        if policy.resume_streams {
            record.keep_events();
        }
        Ok(Reaction::Task(record))
    }

    /// A rule for follow-ups wins over the steps that the task has left.
    pub(super) fn continue_task(
        &self,
        state: &mut State,
        letter: Letter,
    ) -> Result<Box<Record>, Failure> {
        let mut matched = None;
        let mut record = state.take(&self.owner, &letter.message.task_id, |record| {
            takes_message(record.task(), &letter.message)?;
            letter
                .webhook
                .iter()
                .try_for_each(|config| push::has_room(record, config))?;
            matched = self.matching_run(self.turn(&letter, Some(record)))?;
            Ok(())
        })?;
        let unfinished = record.work.take_if(|it| it.run.has_steps_left());
        let (run, greeting) = matched
            .or_else(|| Some((unfinished?.run, Greeting::default())))
            .unwrap_or_else(|| self.rejection(self.turn(&letter, Some(&record))));
        let stamp = state.store.ticker.tick();
        record.set_status(TaskState::Working, Vec::new(), Sequel::More, stamp);
        self.hand_over(&mut record, letter, run, greeting.metadata);
        Ok(record)
    }

    fn matching_run(&self, turn: Turn) -> Result<Option<(Run, Greeting)>, Failure> {
        let rule = script::choose(self.setup.rules(), turn);
        rule.map(|rule| Ok((Run::start(rule, turn), rule.greet(turn)?)))
            .transpose()
    }

    fn rejection(&self, turn: Turn) -> (Run, Greeting) {
        let reason = script::near_misses(self.setup.rules(), turn);
        (Run::rejecting(reason), Greeting::default())
    }

    fn hand_over(&self, record: &mut Record, letter: Letter, run: Run, metadata: Option<Struct>) {
        record.label(metadata);
        record.content_bytes += bulk::of_metadata(letter.metadata.as_ref());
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
