//! Keeps every request to the run's own tasks, however leniently an agent parses it.

use std::sync::LazyLock;

use a2a_tck_schemas::Operation;
use http::Method;
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use crate::{
    Binding,
    protocol::json,
    suite::{Abort, template::is_made_up},
    traffic::{Exchange, Trouble, codec::grpc},
};

/// The fields that name a task or a config in any version, in lower case and without `_`.
const ID_FIELDS: [&str; 7] = [
    "id",
    "taskid",
    "referencetaskids",
    "configid",
    "pushnotificationconfigid",
    "name",
    "parent",
];
/// The fields whose content is the sender's own, and names nothing.
const FREE_FIELDS: [&str; 3] = ["metadata", "data", "parts"];
const COLLECTIONS: [&str; 2] = ["tasks", "pushnotificationconfigs"];

static ID_IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)\b(?:task_?)?id["']?\s*[:=][\s"'\[]*([^\s"',\]}&]+)"#).expect("it is valid")
});

/// Refuses a request that names a task or a config for which `is_own` does not hold.
pub(super) fn check_ids(unsent: &Exchange, is_own: impl Fn(&str) -> bool) -> Result<(), Abort> {
    // Some parsers turn `[1]` or `1` into "1", so anything but a string is foreign.
    let is_safe = |id: &Value| id.as_str().is_some_and(|id| is_made_up(id) || is_own(id));
    let Some(id) = named_ids(unsent).into_iter().find(|id| !is_safe(id)) else {
        return Ok(());
    };
    let message = format!(
        "{} was not sent: {} could name a task or a config that this run did not make",
        unsent.name(),
        json::quote(&id)
    );
    let fix = "in the scenario, write ${unknown} for a task that does not exist, \
        and ${fresh} for a config";
    Err(Trouble::new(message, fix).into())
}

/// Whether an agent could take a request for a message, a cancel or a change of a config.
pub(super) fn may_change(unsent: &Exchange) -> bool {
    let changes =
        |operation: Operation| !operation.is_read() && operation != Operation::SubscribeToTask;
    if let Some(operation) = unsent.operation() {
        return changes(operation);
    }
    let request = &unsent.request;
    if unsent.binding == Binding::Rest {
        return ![Method::GET, Method::HEAD, Method::OPTIONS].contains(&request.method);
    }
    let text = format!(
        "{} {}",
        request.url.path(),
        String::from_utf8_lossy(&request.body)
    );
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    let verbs = ["send", "message", "cancel", "create", "set", "delete"];
    words.any(|word| {
        verbs
            .iter()
            .any(|verb| word.to_lowercase().starts_with(verb))
    })
}

/// Every value that a parser could read as the id of a task or a config.
fn named_ids(unsent: &Exchange) -> Vec<Value> {
    let (request, mut ids) = (&unsent.request, Vec::new());
    let query = request.url.query_pairs();
    let in_query = query.filter(|(key, _)| key != "name" && is_among(key, &ID_FIELDS));
    ids.extend(in_query.map(|(_, id)| Value::from(id)));
    if unsent.operation().is_some() {
        collect(&request.params, false, &mut ids);
    } else if unsent.binding == Binding::Grpc {
        let operation = request
            .url
            .path()
            .rsplit('/')
            .next()
            .and_then(|name| name.parse().ok());
        let decode =
            |operation| grpc::decode_request(operation, &request.headers, &request.body).ok();
        collect(
            &operation.and_then(decode).unwrap_or_default(),
            false,
            &mut ids,
        );
    } else if unsent.binding != Binding::Card {
        collect_from_raw(unsent, &mut ids);
    }
    ids.retain(|id| id != "");
    ids
}

