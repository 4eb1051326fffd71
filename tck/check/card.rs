//! The content of an agent card (4.4, 4.5, 8).

use std::collections::HashSet;

use a2a_tck_schemas::{CARD_PATH, Operation, media_type};
use serde_json::Value;
use url::Url;

use super::{Sink, signature};
use crate::{
    Binding, Settings,
    protocol::{
        host::{self, parse_address},
        json::{items, keys, quote},
        model,
        task::field,
    },
    runner::discover::{Agent, PublishedCard},
};

const KEY_PLACES: [&str; 3] = ["query", "header", "cookie"];

pub(crate) fn check_card(
    agent: &Agent,
    published: &PublishedCard,
    settings: &Settings,
    sink: &mut Sink,
) {
    let (card, exchange) = (&published.card, &published.exchange);
    if published.at_old_path {
        sink.add(
            "card.well-known",
            format!("the card at {CARD_PATH}"),
            format!("it only at {}", exchange.request.url.path()),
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
    let model = Operation::GetExtendedAgentCard.response();
    sink.validate(Binding::Card, &model, &card.0, "$");
    for (index, interface) in card.interfaces().iter().enumerate() {
        check_interface(
            interface,
            &format!("$.supportedInterfaces[{index}]"),
            settings,
            sink,
        );
    }
    check_content(&card.0, sink);
    check_leftovers(agent, sink);
    signature::check(published.wire(), agent.card_keys.as_ref(), sink);
}

/// What holds of a card whoever serves it, and so of an extended card too.
pub(super) fn check_content(card: &Value, sink: &mut Sink) {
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
            _ => {}
        }
        check_links(object, path, sink);
    });
    check_skill_ids(card, sink);
}

fn check_interface(interface: &Value, path: &str, settings: &Settings, sink: &mut Sink) {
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
    let target = &settings.target;
    let (rule, expected) = match parse_address(binding, address, target) {
        None => ("card.interface-url", "an absolute URL"),
        Some(url) if host::is_unspecified(&url) => (
            "card.interface-url",
            "an address that clients can dial, not one to listen on",
        ),
        Some(url) if host::is_local(&url) && !host::is_private(target) => (
            "card.interface-url",
            "an address that remote clients can dial, not loopback",
        ),
        Some(url)
            if host::is_downgrade(&url, &settings.target)
                && url.host() == target.host()
                && url.port() == target.port() =>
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

/// A field of 0.3 is harmless beside its successor, and misleading without it.
fn check_leftovers(agent: &Agent, sink: &mut Sink) {
    let card = &agent.card;
    let has_extended = card.offers("extendedAgentCard");
    let claims = |name| card.0[name] == true && !has_extended;
    for (old, new, is_lost) in [
        (
            "security",
            "securityRequirements",
            !items(&card.0["security"]).is_empty() && card.0["securityRequirements"].is_null(),
        ),
        (
            "supportsExtendedAgentCard",
            "capabilities.extendedAgentCard",
            claims("supportsExtendedAgentCard"),
        ),
        (
            "supportsAuthenticatedExtendedCard",
            "capabilities.extendedAgentCard",
            claims("supportsAuthenticatedExtendedCard"),
        ),
    ] {
        if is_lost {
            sink.add_at(
                "card.legacy-field",
                format!("$.{old}"),
                format!("`{new}`"),
                format!("only `{old}`, which 1.x clients ignore"),
            );
        }
    }
    if has_extended && card.schemes().next().is_none() && card.0.get("security_schemes").is_none() {
        sink.add_at(
            "card.security-declared",
            "$.securitySchemes",
            "a scheme with which to fetch the extended card",
            "none",
        );
    }
}
