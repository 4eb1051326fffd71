//! Where and to whom a fixture is open.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use tokio_rustls::TlsAcceptor;
use url::Url;

use super::Guard;

pub(crate) struct Network {
    pub address: SocketAddr,
    pub public_url: Option<Url>,
    pub tls: Option<TlsAcceptor>,
    pub guard: Guard,
}

impl Network {
    /// The base of every URL that the fixture hands out, and its host. `port` is the bound one.
    pub(super) fn public_base(&self, port: u16) -> (String, String) {
        if let Some(url) = &self.public_url {
            let (base, host) = (url.as_str().trim_end_matches('/'), url.host_str());
            return (base.to_owned(), host.unwrap_or_default().to_owned());
        }
        // An address such as 0.0.0.0 can be listened on, and must not stand in a card.
        let host = match self.address.ip() {
            IpAddr::V4(it) if it.is_unspecified() => Ipv4Addr::LOCALHOST.to_string(),
            IpAddr::V6(it) if it.is_unspecified() => "[::1]".to_owned(),
            IpAddr::V4(it) => it.to_string(),
            IpAddr::V6(it) => format!("[{it}]"),
        };
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        (format!("{scheme}://{host}:{port}"), host)
    }
}
