//! The three bindings. They turn HTTP into calls and answers into HTTP, and decide nothing.

mod grpc;
mod jsonrpc;
mod rest;

use std::convert::Infallible;

use a2a_tck_schemas::{Transport, media_type};
use axum::body::Body;
use bytes::Bytes;
use futures_util::StreamExt;
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode, Uri,
    header::{CACHE_CONTROL, CONTENT_TYPE},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    call::{Answer, Call, Event, Events, Parameters, Params, Reply},
    failure::Failure,
    setup::Setup,
    signature::KEYS_PATH,
};

pub(crate) const JSONRPC_PATH: &str = "/jsonrpc";
pub(crate) const REST_PATH: &str = "/rest";

/// How many events that are ready at once go into one write.
const BATCH: usize = 64;

/// The way that a request came in.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Binding {
    /// JSON-RPC.
    #[serde(alias = "JSONRPC")]
    JsonRpc,
    /// HTTP+JSON.
    #[serde(alias = "REST", alias = "HTTP+JSON")]
    Rest,
    /// gRPC.
    #[serde(alias = "GRPC", alias = "gRPC")]
    Grpc,
    /// A fetch of the public card.
    Card,
}

impl Binding {
    pub(crate) const PROTOCOLS: &[Self] = &[Self::JsonRpc, Self::Rest, Self::Grpc];

    /// The protocol binding, unless this is the card.
    pub const fn transport(self) -> Option<Transport> {
        match self {
            Self::JsonRpc => Some(Transport::JsonRpc),
            Self::Rest => Some(Transport::Rest),
            Self::Grpc => Some(Transport::Grpc),
            Self::Card => None,
        }
    }
}

/// A request as it arrived.
#[derive(Clone)]
pub(crate) struct Arrival {
    pub on_grpc_port: bool,
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    /// The body, or why the server would not read it.
    pub body: Result<Bytes, Failure>,
}

/// What a request asks for.
pub(crate) enum Route {
    Call(Wire, Call),
    Card(Parameters),
    Keys,
    Nowhere(Failure),
}

impl Route {
    pub(crate) fn of(arrival: Arrival, setup: &Setup) -> Self {
        let Arrival {
            on_grpc_port,
            method,
            uri,
            headers,
            body,
        } = arrival;
        let parameters = Parameters {
            headers,
            query: uri.query().unwrap_or_default().to_owned(),
        };
        let path = uri
            .path()
            .strip_prefix(&setup.site.path)
            .unwrap_or_default();
        let serves = |binding| setup.urls.of(binding).is_some();
        let under_rest = path
            .strip_prefix(REST_PATH)
            .filter(|it| it.starts_with('/'));
        let (wire, (operation, params)) = if on_grpc_port {
            if !serves(Binding::Grpc) || !grpc::is_spoken(&parameters) {
                return Self::nowhere(setup, &method, &uri);
            }
            (Wire::Grpc, grpc::decode(uri.path(), body))
        } else if path.trim_end_matches('/') == JSONRPC_PATH && serves(Binding::JsonRpc) {
            let (envelope, decoded) = jsonrpc::decode(&method, json_body(&parameters, body));
            (Wire::JsonRpc(envelope), decoded)
        } else if let Some(path) = under_rest.filter(|_| serves(Binding::Rest)) {
            let body = json_body(&parameters, body);
            (
                Wire::Rest,
                rest::decode(&method, path, &parameters.query, body, &setup.tenants),
            )
        } else {
            return match (body, matches!(method, Method::GET | Method::HEAD)) {
                (Err(refusal), _) => Self::Nowhere(refusal),
                (_, true) if path == setup.card_path() => Self::Card(parameters),
                (_, true) if path == KEYS_PATH && setup.policy.sign_card => Self::Keys,
                _ => Self::nowhere(setup, &method, &uri),
            };
        };
        let binding = wire.binding();
        Self::Call(
            wire,
            Call {
                binding,
                operation,
                params,
                parameters,
            },
        )
    }

    fn nowhere(setup: &Setup, method: &Method, uri: &Uri) -> Self {
        let (card, path) = (&setup.urls.card, uri.path());
        let message = format_args!(
            "the card at {card} lists the interfaces, and none serves {method} {path}"
        );
        Self::Nowhere(Failure::http(StatusCode::NOT_FOUND, message))
    }

    pub(crate) fn binding(&self) -> Option<Binding> {
        match self {
            Self::Call(_, call) => Some(call.binding),
            Self::Card(_) => Some(Binding::Card),
            Self::Keys | Self::Nowhere(_) => None,
        }
    }

    pub(crate) fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(_, call) => Some(call),
            _ => None,
        }
    }
}

