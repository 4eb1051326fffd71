//! Shortening very large content, so that a run can hold every reply of an agent that sends files.
//! Equal content stays equal, other content stays different, and invalid content stays invalid.

use std::hash::{DefaultHasher, Hasher};

use prost::encoding::{WireType, bytes::encode};
use prost_reflect::MessageDescriptor;
use serde_json::Value;

use super::protobuf::Field;

/// A string in a part is kept whole up to this length.
const LONGEST: usize = 128 << 10;
/// Of a longer one, this much is kept at each end. A multiple of four, as base64 needs.
const KEPT: usize = 16 << 10;
/// It stands between the ends, before a digest of the whole. It is valid base64 too.
const MARK: &str = "+abridged+by+a2a+tck";
/// After this many parts of a message or an artifact, adjacent texts are joined.
const MOST_PARTS: usize = 200;
/// The field number of a part's text.
const TEXT: u32 = 1;

/// Shortens the parts in a value, and says whether any was shortened.
pub(super) fn abridge(value: &mut Value) -> bool {
    match value {
        Value::Array(items) => items.iter_mut().fold(false, |any, it| abridge(it) | any),
        Value::Object(members) => members.iter_mut().fold(false, |any, (key, member)| {
            any | match (key.as_str(), member) {
                ("parts", Value::Array(parts)) => {
                    join_texts(parts) | parts.iter_mut().fold(false, |any, it| shorten(it) | any)
                }
                (_, member) => abridge(member),
            }
        }),
        _ => false,
    }
}

/// Whether a value holds a string that was cut, and so cannot be compared with its own pieces.
pub(crate) fn is_abridged(value: &Value) -> bool {
    match value {
        Value::String(text) => text.len() > KEPT && text.contains(MARK),
        Value::Array(items) => items.iter().any(is_abridged),
        Value::Object(members) => members.values().any(is_abridged),
        _ => false,
    }
}

/// Only parts that are alike in all but their text are joined, so no flaw of theirs is lost.
fn join_texts(parts: &mut Vec<Value>) -> bool {
    let count = parts.len();
    let mut rest = parts.split_off(count.min(MOST_PARTS));
    rest.dedup_by(|part, last| {
        let is_alike = others(part).eq(others(last));
        match (last.get_mut("text"), part["text"].as_str()) {
            (Some(Value::String(text)), Some(more)) if is_alike => text.push_str(more),
            _ => return false,
        }
        true
    });
    parts.append(&mut rest);
    parts.len() < count
}

fn others(part: &Value) -> impl Iterator<Item = (&String, &Value)> {
    part.as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "text")
}

/// What [`join_texts`] does, on protobuf, whose parts take twice the memory to decode.
pub(super) fn join_encoded_texts(message: &MessageDescriptor, mut bytes: &[u8]) -> Vec<u8> {
    let (mut joined, mut parts) = (Vec::new(), 0);
    while let Some(field) = Field::take(&mut bytes) {
        let Some(inner) = field.message(message) else {
            joined.extend_from_slice(field.whole);
            continue;
        };
        parts += usize::from(inner.name() == "Part");
        let content = match encoded_text(field.content)
            .filter(|_| inner.name() == "Part" && parts > MOST_PARTS)
        {
            Some((text, others)) => {
                let (mut text, mut part, mut ahead) = (text.to_vec(), Vec::new(), bytes);
                while let Some(next) = Field::take(&mut ahead).filter(|it| it.tag == field.tag)
                    && let Some((more, _)) = encoded_text(next.content).filter(|it| it.1 == others)
                {
                    text.extend_from_slice(more);
                    bytes = ahead;
                }
                encode(TEXT, &text, &mut part);
                [&part, others].concat()
            }
            None => join_encoded_texts(&inner, field.content),
        };
        encode(field.tag, &content, &mut joined);
    }
    joined.extend_from_slice(bytes);
    joined
}

/// The text with which an encoded part begins, and its other fields.
fn encoded_text(mut part: &[u8]) -> Option<(&[u8], &[u8])> {
    let first = Field::take(&mut part)?;
    let is_text = (first.tag, first.wire_type) == (TEXT, WireType::LengthDelimited);
    (is_text && str::from_utf8(first.content).is_ok()).then_some((first.content, part))
}

