//! The eleven operations, each implemented once for all bindings.

mod admission;
mod dispatch;
mod page;
mod push;
mod send;
mod stream;
mod tasks;
mod validate;
mod work;

use std::{collections::HashMap, sync::Arc};

use a2a_tck_schemas::{ErrorKind, Operation, model::Task};

pub(crate) use self::admission::active_extensions;
use crate::{
    agent::Agent,
    call::{Answer, Call, Reply, Request},
    failure::Failure,
    id::Id,
    options::Options,
    recent::Recent,
    setup::Setup,
    store::{Owner, Record, Store},
};

/// All that an agent remembers. A reset replaces it.
pub(crate) struct State {
    store: Store,
    /// How often each request has been seen, which keeps the ids of repeats apart.
    requests: Recent<Id, u64>,
    /// What became of each `messageId`, for an agent that deduplicates.
    receipts: Recent<Id, send::Receipt>,
    /// The contexts that the agent issued, for one that refuses others.
    contexts: Recent<Id, ()>,
    /// Releases of each gate that no task has used yet.
    passes: HashMap<String, u64>,
}

impl State {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            store: Store::new(options.clock, options.most_tasks),
            requests: Recent::new(options.most_tasks),
            receipts: Recent::new(options.most_tasks),
            contexts: Recent::new(options.most_tasks),
            passes: HashMap::new(),
        }
    }

    fn find(&self, owner: &Owner, id: &str) -> Result<&Record, Failure> {
        self.store.get(owner, id).ok_or_else(|| not_found(id))
    }

    /// Takes a task out of the store, if `check` lets it be changed.
    fn take(
        &mut self,
        owner: &Owner,
        id: &str,
        check: impl FnOnce(&Record) -> Result<(), Failure>,
    ) -> Result<Box<Record>, Failure> {
        check(self.find(owner, id)?)?;
        self.store.take(id).ok_or_else(|| not_found(id))
    }

    fn put(&mut self, setup: &Setup, record: Box<Record>) {
        if setup.policy.purge_finished_tasks && record.task().state().is_terminal() {
            record.retire();
        } else {
            self.store.put(record);
        }
    }
}

fn not_found(id: &str) -> Failure {
    Failure::new(
        ErrorKind::TaskNotFound,
        format_args!("there is no task `{id}`"),
    )
}

/// One admitted call.
struct Service<'a> {
    agent: &'a Arc<Agent>,
    setup: &'a Setup,
    call: &'a Call,
    owner: Owner,
}

pub(crate) async fn answer(
    agent: &Arc<Agent>,
    setup: &Setup,
    call: &Call,
) -> Result<Answer, Failure> {
    let (owner, request) = admission::admit(setup, call)?;
    let service = Service {
        agent,
        setup,
        call,
        owner,
    };
    let streams = matches!(call.operation, Ok(Operation::SendStreamingMessage));
    Ok(Answer::One(match request {
        Request::Send(request) if streams => {
            return service.send_streaming(*request).map(Answer::Stream);
        }
        Request::Subscribe(request) => return service.subscribe(&request).map(Answer::Stream),
        Request::Send(request) => Reply::Sent(service.send(*request)?.response().await?.into()),
        Request::GetTask(request) => Reply::Task(service.get_task(&request)?.into()),
        Request::ListTasks(request) => Reply::Tasks(service.list_tasks(&request)?),
        Request::Cancel(request) => Reply::Task(service.cancel(&request)?.into()),
        Request::CreateConfig(config) => Reply::Config(service.create_config(config)?.into()),
        Request::GetConfig(request) => Reply::Config(service.get_config(&request)?.into()),
        Request::ListConfigs(request) => Reply::Configs(service.list_configs(&request)?),
        Request::DeleteConfig(request) => {
            service.delete_config(&request).map(|()| Reply::Empty {})?
        }
        Request::ExtendedCard(_) => Reply::Card(setup.extended_card.clone().into()),
    }))
}

/// A copy of the task with its most recent `history` messages (3.2.4).
fn view(task: &Task, history: usize, with_artifacts: bool) -> Task {
    Task {
        id: task.id.clone(),
        context_id: task.context_id.clone(),
        status: task.status.clone(),
        artifacts: if with_artifacts {
            task.artifacts.clone()
        } else {
            Vec::new()
        },
        history: task.history[task.history.len().saturating_sub(history)..].to_vec(),
        metadata: task.metadata.clone(),
    }
}
