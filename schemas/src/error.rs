//! The error table (5.4, 9.5).

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, FromRepr, IntoStaticStr, VariantArray};

/// The `domain` of an A2A error's `ErrorInfo`.
pub const ERROR_DOMAIN: &str = "a2a-protocol.org";

/// The `@type` of an `ErrorInfo` detail.
pub const ERROR_INFO_TYPE: &str = "type.googleapis.com/google.rpc.ErrorInfo";

/// An error that the specification names: the nine of A2A, then the five of JSON-RPC.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
pub enum ErrorKind {
    /// No such task exists for this caller.
    TaskNotFound,
    /// The task is in a state that cannot be canceled.
    TaskNotCancelable,
    /// The agent offers no webhooks.
    PushNotificationNotSupported,
    /// The agent does not do this, or not to a task in this state.
    UnsupportedOperation,
    /// The agent does not take this media type.
    ContentTypeNotSupported,
    /// The agent's own answer did not fit the protocol.
    InvalidAgentResponse,
    /// The card offers an extended card, and there is none.
    ExtendedAgentCardNotConfigured,
    /// The client did not declare a required extension.
    ExtensionSupportRequired,
    /// The agent does not speak the version that was asked for.
    VersionNotSupported,
    /// The body is not JSON.
    JsonParse,
    /// The body is not a request.
    InvalidRequest,
    /// There is no such operation.
    MethodNotFound,
    /// The request message is not valid.
    InvalidParams,
    /// The agent has failed.
    Internal,
}

/// A gRPC status code. It displays as its canonical name, such as `NOT_FOUND`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, FromRepr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[repr(i32)]
#[expect(missing_docs, reason = "these are gRPC's own names")]
pub enum GrpcCode {
    Ok,
    Cancelled,
    Unknown,
    InvalidArgument,
    DeadlineExceeded,
    NotFound,
    AlreadyExists,
    PermissionDenied,
    ResourceExhausted,
    FailedPrecondition,
    Aborted,
    OutOfRange,
    Unimplemented,
    Internal,
    Unavailable,
    DataLoss,
    Unauthenticated,
}

impl ErrorKind {
    /// Every error.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The JSON-RPC code, the gRPC status and the HTTP status.
    const fn row(self) -> (i64, GrpcCode, u16) {
        use GrpcCode::{FailedPrecondition, InvalidArgument, NotFound, Unimplemented};
        match self {
            Self::TaskNotFound => (-32001, NotFound, 404),
            Self::TaskNotCancelable => (-32002, FailedPrecondition, 400),
            Self::PushNotificationNotSupported => (-32003, FailedPrecondition, 400),
            Self::UnsupportedOperation => (-32004, FailedPrecondition, 400),
            Self::ContentTypeNotSupported => (-32005, InvalidArgument, 400),
            Self::InvalidAgentResponse => (-32006, GrpcCode::Internal, 500),
            Self::ExtendedAgentCardNotConfigured => (-32007, FailedPrecondition, 400),
            Self::ExtensionSupportRequired => (-32008, FailedPrecondition, 400),
            Self::VersionNotSupported => (-32009, FailedPrecondition, 400),
            Self::JsonParse => (-32700, InvalidArgument, 400),
            Self::InvalidRequest => (-32600, InvalidArgument, 400),
            Self::MethodNotFound => (-32601, Unimplemented, 404),
            Self::InvalidParams => (-32602, InvalidArgument, 400),
            Self::Internal => (-32603, GrpcCode::Internal, 500),
        }
    }

    /// The JSON-RPC `error.code`.
    pub const fn jsonrpc_code(self) -> i64 {
        self.row().0
    }

    /// The gRPC status.
    pub const fn grpc_code(self) -> GrpcCode {
        self.row().1
    }

    /// The HTTP+JSON status.
    pub const fn http_status(self) -> u16 {
        self.row().2
    }

    /// The `ErrorInfo.reason`. Only the nine A2A errors have one.
    pub const fn reason(self) -> Option<&'static str> {
        Some(match self {
            Self::TaskNotFound => "TASK_NOT_FOUND",
            Self::TaskNotCancelable => "TASK_NOT_CANCELABLE",
            Self::PushNotificationNotSupported => "PUSH_NOTIFICATION_NOT_SUPPORTED",
            Self::UnsupportedOperation => "UNSUPPORTED_OPERATION",
            Self::ContentTypeNotSupported => "CONTENT_TYPE_NOT_SUPPORTED",
            Self::InvalidAgentResponse => "INVALID_AGENT_RESPONSE",
            Self::ExtendedAgentCardNotConfigured => "EXTENDED_AGENT_CARD_NOT_CONFIGURED",
            Self::ExtensionSupportRequired => "EXTENSION_SUPPORT_REQUIRED",
            Self::VersionNotSupported => "VERSION_NOT_SUPPORTED",
            _ => return None,
        })
    }

    /// The HTTP status that release 1.0.0 gave this error, where 1.0.1 changed it.
    pub const fn http_status_in_1_0_0(self) -> Option<u16> {
        match self {
            Self::TaskNotCancelable => Some(409),
            Self::ContentTypeNotSupported => Some(415),
            Self::InvalidAgentResponse => Some(502),
            _ => None,
        }
    }

    /// The gRPC status that release 1.0.0 gave this error, where 1.0.1 changed it.
    pub const fn grpc_code_in_1_0_0(self) -> Option<GrpcCode> {
        match self {
            Self::PushNotificationNotSupported
            | Self::UnsupportedOperation
            | Self::VersionNotSupported => Some(GrpcCode::Unimplemented),
            _ => None,
        }
    }

    /// The error with this JSON-RPC code.
    pub fn from_jsonrpc_code(code: i64) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|it| it.jsonrpc_code() == code)
    }

    /// The A2A error with this `ErrorInfo.reason`.
    pub fn from_reason(reason: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|it| it.reason() == Some(reason))
    }
}
