//! How much memory a message takes. Parsed, a tiny value can be a hundred times its bytes on the
//! wire, so the size of a body alone protects nothing.

use a2a_tck_schemas::{
    Operation,
    model::{Artifact, Message, Part, Struct, part::Content},
};
use bytes::Buf;
use http::StatusCode;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{Kind, MessageDescriptor};
use serde_json::{Map, Value};

use crate::{failure::Failure, limits::REQUEST_VALUES};

/// Refuses JSON that holds too many values, without parsing it.
pub(crate) fn check_json(body: &[u8]) -> Result<(), Failure> {
    check(body, || {
        let (mut values, mut in_string, mut bytes) = (0, false, body.iter());
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => drop(bytes.next()),
                b',' | b'[' | b'{' if !in_string => values += 1,
                _ => {}
            }
        }
        values
    })
}

/// Refuses a request message that holds too many fields, without decoding it.
pub(crate) fn check_proto(message: &[u8], operation: Operation) -> Result<(), Failure> {
    check(message, || {
        let mut count = 0;
        // Whatever stops the count early also stops the decoder, which says why.
        count_fields(message, &operation.request(), 0, &mut count);
        count
    })
}

fn check(body: &[u8], count: impl FnOnce() -> usize) -> Result<(), Failure> {
    if body.len() <= REQUEST_VALUES || count() <= REQUEST_VALUES {
        return Ok(());
    }
    let message = format_args!("a request has at most {REQUEST_VALUES} values");
    Err(Failure::http(StatusCode::PAYLOAD_TOO_LARGE, message))
}

fn count_fields(
    mut bytes: &[u8],
    message: &MessageDescriptor,
    depth: usize,
    count: &mut usize,
) -> Option<()> {
    const DEEPEST: usize = 128;
    while !bytes.is_empty() && *count <= REQUEST_VALUES {
        *count += 1;
        let (tag, wire_type) = decode_key(&mut bytes).ok()?;
        match message.get_field(tag).map(|field| field.kind()) {
            Some(Kind::Message(inner))
                if wire_type == WireType::LengthDelimited && depth < DEEPEST =>
            {
                let length = decode_varint(&mut bytes).ok()?.try_into().ok()?;
                count_fields(bytes.get(..length)?, &inner, depth + 1, count)?;
                bytes.advance(length);
            }
            _ => skip_field(wire_type, tag, &mut bytes, DecodeContext::default()).ok()?,
        }
    }
    Some(())
}

/// Roughly the bytes that a message takes in memory. So for its pieces, below.
pub(crate) fn of_message(message: &Message) -> usize {
    let ids = [&message.message_id, &message.task_id, &message.context_id].into_iter();
    size_of::<Message>()
        + of_texts(
            ids.chain(&message.extensions)
                .chain(&message.reference_task_ids),
        )
        + of_parts(&message.parts)
        + of_metadata(message.metadata.as_ref())
}

pub(crate) fn of_artifact(artifact: &Artifact) -> usize {
    artifact.name.len()
        + artifact.description.len()
        + of_texts(&artifact.extensions)
        + of_parts(&artifact.parts)
        + of_metadata(artifact.metadata.as_ref())
}

pub(crate) fn of_parts(parts: &[Part]) -> usize {
    let held = parts.iter().map(|part| {
        let content = match &part.content {
            Some(Content::Text(text) | Content::Url(text)) => text.len(),
            Some(Content::Raw(bytes)) => bytes.len(),
            Some(Content::Data(data)) => of_json(&data.0),
            None => 0,
        };
        content + part.filename.len() + part.media_type.len() + of_metadata(part.metadata.as_ref())
    });
    size_of_val(parts) + held.sum::<usize>()
}

pub(crate) fn of_metadata(metadata: Option<&Struct>) -> usize {
    metadata.map_or(0, |it| of_object(&it.0))
}

fn of_texts<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts
        .into_iter()
        .map(|it| size_of::<String>() + it.len())
        .sum()
}

pub(crate) fn of_json(json: &Value) -> usize {
    size_of::<Value>()
        + match json {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(of_json).sum(),
            Value::Object(members) => of_object(members),
            _ => 0,
        }
}

fn of_object(members: &Map<String, Value>) -> usize {
    // A B-tree node has room for eleven members, however few it holds.
    const NODE: usize = 11 * size_of::<(String, Value)>();
    NODE + of_texts(members.keys()) + members.values().map(of_json).sum::<usize>()
}
