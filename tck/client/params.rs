//! The request message against the model. A reader of ProtoJSON takes more than a writer should
//! write, so those spellings are undone first and only warned about.

use a2a_tck_schemas::Operation;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::Value;

use super::{Applied, Call, History, interface::Entry};
use crate::{
    check::{Sink, schema},
    protocol::{
        json::{integer, quote},
        model::message_of,
    },
};

const LARGEST_PAGE: i64 = 100;

/// Hears of a key or an enum value that is not the model's own spelling: its path, what stands
/// there, and the name that belongs there, if there is one.
type Listener<'l> = dyn FnMut(String, &str, Option<&str>) + 'l;

/// A message with camelCase names, named enum values and plain integers, and no unknown field.
pub(super) fn canonical(message: &MessageDescriptor, sent: &Value) -> Value {
    respell(message, sent, "$", &mut |_, _, _| {})
}

fn respell(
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

pub(super) fn judge(call: &Call, _: &History, sink: &mut Sink) -> Applied {
    let (operation, params) = call.message()?;
    let message = operation.request();
    for flaw in schema::schema_errors(call.binding(), &message, params, "$") {
        sink.add_at("client.schema", flaw.path, flaw.expected, flaw.actual);
    }
    // The query also carries API keys, and whatever the interface's own URL has.
    let is_foreign = |key: &str| {
        let is_in_card = |it: Entry| it.address.contains(&format!("{key}="));
        call.query(key).is_some() && (call.card.is_secret(key) || call.interfaces().any(is_in_card))
    };
    let mut note = |path, sent: &str, name: Option<&str>| match name {
        Some(name) => sink.add_at("client.json-names", path, name, sent),
        None if is_foreign(sent) => {}
        None => {
            let expected = "a field of the message";
            sink.add_at("client.unknown-field", path, expected, format!("`{sent}`"));
        }
    };
    respell(&message, &call.request().params, "$", &mut note);
    judge_ranges(operation, params, sink);
    Ok(())
}

fn judge_ranges(operation: Operation, params: &Value, sink: &mut Sink) {
    for (path, holder) in [("$", params), ("$.configuration", &params["configuration"])] {
        if let Some(length @ ..0) = holder["historyLength"].as_i64() {
            sink.add_at(
                "client.range",
                format!("{path}.historyLength"),
                "0 or more",
                length.to_string(),
            );
        }
    }
    let size = params["pageSize"]
        .as_i64()
        .filter(|_| operation == Operation::ListTasks);
    if let Some(size) = size.filter(|it| !(1..=LARGEST_PAGE).contains(it)) {
        sink.add_at(
            "client.range",
            "$.pageSize",
            format!("1 to {LARGEST_PAGE}"),
            size.to_string(),
        );
    }
}
