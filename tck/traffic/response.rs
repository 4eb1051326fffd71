//! What came back as bytes, and how it ended.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode, header::CONTENT_TYPE};

#[derive(Debug, Clone, Default)]
pub(crate) struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub trailers: HeaderMap,
    /// Without its `Content-Encoding`. Empty for a stream, whose bytes are in its frames.
    pub body: Bytes,
}

impl Response {
    /// The headers and the trailers together, for assertions and reports.
    pub(crate) fn headers_and_trailers(&self) -> HeaderMap {
        let mut all = self.headers.clone();
        all.extend(self.trailers.clone());
        all
    }
}

use super::Trouble;

/// One event of a stream. It is decoded when read, so a long stream costs only its bytes.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub at: Duration,
    pub data: Bytes,
    /// The SSE `event` field.
    pub name: Option<String>,
    /// The SSE `id` field.
    pub id: Option<String>,
}

/// How an exchange ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum End {
    /// The agent finished its reply or closed its stream.
    Complete,
    /// The kit hung up because it had seen enough.
    Dropped,
    /// The kit stopped waiting for something that was due.
    Abandoned,
    /// A limit of the run, or what earlier calls have shown, kept the request back.
    NotSent(Trouble),
    TimedOut(Duration),
    NoConnection(String),
    /// The server had too many HTTP/2 streams open, and did not look at this one.
    NoStream,
    Cut(String),
    /// The reply passed one of the kit's limits.
    OverLimit(String),
}

impl End {
    /// Whether it is how a call to a dead agent ends.
    pub(crate) fn is_silence(&self) -> bool {
        matches!(
            self,
            Self::NoConnection(_) | Self::Cut(_) | Self::TimedOut(_)
        )
    }
}

/// The media type among some headers, in lower case and without parameters, or `none`.
pub(crate) fn media_type(headers: Option<&HeaderMap>) -> String {
    let value = headers.and_then(|it| it.get(CONTENT_TYPE));
    let value = value.map_or("none".into(), |it| String::from_utf8_lossy(it.as_bytes()));
    value
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}
