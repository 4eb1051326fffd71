//! The paths that the fixture serves.

/// The JSON-RPC endpoint, under an agent's path.
pub(crate) const JSONRPC: &str = "/jsonrpc";
/// The base of the HTTP+JSON routes, under an agent's path.
pub(crate) const REST: &str = "/rest";
/// The key that signs the card, under an agent's path.
pub(crate) const KEYS: &str = "/.well-known/jwks.json";
/// The control API.
pub(crate) const CONTROL: &str = "/_control";
