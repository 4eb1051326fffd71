//! Which interface a request went to. The agent's server may serve much else besides.

use a2a_tck_schemas::{Version, header, media_type};
use http::Method;
use url::Url;

use super::{card, routes::is_same_server};
use crate::{
    Binding, Settings,
    protocol::{
        card::{Card, major_minor},
        host::parse_address,
        json,
        task::field,
    },
    runner::discover::Agent,
    traffic::{Request, dialect::lift},
};

/// The interfaces of an agent, at the addresses that are dialled.
pub(super) struct Interfaces {
    card_1_0: Card,
    card_0_3: Card,
    all: Vec<Interface>,
}

struct Interface {
    binding: Binding,
    url: Url,
    is_before_1_0: bool,
}

/// What a request is.
pub(super) enum Destination<'i> {
    /// A call to the interface with this binding and URL.
    Interface(Binding, &'i Url),
    /// It looks like a call on this binding, and went to no interface of the card.
    Stray(Binding),
    /// A call in A2A 0.3 on HTTP+JSON or gRPC, for which the kit has no rules.
    Unsupported,
    /// No A2A call: the card, a file, a token, a health check.
    Other,
}

impl Interfaces {
    pub(super) fn new(agent: &Agent, settings: &Settings) -> Self {
        let dialled = |mut card| {
            let chosen = |binding: Option<Binding>, _: &str| settings.interface_urls.get(&binding?);
            card::change_addresses(&mut card, |binding, url| chosen(binding, url).cloned());
            Card(card.into())
        };
        let card_1_0 = dialled((*agent.card.0).clone());
        let card_0_3 = match agent.card_for(Version::V0_3).wire() {
            wire if wire.get("url").is_some() => dialled(lift::card_with_all_interfaces(wire)),
            _ => card_1_0.clone(),
        };
        let interface = |entry| {
            let binding = Binding::from_card_name(field(entry, "protocolBinding")?)?;
            Some(Interface {
                binding,
                url: parse_address(binding, field(entry, "url")?, &settings.target)?,
                is_before_1_0: major_minor(entry).starts_with("0."),
            })
        };
        let entries = card_1_0.interfaces().iter().chain(card_0_3.interfaces());
        Self {
            all: entries.filter_map(interface).collect(),
            card_1_0,
            card_0_3,
        }
    }

    /// The card as a client of this version reads it, in the shape of 1.0.
    pub(super) fn card(&self, version: Version) -> &Card {
        match version {
            Version::V0_3 => &self.card_0_3,
            Version::V1_0 => &self.card_1_0,
        }
    }

    /// Whether a header holds a credential.
    pub(super) fn is_secret(&self, name: &str) -> bool {
        self.card_1_0.is_secret(name) || self.card_0_3.names_key(name)
    }

    pub(super) fn destination(&self, request: &Request, body: &[u8]) -> Destination<'_> {
        let path = request.url.path();
        let on = |binding| {
            let all = self.all.iter();
            all.filter(move |it| it.binding == binding && is_same_server(&it.url, &request.url))
        };
        let rest_of =
            |interface: &Interface| path.strip_prefix(interface.url.path().trim_end_matches('/'));
        let is_post = request.method == Method::POST;
        let is_endpoint = |it: &&Interface| is_post && matches!(rest_of(it), Some("" | "/"));
        // An interface at the root shares its paths with the rest of the server.
        let has_route = |it: &&Interface| {
            rest_of(it).is_some_and(|rest| rest.starts_with('/'))
                && (it.url.path() != "/" || is_rest_route(path))
        };
        let (binding, interface) = if path.contains(".A2AService/") {
            (Binding::Grpc, on(Binding::Grpc).next())
        } else if is_grpc(request) || matches!(request.method, Method::OPTIONS | Method::HEAD) {
            return Destination::Other;
        } else if let Some(interface) = on(Binding::JsonRpc).find(is_endpoint) {
            (Binding::JsonRpc, Some(interface))
        } else if let Some(interface) = on(Binding::Rest)
            .filter(has_route)
            .max_by_key(|it| it.url.path().len())
        {
            (Binding::Rest, Some(interface))
        } else if is_rest_route(path) {
            (Binding::Rest, None)
        } else if json::parse(body).is_ok_and(|body| body.get("jsonrpc").is_some()) {
            (Binding::JsonRpc, None)
        } else {
            return Destination::Other;
        };
        let named = request.headers.get(header::VERSION);
        let names_1_0 = named.is_some_and(|version| version.as_bytes().starts_with(b"1"));
        if binding != Binding::JsonRpc && !names_1_0 && on(binding).any(|it| it.is_before_1_0) {
            return Destination::Unsupported;
        }
        match interface {
            Some(interface) => Destination::Interface(binding, &interface.url),
            None => Destination::Stray(binding),
        }
    }
}

pub(super) fn is_grpc(request: &Request) -> bool {
    let label = request.headers.get(http::header::CONTENT_TYPE);
    label.is_some_and(|label| label.as_bytes().starts_with(media_type::GRPC.as_bytes()))
}

fn is_rest_route(path: &str) -> bool {
    let is_route = |segment: &str| {
        segment.starts_with("message:") || ["tasks", "extendedAgentCard"].contains(&segment)
    };
    path.split('/').any(is_route)
}
