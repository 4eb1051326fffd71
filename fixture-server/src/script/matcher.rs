//! The conditions under which a rule takes a message.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    OneOrMany, Turn,
    pattern::{Captures, FAST_SEARCH, Pattern, contains, fold},
};
use crate::{budget::Budget, failure::Failure, size};

/// Conditions on a message. Its text is its first text part. Without `turn`, `after` or
/// `followUp`, a rule takes only messages that start a task.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct When {
    /// The whole text, ignoring letter case and space around it.
    text: Option<Words>,
    /// The start of the text, ignoring letter case.
    starts_with: Option<Words>,
    /// A piece of the text, ignoring letter case.
    contains: Option<Words>,
    pub pattern: Option<Pattern>,
    /// JSON that some data part includes.
    data: Option<Value>,
    /// JSON that the metadata of the message or of the request includes.
    metadata: Option<Map<String, Value>>,
    /// The start of the `messageId`.
    message_id_prefix: Option<String>,
    /// The name of one of the `callers`.
    pub caller: Option<String>,
    /// Which of the client's messages to a task this is, counted from 1.
    pub turn: Option<NonZeroUsize>,
    /// The name of the rule that took the task's previous message, or several.
    pub after: Option<OneOrMany<String>>,
    /// Whether the message continues a task.
    pub follow_up: Option<bool>,
    /// Which of the client's messages in a context this is, over all tasks and replies, from 1.
    pub context_turn: Option<NonZeroUsize>,
    /// The name of the rule that took the context's previous message, or several.
    pub after_in_context: Option<OneOrMany<String>>,
}

/// A condition that does not hold: its key, and what it wants.
type Miss<'a> = (&'static str, &'a dyn Wanted);

pub(super) trait Wanted {
    fn show(&self) -> String;
}

impl<T: serde::Serialize> Wanted for T {
    fn show(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

impl Wanted for Pattern {
    fn show(&self) -> String {
        format!("/{}/", self.source)
    }
}

/// Text, whose letter case does not matter.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String", inline)]
struct Words(String);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(fold(&text))
    }
}

impl Wanted for Words {
    fn show(&self) -> String {
        self.0.show()
    }
}

/// A turn, with its text prepared once for all rules.
pub(super) struct Subject<'a> {
    turn: Turn<'a>,
    text: &'a str,
    folded: String,
    /// Where `folded` starts and ends, without the space around it.
    trimmed: (usize, usize),
}

impl<'a> Subject<'a> {
    pub(super) fn new(turn: Turn<'a>) -> Self {
        let text = turn.text();
        let folded = fold(text);
        let start = folded.len() - folded.trim_start().len();
        Self {
            turn,
            text,
            trimmed: (start, folded.trim_end().len().max(start)),
            folded,
        }
    }

    fn starts_with(&self, start: &Words) -> bool {
        self.folded[self.trimmed.0..].starts_with(&start.0)
    }
}

impl When {
    /// Whether the rule is for messages that continue a task.
    pub(super) fn takes_follow_ups(&self) -> bool {
        let implied = self.after.is_some() || self.turn.is_some_and(|turn| turn.get() > 1);
        self.follow_up.unwrap_or(implied)
    }

    pub(super) fn follows_context(&self) -> bool {
        self.context_turn.is_some() || self.after_in_context.is_some()
    }

    /// Whether the rule takes every first message, so that no later rule for them is reached.
    pub(super) fn takes_everything(&self) -> bool {
        [&self.text, &self.starts_with, &self.contains]
            .into_iter()
            .all(Option::is_none)
            && [&self.message_id_prefix, &self.caller]
                .into_iter()
                .all(Option::is_none)
            && self.pattern.is_none()
            && self.data.is_none()
            && self.metadata.is_none()
            && !self.takes_follow_ups()
            && !self.follows_context()
    }

    pub(super) fn matches(&self, subject: &Subject) -> bool {
        // Most rules differ in how the text starts, which is quicker to tell than all conditions.
        self.starts_with
            .as_ref()
            .is_none_or(|start| subject.starts_with(start))
            && self.is_for(subject.turn)
            && self.misses(subject).next().is_none()
    }

