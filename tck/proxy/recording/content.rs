//! Parts and metadata as a script has them: with no credential, no id of one run and no template.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde_json::Value;

use super::yaml;
use crate::{
    protocol::{
        json::{self, items, plain_base64},
        task::field,
        volatile::{TIMESTAMP, UUID, is_unique},
    },
    proxy::conversations::Conversation,
    report::secrets::{MASK, Secrets},
};

/// What stands in a text for the id of its task, its context or a message.
pub(super) const ID: &str = "[id]";

/// Takes out of one conversation's texts what may not be stored, or differs from run to run.
pub(super) struct Cleaner {
    secrets: Secrets,
    ids: Vec<String>,
}

impl Cleaner {
    pub(super) fn of_secrets(secrets: Secrets) -> Self {
        let ids = Vec::new();
        Self { secrets, ids }
    }

    pub(super) fn new(secrets: Secrets, conversation: &Conversation) -> Self {
        let mut ids = Vec::from_iter(conversation.task_id.clone());
        for exchange in conversation.exchanges() {
            ids.extend(exchange.request.message_id().map(str::to_owned));
            ids.extend(exchange.context_id());
        }
        ids.retain(|id| is_unique(id));
        ids.sort();
        ids.dedup();
        Self { secrets, ids }
    }

    pub(super) fn text(&self, text: &str) -> String {
        let masked = self.secrets.mask(text);
        (self.ids.iter()).fold(masked, |text, id| text.replace(id, ID))
    }

    pub(super) fn json(&self, value: &Value) -> Value {
        map_strings(value, &|text| self.text(text), &|key| self.text(key))
    }

    /// A text for a place where a script takes templates.
    pub(super) fn literal(&self, text: &str) -> String {
        yaml::string(&without_templates(self.text(text)))
    }

    /// Frameworks keep their own ids and times in metadata, so there all of them become fixed ones.
    pub(super) fn metadata(&self, holder: &Value) -> Option<String> {
        let metadata = &holder["metadata"];
        json::keys(metadata).next()?;
        let fixed = |text: &str| {
            let text = self.text(text);
            let text = UUID.replace_all(&text, "00000000-0000-0000-0000-000000000000");
            let text = TIMESTAMP.replace_all(&text, "1970-01-01${1}00:00:00${2}");
            without_templates(text.into_owned())
        };
        let metadata = map_strings(metadata, &fixed, &|key| self.text(key));
        Some(yaml::json(&metadata))
    }

    /// Each part of a message or an artifact. Those that have no content are left out.
    pub(super) fn parts(&self, holder: &Value) -> Vec<String> {
        let parts = items(&holder["parts"]).iter();
        parts.filter_map(|part| self.part(part)).collect()
    }

    fn part(&self, part: &Value) -> Option<String> {
        let content = if let Some(text) = part["text"].as_str() {
            ("text", self.literal(text))
        } else if let Some(url) = field(part, "url") {
            ("url", self.literal(url))
        } else if let Some(raw) = part["raw"].as_str() {
            self.file(raw)?
        } else {
            let literal = |text: &str| without_templates(self.text(text));
            let data = map_strings(part.get("data")?, &literal, &|key| self.text(key));
            ("data", yaml::json(&data))
        };
        let media_type = field(part, "mediaType").map(|it| yaml::string(&self.text(it)));
        let mut members = vec![content];
        members.extend(field(part, "filename").map(|name| ("filename", self.literal(name))));
        members.extend(media_type.map(|media_type| ("mediaType", media_type)));
        members.extend(self.metadata(part).map(|metadata| ("metadata", metadata)));
        Some(match &members[..] {
            [("text", text)] => text.clone(),
            _ => yaml::map(members),
        })
    }

    fn file(&self, base64: &str) -> Option<(&'static str, String)> {
        let bytes = BASE64_STANDARD_NO_PAD.decode(plain_base64(base64)).ok()?;
        if let Ok(text) = str::from_utf8(&bytes) {
            return Some(("file", self.literal(text)));
        }
        let lossy = String::from_utf8_lossy(&bytes);
        if self.secrets.mask(&lossy) != lossy {
            return Some(("file", yaml::string(MASK)));
        }
        let padded = base64::prelude::BASE64_STANDARD.encode(bytes);
        Some(("raw", yaml::string(&padded)))
    }
}

/// One part as it is, and several as a list.
pub(super) fn one_or_list(parts: &[String]) -> String {
    match parts {
        [only] => only.clone(),
        _ => yaml::list(parts.iter().cloned()),
    }
}

/// A text that looks like a template becomes one string in a template, which then gives it back.
fn without_templates(text: String) -> String {
    if text.contains("{{") || text.contains("{%") {
        return format!("{{{{ {} }}}}", Value::from(text));
    }
    text
}

fn map_strings(
    value: &Value,
    string: &dyn Fn(&str) -> String,
    key: &dyn Fn(&str) -> String,
) -> Value {
    let inner = |value| map_strings(value, string, key);
    match value {
        Value::String(text) => string(text).into(),
        Value::Array(items) => items.iter().map(inner).collect(),
        Value::Object(members) => members.iter().map(|(k, it)| (key(k), inner(it))).collect(),
        scalar => scalar.clone(),
    }
}
