//! What a card's JWS signatures cover (8.4).

use a2a_tck_schemas::Operation;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Map, Value, json};
use url::Url;

use super::security::SCHEME_KINDS;
use crate::protocol::{
    json::{self, items},
    model::{Strip, without_defaults},
    task::field,
};

/// What came of verifying a card.
#[derive(Debug)]
pub(crate) enum Verification {
    Verified(Form),
    /// What the card has in place of a signature that verifies.
    Invalid(String),
    /// Why the kit cannot tell.
    Unknown(String),
}

/// A text that a signature may cover.
#[derive(Debug, Clone)]
pub(crate) struct Form {
    pub description: &'static str,
    /// The paths of the 0.3 fields that it leaves out.
    pub unsigned: Vec<String>,
    pub(super) payload: String,
}

pub(crate) fn protected_header(signature: &Value) -> Option<Value> {
    let bytes = URL_SAFE_NO_PAD
        .decode(field(signature, "protected")?)
        .ok()?;
    json::parse(&bytes).ok().filter(Value::is_object)
}

/// The key sets that a card's signatures point to.
pub(crate) fn key_set_urls(card: &Value) -> impl Iterator<Item = Url> {
    items(&card["signatures"])
        .iter()
        .filter_map(|it| field(&protected_header(it)?, "jku")?.parse().ok())
}

/// The specification describes the signed form twice, in ways that differ. The Python SDK also adds
/// 0.3's fields after it has signed.
pub(super) fn forms(card: &Value) -> Vec<Form> {
    let model = Operation::GetExtendedAgentCard.response();
    let mut served = card.clone();
    if let Some(members) = served.as_object_mut() {
        members.remove("signatures");
    }
    let mut contents = vec![(
        without_defaults(&model, &served, Strip::Implicit),
        Vec::new(),
    )];
    if card.get("supportedInterfaces").is_none() {
        // 0.3 defines no form, so the card may be signed as it is served, or as its SDK does.
        contents.extend([
            (without_0_3_defaults(&served), Vec::new()),
            (served, Vec::new()),
        ]);
    } else {
        let mut bare = contents[0].0.clone();
        let unsigned = remove_repeats(&mut bare);
        contents.extend((!unsigned.is_empty()).then_some((bare, unsigned)));
    }
    let mut forms = Vec::new();
    for (content, unsigned) in contents {
        let trimmed = without_empty(&content).unwrap_or_default();
        for (description, content) in [
            (
                "the form of 8.4.1, which keeps required and explicitly set fields",
                content,
            ),
            ("the form of 8.4.2, which drops every empty value", trimmed),
        ] {
            let canonical = serde_json_canonicalizer::to_vec(&content).unwrap_or_default();
            forms.push(Form {
                description,
                unsigned: unsigned.clone(),
                payload: URL_SAFE_NO_PAD.encode(canonical),
            });
        }
    }
    forms
}

fn without_0_3_defaults(card: &Value) -> Value {
    let mut card = card.clone();
    if let Some(members) = card.as_object_mut() {
        let defaults = json!({ "protocolVersion": "0.3.0", "preferredTransport": "JSONRPC" });
        members.retain(|key, value| defaults.get(key) != Some(value));
    }
    let schemes = card
        .get_mut("securitySchemes")
        .and_then(Value::as_object_mut);
    for scheme in schemes.into_iter().flat_map(Map::values_mut) {
        scheme.as_object_mut().map(|members| members.remove("type"));
    }
    card
}