    pub(super) fn is_for(&self, turn: Turn) -> bool {
        self.takes_follow_ups() != turn.history.is_empty()
            && (self.after.as_ref())
                .is_none_or(|names| names.iter().any(|name| turn.after == Some(name)))
    }

    pub(super) fn misses<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = Miss<'a>> {
        fn miss<'a, T: Wanted>(
            key: &'static str,
            wanted: Option<&'a T>,
            holds: impl FnOnce(&T) -> bool,
        ) -> Option<Miss<'a>> {
            let wanted = wanted?;
            (!holds(wanted)).then_some((key, wanted))
        }
        let (turn, folded) = (subject.turn, subject.folded.as_str());
        let ((start, end), budget) = (subject.trimmed, turn.budget);
        let metadata = |key: &String| turn.metadata().rev().find_map(|it| it.0.get(key));
        [
            miss("text", self.text.as_ref(), |it| {
                &folded[start..end] == it.0.trim()
            }),
            miss("startsWith", self.starts_with.as_ref(), |it| {
                subject.starts_with(it)
            }),
            miss("contains", self.contains.as_ref(), |it| {
                contains(folded, &it.0, budget)
            }),
            miss("pattern", self.pattern.as_ref(), |it| {
                it.is_match(subject.text, folded, budget)
            }),
            miss("data", self.data.as_ref(), |it| {
                budget
                    .spend(turn.message.parts.len() * size::of_json(it) / FAST_SEARCH)
                    .is_ok()
                    && turn.data().any(|data| includes(data, it))
            }),
            miss("metadata", self.metadata.as_ref(), |it| {
                includes_members(metadata, it)
            }),
            miss("messageIdPrefix", self.message_id_prefix.as_ref(), |it| {
                turn.message.message_id.starts_with(it)
            }),
            miss("caller", self.caller.as_ref(), |it| turn.caller == Some(it)),
            miss("turn", self.turn.as_ref(), |it| turn.number() == it.get()),
            miss("contextTurn", self.context_turn.as_ref(), |number| {
                turn.context.messages + 1 == number.get()
            }),
            miss(
                "afterInContext",
                self.after_in_context.as_ref().map(|names| &names.0),
                |names| {
                    names
                        .iter()
                        .any(|name| turn.context.last_rule.as_ref() == Some(name))
                },
            ),
        ]
        .into_iter()
        .flatten()
    }

    pub(super) fn captures(&self, text: &str, budget: &Budget) -> Result<Captures, Failure> {
        self.pattern
            .as_ref()
            .map_or(Ok(Captures::new()), |pattern| {
                pattern.captures(text, budget)
            })
    }

    /// How much the text that the rule wants resembles the start of the message, from 0 to 1.
    pub(super) fn likeness(&self, subject: &Subject) -> f64 {
        let text = &subject.folded;
        let pattern = self.pattern.as_ref().map(|it| it.source.as_str());
        let texts = [&self.text, &self.starts_with, &self.contains]
            .into_iter()
            .flatten();
        let wanted = texts.map(|it| it.0.as_str()).chain(pattern);
        let start = &text[..text.floor_char_boundary(200)];
        let scores = wanted.map(|it| strsim::jaro_winkler(it, start));
        scores.fold(0.0, f64::max)
    }
}

/// Objects may have more members than are wanted, at any depth.
fn includes(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (Value::Object(actual), Value::Object(wanted)) => {
            includes_members(|key| actual.get(key), wanted)
        }
        (Value::Array(actual), Value::Array(wanted)) => {
            actual.len() == wanted.len() && actual.iter().zip(wanted).all(|(a, b)| includes(a, b))
        }
        (Value::Number(actual), Value::Number(wanted)) => actual.as_f64() == wanted.as_f64(),
        _ => actual == wanted,
    }
}

fn includes_members<'a>(
    actual: impl Fn(&String) -> Option<&'a Value>,
    wanted: &Map<String, Value>,
) -> bool {
    wanted
        .iter()
        .all(|(key, it)| actual(key).is_some_and(|actual| includes(actual, it)))
}
