//! A task's history: how much of it a reply shows, and which part (3.2.4).

use std::{collections::HashMap, time::Duration};

use a2a_tck_schemas::{Binding, Operation, Version};
use serde_json::Value;

use super::{Sink, Violations, bounded::Latest, observation::TaskObservation};
use crate::protocol::{
    json::{integer, items},
    task::field,
};

pub(super) fn check_length(
    version: Version,
    requested: &Value,
    task: &Value,
    root: &str,
    sink: &mut Sink,
) {
    let Some(most) = integer(requested).and_then(|it| usize::try_from(it).ok()) else {
        return;
    };
    // 0.3 does not say what 0 means, and its SDKs read it as no limit.
    if most == 0 && version == Version::V0_3 {
        return;
    }
    let length = items(&task["history"]).len();
    if length > most {
        let expected = format!("at most {most} messages, as historyLength asked");
        sink.add_at(
            "history.bound",
            format!("{root}.history"),
            expected,
            length.to_string(),
        );
    } else if most == 0 && task["history"].is_array() {
        sink.add_at(
            "history.omitted",
            format!("{root}.history"),
            "no such field at historyLength 0",
            "an empty array",
        );
    }
}

/// The agent's messages that say different things have different ids.
pub(super) fn check_ids(history: &[Value], path: &str, sink: &mut Sink) {
    let mut said = HashMap::new();
    for (index, message) in history.iter().enumerate() {
        let Some(id) = field(message, "messageId").filter(|_| message["role"] == "ROLE_AGENT")
        else {
            continue;
        };
        if *said.entry(id).or_insert(&message["parts"]) != &message["parts"] {
            let path = format!("{path}.history[{index}].messageId");
            let expected = "an id that no other message of the task has";
            sink.add_at("message.own-id", path, expected, format!("{id:?} again"));
        }
    }
}

/// A shortened history is the end of the whole one, in its order.
#[derive(Default)]
pub(super) struct Histories {
    /// What the latest read with no `historyLength` showed.
    whole: Option<History>,
    /// The most messages that a scenario's GetTask of the finished task has shown, and where.
    longest: Option<(Binding, usize)>,
    /// Those that a later whole history could still contradict.
    shortened: Latest<History, 8>,
    /// The latest message that the agent has dealt with, and when its reply said so.
    answered: Option<(Value, Duration)>,
}

struct History {
    index: usize,
    path: String,
    message_ids: Vec<Value>,
    /// It is from a read of the finished task, and so cannot grow.
    is_final: bool,
    /// The id of a message that it has to reach.
    latest: Option<Value>,
}

impl Histories {
    pub(super) fn check(&mut self, observation: &TaskObservation, violations: &mut Violations) {
        let exchange = observation.exchange;
        if exchange.is_blocking_send() {
            let id = exchange.request.message_id();
            self.answered = id.map(|id| (id.into(), observation.seen));
        }
        let is_whole = observation.history_limit().is_none();
        if is_whole && observation.operation != Operation::GetTask {
            return;
        }
        let answered = self.answered.as_ref();
        let answered =
            answered.filter(|(_, at)| exchange.is_blocking_send() || *at < exchange.started);
        let messages = items(&observation.task["history"]).iter();
        let history = History {
            index: observation.index,
            path: format!("{}.history", observation.path),
            message_ids: messages.map(|it| it["messageId"].clone()).collect(),
            is_final: observation.is_read() && observation.is_finished(),
            latest: answered.map(|(id, _)| id.clone()),
        };
        if is_whole {
            if history.is_final && exchange.intent.is_some() {
                self.check_kept(exchange.binding, &history, violations);
            }
            self.whole = Some(history);
        } else {
            self.shortened.push(history);
        }
        let Some(whole) = &self.whole else {
            return;
        };
        self.shortened.retain(|shortened| {
            let is_recent = shortened.is_the_end_of(whole);
            if !is_recent {
                let expected = "the most recent messages, oldest first";
                let mut sink = violations.on(shortened.index);
                sink.unless_lag()
                    .add_at("history.recent", &shortened.path, expected, "other ones");
            }
            is_recent && !whole.is_final
        });
    }

    /// Only a scenario's reads count, which come too soon after each other for a history to expire.
    fn check_kept(&mut self, binding: Binding, history: &History, violations: &mut Violations) {
        let length = history.message_ids.len();
        let (first_binding, most) = self.longest.get_or_insert((binding, length));
        if *first_binding != binding {
            return;
        }
        if length < *most {
            violations.on(history.index).unless_lag().add_at(
                "history.kept",
                &history.path,
                "every message that the same read showed before",
                "fewer",
            );
        }
        *most = length.max(*most);
    }
}

impl History {
    fn is_the_end_of(&self, whole: &Self) -> bool {
        let (all, shown) = (&whole.message_ids, &self.message_ids);
        if self.is_final && whole.is_final {
            return all.len() <= shown.len() || all.ends_with(shown);
        }
        // Either may have grown since the other, so only what both hold can be compared. An id
        // that comes twice has no one place.
        let place_of = |id: &Value| {
            let first = all.iter().position(|it| it == id)?;
            (all.iter().rposition(|it| it == id) == Some(first)).then_some(first)
        };
        let places: Option<Vec<_>> = shown.iter().rev().take(2).map(place_of).collect();
        match places.as_deref() {
            Some([last, before]) if last < before => false,
            Some([last, ..]) => self
                .latest
                .as_ref()
                .and_then(place_of)
                .is_none_or(|it| *last >= it),
            _ => true,
        }
    }
}
