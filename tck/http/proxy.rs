//! The HTTP proxy that the environment names.

use a2a_tck_schemas::Binding;
use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

use crate::protocol::host;

/// A proxy cannot reach this machine's loopback, and does not carry gRPC in plaintext.
pub(super) fn is_bypassed(binding: Binding, url: &Url) -> bool {
    let is_plain_grpc = binding == Binding::Grpc && url.scheme() != "https";
    host::is_local(url) || host::is_unspecified(url) || is_plain_grpc
}

/// The proxy that a request goes through, without its credentials.
pub(super) fn used_for(binding: Binding, url: &Url) -> Option<String> {
    if is_bypassed(binding, url) {
        return None;
    }
    let proxy = Matcher::from_system().intercept(&url.as_str().parse().ok()?)?;
    Some(proxy.uri().authority()?.to_string())
}
