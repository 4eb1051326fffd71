//! The paths that the fixture serves.

/// The JSON-RPC endpoint, under an agent's path.
pub(crate) const JSONRPC: &str = "/jsonrpc";
/// The base of the HTTP+JSON routes, under an agent's path.
pub(crate) const REST: &str = "/rest";
/// The key that signs the card, under an agent's path.
pub(crate) const KEYS: &str = "/.well-known/jwks.json";
/// The token endpoint, under an agent's path.
pub(crate) const TOKEN: &str = "/oauth/token";
/// The authorization server's metadata, under an agent's path or, as RFC 8414 has it, before it.
pub(crate) const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
/// The same metadata where OpenID Connect looks, under an agent's path.
pub(crate) const OPENID_METADATA: &str = "/.well-known/openid-configuration";
/// The control API.
pub(crate) const CONTROL: &str = "/_control";
