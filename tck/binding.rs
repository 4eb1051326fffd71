//! What a result is about: one of the protocol's bindings, or the card.

use a2a_tck_schemas::Transport;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// A protocol binding, or the card, which belongs to none.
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
    JsonSchema,
    Display,
    EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Binding {
    /// The agent card.
    Card,
    /// JSON-RPC 2.0 over HTTP.
    JsonRpc,
    /// HTTP+JSON.
    Rest,
    /// gRPC.
    Grpc,
}

impl From<Transport> for Binding {
    fn from(transport: Transport) -> Self {
        match transport {
            Transport::JsonRpc => Self::JsonRpc,
            Transport::Rest => Self::Rest,
            Transport::Grpc => Self::Grpc,
        }
    }
}
