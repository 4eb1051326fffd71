//! The three protocol bindings, and the names that they use on the wire.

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
    #[serde(alias = "JSONRPC")]
    JsonRpc,
    /// HTTP+JSON.
    #[serde(alias = "REST", alias = "HTTP+JSON")]
    Rest,
    /// gRPC.
    #[serde(alias = "GRPC", alias = "gRPC")]
    Grpc,
}

impl Binding {
    /// The three standard bindings, without the card.
    pub const PROTOCOLS: &[Self] = &[Self::JsonRpc, Self::Rest, Self::Grpc];

    /// The value of `protocolBinding` in a card. The card itself has none.
    pub const fn card_name(self) -> Option<&'static str> {
        match self {
            Self::Card => None,
            Self::JsonRpc => Some("JSONRPC"),
            Self::Rest => Some("HTTP+JSON"),
            Self::Grpc => Some("GRPC"),
        }
    }

    /// The binding that a card names, if it is a standard one.
    pub fn from_card_name(name: &str) -> Option<Self> {
        let mut all = Self::PROTOCOLS.iter().copied();
        all.find(|binding| binding.card_name() == Some(name))
    }
}

/// Header and gRPC metadata names, in lower case.
pub mod header {
    /// The protocol version that a client speaks (3.6).
    pub const VERSION: &str = "a2a-version";
    /// The extensions that a client opts into (3.2.6).
    pub const EXTENSIONS: &str = "a2a-extensions";
}

/// Media types of bodies.
pub mod media_type {
    /// JSON-RPC and the card.
    pub const JSON: &str = "application/json";
    /// HTTP+JSON and webhooks.
    pub const A2A_JSON: &str = "application/a2a+json";
    /// Problem details (RFC 9457), which some HTTP+JSON agents use for errors.
    pub const PROBLEM_JSON: &str = "application/problem+json";
    /// Streams on both HTTP bindings.
    pub const EVENT_STREAM: &str = "text/event-stream";
    /// gRPC.
    pub const GRPC: &str = "application/grpc";
}
