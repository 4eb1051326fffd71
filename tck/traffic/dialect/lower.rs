//! From a request in the shape of 1.0 to the JSON of 0.3.
//!
//! A valid request stays valid, and an invalid one stays invalid in the same way. Where 0.3 allows
//! neither, the error says what it lacks.

use a2a_tck_schemas::{Operation, Version, header, media_type};
use serde_json::{Value, json};

use super::{FILE_FIELDS, ROLES, insert, items_of, new_name, old_name, remove, rename};
use crate::protocol::{
    json::{self, keys},
    model,
    task::field,
};

/// What 0.3 has no way to express.
type Lowered<T = ()> = Result<T, String>;

fn lacks<T>(what: &str) -> Lowered<T> {
    Err(format!("A2A 0.3 has no {what}"))
}

/// An operation's JSON-RPC method in a version.
pub(crate) fn method(operation: Operation, version: Version) -> Lowered<&'static str> {
    let method = operation.method_in(version);
    method.map_or_else(|| lacks(operation.name()), Ok)
}

/// A version's name for a header of 1.0.
pub(crate) fn header(name: &str, version: Version) -> &str {
    if version == Version::V0_3 && name.eq_ignore_ascii_case(header::EXTENSIONS) {
        return "x-a2a-extensions";
    }
    name
}

/// Gives a hand-written JSON-RPC call, or each call of a batch, the version's name for its method.
pub(crate) fn raw_call(call: &mut Value, version: Version) -> Lowered {
    if let Value::Array(batch) = call {
        return batch.iter_mut().try_for_each(|it| raw_call(it, version));
    }
    if let Some(operation) = field(call, "method").and_then(|name| name.parse().ok()) {
        call["method"] = method(operation, version)?.into();
    }
    Ok(())
}

/// The params of a request, unless it has none in 0.3.
pub(crate) fn params(operation: Operation, mut params: Value) -> Lowered<Option<Value>> {
    // A send leaves `blocking` to the agent's default only by saying so with `null`.
    let says_nothing = params["configuration"] == json!({ "returnImmediately": null });
    if says_nothing {
        remove(&mut params, "configuration");
    }
    refuse_protojson(operation, &params)?;
    if params.get("tenant").is_some() {
        return lacks("tenants");
    }
    match operation {
        Operation::SendMessage | Operation::SendStreamingMessage => {
            params.get_mut("message").map_or(Ok(()), message)?;
            if !says_nothing {
                configuration(operation, &mut params);
            }
        }
        Operation::CreateTaskPushNotificationConfig => {
            let task_id = remove(&mut params, "taskId");
            authentication(&mut params);
            params = json!({ "pushNotificationConfig": params });
            if let Some(task_id) = task_id {
                params["taskId"] = task_id;
            }
        }
        Operation::GetTaskPushNotificationConfig
            if params.get("taskId").is_some() && params.get("id").is_none() =>
        {
            return Err("in A2A 0.3 a config may be read without its id".to_owned());
        }
        _ if keys(&params).any(|key| key == "pageSize" || key == "pageToken") => {
            return lacks("pages");
        }
        _ if operation.configures_push() => {
            rename(&mut params, "id", "pushNotificationConfigId");
            rename(&mut params, "taskId", "id");
        }
        Operation::GetExtendedAgentCard if params == json!({}) => return Ok(None),
        _ => {}
    }
    Ok(Some(params))
}

/// In 0.2 a message's `configuration` has to list output modes, even if none.
pub(crate) fn add_output_modes(params: &mut Value) {
    let mut merged = json!({ "configuration": { "acceptedOutputModes": [] } });
    json::merge(&mut merged, params.take());
    *params = merged;
}

/// ProtoJSON has other spellings of a value, which are valid in 1.0 and would be invalid in 0.3.
fn refuse_protojson(operation: Operation, params: &Value) -> Lowered {
    let mut lowered = Ok(());
    model::visit(
        &operation.request(),
        params,
        "$",
        &mut |message, _, object| {
            for field in message.fields() {
                let (name, other_name) = (field.json_name(), field.name());
                let is_respelled = match object.get(name) {
                    None => object.get(other_name).is_some(),
                    Some(Value::Null) => true,
                    Some(text @ Value::String(_)) if name == "historyLength" => {
                        json::integer(text).is_some()
                    }
                    Some(value) => name == "role" && value.is_number(),
                };
                if is_respelled {
                    lowered = lacks(&format!("such form of `{name}`"));
                }
            }
        },
    );
    lowered
}

fn message(message: &mut Value) -> Lowered {
    insert(message, "kind", "message");
    match message["role"].as_str() {
        Some("ROLE_UNSPECIFIED") => drop(remove(message, "role")),
        Some(role) if new_name(ROLES, role).is_some() => {
            return Err(format!("in A2A 0.3 the role `{role}` is valid"));
        }
        role => {
            if let Some(old) = role.and_then(|role| old_name(ROLES, role)) {
                message["role"] = old.into();
            }
        }
    }
    items_of(message, "parts").try_for_each(part)
}

fn part(part: &mut Value) -> Lowered {
    let contents = ["text", "data", "raw", "url"];
    let mut contents = contents.into_iter().filter(|key| part.get(key).is_some());
    let (kind, implied_type) = match (contents.next(), contents.next()) {
        (None, _) => return Ok(()),
        (_, Some(_)) => return lacks("part with two contents, since its `kind` picks one"),
        (Some("text"), _) => ("text", "text/plain"),
        (Some("data"), _) if part["data"].is_object() => ("data", media_type::JSON),
        (Some("data"), _) => return lacks("data other than an object"),
        _ => {
            let moved = |&(new, old): &(&str, &str)| Some((old.to_owned(), remove(part, new)?));
            part["file"] = Value::Object(FILE_FIELDS.iter().filter_map(moved).collect());
            part["kind"] = "file".into();
            return Ok(());
        }
    };
    let has_other_type = remove(part, "mediaType").is_some_and(|it| it != implied_type);
    if has_other_type || part.get("filename").is_some() {
        return lacks(&format!("media type or file name on a {kind} part"));
    }
    part["kind"] = kind.into();
    Ok(())
}

/// 0.3 states no default for `blocking`, so a send says it.
fn configuration(operation: Operation, params: &mut Value) {
    if operation == Operation::SendMessage && params.get("configuration").is_none() {
        insert(params, "configuration", json!({}));
    }
    let Some(configuration) = params.get_mut("configuration") else {
        return;
    };
    match remove(configuration, "returnImmediately") {
        Some(Value::Bool(returns)) => insert(configuration, "blocking", !returns),
        Some(wrong) => insert(configuration, "blocking", wrong),
        None if operation == Operation::SendMessage => insert(configuration, "blocking", true),
        None => {}
    }
    if let Some(mut config) = remove(configuration, "taskPushNotificationConfig") {
        remove(&mut config, "taskId");
        authentication(&mut config);
        insert(configuration, "pushNotificationConfig", config);
    }
}

fn authentication(config: &mut Value) {
    if let Some(authentication) = config.get_mut("authentication")
        && let Some(scheme) = remove(authentication, "scheme")
    {
        insert(authentication, "schemes", json!([scheme]));
    }
}
