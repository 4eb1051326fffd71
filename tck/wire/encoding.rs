//! What can be done with a document before it is decoded for good.

use bytes::Bytes;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor};

use super::{abridge, grpc, weight};
use crate::{Binding, exchange::Subject, json};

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

    /// How many parsed forms of a document there are for a moment. Protobuf is decoded, and then
    /// turned into JSON.
    pub(crate) fn stages(&self) -> usize {
        if matches!(self, Self::Protobuf(_)) {
            2
        } else {
            1
        }
    }

    /// The document after as much abridging as needs no parsing. It must have been weighed.
    pub(crate) fn compact(&self, document: Bytes) -> Bytes {
        match self {
            Self::Protobuf(message) => abridge::join_encoded_texts(message, &document).into(),
            _ => document,
        }
    }

    /// The document with its very large content shortened, if it is readable and has any.
    pub(crate) fn abridge(&self, document: &Bytes) -> Option<Bytes> {
        let shortened = |mut value| abridge::abridge(&mut value).then_some(value);
        match self {
            Self::Json => Some(shortened(json::parse(document).ok()?)?.to_string().into()),
            Self::Protobuf(message) => {
                let value = shortened(grpc::to_json(message.clone(), document).ok()?)?;
                Some(
                    DynamicMessage::deserialize(message.clone(), value)
                        .ok()?
                        .encode_to_vec()
                        .into(),
                )
            }
            Self::Opaque => None,
        }
    }
}
