//! Makes the committed schema from the proto, and checks that it is current.

use std::{env, fs};

use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor, OneofDescriptor};
use serde_json::{Map, Value, json};

use super::{BASE64_PATTERN, TIMESTAMP_PATTERN, WIRE};
use crate::descriptor::{self, PACKAGE, is_required};

#[test]
fn the_committed_schema_is_current() {
    let fresh = format!("{:#}\n", generate());
    if env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write("json/a2a.schema.json", &fresh).unwrap();
    } else {
        assert!(fresh == WIRE, "stale: run the tests with UPDATE_SCHEMAS=1");
    }
}

fn generate() -> Value {
    let definitions: Map<String, Value> = descriptor::pool()
        .all_messages()
        .filter(|message| message.package_name() == PACKAGE && !message.is_map_entry())
        .map(|message| (message.name().to_owned(), message_schema(&message)))
        .collect();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A2A 1.0.1 wire model",
        "$defs": definitions,
    })
}

/// A definition has no `type`: each use adds its own, since only some uses allow `null`.
fn message_schema(message: &MessageDescriptor) -> Value {
    let mut properties = Map::new();
    for field in message.fields() {
        properties.insert(field.json_name().to_owned(), field_schema(&field));
        if field.name() != field.json_name() {
            properties.insert(field.name().to_owned(), json!(false));
        }
    }
    let mut schema = json!({ "properties": properties });
    let required: Vec<Value> = message
        .fields()
        .filter(is_required)
        .map(|field| field.json_name().into())
        .collect();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    if let Some(oneof) = message.oneofs().find(|oneof| !oneof.is_synthetic()) {
        schema["if"] = json!({ "type": "object" });
        schema["then"] = json!({ "oneOf": members(&oneof) });
    }
    schema
}

fn members(oneof: &OneofDescriptor) -> Vec<Value> {
    let member = |field: FieldDescriptor| {
        let name = field.json_name();
        let mut set = json!({ "required": [name] });
        if value_schema(&field.kind()).get("type").is_some() {
            set["properties"] = json!({ name: { "not": { "type": "null" } } });
        }
        set
    };
    oneof.fields().map(member).collect()
}

fn field_schema(field: &FieldDescriptor) -> Value {
    let mut schema = match field.kind() {
        Kind::Message(entry) if field.is_map() => json!({
            "type": ["object"],
            "additionalProperties": value_schema(&entry.map_entry_value_field().kind()),
        }),
        kind if field.is_list() => json!({ "type": ["array"], "items": value_schema(&kind) }),
        kind => value_schema(&kind),
    };
    if !is_required(field) {
        for (keyword, null) in [("type", json!("null")), ("enum", Value::Null)] {
            if let Some(Value::Array(allowed)) = schema.get_mut(keyword) {
                allowed.push(null);
            }
        }
    } else if field.is_list() && field.json_name() != "tasks" {
        schema["minItems"] = 1.into();
    } else if field.kind() == Kind::String && is_identifying(field) {
        schema["minLength"] = 1.into();
    }
    schema
}

/// Required prose may be empty (8.4.1), and so may the last page's token (3.1.4).
fn is_identifying(field: &FieldDescriptor) -> bool {
    !matches!(
        field.json_name(),
        "name" | "description" | "version" | "organization" | "nextPageToken"
    )
}

fn value_schema(kind: &Kind) -> Value {
    match kind {
        Kind::Bool => json!({ "type": ["boolean"] }),
        Kind::String => json!({ "type": ["string"] }),
        Kind::Bytes => json!({ "type": ["string"], "pattern": BASE64_PATTERN }),
        Kind::Enum(values) => {
            let set = values.values().filter(|value| value.number() != 0);
            json!({ "enum": set.map(|value| value.name().to_owned()).collect::<Vec<_>>() })
        }
        Kind::Message(message) => match message.full_name() {
            "google.protobuf.Value" => json!({}),
            "google.protobuf.Struct" => json!({ "type": ["object"] }),
            "google.protobuf.Timestamp" => {
                json!({ "type": ["string"], "pattern": TIMESTAMP_PATTERN })
            }
            _ => json!({ "type": ["object"], "$ref": format!("#/$defs/{}", message.name()) }),
        },
        // The model's only other scalar is int32.
        _ => json!({ "type": ["integer", "string"], "pattern": "^-?[0-9]+$" }),
    }
}
