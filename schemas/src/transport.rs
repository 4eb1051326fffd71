//! The three protocol bindings, and the names that they use on the wire.

use strum::VariantArray;

/// A standard protocol binding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, VariantArray)]
pub enum Transport {
    /// JSON-RPC 2.0 over HTTP (section 9).
    JsonRpc,
    /// HTTP+JSON (section 11).
    Rest,
    /// gRPC (section 10).
    Grpc,
}

impl Transport {
    /// Every binding.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The value of `protocolBinding` in a card.
    pub const fn card_name(self) -> &'static str {
        match self {
            Self::JsonRpc => "JSONRPC",
            Self::Rest => "HTTP+JSON",
            Self::Grpc => "GRPC",
        }
    }

    /// The binding that a card names, if it is a standard one.
    pub fn from_card_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.card_name() == name)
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
