//! JSON-RPC 2.0 over HTTP (section 9).

use std::sync::atomic::{AtomicU32, Ordering};

use a2a_tck_schemas::{Operation, Version};
use http::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::error;
use crate::{
    Binding,
    protocol::json,
    traffic::{
        Decoded, Payload, Request,
        dialect::{lift, lower},
    },
};

/// No two requests share an id, so an agent that answers with a fixed one is found out.
static NEXT_ID: AtomicU32 = AtomicU32::new(1);

pub(crate) fn write_id_as_text(request: &mut Request) {
    if let (Some(id), Ok(mut body)) = (&mut request.rpc_id, json::parse(&request.body)) {
        *id = id.to_string().into();
        body["id"] = id.clone();
        request.body = body.to_string().into();
    }
}

/// Only the body changes, so whoever reads `params` still waits for the task.
pub(crate) fn turn_blocking_off(request: &mut Request) {
    if let Ok(mut body) = json::parse(&request.body)
        && let Some(Value::Bool(blocking)) = body.pointer_mut("/params/configuration/blocking")
    {
        *blocking = false;
        request.body = body.to_string().into();
    }
}

pub(super) fn encode(
    url: &Url,
    version: Version,
    operation: Operation,
    params: &Value,
) -> Result<Request, String> {
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    let method = lower::method(operation, version)?;
    let mut body = json!({ "jsonrpc": "2.0", "id": id, "method": method });
    let params = match version {
        Version::V0_3 => lower::params(operation, params.clone())?,
        Version::V1_0 => Some(params.clone()),
    };
    if let Some(params) = params {
        body["params"] = params;
    }
    let request = super::request(
        Binding::JsonRpc,
        Method::POST,
        url.clone(),
        Some(body.to_string().into()),
    );
    Ok(Request {
        rpc_id: Some(id.into()),
        ..request
    })
}

/// Fills in a request's id and params from its body, and gives the operation that it names.
pub(crate) fn read_request(request: &mut Request) -> Option<(Operation, Version)> {
    let Ok(Value::Object(mut envelope)) = json::parse(&request.body) else {
        return None;
    };
    request.rpc_id = envelope.remove("id");
    let params = envelope.remove("params").filter(|params| !params.is_null());
    request.params = params.unwrap_or_else(|| json!({}));
    let (operation, version) = Operation::from_method(envelope.get("method")?.as_str()?)?;
    if version == Version::V0_3 {
        request.params = lift::params(operation, request.params.take());
    }
    Some((operation, version))
}

/// Decodes a reply, or with no `status` an event.
pub(super) fn decode(document: Result<Value, String>, status: Option<StatusCode>) -> Decoded {
    let mut envelope = match document {
        Ok(envelope) => envelope,
        Err(what) => return Payload::Unreadable(what).into(),
    };
    let is_envelope = envelope.get("jsonrpc").is_some() || status.is_none_or(|it| it.is_success());
    let payload = if is_envelope && !envelope["error"].is_null() {
        Payload::Error(error::jsonrpc(&envelope["error"], status))
    } else if let Some(result) = envelope.get_mut("result") {
        Payload::Result(result.take())
    } else {
        Payload::Unreadable(format!(
            "JSON that is no JSON-RPC response: {}",
            json::quote(&envelope)
        ))
    };
    Decoded {
        wrapping: Some(envelope),
        ..payload.into()
    }
}
