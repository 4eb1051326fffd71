//! The card that scripts describe, with defaults for the fields that they leave out.

use a2a_tck_schemas::{media_type, model::AgentCard, protojson};
use serde_json::{Value, json};

use super::{CardFields, Script, oauth::OAuth};
use crate::security::credentials::API_KEY_HEADER;

/// The card of these scripts, each over the ones before it. It has no interfaces yet. `url` is
/// the agent's.
pub(crate) fn public(layers: &[&Script], url: &str) -> AgentCard {
    let has_extended = layers.iter().any(|it| it.extended_card.is_some());
    let modes = ["text/plain", media_type::JSON];
    let mut card = json!({
        "name": "Mock agent",
        "description": "A scripted agent for tests.",
        "version": "1.0.0",
        "capabilities": {
            "streaming": true,
            "pushNotifications": true,
            "extendedAgentCard": has_extended,
        },
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": [{
            "id": "script",
            "name": "Script",
            "description": "Follows its script.",
            "tags": ["testing"],
        }],
    });
    layers
        .iter()
        .for_each(|layer| overlay(&mut card, &layer.card));
    let has_callers = has_extended || layers.iter().any(|it| it.callers.is_some());
    if has_callers && oauth(layers).is_none() && card["securitySchemes"].is_null() {
        card["securitySchemes"] = json!({
            "bearer": { "httpAuthSecurityScheme": { "scheme": "Bearer" } },
            "apiKey": { "apiKeySecurityScheme": { "location": "header", "name": API_KEY_HEADER } },
        });
    }
    finish(card, layers, url)
}

pub(crate) fn extended(public: &AgentCard, layers: &[&Script], url: &str) -> AgentCard {
    let mut card = json!(public);
    let differences = layers.iter().filter_map(|it| it.extended_card.as_ref());
    differences.for_each(|fields| overlay(&mut card, fields));
    finish(card, layers, url)
}

/// A field replaces the one below it, except that the members of objects add up.
fn overlay(card: &mut Value, fields: &CardFields) {
    for (key, field) in fields {
        match (&mut card[key], field.value.clone()) {
            (Value::Object(below), Value::Object(above)) => below.extend(above),
            (below, above) => *below = above,
        }
    }
}

/// The `oauth` of the topmost script that has one.
pub(crate) fn oauth<'a>(layers: &[&'a Script]) -> Option<&'a OAuth> {
    layers.iter().rev().find_map(|layer| layer.oauth.as_ref())
}

fn finish(mut card: Value, layers: &[&Script], url: &str) -> AgentCard {
    if let Some(oauth) = oauth(layers) {
        oauth.add_to_card(&mut card, url);
    }
    protojson::from_value(&card).expect("each field was checked when its script was read")
}
