//! The form of an error, and its mapping to each binding's codes (5.4).

use a2a_tck_schemas::{Binding, ERROR_DOMAIN, ErrorKind, GrpcCode, media_type::PROBLEM_JSON};
use serde_json::Value;

use super::{Sink, call::Call};
use crate::{
    protocol::{
        json::{integer, quote, quote_or_nothing},
        task::field,
    },
    traffic::{
        Decoded, ErrorClass, Exchange, WireError,
        codec::{error_infos, grpc},
    },
};

pub(super) fn check(call: &Call, reply: &Decoded, error: &WireError, sink: &mut Sink) {
    let (exchange, sink) = (call.exchange, &mut sink.on_the_wire());
    if !call.is_valid && error.class == ErrorClass::Internal {
        sink.add(
            "input.internal-error",
            "an error that blames the request",
            error.to_string(),
        );
    }
    if error.kind == Some(ErrorKind::ExtensionSupportRequired) && call.is_valid {
        let expected = "service, since the request declares every extension that the card requires";
        sink.add("extension.declared", expected, error.to_string());
    }
    let body = reply
        .wrapping
        .as_ref()
        .map(|it| &it["error"])
        .filter(|it| !it.is_null());
    match (exchange.binding, body) {
        (Binding::JsonRpc, Some(body)) if is_jsonrpc(reply) => check_jsonrpc(body, sink),
        (Binding::Rest, _) if is_problem(exchange) => {
            return sink.add(
                "rest.problem-json",
                "an `error` object as google.rpc.Status",
                PROBLEM_JSON,
            );
        }
        (Binding::Rest, Some(body)) if body.is_object() => check_rest(body, error, sink),
        (Binding::Rest, _) => sink.add(
            "rest.error-body",
            "a JSON body with an `error` object",
            error.to_string(),
        ),
        (Binding::Grpc, _) => check_grpc(exchange, error, sink),
        _ => {}
    }
    if let Some(kind) = error.kind.filter(|_| error.is_a2a()) {
        check_mapping(exchange, kind, error, sink);
    }
}

/// Checks how an error that is known, or expected, to be this A2A error is marked as such.
pub(crate) fn check_mapping(
    exchange: &Exchange,
    kind: ErrorKind,
    error: &WireError,
    sink: &mut Sink,
) {
    check_info(exchange, kind, error, sink);
    check_status(exchange.binding, kind, error, sink);
}

/// Whether the reply is TaskNotFound, by its name or else by its status.
pub(crate) fn is_task_not_found(exchange: &Exchange) -> bool {
    let status = statuses(exchange.binding, ErrorKind::TaskNotFound).map(|(status, _)| status);
    exchange.refusal().is_some_and(|error| match error.kind {
        Some(kind) => kind == ErrorKind::TaskNotFound,
        None => Some(error.code) == status,
    })
}

/// Whether an error came in something that is meant as a JSON-RPC response. Any other body breaks
/// the rule about the envelope, and no more.
pub(super) fn is_jsonrpc(reply: &Decoded) -> bool {
    let body = reply.wrapping.as_ref();
    body.is_some_and(|it| it.get("jsonrpc").is_some() || it["error"].is_object())
}

pub(crate) fn is_problem(exchange: &Exchange) -> bool {
    exchange.media_type() == PROBLEM_JSON
}

fn check_jsonrpc(body: &Value, sink: &mut Sink) {
    if !body["code"].is_number() || integer(&body["code"]).is_none() {
        sink.add_at(
            "jsonrpc.error-object",
            "$.error.code",
            "an integer",
            quote_or_nothing(body.get("code")),
        );
    }
    check_message_and_details(body, "data", sink);
}

fn check_grpc(exchange: &Exchange, error: &WireError, sink: &mut Sink) {
    if error.message.is_empty() {
        sink.add("error.message", "a status message", "none");
    }
    let actual = match exchange.response.as_ref().and_then(grpc::rich_status) {
        Some(Ok(status)) if i64::from(status.code) != error.code => {
            format!("one with the code {}", status.code)
        }
        Some(Err(what)) => what,
        _ => return,
    };
    let expected = format!("a google.rpc.Status with the call's code, {}", error.code);
    sink.add("grpc.status-details", expected, actual);
}

fn check_rest(body: &Value, error: &WireError, sink: &mut Sink) {
    if integer(&body["code"]) != Some(error.code) {
        let expected = format!("the HTTP status, {}", error.code);
        sink.add_at(
            "rest.error-body",
            "$.error.code",
            expected,
            quote_or_nothing(body.get("code")),
        );
    }
    check_message_and_details(body, "details", sink);
}

fn check_message_and_details(body: &Value, key: &str, sink: &mut Sink) {
    if field(body, "message").is_none() {
        sink.add_at(
            "error.message",
            "$.error.message",
            "a description for people",
            quote_or_nothing(body.get("message")),
        );
    }
    match &body[key] {
        Value::Null => {}
        Value::Array(details) => {
            if let Some(index) = details
                .iter()
                .position(|detail| field(detail, "@type").is_none())
            {
                sink.add_at(
                    "error.details",
                    format!("$.error.{key}[{index}]"),
                    "an object with `@type`",
                    quote(&details[index]),
                );
            }
        }
        other => sink.add_at(
            "error.details",
            format!("$.error.{key}"),
            "an array of objects with `@type`",
            quote(other),
        ),
    }
}

fn check_info(exchange: &Exchange, kind: ErrorKind, error: &WireError, sink: &mut Sink) {
    let reason = kind.reason().unwrap_or_default();
    if is_problem(exchange)
        || error_infos(&error.details)
            .any(|it| it["reason"] == reason && it["domain"] == ERROR_DOMAIN)
    {
        return;
    }
    let rule = match exchange.binding {
        Binding::JsonRpc => "jsonrpc.error-info",
        Binding::Grpc => "grpc.error-info",
        _ => "rest.error-info",
    };
    let actual = match error_infos(&error.details).next() {
        Some(info) => format!(
            "reason {} and domain {}",
            quote(&info["reason"]),
            quote(&info["domain"])
        ),
        None => format!("no ErrorInfo on {error}"),
    };
    sink.add(
        rule,
        format!("an ErrorInfo with reason {reason} and domain {ERROR_DOMAIN}"),
        actual,
    );
}

/// The status of an error on a binding that has one: today's, and that of release 1.0.0.
pub(crate) fn statuses(binding: Binding, kind: ErrorKind) -> Option<(i64, Option<i64>)> {
    match binding {
        Binding::Rest => Some((
            kind.http_status().into(),
            kind.http_status_in_1_0_0().map(Into::into),
        )),
        Binding::Grpc => Some((
            kind.grpc_code() as i64,
            kind.grpc_code_in_1_0_0().map(|code: GrpcCode| code as i64),
        )),
        Binding::JsonRpc | Binding::Card => None,
    }
}

fn check_status(binding: Binding, kind: ErrorKind, error: &WireError, sink: &mut Sink) {
    let Some((current, former)) =
        statuses(binding, kind).filter(|(current, _)| *current != error.code)
    else {
        return;
    };
    let expected = match binding {
        Binding::Grpc => format!("{} for {kind}", kind.grpc_code()),
        _ => format!("HTTP {current} for {kind}"),
    };
    if former == Some(error.code) {
        sink.add(
            "error.status-1-0-0",
            expected,
            format!("{}, as release 1.0.0 had it", error.label),
        );
    } else {
        sink.add("error.status", expected, &error.label);
    }
}
