//! What each binding demands of a request around its message (sections 9 to 11).

use a2a_tck_schemas::{Binding, Operation, Version, media_type, yaml::suggestion};
use http::Method;
use serde_json::Value;

use super::{Applied, Call, Skip, call::STRAY};
use crate::{
    check::Sink,
    protocol::json::{quote, quote_or_nothing},
    traffic::{
        self, End, Request,
        codec::{self, grpc},
    },
};

pub(super) fn check(call: &Call, sink: &mut Sink) -> Applied {
    let request = &call.request;
    if matches!(call.end, End::OverLimit(_)) && request.body.is_empty() && request.params.is_null()
    {
        return Err(Skip::NotExercised(
            "each body was past a limit, or could not be unpacked",
        ));
    }
    match (call.binding, call.operation()) {
        (Binding::JsonRpc, _) => check_jsonrpc(call, sink),
        // 0.3 has other routes, which the kit has no rules for.
        _ if call.called().all(|it| it.version.starts_with("0.")) => return Err(STRAY),
        (_, None) => {
            let actual = format!("{} {}", request.method, request.url.path());
            sink.add("client.operation", "the route of an operation", actual);
        }
        (Binding::Grpc, Some(operation)) => {
            if let Err(actual) = grpc::decode_request(operation, &request.headers, &request.body) {
                let expected = format!("one {}", operation.request().name());
                sink.add("client.grpc-message", expected, actual);
            }
        }
        _ => check_rest(request, sink),
    }
    Ok(())
}

fn check_jsonrpc(call: &Call, sink: &mut Sink) {
    const RULE: &str = "client.jsonrpc-envelope";
    let request = &call.request;
    if request.method != Method::POST {
        return sink.add(RULE, "POST", request.method.as_str());
    }
    let label = label(request);
    if label != media_type::JSON {
        sink.add("client.media-type", media_type::JSON, label);
    }
    match codec::read_json(&request.body) {
        Ok(envelope) if envelope.is_object() => {
            check_envelope(&envelope, sink);
            if let Some(method) = envelope["method"].as_str() {
                check_method(call, method, sink);
            }
        }
        Ok(Value::Array(calls)) if !calls.is_empty() => {
            sink.add("client.jsonrpc-single", "one call", "a batch")
        }
        other => sink.add(
            RULE,
            "a JSON object",
            other.map_or_else(|what| what, |it| quote(&it)),
        ),
    }
}

fn check_envelope(envelope: &Value, sink: &mut Sink) {
    let id = &envelope["id"];
    let members = [
        ("jsonrpc", "\"2.0\"", envelope["jsonrpc"] == "2.0"),
        (
            "id",
            "a string or a number",
            id.is_string() || id.is_number() || id.is_null(),
        ),
        ("method", "a string", envelope["method"].is_string()),
        (
            "params",
            "an object, or no such member",
            envelope
                .get("params")
                .is_none_or(|it| it.is_object() || it.is_array()),
        ),
    ];
    for (name, expected, _) in members.into_iter().filter(|(.., is_right)| !is_right) {
        sink.add_at(
            "client.jsonrpc-envelope",
            format!("$.{name}"),
            expected,
            quote_or_nothing(envelope.get(name)),
        );
    }
    if id.is_null() {
        sink.add_at(
            "client.jsonrpc-single",
            "$.id",
            "an id",
            quote_or_nothing(envelope.get("id")),
        );
    }
}

fn check_method(call: &Call, method: &str, sink: &mut Sink) {
    if call.operation().is_some() && !call.mixes_versions() {
        return;
    }
    let version = if call.mixes_versions() {
        Version::V1_0
    } else {
        call.version
    };
    let start = &method[..method.floor_char_boundary(100)];
    let hint = match call.operation() {
        Some(operation) => format!("{operation}, since A2A-Version says so"),
        None => suggestion(
            start,
            Operation::ALL.iter().filter_map(|it| it.method_in(version)),
        ),
    };
    let expected = format!("a method of A2A {version} ({hint})");
    sink.add_at(
        "client.operation",
        "$.method",
        expected,
        format!("{start:?}"),
    );
}

fn check_rest(request: &Request, sink: &mut Sink) {
    const RULE: &str = "client.rest-body";
    if request.body.trim_ascii().is_empty() {
        return;
    }
    match codec::read_json(&request.body) {
        Ok(Value::Object(members)) if request.method == Method::POST || members.is_empty() => {}
        Ok(Value::Object(_)) => sink.add(
            RULE,
            format!("no body on a {}", request.method),
            "one with parameters",
        ),
        other => sink.add(
            RULE,
            "a JSON object, or no body",
            other.map_or_else(|what| what, |it| quote(&it)),
        ),
    }
    match label(request).as_str() {
        media_type::A2A_JSON => {}
        media_type::JSON => sink.add(
            "client.media-type-rest",
            media_type::A2A_JSON,
            media_type::JSON,
        ),
        other => sink.add("client.media-type", media_type::A2A_JSON, other),
    }
}

fn label(request: &Request) -> String {
    traffic::media_type(Some(&request.headers))
}
