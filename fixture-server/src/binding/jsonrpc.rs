//! JSON-RPC 2.0 (section 9).

use a2a_tck_schemas::{ErrorKind, Operation, media_type, yaml::suggestion};
use bytes::Bytes;
use http::{Method, Response, StatusCode};
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::{json, value::RawValue};

use super::{Decoded, append_reply, undecodable};
use crate::{
    call::Params,
    failure::Failure,
    http_util::{append_json, with_media_type},
    limits,
    reply::Reply,
};

/// What a response has to repeat of its request.
#[derive(Clone)]
pub(crate) enum Envelope {
    /// The id exactly as it was written.
    Id(Bytes),
    /// A valid request with no id, which gets no response.
    Notification,
}

const UNKNOWN: Envelope = Envelope::Id(Bytes::from_static(b"null"));

/// The members stay raw, so that a bad one does not hide the id.
#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "null_included")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

fn null_included<'de, D: Deserializer<'de>>(json: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(json).map(Some)
}

pub(super) fn decode(method: &Method, body: Result<Bytes, Failure>) -> (Envelope, Decoded) {
    let decoded = body.and_then(|body| {
        if method != Method::POST {
            let refusal = Failure::http(StatusCode::METHOD_NOT_ALLOWED, "JSON-RPC takes POST");
            return Err(refusal.with_header("allow", "POST"));
        }
        open(&body)
    });
    decoded.unwrap_or_else(|failure| (UNKNOWN, undecodable(failure)))
}

fn open(body: &Bytes) -> Result<(Envelope, Decoded), Failure> {
    let request = parse(body)?;
    let piece = |raw: &RawValue| body.slice_ref(raw.get().as_bytes());
    if request
        .id
        .is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f']))
    {
        return Err(invalid("`id` is a string, a number or null"));
    }
    // Every event of a stream repeats the id.
    if request
        .id
        .is_some_and(|id| id.get().len() > limits::ID_BYTES)
    {
        return Err(invalid(&format!(
            "`id` has at most {} bytes",
            limits::ID_BYTES
        )));
    }
    let envelope = request
        .id
        .map(|id| Envelope::Id(Bytes::copy_from_slice(id.get().as_bytes())));
    let text = |raw: Option<&RawValue>| serde_json::from_str::<String>(raw?.get()).ok();
    let problem = match (text(request.jsonrpc).as_deref(), text(request.method)) {
        (Some("2.0"), Some(method)) => {
            let params = request
                .params
                .map_or_else(Params::empty, |raw| Params::Json(piece(raw)));
            return Ok((
                envelope.unwrap_or(Envelope::Notification),
                (operation(&method), params),
            ));
        }
        (Some("2.0"), None) => "`method` is required, and is a string",
        _ => "`jsonrpc` is required, and is exactly \"2.0\"",
    };
    Ok((envelope.unwrap_or(UNKNOWN), undecodable(invalid(problem))))
}

fn parse(body: &[u8]) -> Result<Request<'_>, Failure> {
    let unparseable = |error: &dyn std::fmt::Display| {
        Failure::new(
            ErrorKind::JsonParse,
            format_args!("the body is not JSON: {error}"),
        )
    };
    let text = str::from_utf8(body).map_err(|it| unparseable(&it))?;
    let is_object = text.trim_start().starts_with('{');
    match is_object.then(|| serde_json::from_str(text)) {
        Some(Ok(request)) => Ok(request),
        _ => Err(match serde_json::from_str::<IgnoredAny>(text) {
            Err(error) => unparseable(&error),
            Ok(_) if is_object => invalid("a member of the request is repeated"),
            Ok(_) => invalid("a request is one JSON object, and batches are not served"),
        }),
    }
}

fn operation(method: &str) -> Result<Operation, Failure> {
    method.parse().map_err(|_| {
        let names = Operation::ALL.iter().map(|it| it.name());
        let fix = suggestion(method, names);
        Failure::new(
            ErrorKind::MethodNotFound,
            format_args!("A2A 1.0 has no method `{method}`; {fix}"),
        )
    })
}

fn invalid(problem: &str) -> Failure {
    Failure::new(ErrorKind::InvalidRequest, problem)
}

impl Envelope {
    pub(super) fn response(&self, answer: Result<&Reply, &Failure>) -> Response<Bytes> {
        // Only an error that A2A does not name, such as 401, sets the HTTP status.
        let refusal = answer
            .err()
            .filter(|it| it.kind.is_none())
            .map(Failure::http_status);
        if matches!(self, Self::Notification) && refusal.is_none() {
            let mut response = Response::default();
            *response.status_mut() = StatusCode::NO_CONTENT;
            return response;
        }
        let mut bytes = Vec::with_capacity(1024);
        self.write(&mut bytes, answer);
        with_media_type(refusal.unwrap_or_default(), media_type::JSON, bytes.into())
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>, answer: Result<&Reply, &Failure>) {
        bytes.extend(br#"{"jsonrpc":"2.0","id":"#);
        bytes.extend_from_slice(match self {
            Self::Id(id) => id,
            Self::Notification => b"null",
        });
        match answer {
            Ok(reply) => {
                bytes.extend(br#","result":"#);
                append_reply(bytes, reply);
            }
            Err(failure) => {
                let mut error = json!({ "code": failure.code, "message": failure.message });
                let details = failure.details();
                if !details.is_empty() {
                    error["data"] = details.into();
                }
                bytes.extend(br#","error":"#);
                append_json(bytes, &error);
            }
        }
        bytes.push(b'}');
    }
}
