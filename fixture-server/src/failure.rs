//! An error on its way to a client, in the terms of all three bindings.

use std::{collections::BTreeMap, fmt::Display, ops::Deref};

use a2a_tck_schemas::{ERROR_DOMAIN, ERROR_INFO_TYPE, ErrorKind, GrpcCode};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// JSON-RPC defines no code for an HTTP error such as 401, so these use the first free one.
const SERVER_ERROR: i64 = -32000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Failure(Box<Fields>);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fields {
    /// Absent for a refusal that HTTP names and A2A does not, such as 401.
    pub kind: Option<ErrorKind>,
    #[serde(default)]
    pub message: String,
    /// The JSON-RPC code.
    pub code: i64,
    /// The HTTP status.
    pub status: u16,
    /// The gRPC status, by name.
    pub grpc_status: String,
    pub reason: Option<String>,
    pub domain: Option<String>,
    /// The request field at fault.
    pub field: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// What is sent with the HTTP status in place of the binding's error, as a gateway would.
    pub body: Option<String>,
}

impl Failure {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Fields {
            kind: Some(kind),
            message: clip(message),
            code: kind.jsonrpc_code(),
            status: kind.http_status(),
            grpc_status: kind.grpc_code().to_string(),
            reason: kind.reason().map(str::to_owned),
            domain: kind.reason().map(|_| ERROR_DOMAIN.to_owned()),
            field: None,
            headers: BTreeMap::new(),
            body: None,
        }))
    }

    /// A refusal that shows as its HTTP status on JSON-RPC too.
    pub(crate) fn http(status: StatusCode, message: impl Display) -> Self {
        let grpc_code = match status.as_u16() {
            401 => GrpcCode::Unauthenticated,
            403 => GrpcCode::PermissionDenied,
            404 => GrpcCode::NotFound,
            405 | 501 => GrpcCode::Unimplemented,
            408 | 504 => GrpcCode::DeadlineExceeded,
            409 => GrpcCode::Aborted,
            413 | 429 => GrpcCode::ResourceExhausted,
            502 | 503 => GrpcCode::Unavailable,
            500.. => GrpcCode::Internal,
            _ => GrpcCode::InvalidArgument,
        };
        let mut failure = Self::new(ErrorKind::Internal, message);
        failure.0.kind = None;
        failure.0.code = SERVER_ERROR;
        failure.0.status = status.as_u16();
        failure.0.grpc_status = grpc_code.to_string();
        failure
    }

    pub(crate) fn invalid(field: &str, problem: impl Display) -> Self {
        let mut failure = Self::new(ErrorKind::InvalidParams, format_args!("{field}: {problem}"));
        failure.0.field = Some(clip(field));
        failure
    }

    pub(crate) fn missing(field: &str) -> Self {
        Self::invalid(field, "this field is required")
    }

    /// For calls that are cut short because their agent or their task is gone.
    pub(crate) fn abandoned() -> Self {
        let message = "the agent was reset or stopped before the task ended";
        Self::http(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub(crate) fn with_header(mut self, name: &str, value: impl Display) -> Self {
        self.0.headers.insert(name.to_owned(), value.to_string());
        self
    }

    pub(crate) fn with_body(mut self, body: Option<String>) -> Self {
        self.0.body = body;
        self
    }

    pub(crate) fn with_reason(mut self, reason: &str) -> Self {
        self.0.reason = Some(reason.to_owned());
        self
    }

    pub(crate) fn http_status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    /// The error's name, or else its gRPC status.
    pub(crate) fn name(&self) -> &str {
        self.kind.map_or(&self.grpc_status, |kind| kind.into())
    }

    /// The `google.rpc` details in their JSON form.
    pub(crate) fn details(&self) -> Vec<Value> {
        let info = self.reason.as_ref().map(
            |reason| json!({ "@type": ERROR_INFO_TYPE, "reason": reason, "domain": self.domain }),
        );
        let violation = self.field.as_ref().map(|field| {
            json!({
                "@type": "type.googleapis.com/google.rpc.BadRequest",
                "fieldViolations": [{ "field": field, "description": self.message }],
            })
        });
        info.into_iter().chain(violation).collect()
    }
}

impl Deref for Failure {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.0
    }
}

/// Messages quote the client's input, and gRPC has to fit them into a header.
fn clip(message: impl Display) -> String {
    const LONGEST: usize = 600;
    let message = message.to_string();
    if message.len() <= LONGEST {
        return message;
    }
    format!("{}...", &message[..message.floor_char_boundary(LONGEST)])
}
