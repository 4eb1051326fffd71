//! Tasks in the order of their last status, so that a page costs no more than its length.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use a2a_tck_schemas::model::TaskState;

use super::{Owner, Record};
use crate::clock::Stamp;

type ByTime = BTreeMap<Stamp, Arc<str>>;

#[derive(Default)]
pub(super) struct Index {
    by_state: HashMap<Owner, BTreeMap<TaskState, ByTime>>,
    /// Keyed by a hash of owner and context, since most contexts hold a single task.
    by_context: BTreeMap<(u64, Stamp), (TaskState, Arc<str>)>,
    hasher: RandomState,
}

/// Which of an owner's tasks to list.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Query<'a> {
    pub context_id: Option<&'a str>,
    pub state: Option<TaskState>,
    /// The oldest status to include.
    pub since: Stamp,
    /// Where the previous page ended.
    pub before: Option<Stamp>,
    pub limit: usize,
}

impl Index {
    pub(super) fn insert(&mut self, id: &Arc<str>, record: &Record) {
        let state = record.task().state();
        let groups = self.by_state.entry(record.owner.clone()).or_default();
        groups
            .entry(state)
            .or_default()
            .insert(record.stamp, id.clone());
        self.by_context
            .insert(self.context_key(record), (state, id.clone()));
    }

    pub(super) fn remove(&mut self, record: &Record) {
        let groups = self.by_state.get_mut(&record.owner);
        if let Some(by_time) = groups.and_then(|it| it.get_mut(&record.task().state())) {
            by_time.remove(&record.stamp);
        }
        self.by_context.remove(&self.context_key(record));
    }

    fn context_key(&self, record: &Record) -> (u64, Stamp) {
        let context = (&record.owner, record.task().context_id.as_str());
        (self.hasher.hash_one(context), record.stamp)
    }

    /// The task that has gone longest without change, among those that have or have not ended.
    pub(super) fn oldest(&self, ended: bool) -> Option<Arc<str>> {
        let oldest = self.groups(ended).filter_map(ByTime::first_key_value).min();
        oldest.map(|(_, id)| id.clone())
    }

    /// The tasks that have not ended.
    pub(super) fn live(&self) -> impl Iterator<Item = &Arc<str>> {
        self.groups(false).flat_map(ByTime::values)
    }

    fn groups(&self, ended: bool) -> impl Iterator<Item = &ByTime> {
        let groups = self.by_state.values().flatten();
        groups
            .filter(move |(state, _)| state.is_terminal() == ended)
            .map(|(_, by_time)| by_time)
    }

    /// Up to `limit + 1` matches, newest first, and how many there are on all pages.
    pub(super) fn find(&self, owner: &Owner, query: Query) -> (Vec<&Arc<str>>, usize) {
        let is_wanted = |state: TaskState| query.state.is_none_or(|wanted| wanted == state);
        let before = query.before.unwrap_or(Stamp(u64::MAX)).max(query.since);
        if let Some(context_id) = query.context_id {
            let context = self.hasher.hash_one((owner, context_id));
            let until = |end| {
                let tasks = self
                    .by_context
                    .range((context, query.since)..(context, end));
                tasks
                    .filter(move |(_, (state, _))| is_wanted(*state))
                    .map(|(_, (_, id))| id)
            };
            let page = until(before).rev().take(query.limit + 1).collect();
            return (page, until(Stamp(u64::MAX)).count());
        }
        let (mut page, mut total) = (Vec::new(), 0);
        let groups = self.by_state.get(owner).into_iter().flatten();
        for (_, by_time) in groups.filter(|(state, _)| is_wanted(**state)) {
            page.extend(
                by_time
                    .range(query.since..before)
                    .rev()
                    .take(query.limit + 1),
            );
            total += count_since(by_time, query.since);
        }
        page.sort_unstable_by(|a, b| b.0.cmp(a.0));
        let page = page.into_iter().take(query.limit + 1).map(|(_, id)| id);
        (page.collect(), total)
    }
}

/// Counts whichever side of `since` is shorter.
fn count_since(by_time: &ByTime, since: Stamp) -> usize {
    let (mut older, mut newer) = (by_time.range(..since), by_time.range(since..));
    let mut counted = 0;
    loop {
        if older.next().is_none() {
            return by_time.len() - counted;
        }
        if newer.next().is_none() {
            return counted;
        }
        counted += 1;
    }
}
