//! Who is calling. Credentials are read from wherever the card's schemes say that they go.

use std::sync::Arc;

use a2a_tck_schemas::{
    model::{AgentCard, SecurityRequirement, security_scheme::Scheme},
    yaml::Spanned,
};
use http::{StatusCode, header::COOKIE};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    call::ServiceParameters,
    failure::Failure,
    oauth::{Grant, Tokens},
    script::oauth::OAuth,
};

/// The credentials of an agent whose script names no callers. They are public, and only for tests.
pub mod credentials {
    /// The bearer token of the caller `main`.
    pub const MAIN_TOKEN: &str = "itk-valid-token";
    /// The API key of the caller `main`.
    pub const MAIN_API_KEY: &str = "tck-main-key";
    /// The bearer token of the caller `outsider`, who shares nothing with `main`.
    pub const OUTSIDER_TOKEN: &str = "tck-outsider-token";
    /// The API key of the caller `outsider`.
    pub const OUTSIDER_API_KEY: &str = "tck-outsider-key";
    /// The bearer token of a caller who is known, and is permitted nothing.
    pub const FORBIDDEN_TOKEN: &str = "itk-insufficient-token";
    /// The API key of that caller.
    pub const FORBIDDEN_API_KEY: &str = "tck-forbidden-key";
    /// The header that carries an API key.
    pub const API_KEY_HEADER: &str = "X-API-Key";
}

const BEARER_CHALLENGE: &str = "Bearer realm=\"a2a\"";

/// Someone who may sign in.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Caller {
    pub name: Arc<str>,
    /// The token for bearer, OAuth 2 and OpenID Connect schemes.
    bearer: Option<String>,
    /// The key for API key schemes.
    api_key: Option<String>,
    /// `user:password` for basic authentication.
    basic: Option<String>,
    /// Answer this caller with 403.
    #[serde(default)]
    forbidden: bool,
}

impl Caller {
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        [&self.bearer, &self.api_key, &self.basic]
            .into_iter()
            .flatten()
            .map(String::as_str)
    }
}

/// The callers and OAuth clients of a script or, if it names neither, the standard callers.
pub(crate) fn callers(written: Option<&[Spanned<Caller>]>, oauth: Option<&OAuth>) -> Vec<Caller> {
    use credentials::*;
    let caller = |name: &str, bearer: &str, api_key: &str| Caller {
        name: name.into(),
        bearer: Some(bearer.to_owned()),
        api_key: Some(api_key.to_owned()),
        basic: None,
        forbidden: bearer == FORBIDDEN_TOKEN,
    };
    let mut callers = match written {
        Some(callers) => callers.iter().map(|it| it.value.clone()).collect(),
        None if oauth.is_some() => Vec::new(),
        None => vec![
            caller("main", MAIN_TOKEN, MAIN_API_KEY),
            caller("outsider", OUTSIDER_TOKEN, OUTSIDER_API_KEY),
            caller("forbidden", FORBIDDEN_TOKEN, FORBIDDEN_API_KEY),
        ],
    };
    for client in oauth.into_iter().flat_map(OAuth::clients) {
        if callers.iter().all(|caller| caller.name != client.id) {
            callers.push(Caller {
                name: client.id.clone(),
                ..Caller::default()
            });
        }
    }
    callers
}

/// Where a scheme's credential travels.
#[derive(Debug, PartialEq)]
enum CredentialLocation {
    Bearer,
    /// A bearer token that may also be one that the agent has issued.
    AccessToken,
    Basic,
    Header(String),
    Query(String),
    Cookie(String),
}

impl CredentialLocation {
    /// Nothing for a scheme that the fixture cannot check, such as mutual TLS.
    fn of(scheme: &Scheme) -> Option<Self> {
        match scheme {
            Scheme::Oauth2SecurityScheme(_) | Scheme::OpenIdConnectSecurityScheme(_) => {
                Some(Self::AccessToken)
            }
            Scheme::HttpAuthSecurityScheme(http) => match http.scheme.to_lowercase().as_str() {
                "bearer" => Some(Self::Bearer),
                "basic" => Some(Self::Basic),
                _ => None,
            },
            Scheme::ApiKeySecurityScheme(key) => match key.location.as_str() {
                "header" => Some(Self::Header(key.name.clone())),
                "query" => Some(Self::Query(key.name.clone())),
                "cookie" => Some(Self::Cookie(key.name.clone())),
                _ => None,
            },
            Scheme::MtlsSecurityScheme(_) => None,
        }
    }

