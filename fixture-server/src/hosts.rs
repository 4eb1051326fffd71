//! Host names, as they stand in URLs and in the `Host` header.

use std::net::IpAddr;

/// Hosts that the user has allowed. `*` allows all.
#[derive(Debug, Clone, Default)]
pub(crate) struct Hosts(pub Vec<String>);

impl Hosts {
    pub(crate) fn contains(&self, host: &str) -> bool {
        self.0
            .iter()
            .any(|it| it == "*" || bare(it).eq_ignore_ascii_case(bare(host)))
    }
}

pub(crate) fn address(host: &str) -> Option<IpAddr> {
    bare(host).parse().ok()
}

pub(crate) fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || address(host).is_some_and(|it| it.to_canonical().is_loopback())
}

fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}
