//! What each binding demands of a request around its message (sections 9 to 11).

use a2a_tck_schemas::{Operation, media_type, yaml::suggestion};
use http::Method;
use serde_json::Value;

use super::{Applied, Call, History};
use crate::{
    Binding,
    check::Sink,
    protocol::json::{quote, quote_or_nothing},
    suite::Abort,
    traffic::{
        self, Request,
        codec::{self, grpc},
    },
};

pub(super) fn judge(call: &Call, _: &History, sink: &mut Sink) -> Applied {
    if call.is_unread {
        return Err(Abort::not_exercised(
            "each body was compressed, or past a limit of the fixture",
        ));
    }
    let request = call.request();
    match (call.binding(), call.operation()) {
        (Binding::JsonRpc, _) => judge_jsonrpc(request, sink),
        _ if !call.is_routed => return Err(Call::stray()),
        (_, None) => {
            let actual = format!("{} {}", request.method, request.url.path());
            sink.add("client.operation", "the route of an operation", actual);
        }
        (Binding::Grpc, Some(operation)) => {
            if let Err(actual) = grpc::decode_request(operation, &request.headers, &request.body) {
                sink.add(
                    "client.grpc-message",
                    format!("one {}", operation.request().name()),
                    actual,
                );
            }
        }
        _ => judge_rest(request, sink),
    }
    Ok(())
}

fn judge_jsonrpc(request: &Request, sink: &mut Sink) {
    const RULE: &str = "client.jsonrpc-envelope";
    if request.method != Method::POST {
        return sink.add(RULE, "POST", request.method.as_str());
    }
    let label = label(request);
    if label != media_type::JSON {
        sink.add("client.media-type", media_type::JSON, label);
    }
    match codec::read_json(&request.body) {
        Ok(envelope) if envelope.is_object() => judge_envelope(&envelope, sink),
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

fn judge_envelope(envelope: &Value, sink: &mut Sink) {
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
    if let Some(method) = envelope["method"]
        .as_str()
        .filter(|it| it.parse::<Operation>().is_err())
    {
        let start = &method[..method.floor_char_boundary(100)];
        let nearest = suggestion(start, Operation::ALL.iter().map(|it| it.name()));
        sink.add_at(
            "client.operation",
            "$.method",
            format!("a method of A2A 1.0 ({nearest})"),
            format!("{start:?}"),
        );
    }
}

fn judge_rest(request: &Request, sink: &mut Sink) {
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