fn collect_from_raw(unsent: &Exchange, ids: &mut Vec<Value>) {
    let path = percent_decode_str(unsent.request.url.path()).decode_utf8_lossy();
    let segments: Vec<_> = path.split(['/', ':']).collect();
    let pairs = segments
        .windows(2)
        .filter(|pair| is_among(pair[0], &COLLECTIONS));
    ids.extend(pairs.map(|pair| Value::from(pair[1])));

    let body = &unsent.request.body;
    match (json::parse(body), unsent.binding) {
        (Ok(Value::Array(batch)), Binding::JsonRpc) => {
            batch.iter().for_each(|call| collect_from_call(call, ids));
        }
        (Ok(call), Binding::JsonRpc) => collect_from_call(&call, ids),
        (Ok(params), _) => collect(&params, false, ids),
        (Err(_), binding) => {
            let text = String::from_utf8_lossy(body);
            let start = if binding == Binding::JsonRpc {
                text.find("params")
            } else {
                Some(0)
            };
            let found = ID_IN_TEXT.captures_iter(&text[start.unwrap_or(text.len())..]);
            ids.extend(found.map(|found| Value::from(&found[1])));
        }
    }
}

/// JSON-RPC also has parameters by position, of which the first is an id.
fn collect_from_call(call: &Value, ids: &mut Vec<Value>) {
    collect(&call["params"], !call["params"].is_object(), ids);
}

fn collect(value: &Value, is_id: bool, ids: &mut Vec<Value>) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_id, ids)),
        Value::Object(members) => {
            for (key, member) in members {
                // An operator of a query language, such as `$ne`, selects other tasks.
                if is_id && key.starts_with('$') {
                    ids.push(key.as_str().into());
                } else if is_id || !is_among(key, &FREE_FIELDS) {
                    collect(member, is_id || is_among(key, &ID_FIELDS), ids);
                }
            }
        }
        scalar if is_id => ids.push(scalar.clone()),
        _ => {}
    }
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.contains(&name.replace('_', "").to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::traffic::{Subject, codec};

    fn raw(binding: Binding, path: &str, body: &str) -> Exchange {
        let (base, body) = (
            "http://agent.test/".parse().unwrap(),
            body.to_owned().into(),
        );
        let request = codec::raw(binding, Method::POST, &base, path, Some(body));
        Exchange::new(binding, Subject::Raw, request)
    }

    #[test]
    fn no_form_of_a_foreign_id_is_sent() {
        use Binding::{Grpc, JsonRpc, Rest};
        for (binding, path, body) in [
            (JsonRpc, "", r#"{"id": 9, "params": {"id": "ID"}}"#),
            (JsonRpc, "", r#"{"params": {"id": ["ID"]}}"#),
            (JsonRpc, "", r#"{"params": {"Task_Id": {"value": "ID"}}}"#),
            (JsonRpc, "", r#"[{"params": ["ID"]}]"#),
            (
                JsonRpc,
                "",
                r#"{"params": {"message": {"referenceTaskIds": ["ID"]}}}"#,
            ),
            (JsonRpc, "", r#"{"id": 9, "params": {'id': 'ID', "#),
            (Rest, "/tasks/ID:cancel", "{}"),
            (Rest, "/tasks/mine/pushNotificationConfigs/ID", ""),
            (
                Rest,
                "/tasks/mine:cancel?id=ID",
                r#"{"metadata": {"id": 1}}"#,
            ),
            (Grpc, "/lf.a2a.v1.A2AService/CancelTask", "\x12\x04ID"),
        ] {
            let is_sent = |id| {
                let unsent = raw(binding, &path.replace("ID", id), &body.replace("ID", id));
                check_ids(&unsent, |id| id == "mine").is_ok()
            };
            assert!(is_sent("mine") && !is_sent("your"), "{path} {body}");
        }
        for params in [
            "7",
            r#"{"id": [1]}"#,
            r#"{"id": true}"#,
            r#"{"id": {"$ne": "mine"}}"#,
        ] {
            let unsent = raw(JsonRpc, "", &format!(r#"{{"params": {params}}}"#));
            assert!(check_ids(&unsent, |id| id != "$ne").is_err(), "{params}");
        }
    }

    #[test]
    fn a_raw_request_changes_something_if_it_names_a_changing_method() {
        let changes = |method| {
            may_change(&raw(
                Binding::JsonRpc,
                "",
                &format!("{{'method': '{method}'"),
            ))
        };
        assert!(changes("CancelTask") && changes("tasks/pushNotificationConfig/set"));
        assert!(!changes("GetTask") && !changes("tasks/resubscribe"));
    }
}
