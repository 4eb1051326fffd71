//! The calls of each task, kept for timelines and recordings.

use std::{collections::HashMap, sync::Arc};

use a2a_tck_schemas::Operation;

use crate::{
    protocol::card::Card,
    report::{Timeline, secrets::SeenSecrets},
    traffic::{Exchange, made_task},
};

const MOST_CONVERSATIONS: usize = 1000;
const MOST_BYTES: usize = 256 << 20;

/// The first conversations, up to a limit.
pub(super) struct Conversations {
    is_wanted: bool,
    pub all: Vec<Conversation>,
    by_task: HashMap<String, usize>,
    /// The rules that each call broke, by the call's index.
    broken_rules: HashMap<usize, Vec<String>>,
    bytes: usize,
    /// How many calls there was no room for.
    pub left_out: usize,
}

/// The calls about one task, or a message that made none.
pub(super) struct Conversation {
    pub task_id: Option<String>,
    /// In the order in which they began.
    pub calls: Vec<Call>,
}

#[derive(Clone)]
pub(super) struct Call {
    pub index: usize,
    pub exchange: Arc<Exchange>,
    /// About how much memory it takes.
    pub weight: usize,
    /// Whether the rules for clients found its request valid.
    pub is_valid: bool,
}

impl Conversations {
    pub(super) fn new(is_wanted: bool) -> Self {
        Self {
            is_wanted,
            all: Vec::new(),
            by_task: HashMap::new(),
            broken_rules: HashMap::new(),
            bytes: 0,
            left_out: 0,
        }
    }

    pub(super) fn add(&mut self, call: &Call) {
        let exchange = &call.exchange;
        let is_message = exchange.operation().is_some_and(Operation::sends_message);
        if !self.is_wanted || !(is_message || exchange.task_id().is_some()) {
            return;
        }
        let task_id = made_task(exchange).or(exchange.task_id().map(str::to_owned));
        let known = task_id
            .as_ref()
            .and_then(|id| self.by_task.get(id))
            .copied();
        let last = known.and_then(|place| self.all[place].calls.last());
        if last.is_some_and(|last| is_same_poll(&last.exchange, exchange)) {
            return;
        }
        if self.bytes > MOST_BYTES || (known.is_none() && self.all.len() == MOST_CONVERSATIONS) {
            self.left_out += 1;
            return;
        }
        let place = known.unwrap_or_else(|| {
            let place = self.all.len();
            self.by_task.extend(task_id.clone().map(|id| (id, place)));
            let calls = Vec::new();
            self.all.push(Conversation { task_id, calls });
            place
        });
        let calls = &mut self.all[place].calls;
        let earlier = calls.partition_point(|it| it.exchange.started <= exchange.started);
        calls.insert(earlier, call.clone());
        self.broken_rules.insert(call.index, Vec::new());
        self.bytes += call.weight;
    }

    pub(super) fn add_broken_rule(&mut self, index: usize, rule: &str) {
        if let Some(rules) = self.broken_rules.get_mut(&index)
            && !rules.iter().any(|it| it == rule)
        {
            rules.push(rule.to_owned());
        }
    }

    pub(super) fn rules_broken_by(&self, call: &Call) -> &[String] {
        &self.broken_rules[&call.index]
    }

    pub(super) fn timelines(&self, secrets: &SeenSecrets, card: &Card) -> Vec<Timeline> {
        let mut all = Vec::from_iter(&self.all);
        all.sort_by_key(|conversation| conversation.calls[0].exchange.started);
        let timeline = |conversation: &Conversation| {
            let secrets = secrets.with_those_in(conversation.exchanges(), card);
            let calls = conversation.calls.iter();
            let calls = calls.map(|call| (&*call.exchange, self.rules_broken_by(call).to_vec()));
            Timeline::new(conversation.task_id.as_deref(), calls, &secrets)
        };
        all.into_iter().map(timeline).collect()
    }
}

impl Conversation {
    pub(super) fn exchanges(&self) -> impl Iterator<Item = &Exchange> + Clone {
        self.calls.iter().map(|call| &*call.exchange)
    }
}

/// Whether a read only repeats the one before it.
fn is_same_poll(last: &Exchange, next: &Exchange) -> bool {
    last.is(Operation::GetTask) && next.is(Operation::GetTask) && last.result() == next.result()
}
