//! JSON-RPC 2.0 (section 9).

use a2a_tck_schemas::{ErrorKind, Operation, Version, media_type, yaml::suggestion};
use bytes::Bytes;
use http::{Method, Response, StatusCode};
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{Decoded, append_reply, undecodable};
use crate::{
    call::{Params, ServiceParameters},
    failure::Failure,
    http_util::{append_json, with_media_type},
    limits,
    reply::Reply,
    v0_3,
};

/// What a response needs to know of its request.
#[derive(Clone)]
pub(crate) struct Envelope {
    id: RequestId,
    pub version: Version,
    /// The operation that the method names, which decides the shape of a 0.3 result.
    operation: Option<Operation>,
}

#[derive(Clone)]
enum RequestId {
    /// The id exactly as it was written.
    Id(Bytes),
    /// A valid request with no id, which gets no response.
    Notification,
}

const UNKNOWN: RequestId = RequestId::Id(Bytes::from_static(b"null"));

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

/// `served` are the agent's versions.
pub(super) fn decode(
    method: &Method,
    body: Result<Bytes, Failure>,
    parameters: &ServiceParameters,
    served: &[Version],
) -> (Envelope, Decoded) {
    let opened = body.and_then(|body| {
        if method != Method::POST {
            let refusal = Failure::http(StatusCode::METHOD_NOT_ALLOWED, "JSON-RPC takes POST");
            return Err(refusal.with_header("allow", "POST"));
        }
        open(&body)
    });
    let (id, content) = opened.unwrap_or_else(|failure| (UNKNOWN, Err(failure)));
    let name = content.as_ref().map_or("", |(name, _)| name);
    let version = version_of(name, parameters, served);
    let decoded = match content {
        Ok((name, params)) => match (operation(&name, version), version) {
            (Ok(operation), Version::V0_3) => (Ok(operation), Params::V0_3(operation, params)),
            (operation, _) => (operation, Params::Json(params)),
        },
        Err(failure) => undecodable(failure),
    };
    let operation = decoded.0.as_ref().ok().copied();
    (
        Envelope {
            id,
            version,
            operation,
        },
        decoded,
    )
}

/// On an agent with both, a 1.0 method is of 1.0, so that a client which forgets `A2A-Version` is
/// told so. Any other request is of the version that it asks for.
fn version_of(method: &str, parameters: &ServiceParameters, served: &[Version]) -> Version {
    match served {
        [only] => *only,
        _ if method.parse::<Operation>().is_ok() => Version::V1_0,
        _ => (parameters.version())
            .or_else(|| Some(Operation::from_method(method)?.1))
            .unwrap_or_default(),
    }
}

/// The method and the params of a request, or what is wrong with it.
type Content = Result<(String, Bytes), Failure>;

fn open(body: &Bytes) -> Result<(RequestId, Content), Failure> {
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
    let id = request
        .id
        .map(|id| RequestId::Id(Bytes::copy_from_slice(id.get().as_bytes())));
    let text = |raw: Option<&RawValue>| serde_json::from_str::<String>(raw?.get()).ok();
    let problem = match (text(request.jsonrpc).as_deref(), text(request.method)) {
        (Some("2.0"), Some(method)) => {
            let params = request.params.map_or(Bytes::from_static(b"{}"), piece);
            return Ok((id.unwrap_or(RequestId::Notification), Ok((method, params))));
        }
        (Some("2.0"), None) => "`method` is required, and is a string",
        _ => "`jsonrpc` is required, and is exactly \"2.0\"",
    };
    Ok((id.unwrap_or(UNKNOWN), Err(invalid(problem))))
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

fn operation(method: &str, version: Version) -> Result<Operation, Failure> {
    let mut operations = Operation::ALL.iter().copied();
    operations
        .find(|operation| operation.method_in(version) == Some(method))
        .ok_or_else(|| {
            let names = Operation::ALL
                .iter()
                .filter_map(|operation| operation.method_in(version));
            let fix = match Operation::from_method(method) {
                Some((_, other)) => format!("that is a method of {other}"),
                None => suggestion(method, names),
            };
            Failure::new(
                ErrorKind::MethodNotFound,
                format_args!("A2A {version} has no method `{method}`; {fix}"),
            )
        })
}

fn invalid(problem: &str) -> Failure {
    Failure::new(ErrorKind::InvalidRequest, problem)
}

impl Envelope {
    pub(super) fn is_notification(&self) -> bool {
        matches!(self.id, RequestId::Notification)
    }

    pub(super) fn response(&self, answer: Result<&Reply, &Failure>) -> Response<Bytes> {
        // Only an error that A2A does not name, such as 401, sets the HTTP status.
        let refusal = answer
            .err()
            .filter(|it| it.kind.is_none())
            .map(Failure::http_status);
        if self.is_notification() && refusal.is_none() {
            let mut response = Response::default();
            *response.status_mut() = StatusCode::NO_CONTENT;
            return response;
        }
        let mut bytes = Vec::with_capacity(1024);
        self.write(&mut bytes, answer, false);
        with_media_type(refusal.unwrap_or_default(), media_type::JSON, bytes.into())
    }

    pub(super) fn write(
        &self,
        bytes: &mut Vec<u8>,
        answer: Result<&Reply, &Failure>,
        ends_stream: bool,
    ) {
        bytes.extend(br#"{"jsonrpc":"2.0","id":"#);
        bytes.extend_from_slice(match &self.id {
            RequestId::Id(id) => id,
            RequestId::Notification => b"null",
        });
        match answer {
            Ok(reply) => {
                bytes.extend(br#","result":"#);
                match (self.version, self.operation) {
                    (Version::V0_3, Some(operation)) => append_json(
                        bytes,
                        &v0_3::reply::result(operation, reply.to_json(), ends_stream),
                    ),
                    _ => append_reply(bytes, reply),
                }
            }
            Err(failure) => {
                bytes.extend(br#","error":"#);
                append_json(bytes, &self.error(failure));
            }
        }
        bytes.push(b'}');
    }

    /// 0.3 has no typed details, and other names for some fields.
    fn error(&self, failure: &Failure) -> Value {
        let mut error = json!({ "code": failure.code, "message": failure.message });
        if self.version == Version::V1_0 {
            let details = failure.details();
            if !details.is_empty() {
                error["data"] = details.into();
            }
        } else if let (Some(operation), Some(field)) = (self.operation, &failure.field)
            && let Some(problem) = failure.message.strip_prefix(field)
        {
            error["message"] = (v0_3::request::field_name(operation, field) + problem).into();
        }
        error
    }
}
