//! The three bindings. They turn HTTP into calls and answers into HTTP, and decide nothing.

mod grpc;
mod jsonrpc;
mod rest;
mod route;
mod wire;

pub use a2a_tck_schemas::Binding;
use a2a_tck_schemas::Operation;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use serde::Serialize;

pub(crate) use self::{
    route::{Arrival, Route},
    wire::{Wire, event_stream},
};
use crate::{call::Params, failure::Failure, reply::Reply};

pub(crate) const JSONRPC_PATH: &str = "/jsonrpc";
pub(crate) const REST_PATH: &str = "/rest";

/// The operation and its params, or why there is no operation.
type Decoded = (Result<Operation, Failure>, Params);

fn undecodable(failure: Failure) -> Decoded {
    (Err(failure.clone()), Params::Unreadable(failure))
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

fn append_reply(bytes: &mut Vec<u8>, reply: &Reply) {
    // Growing would copy large parts twice over. Base64 takes a third more than protobuf.
    bytes.reserve(reply.as_proto().size() * 3 / 2);
    append_json(bytes, reply);
}

fn append_json(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(bytes, value).expect("replies have string keys and valid timestamps");
}
