//! All that an agent remembers. A reset replaces it.

use std::collections::HashMap;

use a2a_tck_schemas::{ErrorKind, model::Message};

use crate::{
    failure::Failure,
    id::Id,
    options::Options,
    recent::Recent,
    script::{ContextHistory, RuleUses},
    setup::Setup,
    store::{Owner, Record, Store},
};

/// What became of a `messageId`.
pub(super) struct SeenMessage {
    pub digest: Id,
    /// The reply, or the id of the task.
    pub answer: Accepted<String>,
}

/// What an accepted message leads to: a direct reply, or a task.
pub(super) enum Accepted<T> {
    Message(Box<Message>),
    Task(T),
}

pub(crate) struct State {
    pub(super) store: Store,
    /// How often each request has been seen, which keeps the ids of repeats apart.
    pub(super) requests: Recent<Id, u64>,
    /// What became of each `messageId`, for an agent that deduplicates.
    pub(super) seen_messages: Recent<Id, SeenMessage>,
    /// The contexts that the agent issued, for one that refuses others.
    pub(super) contexts: Recent<Id, ()>,
    /// What has happened in each context, for a script that asks.
    pub(super) context_histories: Recent<Id, ContextHistory>,
    pub(super) rule_uses: RuleUses,
    /// Releases of each gate that no task has used yet.
    pub(super) passes: HashMap<String, u64>,
}

impl State {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            store: Store::new(options.clock, options.most_tasks),
            requests: Recent::new(options.most_tasks),
            seen_messages: Recent::new(options.most_tasks),
            contexts: Recent::new(options.most_tasks),
            context_histories: Recent::new(options.most_tasks),
            rule_uses: RuleUses::default(),
            passes: HashMap::new(),
        }
    }

    pub(super) fn find(&self, owner: &Owner, id: &str) -> Result<&Record, Failure> {
        self.store.get(owner, id).ok_or_else(|| not_found(id))
    }

    /// Takes a task out of the store, if `check` lets it be changed.
    pub(super) fn take(
        &mut self,
        owner: &Owner,
        id: &str,
        check: impl FnOnce(&Record) -> Result<(), Failure>,
    ) -> Result<Box<Record>, Failure> {
        check(self.find(owner, id)?)?;
        self.store.take(id).ok_or_else(|| not_found(id))
    }

    pub(super) fn put(&mut self, setup: &Setup, record: Box<Record>) {
        if setup.policy.purge_finished_tasks && record.task().state().is_terminal() {
            self.store.retire(record);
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
