//! An agent's authorization server: the client-credentials grant (RFC 6749) and its metadata
//! (RFC 8414).

mod tokens;

use std::{collections::BTreeMap, sync::Arc};

use a2a_tck_schemas::media_type;
use bytes::Bytes;
use http::{
    Method, Response, StatusCode,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::tokens::{Grant, Tokens};
use crate::{
    call::ServiceParameters,
    failure::Failure,
    http_util::{header_map, to_json, with_media_type},
    paths,
    script::oauth::{Client, OAuth},
};

const GRANT_TYPE: &str = "client_credentials";

/// An endpoint of an agent's authorization server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OAuthEndpoint {
    /// The token endpoint.
    Token,
    /// The discovery metadata.
    Metadata,
}

impl OAuthEndpoint {
    /// The endpoint at a path under the agent's.
    pub(crate) fn at(path: &str) -> Option<Self> {
        match path {
            paths::TOKEN => Some(Self::Token),
            paths::OAUTH_METADATA | paths::OPENID_METADATA => Some(Self::Metadata),
            _ => None,
        }
    }
}

pub(crate) struct OAuthRequest {
    pub endpoint: OAuthEndpoint,
    pub method: Method,
    pub parameters: ServiceParameters,
    pub body: Result<Bytes, Failure>,
}

/// The fields of a token request's body.
type Form = BTreeMap<String, String>;

pub(crate) struct AuthorizationServer {
    pub config: OAuth,
    pub tokens: Arc<Tokens>,
    /// The agent's URL, with no closing slash.
    pub issuer: String,
    /// The agent's path, which unlike its port is the same in every run.
    pub path: String,
}

impl AuthorizationServer {
    pub(crate) fn answer(&self, request: &OAuthRequest) -> Result<Value, Failure> {
        match (request.endpoint, &request.method) {
            (OAuthEndpoint::Token, &Method::POST) => self.token(request),
            (OAuthEndpoint::Token, _) => Err(wrong_method("POST")),
            (OAuthEndpoint::Metadata, &Method::GET | &Method::HEAD) => Ok(self.metadata()),
            (OAuthEndpoint::Metadata, _) => Err(wrong_method("GET")),
        }
    }

    /// The client whose credentials a token request carries.
    pub(crate) fn identify(&self, request: &OAuthRequest) -> Option<&Client> {
        self.authenticate(request, &form(request).ok()?).ok()
    }

    fn metadata(&self) -> Value {
        json!({
            "issuer": self.issuer,
            "token_endpoint": format!("{}{}", self.issuer, paths::TOKEN),
            "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"],
            "grant_types_supported": [GRANT_TYPE],
            "scopes_supported": self.config.scopes(),
            "response_types_supported": [],
            // OpenID Connect libraries require these, though no ID token is issued.
            "jwks_uri": format!("{}{}", self.issuer, paths::KEYS),
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        })
    }

    fn token(&self, request: &OAuthRequest) -> Result<Value, Failure> {
        let form = form(request)?;
        let client = self.authenticate(request, &form)?;
        match form.get("grant_type").map(String::as_str) {
            Some(GRANT_TYPE) => {}
            Some(_) => {
                let description = "the only grant type is client_credentials";
                return Err(bad_request("unsupported_grant_type", description));
            }
            None => return Err(bad_request("invalid_request", "grant_type is missing")),
        }
        let allowed = Vec::from_iter(client.scopes());
        let asked = match form.get("scope") {
            Some(scopes) => scopes.split(' ').collect(),
            None => allowed.clone(),
        };
        if asked.iter().any(|scope| !allowed.contains(scope)) {
            let description = format!("this client has only the scopes [{}]", allowed.join(" "));
            return Err(bad_request("invalid_scope", &description));
        }
        let granted = allowed.into_iter().filter(|scope| asked.contains(scope));
        let granted: Arc<[String]> = granted.map(str::to_owned).collect();
        let lifetime = self.config.token_lifetime();
        let mut answer = json!({
            "access_token": self.tokens.issue(&self.path, client, granted.clone(), lifetime),
            "token_type": "Bearer",
            "expires_in": lifetime.as_secs(),
        });
        if !granted.is_empty() {
            answer["scope"] = granted.join(" ").into();
        }
        Ok(answer)
    }

    /// Section 2.3.1: the id and the secret are in the header or in the body.
    fn authenticate(&self, request: &OAuthRequest, form: &Form) -> Result<&Client, Failure> {
        let in_body = |name| form.get(name).cloned();
        let sent = if request.parameters.header(AUTHORIZATION).is_none() {
            in_body("client_id").zip(in_body("client_secret"))
        } else if form.contains_key("client_secret") {
            let description = "send the secret in the header or in the body, not in both";
            return Err(bad_request("invalid_request", description));
        } else {
            request.parameters.basic().and_then(|pair| {
                let (id, secret) = pair.split_once(':')?;
                Some((form_decode(id), form_decode(secret)))
            })
        };
        let client = sent.and_then(|(id, secret)| {
            let mut clients = self.config.clients();
            clients.find(|client| *client.id == id && client.secret == secret)
        });
        client.ok_or_else(|| {
            Failure::http(StatusCode::UNAUTHORIZED, "no client has this id and secret")
                .with_reason("invalid_client")
        })
    }
}

