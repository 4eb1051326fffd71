//! What can be done with a document before it is decoded for good.

use bytes::Bytes;
use prost_reflect::MessageDescriptor;

use super::{abridge, weight};
use crate::{Binding, traffic::Subject};

/// How a reply or an event is written.
pub(crate) enum Encoding {
    Json,
    Protobuf(MessageDescriptor),
    /// Bytes that the kit does not decode.
    Opaque,
}

impl Encoding {
    pub(crate) fn of(binding: Binding, subject: Subject) -> Self {
        match (binding, subject) {
            (Binding::Grpc, Subject::Call(operation)) => Self::Protobuf(operation.response()),
            (Binding::Grpc, _) => Self::Opaque,
            _ => Self::Json,
        }
    }

    /// About how much memory a document would take once parsed, or why it cannot be parsed.
    pub(crate) fn weigh(&self, document: &[u8]) -> Result<usize, String> {
        match self {
            Self::Json => weight::of_json(document),
            Self::Protobuf(message) => weight::of_protobuf(message, document),
            Self::Opaque => Ok(0),
        }
    }

    /// The document with any very large content shortened. It must have been weighed.
    pub(crate) fn abridge(&self, document: Bytes) -> Bytes {
        match self {
            Self::Json => abridge::json(&document).map_or(document, Bytes::from),
            Self::Protobuf(message) => abridge::protobuf(message, &document, false).into(),
            Self::Opaque => document,
        }
    }
}
