//! From the JSON of 0.3 to the shape of 1.0. What 1.0 lacks, such as `final`, stays where it is.

use a2a_tck_schemas::Operation;
use serde_json::{Map, Value, json};

use super::{
    EVENTS, FILE_FIELDS, Names, ROLES, SCHEME_KINDS, STATES, insert, items_of, new_name, remove,
    rename,
};
use crate::protocol::json::items;

/// The params of a request.
pub(crate) fn params(operation: Operation, mut params: Value) -> Value {
    match operation {
        Operation::SendMessage | Operation::SendStreamingMessage => {
            params.get_mut("message").map(message);
            params.get_mut("configuration").map(configuration);
        }
        Operation::CreateTaskPushNotificationConfig => task_config(&mut params),
        _ if operation.configures_push() => {
            rename(&mut params, "id", "taskId");
            rename(&mut params, "pushNotificationConfigId", "id");
        }
        _ => {}
    }
    params
}

/// The result of a call, or one event of its stream.
pub(crate) fn result(operation: Operation, mut result: Value) -> Value {
    match operation {
        Operation::SendMessage | Operation::SendStreamingMessage | Operation::SubscribeToTask => {
            return event(result);
        }
        Operation::GetTask | Operation::CancelTask => task_or_update(&mut result),
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => {
            task_config(&mut result);
        }
        Operation::ListTaskPushNotificationConfigs if result.is_array() => {
            result = wrap("configs", result);
            items_of(&mut result, "configs").for_each(task_config);
        }
        Operation::DeleteTaskPushNotificationConfig if result.is_null() => return json!({}),
        Operation::GetExtendedAgentCard => return card(result),
        _ => {}
    }
    result
}

/// An event, the answer to a message, or the body of a webhook call.
pub(crate) fn event(mut event: Value) -> Value {
    let Some(member) = event_member(&event) else {
        return event;
    };
    if member == "message" {
        message(&mut event);
    } else {
        task_or_update(&mut event);
    }
    wrap(member, event)
}

/// An event with no usable `kind` is told by its fields, so that it gets one finding for the
/// `kind` and the rest of it is still checked.
fn event_member(event: &Value) -> Option<&'static str> {
    const TELLING_FIELDS: [(&str, &[&str]); 4] = [
        ("artifactUpdate", &["artifact"]),
        ("task", &["status", "id"]),
        ("statusUpdate", &["status"]),
        ("message", &["parts"]),
    ];
    let named = event["kind"].as_str().and_then(|it| new_name(EVENTS, it));
    named.or_else(|| {
        let has_all = |keys: &[&str]| keys.iter().all(|key| event.get(key).is_some());
        Some(TELLING_FIELDS.iter().find(|(_, keys)| has_all(keys))?.0)
    })
}

fn wrap(member: &str, value: Value) -> Value {
    Map::from_iter([(member.to_owned(), value)]).into()
}

fn enumeration(object: &mut Value, key: &str, names: &Names) {
    if let Some(name) = object[key].as_str().and_then(|old| new_name(names, old)) {
        object[key] = name.into();
    }
}

fn task_or_update(holder: &mut Value) {
    remove(holder, "kind");
    if let Some(status) = holder.get_mut("status") {
        enumeration(status, "state", STATES);
        status.get_mut("message").map(message);
    }
    items_of(holder, "history").for_each(message);
    items_of(holder, "artifacts").for_each(parts);
    holder.get_mut("artifact").map(parts);
}

fn message(message: &mut Value) {
    remove(message, "kind");
    enumeration(message, "role", ROLES);
    parts(message);
}

fn parts(holder: &mut Value) {
    for part in items_of(holder, "parts") {
        remove(part, "kind");
        if part["file"].is_object() {
            let mut file = remove(part, "file").unwrap_or_default();
            for (new, old) in FILE_FIELDS {
                if let Some(member) = remove(&mut file, old) {
                    insert(part, new, member);
                }
            }
        }
    }
}

