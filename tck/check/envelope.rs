//! What each binding wraps around a payload: media types, framing and the JSON-RPC envelope.

use a2a_tck_schemas::{Binding, ErrorKind, Operation, media_type};
use serde_json::Value;

use super::{Sink, call::Call, error};
use crate::{
    protocol::json::{self, quote, quote_or_nothing},
    traffic::{Decoded, ErrorClass, Exchange, Payload},
};

pub(super) fn check(call: &Call, sink: &mut Sink) {
    let (exchange, sink) = (call.exchange, &mut sink.on_the_wire());
    if exchange.binding == Binding::Card || exchange.response.is_none() {
        return;
    }
    if let Some(flaw) = &exchange.bad_framing {
        match exchange.binding {
            Binding::Grpc => sink.add("grpc.framing", "a reply in gRPC's framing", flaw),
            _ => sink.add(
                "sse.framing",
                "each event as `data:` lines and a blank line",
                flaw,
            ),
        }
    }
    if exchange.is_stream() && exchange.binding != Binding::Grpc {
        expect_media_type(exchange, "sse.media-type", media_type::EVENT_STREAM, sink);
    }
    let Some(reply) = exchange
        .reply
        .as_ref()
        .filter(|reply| !may_be_anything(exchange, reply))
    else {
        return;
    };
    let should_stream =
        exchange.operation().is_some_and(Operation::streams) && reply.error().is_none();
    if should_stream && exchange.binding != Binding::Grpc {
        return expect_media_type(exchange, "sse.media-type", media_type::EVENT_STREAM, sink);
    }
    if exchange.operation().is_none()
        && reply
            .error()
            .is_some_and(|it| it.class == ErrorClass::Unrouted)
        && exchange.binding != Binding::JsonRpc
    {
        // A path outside the protocol may get the web server's own page.
        return;
    }
    let is_json = reply.wrapping.is_some() || reply.result().is_some();
    match exchange.binding {
        Binding::JsonRpc if is_json => {
            expect_media_type(exchange, "jsonrpc.media-type", media_type::JSON, sink);
            if let Some(status) = exchange
                .status()
                .filter(|it| reply.result().is_some() && !it.is_success())
            {
                sink.add(
                    "jsonrpc.success-status",
                    "HTTP 200 with a result",
                    format!("HTTP {}", status.as_u16()),
                );
            }
        }
        Binding::Rest if is_json && !(reply.error().is_some() && error::is_problem(exchange)) => {
            expect_media_type(exchange, "rest.media-type", media_type::A2A_JSON, sink);
        }
        _ => {}
    }
    check_payload(call, reply, sink);
    if let Some(error) = reply.error() {
        error::check(call, reply, error, sink);
    }
}

/// A2A says nothing of batches and notifications, and outside JSON-RPC a delete may answer with any success.
fn may_be_anything(exchange: &Exchange, reply: &Decoded) -> bool {
    let is_notification = exchange.binding == Binding::JsonRpc
        && exchange.request.rpc_id.is_none()
        && json::parse(&exchange.request.body)
            .is_ok_and(|body| body["method"].is_string() || body.is_array());
    let is_unreadable =
        matches!(reply.payload, Payload::Unreadable(_)) && exchange.binding != Binding::JsonRpc;
    is_notification || (is_unreadable && exchange.is(Operation::DeleteTaskPushNotificationConfig))
}

fn expect_media_type(exchange: &Exchange, rule: &str, expected: &str, sink: &mut Sink) {
    let actual = exchange.media_type();
    if actual != expected {
        sink.add(rule, format!("Content-Type {expected}"), actual);
    }
}

/// Checks the wrapping of one reply or one event.
pub(super) fn check_payload(call: &Call, decoded: &Decoded, sink: &mut Sink) {
    let sink = &mut sink.on_the_wire();
    let shown = |what: &str| match what.split_once(": ") {
        // A list that cannot be read cannot be masked either.
        Some((summary, _content)) if call.is(Operation::ListTasks) => summary.to_owned(),
        _ => what.to_owned(),
    };
    match (call.binding, &decoded.payload, &decoded.wrapping) {
        (Binding::JsonRpc, Payload::Unreadable(what), _) => {
            sink.add("jsonrpc.envelope", "a JSON-RPC 2.0 response", shown(what))
        }
        (Binding::JsonRpc, Payload::Error(error), _) if !error::is_jsonrpc(decoded) => {
            sink.add(
                "jsonrpc.envelope",
                "a JSON-RPC 2.0 response",
                error.to_string(),
            );
        }
        (Binding::JsonRpc, _, Some(envelope)) => check_jsonrpc(call, decoded, envelope, sink),
        (Binding::Grpc, Payload::Unreadable(what), _) => {
            sink.add("grpc.framing", "a protobuf message and a status", what)
        }
        (_, Payload::Unreadable(what), _) => sink.add("rest.json", "a JSON object", shown(what)),
        _ => {}
    }
}

fn check_jsonrpc(call: &Call, decoded: &Decoded, envelope: &Value, sink: &mut Sink) {
    if envelope["jsonrpc"] != "2.0" {
        sink.add_at(
            "jsonrpc.envelope",
            "$.jsonrpc",
            "\"2.0\"",
            quote_or_nothing(envelope.get("jsonrpc")),
        );
    }
    if envelope.get("result").is_some() && envelope.get("error").is_some() {
        sink.add(
            "jsonrpc.envelope",
            "either `result` or `error`",
            "both members",
        );
    }
    let could_not_read = decoded.error().is_some_and(|error| {
        !call.is_valid
            && matches!(
                error.kind,
                Some(ErrorKind::JsonParse | ErrorKind::InvalidRequest)
            )
    });
    let sent = call.request.rpc_id.as_ref().unwrap_or(&Value::Null);
    let is_legal = !(sent.is_object() || sent.is_array() || sent.is_boolean());
    match envelope.get("id") {
        _ if !is_legal => {}
        Some(Value::Null) if could_not_read => {}
        Some(id) if json::same(id, sent) => {}
        id => sink.add_at(
            "jsonrpc.id",
            "$.id",
            format!("the request's id {}", quote(sent)),
            quote_or_nothing(id),
        ),
    }
}
