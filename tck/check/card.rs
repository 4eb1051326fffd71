//! The content of an agent card (4.4, 4.5, 8).

use std::collections::HashSet;

use a2a_tck_schemas::{Binding, CARD_PATH, Operation, Version, media_type};
use serde_json::Value;
use url::Url;

use super::{Sink, card_versions, schema, signature};
use crate::{
    protocol::{
        card::{Card, CardKeys},
        host::{self, parse_address},
        json::{items, keys, quote},
        model,
        task::field,
    },
    traffic::{Exchange, dialect::lift},
};

const KEY_PLACES: [&str; 3] = ["query", "header", "cookie"];

/// What is known about a card, beside the exchange that holds it.
#[derive(Default)]
pub(crate) struct CardSource<'s> {
    /// The agent's address, unless the card is checked alone.
    pub target: Option<&'s Url>,
    pub keys: Option<&'s CardKeys>,
    /// It was found only at the path of protocol 0.2.
    pub at_old_path: bool,
}

/// Checks the card in an exchange, by the rules of the exchange's version.
pub(crate) fn check_card(exchange: &Exchange, source: &CardSource, sink: &mut Sink) {
    let (Some(raw), version) = (exchange.result(), exchange.version) else {
        return;
    };
    let wire_sink = &mut sink.on_the_wire();
    check_serving(exchange, source, wire_sink);
    let errors = schema::result_errors(
        Binding::Card,
        version,
        Operation::GetExtendedAgentCard,
        raw,
        "$",
    );
    card_versions::report(raw, version, errors, wire_sink);
    card_versions::check_ignored_fields(raw, version, wire_sink);
    signature::check(raw, version, source.keys, wire_sink);
    let card = match version {
        Version::V0_3 => {
            check_transports(raw, wire_sink);
            Card(lift::card(raw.clone()).into())
        }
        Version::V1_0 => Card(raw.clone().into()),
    };
    for (index, interface) in card.interfaces().iter().enumerate() {
        let path = format!("$.supportedInterfaces[{index}]");
        check_interface(interface, &path, source.target, sink);
    }
    check_content(&card.0, version, sink);
    let has_schemes = card.schemes().next().is_some() || raw.get("security_schemes").is_some();
    if card.offers("extendedAgentCard") && !has_schemes {
        let expected = "a scheme with which to fetch the extended card";
        sink.add_at(
            "card.security-declared",
            "$.securitySchemes",
            expected,
            "none",
        );
    }
}

fn check_serving(exchange: &Exchange, source: &CardSource, sink: &mut Sink) {
    if source.at_old_path {
        let actual = format!("it only at {}", exchange.request.url.path());
        sink.add(
            "card.well-known",
            format!("the card at {CARD_PATH}"),
            actual,
        );
    }
    let media = exchange.media_type();
    if exchange.response.is_some()
        && ![media_type::JSON, media_type::A2A_JSON].contains(&media.as_str())
    {
        sink.add(
            "card.media-type",
            format!("Content-Type {}", media_type::JSON),
            media,
        );
    }
}

/// How a card of 0.3 declares its transports (5.6).
fn check_transports(card: &Value, sink: &mut Sink) {
    let Some(url) = field(card, "url") else {
        return;
    };
    let preferred = field(card, "preferredTransport");
    if preferred.is_none() {
        sink.add_at(
            "card.preferred-transport",
            "$.preferredTransport",
            "the transport at `url`",
            "nothing",
        );
    }
    let (preferred, additional) = (
        preferred.unwrap_or("JSONRPC"),
        items(&card["additionalInterfaces"]),
    );
    let is_main = |interface: &Value| {
        interface["url"] == url && field(interface, "transport").is_none_or(|it| it == preferred)
    };
    if !additional.is_empty() && !additional.iter().any(is_main) {
        let expected = format!("an entry for {preferred} at {url:?}");
        sink.add_at(
            "card.main-interface",
            "$.additionalInterfaces",
            expected,
            "only others",
        );
    }
}

/// What holds of a card whoever serves it, and so of an extended card too.
pub(super) fn check_content(card: &Value, version: Version, sink: &mut Sink) {
    let schemes: HashSet<&str> = keys(&card["securitySchemes"]).map(String::as_str).collect();
    let model = Operation::GetExtendedAgentCard.response();
    model::visit(&model, card, "$", &mut |message, path, object| {
        match message.name() {
            "AgentInterface" => return,
            "SecurityRequirement" => check_requirement(object, path, &schemes, sink),
            "AgentCard" | "AgentSkill" => check_modes(object, path, sink),
            "AgentExtension" if field(object, "uri").is_none_or(|it| Url::parse(it).is_err()) => {
                let expected = "a URI that identifies the extension";
                sink.add_at(
                    "card.urls",
                    format!("{path}.uri"),
                    expected,
                    quote(&object["uri"]),
                );
            }
            "APIKeySecurityScheme"
                if field(object, "location").is_some_and(|it| !KEY_PLACES.contains(&it)) =>
            {
                let (path, actual) = (format!("{path}.location"), quote(&object["location"]));
                sink.add_at(
                    "card.api-key-location",
                    path,
                    "query, header or cookie",
                    actual,
                );
            }
            "AuthorizationCodeOAuthFlow" if version == Version::V0_3 => {
                check_tls(object, path, sink)
            }
            _ => {}
        }
        check_links(object, path, sink);
    });
    check_skill_ids(card, sink);
}

