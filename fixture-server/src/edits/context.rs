//! The context: what is known at one stage of a call, as JSON that edits select and change.
//!
//! | Member | Stages | Holds |
//! |---|---|---|
//! | `binding`, `version`, `operation`, `caller` | all | Names, or null |
//! | `oauth` | request, response | The endpoint of the authorization server, or null |
//! | `params` | all | The request message, in the shape of 1.0 |
//! | `headers` | all | The request's headers, in lower case |
//! | `http` | all but webhook and delivery | `method`, `path` under the agent's, `query`, `body` |
//! | `visit` | all but webhook and delivery | How often this operation has been called on this task or push config, from 1 |
//! | `load` | all but webhook and delivery | `calls` so far, `recentCalls` of the last 50 ms, and `isBusy` |
//! | `error` | error, response | The [fields](crate::failure::Fields) of the error |
//! | `body` | all but request and error | What is about to be sent |
//! | `index`, `final` | event, frame, webhook, delivery | Its number from 1; whether it ends the task |
//! | `first` | event, frame, webhook, delivery | The first event, as it was before any edit |
//! | `status` | response | The HTTP status |
//! | `outHeaders` | response, webhook, delivery | The headers that are about to be sent |
//!
//! Changes to `http`, `headers`, `params` and `operation` take effect at the request stage, and at
//! the error stage with `retry`.

use std::ops::{Index, IndexMut};

use bytes::Bytes;
use http::HeaderMap;
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use crate::{
    binding::{RawRequest, Route},
    call::{Call, Params},
    http_util::{header_map, header_pairs, join_headers, to_json},
    setup::Setup,
    size,
};

/// The variables of an edit's templates: the context's members, and the node that is being changed.
pub(crate) const VARIABLES: &[&str] = &[
    "binding",
    "version",
    "operation",
    "caller",
    "oauth",
    "params",
    "headers",
    "http",
    "visit",
    "load",
    "error",
    "body",
    "index",
    "final",
    "first",
    "status",
    "outHeaders",
    "value",
    "parent",
];

/// The object is the only item of an array, which is what a JSONPath filter needs.
#[derive(Clone)]
pub(crate) struct EditContext(Value);

impl EditContext {
    pub(crate) fn of_call(call: &Call, setup: &Setup) -> Self {
        Self(json!([{
            "binding": call.binding,
            "version": call.version,
            "operation": call.operation.as_ref().ok(),
            "caller": setup.security.identify(&call.parameters).map(|it| &it.name),
            "params": call.translated_params(),
            "headers": headers_to_json(&call.parameters.headers),
        }]))
    }

    pub(crate) fn of_request(raw: &RawRequest, route: &Route, setup: &Setup) -> Self {
        let mut context = match route.call() {
            Some(call) => Self::of_call(call, setup),
            None => {
                let headers = headers_to_json(&raw.headers);
                Self(
                    json!([{ "binding": route.binding(), "oauth": route.oauth(), "headers": headers }]),
                )
            }
        };
        if let Route::Card(parameters) = route {
            context["caller"] = json!(setup.security.identify(parameters).map(|it| &it.name));
        }
        let path = raw.uri.path();
        let body = if raw.on_grpc_port {
            None
        } else {
            raw.body.as_deref().ok()
        };
        context["http"] = json!({
            "method": raw.method.as_str(),
            "path": setup.mount.relative(path).unwrap_or(path),
            "query": raw.uri.query().unwrap_or_default(),
            "body": body.map(body_to_json),
        });
        context
    }

    /// The route of the request as edits have left it. They started from the context `before`.
    pub(crate) fn route(&self, before: &Self, raw: &mut RawRequest, setup: &Setup) -> Route {
        let changed = |key: &str| Some(&self[key]).filter(|it| **it != before[key]);
        if let Some(headers) = changed("headers") {
            raw.headers = headers_from_json(headers);
        }
        if let Some(http) = changed("http") {
            let text = |key: &str| http[key].as_str().unwrap_or_default();
            let mount = if raw.on_grpc_port {
                ""
            } else {
                &setup.mount.path
            };
            raw.method = text("method").parse().unwrap_or_default();
            raw.uri = format!("{mount}{}?{}", text("path"), text("query"))
                .parse()
                .unwrap_or_default();
            if http["body"] != before["http"]["body"] {
                raw.body = Ok(body_from_json(&http["body"]));
            }
        }
        let mut route = Route::of(raw.clone(), setup);
        if let Route::Call(_, call) = &mut route {
            if let Some(params) = changed("params") {
                call.params = Params::Value(params.clone());
            }
            if let Some(operation) = changed("operation").and_then(|it| it.as_str()?.parse().ok()) {
                call.operation = Ok(operation);
            }
        }
        route
    }

    pub(crate) fn passes(&self, filter: &JsonPath) -> bool {
        !filter.query(&self.0).is_empty()
    }

    pub(crate) fn json(&mut self) -> &mut Value {
        &mut self.0[0]
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        size::of_json(&self.0)
    }
}

impl Index<&str> for EditContext {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.0[0][key]
    }
}

impl IndexMut<&str> for EditContext {
    fn index_mut(&mut self, key: &str) -> &mut Value {
        &mut self.0[0][key]
    }
}

pub(crate) fn headers_to_json(headers: &HeaderMap) -> Value {
    json!(join_headers(&header_pairs(headers)))
}

pub(crate) fn headers_from_json(headers: &Value) -> HeaderMap {
    let members = headers.as_object().into_iter().flatten();
    header_map(members.map(|(name, value)| (name, body_from_json(value))))
}

pub(crate) fn body_to_json(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

pub(crate) fn body_from_json(body: &Value) -> Bytes {
    body.as_str()
        .map_or_else(|| to_json(body), |text| text.into())
        .into()
}
