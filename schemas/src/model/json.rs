//! `google.protobuf.Struct` and `Value`, held as plain JSON that clones share.
//!
//! They are encoded straight from the JSON. Going through prost's own types would copy it for each
//! message around it that asks for its length.

use std::sync::Arc;

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};
use prost_reflect::prost_types::{self as proto, value::Kind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// A JSON object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Struct(pub Arc<Map<String, Json>>);

/// Any JSON value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Value(pub Arc<Json>);

impl Message for Struct {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        write_struct(&self.0, buf);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        ctx: DecodeContext,
    ) -> Result<(), DecodeError> {
        let mut entry = proto::Struct::default();
        entry.merge_field(tag, wire_type, buf, ctx)?;
        Arc::make_mut(&mut self.0).extend(struct_to_json(entry));
        Ok(())
    }

    fn encoded_len(&self) -> usize {
        struct_len(&self.0)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl Message for Value {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        write_value(&self.0, buf);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        ctx: DecodeContext,
    ) -> Result<(), DecodeError> {
        let mut value = proto::Value::default();
        value.merge_field(tag, wire_type, buf, ctx)?;
        if value.kind.is_some() {
            self.0 = to_json(value).into();
        }
        Ok(())
    }

    fn encoded_len(&self) -> usize {
        value_len(&self.0)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

// The field numbers of `Struct`, of its entries and of `ListValue`.
const ITEM: u32 = 1;
const ENTRY_KEY: u32 = 1;
const ENTRY_VALUE: u32 = 2;
// Those of `Value`.
const NULL: u32 = 1;
const NUMBER: u32 = 2;
const STRING: u32 = 3;
const BOOL: u32 = 4;
const STRUCT: u32 = 5;
const LIST: u32 = 6;

fn value_len(json: &Json) -> usize {
    match json {
        Json::Null => encoding::int32::encoded_len(NULL, &0),
        Json::Bool(flag) => encoding::bool::encoded_len(BOOL, flag),
        Json::Number(_) => encoding::double::encoded_len(NUMBER, &0.0),
        Json::String(text) => field_len(text.len()),
        Json::Array(items) => field_len(list_len(items)),
        Json::Object(members) => field_len(struct_len(members)),
    }
}

fn list_len(items: &[Json]) -> usize {
    items.iter().map(|it| field_len(value_len(it))).sum()
}

fn struct_len(members: &Map<String, Json>) -> usize {
    let entries = members
        .iter()
        .map(|(key, it)| entry_len(key, value_len(it)));
    entries.map(field_len).sum()
}

fn entry_len(key: &str, value_len: usize) -> usize {
    field_len(key.len()) + field_len(value_len)
}

/// The length of a length-delimited field. Each number here fits into a key of one byte.
fn field_len(content: usize) -> usize {
    1 + prost::length_delimiter_len(content) + content
}

fn write_value(json: &Json, buf: &mut impl BufMut) {
    match json {
        Json::Null => encoding::int32::encode(NULL, &0, buf),
        Json::Bool(flag) => encoding::bool::encode(BOOL, flag, buf),
        Json::Number(it) => encoding::double::encode(NUMBER, &it.as_f64().unwrap_or_default(), buf),
        Json::String(text) => encoding::string::encode(STRING, text, buf),
        Json::Array(items) => {
            open_field(LIST, list_len(items), buf);
            for item in items {
                open_field(ITEM, value_len(item), buf);
                write_value(item, buf);
            }
        }
        Json::Object(members) => {
            open_field(STRUCT, struct_len(members), buf);
            write_struct(members, buf);
        }
    }
}

fn write_struct(members: &Map<String, Json>, buf: &mut impl BufMut) {
    for (key, value) in members {
        let length = value_len(value);
        open_field(ITEM, entry_len(key, length), buf);
        encoding::string::encode(ENTRY_KEY, key, buf);
        open_field(ENTRY_VALUE, length, buf);
        write_value(value, buf);
    }
}

fn open_field(number: u32, length: usize, buf: &mut impl BufMut) {
    encoding::encode_key(number, WireType::LengthDelimited, buf);
    encoding::encode_varint(length as u64, buf);
}

fn struct_to_json(members: proto::Struct) -> Map<String, Json> {
    let fields = members.fields.into_iter();
    fields.map(|(key, it)| (key, to_json(it))).collect()
}

fn to_json(value: proto::Value) -> Json {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value.kind {
        None | Some(Kind::NullValue(_)) => Json::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        // Protobuf has only doubles. A 42 that came over gRPC should not read as 42.0 elsewhere.
        Some(Kind::NumberValue(it)) if it.fract() == 0.0 && it.abs() <= EXACT => (it as i64).into(),
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(to_json).collect(),
        Some(Kind::StructValue(members)) => struct_to_json(members).into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prost_reads_what_is_written() {
        let long = "x".repeat(200);
        let json = json!({ "": [null, true, false, 0, -2.5, "", [], {}], &long: { "a": [long] } });
        let value = Value(json.clone().into());
        let bytes = value.encode_to_vec();
        assert_eq!(bytes.len(), value.encoded_len());
        assert_eq!(to_json(proto::Value::decode(&*bytes).unwrap()), json);
    }
}
