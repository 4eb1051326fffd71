//! Replaces what differs from run to run: ids, times, addresses, page tokens and credentials.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;
use url::Url;

use crate::{
    protocol::volatile::{TIMESTAMP, UUID, is_unique, pattern},
    report::secrets::{MASK, Secrets},
    runner::Session,
};

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(//)?(\[[0-9a-fA-F:]+\]|[\w.-]*\w)(:\d{1,5}\b)?"));
/// The query of a URL that is signed anew on each read. It lets anyone in, and never repeats.
static SIGNED_QUERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)(://[^\s?"]*)\?(?:[^\s#"]*&)?[\w-]*(?:sig|signature|expires)=[^\s#"]*"#)
});
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)[\w-]+"));

/// The placeholders of one file. The same id gets the same one each time.
pub(super) struct Placeholders<'a> {
    pub secrets: &'a Secrets,
    hosts: Vec<String>,
    /// How many messages and artifacts there are is a model's choice, so they get no numbers.
    is_shape: bool,
    /// By the id, and for a short one its kind.
    names: HashMap<(String, &'static str), String>,
    counts: HashMap<&'static str, usize>,
    /// The long ids that [`WORD`] does not match as a whole.
    odd_ids: Vec<String>,
}

impl<'a> Placeholders<'a> {
    pub(super) fn new(session: &Session, secrets: &'a Secrets, is_shape: bool) -> Self {
        Self {
            secrets,
            hosts: hosts(session),
            is_shape,
            names: HashMap::new(),
            counts: HashMap::new(),
            odd_ids: Vec::new(),
        }
    }

    /// Masks a message in which a top-level `id` is of this kind.
    pub(super) fn mask(&mut self, value: &mut Value, id_kind: &'static str) {
        self.learn(value, Some(id_kind));
        self.replace(value, "", Some(id_kind));
    }

    /// Collects the ids first, so that a text that quotes one gets its placeholder too.
    fn learn(&mut self, value: &Value, id_kind: Option<&'static str>) {
        match value {
            Value::Array(items) => items.iter().for_each(|it| self.learn(it, id_kind)),
            Value::Object(members) => {
                for (key, member) in members {
                    match (kind_of(key, id_kind), member) {
                        (Some(kind), Value::String(id)) => drop(self.id(kind, id)),
                        _ => self.learn(member, id_kind_within(key, id_kind)),
                    }
                }
            }
            _ => {}
        }
    }

    fn replace(&mut self, value: &mut Value, key: &str, id_kind: Option<&'static str>) {
        *value = Value::String(match (&mut *value, kind_of(key, id_kind)) {
            (Value::Array(items), _) => {
                return items
                    .iter_mut()
                    .for_each(|it| self.replace(it, key, id_kind));
            }
            (Value::Object(members), _) => {
                let id_kind = id_kind_within(key, id_kind);
                for (name, mut member) in std::mem::take(members) {
                    // The fields of a timestamp that is written as an object are times too.
                    let role = if key == "timestamp" { key } else { &name };
                    self.replace(&mut member, role, id_kind);
                    members.insert(self.text(&name), member);
                }
                return;
            }
            (Value::String(text), _) if text.is_empty() => return,
            (Value::String(id), Some(kind)) => self.id(kind, id),
            (Value::Number(id), Some(kind)) => self.id(kind, &id.to_string()) + " as a number",
            (Value::Number(_), None) if key == "timestamp" => "<number>".to_owned(),
            (Value::String(text), None) => match key {
                "credentials" => MASK.to_owned(),
                "signature" | "protected" if id_kind.is_none() => format!("<{key}>"),
                "message" | "detail" => self.prose(text),
                _ => self.text(text),
            },
            _ => return,
        });
    }

    /// The placeholder of an id.
    pub(super) fn id(&mut self, kind: &'static str, id: &str) -> String {
        // In a shape, a data part's `taskId` already holds the name of its type.
        if id.is_empty() || id == MASK || (self.is_shape && id.starts_with('<')) {
            return id.to_owned();
        }
        let is_unique = is_unique(id);
        let key = (id.to_owned(), if is_unique { "" } else { kind });
        if let Some(name) = self.names.get(&key) {
            return name.clone();
        }
        let name = if self.is_shape && matches!(kind, "message" | "artifact" | "event") {
            format!("<{kind}>")
        } else {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            format!("<{kind}-{count}>")
        };
        if is_unique && WORD.find(id).is_none_or(|it| it.len() < id.len()) {
            self.odd_ids.push(id.to_owned());
        }
        self.names.insert(key, name.clone());
        name
    }

