//! The exchanges of one scenario, and the part that each plays.

use std::{collections::HashSet, sync::Arc, time::Duration};

use a2a_tck_schemas::Operation;

use crate::{
    protocol::task::{Event, Until},
    traffic::Exchange,
};

/// How much of an exchange is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Judged,
    /// A read that was made again because stores lag. Its form is judged, and not its content.
    Superseded,
    /// A look that the kit took for itself. It serves as evidence and is not judged, so that
    /// findings do not depend on whether it happened to be needed.
    Aside,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Transcript {
    entries: Vec<(Arc<Exchange>, Role)>,
    own_tasks: HashSet<String>,
    webhook_waits: Vec<WebhookWait>,
    /// Each read that was right only after it had been made again, and how long that took.
    pub late_reads: Vec<(usize, Duration)>,
}

/// A scenario has waited for a webhook to hear that its task has got this far.
#[derive(Debug, Clone)]
pub(crate) struct WebhookWait {
    pub url: String,
    pub until: Until,
    /// The user has named an address at which the agent can reach the kit.
    pub is_reachable: bool,
}

impl Transcript {
    /// Adds an exchange, unless it is here already, and gives its index.
    pub(crate) fn add(&mut self, exchange: Arc<Exchange>, role: Role) -> usize {
        if let Some(index) = self
            .entries
            .iter()
            .position(|(it, _)| Arc::ptr_eq(it, &exchange))
        {
            return index;
        }
        self.own_tasks.extend(made_task(&exchange));
        self.entries.push((exchange, role));
        self.entries.len() - 1
    }

    pub(crate) fn supersede(&mut self, index: usize) {
        self.entries[index].1 = Role::Superseded;
    }

    pub(crate) fn get(&self, index: usize) -> &Arc<Exchange> {
        &self.entries[index].0
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Every exchange with its index and role.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, &Exchange, Role)> + Clone {
        self.entries
            .iter()
            .enumerate()
            .map(|(index, (exchange, role))| (index, &**exchange, *role))
    }

    /// The exchanges whose content is judged, with their indexes.
    pub(crate) fn judged(&self) -> impl Iterator<Item = (usize, &Exchange)> + Clone {
        self.entries()
            .filter(|(.., role)| *role == Role::Judged)
            .map(|(index, exchange, _)| (index, exchange))
    }

    /// The latest exchange whose content is judged, with its index.
    pub(crate) fn latest(&self) -> Option<(usize, &Exchange)> {
        self.judged().last()
    }

    pub(crate) fn add_wait(&mut self, wait: WebhookWait) {
        self.webhook_waits.push(wait);
    }

    pub(crate) fn webhook_waits(&self) -> &[WebhookWait] {
        &self.webhook_waits
    }

    /// Counts a task as the scenario's own before its exchange has ended.
    pub(crate) fn claim(&mut self, task_id: &str) {
        self.own_tasks.insert(task_id.to_owned());
    }

    /// Whether a message of this scenario made the task.
    pub(crate) fn owns(&self, task_id: &str) -> bool {
        self.own_tasks.contains(task_id)
    }

    pub(crate) fn own_tasks(&self) -> impl Iterator<Item = &str> {
        self.own_tasks.iter().map(String::as_str)
    }
}

/// The id of the task that a message was answered with.
pub(crate) fn made_task(exchange: &Exchange) -> Option<String> {
    let id_in = |reply: &serde_json::Value| match Event::of(reply)? {
        Event::Message(_) => None,
        event => event.task_id().map(str::to_owned),
    };
    match exchange.operation()? {
        Operation::SendMessage => id_in(exchange.result()?),
        Operation::SendStreamingMessage => id_in(exchange.events().next()?.result()?),
        _ => None,
    }
}