/// Removes each field of 0.3 that only repeats what the 1.0 fields say, and gives their paths. One
/// that says anything else stays, so that no signature verifies without covering it.
fn remove_repeats(card: &mut Value) -> Vec<String> {
    let mut removed = Vec::new();
    let mut remove = |object: &mut Value, path: &str, repeats: Value| {
        for (key, allowed) in repeats.as_object().into_iter().flatten() {
            if let Some(members) = object.as_object_mut()
                && members.get(key) == Some(allowed)
            {
                members.remove(key);
                removed.push(format!("{path}.{key}"));
            }
        }
    };
    let repeats = top_level_repeats(card);
    remove(card, "$", repeats);
    let skills = card.get_mut("skills").and_then(Value::as_array_mut);
    for (index, skill) in skills.into_iter().flatten().enumerate() {
        let repeats = json!({ "security": security(skill) });
        remove(skill, &format!("$.skills[{index}]"), repeats);
    }
    let schemes = card
        .get_mut("securitySchemes")
        .and_then(Value::as_object_mut);
    for (name, scheme) in schemes.into_iter().flatten() {
        let repeats = scheme_repeats(scheme);
        remove(scheme, &format!("$.securitySchemes.{name}"), repeats);
    }
    removed
}

/// The top-level fields of 0.3, as the card's own 1.0 fields would fill them.
fn top_level_repeats(card: &Value) -> Value {
    let interfaces = items(&card["supportedInterfaces"]).iter();
    let is_old = |interface: &&Value| {
        field(interface, "protocolVersion").is_none_or(|it| it.starts_with("0."))
    };
    let old = interfaces.filter(is_old);
    let first = old.clone().next().unwrap_or(&Value::Null);
    let signed = Vec::from_iter(
        old.map(|it| json!({ "url": it["url"], "transport": it["protocolBinding"] })),
    );
    let additional = items(&card["additionalInterfaces"]).iter();
    let version = field(first, "protocolVersion").unwrap_or("0.3");
    let stated = field(card, "protocolVersion").filter(|stated| stated.starts_with(version));
    json!({
        "url": first["url"],
        "preferredTransport": first["protocolBinding"],
        "protocolVersion": stated,
        "additionalInterfaces": Vec::from_iter(additional.filter(|it| signed.contains(it))),
        "supportsAuthenticatedExtendedCard": card["capabilities"]["extendedAgentCard"] == true,
        "security": security(card),
    })
}

/// The requirements of a card or a skill in the shape of 0.3.
fn security(holder: &Value) -> Value {
    let alternative = |requirement: &Value| {
        let schemes = requirement["schemes"].as_object().into_iter().flatten();
        Map::from_iter(schemes.map(|(name, scopes)| (name.clone(), items(&scopes["list"]).into())))
    };
    items(&holder["securityRequirements"])
        .iter()
        .map(alternative)
        .collect()
}

/// A scheme's members as 0.3 has them, which is flat and with a `type`.
fn scheme_repeats(scheme: &Value) -> Value {
    let Some((wrapper, kind)) = SCHEME_KINDS
        .iter()
        .copied()
        .find(|(it, _)| scheme[it].is_object())
    else {
        return Value::Null;
    };
    let mut flat = scheme[wrapper].clone();
    flat["type"] = kind.into();
    flat["in"] = scheme[wrapper]["location"].clone();
    // 0.3's flows lack some members of 1.0's, and write out empty ones.
    if is_within(
        &without_empty(&scheme["flows"]).unwrap_or_default(),
        &flat["flows"],
    ) {
        flat["flows"] = scheme["flows"].clone();
    }
    flat
}

fn is_within(part: &Value, whole: &Value) -> bool {
    match part.as_object() {
        Some(members) => members.iter().all(|(key, it)| is_within(it, &whole[key])),
        None => part.is_null() || part == whole,
    }
}

/// An explicit `false` or `0` stays: it was set, and it means something.
fn without_empty(value: &Value) -> Option<Value> {
    let kept: Value = match value {
        Value::Array(items) => items.iter().filter_map(without_empty).collect(),
        Value::Object(members) => members
            .iter()
            .filter_map(|(key, it)| Some((key.clone(), without_empty(it)?)))
            .collect(),
        scalar => scalar.clone(),
    };
    let is_empty = kept.is_null()
        || kept == ""
        || kept.as_array().is_some_and(Vec::is_empty)
        || kept.as_object().is_some_and(|it| it.is_empty());
    (!is_empty).then_some(kept)
}
