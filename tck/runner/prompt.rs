//! The message that brings an agent into a behaviour.

use std::{sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value, json};

use crate::{
    Mapping, Settings, Suite,
    protocol::{card::Card, json::items},
    suite::{Abort, Behaviour, DEFAULT_BEHAVIOUR, Pace},
};

pub(crate) const HARMLESS: &str =
    "This is an automated protocol check. Please answer with one short word.";
const PLAIN_ID: &str = "a2a-check";

/// A message, but for its id, which is new each time.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Prompt {
    pub parts: Vec<Value>,
    metadata: Option<Map<String, Value>>,
    id_prefix: String,
    /// A convention or the user says what it does.
    pub is_promised: bool,
}

/// Where an instrumented agent looks for a behaviour's trigger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Convention {
    Text,
    Id,
}

/// The settled answer to an interface's first message.
#[derive(Debug, Clone)]
pub(super) struct FirstAnswer {
    /// As `{task}` or `{message}`.
    pub reply: Arc<Value>,
    /// How long the network and an ordinary task take.
    pub took: Duration,
}

/// Chooses the message for each behaviour.
pub(super) struct Prompts<'p> {
    pub suite: &'p Suite,
    pub settings: &'p Settings,
    pub card: &'p Card,
    pub convention: Option<Convention>,
    /// Whatever the card's input modes are.
    pub sends_text: bool,
}

impl Prompts<'_> {
    /// The message for a behaviour, or why the agent cannot be brought into it.
    pub(super) fn for_behaviour(
        &self,
        behaviour: &Behaviour,
        first: &FirstAnswer,
    ) -> Result<Prompt, Abort> {
        if let Some(prompt) = self.promised(behaviour) {
            return Ok(prompt);
        }
        if behaviour.follows.is_some() || behaviour.is_promised_by(&first.reply) {
            return Ok(Prompt {
                is_promised: false,
                ..self.default()
            });
        }
        let reason = format!("no message is known that gives {}", behaviour.description);
        Err(Abort::needs_mapping(&behaviour.name, reason))
    }

    pub(super) fn default(&self) -> Prompt {
        let promised = self.promised(self.suite.behaviour(DEFAULT_BEHAVIOUR));
        promised.unwrap_or_else(|| Prompt::new(self.harmless_part(), PLAIN_ID))
    }

    /// The user's mapping, or else the convention's trigger.
    fn promised(&self, behaviour: &Behaviour) -> Option<Prompt> {
        let mapped = behaviour.mapping(self.settings).map(Prompt::mapped);
        mapped.or_else(|| Some(Prompt::triggered(behaviour, self.convention?)))
    }

    /// Whether a prompt's task stays unfinished until the client does something.
    pub(super) fn holds_task(&self, prompt: &Prompt, behaviour: &Behaviour) -> bool {
        behaviour.pace == Pace::Held
            && self.convention == Some(Convention::Text)
            && prompt.parts[0]["text"] == behaviour.text
    }

    /// The most general mapping that would give a behaviour, unless the user has one already.
    pub(super) fn mapping_to_suggest(&self, name: &str) -> Option<String> {
        let behaviour = self.suite.behaviour(name);
        let is_unmapped = behaviour.mapping(self.settings).is_none();
        is_unmapped.then(|| behaviour.like.as_ref().unwrap_or(&behaviour.name).clone())
    }

    pub(super) fn takes_text(&self) -> bool {
        self.sends_text || self.card.takes("text/plain") || self.input_modes().next().is_none()
    }

    /// Whether the default message is some other part than text, only because the card asks for it.
    pub(super) fn follows_input_modes(&self) -> bool {
        !self.takes_text()
            && self
                .promised(self.suite.behaviour(DEFAULT_BEHAVIOUR))
                .is_none()
    }

    fn input_modes(&self) -> impl Iterator<Item = &str> {
        items(&self.card.0["defaultInputModes"])
            .iter()
            .filter_map(Value::as_str)
    }

    /// A part of a kind that the card says it takes.
    fn harmless_part(&self) -> Value {
        if self.takes_text() {
            json!({ "text": HARMLESS })
        } else if let Some(mode) = self.input_modes().find(|mode| mode.starts_with("text/")) {
            json!({ "text": HARMLESS, "mediaType": mode })
        } else if let Some(mode) = self.input_modes().find(|mode| mode.contains("json")) {
            json!({ "data": { "text": HARMLESS }, "mediaType": mode })
        } else {
            json!({ "raw": STANDARD.encode(HARMLESS), "mediaType": self.input_modes().next() })
        }
    }
}

impl Prompt {
    /// A message that is harmless to an ordinary agent, with one trigger in its text and one in
    /// its id.
    pub(super) fn probe(by_text: &Behaviour, by_id: &Behaviour) -> Self {
        Self::new(
            json!({ "text": format!("{} {HARMLESS}", by_text.text) }),
            by_id.id.as_ref().unwrap_or(&by_id.text),
        )
    }

    fn new(part: Value, id_prefix: &str) -> Self {
        Self {
            parts: vec![part],
            metadata: None,
            id_prefix: id_prefix.to_owned(),
            is_promised: true,
        }
    }

    fn triggered(behaviour: &Behaviour, convention: Convention) -> Self {
        let id = match (&behaviour.slow_id, convention) {
            (Some(slow), Convention::Id) => slow,
            (Some(_), Convention::Text) => PLAIN_ID,
            (None, _) => behaviour.id.as_ref().unwrap_or(&behaviour.text),
        };
        Self::new(json!({ "text": behaviour.text }), id)
    }

    fn mapped(mapping: &Mapping) -> Self {
        let text = mapping.text.iter().map(|text| json!({ "text": text }));
        Self {
            parts: text.chain(mapping.parts.iter().cloned()).collect(),
            metadata: mapping.metadata.clone(),
            id_prefix: PLAIN_ID.to_owned(),
            is_promised: true,
        }
    }

    /// What identifies it among the messages that scenarios share.
    pub(super) fn key(&self) -> String {
        json!([self.parts, self.metadata, self.id_prefix]).to_string()
    }

    pub(super) fn message(&self) -> Value {
        let id = format!("{}-{}", self.id_prefix, uuid::Uuid::new_v4());
        // An agent that checks the form of ids most likely wants a UUID.
        let id = id.strip_prefix(PLAIN_ID).map_or(&*id, |rest| &rest[1..]);
        let mut message = json!({ "messageId": id, "role": "ROLE_USER", "parts": self.parts });
        if let Some(metadata) = &self.metadata {
            message["metadata"] = metadata.clone().into();
        }
        message
    }
}