fn configuration(configuration: &mut Value) {
    if let Some(blocking) = configuration["blocking"].as_bool() {
        remove(configuration, "blocking");
        insert(configuration, "returnImmediately", !blocking);
    }
    if let Some(mut config) = remove(configuration, "pushNotificationConfig") {
        authentication(&mut config);
        insert(configuration, "taskPushNotificationConfig", config);
    }
}

/// 1.0 has the fields of a config beside its `taskId`.
fn task_config(holder: &mut Value) {
    if let Some(Value::Object(fields)) = holder.get("pushNotificationConfig").cloned() {
        remove(holder, "pushNotificationConfig");
        for (key, member) in fields.into_iter().filter(|(key, _)| key != "taskId") {
            insert(holder, &key, member);
        }
    }
    authentication(holder);
}

/// A list of several schemes stays, since 1.0 has no way to leave the choice to the agent.
fn authentication(config: &mut Value) {
    if let Some(authentication) = config.get_mut("authentication")
        && let [scheme] = items(&authentication["schemes"])
    {
        let scheme = scheme.clone();
        remove(authentication, "schemes");
        insert(authentication, "scheme", scheme);
    }
}

/// A card. If it has the fields of both versions, those of 0.3 count.
pub(crate) fn card(mut card: Value) -> Value {
    // The first cards of 0.2 had no version.
    let stated = remove(&mut card, "protocolVersion");
    let is_number = |version: &Value| version.as_str().is_some_and(|it| it.contains('.'));
    let version = stated.filter(is_number).unwrap_or("0.2".into());
    let interface = |url: &Value, transport: &Value| {
        json!({
            "url": url,
            "protocolBinding": transport,
            "protocolVersion": version,
        })
    };
    let preferred = remove(&mut card, "preferredTransport").filter(|it| !it.is_null());
    let additional = remove(&mut card, "additionalInterfaces").unwrap_or_default();
    if let Some(url) = remove(&mut card, "url") {
        let main = interface(&url, &preferred.unwrap_or("JSONRPC".into()));
        let others = items(&additional).iter();
        let others = others.map(|entry| interface(&entry["url"], &entry["transport"]));
        let all: Value = [main].into_iter().chain(others).collect();
        insert(&mut card, "supportedInterfaces", all);
    }
    if let Some(offered) = remove(&mut card, "supportsAuthenticatedExtendedCard")
        && let Some(capabilities) = card.get_mut("capabilities")
    {
        insert(capabilities, "extendedAgentCard", offered);
    }
    if let Some(Value::Object(schemes)) = card.get_mut("securitySchemes") {
        schemes.values_mut().for_each(security_scheme);
    }
    security(&mut card);
    items_of(&mut card, "skills").for_each(security);
    card
}

/// A card as a client of 0.3 reads it, which may also take its address from `supportedInterfaces`.
pub(crate) fn card_with_all_interfaces(wire: &Value) -> Value {
    let mut lifted = card(wire.clone());
    let interfaces = [&lifted, wire].map(|it| items(&it["supportedInterfaces"]));
    lifted["supportedInterfaces"] = interfaces.concat().into();
    lifted
}

fn security_scheme(scheme: &mut Value) {
    if let Some(member) = scheme["type"]
        .as_str()
        .and_then(|it| new_name(SCHEME_KINDS, it))
    {
        remove(scheme, "type");
        remove(scheme, member);
        rename(scheme, "in", "location");
        *scheme = wrap(member, scheme.take());
    }
}

fn security(holder: &mut Value) {
    for requirement in items_of(holder, "security") {
        if let Value::Object(schemes) = requirement {
            for scopes in schemes.values_mut() {
                *scopes = wrap("list", scopes.take());
            }
            *requirement = wrap("schemes", requirement.take());
        }
    }
    rename(holder, "security", "securityRequirements");
}
