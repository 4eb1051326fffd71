//! A real agent's card, pasted into a script.
//!
//! Its author is not there to correct it, so what would be a mistake in a card written by hand is
//! left out or filled in.

use std::collections::BTreeSet;

use a2a_tck_schemas::{Binding, descriptor, yaml::Spanned};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use super::{CardFields, Script};
use crate::v0_3;

type Object = Map<String, Value>;

/// The fields of either version that only the server of a card can fill in.
const SERVER_FIELDS: [&str; 6] = [
    "supportedInterfaces",
    "signatures",
    "url",
    "preferredTransport",
    "additionalInterfaces",
    "protocolVersion",
];

/// Turns the script's pasted cards into what would have been written by hand.
pub(super) fn convert(script: &mut Script) {
    if let Some(fields) = &mut script.extended_card
        && let Some(card) = read(fields)
    {
        *fields = as_fields(card, fields, true);
    }
    if let Some(card) = read(&script.card) {
        script.default_bindings = bindings(&card);
        let claim = card
            .get("capabilities")
            .and_then(|it| it.get("extendedAgentCard"));
        if claim == Some(&json!(true)) {
            script.extended_card.get_or_insert_default();
        }
        script.card = as_fields(card, &script.card, script.extended_card.is_some());
    }
}

/// The card in the shape of 1.0, if these fields are a whole card as an agent serves it.
fn read(fields: &CardFields) -> Option<Object> {
    let has = |key: &str| fields.contains_key(key);
    let is_whole =
        has("name") && (has("skills") || has("capabilities")) && SERVER_FIELDS.into_iter().any(has);
    let members = fields
        .iter()
        .map(|(key, field)| (key.clone(), field.value.clone()));
    is_whole.then(|| v0_3::card::read(members.collect()))
}

/// The standard bindings that the card offers, in its order.
fn bindings(card: &Object) -> Vec<Binding> {
    let interfaces = card.get("supportedInterfaces").and_then(Value::as_array);
    let mut bindings = Vec::new();
    for interface in interfaces.into_iter().flatten() {
        let name = interface["protocolBinding"].as_str();
        let named = Binding::PROTOCOLS
            .iter()
            .copied()
            .find(|it| it.card_name() == name);
        bindings.extend(named.filter(|binding| !bindings.contains(binding)));
    }
    bindings
}

/// Each field keeps the place that it has in `pasted`, for the mistakes that are left.
fn as_fields(mut card: Object, pasted: &CardFields, has_extended: bool) -> CardFields {
    card.retain(|key, _| !SERVER_FIELDS.contains(&key.as_str()));
    let message = descriptor::message("AgentCard").expect("the proto has an AgentCard");
    let mut card = known_members(&message, card);
    card.retain(|_, value| *value != json!({}));
    if let Value::Object(capabilities) = card.entry("capabilities").or_insert(json!({})) {
        // A script offers these by default, and a real agent does not.
        for key in ["streaming", "pushNotifications"] {
            capabilities.entry(key).or_insert(false.into());
        }
        capabilities.insert("extendedAgentCard".to_owned(), has_extended.into());
    }
    if let Some(Value::Array(skills)) = card.get_mut("skills") {
        let mut ids = BTreeSet::new();
        skills.retain(|skill| ids.insert(skill["id"].to_string()));
    }
    let fields = card.into_iter().map(|(key, value)| {
        let place = pasted.get(&key).unwrap_or(&pasted["name"]);
        (key, Spanned::new(value, place.referenced, place.defined))
    });
    fields.collect()
}

/// The members that the message has and that are not empty. Of a `oneof`, the first is kept.
fn known_members(message: &MessageDescriptor, members: Object) -> Object {
    let (mut known, mut chosen) = (Object::new(), BTreeSet::new());
    for (key, value) in members {
        let field = message.get_field_by_json_name(&key);
        let Some(field) = field.or_else(|| message.get_field_by_name(&key)) else {
            continue;
        };
        let is_empty = value.is_null() || value == "" || value == json!([]);
        let oneof = field.containing_oneof();
        if !is_empty && oneof.is_none_or(|oneof| chosen.insert(oneof.name().to_owned())) {
            known.insert(field.json_name().to_owned(), valid(&field.kind(), value));
        }
    }
    known
}

/// The value, with every message in it cut down to its fields and given those that it requires.
fn valid(kind: &Kind, value: Value) -> Value {
    match (kind, value) {
        (_, Value::Array(items)) => items.into_iter().map(|item| valid(kind, item)).collect(),
        (Kind::Message(entry), Value::Object(members)) if entry.is_map_entry() => {
            let kind = entry.map_entry_value_field().kind();
            let members = members.into_iter();
            members.map(|(key, it)| (key, valid(&kind, it))).collect()
        }
        (Kind::Message(message), Value::Object(members))
            if message.package_name() == descriptor::PACKAGE =>
        {
            let mut members = known_members(message, members);
            for field in message.fields().filter(descriptor::is_required) {
                let member = members.entry(field.json_name());
                member.or_insert_with(|| placeholder(&field));
            }
            members.into()
        }
        (_, value) => value,
    }
}

fn placeholder(field: &FieldDescriptor) -> Value {
    match field.kind() {
        Kind::String if field.is_list() => json!(["unspecified"]),
        Kind::String if field.name().ends_with("url") => json!("https://example.com"),
        Kind::String => json!("unspecified"),
        _ => json!({}),
    }
}
