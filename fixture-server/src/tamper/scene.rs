//! The scene: what is known at one stage of a call, as JSON that edits select and change.
//!
//! | Member | Stages | Holds |
//! |---|---|---|
//! | `binding`, `operation`, `caller` | all | Names, or null |
//! | `params` | all | The request message |
//! | `headers` | all | The request's headers, in lower case |
//! | `http` | all but webhook | `method`, `path` under the agent's, `query`, `body` |
//! | `visit` | all but webhook | How often this operation has been called on this task, from 1 |
//! | `error` | error, response | The [facts](crate::failure::Facts) of the error |
//! | `body` | all but request and error | What is about to be sent |
//! | `index`, `final` | event, frame, webhook | Its number from 1; whether it ends the task |
//! | `first` | event, frame, webhook | The first event, as it was before any edit |
//! | `status` | response | The HTTP status |
//! | `outHeaders` | response, webhook | The headers that are about to be sent |
//!
//! Changes to `http`, `headers`, `params` and `operation` take effect at the request stage, and at
//! the error stage with `retry`.

use std::ops::{Index, IndexMut};

use bytes::Bytes;
use http::HeaderMap;
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use crate::{
    binding::{Arrival, Route, header_map, to_json},
    bulk,
    call::{Call, Params},
    journal::join_headers,
    setup::Setup,
};

/// The variables of an edit's templates: the scene's members, and the node that is being changed.
pub(super) const VARIABLES: &[&str] = &[
    "binding",
    "operation",
    "caller",
    "params",
    "headers",
    "http",
    "visit",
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
pub(super) struct Scene(Value);

impl Scene {
    pub(super) fn of_call(call: &Call, setup: &Setup) -> Self {
        Self(json!([{
            "binding": call.binding,
            "operation": call.operation.as_ref().ok(),
            "caller": setup.security.identify(&call.parameters).map(|it| &it.name),
            "params": call.params_as_json(),
            "headers": headers_to_json(&call.parameters.headers),
        }]))
    }

    pub(super) fn of_request(arrival: &Arrival, route: &Route, setup: &Setup) -> Self {
        let mut scene = match route.call() {
            Some(call) => Self::of_call(call, setup),
            None => {
                let headers = headers_to_json(&arrival.headers);
                Self(json!([{ "binding": route.binding(), "headers": headers }]))
            }
        };
        let path = arrival.uri.path();
        let body = arrival
            .body
            .as_deref()
            .ok()
            .filter(|_| !arrival.on_grpc_port);
        scene["http"] = json!({
            "method": arrival.method.as_str(),
            "path": path.strip_prefix(&setup.site.path).unwrap_or(path),
            "query": arrival.uri.query().unwrap_or_default(),
            "body": body.map(body_to_json),
        });
        scene
    }

    /// The route of the request as edits have left it. They started from the scene `before`.
    pub(super) fn route(&self, before: &Self, arrival: &mut Arrival, setup: &Setup) -> Route {
        let changed = |key: &str| Some(&self[key]).filter(|it| **it != before[key]);
        if let Some(headers) = changed("headers") {
            arrival.headers = headers_from_json(headers);
        }
        if let Some(http) = changed("http") {
            let text = |key: &str| http[key].as_str().unwrap_or_default();
            let mount = if arrival.on_grpc_port {
                ""
            } else {
                &setup.site.path
            };
            arrival.method = text("method").parse().unwrap_or_default();
            arrival.uri = format!("{mount}{}?{}", text("path"), text("query"))
                .parse()
                .unwrap_or_default();
            if http["body"] != before["http"]["body"] {
                arrival.body = Ok(body_from_json(&http["body"]));
            }
        }
        let mut route = Route::of(arrival.clone(), setup);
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

    pub(super) fn passes(&self, filter: &JsonPath) -> bool {
        !filter.query(&self.0).is_empty()
    }

    pub(super) fn json(&mut self) -> &mut Value {
        &mut self.0[0]
    }

    pub(super) fn weight(&self) -> usize {
        bulk::of_json(&self.0)
    }
}

impl Index<&str> for Scene {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.0[0][key]
    }
}

impl IndexMut<&str> for Scene {
    fn index_mut(&mut self, key: &str) -> &mut Value {
        &mut self.0[0][key]
    }
}

pub(super) fn headers_to_json(headers: &HeaderMap) -> Value {
    let pairs = headers.iter().map(|(name, value)| {
        (
            name.to_string(),
            String::from_utf8_lossy(value.as_bytes()).into_owned(),
        )
    });
    json!(join_headers(&pairs.collect::<Vec<_>>()))
}

pub(super) fn headers_from_json(headers: &Value) -> HeaderMap {
    let members = headers.as_object().into_iter().flatten();
    header_map(members.map(|(name, value)| (name, body_from_json(value))))
}

pub(super) fn body_to_json(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

pub(super) fn body_from_json(body: &Value) -> Bytes {
    body.as_str()
        .map_or_else(|| to_json(body), |text| text.into())
        .into()
}
