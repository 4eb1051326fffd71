//! The control API's errors, which are all `{ "error": "what is wrong, and the fix" }`.

use std::fmt::Display;

use axum::{
    Json,
    extract::rejection::QueryRejection,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use serde_json::json;

use crate::{Error, failure::Failure, http_util::header_map};

pub(super) struct Refusal(StatusCode, String);

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Display) -> Self {
        Self(status, message.to_string())
    }

    pub(super) fn bad(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Script(_) | Error::Setting(_) => StatusCode::BAD_REQUEST,
            Error::Unknown { .. } => StatusCode::NOT_FOUND,
            Error::TooManyAgents(_) => StatusCode::TOO_MANY_REQUESTS,
            Error::Listen { .. } => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error)
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::bad(rejection.body_text())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

/// The answer to a request that the server refused before it reached a route.
pub(crate) fn refuse(failure: &Failure) -> Response {
    let refusal = Refusal::new(failure.http_status(), &failure.message);
    (header_map(&failure.headers), refusal).into_response()
}