    fn read(&self, request: &ServiceParameters) -> Option<String> {
        match self {
            Self::Bearer | Self::AccessToken => request.authorization("bearer").map(str::to_owned),
            Self::Basic => request.basic(),
            Self::Header(name) => request.header(name.as_str()).map(str::to_owned),
            Self::Query(name) => request.query(name),
            Self::Cookie(name) => request
                .list(COOKIE, ';')
                .find_map(|cookie| Some(cookie.strip_prefix(name)?.strip_prefix('=')?.to_owned())),
        }
    }

    fn secret<'a>(&self, caller: &'a Caller) -> Option<&'a String> {
        match self {
            Self::Bearer | Self::AccessToken => caller.bearer.as_ref(),
            Self::Basic => caller.basic.as_ref(),
            _ => caller.api_key.as_ref(),
        }
    }

    fn challenge(&self) -> String {
        match self {
            Self::Bearer | Self::AccessToken => BEARER_CHALLENGE.to_owned(),
            Self::Basic => "Basic realm=\"a2a\"".to_owned(),
            Self::Header(name) | Self::Query(name) | Self::Cookie(name) => {
                format!("ApiKey name={name:?}")
            }
        }
    }
}

/// One way to sign in. It needs all of its credentials.
struct Way {
    locations: Vec<CredentialLocation>,
    /// What an issued token needs. A caller's fixed token has every scope.
    scopes: Vec<String>,
}

impl Way {
    fn of(requirement: &SecurityRequirement, card: &AgentCard) -> Option<Self> {
        let (mut locations, mut scopes) = (Vec::new(), Vec::new());
        for (name, listed) in &requirement.schemes {
            let location =
                CredentialLocation::of(card.security_schemes.get(name)?.scheme.as_ref()?)?;
            if location == CredentialLocation::AccessToken {
                scopes.extend_from_slice(&listed.list);
            }
            locations.push(location);
        }
        (!locations.is_empty()).then_some(Self { locations, scopes })
    }
}

/// A request's credentials, as one way to sign in accepts them.
struct SignIn<'s> {
    way: &'s Way,
    caller: &'s Caller,
    /// Present if one of them is an issued token.
    grant: Option<Grant>,
}

impl SignIn<'_> {
    /// Why the caller may not use the agent, if so. A token gets the errors of RFC 6750.
    fn refusal(&self) -> Option<Failure> {
        let (name, scopes) = (&self.caller.name, &self.way.scopes);
        match &self.grant {
            Some(grant) if grant.has_expired => Some(invalid_token("the access token has expired")),
            Some(grant) if scopes.iter().any(|scope| !grant.scopes.contains(scope)) => {
                let scopes = scopes.join(" ");
                let challenge =
                    format!("{BEARER_CHALLENGE}, error=\"insufficient_scope\", scope={scopes:?}");
                let message = format_args!("the access token needs the scopes [{scopes}]");
                let failure = Failure::http(StatusCode::FORBIDDEN, message);
                Some(failure.with_header("www-authenticate", challenge))
            }
            _ if self.caller.forbidden => Some(Failure::http(
                StatusCode::FORBIDDEN,
                format_args!("the caller `{name}` is not permitted to use this agent"),
            )),
            _ => None,
        }
    }
}

fn invalid_token(description: &str) -> Failure {
    let challenge =
        format!("{BEARER_CHALLENGE}, error=\"invalid_token\", error_description={description:?}");
    Failure::http(StatusCode::UNAUTHORIZED, description).with_header("www-authenticate", challenge)
}

pub(crate) struct Security {
    ways: Vec<Way>,
    welcomes_anonymous: bool,
    callers: Vec<Caller>,
    /// The callers that can get a token.
    clients: Vec<Arc<str>>,
    tokens: Arc<Tokens>,
}

impl Security {
    pub(crate) fn callers(&self) -> &[Caller] {
        &self.callers
    }

    pub(crate) fn new(
        card: &AgentCard,
        written: Option<&[Spanned<Caller>]>,
        oauth: Option<&OAuth>,
        tokens: Arc<Tokens>,
    ) -> Self {
        let requirements = &card.security_requirements;
        let welcomes_anonymous =
            requirements.is_empty() || requirements.iter().any(|it| it.schemes.is_empty());
        let mut ways = Vec::from_iter(requirements.iter().filter_map(|it| Way::of(it, card)));
        if welcomes_anonymous {
            let is_required =
                |name: &str| requirements.iter().any(|it| it.schemes.contains_key(name));
            let others = card
                .security_schemes
                .iter()
                .filter(|(name, _)| !is_required(name));
            ways.extend(others.filter_map(|(_, scheme)| {
                Some(Way {
                    locations: vec![CredentialLocation::of(scheme.scheme.as_ref()?)?],
                    scopes: Vec::new(),
                })
            }));
        }
        let clients = oauth.into_iter().flat_map(OAuth::clients);
        Self {
            ways,
            welcomes_anonymous,
            callers: callers(written, oauth),
            clients: clients.map(|client| client.id.clone()).collect(),
            tokens,
        }
    }

