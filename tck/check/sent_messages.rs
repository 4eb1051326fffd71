//! A task's history against the messages that were sent to it (3.7).

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use super::{Sink, bounded::Latest, observation::TaskObservation};
use crate::protocol::{
    json::{self, items},
    task::field,
};

/// The start of a text is enough to know it by.
const KEPT_CHARACTERS: usize = 40;

/// An agent may leave out messages and parts, and add to them. It may not put others in their place.
#[derive(Default)]
pub(super) struct SentMessages {
    latest: Latest<Sent, 8>,
    /// The task ended with the reply to its first message, so no one can have sent it another.
    had_one_turn: bool,
}

struct Sent {
    id: String,
    texts: Vec<String>,
    /// A hash of each part's bytes.
    files: Vec<u64>,
}

impl SentMessages {
    /// Watched traffic is left out, where an agent may well mask what real users have written.
    pub(super) fn check(&mut self, observation: &TaskObservation, sink: &mut Sink) {
        let exchange = observation.exchange;
        if exchange.intent.is_none() {
            return;
        }
        if let Some(id) = exchange.request.message_id()
            && !exchange.is_invalid()
        {
            let message = &exchange.request.params["message"];
            let start = |text: &str| text.chars().take(KEPT_CHARACTERS).collect();
            self.latest.push(Sent {
                id: id.to_owned(),
                texts: texts(message).map(start).collect(),
                files: files(message),
            });
            self.had_one_turn = exchange.is_first_message()
                && exchange.is_blocking_send()
                && observation.is_finished();
        }
        let history = items(&observation.task["history"]);
        let path = format!("{}.history", observation.path);
        for sent in self.latest.iter() {
            let is_it = |message: &&Value| message["messageId"] == *sent.id;
            let from_user = history.iter().filter(|it| it["role"] == "ROLE_USER");
            if let Some(stored) = from_user.clone().rfind(is_it) {
                sent.check_texts([stored], &path, sink);
                sent.check_files(stored, &path, sink);
            } else if self.had_one_turn && observation.history_limit().is_none() {
                sent.check_texts(from_user, &path, sink);
            }
        }
    }
}

impl Sent {
    fn check_texts<'m>(
        &self,
        stored: impl IntoIterator<Item = &'m Value>,
        path: &str,
        sink: &mut Sink,
    ) {
        let shown = Vec::from_iter(stored.into_iter().flat_map(texts));
        let is_shown = |sent: &String| shown.iter().any(|text| text.contains(sent));
        if !self.texts.is_empty() && !shown.is_empty() && !self.texts.iter().any(is_shown) {
            let expected = "the text that the client sent";
            sink.add_at(
                "history.content",
                path,
                expected,
                "only other text from the user",
            );
        }
    }

    fn check_files(&self, stored: &Value, path: &str, sink: &mut Sink) {
        let shown = files(stored);
        if shown.len() == self.files.len() && !shown.iter().all(|file| self.files.contains(file)) {
            let expected = "the bytes that the client sent";
            sink.add_at("history.content", path, expected, "other bytes");
        }
    }
}

fn texts(message: &Value) -> impl Iterator<Item = &str> {
    let parts = items(&message["parts"]).iter();
    parts
        .filter_map(|part| Some(field(part, "text")?.trim()))
        .filter(|text| !text.is_empty())
}

fn files(message: &Value) -> Vec<u64> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let parts = items(&message["parts"]).iter();
    parts
        .filter_map(|part| Some(json::plain_base64(field(part, "raw")?)))
        // What is not base64 has a finding of its own.
        .filter(|raw| {
            raw.bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"+/".contains(&it))
        })
        .map(|raw| hasher.hash_one(raw))
        .collect()
}
