//! A client's message, and how the agent answered it.

use std::time::Duration;

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::Value;

use super::{
    comment_on,
    content::{Cleaner, ID, one_or_list},
    steps::{Line, RecordedTask, Steps},
};
use crate::{
    protocol::{
        card::Card,
        json::items,
        task::{Event, field},
    },
    proxy::{
        Watched,
        conversations::{Call, Conversation},
    },
    report::secrets::MASK,
    traffic::{ErrorClass, Exchange, WireError},
};

pub(super) struct Turn {
    pub started: Duration,
    pub task_id: Option<String>,
    pub context_id: Option<String>,
    /// Whether the message names its task.
    pub is_follow_up: bool,
    pub message: Message,
    pub is_refused: bool,
    /// The media types of the message's parts, unless it was refused.
    pub accepted_media_types: Vec<String>,
    pub comments: Vec<String>,
    /// The keys of a rule that say what it does.
    pub answer: Vec<Line>,
}

/// What a rule can tell a message by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Message {
    /// The first text part, without the space around it.
    pub text: Option<String>,
    /// The first data part, without the members that were masked or hold an id.
    pub data: Option<Value>,
}

impl Turn {
    /// The turns of a conversation that a script needs a rule for.
    pub(super) fn all_in(
        conversation: &Conversation,
        watched: &Watched,
        cleaner: &Cleaner,
    ) -> Vec<Self> {
        let is_send = |call: &Call| {
            call.exchange
                .operation()
                .is_some_and(Operation::sends_message)
        };
        let (mut turns, mut task) = (Vec::new(), RecordedTask::default());
        for (place, call) in conversation.calls.iter().enumerate() {
            let send = &*call.exchange;
            if !is_send(call) {
                continue;
            }
            // A refused message leaves the task as it was.
            let is_same_turn = |it: &&Call| !is_send(it) || it.exchange.refusal().is_some();
            let later = conversation.calls[place + 1..]
                .iter()
                .take_while(is_same_turn);
            let later = later.filter(|it| !is_send(it));
            let rules_of = |call| watched.conversations.rules_broken_by(call);
            let broken = [call].into_iter().chain(later.clone()).flat_map(rules_of);
            let mut comments = Vec::from_iter(comment_on(broken.map(String::as_str)));
            if send.is_first_message() {
                task = RecordedTask::default();
            }
            let (refusal, first) = (send.refusal(), first_result(send));
            let answer = match (&refusal, first.as_ref().and_then(Event::of)) {
                (Some(error), _) if !call.is_valid || needs_no_rule(error, send, &watched.card) => {
                    continue;
                }
                (Some(error), _) => {
                    let kind = error.kind.unwrap_or(ErrorKind::Internal);
                    let message = cleaner.literal(&error.message);
                    lines([("error", kind.to_string()), ("message", message)])
                }
                (None, None) if send.response.is_none() => continue,
                (None, None) => lines([("error", ErrorKind::InvalidAgentResponse.to_string())]),
                (None, Some(Event::Message(reply)))
                    if send.is_first_message() && send.frames.len() <= 1 =>
                {
                    let parts = cleaner.parts(reply);
                    let content = if parts.is_empty() {
                        "\"\"".to_owned()
                    } else {
                        one_or_list(&parts)
                    };
                    let metadata = cleaner.metadata(reply).map(|it| ("metadata", it));
                    lines([("reply", content)].into_iter().chain(metadata))
                }
                (None, Some(event)) => {
                    let mut steps = Steps::new(&mut task, cleaner, send.started);
                    steps.follow(send, later.map(|call| &*call.exchange));
                    comments.append(&mut steps.comments);
                    let is_task = matches!(event, Event::Task(_));
                    let metadata = cleaner.metadata(event.body()).filter(|_| is_task);
                    let mut answer = lines(metadata.map(|it| ("metadata", it)));
                    answer.push(Line::Text("steps:".to_owned()));
                    answer.extend(steps.lines().into_iter().map(Line::indented));
                    answer
                }
            };
            let message = &send.request.params["message"];
            let accepted = media_types(message).filter(|_| refusal.is_none());
            turns.push(Self {
                started: send.started,
                task_id: conversation.task_id.clone(),
                context_id: send.context_id(),
                is_follow_up: !send.is_first_message(),
                message: Message::of(message, cleaner),
                is_refused: refusal.is_some(),
                accepted_media_types: accepted.collect(),
                comments,
                answer,
            });
        }
        turns
    }

    /// Whether the answers differ at most in their times.
    pub(super) fn answers_like(&self, other: &Self) -> bool {
        let is_text = |line: &&Line| matches!(line, Line::Text(_));
        let [own, others] = [self, other].map(|turn| turn.answer.iter().filter(is_text));
        own.eq(others)
    }
}

impl Message {
    fn of(message: &Value, cleaner: &Cleaner) -> Self {
        let parts = || items(&message["parts"]).iter();
        let text = parts().find_map(|part| part["text"].as_str());
        let data = parts().find_map(|part| part.get("data"));
        Self {
            text: text.map(|text| cleaner.text(text.trim())),
            data: data.and_then(|data| without_gaps(cleaner.json(data))),
        }
    }
}

/// Whether the cleaner has taken something out of a text.
pub(super) fn has_gap(text: &str) -> bool {
    text.contains(MASK) || text.contains(ID)
}

/// What is left of some data for a rule to ask for. A list has to match as a whole.
fn without_gaps(data: Value) -> Option<Value> {
    match data {
        Value::String(text) if has_gap(&text) => None,
        Value::Array(items) => items.into_iter().map(without_gaps).collect(),
        Value::Object(members) => {
            let members = members.into_iter().filter(|(key, _)| !has_gap(key));
            let kept = members.filter_map(|(key, it)| Some((key, without_gaps(it)?)));
            Some(kept.collect())
        }
        other => Some(other),
    }
}

fn lines(members: impl IntoIterator<Item = (&'static str, String)>) -> Vec<Line> {
    let line = |(key, value)| Line::Text(format!("{key}: {value}"));
    members.into_iter().map(line).collect()
}

fn first_result(send: &Exchange) -> Option<Value> {
    send.timed_replies().find_map(|(_, it)| it.into_result())
}

fn media_types(message: &Value) -> impl Iterator<Item = String> {
    items(&message["parts"]).iter().filter_map(|part| {
        let implied = (part.get("text").map(|_| "text/plain"))
            .or(part.get("data").map(|_| "application/json"));
        let media_type = field(part, "mediaType").or(implied)?.split(';').next()?;
        Some(media_type.trim().to_lowercase())
    })
}

/// Whether a refusal is not the agent's, or is one that the mock gives by its card and its tasks.
fn needs_no_rule(error: &WireError, send: &Exchange, card: &Card) -> bool {
    let message = &send.request.params["message"];
    match error.kind {
        Some(ErrorKind::UnsupportedOperation) => {
            send.is(Operation::SendStreamingMessage) && !card.offers("streaming")
        }
        Some(ErrorKind::ContentTypeNotSupported) => media_types(message).any(|it| !card.takes(&it)),
        Some(
            ErrorKind::TaskNotFound
            | ErrorKind::PushNotificationNotSupported
            | ErrorKind::ExtensionSupportRequired
            | ErrorKind::VersionNotSupported,
        ) => true,
        _ => error.is_barrier() || error.class == ErrorClass::Unrouted,
    }
}
