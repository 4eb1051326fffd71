//! The three bindings. They turn HTTP into calls and answers into HTTP, and decide nothing.

mod grpc;
mod jsonrpc;
mod rest;
mod route;
mod wire;

use a2a_tck_schemas::{Operation, Transport};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    route::{Arrival, Route},
    wire::{Wire, event_stream},
};
use crate::{call::Params, failure::Failure, reply::Reply};

pub(crate) const JSONRPC_PATH: &str = "/jsonrpc";
pub(crate) const REST_PATH: &str = "/rest";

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
