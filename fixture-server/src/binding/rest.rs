//! HTTP+JSON (section 11). The routes come from the method table.

use a2a_tck_schemas::{ErrorKind, Operation, media_type};
use bytes::Bytes;
use http::{Method, Response, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::{Decoded, append_reply, undecodable};
use crate::{
    call::Params,
    failure::Failure,
    http_util::{append_json, with_media_type},
    reply::Reply,
};

/// Request fields that stand in the path, by their JSON names.
type PathFields = Vec<(&'static str, String)>;

pub(super) fn decode(
    method: &Method,
    path: &str,
    query: &str,
    body: Result<Bytes, Failure>,
    tenants: &[String],
) -> Decoded {
    let (tenant, path) = split_tenant(path, tenants);
    match (route(method, path), body) {
        (Ok((operation, mut fields)), body) => {
            fields.extend(tenant.map(|it| ("tenant", it.clone())));
            let params = body.and_then(|body| params(operation, method, query, body, fields));
            (Ok(operation), params.unwrap_or_else(Params::Unreadable))
        }
        (Err(failure), _) => undecodable(failure),
    }
}

fn split_tenant<'a>(path: &'a str, tenants: &'a [String]) -> (Option<&'a String>, &'a str) {
    let prefixed = path[1..].find('/').and_then(|end| {
        let first = percent_decode_str(&path[1..=end]).decode_utf8_lossy();
        Some((
            Some(tenants.iter().find(|it| **it == first)?),
            &path[end + 1..],
        ))
    });
    prefixed.unwrap_or((None, path))
}

fn route(method: &Method, path: &str) -> Result<(Operation, PathFields), Failure> {
    // `/tasks/x:cancel` also fits `/tasks/{id}`, so the routes with a custom verb go first.
    let fitting = |custom: bool| -> Vec<_> {
        let operations = Operation::ALL
            .iter()
            .filter(|it| it.path().contains(':') == custom);
        operations
            .filter_map(|it| Some((*it, fit(it.path(), path)?)))
            .collect()
    };
    let mut routes = Some(fitting(true))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| fitting(false));
    let verbs = |operation: Operation| [operation.verb()].into_iter().chain(operation.other_verb());
    if let Some(index) = routes
        .iter()
        .position(|(it, _)| verbs(*it).any(|verb| verb == method))
    {
        return Ok(routes.swap_remove(index));
    }
    if routes.is_empty() {
        let message = format_args!("no operation has the path {path}");
        return Err(Failure::http(StatusCode::NOT_FOUND, message));
    }
    let allowed: Vec<_> = routes.iter().flat_map(|(it, _)| verbs(*it)).collect();
    let message = format_args!("this path takes {}", allowed.join(" or "));
    Err(Failure::http(StatusCode::METHOD_NOT_ALLOWED, message)
        .with_header("allow", allowed.join(", ")))
}

fn fit(template: &'static str, path: &str) -> Option<PathFields> {
    // Most routes are ruled out by how they end.
    path.strip_suffix(template.rsplit('}').next()?)?;
    let (mut fields, mut segments) = (Vec::new(), path.split('/'));
    for wanted in template.split('/') {
        let segment = segments.next()?;
        match wanted.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some((name, suffix)) => {
                let value = percent_decode_str(segment.strip_suffix(suffix)?);
                fields.push((name, value.decode_utf8_lossy().into_owned()));
            }
            None if wanted == segment => {}
            None => return None,
        }
    }
    segments.next().is_none().then_some(fields)
}

fn params(
    operation: Operation,
    method: &Method,
    query: &str,
    body: Bytes,
    fields: PathFields,
) -> Result<Params, Failure> {
    let has_body = method == Method::POST && !body.trim_ascii().is_empty();
    if has_body && fields.is_empty() && operation.sends_message() {
        // The busiest route skips the tree of values, unless there is an error to explain.
        if serde_json::from_slice::<&serde_json::value::RawValue>(&body).is_ok() {
            return Ok(Params::Json(body));
        }
    }
    let mut members = if has_body {
        object(&body)?
    } else {
        query_members(query)
    };
    for (name, value) in fields {
        // The path decides, whichever spelling of the field the body has.
        members.retain(|key, _| !key.replace('_', "").eq_ignore_ascii_case(name));
        members.insert(name.to_owned(), value.into());
    }
    Ok(Params::Value(members.into()))
}

fn object(body: &[u8]) -> Result<Map<String, Value>, Failure> {
    serde_json::from_slice(body).map_err(|error| {
        if error.is_data() {
            Failure::new(
                ErrorKind::InvalidParams,
                "the body is a JSON object, or is empty",
            )
        } else {
            Failure::new(
                ErrorKind::JsonParse,
                format_args!("the body is not JSON: {error}"),
            )
        }
    })
}

/// ProtoJSON reads numbers, enums and times from text, which leaves only the one flag to convert.
fn query_members(query: &str) -> Map<String, Value> {
    let pairs = url::form_urlencoded::parse(query.as_bytes());
    let members = pairs
        .filter(|(key, value)| !value.is_empty() && !key.contains('-'))
        .map(|(key, value)| {
            let is_flag = matches!(&*key, "includeArtifacts" | "include_artifacts");
            match value.parse() {
                Ok(flag) if is_flag => (key.into_owned(), Value::Bool(flag)),
                _ => (key.into_owned(), value.into()),
            }
        });
    members.collect()
}

pub(super) fn response(answer: Result<&Reply, &Failure>) -> Response<Bytes> {
    let mut bytes = Vec::with_capacity(1024);
    write(&mut bytes, answer);
    let status = answer.err().map(Failure::http_status).unwrap_or_default();
    with_media_type(status, media_type::A2A_JSON, bytes.into())
}

pub(super) fn write(bytes: &mut Vec<u8>, answer: Result<&Reply, &Failure>) {
    match answer {
        Ok(reply) => append_reply(bytes, reply),
        Err(failure) => {
            let error = json!({
                "code": failure.status,
                "status": failure.grpc_status,
                "message": failure.message,
                "details": failure.details(),
            });
            append_json(bytes, &json!({ "error": error }));
        }
    }
}