fn shorten(value: &mut Value) -> bool {
    match value {
        Value::String(text) if text.len() > LONGEST => {
            *text = stand_in(text);
            true
        }
        Value::Array(items) => items.iter_mut().fold(false, |any, it| shorten(it) | any),
        Value::Object(members) => members
            .values_mut()
            .fold(false, |any, it| shorten(it) | any),
        _ => false,
    }
}

/// Bindings may differ in the alphabet and the padding of base64, so the digest ignores both.
fn stand_in(text: &str) -> String {
    let digits = text.trim_end_matches('=');
    let (mut hasher, mut is_base64) = (DefaultHasher::new(), true);
    for block in digits.as_bytes().chunks(KEPT) {
        is_base64 &= block
            .iter()
            .all(|it| it.is_ascii_alphanumeric() || b"+/-_".contains(it));
        let standard = |byte: &u8| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => *other,
        };
        hasher.write(&block.iter().map(standard).collect::<Vec<_>>());
    }
    let start = &text[..text.floor_char_boundary(KEPT)];
    let near_the_end = (digits.len().saturating_sub(KEPT) / 4 * 4).max(text.len() - 2 * KEPT);
    let end = &text[text.ceil_char_boundary(near_the_end)..];
    let gap = if is_base64 { "" } else { "…" };
    format!("{start}{gap}{MARK}{:016x}{end}", hasher.finish())
}

#[cfg(test)]
mod tests {
    use a2a_tck_schemas::json_schema::BASE64_PATTERN;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stand_in_is_equal_and_valid_exactly_when_its_text_is() {
        let base64 = regex::Regex::new(BASE64_PATTERN).unwrap();
        let around = |middle: &str, end: &str| {
            stand_in(&format!("{0}{middle}{0}{end}", "A".repeat(4 * KEPT)))
        };
        for (middle, end, is_valid) in [
            ("AAAA", "", true),
            ("AAAA", "AA==", true),
            ("AAAA", "AAA", true),
            ("AAAA", "A", false),
            ("AA!A", "", false),
            ("éé", "é", false),
        ] {
            assert_eq!(
                base64.is_match(&around(middle, end)),
                is_valid,
                "{middle} {end}"
            );
        }
        for (padded, bare) in [("AA==", "AA"), ("AAA=", "AAA")] {
            assert_eq!(
                around("++//", padded).trim_end_matches('='),
                around("--__", bare)
            );
        }
        assert_ne!(around("AAAA", ""), around("AABA", ""));
    }

    #[test]
    fn protobuf_is_joined_as_its_json_is() {
        let model = a2a_tck_schemas::descriptor::message("Task").unwrap();
        let part = |index: usize| match index % 7 {
            0 => json!({ "raw": "" }),
            1 | 2 => json!({ "text": "é", "mediaType": "text/plain" }),
            _ => json!({ "text": index.to_string() }),
        };
        let parts: Vec<_> = (0..2 * MOST_PARTS).map(part).collect();
        let mut task = json!({ "id": "t", "artifacts": [{ "parts": parts, "extensions": ["a"] }] });
        let bytes = prost::Message::encode_to_vec(
            &prost_reflect::DynamicMessage::deserialize(model.clone(), &task).unwrap(),
        );
        let joined = join_encoded_texts(&model, &bytes);
        assert!(abridge(&mut task));
        assert_eq!(crate::wire::grpc::to_json(model, &joined.into()), Ok(task));
    }

    #[test]
    fn only_long_lists_and_long_strings_in_parts_change() {
        let long = "a".repeat(LONGEST + 1);
        let mut untouched =
            json!({ "id": long, "parts": vec![json!({ "text": "a" }); MOST_PARTS + 1] });
        assert!(!abridge(&mut untouched) && !is_abridged(&untouched));

        let mut parts = vec![json!({ "text": "a" }); MOST_PARTS + 2];
        parts.extend([
            json!({ "text": 1 }),
            json!({ "text": "b", "kind": "text" }),
            json!({ "data": [long] }),
        ]);
        let mut task = json!({ "artifacts": [{ "parts": parts }] });
        assert!(abridge(&mut task) && is_abridged(&task));
        let rest = &task["artifacts"][0]["parts"].as_array().unwrap()[MOST_PARTS..];
        assert_eq!(
            rest[..3],
            [
                json!({ "text": "aa" }),
                json!({ "text": 1 }),
                json!({ "text": "b", "kind": "text" })
            ]
        );
    }
}
