//! The fields that a 0.3 client reads in a card, made from those of 1.0, and the reverse.

use a2a_tck_schemas::{Binding, Version};
use serde_json::{Value, json};

use super::{Object, items, rename, take};

/// 0.3 cards name the release, with its patch number.
const PROTOCOL_VERSION: &str = "0.3.0";

/// Each kind of security scheme: its member in 1.0, and its `type` in 0.3.
const SCHEMES: [(&str, &str); 5] = [
    ("apiKeySecurityScheme", "apiKey"),
    ("httpAuthSecurityScheme", "http"),
    ("oauth2SecurityScheme", "oauth2"),
    ("openIdConnectSecurityScheme", "openIdConnect"),
    ("mtlsSecurityScheme", "mutualTLS"),
];

/// The card with the fields of both versions. One that it already has is kept.
pub(crate) fn beside(mut json: Value) -> Value {
    let url = endpoint(&json).cloned();
    let has_extended = json["capabilities"].get("extendedAgentCard").cloned();
    let (Some(card), Some(url)) = (json.as_object_mut(), url) else {
        return json;
    };
    let transport = Binding::JsonRpc.card_name();
    let fields = [
        ("protocolVersion", Some(json!(PROTOCOL_VERSION))),
        ("preferredTransport", Some(json!(transport))),
        (
            "additionalInterfaces",
            Some(json!([{ "url": url, "transport": transport }])),
        ),
        ("url", Some(url)),
        ("supportsAuthenticatedExtendedCard", has_extended),
    ];
    for (key, value) in fields {
        if let Some(value) = value {
            card.entry(key).or_insert(value);
        }
    }
    add_security(card);
    items(card, "skills")
        .filter_map(Value::as_object_mut)
        .for_each(add_security);
    schemes(card).for_each(add_type);
    json
}

/// The card as 0.3 alone has it. Signatures go too, since they are of other content.
pub(crate) fn alone(json: Value) -> Value {
    let mut json = beside(json);
    if let Some(card) = json.as_object_mut() {
        for key in ["supportedInterfaces", "securityRequirements", "signatures"] {
            card.remove(key);
        }
        if let Some(Value::Object(capabilities)) = card.get_mut("capabilities") {
            capabilities.remove("extendedAgentCard");
        }
        for skill in items(card, "skills").filter_map(Value::as_object_mut) {
            skill.remove("securityRequirements");
        }
        for scheme in schemes(card) {
            scheme.retain(|key, _| SCHEMES.iter().all(|(member, _)| member != key));
        }
    }
    json
}

/// The card with the fields of 1.0 that its fields of 0.3 stand for. One that it has is kept.
pub(crate) fn read(mut card: Object) -> Object {
    if card.contains_key("url") {
        let preferred = take(&mut card, "preferredTransport");
        let mut names = vec![preferred.unwrap_or(json!(Binding::JsonRpc.card_name()))];
        names.extend(items(&mut card, "additionalInterfaces").map(|it| it["transport"].clone()));
        let interfaces = names.iter().map(|name| json!({ "protocolBinding": name }));
        card.entry("supportedInterfaces")
            .or_insert(interfaces.collect());
    }
    if let Some(claim) = take(&mut card, "supportsAuthenticatedExtendedCard")
        && let Some(Value::Object(capabilities)) = card.get_mut("capabilities")
    {
        capabilities.entry("extendedAgentCard").or_insert(claim);
    }
    read_security(&mut card);
    items(&mut card, "skills")
        .filter_map(Value::as_object_mut)
        .for_each(read_security);
    schemes(&mut card).for_each(read_type);
    card
}

/// The URL of the 0.3 interface.
fn endpoint(card: &Value) -> Option<&Value> {
    let mut interfaces = card["supportedInterfaces"].as_array().into_iter().flatten();
    let listed = interfaces.find(|interface| interface["protocolVersion"] == json!(Version::V0_3));
    card.get("url").or_else(|| listed?.get("url"))
}

fn schemes(card: &mut Object) -> impl Iterator<Item = &mut Object> {
    let named = card
        .get_mut("securitySchemes")
        .and_then(Value::as_object_mut);
    named
        .into_iter()
        .flatten()
        .filter_map(|(_, scheme)| scheme.as_object_mut())
}

/// `owner` is a card or a skill.
fn add_security(owner: &mut Object) {
    let Some(Value::Array(requirements)) = owner.get("securityRequirements") else {
        return;
    };
    let flat = requirements.iter().map(|requirement| {
        let schemes = requirement["schemes"].as_object().into_iter().flatten();
        let scopes = |scheme: &Value| scheme.get("list").cloned().unwrap_or(json!([]));
        Value::from_iter(schemes.map(|(name, scheme)| (name.clone(), scopes(scheme))))
    });
    let security = flat.collect();
    owner.entry("security").or_insert(security);
}

fn add_type(scheme: &mut Object) {
    let found = SCHEMES
        .iter()
        .find_map(|(member, name)| Some((scheme.get(*member)?.as_object()?.clone(), *name)));
    let Some((mut fields, name)) = found else {
        return;
    };
    rename(&mut fields, "location", "in");
    let flows = fields.get_mut("flows").and_then(Value::as_object_mut);
    for flow in flows
        .into_iter()
        .flatten()
        .filter_map(|(_, flow)| flow.as_object_mut())
    {
        flow.entry("scopes").or_insert(json!({}));
    }
    scheme.insert("type".to_owned(), name.into());
    scheme.extend(fields);
}

fn read_security(owner: &mut Object) {
    let Some(Value::Array(security)) = take(owner, "security") else {
        return;
    };
    let requirements = security.iter().map(|requirement| {
        let schemes = requirement.as_object().into_iter().flatten();
        let listed = schemes.map(|(name, scopes)| (name.clone(), json!({ "list": scopes })));
        json!({ "schemes": Value::from_iter(listed) })
    });
    owner
        .entry("securityRequirements")
        .or_insert(requirements.collect());
}

fn read_type(scheme: &mut Object) {
    let kind = take(scheme, "type").unwrap_or_default();
    if let Some((member, _)) = SCHEMES.iter().find(|(_, name)| kind == *name) {
        let mut fields = scheme.clone();
        rename(&mut fields, "in", "location");
        scheme.entry(*member).or_insert(fields.into());
    }
}
