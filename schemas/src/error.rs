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
    TaskNotFound,
    TaskNotCancelable,
    PushNotificationNotSupported,
    UnsupportedOperation,
    ContentTypeNotSupported,
    InvalidAgentResponse,
    ExtendedAgentCardNotConfigured,
    ExtensionSupportRequired,
    VersionNotSupported,
    JsonParse,
    InvalidRequest,
    MethodNotFound,
    InvalidParams,
    Internal,
}

/// A gRPC status code. It displays as its canonical name, such as `NOT_FOUND`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, FromRepr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[repr(i32)]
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

struct Row(i64, GrpcCode, u16, Option<&'static str>);

impl ErrorKind {
    /// Every error.
    pub const ALL: &[Self] = Self::VARIANTS;

    #[rustfmt::skip]
    const fn row(self) -> Row {
        use GrpcCode::{FailedPrecondition, InvalidArgument, NotFound, Unimplemented};
        match self {
            Self::TaskNotFound => Row(-32001, NotFound, 404, Some("TASK_NOT_FOUND")),
            Self::TaskNotCancelable => Row(-32002, FailedPrecondition, 400, Some("TASK_NOT_CANCELABLE")),
            Self::PushNotificationNotSupported => Row(-32003, FailedPrecondition, 400, Some("PUSH_NOTIFICATION_NOT_SUPPORTED")),
            Self::UnsupportedOperation => Row(-32004, FailedPrecondition, 400, Some("UNSUPPORTED_OPERATION")),
            Self::ContentTypeNotSupported => Row(-32005, InvalidArgument, 400, Some("CONTENT_TYPE_NOT_SUPPORTED")),
            Self::InvalidAgentResponse => Row(-32006, GrpcCode::Internal, 500, Some("INVALID_AGENT_RESPONSE")),
            Self::ExtendedAgentCardNotConfigured => Row(-32007, FailedPrecondition, 400, Some("EXTENDED_AGENT_CARD_NOT_CONFIGURED")),
            Self::ExtensionSupportRequired => Row(-32008, FailedPrecondition, 400, Some("EXTENSION_SUPPORT_REQUIRED")),
            Self::VersionNotSupported => Row(-32009, FailedPrecondition, 400, Some("VERSION_NOT_SUPPORTED")),
            Self::JsonParse => Row(-32700, InvalidArgument, 400, None),
            Self::InvalidRequest => Row(-32600, InvalidArgument, 400, None),
            Self::MethodNotFound => Row(-32601, Unimplemented, 404, None),
            Self::InvalidParams => Row(-32602, InvalidArgument, 400, None),
            Self::Internal => Row(-32603, GrpcCode::Internal, 500, None),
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
        self.row().3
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