/// The operation and its params, or why there is no operation.
type Decoded = (Result<a2a_tck_schemas::Operation, Failure>, Params);

fn undecodable(failure: Failure) -> Decoded {
    (Err(failure.clone()), Params::Unreadable(failure))
}

/// Refuses a body that is labelled as anything but JSON.
fn json_body(parameters: &Parameters, body: Result<Bytes, Failure>) -> Result<Bytes, Failure> {
    let body = body?;
    let label = parameters.header(CONTENT_TYPE).unwrap_or(media_type::JSON);
    let essence = label.split(';').next().unwrap_or_default().trim();
    let is_json = [media_type::JSON, media_type::A2A_JSON]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(essence));
    if is_json || body.is_empty() {
        return Ok(body);
    }
    let message =
        format_args!("the body is labelled {essence}; send `Content-Type: application/json`");
    Err(Failure::new(
        a2a_tck_schemas::ErrorKind::ContentTypeNotSupported,
        message,
    ))
}

/// How to write the answer to a call.
#[derive(Clone)]
pub(crate) enum Wire {
    JsonRpc(jsonrpc::Envelope),
    Rest,
    Grpc,
}

impl Wire {
    fn binding(&self) -> Binding {
        match self {
            Self::JsonRpc(_) => Binding::JsonRpc,
            Self::Rest => Binding::Rest,
            Self::Grpc => Binding::Grpc,
        }
    }

    pub(crate) fn respond(&self, answer: Result<Answer, Failure>) -> Response<Body> {
        match answer {
            Ok(Answer::Stream(events)) if !self.is_notification() => self.stream(events),
            Ok(Answer::Stream(_)) => self.seal(self.unary(Ok(&Reply::Empty {}))),
            Ok(Answer::One(reply)) => self.seal(self.unary(Ok(&reply))),
            Err(failure) => self.seal(self.unary(Err(&failure))),
        }
    }

    pub(crate) fn is_notification(&self) -> bool {
        matches!(self, Self::JsonRpc(jsonrpc::Envelope::Notification))
    }

    pub(crate) fn unary(&self, answer: Result<&Reply, &Failure>) -> Response<Bytes> {
        let mut response = match self {
            Self::JsonRpc(envelope) => envelope.response(answer),
            Self::Rest => rest::response(answer),
            Self::Grpc => grpc::response(answer),
        };
        if let Err(failure) = answer {
            response.headers_mut().extend(header_map(&failure.headers));
        }
        response
    }

    /// Gives a whole response the ending that its binding needs.
    pub(crate) fn seal(&self, response: Response<Bytes>) -> Response<Body> {
        match self {
            Self::Grpc => grpc::seal(response),
            _ => response.map(Body::from),
        }
    }

    pub(crate) fn stream(&self, events: Events) -> Response<Body> {
        if let Self::Grpc = self {
            return grpc::stream(events);
        }
        let wire = self.clone();
        let writes = events.ready_chunks(BATCH).map(move |batch| {
            let mut bytes = Vec::new();
            for event in &batch {
                if let Ok(Event { id: Some(id), .. }) = event {
                    bytes.extend(format!("id: {id}\n").bytes());
                }
                bytes.extend(b"data: ");
                wire.write_json(&mut bytes, event.as_ref().map(|it| &it.body));
                bytes.extend(b"\n\n");
            }
            Ok::<_, Infallible>(bytes)
        });
        event_stream(Body::from_stream(writes))
    }

    /// The data of one event on an HTTP binding.
    pub(crate) fn write_json(&self, bytes: &mut Vec<u8>, event: Result<&Reply, &Failure>) {
        match self {
            Self::JsonRpc(envelope) => envelope.write(bytes, event),
            _ => rest::write(bytes, event),
        }
    }
}

pub(crate) fn event_stream(body: Body) -> Response<Body> {
    let mut response = labelled(StatusCode::OK, media_type::EVENT_STREAM, Bytes::new());
    response
        .headers_mut()
        .insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response.map(|_| body)
}

pub(crate) fn labelled(
    status: StatusCode,
    media_type: &'static str,
    body: Bytes,
) -> Response<Bytes> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// The headers among these that HTTP can carry.
pub(crate) fn header_map<K: AsRef<[u8]>, V: AsRef<[u8]>>(
    headers: impl IntoIterator<Item = (K, V)>,
) -> HeaderMap {
    let headers = headers.into_iter().filter_map(|(name, value)| {
        Some((
            HeaderName::from_bytes(name.as_ref()).ok()?,
            HeaderValue::from_bytes(value.as_ref()).ok()?,
        ))
    });
    headers.collect()
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    append_json(&mut bytes, value);
    bytes
}

fn append_json(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(bytes, value).expect("replies have string keys and valid timestamps");
}
