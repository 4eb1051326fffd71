//! Reading an agent card as it arrived.

mod keys;
pub(crate) mod signature;

use std::sync::Arc;

use a2a_tck_schemas::PROTOCOL_VERSION;
use serde_json::Value;

pub use self::keys::CardKeys;
use crate::protocol::{json::items, task::field};

/// A card's JSON, which may be wrong in any way.
#[derive(Debug, Clone)]
pub(crate) struct Card(pub Arc<Value>);

impl Card {
    /// Whether this JSON is meant as a card of any version.
    pub(crate) fn resembles(json: &Value) -> bool {
        let keys = [
            "supportedInterfaces",
            "supported_interfaces",
            "skills",
            "capabilities",
        ];
        keys.iter().any(|key| json.get(key).is_some())
    }

    /// Whether it has the top-level address of protocol 0.3 and no list of interfaces.
    pub(crate) fn is_legacy(&self) -> bool {
        let is_one = field(&self.0, "protocolVersion").is_some_and(|it| it.starts_with("1."));
        self.0.get("url").is_some() && self.0.get("supportedInterfaces").is_none() && !is_one
    }

    pub(crate) fn interfaces(&self) -> &[Value] {
        items(&self.0["supportedInterfaces"])
    }

    pub(crate) fn offers(&self, capability: &str) -> bool {
        self.0["capabilities"][capability] == true
    }

    /// The URIs of the extensions that are required, or of those that are not.
    pub(crate) fn extensions(&self, required: bool) -> impl Iterator<Item = &str> {
        let all = items(&self.0["capabilities"]["extensions"]).iter();
        all.filter(move |it| (it["required"] == true) == required)
            .filter_map(|it| field(it, "uri"))
    }

    /// The declared security schemes, by name.
    pub(crate) fn schemes(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0["securitySchemes"].as_object().into_iter().flatten()
    }

    /// The first declared scheme of a kind, such as `apiKeySecurityScheme`.
    pub(crate) fn scheme(&self, kind: &str) -> Option<&Value> {
        self.schemes()
            .find_map(|(_, scheme)| scheme.get(kind).filter(|it| it.is_object()))
    }

    /// An empty requirement among the alternatives lets anonymous callers in.
    pub(crate) fn requires_credentials(&self) -> bool {
        let alternatives = items(&self.0["securityRequirements"]);
        let names_a_scheme = |it: &Value| {
            it["schemes"]
                .as_object()
                .is_some_and(|schemes| !schemes.is_empty())
        };
        !alternatives.is_empty() && alternatives.iter().all(names_a_scheme)
    }

    /// Whether an input of this media type is among the defaults. Older cards say `text`.
    pub(crate) fn takes(&self, media_type: &str) -> bool {
        let family = media_type.split('/').next().unwrap_or_default();
        let modes = items(&self.0["defaultInputModes"])
            .iter()
            .filter_map(Value::as_str);
        let mut modes = modes.map(|mode| {
            mode.split(';')
                .next()
                .unwrap_or_default()
                .trim()
                .to_lowercase()
        });
        modes.any(|mode| {
            [media_type, family, &format!("{family}/*"), "*/*"].contains(&mode.as_str())
        })
    }
}

/// An interface's protocol version. A missing version is a finding on the card, and no
/// reason to leave the interface untested.
pub(crate) fn major_minor(entry: &Value) -> String {
    let version = field(entry, "protocolVersion").unwrap_or(PROTOCOL_VERSION);
    let mut numbers = version.trim_start_matches('v').split('.');
    format!(
        "{}.{}",
        numbers.next().unwrap_or_default(),
        numbers.next().unwrap_or("0")
    )
}
