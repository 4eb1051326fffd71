//! Shortening very large content, so that a run can hold every reply of an agent that sends files.
//! Equal content stays equal, other content stays different, and invalid content stays invalid.

use std::hash::{DefaultHasher, Hasher};

use base64::{Engine, engine::general_purpose::STANDARD};
use prost::encoding::{WireType, bytes::encode};
use prost_reflect::{Kind, MessageDescriptor};
use serde_json::Value;

use super::protobuf::Field;
use crate::protocol::task::join_text;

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

/// A JSON document, abridged, if it is readable and has anything to shorten.
pub(super) fn json(document: &[u8]) -> Option<String> {
    let mut value = crate::protocol::json::parse(document).ok()?;
    abridge(&mut value).then(|| value.to_string())
}

/// Shortens the parts in a value, and says whether any was shortened.
fn abridge(value: &mut Value) -> bool {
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
    rest.dedup_by(|part, last| others(part).eq(others(last)) && join_text(last, part));
    parts.append(&mut rest);
    parts.len() < count
}

fn others(part: &Value) -> impl Iterator<Item = (&String, &Value)> {
    part.as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "text")
}

/// Abridges protobuf as [`json`] does its JSON, and without decoding it. `in_part` is for a
/// message inside a part.
pub(super) fn protobuf(message: &MessageDescriptor, mut bytes: &[u8], in_part: bool) -> Vec<u8> {
    let (mut abridged, mut parts) = (Vec::new(), 0);
    while let Some(field) = Field::take(&mut bytes) {
        let content = match field.kind(message) {
            Some(Kind::Message(inner)) if inner.name() == "Part" => {
                parts += 1;
                let joined = (parts > MOST_PARTS).then(|| join_encoded_texts(&field, &mut bytes));
                Some(protobuf(
                    &inner,
                    joined.flatten().as_deref().unwrap_or(field.content),
                    true,
                ))
            }
            Some(Kind::Message(inner)) => Some(protobuf(&inner, field.content, in_part)),
            Some(kind) if in_part && !message.is_map_entry() => {
                shorten_encoded(&kind, field.content)
            }
            _ => None,
        };
        match content.filter(|it| it != field.content) {
            Some(content) => encode(field.tag, &content, &mut abridged),
            None => abridged.extend_from_slice(field.whole),
        }
    }
    abridged.extend_from_slice(bytes);
    abridged
}

/// A text part with the texts of the alike ones after it, which are taken off `rest`.
fn join_encoded_texts(part: &Field, rest: &mut &[u8]) -> Option<Vec<u8>> {
    let (text, others) = encoded_text(part.content)?;
    let (mut text, mut joined, mut ahead) = (text.to_vec(), Vec::new(), *rest);
    while let Some(next) = Field::take(&mut ahead).filter(|it| it.tag == part.tag)
        && let Some((more, _)) = encoded_text(next.content).filter(|it| it.1 == others)
    {
        text.extend_from_slice(more);
        *rest = ahead;
    }
    encode(TEXT, &text, &mut joined);
    joined.extend_from_slice(others);
    Some(joined)
}

fn shorten_encoded(kind: &Kind, content: &[u8]) -> Option<Vec<u8>> {
    match kind {
        Kind::String if content.len() > LONGEST => {
            Some(stand_in(str::from_utf8(content).ok()?).into())
        }
        Kind::Bytes if content.len() > LONGEST / 4 * 3 => {
            STANDARD.decode(stand_in(&STANDARD.encode(content))).ok()
        }
        _ => None,
    }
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
    fn protobuf_is_abridged_as_its_json_is() {
        let model = a2a_tck_schemas::descriptor::message("Task").unwrap();
        let part = |index: usize| match index % 7 {
            0 => json!({ "raw": "" }),
            1 | 2 => json!({ "text": "é", "mediaType": "text/plain" }),
            _ => json!({ "text": index.to_string() }),
        };
        let mut parts: Vec<_> = (0..2 * MOST_PARTS).map(part).collect();
        let (long, half) = (
            "é".repeat(LONGEST),
            json!({ "text": "a".repeat(LONGEST / 2 + 1) }),
        );
        let file = STANDARD.encode(vec![0xFB; LONGEST]);
        parts.extend([
            half.clone(),
            half,
            json!({ "raw": file }),
            json!({ "data": { &long: [&long] } }),
        ]);
        let mut task =
            json!({ "id": long, "artifacts": [{ "parts": parts, "extensions": ["a"] }] });
        let bytes = prost::Message::encode_to_vec(
            &prost_reflect::DynamicMessage::deserialize(model.clone(), &task).unwrap(),
        );
        let joined = protobuf(&model, &bytes, false);
        assert!(abridge(&mut task));
        assert_eq!(
            crate::traffic::codec::grpc::to_json(model, &joined.into()),
            Ok(task)
        );
    }

    /// Written again with shorter lengths, these bytes would decode.
    #[test]
    fn invalid_protobuf_is_not_repaired() {
        let card = a2a_tck_schemas::descriptor::message("AgentCard").unwrap();
        let bytes = b"A\x12i\x16?\n\x01t\x16\xba\0\0QP\0QPP\
            \xf5\xf50y\xf5\xf50Q\xf50y\xf5\xf50\x87\n\x86\x01";
        assert_eq!(protobuf(&card, bytes, false), bytes);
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
