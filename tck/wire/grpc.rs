//! gRPC (section 10), spoken over the same HTTP client as the other bindings so that its frames
//! and trailers stay in view.

use a2a_tck_schemas::{ERROR_INFO_TYPE, Operation, descriptor::SERVICE};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use http::{HeaderMap, Method};
use percent_encoding::percent_decode;
use prost::Message;
use prost_reflect::{DeserializeOptions, DynamicMessage, MessageDescriptor};
use serde_json::{Value, json};
use tonic_types::pb::{ErrorInfo, Status};
use url::Url;

use super::{Unencodable, error};
use crate::{
    Binding,
    exchange::{Payload, Request, Response, Subject},
    json,
};

/// A compression flag and a 32-bit length stand before each message.
pub(crate) const PREFIX: usize = 5;
const MOST_DETAILS: usize = 100;

pub(super) fn encode(
    base: &Url,
    operation: Operation,
    params: &Value,
) -> Result<Request, Unencodable> {
    let options = DeserializeOptions::new().deny_unknown_fields(true);
    let message =
        DynamicMessage::deserialize_with_options(operation.request(), params, &options)
            .map_err(|error| Unencodable(format!("protobuf cannot carry this request: {error}")))?;
    let mut url = base.clone();
    url.set_path(&format!("/{SERVICE}/{operation}"));
    Ok(super::request(
        Binding::Grpc,
        Method::POST,
        url,
        Some(frame(&message.encode_to_vec())),
    ))
}

pub(super) fn frame(message: &[u8]) -> Bytes {
    let mut framed = BytesMut::with_capacity(PREFIX + message.len());
    framed.put_u8(0);
    framed.put_u32(message.len() as u32);
    framed.put_slice(message);
    framed.freeze()
}

/// Cuts a reply's bytes into messages.
#[derive(Default)]
pub(crate) struct Splitter {
    pending: BytesMut,
    compressed: bool,
}

impl Splitter {
    pub(crate) fn feed(&mut self, bytes: &[u8]) -> Vec<Bytes> {
        self.pending.extend_from_slice(bytes);
        let mut messages = Vec::new();
        while let Some(mut prefix) = self.pending.get(..PREFIX) {
            self.compressed |= prefix.get_u8() != 0;
            let end = PREFIX + prefix.get_u32() as usize;
            if self.compressed || self.pending.len() < end {
                break;
            }
            messages.push(self.pending.split_to(end).freeze().slice(PREFIX..));
        }
        if self.pending.is_empty() {
            // What is left of the buffer would keep all of it alive.
            self.pending = BytesMut::new();
        }
        messages
    }

    /// How many bytes wait for the end of their message.
    pub(crate) fn pending(&self) -> usize {
        self.pending.len()
    }

    /// What was wrong with the framing, once the reply has ended.
    pub(crate) fn flaw(&self) -> Option<String> {
        if self.compressed {
            return Some(
                "a compressed message, though the request accepted no compression".to_owned(),
            );
        }
        (!self.pending.is_empty())
            .then(|| format!("{} bytes that are no whole message", self.pending.len()))
    }
}

pub(crate) fn decode_message(subject: Subject, bytes: &Bytes) -> Payload {
    match subject {
        Subject::Call(operation) => {
            to_json(operation.response(), bytes).map_or_else(Payload::Unreadable, Payload::Result)
        }
        _ => Payload::Result(json!({})),
    }
}

/// The one message in the body of a call, or what came in its place.
pub(crate) fn decode_request(operation: Operation, body: &[u8]) -> Result<Value, String> {
    let mut splitter = Splitter::default();
    match (&splitter.feed(body)[..], splitter.flaw()) {
        (_, Some(flaw)) => Err(flaw),
        ([message], None) => to_json(operation.request(), message),
        (messages, None) => Err(format!("{} messages", messages.len())),
    }
}

/// A message as ProtoJSON, or what came in its place.
pub(crate) fn to_json(descriptor: MessageDescriptor, bytes: &Bytes) -> Result<Value, String> {
    let invalid =
        |error: &dyn std::fmt::Display| format!("bytes that are no {}: {error}", descriptor.name());
    let message = DynamicMessage::decode(descriptor.clone(), bytes.clone())
        .map_err(|error| invalid(&error))?;
    serde_json::to_value(&message).map_err(|error| invalid(&error))
}

/// The error or the flaw that ended a call. `None` means that its status was OK.
pub(crate) fn decode_status(response: &Response) -> Option<Payload> {
    let header = |name| response.headers.get(name).map(|value| value.as_bytes());
    let code = header("grpc-status").and_then(|code| str::from_utf8(code).ok()?.parse().ok());
    match code {
        Some(0) => None,
        Some(code) => {
            let message =
                percent_decode(header("grpc-message").unwrap_or_default()).collect::<Vec<u8>>();
            Some(Payload::Error(error::grpc(
                code,
                json::excerpt(&message),
                details(&response.headers),
            )))
        }
        None if response.status.is_success() => Some(Payload::Unreadable(
            "a reply with no grpc-status".to_owned(),
        )),
        None => Some(Payload::Error(error::bare_http(response))),
    }
}

/// The details of a `google.rpc.Status`, in the JSON form that the other bindings use.
pub(crate) fn details(headers: &HeaderMap) -> Value {
    let status = headers.get("grpc-status-details-bin").and_then(|encoded| {
        let bytes = STANDARD_NO_PAD
            .decode(encoded.to_str().ok()?.trim_end_matches('='))
            .ok()?;
        Status::decode(bytes.as_slice()).ok()
    });
    let details = status.into_iter().flat_map(|status| status.details);
    details
        .take(MOST_DETAILS)
        .map(|any| match ErrorInfo::decode(any.value.as_slice()) {
            Ok(info) if any.type_url == ERROR_INFO_TYPE => {
                json!({ "@type": any.type_url, "reason": info.reason, "domain": info.domain })
            }
            _ => json!({ "@type": any.type_url }),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::wire::Encoding;

    const KEYS_AND_LENGTHS: &[u8] = &[0, 0, 1, 2, 4, 6, 8, 10, 11, 12, 18, 26, 34, 42, 50, 0x80];

    proptest! {
        #![proptest_config(crate::wire::seeded())]

        #[test]
        fn messages_come_out_whole_under_any_split_and_a_rest_is_a_flaw(
            messages in vec(vec(any::<u8>(), 0..20), 0..6),
            rest in vec(1..3_u8, 0..8),
            step in 1..30_usize,
        ) {
            let framed = messages.iter().flat_map(|it| frame(it));
            let bytes: Vec<u8> = framed.chain(rest.clone()).collect();
            let mut splitter = Splitter::default();
            let split: Vec<_> = bytes.chunks(step).flat_map(|it| splitter.feed(it)).collect();
            prop_assert_eq!(split, messages);
            prop_assert_eq!(splitter.flaw().is_some(), !rest.is_empty());
        }

        #[test]
        fn protobuf_weighs_at_least_half_as_much_as_its_json(
            bytes in vec(prop::sample::select(KEYS_AND_LENGTHS), 0..24),
        ) {
            let task = Operation::GetTask.response();
            let weight = Encoding::Protobuf(task.clone()).weigh(&bytes).unwrap();
            if let Ok(json) = to_json(task, &bytes.into()) {
                let as_json = Encoding::Json.weigh(json.to_string().as_bytes()).unwrap();
                prop_assert!(2 * weight >= as_json);
            }
        }
    }
}
