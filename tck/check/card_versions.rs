//! Fields of one protocol version in a card of the other.

use std::collections::BTreeSet;

use a2a_tck_schemas::Version;
use serde_json::Value;

use super::{Sink, schema::SchemaError};
use crate::protocol::{
    json::{items, keys},
    task::field,
};

/// A field of the other version, where this one requires its own.
struct NearMiss {
    /// The start of the paths of the schema errors that it explains.
    path: String,
    wanted: &'static str,
    found: &'static str,
}

/// Reports a card's schema errors. One kind of near miss keeps its errors, and names the right
/// field in them. Several kinds, or a claim of the wrong version, become one violation.
pub(super) fn report(card: &Value, version: Version, errors: Vec<SchemaError>, sink: &mut Sink) {
    let (misses, other) = match version {
        Version::V0_3 => (near_misses_in_0_3(card), Version::V1_0),
        Version::V1_0 => (near_misses_in_1_0(card), Version::V0_3),
    };
    let (mut explained, mut kinds) = (Vec::new(), BTreeSet::new());
    for mut error in errors {
        let Some(miss) = misses.iter().find(|it| error.path.starts_with(&it.path)) else {
            error.report(sink);
            continue;
        };
        error.expected = format!("{}, as A2A {version} has it", miss.wanted);
        error.actual = format!("{}, as in A2A {other}", miss.found);
        kinds.insert((miss.wanted, miss.found));
        explained.push(error);
    }
    let claimed = field(card, "protocolVersion").filter(|it| it.starts_with("1."));
    if let Some(claimed) = claimed
        && card["url"].is_string()
        && card.get("supportedInterfaces").is_none()
    {
        let expected = "`supportedInterfaces` for A2A 1.0, or the protocolVersion 0.3.0";
        let actual = format!("the `url` of 0.3 under the protocolVersion {claimed:?}");
        sink.add("card.mixed-versions", expected, actual);
    } else if kinds.len() > 1 {
        let (wanted, found): (Vec<_>, Vec<_>) = kinds.into_iter().unzip();
        sink.add(
            "card.mixed-versions",
            format!("the fields of A2A {version}: {}", wanted.join("; ")),
            format!("those of {other}: {}", found.join("; ")),
        );
    } else {
        explained.into_iter().for_each(|error| error.report(sink));
    }
}

fn near_misses_in_1_0(card: &Value) -> Vec<NearMiss> {
    let mut misses = Vec::new();
    let mut add = |path, wanted, found| {
        misses.push(NearMiss {
            path,
            wanted,
            found,
        })
    };
    if card.get("url").is_some() && card.get("supportedInterfaces").is_none() {
        add(
            "$.supportedInterfaces".to_owned(),
            "`supportedInterfaces`",
            "`url`",
        );
    }
    for (index, interface) in items(&card["supportedInterfaces"]).iter().enumerate() {
        let path = |name| format!("$.supportedInterfaces[{index}].{name}");
        if interface.get("transport").is_some() && interface.get("protocolBinding").is_none() {
            add(path("protocolBinding"), "`protocolBinding`", "`transport`");
        }
        if card.get("protocolVersion").is_some() && interface.get("protocolVersion").is_none() {
            add(
                path("protocolVersion"),
                "a `protocolVersion` in each interface",
                "one for the whole card",
            );
        }
    }
    for (name, scheme) in schemes(card) {
        let wanted = match field(scheme, "type") {
            Some("apiKey") => "a scheme under `apiKeySecurityScheme`, with `location` for `in`",
            Some("http") => "a scheme under `httpAuthSecurityScheme`",
            Some("oauth2") => "a scheme under `oauth2SecurityScheme`",
            Some("openIdConnect") => "a scheme under `openIdConnectSecurityScheme`",
            Some("mutualTLS") => "a scheme under `mtlsSecurityScheme`",
            _ => continue,
        };
        if !is_wrapped(scheme) {
            add(
                format!("$.securitySchemes.{name}"),
                wanted,
                "one with a `type`",
            );
        }
    }
    misses
}

fn near_misses_in_0_3(card: &Value) -> Vec<NearMiss> {
    let mut misses = Vec::new();
    let mut add = |path, wanted, found| {
        misses.push(NearMiss {
            path,
            wanted,
            found,
        })
    };
    if card.get("supportedInterfaces").is_some() && card.get("url").is_none() {
        add("$.url".to_owned(), "`url`", "`supportedInterfaces`");
    }
    for (index, interface) in items(&card["additionalInterfaces"]).iter().enumerate() {
        if interface.get("protocolBinding").is_some() && interface.get("transport").is_none() {
            add(
                format!("$.additionalInterfaces[{index}].transport"),
                "`transport`",
                "`protocolBinding`",
            );
        }
    }
    for (name, scheme) in schemes(card) {
        if is_wrapped(scheme) && scheme.get("type").is_none() {
            add(
                format!("$.securitySchemes.{name}"),
                "a scheme with a `type`",
                "one under a member such as `httpAuthSecurityScheme`",
            );
        }
    }
    for (index, requirement) in items(&card["security"]).iter().enumerate() {
        if requirement["schemes"].is_object() {
            add(
                format!("$.security[{index}]"),
                "each scheme's name with its scopes",
                "the names under `schemes`",
            );
        }
    }
    misses
}

fn schemes(card: &Value) -> impl Iterator<Item = (&String, &Value)> {
    card["securitySchemes"].as_object().into_iter().flatten()
}

fn is_wrapped(scheme: &Value) -> bool {
    keys(scheme).any(|key| key.ends_with("SecurityScheme"))
}

/// A field of the other version is harmless beside this one's, and misleading without it.
pub(super) fn check_ignored_fields(card: &Value, version: Version, sink: &mut Sink) {
    const EXTENDED: &str = "capabilities.extendedAgentCard";
    let pairs: &[(&str, &str)] = match version {
        Version::V0_3 => &[
            ("securityRequirements", "security"),
            (EXTENDED, "supportsAuthenticatedExtendedCard"),
        ],
        Version::V1_0 => &[
            ("security", "securityRequirements"),
            ("supportsExtendedAgentCard", EXTENDED),
            ("supportsAuthenticatedExtendedCard", EXTENDED),
        ],
    };
    let at = |path: &str| path.split('.').fold(card, |value, key| &value[key]);
    let is_set = |value: &Value| *value == true || !items(value).is_empty();
    for (ignored, own) in pairs {
        if is_set(at(ignored)) && !is_set(at(own)) && !at(own).is_array() {
            let actual = format!("only `{ignored}`, which {version} clients ignore");
            sink.add_at(
                "card.legacy-field",
                format!("$.{ignored}"),
                format!("`{own}`"),
                actual,
            );
        }
    }
}
