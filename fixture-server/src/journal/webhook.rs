//! What the journal tells about a POST to a webhook.

use std::time::SystemTime;

use bytes::Bytes;
use http::HeaderMap;
use serde::Serialize;

use super::request::{as_object, as_text_or_base64, as_timestamp};
use crate::http_util::header_pairs;

/// One POST to a webhook.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WebhookAttempt {
    /// When it began, by the real clock.
    #[serde(serialize_with = "as_timestamp")]
    pub time: SystemTime,
    /// The webhook's URL.
    pub url: String,
    /// Which attempt at its delivery it is, from 1.
    pub attempt: usize,
    /// The headers that the agent set, with their names in lower case.
    #[serde(serialize_with = "as_object")]
    pub headers: Vec<(String, String)>,
    /// The event, or on 0.3 the task.
    #[serde(flatten, serialize_with = "as_text_or_base64")]
    pub body: Bytes,
    /// The receiver's HTTP status, once it has answered.
    pub status: Option<u16>,
    /// Why no answer came.
    pub error: Option<String>,
    /// How long it took, once it has ended.
    pub duration_ms: Option<f64>,
}

impl WebhookAttempt {
    /// An attempt that begins now.
    pub(crate) fn new(url: &str, attempt: usize, headers: &HeaderMap, body: &Bytes) -> Self {
        Self {
            time: SystemTime::now(),
            url: url.to_owned(),
            attempt,
            headers: header_pairs(headers),
            body: body.clone(),
            status: None,
            error: None,
            duration_ms: None,
        }
    }

    /// Roughly how much memory it holds. The body's buffer may be twice as large as the body.
    pub(super) fn size_in_bytes(&self) -> usize {
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| name.len() + value.len());
        size_of::<Self>() + self.url.len() + headers.sum::<usize>() + 2 * self.body.len()
    }
}