/// Section 3.2: a field with no value counts as absent, and none may be repeated.
fn form(request: &OAuthRequest) -> Result<Form, Failure> {
    let body = request.body.clone()?;
    let label = request.parameters.header(CONTENT_TYPE).unwrap_or_default();
    let is_form = |label: mime::Mime| label.essence_str() == mime::APPLICATION_WWW_FORM_URLENCODED;
    if !label.parse().is_ok_and(is_form) {
        let description = "send the body as application/x-www-form-urlencoded";
        return Err(bad_request("invalid_request", description));
    }
    let mut form = Form::new();
    for (name, value) in url::form_urlencoded::parse(&body).into_owned() {
        if !value.is_empty() && form.insert(name, value).is_some() {
            return Err(bad_request("invalid_request", "a parameter is repeated"));
        }
    }
    Ok(form)
}

fn form_decode(text: &str) -> String {
    let spaced = text.replace('+', " ");
    percent_decode_str(&spaced).decode_utf8_lossy().into_owned()
}

fn bad_request(error: &str, description: &str) -> Failure {
    Failure::http(StatusCode::BAD_REQUEST, description).with_reason(error)
}

fn wrong_method(allowed: &str) -> Failure {
    Failure::http(
        StatusCode::METHOD_NOT_ALLOWED,
        format_args!("this endpoint takes {allowed}"),
    )
    .with_header("allow", allowed)
}

/// The error code of section 5.2. Trouble has only a status.
pub(crate) fn error_code(failure: &Failure) -> &str {
    failure.reason.as_deref().unwrap_or(match failure.status {
        401 => "invalid_client",
        403 => "unauthorized_client",
        429 | 503 => "temporarily_unavailable",
        500.. => "server_error",
        _ => "invalid_request",
    })
}

pub(crate) fn response(answer: &Result<Value, Failure>) -> Response<Bytes> {
    let mut headers = header_map([("cache-control", "no-store"), ("pragma", "no-cache")]);
    let (status, body) = match answer {
        Ok(body) => (StatusCode::OK, to_json(body)),
        Err(failure) => {
            headers.extend(header_map(&failure.headers));
            let body =
                json!({ "error": error_code(failure), "error_description": failure.message });
            let own_body = failure.body.clone().map(String::into_bytes);
            (
                failure.http_status(),
                own_body.unwrap_or_else(|| to_json(&body)),
            )
        }
    };
    if status == StatusCode::UNAUTHORIZED {
        headers.extend(header_map([("www-authenticate", "Basic realm=\"a2a\"")]));
    }
    let mut response = with_media_type(status, media_type::JSON, body.into());
    response.headers_mut().extend(headers);
    response
}
