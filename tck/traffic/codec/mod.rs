//! The three bindings. They write and read requests, read replies, and judge nothing.

pub(super) mod compression;
mod error;
pub(crate) mod grpc;
pub(super) mod grpc_framing;
pub(crate) mod jsonrpc;
pub(super) mod rest;
pub(super) mod sse;
pub(super) mod weight;

use a2a_tck_schemas::{Operation, Version, media_type};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, header};
use serde_json::Value;
use url::Url;

pub(crate) use self::error::error_infos;
use crate::{
    Binding,
    protocol::json,
    traffic::{Decoded, Frame, Payload, Request, Response, Subject},
};

/// Why a binding or a version has no way to send a request.
#[derive(Debug)]
pub(crate) struct Unencodable(pub String);

/// The request for an operation, before service parameters and credentials are added.
pub(super) fn encode(
    binding: Binding,
    version: Version,
    url: &Url,
    operation: Operation,
    params: Value,
) -> Result<Request, Unencodable> {
    let mut request = match binding {
        Binding::JsonRpc => {
            jsonrpc::encode(url, version, operation, &params).map_err(Unencodable)?
        }
        Binding::Rest | Binding::Card => rest::encode(url, operation, &params)?,
        Binding::Grpc => grpc::encode(url, operation, &params)?,
    };
    if operation.streams() && binding != Binding::Grpc {
        let accept = format!("{}, {}", media_type::EVENT_STREAM, accepted(binding));
        request.headers.insert(
            header::ACCEPT,
            accept.try_into().expect("media types are plain text"),
        );
    }
    request.params = params;
    Ok(request)
}

/// A request with the headers that a binding always sends.
pub(crate) fn request(binding: Binding, method: Method, url: Url, body: Option<Bytes>) -> Request {
    let mut headers = HeaderMap::new();
    let mut set = |name, value| headers.insert(name, HeaderValue::from_static(value));
    set(
        header::USER_AGENT,
        concat!("a2a-tck/", env!("CARGO_PKG_VERSION")),
    );
    if binding == Binding::Grpc {
        set(header::TE, "trailers");
    } else {
        set(header::ACCEPT, accepted(binding));
        set(header::ACCEPT_ENCODING, "identity");
    }
    if body.is_some() {
        set(
            header::CONTENT_TYPE,
            match binding {
                Binding::Card | Binding::JsonRpc => media_type::JSON,
                Binding::Rest => media_type::A2A_JSON,
                Binding::Grpc => media_type::GRPC,
            },
        );
    }
    Request {
        body: body.unwrap_or_default(),
        ..Request::head(method, url, headers)
    }
}

/// The request for a JSON document that belongs to no interface, such as a card.
pub(crate) fn get(url: Url) -> Request {
    request(Binding::Card, Method::GET, url, None)
}

/// A request whose path and body a scenario wrote. On gRPC the body is one protobuf message.
pub(crate) fn raw(
    binding: Binding,
    method: Method,
    base: &Url,
    path: &str,
    body: Option<Bytes>,
) -> Request {
    let mut url = base.clone();
    if !path.is_empty() {
        let (path, query) = path
            .split_once('?')
            .map_or((path, base.query()), |(path, query)| (path, Some(query)));
        url.set_path(&format!(
            "{}/{}",
            base.path().trim_end_matches('/'),
            path.trim_start_matches('/')
        ));
        url.set_query(query);
    }
    let rpc_id = body
        .as_ref()
        .filter(|_| binding == Binding::JsonRpc)
        .and_then(|body| json::parse(body).ok()?.get("id").cloned());
    let body = body.map(|body| {
        if binding == Binding::Grpc {
            grpc_framing::frame(&body)
        } else {
            body
        }
    });
    Request {
        rpc_id,
        ..request(binding, method, url, body)
    }
}

fn accepted(binding: Binding) -> &'static str {
    match binding {
        Binding::Rest => "application/a2a+json, application/json",
        _ => media_type::JSON,
    }
}

/// Decodes a reply that is no stream and no gRPC message, from its JSON or what came in its place.
pub(super) fn decode_reply(
    binding: Binding,
    response: &Response,
    document: Result<Value, String>,
) -> Decoded {
    let decoded = match binding {
        Binding::JsonRpc => jsonrpc::decode(document, Some(response.status)),
        _ => rest::decode(document, response.status),
    };
    match decoded.payload {
        Payload::Unreadable(_) if !response.status.is_success() => {
            let payload = Payload::Error(error::bare_http(response));
            Decoded { payload, ..decoded }
        }
        _ => decoded,
    }
}

/// Decodes one event of a stream.
pub(super) fn decode_frame(binding: Binding, subject: Subject, frame: &Frame) -> Decoded {
    match binding {
        Binding::Grpc => grpc::decode_message(subject, &frame.data).into(),
        Binding::JsonRpc => jsonrpc::decode(read_json(&frame.data), None),
        Binding::Rest | Binding::Card => {
            rest::decode_event(read_json(&frame.data), frame.name.as_deref())
        }
    }
}

/// JSON, or what came in its place.
pub(crate) fn read_json(bytes: &[u8]) -> Result<Value, String> {
    json::parse(bytes).map_err(|error| match bytes {
        [] => "an empty body".to_owned(),
        _ => format!("invalid JSON ({error}): {}", json::excerpt(bytes)),
    })
}

#[cfg(test)]
pub(super) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
