//! Finding a message's rule, and starting or continuing its task.

use std::sync::Arc;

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
    script::{self, ContextHistory, FirstResponse, Rule, Run, Turn},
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
    check_context(call, state, &send.message.context_id)?;
    let context = history_of(call, state, &send.message.context_id);
    let turn = turn_of(call, &send, None, &context);
    let (run, first) = match script::choose(call.setup.rules(), turn, &state.rule_uses)? {
        Some(rule) => {
            count_use(call, state, rule);
            Run::start(rule, turn)?
        }
        None => rejection(call, state, turn),
    };
    let seen = state.requests.count(send.digest);
    let id = send.digest.child(seen).child(state.requests.forgotten());
    let mut context_id = std::mem::take(&mut send.message.context_id);
    if context_id.is_empty() {
        context_id = id.child(0).uuid();
    }
    if call.setup.policy.refuse_client_contexts {
        state.contexts.insert(call.hash(context_id.as_bytes()), ());
    }
    add_to_context(call, state, &context_id, &context, &run.rule);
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
    let record = state.find(&call.owner, &send.message.task_id)?;
    check_follow_up(record.task(), &send.message)?;
    if let Some(config) = &send.webhook {
        push::has_room(record, config)?;
    }
    let context = history_of(call, state, &record.task().context_id);
    let turn = turn_of(call, &send, Some(record), &context);
    let rule = script::choose(call.setup.rules(), turn, &state.rule_uses)?;
    let started = rule.map(|rule| Run::start(rule, turn));
    if let Some(rule) = rule {
        count_use(call, state, rule);
    }
    let started = started.transpose()?;
    let mut record = state.take(&call.owner, &send.message.task_id, |_| Ok(()))?;
    let unfinished = record.work.take_if(|it| it.run.has_steps_left());
    let (run, first) = match (started, unfinished) {
        (Some(started), _) => started,
        (None, Some(work)) => {
            call.recorder.matched(Some(&work.run.rule));
            (work.run, FirstResponse::default())
        }
        (None, None) => rejection(call, state, turn_of(call, &send, Some(&record), &context)),
    };
    add_to_context(call, state, &record.task().context_id, &context, &run.rule);
    let stamp = state.store.ticker.tick();
    record.set_status(TaskState::Working, Vec::new(), Next::More, stamp);
    assign(call, &mut record, send, run, first.metadata);
    Ok(record)
}

fn count_use(call: &Admitted, state: &mut State, rule: &Arc<Rule>) {
    state.rule_uses.count(rule);
    call.recorder.matched(Some(rule));
}

fn rejection(call: &Admitted, state: &State, turn: Turn) -> (Run, FirstResponse) {
    call.recorder.matched(None);
    // The report tries each rule again, which the search for one has shown to be affordable.
    let turn = Turn {
        budget: &Budget::default(),
        ..turn
    };
    let reason = script::near_misses(call.setup.rules(), turn, &state.rule_uses);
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

fn turn_of<'a>(
    call: &'a Admitted,
    send: &'a ValidSend,
    record: Option<&'a Record>,
    context: &'a ContextHistory,
) -> Turn<'a> {
    Turn {
        message: &send.message,
        request_metadata: send.metadata.as_ref(),
        history: record.map_or(&[], |it| &it.task().history),
        after: record
            .and_then(|it| it.work.as_ref())
            .and_then(|work| work.run.rule.name()),
        context,
        caller: call.owner.caller.as_deref(),
        tenant: &call.owner.tenant,
        budget: &call.budget,
    }
}

/// `asked` is empty if the client names no context.
fn check_context(call: &Admitted, state: &State, asked: &str) -> Result<(), Failure> {
    if call.setup.policy.refuse_client_contexts
        && !asked.is_empty()
        && state.contexts.get(&call.hash(asked.as_bytes())).is_none()
    {
        let problem = "this agent takes only contexts that it issued";
        return Err(Failure::invalid("message.contextId", problem));
    }
    Ok(())
}

fn history_of(call: &Admitted, state: &State, context_id: &str) -> ContextHistory {
    if !call.setup.follows_contexts {
        return ContextHistory::default();
    }
    let known = state
        .context_histories
        .get(&call.hash(context_id.as_bytes()));
    known.cloned().unwrap_or_default()
}

/// Only accepted messages count, so that a retry after an error meets the same rules.
fn add_to_context(
    call: &Admitted,
    state: &mut State,
    context_id: &str,
    before: &ContextHistory,
    rule: &Rule,
) {
    if call.setup.follows_contexts {
        let history = ContextHistory {
            messages: before.messages + 1,
            last_rule: rule.name().map(str::to_owned),
        };
        state
            .context_histories
            .insert(call.hash(context_id.as_bytes()), history);
    }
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