    fn locations(&self) -> impl Iterator<Item = &CredentialLocation> {
        self.ways.iter().flat_map(|way| &way.locations)
    }

    pub(crate) fn could_identify(&self, caller: &Caller) -> bool {
        let could_fill = |location: &CredentialLocation| {
            location.secret(caller).is_some()
                || (*location == CredentialLocation::AccessToken
                    && self.clients.contains(&caller.name))
        };
        self.ways
            .iter()
            .any(|way| way.locations.iter().all(could_fill))
    }

    pub(crate) fn could_identify_anyone(&self) -> bool {
        self.callers
            .iter()
            .any(|caller| self.could_identify(caller))
    }

    /// The caller whose credentials the request carries, even if they are refused.
    pub(crate) fn identify(&self, request: &ServiceParameters) -> Option<&Caller> {
        let mut ways = self.ways.iter();
        ways.find_map(|way| Some(self.sign_in(way, request)?.caller))
    }

    fn sign_in<'s>(&'s self, way: &'s Way, request: &ServiceParameters) -> Option<SignIn<'s>> {
        let (mut grant, mut fixed) = (None, Vec::new());
        for location in &way.locations {
            let sent = location.read(request)?;
            match self.grant(location, &sent) {
                Some(found) => grant = Some(found),
                None => fixed.push((location, sent)),
            }
        }
        let caller = self.callers.iter().find(|caller| {
            let mut fixed = fixed.iter();
            grant
                .as_ref()
                .is_none_or(|grant| grant.client == caller.name)
                && fixed.all(|(location, sent)| location.secret(caller) == Some(sent))
        })?;
        Some(SignIn { way, caller, grant })
    }

    fn grant(&self, location: &CredentialLocation, sent: &str) -> Option<Grant> {
        if *location != CredentialLocation::AccessToken {
            return None;
        }
        // A reload may have removed the client.
        let grant = self.tokens.grant(sent)?;
        self.clients.contains(&grant.client).then_some(grant)
    }

    /// The caller's name, or nothing for an anonymous call that is welcome.
    pub(crate) fn admit(
        &self,
        request: &ServiceParameters,
        refuse_unknown: bool,
    ) -> Result<Option<Arc<str>>, Failure> {
        let mut first_refusal = None;
        for sign_in in self
            .ways
            .iter()
            .filter_map(|way| self.sign_in(way, request))
        {
            match sign_in.refusal() {
                Some(refusal) => first_refusal = first_refusal.or(Some(refusal)),
                None => return Ok(Some(sign_in.caller.name.clone())),
            }
        }
        let tried = || self.locations().any(|it| it.read(request).is_some());
        match first_refusal {
            Some(refusal) => Err(refusal),
            None if self.has_unknown_token(request) => {
                Err(invalid_token("this agent has not issued the access token"))
            }
            None if self.welcomes_anonymous && !(refuse_unknown && tried()) => Ok(None),
            None => Err(self.challenge()),
        }
    }

    /// Whether the agent issues tokens, and the request has a bearer token of nobody's.
    fn has_unknown_token(&self, request: &ServiceParameters) -> bool {
        let is_unknown = |token: &str| {
            let is_fixed = |caller: &Caller| caller.bearer.as_deref() == Some(token);
            self.grant(&CredentialLocation::AccessToken, token)
                .is_none()
                && !self.callers.iter().any(is_fixed)
        };
        !self.clients.is_empty() && request.authorization("bearer").is_some_and(is_unknown)
    }

    pub(crate) fn challenge(&self) -> Failure {
        let mut challenges = Vec::from_iter(self.locations().map(CredentialLocation::challenge));
        challenges.sort_by_key(|it| (!it.starts_with("Bearer"), it.clone()));
        challenges.dedup();
        let message = "this call needs valid credentials for one of the card's security schemes";
        Failure::http(StatusCode::UNAUTHORIZED, message)
            .with_header("www-authenticate", challenges.join(", "))
    }
}