    /// An error's message, where even a short word may be the id of its task.
    pub(super) fn prose(&mut self, text: &str) -> String {
        let text = self.text(text);
        self.words(&text, "task")
    }

    pub(super) fn text(&mut self, text: &str) -> String {
        let mut text = self.secrets.mask(text);
        text = SIGNED_QUERY
            .replace_all(&text, "$1?<signature>")
            .into_owned();
        for id in self
            .odd_ids
            .iter()
            .filter(|it| text.contains(*it))
            .collect::<Vec<_>>()
        {
            text = text.replace(id, &self.names[&(id.clone(), "")]);
        }
        let text = self.words(&text, "");
        let text = UUID.replace_all(&text, |found: &Captures| self.id("id", &found[0]));
        let text = TIMESTAMP.replace_all(&text, |found: &Captures| {
            let offset = found.get(3).map(|colon| format!("+hh{}mm", colon.as_str()));
            format!("<date>{}<time>{}", &found[1], offset.unwrap_or_default())
        });
        self.addresses(&text)
    }

    fn words(&self, text: &str, kind: &'static str) -> String {
        let name = |found: &Captures| {
            let key = (found[0].to_owned(), kind);
            self.names.get(&key).cloned().unwrap_or(key.0)
        };
        WORD.replace_all(text, name).into_owned()
    }

    /// A host's name may be an ordinary word, so it counts only in a URL or before a port.
    fn addresses(&self, text: &str) -> String {
        if !self.hosts.iter().any(|host| text.contains(host)) {
            return text.to_owned();
        }
        let mask = |found: &Captures| {
            let (slashes, port) = (found.get(1).map(|_| "//"), found.get(3).map(|_| ":<port>"));
            if slashes.or(port).is_none() || !self.hosts.iter().any(|it| *it == found[2]) {
                return found[0].to_owned();
            }
            let (slashes, port) = (slashes.unwrap_or_default(), port.unwrap_or_default());
            format!("{slashes}<host>{port}")
        };
        ADDRESS.replace_all(text, mask).into_owned()
    }
}

/// The hosts at which the agent or the kit is, which depend on where they run.
fn hosts(session: &Session) -> Vec<String> {
    let settings = session.settings();
    let cards = session.agent.cards.iter();
    let listed = cards.flat_map(|published| published.card.interfaces());
    let listed = listed.filter_map(|it| {
        let address = it["url"].as_str()?;
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        Url::parse(&format!("http://{}", rest.trim_start_matches('/'))).ok()
    });
    let urls = listed
        .chain([settings.target.clone()])
        .chain(settings.webhook_url.clone());
    urls.filter_map(|url| url.host_str().map(str::to_owned))
        .chain(["localhost", "127.0.0.1", "[::1]", "0.0.0.0"].map(str::to_owned))
        .collect()
}

/// The kind of id that a member holds, under its own name or the snake_case one.
fn kind_of(key: &str, id_kind: Option<&'static str>) -> Option<&'static str> {
    Some(match key {
        "id" => return id_kind,
        "taskId" | "task_id" | "referenceTaskIds" | "reference_task_ids" => "task",
        "pushNotificationConfigId" => "config",
        "contextId" | "context_id" => "context",
        "messageId" | "message_id" => "message",
        "artifactId" | "artifact_id" => "artifact",
        "pageToken" | "page_token" | "nextPageToken" | "next_page_token" => "page-token",
        _ => return None,
    })
}

/// What a plain `id` is inside a member. In free content and in a card it is no id of the run.
fn id_kind_within(key: &str, outer: Option<&'static str>) -> Option<&'static str> {
    match key {
        "data" | "metadata" | "skills" | "signatures" | "capabilities" => None,
        "taskPushNotificationConfig" | "pushNotificationConfig" => Some("config"),
        _ => outer,
    }
}
