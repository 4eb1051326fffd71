//! An agent's tasks, in memory and within limits.

mod feed;
mod index;
mod record;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, sync::Arc};

use a2a_tck_schemas::model::TaskState;

pub(crate) use self::{
    feed::{Next, Reader, Update},
    index::Query,
    record::{Pause, Record, Settled, Work},
};
use crate::{
    clock::{Clock, Stamp, Ticker},
    limits,
    recent::Recent,
    script::text_part,
    webhook::Webhook,
};

/// Whose a task is. Nobody else can tell that it exists.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub caller: Option<Arc<str>>,
    pub tenant: String,
}

pub(crate) struct Page<'a> {
    pub records: Vec<&'a Record>,
    /// Where the next page starts, if there is one.
    pub next: Option<Stamp>,
    pub total: usize,
}

pub(crate) struct Store {
    records: HashMap<Arc<str>, Box<Record>>,
    index: index::Index,
    pub ticker: Ticker,
    /// Tasks that are gone, kept so that their webhooks get their remaining events.
    retired: Recent<Stamp, Box<Record>>,
    bytes: usize,
    most_tasks: usize,
}

impl Store {
    pub(crate) fn new(clock: Clock, most_tasks: usize) -> Self {
        Self {
            records: HashMap::new(),
            index: index::Index::default(),
            ticker: Ticker::new(clock),
            retired: Recent::new(limits::TASKS),
            bytes: 0,
            most_tasks,
        }
    }

    pub(crate) fn get(&self, owner: &Owner, id: &str) -> Option<&Record> {
        self.records
            .get(id)
            .map(Box::as_ref)
            .filter(|it| it.owner == *owner)
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = &Record> {
        self.index.live().map(|id| &*self.records[id])
    }

    /// Takes a task out, to change it and [`put`](Self::put) it back.
    pub(crate) fn take(&mut self, id: &str) -> Option<Box<Record>> {
        let record = self.records.remove(id)?;
        self.index.remove(&record);
        self.bytes -= record.size_in_bytes();
        Some(record)
    }

    pub(crate) fn put(&mut self, record: Box<Record>) {
        let bytes = record.size_in_bytes();
        if bytes > limits::TASK_BYTES {
            return self.retire(record);
        }
        while let Some(victim) = self.victim(bytes).and_then(|id| self.take(&id)) {
            self.retire(victim);
        }
        self.bytes += bytes;
        let id = Arc::from(record.task().id.as_str());
        self.index.insert(&id, &record);
        self.records.insert(id, record);
    }

    /// Forgets a task that was taken out. One that has not ended is canceled first.
    pub(crate) fn retire(&mut self, mut record: Box<Record>) {
        if !record.task().state().is_terminal() {
            let reason = text_part("The agent has no room left for this task.".into());
            record.set_status(
                TaskState::Canceled,
                vec![reason],
                Next::End,
                self.ticker.tick(),
            );
        }
        if record.webhooks.values().any(Webhook::is_delivering) {
            let (stamp, bytes) = (record.stamp, record.size_in_bytes());
            self.retired.insert_holding(stamp, record, bytes);
        }
    }

    /// The task that has to go so that one of this size fits: the oldest that has ended, if any.
    ///
    /// Among live tasks, the largest goes when bytes are short, so that a client with huge messages
    /// cancels its own tasks and not those of others.
    fn victim(&self, bytes: usize) -> Option<Arc<str>> {
        if self.records.len() >= self.most_tasks {
            return self.index.oldest(true).or_else(|| self.index.oldest(false));
        }
        let is_over = |bytes| bytes > limits::TASK_BYTES;
        let ended = is_over(self.bytes + bytes)
            .then(|| self.index.oldest(true))
            .flatten();
        ended.or_else(|| {
            let live = is_over(self.bytes).then(|| self.index.live())?;
            live.max_by_key(|id| (self.records[*id].size_in_bytes(), self.records[*id].stamp))
                .cloned()
        })
    }

    /// A page of tasks, the most recently changed first.
    ///
    /// The cursor is a point in time. A task that changes moves ahead of every cursor, so no write
    /// makes a task appear twice or makes an unchanged one go missing.
    pub(crate) fn list(&self, owner: &Owner, query: Query) -> Page<'_> {
        let (ids, total) = self.index.find(owner, query);
        let has_more = ids.len() > query.limit;
        let records: Vec<_> = ids
            .into_iter()
            .take(query.limit)
            .map(|id| &*self.records[id])
            .collect();
        let next = if has_more {
            records.last().map(|last| last.stamp)
        } else {
            None
        };
        Page {
            records,
            next,
            total,
        }
    }
}
