//! Walking protobuf without decoding it.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{Kind, MessageDescriptor};

/// One field of a message, as it is on the wire.
pub(super) struct Field<'b> {
    pub tag: u32,
    pub wire_type: WireType,
    /// All of it, from its key on.
    pub whole: &'b [u8],
    /// What follows its length. Empty for a field that has none.
    pub content: &'b [u8],
}

impl<'b> Field<'b> {
    /// Takes the first field off. Bytes that are none stay, for the decoder to explain.
    pub(super) fn take(bytes: &mut &'b [u8]) -> Option<Self> {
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
    pub(super) fn kind(&self, parent: &MessageDescriptor) -> Option<Kind> {
        let kind = parent.get_field(self.tag)?.kind();
        (self.wire_type == WireType::LengthDelimited).then_some(kind)
    }
}
