//! The agent card: a script's fields, completed with what is really mounted.

use std::{
    hash::{DefaultHasher, Hasher},
    time::{Duration, SystemTime},
};

use a2a_tck_schemas::{media_type, model::AgentCard, protojson};
use bytes::Bytes;
use http::{
    HeaderValue, Response, StatusCode,
    header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED},
};
use serde_json::{Value, json};

use crate::{
    binding::labelled,
    call::ServiceParameters,
    credentials::API_KEY_HEADER,
    script::{CardFields, Script},
    store::LOGICAL_START,
};

/// The card of these scripts, each over the ones before it. It has no interfaces yet.
pub(crate) fn public(layers: &[&Script]) -> AgentCard {
    let has_extended = layers.iter().any(|it| it.extended_card.is_some());
    let modes = ["text/plain", media_type::JSON];
    let mut card = json!({
        "name": "Mock agent",
        "description": "A scripted agent for tests.",
        "version": "1.0.0",
        "capabilities": {
            "streaming": true,
            "pushNotifications": true,
            "extendedAgentCard": has_extended,
        },
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": [{
            "id": "script",
            "name": "Script",
            "description": "Follows its script.",
            "tags": ["testing"],
        }],
    });
    layers
        .iter()
        .for_each(|layer| overlay(&mut card, &layer.card));
    let has_callers = has_extended || layers.iter().any(|it| it.callers.is_some());
    if has_callers && card["securitySchemes"].is_null() {
        card["securitySchemes"] = json!({
            "bearer": { "httpAuthSecurityScheme": { "scheme": "Bearer" } },
            "apiKey": { "apiKeySecurityScheme": { "location": "header", "name": API_KEY_HEADER } },
        });
    }
    typed(&card)
}

pub(crate) fn extended(public: &AgentCard, layers: &[&Script]) -> AgentCard {
    let mut card = json!(public);
    let differences = layers.iter().filter_map(|it| it.extended_card.as_ref());
    differences.for_each(|fields| overlay(&mut card, fields));
    typed(&card)
}

/// A field replaces the one below it, except that the members of objects add up.
fn overlay(card: &mut Value, fields: &CardFields) {
    for (key, field) in fields {
        match (&mut card[key], field.value.clone()) {
            (Value::Object(below), Value::Object(above)) => below.extend(above),
            (below, above) => *below = above,
        }
    }
}

fn typed(card: &Value) -> AgentCard {
    protojson::from_value(card).expect("each field was checked when its script was read")
}

/// The card as HTTP serves it, with its cache validators (8.6).
pub(crate) struct Published {
    body: Bytes,
    etag: String,
    modified: String,
}

impl Published {
    /// `revision` counts the reloads of the script.
    pub(crate) fn new(card: &impl serde::Serialize, revision: u64) -> Self {
        let body = crate::binding::to_json(card);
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
        let mut response = labelled(StatusCode::OK, media_type::JSON, self.body.clone());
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
