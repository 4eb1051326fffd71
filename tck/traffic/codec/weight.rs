//! How much memory a document would take once parsed. A tiny value can take a hundred times its
//! bytes on the wire, so a document's length alone protects nothing.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{Kind, MessageDescriptor};

/// The most bytes in one request, reply or event.
pub(crate) const LARGEST_DOCUMENT: usize = 32 << 20;
/// The most memory for one exchange: its bytes, and all that is parsed from them.
pub(crate) const HEAVIEST_EXCHANGE: usize = 256 << 20;
/// A parsed document counts twice, since steps and checks keep a copy.
pub(crate) const COPIES: usize = 2;
/// A B-tree node has room for eleven members, however few it holds.
const OBJECT: usize = 640;
const VALUE: usize = 48;
/// The JSON parser's own limit is 128, and protobuf's is lower.
const DEEPEST: usize = 120;

fn too_deep() -> String {
    format!("it is nested more than {DEEPEST} levels deep")
}

pub(crate) fn of_json(bytes: &[u8]) -> Result<usize, String> {
    let (mut weight, mut depth) = (bytes.len(), 0_usize);
    let (mut in_string, mut escaped) = (false, false);
    for byte in bytes {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => {
                weight += if *byte == b'{' { OBJECT } else { 3 * VALUE };
                depth += 1;
                if depth > DEEPEST {
                    return Err(too_deep());
                }
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' | b':' => weight += VALUE,
            _ => {}
        }
    }
    Ok(weight)
}

pub(crate) fn of_protobuf(message: &MessageDescriptor, bytes: &[u8]) -> Result<usize, String> {
    // As base64, bytes grow by a third.
    Ok(bytes.len() * 4 / 3 + of_fields(message, bytes, 1)?)
}

fn of_fields(message: &MessageDescriptor, mut bytes: &[u8], depth: usize) -> Result<usize, String> {
    if depth > DEEPEST {
        return Err(too_deep());
    }
    let mut weight = OBJECT;
    while let Some(field) = Field::take(&mut bytes) {
        weight += match field.kind(message) {
            Some(Kind::Message(inner)) => of_fields(&inner, field.content, depth + 1)?,
            // An unknown group is kept field by field, and a field can be as short as two bytes.
            _ if field.wire_type == WireType::StartGroup => VALUE * field.whole.len(),
            _ => 2 * VALUE,
        };
    }
    Ok(weight)
}

/// One field of a message, as it is on the wire.
struct Field<'b> {
    tag: u32,
    wire_type: WireType,
    /// All of it, from its key on.
    whole: &'b [u8],
    /// What follows its length. Empty for a field that has none.
    content: &'b [u8],
}

impl<'b> Field<'b> {
    /// Takes the first field off. Bytes that are none stay, for the decoder to explain.
    fn take(bytes: &mut &'b [u8]) -> Option<Self> {
        let mut rest = *bytes;
        let (tag, wire_type) = decode_key(&mut rest).ok()?;
        let mut value = rest;
        skip_field(wire_type, tag, &mut rest, DecodeContext::default()).ok()?;
        let length = match wire_type {
            WireType::LengthDelimited => decode_varint(&mut value).ok()? as usize,
            _ => 0,
        };
        let whole = bytes.split_off(..bytes.len() - rest.len())?;
        Some(Self {
            tag,
            wire_type,
            whole,
            content: &value[..length],
        })
    }

    /// Its type as a field of `parent`, if it is a known one with a length.
    fn kind(&self, parent: &MessageDescriptor) -> Option<Kind> {
        let kind = parent.get_field(self.tag)?.kind();
        (self.wire_type == WireType::LengthDelimited).then_some(kind)
    }
}

#[cfg(test)]
mod tests {
    use a2a_tck_schemas::descriptor;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::traffic::codec::seeded())]

        #[test]
        fn no_string_hides_or_adds_structure(
            text in r#"[\[\]{},:"\\é]{0,200}"#,
            depth in DEEPEST - 3..DEEPEST + 3,
        ) {
            let structure = |text: &str| {
                let nested = (0..depth).fold(json!(text), |inner, _| json!([text, inner]));
                let json = nested.to_string();
                of_json(json.as_bytes()).map(|weight| weight - json.len())
            };
            prop_assert_eq!(structure(&text), structure(""));
            prop_assert_eq!(structure(&text).is_ok(), depth <= DEEPEST);
        }
    }

    #[test]
    fn each_empty_part_weighs_as_an_object_and_a_text_as_its_bytes() {
        let artifact = descriptor::message("Artifact").unwrap();
        let parts = [0x22, 0].repeat(50);
        assert!(of_protobuf(&artifact, &parts).unwrap() > 50 * OBJECT);
        let name = [&[0x12, 100], &parts[..]].concat();
        assert!(of_protobuf(&artifact, &name).unwrap() < 2 * OBJECT);
    }
}
