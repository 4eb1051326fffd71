//! YAML in flow style, which keeps a step on one line. A serializer would write no comments.

use std::fmt::Write;

use serde_json::Value;

/// What some reader of YAML takes for a flag, a number or nothing.
const KEYWORDS: [&str; 12] = [
    "true", "false", "yes", "no", "y", "n", "on", "off", "null", "nan", "inf", "infinity",
];

pub(super) fn string(text: &str) -> String {
    let is_simple = |c: char| c.is_ascii_alphanumeric() || " _-./".contains(c);
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(is_simple)
        && !text.ends_with(' ')
        && !KEYWORDS.contains(&&*text.to_ascii_lowercase());
    if is_plain {
        return text.to_owned();
    }
    let mut quoted = String::new();
    for c in Value::from(text).to_string().chars() {
        // JSON leaves these as they are, and YAML refuses them or breaks the line.
        if c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) {
            let _ = write!(quoted, "\\u{:04x}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted
}

pub(super) fn json(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => list(items.iter().map(json)),
        Value::Object(members) => map(members.iter().map(|(key, it)| (key.as_str(), json(it)))),
        scalar => scalar.to_string(),
    }
}

/// The items are YAML already.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

/// The values are YAML already.
pub(super) fn map<'k>(members: impl IntoIterator<Item = (&'k str, String)>) -> String {
    let member = |(key, value)| format!("{}: {value}", string(key));
    match Vec::from_iter(members.into_iter().map(member)).join(", ") {
        members if members.is_empty() => "{}".to_owned(),
        members => format!("{{ {members} }}"),
    }
}
