//! HTTP+JSON (section 11).

use a2a_tck_schemas::Operation;
use http::{Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::Url;

use super::{Unencodable, error};
use crate::{
    Binding,
    protocol::json,
    traffic::{Decoded, Payload, Request},
};

/// All but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

fn escape(value: &Value) -> String {
    utf8_percent_encode(&json::text(value), ESCAPED).to_string()
}

pub(super) fn encode(
    base: &Url,
    operation: Operation,
    params: &Value,
) -> Result<Request, Unencodable> {
    let mut fields = params.as_object().cloned().unwrap_or_default();
    let mut path = base.path().trim_end_matches('/').to_owned();
    if let Some(tenant) = fields.remove("tenant") {
        path += &format!("/{}", escape(&tenant));
    }
    for (index, piece) in operation.path().split(['{', '}']).enumerate() {
        if index % 2 == 0 {
            path += piece;
            continue;
        }
        let value = fields.remove(piece).filter(|it| {
            it.as_str()
                .is_some_and(|text| !text.trim_matches('.').is_empty())
        });
        path +=
            &escape(&value.ok_or_else(|| {
                Unencodable(format!("on HTTP+JSON `{piece}` is part of the path"))
            })?);
    }
    let mut url = base.clone();
    url.set_path(&path);
    let method: Method = operation
        .verb()
        .parse()
        .expect("the table holds HTTP methods");
    if method == Method::POST {
        let body = Value::Object(fields).to_string().into();
        return Ok(super::request(Binding::Rest, method, url, Some(body)));
    }
    let set = fields.iter().filter(|(_, value)| !value.is_null());
    let pairs = set.map(|(name, value)| format!("{name}={}", escape(value)));
    let query: Vec<String> = base
        .query()
        .map(str::to_owned)
        .into_iter()
        .chain(pairs)
        .collect();
    url.set_query((!query.is_empty()).then(|| query.join("&")).as_deref());
    Ok(super::request(Binding::Rest, method, url, None))
}

pub(super) fn decode(document: Result<Value, String>, status: StatusCode) -> Decoded {
    match document {
        Ok(result) if status.is_success() => Payload::Result(result).into(),
        Ok(body) => failure(body, status),
        Err(what) => Payload::Unreadable(what).into(),
    }
}

/// An error inside a stream has no defined form, so the usual ones are recognised.
pub(super) fn decode_event(document: Result<Value, String>, name: Option<&str>) -> Decoded {
    match document {
        Ok(event) if name != Some("error") && event.get("error").is_none() => {
            Payload::Result(event).into()
        }
        Err(what) if name != Some("error") => Payload::Unreadable(what).into(),
        error => {
            let body = error.unwrap_or_else(Value::String);
            let code = body["error"]["code"]
                .as_u64()
                .and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
            failure(body, code.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR))
        }
    }
}

fn failure(body: Value, status: StatusCode) -> Decoded {
    let error = error::rest(body.get("error").unwrap_or(&body), status);
    Decoded {
        payload: Payload::Error(error),
        wrapping: Some(body),
    }
}
