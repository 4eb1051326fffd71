//! What a card tells a client that wants an OAuth 2 token.

use serde_json::Value;

use crate::protocol::{
    json::{items, keys},
    task::field,
};

/// Where to get a token by the client-credentials grant, and with which scopes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct OAuthScheme {
    pub server: Option<ServerUrl>,
    pub scopes: Vec<String>,
}

/// A URL as the card has it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ServerUrl {
    /// The token endpoint of the client-credentials flow.
    Token(String),
    /// Metadata that names the token endpoint.
    Metadata(String),
    /// The token endpoint of another flow. Most servers have only one.
    OtherFlow(String),
}

/// Of the card's OAuth 2 and OpenID Connect schemes, the one that best fits the grant. One that a
/// requirement names comes first, and has that requirement's scopes.
pub(super) fn best_scheme(card: &Value) -> Option<OAuthScheme> {
    let declared = &card["securitySchemes"];
    let required = items(&card["securityRequirements"])
        .iter()
        .flat_map(|requirement| requirement["schemes"].as_object().into_iter().flatten())
        .filter_map(|(name, scopes)| {
            let scopes = items(&scopes["list"]).iter().filter_map(Value::as_str);
            read(&declared[name], scopes)
        });
    let others = keys(declared).filter_map(|name| {
        let flow = &declared[name]["oauth2SecurityScheme"]["flows"]["clientCredentials"];
        read(&declared[name], keys(&flow["scopes"]).map(String::as_str))
    });
    let rank = |scheme: &OAuthScheme| match scheme.server {
        Some(ServerUrl::Token(_)) => 0,
        Some(ServerUrl::Metadata(_)) => 1,
        Some(ServerUrl::OtherFlow(_)) => 2,
        None => 3,
    };
    required.min_by_key(rank).or(others.min_by_key(rank))
}

fn read<'c>(scheme: &Value, scopes: impl Iterator<Item = &'c str>) -> Option<OAuthScheme> {
    let (oauth, openid) = (
        &scheme["oauth2SecurityScheme"],
        &scheme["openIdConnectSecurityScheme"],
    );
    if !oauth.is_object() && !openid.is_object() {
        return None;
    }
    let url = |owner: &Value, key| field(owner, key).map(str::to_owned);
    let flows = &oauth["flows"];
    let urls = [
        url(&flows["clientCredentials"], "tokenUrl").map(ServerUrl::Token),
        url(oauth, "oauth2MetadataUrl").map(ServerUrl::Metadata),
        url(openid, "openIdConnectUrl").map(ServerUrl::Metadata),
        keys(flows).find_map(|flow| url(&flows[flow], "tokenUrl").map(ServerUrl::OtherFlow)),
    ];
    Some(OAuthScheme {
        server: urls.into_iter().flatten().next(),
        scopes: scopes.map(str::to_owned).collect(),
    })
}
