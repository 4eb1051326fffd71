//! Values that are valid and awkward. Each shrinks toward a plain one.

use base64::{Engine, engine::general_purpose::STANDARD};
use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
};
use serde_json::{Value, json};

const TEXTS: [&str; 12] = [
    "a",
    "",
    " ",
    "é ß 中文 🙂",
    "e\u{301} \u{202e}עברית\u{202c} 👩\u{200d}🚀",
    "two\nlines\r\n\r\n",
    "\n\ndata: {}\n\n",
    "\u{2028}\u{85}\u{feff}",
    "\"\\/\t\u{0}\u{1f}",
    "%2F %zz + & ? #",
    "{{ a }} ${b} <c>",
    "null",
];
const KEYS: [&str; 7] = ["a", "", "snake_case", "kind", "ключ", "a.b/c", "@type"];
/// Past the buffers of most servers, and below the usual limit on a request's size.
const LARGE: usize = 70_000;

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => select(&TEXTS[..]).prop_map(str::to_owned),
        2 => vec(any::<char>(), 1..8).prop_map(String::from_iter),
    ]
}

/// Only numbers that a double holds exactly, since that is what protobuf makes of each.
fn number() -> impl Strategy<Value = Value> {
    const SAFE: i64 = (1 << 53) - 1;
    let integers = [0, -1, 1 << 31, SAFE, -SAFE].map(Value::from);
    let fractions = [0.1, 1e21, f64::MAX, f64::MIN_POSITIVE].map(Value::from);
    select([&integers[..], &fractions[..]].concat())
}

fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    btree_map(select(&KEYS[..]), values, 0..3).prop_map(|members| json!(members))
}

fn data() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        Just(Value::Null),
        number(),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            object(inner)
        ]
    })
}

fn part() -> impl Strategy<Value = Value> {
    let file = |(bytes, name): (Vec<u8>, String)| {
        let raw = STANDARD.encode(bytes);
        json!({ "raw": raw, "filename": name, "mediaType": "text/plain" })
    };
    let content = prop_oneof![
        8 => text().prop_map(|text| json!({ "text": text })),
        6 => data().prop_map(|data| json!({ "data": data })),
        3 => (vec(any::<u8>(), 0..6), text()).prop_map(file),
        // A data URL gives the agent nothing to fetch.
        1 => Just(json!({ "url": "data:text/plain;base64,b2s=", "mediaType": "text/plain" })),
        1 => Just(json!({ "text": "é".repeat(LARGE / 2) })),
    ];
    (content, option::weighted(0.2, object(data()))).prop_map(|(mut part, metadata)| {
        if let Some(metadata) = metadata {
            part["metadata"] = metadata;
        }
        part
    })
}

/// What a message carries besides its behaviour's prompt.
#[derive(Debug, Clone, Default)]
pub(super) struct Extras {
    pub parts: Vec<Value>,
    pub metadata: Option<Value>,
}

pub(super) fn extras() -> impl Strategy<Value = Option<Extras>> {
    let metadata = option::weighted(0.3, object(data()));
    let extras = (vec(part(), 0..3), metadata).prop_map(|(parts, metadata)| Extras {
        parts: parts.into_iter().map(literal).collect(),
        metadata: metadata.map(literal),
    });
    option::weighted(0.3, extras)
}

pub(super) fn history_length() -> impl Strategy<Value = Option<i32>> {
    option::weighted(0.4, select(&[0, 1, 2, i32::MAX][..]))
}

pub(super) fn page_size() -> impl Strategy<Value = Option<i32>> {
    option::weighted(0.6, select(&[1, 2, 100][..]))
}

/// A value as a scenario has to write it, so that no text in it is taken for a template.
fn literal(value: Value) -> Value {
    match value {
        Value::String(text) => text.replace("${", "$${").into(),
        Value::Array(items) => items.into_iter().map(literal).collect(),
        Value::Object(members) => Value::Object(
            members
                .into_iter()
                .map(|(key, it)| (key, literal(it)))
                .collect(),
        ),
        other => other,
    }
}
