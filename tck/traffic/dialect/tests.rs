use a2a_tck_schemas::Operation::{self, *};
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::{lift, lower, path};

/// The path of each scalar in a value, with that scalar.
fn scalars(value: &Value, path: String) -> Vec<(String, &Value)> {
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| scalars(member, format!("{path}.{key}")))
            .collect(),
        Value::Array(items) => (items.iter().enumerate())
            .flat_map(|(index, item)| scalars(item, format!("{path}[{index}]")))
            .collect(),
        scalar => vec![(path, scalar)],
    }
}

/// Each path of the lifted value leads to the same scalar on the wire, unless lifting changes it.
fn assert_paths_lead_back(lifted: &Value, wire: &Value, on_the_wire: impl Fn(&str) -> String) {
    for (path, scalar) in scalars(lifted, "$".to_owned()) {
        let mapped = on_the_wire(&path);
        let found = JsonPath::parse(&mapped).unwrap().query(wire).first();
        let is_changed = ["role", "state"].map(|key| path.ends_with(key));
        assert!(
            found.is_some_and(|it| it == scalar || is_changed.contains(&true)),
            "{path} became {mapped}"
        );
    }
}

/// A message in 1.0 and in 0.3. Its free content looks like the protocol's own.
fn messages() -> (Value, Value) {
    let free = json!({ "kind": "file", "parts": [{ "url": "u", "kind": "k" }] });
    (
        json!({ "messageId": "m", "role": "ROLE_USER", "metadata": free, "parts": [
            { "text": "hi" },
            { "data": free },
            { "raw": "aGk=", "mediaType": "a/b", "filename": "f" },
            { "url": "http://h/" },
        ] }),
        json!({ "kind": "message", "messageId": "m", "role": "user", "metadata": free, "parts": [
            { "kind": "text", "text": "hi" },
            { "kind": "data", "data": free },
            { "kind": "file", "file": { "bytes": "aGk=", "mimeType": "a/b", "name": "f" } },
            { "kind": "file", "file": { "uri": "http://h/" } },
        ] }),
    )
}

fn configs() -> (Value, Value) {
    (
        json!({ "taskId": "t", "id": "c", "url": "u", "authentication": { "scheme": "Basic" } }),
        json!({ "taskId": "t", "pushNotificationConfig": {
            "id": "c", "url": "u", "authentication": { "schemes": ["Basic"] },
        } }),
    )
}

#[test]
fn requests_are_lowered_and_lifted_back() {
    let ((message, old_message), (config, old_config)) = (messages(), configs());
    let hook = json!({ "url": "u" });
    for (operation, new, old) in [
        (
            SendMessage,
            json!({ "message": message, "configuration": {
                "returnImmediately": true, "taskPushNotificationConfig": hook,
            } }),
            json!({ "message": old_message, "configuration": {
                "blocking": false, "pushNotificationConfig": hook,
            } }),
        ),
        (CreateTaskPushNotificationConfig, config, old_config),
        (
            DeleteTaskPushNotificationConfig,
            json!({ "taskId": "t", "id": "c" }),
            json!({ "id": "t", "pushNotificationConfigId": "c" }),
        ),
        (GetTask, json!({ "id": "t" }), json!({ "id": "t" })),
    ] {
        assert_eq!(lower::params(operation, new.clone()), Ok(Some(old.clone())));
        assert_eq!(lift::params(operation, old), new);
    }
}

#[test]
fn an_invalid_message_stays_invalid_and_a_send_says_that_it_blocks() {
    for (new, old) in [
        (json!(7), json!(7)),
        (
            json!({ "role": "ROLE_UNSPECIFIED" }),
            json!({ "kind": "message" }),
        ),
        (
            json!({ "role": "X" }),
            json!({ "kind": "message", "role": "X" }),
        ),
        (
            json!({ "parts": "x" }),
            json!({ "kind": "message", "parts": "x" }),
        ),
        (
            json!({ "parts": [{}, 1, { "text": 2 }] }),
            json!({ "kind": "message", "parts": [{}, 1, { "kind": "text", "text": 2 }] }),
        ),
    ] {
        assert_eq!(
            lower::params(SendMessage, json!({ "message": new })),
            Ok(Some(
                json!({ "message": old, "configuration": { "blocking": true } })
            ))
        );
    }
}

#[test]
fn what_0_3_cannot_express_is_refused() {
    let with_part = |part: Value| (SendMessage, json!({ "message": { "parts": [part] } }));
    let cases: [(Operation, Value); _] = [
        with_part(json!({ "data": [1] })),
        with_part(json!({ "text": "a", "data": {} })),
        with_part(json!({ "text": "a", "mediaType": "text/html" })),
        (SendMessage, json!({ "message": { "contextId": null } })),
        (SendMessage, json!({ "message": { "role": "user" } })),
        (GetTask, json!({ "id": "t", "history_length": 1 })),
        (GetTask, json!({ "id": "t", "historyLength": "1" })),
        (GetTask, json!({ "id": "t", "tenant": "a" })),
        (GetTaskPushNotificationConfig, json!({ "taskId": "t" })),
        (ListTaskPushNotificationConfigs, json!({ "pageSize": 1 })),
    ];
    for (operation, params) in cases {
        assert!(
            lower::params(operation, params.clone()).is_err(),
            "{params}"
        );
    }
}

#[test]
fn results_are_lifted_without_repair() {
    let ((message, old_message), (config, old_config)) = (messages(), configs());
    let task = json!({ "id": "t", "status": { "state": "TASK_STATE_INPUT_REQUIRED", "message": message },
        "history": [message], "artifacts": [{ "parts": message["parts"] }] });
    let old_task = json!({ "kind": "task", "id": "t", "status": { "state": "input-required", "message": old_message },
        "history": [old_message], "artifacts": [{ "parts": old_message["parts"] }] });
    let update = json!({ "status": { "state": "done" }, "final": true });
    for (operation, new, old) in [
        (SendMessage, json!({ "task": task }), old_task.clone()),
        (SendMessage, json!({ "message": message }), old_message),
        (GetTask, task, old_task),
        (SubscribeToTask, json!({ "statusUpdate": update }), update),
        (SubscribeToTask, json!([1]), json!([1])),
        (GetTask, json!({ "status": 1 }), json!({ "status": 1 })),
        (
            ListTaskPushNotificationConfigs,
            json!({ "configs": [config] }),
            json!([old_config]),
        ),
    ] {
        assert_eq!(lift::result(operation, old.clone()), new);
        assert_paths_lead_back(&new, &old, |it| path::in_result(operation, it));
    }
}

#[test]
fn a_card_is_lifted() {
    let old = json!({
        "protocolVersion": "0.3.0", "url": "a", "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{ "url": "b", "transport": "GRPC" }],
        "capabilities": {}, "supportsAuthenticatedExtendedCard": true,
        "securitySchemes": { "key": { "type": "apiKey", "in": "header", "name": "K" } },
        "skills": [{ "security": [{ "key": ["read"] }] }],
    });
    let new = json!({
        "supportedInterfaces": [
            { "url": "a", "protocolBinding": "JSONRPC", "protocolVersion": "0.3.0" },
            { "url": "b", "protocolBinding": "GRPC", "protocolVersion": "0.3.0" },
        ],
        "capabilities": { "extendedAgentCard": true },
        "securitySchemes": { "key": { "apiKeySecurityScheme": { "location": "header", "name": "K" } } },
        "skills": [{ "securityRequirements": [{ "schemes": { "key": { "list": ["read"] } } }] }],
    });
    assert_eq!(lift::card(old.clone()), new);
    assert_paths_lead_back(&new, &old, path::in_card);
}
