//! One message as rules and templates see it.

use std::collections::BTreeMap;

use a2a_tck_schemas::model::{Message, Role, Struct, part::Content};
use minijinja::{context, value::Serde};
use serde_json::Value;

use super::pattern::Captures;
use crate::{budget::Budget, size};

/// The variables of a script's templates.
pub(super) const VARIABLES: &[&str] = &[
    "text", "data", "metadata", "match", "message", "answers", "turn", "caller", "tenant",
];

/// What has happened in a context, over all its tasks and replies.
#[derive(Clone, Default)]
pub(crate) struct ContextHistory {
    /// How many of the client's messages were accepted.
    pub messages: usize,
    /// The name of the rule that took the last of them.
    pub last_rule: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub message: &'a Message,
    /// The metadata of the request that carried the message.
    pub request_metadata: Option<&'a Struct>,
    /// The task's messages before this one.
    pub history: &'a [Message],
    /// The name of the rule that took the task's previous message.
    pub after: Option<&'a str>,
    pub context: &'a ContextHistory,
    pub caller: Option<&'a str>,
    pub tenant: &'a str,
    pub budget: &'a Budget,
}

impl<'a> Turn<'a> {
    /// 1 for the message that starts a task.
    pub(super) fn number(&self) -> usize {
        self.earlier_messages().count() + 1
    }

    pub(super) fn text(&self) -> &'a str {
        first_text(self.message)
    }

    pub(super) fn data(&self) -> impl Iterator<Item = &'a Value> {
        self.message
            .parts
            .iter()
            .filter_map(|part| match &part.content {
                Some(Content::Data(data)) => Some(&*data.0),
                _ => None,
            })
    }

    /// The request's metadata, then the message's, which wins where both have a key.
    pub(super) fn metadata(&self) -> impl DoubleEndedIterator<Item = &'a Struct> {
        self.request_metadata
            .into_iter()
            .chain(&self.message.metadata)
    }

    pub(super) fn variables(&self, captures: &Captures) -> minijinja::Value {
        let metadata: BTreeMap<_, _> = self.metadata().flat_map(|it| &*it.0).collect();
        let messages = self.earlier_messages().chain([self.message]);
        let answers: Vec<_> = messages.map(first_text).collect();
        let copied = size::of_message(self.message)
            + size::of_metadata(self.request_metadata)
            + answers.iter().map(|text| text.len()).sum::<usize>();
        // Each step with a template makes this copy, which is quicker than a template's own work.
        self.budget.add(copied / 4);
        context! {
            text => self.text(),
            data => self.data().next().map_or(minijinja::Value::UNDEFINED, |it| Serde(it).into()),
            metadata => Serde(metadata),
            match => Serde(captures),
            message => Serde(self.message),
            turn => answers.len(),
            answers => Serde(answers),
            caller => self.caller,
            tenant => self.tenant,
        }
    }

    fn earlier_messages(&self) -> impl Iterator<Item = &'a Message> {
        self.history.iter().filter(|it| it.role() == Role::User)
    }
}

fn first_text(message: &Message) -> &str {
    let mut texts = message.parts.iter().filter_map(|part| match &part.content {
        Some(Content::Text(text)) => Some(text.as_str()),
        _ => None,
    });
    texts.next().unwrap_or_default()
}
