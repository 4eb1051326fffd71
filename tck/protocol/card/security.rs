//! What a card's security schemes ask of a caller (4.5).

use std::fmt;

use serde_json::Value;

use crate::protocol::task::field;

/// Each kind of security scheme: its member in 1.0, and its `type` in 0.3.
pub(crate) const SCHEME_KINDS: &[(&str, &str)] = &[
    ("apiKeySecurityScheme", "apiKey"),
    ("httpAuthSecurityScheme", "http"),
    ("oauth2SecurityScheme", "oauth2"),
    ("openIdConnectSecurityScheme", "openIdConnect"),
    ("mtlsSecurityScheme", "mutualTLS"),
];

/// A security scheme, as the place where its credential travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme<'c> {
    /// The `Authorization` header with this HTTP scheme. OAuth and OpenID Connect use `Bearer`.
    Http(&'c str),
    /// An API key in this header.
    Header(&'c str),
    /// An API key in this query parameter.
    Query(&'c str),
    /// An API key in this cookie.
    Cookie(&'c str),
    /// A client certificate, which no request shows.
    MutualTls,
    /// The card does not say where the credential goes.
    Unreadable,
}

impl<'c> Scheme<'c> {
    pub(super) fn of(scheme: &'c Value) -> Self {
        let has = |kind: &str| scheme[kind].is_object();
        if has("apiKeySecurityScheme") {
            let key = &scheme["apiKeySecurityScheme"];
            let location = field(key, "location").map(str::to_lowercase);
            match (location.as_deref(), field(key, "name")) {
                (Some("header"), Some(name)) => Self::Header(name),
                (Some("query"), Some(name)) => Self::Query(name),
                (Some("cookie"), Some(name)) => Self::Cookie(name),
                _ => Self::Unreadable,
            }
        } else if has("httpAuthSecurityScheme") {
            field(&scheme["httpAuthSecurityScheme"], "scheme").map_or(Self::Unreadable, Self::Http)
        } else if has("oauth2SecurityScheme") || has("openIdConnectSecurityScheme") {
            Self::Http("Bearer")
        } else if has("mtlsSecurityScheme") {
            Self::MutualTls
        } else {
            Self::Unreadable
        }
    }

    /// The name under which an API key travels. Other schemes have none.
    pub(crate) fn key_name(self) -> Option<&'c str> {
        match self {
            Self::Header(name) | Self::Query(name) | Self::Cookie(name) => Some(name),
            Self::Http(_) | Self::MutualTls | Self::Unreadable => None,
        }
    }

    /// The option that gives the kit this scheme's credential.
    pub(crate) fn option(self) -> &'static str {
        match self {
            Self::Http(scheme) if scheme.eq_ignore_ascii_case("bearer") => "A2A_TCK_BEARER",
            Self::Http(_) => "an Authorization header",
            Self::Header(_) | Self::Query(_) | Self::Cookie(_) => "A2A_TCK_API_KEY",
            Self::MutualTls => "client-cert and client-key",
            Self::Unreadable => "a header",
        }
    }
}

impl fmt::Display for Scheme<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(scheme) => write!(f, "`Authorization: {scheme} …`"),
            Self::Header(name) => write!(f, "the header {name}"),
            Self::Query(name) => write!(f, "the query parameter {name}"),
            Self::Cookie(name) => write!(f, "the cookie {name}"),
            Self::MutualTls => f.write_str("a client certificate"),
            Self::Unreadable => f.write_str("a credential that the card does not describe"),
        }
    }
}
