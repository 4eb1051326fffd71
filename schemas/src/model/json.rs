//! `google.protobuf.Struct` and `Value`, held as plain JSON that clones share.

use std::sync::Arc;

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{DecodeContext, WireType},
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
        struct_to_proto(&self.0).encode_raw(buf);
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
        struct_to_proto(&self.0).encoded_len()
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl Message for Value {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        to_proto(&self.0).encode_raw(buf);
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
        to_proto(&self.0).encoded_len()
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

fn struct_to_proto(members: &Map<String, Json>) -> proto::Struct {
    let fields = members.iter().map(|(key, it)| (key.clone(), to_proto(it)));
    proto::Struct {
        fields: fields.collect(),
    }
}

fn to_proto(json: &Json) -> proto::Value {
    proto::Value::from(match json {
        Json::Null => Kind::NullValue(0),
        Json::Bool(flag) => Kind::BoolValue(*flag),
        Json::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Json::String(text) => Kind::StringValue(text.clone()),
        Json::Array(items) => Kind::ListValue(proto::ListValue {
            values: items.iter().map(to_proto).collect(),
        }),
        Json::Object(members) => Kind::StructValue(struct_to_proto(members)),
    })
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
