//! The request message against the model. A reader of ProtoJSON takes more than a writer should
//! write, so those spellings are undone first and only warned about.

use a2a_tck_schemas::{Operation, Version};
use serde_json::Value;

use super::{Applied, Call};
use crate::{
    check::{Sink, schema},
    protocol::model,
};

const LARGEST_PAGE: i64 = 100;

pub(super) fn check(call: &Call, sink: &mut Sink) -> Applied {
    let (operation, params) = call.message()?;
    for error in schema::request_errors(call, operation, params) {
        let rule = match error.rule {
            "schema.null" => continue,
            "schema.message-kind" => "client.message-kind",
            _ => "client.schema",
        };
        sink.add_at(rule, error.path, error.expected, error.actual);
    }
    if call.version == Version::V1_0 {
        check_names(call, operation, sink);
        check_ranges(operation, params, sink);
    }
    Ok(())
}

fn check_names(call: &Call, operation: Operation, sink: &mut Sink) {
    // The query also carries API keys, and whatever the interface's own URL has.
    let is_foreign = |key: &str| {
        let is_in_card = call
            .called()
            .any(|it| it.address.contains(&format!("{key}=")));
        call.query(key).is_some() && (call.card.is_secret(key) || is_in_card)
    };
    let mut note = |path, sent: &str, name: Option<&str>| match name {
        Some(name) => sink.add_at("client.json-names", path, name, sent),
        None if is_foreign(sent) => {}
        None => {
            let expected = "a field of the message";
            sink.add_at("client.unknown-field", path, expected, format!("`{sent}`"));
        }
    };
    model::respell(&operation.request(), &call.request.params, "$", &mut note);
}

fn check_ranges(operation: Operation, params: &Value, sink: &mut Sink) {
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
