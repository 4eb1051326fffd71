//! Finding a message's rule, and starting or continuing its task.

use a2a_tck_schemas::{
    ErrorKind,
    model::{Message, Role, Struct, Task, TaskPushNotificationConfig, TaskState},
};

use super::{
    Admitted, push,
    state::{Accepted, State},
};
use crate::{
    budget::Budget,
    failure::Failure,
    id::Id,
    script::{self, FirstResponse, Run, Turn},
    size,
    store::{Next, Record, Work},
};

/// A valid request.
pub(super) struct ValidSend {
    pub message: Message,
    pub metadata: Option<Struct>,
    pub webhook: Option<TaskPushNotificationConfig>,
    /// A hash of the seed, the owner and the message.
    pub digest: Id,
    pub history: usize,
    pub return_immediately: bool,
}

pub(super) fn start_task(
    call: &Admitted,
    state: &mut State,
    mut send: ValidSend,
) -> Result<Accepted<Box<Record>>, Failure> {
    let turn = turn_of(call, &send, None);
    let (run, first) = matching_run(call, turn)?.unwrap_or_else(|| rejection(call, turn));
    let seen = state.requests.count(send.digest);
    let id = send.digest.child(seen).child(state.requests.forgotten());
    let context_id = context(
        call,
        state,
        std::mem::take(&mut send.message.context_id),
        id,
    )?;
    if let Some(parts) = first.reply {
        let (message_id, role, metadata) = (id.uuid(), Role::Agent.into(), first.metadata);
        let reply = Message {
            message_id,
            context_id,
            role,
            parts,
            metadata,
            ..Message::default()
        };
        return Ok(Accepted::Message(reply.into()));
    }
    let policy = &call.setup.policy;
    let mut task_id = id.uuid();
    task_id.insert_str(0, policy.task_id_prefix.as_deref().unwrap_or_default());
    let stamp = state.store.ticker.tick();
    let mut record = Record::new(task_id, context_id, call.owner.clone(), id, stamp);
    assign(call, &mut record, send, run, first.metadata);
    if policy.resume_streams {
        record.keep_events();
    }
    Ok(Accepted::Task(record))
}

/// A rule for follow-ups wins over the steps that the task has left.
pub(super) fn continue_task(
    call: &Admitted,
    state: &mut State,
    send: ValidSend,
) -> Result<Box<Record>, Failure> {
    let mut matched = None;
    let mut record = state.take(&call.owner, &send.message.task_id, |record| {
        check_follow_up(record.task(), &send.message)?;
        send.webhook
            .iter()
            .try_for_each(|config| push::has_room(record, config))?;
        matched = matching_run(call, turn_of(call, &send, Some(record)))?;
        Ok(())
    })?;
    let unfinished = record.work.take_if(|it| it.run.has_steps_left());
    let (run, first) = matched
        .or_else(|| Some((unfinished?.run, FirstResponse::default())))
        .unwrap_or_else(|| rejection(call, turn_of(call, &send, Some(&record))));
    let stamp = state.store.ticker.tick();
    record.set_status(TaskState::Working, Vec::new(), Next::More, stamp);
    assign(call, &mut record, send, run, first.metadata);
    Ok(record)
}

fn matching_run(call: &Admitted, turn: Turn) -> Result<Option<(Run, FirstResponse)>, Failure> {
    let rule = script::choose(call.setup.rules(), turn)?;
    rule.map(|rule| Run::start(rule, turn)).transpose()
}

fn rejection(call: &Admitted, turn: Turn) -> (Run, FirstResponse) {
    // The report tries each rule again, which the search for one has shown to be affordable.
    let turn = Turn {
        budget: &Budget::default(),
        ..turn
    };
    let reason = script::near_misses(call.setup.rules(), turn);
    (Run::rejecting(reason), FirstResponse::default())
}

fn assign(
    call: &Admitted,
    record: &mut Record,
    send: ValidSend,
    run: Run,
    metadata: Option<Struct>,
) {
    record.add_metadata(metadata);
    record.content_bytes += size::of_metadata(send.metadata.as_ref());
    let (message, request_metadata) = (record.task().history.len(), send.metadata);
    record.work = Some(Box::new(Work {
        run,
        message,
        request_metadata,
        pause: None,
    }));
    record.add_to_history(send.message);
    if let Some(config) = send.webhook {
        let opening = record.snapshot();
        push::add_webhook(call, record, config, Some(opening));
    }
}

fn turn_of<'a>(call: &'a Admitted, send: &'a ValidSend, record: Option<&'a Record>) -> Turn<'a> {
    Turn {
        message: &send.message,
        request_metadata: send.metadata.as_ref(),
        history: record.map_or(&[], |it| &it.task().history),
        after: record
            .and_then(|it| it.work.as_ref())
            .and_then(|work| work.run.rule.name()),
        caller: call.owner.caller.as_deref(),
        tenant: &call.owner.tenant,
        budget: &call.budget,
    }
}

/// The client's context, or a new one.
fn context(call: &Admitted, state: &mut State, asked: String, id: Id) -> Result<String, Failure> {
    let is_new = asked.is_empty();
    let context_id = if is_new { id.child(0).uuid() } else { asked };
    if call.setup.policy.refuse_client_contexts {
        let key = call.hash(context_id.as_bytes());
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

fn check_follow_up(task: &Task, message: &Message) -> Result<(), Failure> {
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
