//! gRPC (section 10), spoken over the same HTTP client as the other bindings so that its frames
//! and trailers stay in view.

use a2a_tck_schemas::{ERROR_INFO_TYPE, Operation, descriptor::SERVICE, media_type};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use bytes::Bytes;
use http::{HeaderMap, Method};
use percent_encoding::percent_decode;
use prost::Message;
use prost_reflect::{DeserializeOptions, DynamicMessage, MessageDescriptor};
use serde_json::{Value, json};
use tonic_types::pb::{ErrorInfo, Status};
use url::Url;

use super::{
    Unencodable, error,
    grpc_framing::{Splitter, frame},
    weight::{self, COPIES, HEAVIEST_EXCHANGE, LARGEST_DOCUMENT},
};
use crate::{
    Binding,
    protocol::json,
    traffic::{self, Payload, Request, Response, Subject},
};

/// The trailer that holds the details of an error.
const DETAILS: &str = "grpc-status-details-bin";
const STATUS: &str = "grpc-status";
const MOST_DETAILS: usize = 100;

pub(super) fn encode(
    base: &Url,
    operation: Operation,
    params: &Value,
) -> Result<Request, Unencodable> {
    let body = encode_message(operation.request(), params)?;
    let mut url = base.clone();
    url.set_path(&format!("/{SERVICE}/{operation}"));
    Ok(super::request(Binding::Grpc, Method::POST, url, Some(body)))
}

/// A message from its JSON, framed.
pub(crate) fn encode_message(kind: MessageDescriptor, json: &Value) -> Result<Bytes, Unencodable> {
    let options = DeserializeOptions::new().deny_unknown_fields(true);
    let message = DynamicMessage::deserialize_with_options(kind, json, &options)
        .map_err(|error| Unencodable(format!("protobuf cannot carry this request: {error}")))?;
    Ok(frame(&message.encode_to_vec()))
}

/// The operation that a request's path names.
pub(crate) fn operation(url: &Url) -> Option<Operation> {
    let method = url.path().strip_prefix(&format!("/{SERVICE}/"))?;
    method.parse().ok()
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
pub(crate) fn decode_request(
    operation: Operation,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Value, String> {
    let mut splitter = Splitter::default();
    match (<[_; 1]>::try_from(splitter.feed(body)), splitter.flaw()) {
        (_, Some(flaw)) => Err(flaw),
        (Ok([message]), None) => {
            let message = message.unpack(headers, LARGEST_DOCUMENT)?;
            if weight::of_protobuf(&operation.request(), &message)? > HEAVIEST_EXCHANGE / COPIES {
                return Err("a message that is too large to parse".to_owned());
            }
            to_json(operation.request(), &message)
        }
        (Err(messages), None) => Err(format!("{} messages", messages.len())),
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

/// What in the headers of a reply makes stock clients fail, whatever its messages are.
pub(crate) fn header_flaw(response: &Response, has_messages: bool) -> Option<String> {
    let label = traffic::media_type(Some(&response.headers));
    if !matches!(label.strip_prefix(media_type::GRPC), Some("" | "+proto")) {
        return Some(format!(
            "the content-type {label}, not {}",
            media_type::GRPC
        ));
    }
    (has_messages && response.headers.contains_key(STATUS))
        .then(|| format!("{STATUS} in the headers, where it ends the call before its messages"))
}

/// Where a call's status is: in the trailers, or in the headers of a reply that has none.
fn closing_fields(response: &Response) -> &HeaderMap {
    if response.trailers.is_empty() {
        &response.headers
    } else {
        &response.trailers
    }
}

/// The error or the flaw that ended a call. `None` means that its status was OK.
pub(crate) fn decode_status(response: &Response) -> Option<Payload> {
    let header = |name| {
        closing_fields(response)
            .get(name)
            .map(|value| value.as_bytes())
    };
    let code = header(STATUS).and_then(|code| str::from_utf8(code).ok()?.parse().ok());
    match code {
        Some(0) => None,
        Some(code) => {
            let message =
                percent_decode(header("grpc-message").unwrap_or_default()).collect::<Vec<u8>>();
            Some(Payload::Error(error::grpc(
                code,
                json::excerpt(&message),
                details(response),
            )))
        }
        None if response.status.is_success() => Some(Payload::Unreadable(
            "a reply with no grpc-status".to_owned(),
        )),
        None => Some(Payload::Error(error::bare_http(response))),
    }
}

/// The `google.rpc.Status` of an error, if it has one, or what stands in its place.
pub(crate) fn rich_status(response: &Response) -> Option<Result<Status, String>> {
    let encoded = String::from_utf8_lossy(closing_fields(response).get(DETAILS)?.as_bytes());
    let bytes = STANDARD_NO_PAD
        .decode(encoded.trim_end_matches('='))
        .map_err(|_| "no base64".to_owned());
    Some(
        bytes.and_then(|it| {
            Status::decode(&it[..]).map_err(|_| "bytes that are no Status".to_owned())
        }),
    )
}

/// The details of an error, in the JSON form that the other bindings use.
fn details(response: &Response) -> Value {
    let status = rich_status(response).and_then(Result::ok);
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

    const KEYS_AND_LENGTHS: &[u8] = &[0, 0, 1, 2, 4, 6, 8, 10, 11, 12, 18, 26, 34, 42, 50, 0x80];

    proptest! {
        #![proptest_config(crate::traffic::codec::seeded())]

        #[test]
        fn protobuf_weighs_at_least_half_as_much_as_its_json(
            bytes in vec(prop::sample::select(KEYS_AND_LENGTHS), 0..24),
        ) {
            let task = Operation::GetTask.response();
            let weight = weight::of_protobuf(&task, &bytes).unwrap();
            if let Ok(json) = to_json(task, &bytes.into()) {
                let as_json = weight::of_json(json.to_string().as_bytes()).unwrap();
                prop_assert!(2 * weight >= as_json);
            }
        }
    }
}
