//! Who is calling. Credentials are read from wherever the card's schemes say that they go.

use std::sync::Arc;

use a2a_tck_schemas::{
    model::{AgentCard, security_scheme::Scheme},
    yaml::Spanned,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{
    StatusCode,
    header::{AUTHORIZATION, COOKIE},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{call::ServiceParameters, failure::Failure};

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
    /// The header that carries an API key.
    pub const API_KEY_HEADER: &str = "X-API-Key";
}

/// Someone who may sign in.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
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

/// The callers of a script, or the standard ones.
pub(crate) fn callers(written: Option<&[Spanned<Caller>]>) -> Vec<Caller> {
    use credentials::*;
    let caller = |name: &str, bearer: &str, api_key: Option<&str>| Caller {
        name: name.into(),
        bearer: Some(bearer.to_owned()),
        api_key: api_key.map(str::to_owned),
        basic: None,
        forbidden: bearer == FORBIDDEN_TOKEN,
    };
    match written {
        Some(callers) => callers.iter().map(|it| it.value.clone()).collect(),
        None => vec![
            caller("main", MAIN_TOKEN, Some(MAIN_API_KEY)),
            caller("outsider", OUTSIDER_TOKEN, Some(OUTSIDER_API_KEY)),
            caller("forbidden", FORBIDDEN_TOKEN, None),
        ],
    }
}

/// Where a scheme's credential travels.
#[derive(Debug)]
enum CredentialLocation {
    Bearer,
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
                Some(Self::Bearer)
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
        let authorization = |scheme: &str| {
            let (named, credential) = request.header(AUTHORIZATION)?.split_once(' ')?;
            named
                .eq_ignore_ascii_case(scheme)
                .then(|| credential.trim())
        };
        match self {
            Self::Bearer => authorization("bearer").map(str::to_owned),
            Self::Basic => {
                String::from_utf8(BASE64_STANDARD.decode(authorization("basic")?).ok()?).ok()
            }
            Self::Header(name) => request.header(name.as_str()).map(str::to_owned),
            Self::Query(name) => request.query(name),
            Self::Cookie(name) => request
                .list(COOKIE, ';')
                .find_map(|cookie| Some(cookie.strip_prefix(name)?.strip_prefix('=')?.to_owned())),
        }
    }

    fn secret<'a>(&self, caller: &'a Caller) -> Option<&'a String> {
        match self {
            Self::Bearer => caller.bearer.as_ref(),
            Self::Basic => caller.basic.as_ref(),
            _ => caller.api_key.as_ref(),
        }
    }

    fn challenge(&self) -> String {
        match self {
            Self::Bearer => "Bearer realm=\"a2a\"".to_owned(),
            Self::Basic => "Basic realm=\"a2a\"".to_owned(),
            Self::Header(name) | Self::Query(name) | Self::Cookie(name) => {
                format!("ApiKey name={name:?}")
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Security {
    /// The ways to sign in. Each needs all of its credentials.
    ways: Vec<Vec<CredentialLocation>>,
    welcomes_anonymous: bool,
    callers: Vec<Caller>,
}

impl Security {
    pub(crate) fn callers(&self) -> &[Caller] {
        &self.callers
    }

    pub(crate) fn new(card: &AgentCard, callers: Vec<Caller>) -> Self {
        let location =
            |name| CredentialLocation::of(card.security_schemes.get(name)?.scheme.as_ref()?);
        let requirements = &card.security_requirements;
        let welcomes_anonymous =
            requirements.is_empty() || requirements.iter().any(|it| it.schemes.is_empty());
        let ways = if welcomes_anonymous {
            card.security_schemes
                .keys()
                .filter_map(location)
                .map(|it| vec![it])
                .collect()
        } else {
            let ways = requirements
                .iter()
                .map(|it| it.schemes.keys().map(location).collect::<Option<Vec<_>>>());
            ways.flatten().collect()
        };
        Self {
            ways,
            welcomes_anonymous,
            callers,
        }
    }

    pub(crate) fn could_identify(&self, caller: &Caller) -> bool {
        self.ways
            .iter()
            .any(|way| way.iter().all(|it| it.secret(caller).is_some()))
    }

    pub(crate) fn could_identify_anyone(&self) -> bool {
        self.callers
            .iter()
            .any(|caller| self.could_identify(caller))
    }

    /// The caller whose credentials the request carries.
    pub(crate) fn identify(&self, request: &ServiceParameters) -> Option<&Caller> {
        self.ways.iter().find_map(|way| {
            let first = way[0].read(request)?;
            let caller = self
                .callers
                .iter()
                .find(|it| way[0].secret(it) == Some(&first))?;
            let holds = |it: &CredentialLocation| {
                it.read(request)
                    .is_some_and(|sent| it.secret(caller) == Some(&sent))
            };
            way[1..].iter().all(holds).then_some(caller)
        })
    }

    /// The caller's name, or nothing for an anonymous call that is welcome.
    pub(crate) fn admit(
        &self,
        request: &ServiceParameters,
        refuse_unknown: bool,
    ) -> Result<Option<Arc<str>>, Failure> {
        let tried = || {
            self.ways
                .iter()
                .flatten()
                .any(|it| it.read(request).is_some())
        };
        match self.identify(request) {
            Some(Caller {
                forbidden: true,
                name,
                ..
            }) => Err(Failure::http(
                StatusCode::FORBIDDEN,
                format_args!("the caller `{name}` is not permitted to use this agent"),
            )),
            Some(caller) => Ok(Some(caller.name.clone())),
            None if self.welcomes_anonymous && !(refuse_unknown && tried()) => Ok(None),
            None => Err(self.challenge()),
        }
    }

    pub(crate) fn challenge(&self) -> Failure {
        let mut challenges: Vec<_> = self
            .ways
            .iter()
            .flatten()
            .map(CredentialLocation::challenge)
            .collect();
        challenges.sort_by_key(|it| (!it.starts_with("Bearer"), it.clone()));
        challenges.dedup();
        let message = "this call needs valid credentials for one of the card's security schemes";
        Failure::http(StatusCode::UNAUTHORIZED, message)
            .with_header("www-authenticate", challenges.join(", "))
    }
}
