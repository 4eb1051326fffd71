//! Tells what an error is, from each binding's codes.

use a2a_tck_schemas::{ERROR_INFO_TYPE, ErrorKind, GrpcCode};
use http::{StatusCode, header::LOCATION};
use serde_json::Value;

use crate::{
    protocol::json::{self, items},
    traffic::{ErrorClass, Response, WireError},
};

/// The `ErrorInfo` objects among an error's details.
pub(crate) fn error_infos(details: &Value) -> impl Iterator<Item = &Value> {
    items(details)
        .iter()
        .filter(|detail| detail["@type"] == ERROR_INFO_TYPE)
}

fn named_kind(details: &Value) -> Option<ErrorKind> {
    error_infos(details).find_map(|info| ErrorKind::from_reason(info["reason"].as_str()?))
}

fn class_of_kind(kind: ErrorKind) -> ErrorClass {
    match kind {
        ErrorKind::InvalidParams => ErrorClass::InvalidParams,
        ErrorKind::MethodNotFound => ErrorClass::Unrouted,
        ErrorKind::Internal | ErrorKind::InvalidAgentResponse => ErrorClass::Internal,
        _ => ErrorClass::Refusal,
    }
}

fn class_of_status(status: StatusCode) -> ErrorClass {
    match status.as_u16() {
        400 | 422 => ErrorClass::InvalidParams,
        401 | 403 | 407 => ErrorClass::Denied,
        404 | 405 | 501 => ErrorClass::Unrouted,
        300..400 | 429 | 502..=504 => ErrorClass::Gateway,
        500.. => ErrorClass::Internal,
        _ => ErrorClass::Refusal,
    }
}

fn class_of_grpc(code: Option<GrpcCode>) -> ErrorClass {
    match code {
        Some(GrpcCode::InvalidArgument | GrpcCode::OutOfRange) => ErrorClass::InvalidParams,
        Some(GrpcCode::Unauthenticated | GrpcCode::PermissionDenied) => ErrorClass::Denied,
        Some(GrpcCode::Unimplemented) => ErrorClass::Unrouted,
        Some(GrpcCode::ResourceExhausted | GrpcCode::Unavailable | GrpcCode::DeadlineExceeded) => {
            ErrorClass::Gateway
        }
        Some(GrpcCode::Internal | GrpcCode::Unknown | GrpcCode::DataLoss) | None => {
            ErrorClass::Internal
        }
        Some(_) => ErrorClass::Refusal,
    }
}

fn message_of(error: &Value) -> String {
    let text = ["message", "detail", "title"]
        .iter()
        .find_map(|key| error[key].as_str());
    json::excerpt(
        text.map_or_else(|| json::text(error), str::to_owned)
            .as_bytes(),
    )
}

/// A JSON-RPC `error` member. `status` is absent inside a stream.
pub(super) fn jsonrpc(error: &Value, status: Option<StatusCode>) -> WireError {
    let code = json::integer(&error["code"]);
    let kind = code.and_then(ErrorKind::from_jsonrpc_code);
    let by_status = status.map(class_of_status);
    let class = match (kind, by_status) {
        (Some(kind), _) if kind.reason().is_some() => class_of_kind(kind),
        (_, Some(barrier @ (ErrorClass::Denied | ErrorClass::Gateway))) => barrier,
        (Some(kind), _) => class_of_kind(kind),
        (None, Some(ErrorClass::Internal)) => ErrorClass::Internal,
        (None, _) => ErrorClass::Refusal,
    };
    let label = match status.filter(|status| !status.is_success()) {
        Some(status) => format!(
            "code {}, HTTP {}",
            json::quote(&error["code"]),
            status.as_u16()
        ),
        None => format!("code {}", json::quote(&error["code"])),
    };
    let details = error["data"].clone().into();
    WireError {
        kind,
        class,
        code: code.unwrap_or_default(),
        label,
        message: message_of(error),
        details,
    }
}

/// An HTTP+JSON error object.
pub(super) fn rest(error: &Value, status: StatusCode) -> WireError {
    let details = error["details"].clone();
    let kind = named_kind(&details);
    WireError {
        kind,
        class: kind.map_or(class_of_status(status), class_of_kind),
        code: status.as_u16().into(),
        label: format!("HTTP {}", status.as_u16()),
        message: message_of(error),
        details: details.into(),
    }
}

/// An HTTP failure in no form of the protocol, such as a framework's own page.
pub(super) fn bare_http(response: &Response) -> WireError {
    let message = match response.headers.get(LOCATION) {
        Some(location) => format!("a redirect to {}", json::excerpt(location.as_bytes())),
        None => json::excerpt(response.body.trim_ascii()),
    };
    WireError {
        message,
        ..rest(&Value::Null, response.status)
    }
}

pub(super) fn grpc(code: i32, message: String, details: Value) -> WireError {
    let named = GrpcCode::from_repr(code);
    let kind = named_kind(&details);
    WireError {
        kind,
        class: kind.map_or(class_of_grpc(named), class_of_kind),
        code: code.into(),
        label: named.map_or_else(|| format!("gRPC status {code}"), |it| it.to_string()),
        message,
        details: details.into(),
    }
}
