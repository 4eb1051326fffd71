//! HTTP+JSON (section 11).

use a2a_tck_schemas::Operation;
use http::{Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use prost_reflect::Kind;
use serde_json::{Map, Value};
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

/// Fills in a request's params from its path, query and body, and gives the operation that it
/// names. `base` is the URL of the interface.
pub(crate) fn read_request(base: &Url, request: &mut Request) -> Option<Operation> {
    let prefix = format!("{}/", base.path().trim_end_matches('/'));
    let path = request.url.path().strip_prefix(&prefix)?;
    let (operation, in_path) = route(&request.method, path).or_else(|| {
        let (tenant, path) = path.split_once('/')?;
        let (operation, mut in_path) = route(&request.method, path)?;
        in_path.push(("tenant", tenant));
        (!tenant.is_empty()).then_some((operation, in_path))
    })?;
    let mut params = if request.method != Method::POST || request.body.trim_ascii().is_empty() {
        query_params(operation, base, &request.url)
    } else if let Ok(Value::Object(members)) = json::parse(&request.body) {
        members
    } else {
        return Some(operation);
    };
    for (name, escaped) in in_path {
        // The path decides, whichever spelling of the field the body has.
        params.remove(&heck::AsSnakeCase(name).to_string());
        let value = percent_decode_str(escaped).decode_utf8_lossy();
        params.insert(name.to_owned(), value.into());
    }
    request.params = params.into();
    Some(operation)
}

/// The fields that stand in a path, by their JSON names and still escaped.
type PathFields<'p> = Vec<(&'static str, &'p str)>;

/// The operation at a path, which has no slash in front.
fn route<'p>(method: &Method, path: &'p str) -> Option<(Operation, PathFields<'p>)> {
    let all = Operation::ALL.iter();
    let mut routes: Vec<_> = all
        .filter_map(|&operation| Some((operation, path_fields(operation, path)?)))
        .collect();
    // `tasks/x:cancel` also fits `tasks/{id}`, and is not meant as that.
    let has_suffix = |(operation, _): &(Operation, _)| operation.path().contains(':');
    if routes.iter().any(has_suffix) {
        routes.retain(has_suffix);
    }
    routes.into_iter().find(|(operation, _)| {
        operation.verb() == method || operation.other_verb() == Some(method.as_str())
    })
}

fn path_fields(operation: Operation, path: &str) -> Option<PathFields<'_>> {
    let (mut fields, mut segments) = (Vec::new(), path.split('/'));
    for wanted in operation.path().split('/').skip(1) {
        let segment = segments.next()?;
        match wanted.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some((name, suffix)) => fields.push((name, segment.strip_suffix(suffix)?)),
            None if wanted == segment => {}
            None => return None,
        }
    }
    segments.next().is_none().then_some(fields)
}

/// A query as JSON, with numbers and flags in their fields' types. It leaves out what is no part of
/// the message: the interface's own query, and service parameters such as `A2A-Version`.
fn query_params(operation: Operation, base: &Url, url: &Url) -> Map<String, Value> {
    let message = operation.request();
    let typed = |name: &str, text: &str| {
        let field = message.get_field_by_json_name(name);
        match field.or_else(|| message.get_field_by_name(name))?.kind() {
            Kind::Bool => text.parse::<bool>().ok().map(Value::from),
            Kind::Int32 => text.parse::<i64>().ok().map(Value::from),
            _ => None,
        }
    };
    url.query_pairs()
        .filter(|(name, text)| !name.contains('-') && !text.is_empty())
        .filter(|pair| base.query_pairs().all(|own| own != *pair))
        .map(|(name, text)| {
            let value = typed(&name, &text).unwrap_or_else(|| text.into());
            (name.into_owned(), value)
        })
        .collect()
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
        wrapping: Some(body),
        ..Payload::Error(error).into()
    }
}
