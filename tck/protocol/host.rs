//! Addresses, and what their text tells of their hosts.

use std::net::IpAddr;

use url::{Host, Url};

use crate::Binding;

/// An interface's address as a URL. gRPC also goes by `host:port`, and has no path.
pub(crate) fn parse_address(binding: Binding, address: &str, target: &Url) -> Option<Url> {
    let is_http = |url: &Url| matches!(url.scheme(), "http" | "https") && url.has_host();
    if binding != Binding::Grpc {
        return Url::parse(address).ok().filter(is_http);
    }
    let (scheme, authority) = match address.split_once("://") {
        Some((scheme @ ("http" | "https"), rest)) => (scheme, rest),
        Some(("grpcs", rest)) => ("https", rest),
        Some(("grpc", rest)) => ("", rest.trim_start_matches('/')),
        // What stands before a slash is the name server.
        Some(("dns", rest)) => ("", rest.trim_end_matches('/').rsplit('/').next()?),
        Some(_) => return None,
        None if address.starts_with('/') => return None,
        None => ("", without_resolver(address)),
    };
    let has_plain_port = Url::parse(&format!("https://{authority}"))
        .ok()?
        .port()
        .is_some();
    let implied = if has_plain_port {
        target.scheme()
    } else {
        "https"
    };
    let mut url = Url::parse(&format!(
        "{}://{authority}",
        if scheme.is_empty() { implied } else { scheme }
    ))
    .ok()?;
    url.set_path("");
    Some(url)
}

/// gRPC may name its resolver before `host:port`. `dns:50051` is a host of that name.
fn without_resolver(address: &str) -> &str {
    match address.split_once(':') {
        Some(("dns" | "ipv4" | "ipv6", rest)) if rest.parse::<u16>().is_err() => rest,
        _ => address,
    }
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

/// Whether a URL is on loopback, under any of its names.
pub(crate) fn is_local(url: &Url) -> bool {
    let by_name = url
        .domain()
        .is_some_and(|name| name == "localhost" || name.ends_with(".localhost"));
    by_name || ip_address(url).is_some_and(|it| it.is_loopback())
}

/// Whether a URL has an address to listen on, such as `0.0.0.0`, and not one to dial.
pub(crate) fn is_unspecified(url: &Url) -> bool {
    ip_address(url).is_some_and(|it| it.is_unspecified())
}

/// Whether a URL is out of the public internet's reach, as far as its text tells.
pub(crate) fn is_private(url: &Url) -> bool {
    const INNER: [&str; 5] = [".internal", ".local", ".svc", ".lan", ".test"];
    is_local(url)
        || match ip_address(url) {
            Some(IpAddr::V4(it)) => it.is_private() || it.is_link_local() || it.is_unspecified(),
            Some(IpAddr::V6(it)) => {
                it.is_unique_local() || it.is_unicast_link_local() || it.is_unspecified()
            }
            None => url.domain().is_some_and(|name| {
                !name.contains('.') || INNER.iter().any(|end| name.ends_with(end))
            }),
        }
}

/// Whether sending to a URL would drop the encryption that the user asked for.
pub(crate) fn is_downgrade(url: &Url, target: &Url) -> bool {
    target.scheme() == "https" && url.scheme() != "https"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grpc_addresses_take_every_usual_form() {
        for (target, address, dialled) in [
            (
                "http://localhost",
                "127.0.0.1:9001",
                Some("http://127.0.0.1:9001/"),
            ),
            (
                "https://a.example",
                "a.example:9001",
                Some("https://a.example:9001/"),
            ),
            (
                "http://a.example",
                "a.example:443",
                Some("https://a.example/"),
            ),
            (
                "http://localhost",
                "dns:///[::1]:9001",
                Some("http://[::1]:9001/"),
            ),
            (
                "https://a.example",
                "http://a.example:1/a2a",
                Some("http://a.example:1/"),
            ),
            ("http://a", "dns:a:9001", Some("http://a:9001/")),
            ("http://a", "dns:9001", Some("http://dns:9001/")),
            ("http://a", "dns://10.0.0.1/a:9001", Some("http://a:9001/")),
            ("http://a", "ipv6:[::1]:9001", Some("http://[::1]:9001/")),
            ("http://localhost", "/grpc", None),
            ("http://localhost", "", None),
        ] {
            let url = parse_address(Binding::Grpc, address, &target.parse().unwrap());
            assert_eq!(url.as_ref().map(Url::as_str), dialled, "{address}");
        }
    }
}
