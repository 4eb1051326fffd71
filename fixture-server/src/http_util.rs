//! Small helpers for HTTP responses, headers and JSON bodies.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use serde::Serialize;

pub(crate) fn with_media_type(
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

pub(crate) fn header_pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    let pairs = headers.iter().map(|(name, value)| {
        (
            name.to_string(),
            String::from_utf8_lossy(value.as_bytes()).into_owned(),
        )
    });
    pairs.collect()
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    append_json(&mut bytes, value);
    bytes
}

pub(crate) fn append_json(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(bytes, value).expect("replies have string keys and valid timestamps");
}

/// Joins the values of a repeated header with commas, as HTTP allows.
pub(crate) fn join_headers(headers: &[(String, String)]) -> BTreeMap<&str, String> {
    let mut joined = BTreeMap::<_, String>::new();
    for (name, value) in headers {
        let earlier = joined.entry(name.as_str()).and_modify(|it| *it += ", ");
        *earlier.or_default() += value;
    }
    joined
}
