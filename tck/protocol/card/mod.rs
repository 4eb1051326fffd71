//! Reading an agent card as it arrived.

mod keys;
mod oauth;
mod security;
pub(crate) mod signature;

use std::sync::Arc;

use a2a_tck_schemas::PROTOCOL_VERSION;
use serde_json::Value;

pub use self::keys::CardKeys;
pub(crate) use self::{
    oauth::{OAuthScheme, ServerUrl},
    security::{SCHEME_KINDS, Scheme},
};
use crate::protocol::{
    credential::is_secret_name,
    json::{items, keys},
    task::field,
};

/// A card's JSON, which may be wrong in any way.
#[derive(Debug, Clone)]
pub(crate) struct Card(pub Arc<Value>);

impl Card {
    /// Whether this JSON is meant as a card of any version.
    pub(crate) fn resembles(json: &Value) -> bool {
        let has = |key: &str| json.get(key).is_some();
        let own_fields = [
            "supportedInterfaces",
            "supported_interfaces",
            "preferredTransport",
            "defaultInputModes",
            "default_input_modes",
        ];
        // Other kinds of manifest have `skills` or `capabilities` too, so neither is enough alone.
        let has_company = has("url") || has("protocolVersion") || json["capabilities"].is_object();
        own_fields.into_iter().any(has) || (json["skills"].is_array() && has_company)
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
    pub(crate) fn schemes(&self) -> impl Iterator<Item = (&str, Scheme<'_>)> {
        let schemes = self.0["securitySchemes"].as_object().into_iter().flatten();
        schemes.map(|(name, scheme)| (name.as_str(), Scheme::of(scheme)))
    }

    /// An empty requirement among the alternatives lets anonymous callers in.
    pub(crate) fn requires_credentials(&self) -> bool {
        let alternatives = items(&self.0["securityRequirements"]);
        let names_a_scheme = |requirement: &Value| keys(&requirement["schemes"]).next().is_some();
        !alternatives.is_empty() && alternatives.iter().all(names_a_scheme)
    }

    /// The alternative ways to sign in, each with all the schemes that it needs. Where credentials
    /// are optional, each declared scheme is one.
    pub(crate) fn requirements(&self) -> Vec<Vec<Scheme<'_>>> {
        if !self.requires_credentials() {
            return self.schemes().map(|(_, scheme)| vec![scheme]).collect();
        }
        let schemes = |requirement: &Value| {
            let names = keys(&requirement["schemes"]);
            Vec::from_iter(names.map(|name| Scheme::of(&self.0["securitySchemes"][name])))
        };
        let alternatives = items(&self.0["securityRequirements"]).iter();
        alternatives.map(schemes).collect()
    }

    /// How a client gets an OAuth 2 token, if the card has a scheme for that.
    pub(crate) fn oauth_scheme(&self) -> Option<OAuthScheme> {
        oauth::best_scheme(&self.0)
    }

    /// Whether a header or a query parameter holds a credential, by this card or by its name.
    pub(crate) fn is_secret(&self, name: &str) -> bool {
        is_secret_name(name) || self.names_key(name)
    }

    /// Whether one of its schemes has an API key travel under this name.
    pub(crate) fn names_key(&self, name: &str) -> bool {
        let mut keys = self.schemes().filter_map(|(_, scheme)| scheme.key_name());
        keys.any(|key| key.eq_ignore_ascii_case(name))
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
