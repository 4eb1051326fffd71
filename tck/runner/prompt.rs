//! The message that brings an agent into a behaviour.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value, json};

use super::{Session, convention::Convention, opening::Opening};
use crate::{
    Mapping,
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

pub(super) fn takes_text(card: &Card) -> bool {
    card.takes("text/plain")
        || !items(&card.0["defaultInputModes"])
            .iter()
            .any(Value::is_string)
}

impl Prompt {
    /// The message for a behaviour, or why the agent cannot be brought into it.
    pub(super) fn for_behaviour(
        behaviour: &Behaviour,
        session: &Session,
        opening: &Opening,
    ) -> Result<Self, Abort> {
        match (
            session.settings().mapping_for(behaviour),
            opening.convention,
        ) {
            (Some(mapping), _) => Ok(Self::mapped(mapping)),
            (None, Some(convention)) => Ok(Self::triggered(behaviour, convention)),
            (None, None)
                if behaviour.follows.is_some() || opening.promises.contains(&behaviour.name) =>
            {
                Ok(Self {
                    is_promised: false,
                    ..Self::default_for(session, None)
                })
            }
            (None, None) => Err(Abort::needs_mapping(
                &behaviour.name,
                format!("no message is known that gives {}", behaviour.description),
            )),
        }
    }

    pub(super) fn default_for(session: &Session, convention: Option<Convention>) -> Self {
        let behaviour = session.suite.behaviour(DEFAULT_BEHAVIOUR);
        match (session.settings().mapping_for(behaviour), convention) {
            (Some(mapping), _) => Self::mapped(mapping),
            (None, Some(convention)) => Self::triggered(behaviour, convention),
            (None, None) => Self::new(harmless_part(&session.agent.card), PLAIN_ID),
        }
    }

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

    /// Whether its task stays unfinished until the client does something.
    pub(super) fn holds_task(&self, behaviour: &Behaviour, opening: &Opening) -> bool {
        behaviour.pace == Pace::Held
            && opening.convention == Some(Convention::Text)
            && self.parts[0]["text"] == behaviour.text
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

/// A part of a kind that the card says it takes.
fn harmless_part(card: &Card) -> Value {
    let modes = items(&card.0["defaultInputModes"])
        .iter()
        .filter_map(Value::as_str);
    if takes_text(card) {
        json!({ "text": HARMLESS })
    } else if let Some(mode) = modes.clone().find(|mode| mode.starts_with("text/")) {
        json!({ "text": HARMLESS, "mediaType": mode })
    } else if let Some(mode) = modes.clone().find(|mode| mode.contains("json")) {
        json!({ "data": { "text": HARMLESS }, "mediaType": mode })
    } else {
        json!({ "raw": STANDARD.encode(HARMLESS), "mediaType": modes.clone().next() })
    }
}
