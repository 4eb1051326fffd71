//! The three bindings. They turn HTTP into calls and answers into HTTP, and decide nothing.

mod encoder;
mod grpc;
mod jsonrpc;
mod rest;
mod route;

use a2a_tck_schemas::Operation;

pub(crate) use self::{
    encoder::{Encoder, event_stream},
    route::{RawRequest, Route},
};
use crate::{call::Params, failure::Failure, http_util::append_json, reply::Reply};

/// The operation and its params, or why there is no operation.
type Decoded = (Result<Operation, Failure>, Params);

fn undecodable(failure: Failure) -> Decoded {
    (Err(failure.clone()), Params::Unreadable(failure))
}

fn append_reply(bytes: &mut Vec<u8>, reply: &Reply) {
    // Growing would copy large parts twice over. Base64 takes a third more than protobuf.
    bytes.reserve(reply.as_proto().size() * 3 / 2);
    append_json(bytes, reply);
}
