//! The `oauth` of a script, and what it adds to the card.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use a2a_tck_schemas::yaml::Spanned;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Delay;
use crate::paths;

const OAUTH_2: &str = "oauth2SecurityScheme";
const OPENID_CONNECT: &str = "openIdConnectSecurityScheme";

/// An OAuth 2 authorization server for the client-credentials grant, at the agent's own address.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct OAuth {
    /// Who may ask for a token.
    #[schemars(with = "Vec<Client>")]
    pub clients: Vec<Spanned<Client>>,
    /// Scopes that every call needs, besides those in the card's `securityRequirements`.
    #[serde(default)]
    #[schemars(skip_serializing)]
    required_scopes: Vec<Scope>,
    /// How long a token is valid, in whole seconds. The default is an hour.
    token_lifetime: Option<Lifetime>,
}

/// An OAuth client. It is also the caller whose name is its id.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Client {
    pub id: Arc<str>,
    pub secret: String,
    /// The scopes that it may ask for. It gets them all if it names none.
    #[serde(default)]
    #[schemars(skip_serializing)]
    scopes: Vec<Scope>,
}

/// One scope, such as `tasks:write`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
struct Scope(String);

impl TryFrom<String> for Scope {
    type Error = &'static str;

    /// RFC 6749, section 3.3.
    fn try_from(scope: String) -> Result<Self, &'static str> {
        let is_allowed = |c: char| c.is_ascii_graphic() && !matches!(c, '"' | '\\');
        if scope.is_empty() || !scope.chars().all(is_allowed) {
            return Err(
                "a scope is one word of ASCII, with no quote or backslash; list each alone",
            );
        }
        Ok(Self(scope))
    }
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Delay")]
#[schemars(with = "String", inline)]
struct Lifetime(Duration);

impl TryFrom<Delay> for Lifetime {
    type Error = &'static str;

    fn try_from(Delay(time): Delay) -> Result<Self, &'static str> {
        if time.is_zero() || time.subsec_nanos() > 0 {
            return Err("a token's lifetime is a whole number of seconds, from 1s");
        }
        Ok(Self(time))
    }
}

impl Client {
    pub(crate) fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().map(|scope| scope.0.as_str())
    }
}

impl OAuth {
    pub(crate) fn clients(&self) -> impl Iterator<Item = &Client> {
        self.clients.iter().map(|client| &client.value)
    }

    pub(crate) fn token_lifetime(&self) -> Duration {
        self.token_lifetime
            .map_or(Duration::from_secs(3600), |lifetime| lifetime.0)
    }

    fn required_scopes(&self) -> impl Iterator<Item = &str> {
        self.required_scopes.iter().map(|scope| scope.0.as_str())
    }

    /// Every scope that the script names here.
    pub(crate) fn scopes(&self) -> BTreeSet<&str> {
        let of_clients = self.clients().flat_map(Client::scopes);
        of_clients.chain(self.required_scopes()).collect()
    }

    /// Makes the card name this server, at the agent's `url`, and require its tokens. The card's
    /// own OAuth schemes keep their names, so a pasted card sends no client to the real server.
    pub(super) fn add_to_card(&self, card: &mut Value, url: &str) {
        let schemes = &mut card["securitySchemes"];
        if oauth_names(schemes).is_empty() {
            schemes["oauth"] = json!({ OAUTH_2: {} });
            schemes["oidc"] = json!({ OPENID_CONNECT: {} });
        }
        let names = oauth_names(schemes);
        for name in &names {
            self.set_urls(&mut schemes[name], url);
        }
        let listed = card["securityRequirements"].as_array();
        let mut requirements = listed.cloned().unwrap_or_default();
        let uses_oauth = |way: &Value| names.iter().any(|name| way["schemes"][name].is_object());
        if !requirements.iter().any(uses_oauth) {
            requirements.extend(names.iter().map(|name| json!({ "schemes": { name: {} } })));
        }
        for requirement in &mut requirements {
            for name in &names {
                let schemes = requirement.get_mut("schemes");
                if let Some(scopes) = schemes.and_then(|schemes| schemes.get_mut(name)) {
                    let listed = scopes["list"].as_array().into_iter().flatten();
                    let all = listed
                        .filter_map(Value::as_str)
                        .chain(self.required_scopes());
                    *scopes = json!({ "list": BTreeSet::from_iter(all) });
                }
            }
        }
        card["securityRequirements"] = requirements.into();
    }

    fn set_urls(&self, scheme: &mut Value, url: &str) {
        if scheme[OPENID_CONNECT].is_object() {
            scheme[OPENID_CONNECT]["openIdConnectUrl"] =
                format!("{url}{}", paths::OPENID_METADATA).into();
            return;
        }
        let scheme = &mut scheme[OAUTH_2];
        let mut scopes = Map::new();
        for scope in self.scopes() {
            scopes.insert(scope.to_owned(), format!("The scope {scope}.").into());
        }
        for (_, flow) in scheme["flows"].as_object().into_iter().flatten() {
            scopes.extend(flow["scopes"].as_object().cloned().unwrap_or_default());
        }
        let token_url = format!("{url}{}", paths::TOKEN);
        scheme["flows"] =
            json!({ "clientCredentials": { "tokenUrl": token_url, "scopes": scopes } });
        scheme["oauth2MetadataUrl"] = format!("{url}{}", paths::OAUTH_METADATA).into();
    }
}

/// The names of the OAuth 2 and OpenID Connect schemes.
fn oauth_names(schemes: &Value) -> Vec<String> {
    let named = schemes.as_object().into_iter().flatten();
    named
        .filter(|(_, scheme)| scheme[OAUTH_2].is_object() || scheme[OPENID_CONNECT].is_object())
        .map(|(name, _)| name.clone())
        .collect()
}
