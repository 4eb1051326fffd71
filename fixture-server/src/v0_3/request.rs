//! A 0.3 request's params as those of 1.0. What both versions share is left for the service to
//! check, and unknown members pass through.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{FILE_MEMBERS, Object, items, rename, take};
use crate::failure::Failure;

type Checked = Result<(), Failure>;

pub(crate) fn params(operation: Operation, mut json: Value) -> Result<Value, Failure> {
    let params = object("params", &mut json)?;
    match operation {
        Operation::SendMessage | Operation::SendStreamingMessage => {
            nested(params, "message", message)?;
            nested(params, "configuration", configuration)?;
        }
        Operation::GetTask => history_length("historyLength", params)?,
        Operation::CreateTaskPushNotificationConfig => {
            const FIELD: &str = "pushNotificationConfig";
            let mut config = take(params, FIELD).ok_or_else(|| Failure::missing(FIELD))?;
            let members = object(FIELD, &mut config)?;
            authentication(FIELD, members)?;
            members.insert("taskId".to_owned(), take(params, "taskId").into());
            return Ok(config);
        }
        _ if operation.configures_push() => {
            params.retain(|key, _| !["taskId", "pageSize", "pageToken"].contains(&key.as_str()));
            rename(params, "id", "taskId");
            rename(params, "pushNotificationConfigId", "id");
        }
        _ => {}
    }
    Ok(json)
}

/// The name in a 0.3 request of the field that the service calls `field`.
pub(crate) fn field_name(operation: Operation, field: &str) -> String {
    let is_create = operation == Operation::CreateTaskPushNotificationConfig;
    let in_file = FILE_MEMBERS.iter().find_map(|(new, old)| {
        let part = field.strip_suffix(new)?.strip_suffix("].")?;
        Some(format!("{part}].file.{old}"))
    });
    match field {
        "params" => field.to_owned(),
        "taskId" if is_create => field.to_owned(),
        _ if is_create && !field.starts_with("pushNotificationConfig") => {
            format!("pushNotificationConfig.{field}")
        }
        "taskId" if operation.configures_push() => "id".to_owned(),
        "id" if operation.configures_push() => "pushNotificationConfigId".to_owned(),
        _ => in_file.unwrap_or_else(|| field.replace("taskPush", "push")),
    }
}

fn object<'a>(field: &str, json: &'a mut Value) -> Result<&'a mut Object, Failure> {
    json.as_object_mut()
        .ok_or_else(|| Failure::invalid(field, "this is a JSON object"))
}

fn nested(params: &mut Object, key: &str, translate: fn(&mut Object) -> Checked) -> Checked {
    match params.get_mut(key) {
        None | Some(Value::Null) => Ok(()),
        Some(json) => translate(object(key, json)?),
    }
}

fn message(message: &mut Object) -> Checked {
    // The schema requires `kind`, and every example of a request leaves it out (9.2).
    if take(message, "kind").is_some_and(|kind| kind != "message") {
        return Err(Failure::invalid("message.kind", "this is `message`"));
    }
    if let Some(role) = take(message, "role") {
        let role = match role.as_str() {
            Some("user") => "ROLE_USER",
            Some("agent") => "ROLE_AGENT",
            _ => {
                return Err(Failure::invalid(
                    "message.role",
                    "this is `user` or `agent`",
                ));
            }
        };
        message.insert("role".to_owned(), role.into());
    }
    for (index, json) in items(message, "parts").enumerate() {
        let field = format!("message.parts[{index}]");
        *json = part(&field, object(&field, json)?)?;
    }
    Ok(())
}

fn part(field: &str, part: &mut Object) -> Result<Value, Failure> {
    let invalid = |key: &str, problem| Failure::invalid(&format!("{field}.{key}"), problem);
    let kind = take(part, "kind").unwrap_or_default();
    let kind = kind.as_str().unwrap_or_default();
    let mut translated = match (kind, take(part, kind)) {
        ("text", Some(text @ Value::String(_))) => Object::from_iter([(kind.to_owned(), text)]),
        ("data", Some(data @ Value::Object(_))) => Object::from_iter([(kind.to_owned(), data)]),
        ("file", Some(Value::Object(mut file))) => {
            let members = FILE_MEMBERS
                .iter()
                .filter_map(|(new, old)| Some(((*new).to_owned(), take(&mut file, old)?)));
            let members: Object = members.collect();
            if members.contains_key("raw") == members.contains_key("url") {
                return Err(invalid(kind, "a file has exactly one of `bytes` and `uri`"));
            }
            members
        }
        ("text", _) => return Err(invalid(kind, "this is required, and is a string")),
        ("data" | "file", _) => {
            return Err(invalid(kind, "this is required, and is a JSON object"));
        }
        _ => return Err(invalid("kind", "this is `text`, `file` or `data`")),
    };
    translated.extend(part.remove_entry("metadata"));
    Ok(translated.into())
}

/// With no `blocking`, a send blocks, as it does in the official SDKs.
fn configuration(configuration: &mut Object) -> Checked {
    const PUSH_FIELD: &str = "configuration.pushNotificationConfig";
    configuration.retain(|key, _| {
        !["returnImmediately", "taskPushNotificationConfig"].contains(&key.as_str())
    });
    history_length("configuration.historyLength", configuration)?;
    if let Some(blocking) = take(configuration, "blocking") {
        let problem = || Failure::invalid("configuration.blocking", "this is true or false");
        let blocks = blocking.as_bool().ok_or_else(problem)?;
        configuration.insert("returnImmediately".to_owned(), json!(!blocks));
    }
    if let Some(mut config) = take(configuration, "pushNotificationConfig") {
        authentication(PUSH_FIELD, object(PUSH_FIELD, &mut config)?)?;
        configuration.insert("taskPushNotificationConfig".to_owned(), config);
    }
    Ok(())
}

/// ProtoJSON would also take a number that is written as text.
fn history_length(field: &str, parent: &Object) -> Checked {
    match parent.get("historyLength") {
        Some(Value::String(_)) => Err(Failure::invalid(field, "this is a number")),
        _ => Ok(()),
    }
}

/// 0.3 lists the schemes that a webhook takes, and the fixture uses the first.
fn authentication(field: &str, config: &mut Object) -> Checked {
    let Some(mut json) = take(config, "authentication") else {
        return Ok(());
    };
    let field = format!("{field}.authentication");
    let members = object(&field, &mut json)?;
    let schemes = serde_json::from_value::<Vec<String>>(take(members, "schemes").into());
    let problem = "this is required, and is a list of strings";
    let schemes = schemes.map_err(|_| Failure::invalid(&format!("{field}.schemes"), problem))?;
    if let Some(first) = schemes.into_iter().next() {
        members.insert("scheme".to_owned(), first.into());
        config.insert("authentication".to_owned(), json);
    }
    Ok(())
}
