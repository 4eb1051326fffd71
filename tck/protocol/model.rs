//! Walks JSON beside the proto's message types.

use a2a_tck_schemas::descriptor::{PACKAGE, is_required};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::Value;

use crate::protocol::json::{integer, keys, quote};

/// The A2A message type of a field's values, if it has one. A map's values count.
pub(crate) fn message_of(field: &FieldDescriptor) -> Option<MessageDescriptor> {
    match field.kind() {
        Kind::Message(entry) if field.is_map() => message_of(&entry.map_entry_value_field()),
        Kind::Message(message) if message.package_name() == PACKAGE => Some(message),
        _ => None,
    }
}

/// Calls `visit` with the type, the JSON path and the JSON of each A2A object in a value.
/// It does not enter `metadata` and `data`, whose content is free.
pub(crate) fn visit<'v>(
    message: &MessageDescriptor,
    value: &'v Value,
    path: &str,
    visitor: &mut impl FnMut(&MessageDescriptor, &str, &'v Value),
) {
    let Some(members) = value.as_object() else {
        return;
    };
    visitor(message, path, value);
    for (key, member) in members {
        let Some(field) = message.get_field_by_json_name(key) else {
            continue;
        };
        let Some(inner) = message_of(&field) else {
            continue;
        };
        match member {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    visit(&inner, item, &format!("{path}.{key}[{index}]"), visitor);
                }
            }
            Value::Object(entries) if field.is_map() => {
                for (name, entry) in entries {
                    visit(&inner, entry, &format!("{path}.{key}.{name}"), visitor);
                }
            }
            _ => visit(&inner, member, &format!("{path}.{key}"), visitor),
        }
    }
}

/// The first key that names no field, and the names that could stand there.
pub(crate) fn unknown_field(
    message: &MessageDescriptor,
    value: &Value,
) -> Option<(String, Vec<String>)> {
    let mut found = None;
    visit(message, value, "$", &mut |message, _, object| {
        let is_field = |key: &str| {
            message
                .fields()
                .any(|it| it.json_name() == key || it.name() == key)
        };
        if let (None, Some(key)) = (&found, keys(object).find(|key| !is_field(key))) {
            found = Some((
                key.clone(),
                message
                    .fields()
                    .map(|it| it.json_name().to_owned())
                    .collect(),
            ));
        }
    });
    found
}

/// Which default values to drop from an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strip {
    /// Those that a signature leaves out: not the required and the `optional` fields (8.4.1).
    Implicit,
    /// All that protobuf cannot tell from absence, and unknown fields too.
    Invisible,
}

/// A value without its default-valued fields.
pub(crate) fn without_defaults(message: &MessageDescriptor, value: &Value, strip: Strip) -> Value {
    let Some(members) = value.as_object() else {
        return value.clone();
    };
    let kept = members.iter().filter_map(|(key, member)| {
        let Some(field) = message.get_field_by_json_name(key) else {
            return (strip == Strip::Implicit).then(|| (key.clone(), member.clone()));
        };
        let must_stay = strip == Strip::Implicit && is_required(&field);
        if !must_stay && is_default(&field, member) {
            return None;
        }
        let inner = |value| match message_of(&field) {
            Some(inner) => without_defaults(&inner, value, strip),
            None => value.clone(),
        };
        let member = match member {
            Value::Array(items) if field.is_list() => items.iter().map(inner).collect(),
            Value::Object(entries) if field.is_map() => entries
                .iter()
                .map(|(name, it)| (name.clone(), inner(it)))
                .collect(),
            other => inner(other),
        };
        Some((key.clone(), member))
    });
    Value::Object(kept.collect())
}

fn is_default(field: &FieldDescriptor, value: &Value) -> bool {
    match value {
        Value::Null => field.json_name() != "data",
        _ if field.supports_presence() => false,
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

/// Is told of a key or an enum value that is not the model's own spelling: its path, what stands
/// there, and the name that belongs there, if there is one.
type Listener<'l> = dyn FnMut(String, &str, Option<&str>) + 'l;

/// A message with camelCase names, named enum values and plain integers, and no unknown field.
pub(crate) fn respell(
    message: &MessageDescriptor,
    sent: &Value,
    path: &str,
    listener: &mut Listener,
) -> Value {
    let Some(members) = sent.as_object() else {
        return sent.clone();
    };
    let mut respelled = serde_json::Map::new();
    for (key, member) in members {
        let path = format!("{path}.{key}");
        let Some(field) = message
            .get_field_by_json_name(key)
            .or_else(|| message.get_field_by_name(key))
        else {
            listener(path, key, None);
            continue;
        };
        if field.json_name() != key {
            listener(path.clone(), key, Some(field.json_name()));
        }
        let value = match member {
            Value::Array(items) if field.is_list() => {
                let item =
                    |(index, it)| respell_value(&field, it, format!("{path}[{index}]"), listener);
                items.iter().enumerate().map(item).collect()
            }
            _ => respell_value(&field, member, path, listener),
        };
        respelled.insert(field.json_name().to_owned(), value);
    }
    respelled.into()
}

fn respell_value(
    field: &FieldDescriptor,
    sent: &Value,
    path: String,
    listener: &mut Listener,
) -> Value {
    if let Some(message) = message_of(field) {
        return respell(&message, sent, &path, listener);
    }
    match field.kind() {
        Kind::Int32 => integer(sent).map_or_else(|| sent.clone(), Value::from),
        Kind::Enum(values) => {
            let numbered = integer(sent).and_then(|it| values.get_value(it.try_into().ok()?));
            numbered
                .iter()
                .for_each(|it| listener(path.clone(), &quote(sent), Some(it.name())));
            match numbered.or_else(|| values.get_value_by_name(sent.as_str()?)) {
                Some(value) if value.number() == 0 => Value::Null,
                Some(value) => value.name().into(),
                None => sent.clone(),
            }
        }
        _ => sent.clone(),
    }
}
