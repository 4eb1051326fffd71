//! Serving the agent card.

use std::{
    hash::{DefaultHasher, Hasher},
    time::{Duration, SystemTime},
};

use a2a_tck_schemas::{Version, media_type};
use bytes::Bytes;
use http::{
    HeaderValue, Response, StatusCode,
    header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED},
};
use serde_json::{Value, json};

use crate::{
    call::ServiceParameters,
    clock::LOGICAL_START,
    http_util::{to_json, with_media_type},
    signature::Signer,
    v0_3,
};

/// Whose fields a card has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Of(Version),
    Both,
}

impl Form {
    /// A card of 1.0 that is not signed yet, in this form and with its signatures.
    pub(crate) fn write(self, card: Value, signer: Option<&Signer>) -> Value {
        let only_1_0 = (signer.is_some() && self != Self::Of(Version::V0_3)).then(|| card.clone());
        let mut written = match self {
            Self::Of(Version::V1_0) => card,
            Self::Of(Version::V0_3) => v0_3::card::alone(card),
            Self::Both => v0_3::card::beside(card),
        };
        if let Some(signer) = signer
            && written.is_object()
        {
            written["signatures"] = json!(signer.sign(&written, only_1_0));
        }
        written
    }
}

/// The card as HTTP serves it, with its cache validators (8.6).
pub(crate) struct Published {
    body: Bytes,
    etag: String,
    modified: String,
}

impl Published {
    /// `revision` counts the reloads of the script.
    pub(crate) fn new(card: &Value, revision: u64) -> Self {
        let body = to_json(card);
        let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(LOGICAL_START + revision);
        let mut hasher = DefaultHasher::new();
        hasher.write(&body);
        Self {
            etag: format!("\"{:016x}\"", hasher.finish()),
            modified: httpdate::fmt_http_date(modified),
            body: body.into(),
        }
    }

    pub(crate) fn respond(&self, request: &ServiceParameters) -> Response<Bytes> {
        let is_current = |tag: &str| tag == "*" || tag.trim_start_matches("W/") == self.etag;
        let unchanged = match request.header(IF_NONE_MATCH) {
            Some(_) => request.list(IF_NONE_MATCH, ',').any(is_current),
            None => request.header(IF_MODIFIED_SINCE) == Some(&self.modified),
        };
        let mut response = with_media_type(StatusCode::OK, media_type::JSON, self.body.clone());
        if unchanged {
            response = Response::default();
            *response.status_mut() = StatusCode::NOT_MODIFIED;
        }
        let validators = [
            (CACHE_CONTROL, "max-age=60"),
            (ETAG, &self.etag),
            (LAST_MODIFIED, &self.modified),
        ];
        for (name, value) in validators {
            response
                .headers_mut()
                .extend(HeaderValue::from_str(value).map(|it| (name, it)));
        }
        response
    }
}