fn check_interface(interface: &Value, path: &str, target: Option<&Url>, sink: &mut Sink) {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    if let Some(version) = field(interface, "protocolVersion")
        && !version
            .split_once('.')
            .is_some_and(|(major, minor)| is_number(major) && is_number(minor))
    {
        sink.add_at(
            "card.protocol-version",
            format!("{path}.protocolVersion"),
            "major and minor, like \"1.0\"",
            format!("{version:?}"),
        );
    }
    let Some(name) = field(interface, "protocolBinding") else {
        return;
    };
    let Some(binding) = Binding::from_card_name(name) else {
        if Url::parse(name).is_err() {
            let expected = "JSONRPC, HTTP+JSON, GRPC, or a URI for a binding of your own";
            sink.add_at(
                "card.binding-name",
                format!("{path}.protocolBinding"),
                expected,
                format!("{name:?}"),
            );
        }
        return;
    };
    let Some(address) = field(interface, "url") else {
        return;
    };
    let plaintext = Url::parse("http://localhost").expect("it is a URL");
    let (rule, expected) = match parse_address(binding, address, target.unwrap_or(&plaintext)) {
        None => ("card.interface-url", "an absolute URL"),
        Some(url) if host::is_unspecified(&url) => (
            "card.interface-url",
            "an address that clients can dial, not one to listen on",
        ),
        Some(url) if host::is_local(&url) && target.is_some_and(|it| !host::is_private(it)) => (
            "card.interface-url",
            "an address that remote clients can dial, not loopback",
        ),
        Some(url)
            if target.is_some_and(|target| {
                host::is_downgrade(&url, target)
                    && url.host() == target.host()
                    && url.port() == target.port()
            }) =>
        {
            (
                "card.interface-url",
                "https, which is how the card came from this host and port",
            )
        }
        Some(url)
            if url.scheme() != "https" && !host::is_private(&url) && address.contains("://") =>
        {
            ("card.encryption", "an https URL")
        }
        Some(_) => return,
    };
    sink.add_at(
        rule,
        format!("{path}.url"),
        expected,
        format!("{address:?}"),
    );
}

fn check_requirement(requirement: &Value, path: &str, declared: &HashSet<&str>, sink: &mut Sink) {
    if let Some(name) =
        keys(requirement).find(|key| *key != "schemes" && declared.contains(key.as_str()))
    {
        let expected = format!(r#"{{"schemes": {{"{name}": {{"list": [...]}}}}}}"#);
        sink.add_at("card.security-form", path, expected, quote(requirement));
    }
    for name in keys(&requirement["schemes"]) {
        if !declared.contains(name.as_str()) {
            sink.add_at(
                "card.security-names",
                format!("{path}.schemes"),
                "names from securitySchemes",
                format!("{name:?}"),
            );
        }
    }
}

fn check_modes(holder: &Value, path: &str, sink: &mut Sink) {
    for name in [
        "defaultInputModes",
        "defaultOutputModes",
        "inputModes",
        "outputModes",
    ] {
        let is_wrong = |mode: &&Value| {
            mode.as_str()
                .is_some_and(|it| it.parse::<mime::Mime>().is_err())
        };
        if let Some(mode) = items(&holder[name]).iter().find(is_wrong) {
            sink.add_at(
                "card.modes",
                format!("{path}.{name}"),
                "media types, like \"text/plain\"",
                quote(mode),
            );
        }
    }
}

fn check_links(object: &Value, path: &str, sink: &mut Sink) {
    let links = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| key.ends_with("Url") || (*key == "url" && path != "$"));
    for (key, link) in links {
        if link
            .as_str()
            .is_some_and(|it| !it.is_empty() && Url::parse(it).is_err())
        {
            sink.add_at(
                "card.urls",
                format!("{path}.{key}"),
                "an absolute URL",
                quote(link),
            );
        }
    }
}

fn check_tls(flow: &Value, path: &str, sink: &mut Sink) {
    for name in ["authorizationUrl", "tokenUrl", "refreshUrl"] {
        let url = field(flow, name).and_then(|it| Url::parse(it).ok());
        if url.is_some_and(|url| url.scheme() == "http" && !host::is_private(&url)) {
            sink.add_at(
                "card.encryption",
                format!("{path}.{name}"),
                "an https URL",
                quote(&flow[name]),
            );
        }
    }
}

fn check_skill_ids(card: &Value, sink: &mut Sink) {
    let mut ids = HashSet::new();
    for (index, skill) in items(&card["skills"]).iter().enumerate() {
        if let Some(id) = field(skill, "id").filter(|id| !ids.insert(*id)) {
            sink.add_at(
                "card.skill-ids",
                format!("$.skills[{index}].id"),
                "an id that no other skill has",
                format!("{id:?} again"),
            );
        }
    }
}
