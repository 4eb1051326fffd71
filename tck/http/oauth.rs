//! The client-credentials grant (RFC 6749, section 4.4), and where its secret may go.

use std::{convert::Infallible, time::Duration};

use futures_util::future::BoxFuture;
use http::{Method, StatusCode};
use oauth2::{
    AccessToken, AsyncHttpClient, AuthType, Client, ClientId, ClientSecret, HttpRequest,
    HttpResponse, RefreshToken, RequestTokenError, Scope, StandardRevocableToken, TokenResponse,
    TokenUrl,
    basic::{
        BasicErrorResponse, BasicErrorResponseType, BasicRevocationErrorResponse,
        BasicTokenIntrospectionResponse, BasicTokenType,
    },
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Network, Transfer, throttle::requested_pause};
use crate::{
    Binding, Caller, OAuthClient,
    protocol::{
        card::{OAuthScheme, ServerUrl},
        host, json,
        task::field,
    },
    traffic::{End, Exchange, Request, Subject, Trouble, codec},
};

/// How often a request is tried after a failure that may pass.
const ATTEMPTS: u32 = 4;
const SHORTEST_WAIT: Duration = Duration::from_millis(100);

/// A card's scheme, and the URL that its relative URLs count from.
#[derive(Debug)]
pub(crate) struct CardScheme {
    pub scheme: OAuthScheme,
    pub base: Url,
}

/// One client's way to its authorization server.
#[derive(Debug)]
pub(super) struct Grant {
    caller: Caller,
    client: OAuthClient,
    token_url: Url,
    scopes: Vec<String>,
    /// The way to send the secret that last worked.
    auth_type: Option<AuthType>,
}

impl Grant {
    /// What the user gave wins over the card, which is outside input.
    pub(super) async fn new(
        network: &Network,
        caller: Caller,
        client: &OAuthClient,
        card: Option<&CardScheme>,
    ) -> Result<Self, Trouble> {
        let flag = caller.flag("oauth-token-url");
        let token_url = match &client.token_url {
            Some(url) => require_tls(url.clone(), &flag)?,
            None => token_url_of(card, network, &flag).await?,
        };
        let of_card = card.map(|card| card.scheme.scopes.clone());
        Ok(Self {
            caller,
            client: client.clone(),
            token_url,
            scopes: client.scopes.clone().or(of_card).unwrap_or_default(),
            auth_type: None,
        })
    }

    /// A new token, and its lifetime if the server tells it. Every server has to take the secret
    /// in the header, but some take it only in the body.
    pub(super) async fn fetch(
        &mut self,
        network: &Network,
    ) -> Result<(String, Option<Duration>), Trouble> {
        let mut auth_type = self.auth_type.clone().unwrap_or(AuthType::BasicAuth);
        let mut answer = self.request(network, auth_type.clone()).await;
        if self.auth_type.is_none() && answer.as_ref().is_err_and(|it| it.may_want_body) {
            auth_type = AuthType::RequestBody;
            answer = match self.request(network, auth_type.clone()).await {
                Err(second) if second.may_want_body => answer,
                second => second,
            };
        }
        let token = answer.map_err(|refusal| refusal.trouble)?;
        self.auth_type = Some(auth_type);
        Ok((token.access_token.secret().clone(), token.expires_in()))
    }

    async fn request(&self, network: &Network, auth_type: AuthType) -> Result<Token, Refusal> {
        let client = TokenClient::new(ClientId::new(self.client.id.clone()))
            .set_client_secret(ClientSecret::new(self.client.secret.clone()))
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()))
            .set_auth_type(auth_type);
        let http = HttpClient {
            server: Server {
                network,
                role: "the token endpoint",
                url: &self.token_url,
            },
            outcome: Mutex::default(),
        };
        let server = &http.server;
        let scopes = Vec::from_iter(self.scopes.iter().cloned().map(Scope::new));
        let request = client.exchange_client_credentials().add_scopes(scopes);
        let answer = request.request_async(&http).await;
        let unsendable = || Err(server.trouble("has a URL that HTTP cannot carry", CHECK_URL));
        let exchange = http.outcome.lock().take().unwrap_or_else(unsendable)?;
        let trouble = match &answer {
            Ok(token) if token.is_bearer() => return Ok(token.clone()),
            Ok(token) => server.trouble(
                &format!("issued a token of the type {:?}", token.token_type.as_ref()),
                "have it issue bearer tokens to this client",
            ),
            Err(RequestTokenError::ServerResponse(error)) => server.trouble(
                &format!(
                    "refused the client {:?} with HTTP {}, {}",
                    self.client.id,
                    exchange.status().unwrap_or_default().as_u16(),
                    json::excerpt(error.to_string().as_bytes())
                ),
                &self.fix_for(error.error(), &exchange),
            ),
            Err(_) => server.unexpected(&exchange, "a token"),
        };
        let is_about_scope = matches!(&answer, Err(RequestTokenError::ServerResponse(error))
            if *error.error() == BasicErrorResponseType::InvalidScope);
        let is_refusal = matches!(
            exchange.status(),
            Some(StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED)
        );
        Err(Refusal {
            trouble,
            may_want_body: is_refusal && !is_about_scope,
        })
    }

    fn fix_for(&self, error: &BasicErrorResponseType, exchange: &Exchange) -> String {
        let flag = |option| self.caller.flag(option);
        match error {
            _ if may_pass(exchange) => CHECK_SERVER.to_owned(),
            BasicErrorResponseType::InvalidScope => format!(
                "grant the client the scopes [{}], or name others with {}",
                self.scopes.join(" "),
                flag("oauth-scope")
            ),
            BasicErrorResponseType::UnauthorizedClient
            | BasicErrorResponseType::UnsupportedGrantType => format!(
                "allow this client the client-credentials grant, or get tokens with {}",
                flag("token-command")
            ),
            _ => format!(
                "check {} and {}",
                flag("oauth-client-id"),
                flag("oauth-client-secret")
            ),
        }
    }
}

const CHECK_URL: &str = "correct the URL in the card, or give the token endpoint's with \
    --oauth-token-url";
const CHECK_SERVER: &str =
    "check that the authorization server is up, and can be reached from here";

/// Why a token request gave no token.
struct Refusal {
    trouble: Trouble,
    /// Whether the cause may be that the secret was in the header.
    may_want_body: bool,
}

impl From<Trouble> for Refusal {
    fn from(trouble: Trouble) -> Self {
        Self {
            trouble,
            may_want_body: false,
        }
    }
}

async fn token_url_of(
    card: Option<&CardScheme>,
    network: &Network,
    flag: &str,
) -> Result<Url, Trouble> {
    let Some((server, base)) = card.and_then(|it| Some((it.scheme.server.as_ref()?, &it.base)))
    else {
        return Err(Trouble::new(
            "the OAuth client has no token URL: no card that could be read names one",
            format!("give it with {flag}"),
        ));
    };
    let allowed = |named_by: &str, base: &Url, text: &str| {
        let url = base.join(text).map_err(|error| {
            let text = json::quote(&text.into());
            Trouble::new(
                format!("{named_by} names the URL {text}: {error}"),
                CHECK_URL,
            )
        })?;
        let url = require_tls(url, flag)?;
        if network.settings.allows(&url) {
            return Ok(url);
        }
        let host = url.host_str().unwrap_or_default();
        Err(Trouble::new(
            format!(
                "{named_by} names an authorization server on {host}, which is not the target's \
                 host, so the client secret was not sent"
            ),
            format!("if you trust it, pass --allow-host {host}, or give the token URL with {flag}"),
        ))
    };
    match server {
        ServerUrl::Token(url) | ServerUrl::OtherFlow(url) => allowed("the card", base, url),
        ServerUrl::Metadata(url) => {
            let url = &allowed("the card", base, url)?;
            let role = "the authorization server's metadata";
            let server = Server { network, role, url };
            let exchange = server.send(codec::get(url.clone())).await?;
            match exchange.result().and_then(|it| field(it, "token_endpoint")) {
                Some(endpoint) => allowed(role, url, endpoint),
                None => Err(server.unexpected(&exchange, "a `token_endpoint`")),
            }
        }
    }
}

fn require_tls(url: Url, flag: &str) -> Result<Url, Trouble> {
    if url.scheme() == "https" || (url.scheme() == "http" && host::is_local(&url)) {
        return Ok(url);
    }
    Err(Trouble::new(
        format!(
            "the authorization server at {url} is neither on https nor on loopback, \
             so the client secret was not sent"
        ),
        format!("serve it over TLS, or give an https URL with {flag}"),
    ))
}

/// One URL of an authorization server. Its requests bypass the agent's limits and its record.
struct Server<'a> {
    network: &'a Network,
    role: &'a str,
    url: &'a Url,
}

impl Server<'_> {
    /// A whole reply, of any status. No redirect is followed.
    async fn send(&self, request: Request) -> Result<Exchange, Trouble> {
        let client = self.network.client(Binding::Card, self.url);
        let client = client.map_err(|error| self.trouble(&error.0, CHECK_URL))?;
        let unsent = Exchange::new(Binding::Card, Subject::Card, request);
        let transfer = Transfer::new(self.network, &client);
        let mut exchange = transfer.perform(unsent.clone()).await;
        for attempt in 1..ATTEMPTS {
            let pause = requested_pause(&exchange).unwrap_or(SHORTEST_WAIT * 2_u32.pow(attempt));
            if !may_pass(&exchange) || pause > self.network.settings.timeout {
                break;
            }
            tokio::time::sleep(pause).await;
            exchange = transfer.perform(unsent.clone()).await;
        }
        let (problem, fix) = match &exchange.end {
            End::Complete => return Ok(exchange),
            End::NoConnection(cause) if cause.contains("certificate") => (
                format!("could not be reached: {cause}"),
                "trust its certificate authority with --ca-cert",
            ),
            End::NoConnection(cause) | End::Cut(cause) => {
                (format!("could not be reached: {cause}"), CHECK_SERVER)
            }
            End::TimedOut(limit) => {
                let limit = humantime::format_duration(*limit);
                (format!("did not answer in {limit}"), CHECK_SERVER)
            }
            _ => ("sent no whole reply".to_owned(), CHECK_SERVER),
        };
        Err(self.trouble(&problem, fix))
    }

    /// The body is not quoted, since it may hold a token that nothing masks yet.
    fn unexpected(&self, exchange: &Exchange, wanted: &str) -> Trouble {
        let status = exchange.status().unwrap_or_default();
        let next = exchange
            .header("location")
            .and_then(|it| self.url.join(it).ok());
        if let Some(next) = next.filter(|_| status.is_redirection()) {
            let host = next.host_str().unwrap_or_default();
            return self.trouble(
                &format!("redirects to {host}, and the client secret follows no redirect"),
                "if you trust the final URL, give it with --oauth-token-url",
            );
        }
        let fix = if may_pass(exchange) {
            CHECK_SERVER
        } else {
            CHECK_URL
        };
        let problem = format!(
            "answered with HTTP {}, and without {wanted}",
            status.as_u16()
        );
        self.trouble(&problem, fix)
    }

    fn trouble(&self, problem: &str, fix: &str) -> Trouble {
        Trouble::new(format!("{} at {} {problem}", self.role, self.url), fix)
    }
}

/// The kit's HTTP client, as the OAuth library calls it.
struct HttpClient<'a> {
    server: Server<'a>,
    /// What came of the request, of which the library's errors tell too little.
    outcome: Mutex<Option<Result<Exchange, Trouble>>>,
}

impl<'c> AsyncHttpClient<'c> for HttpClient<'_> {
    type Error = Infallible;
    type Future = BoxFuture<'c, Result<HttpResponse, Infallible>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        let mut request = Request::head(Method::POST, self.server.url.clone(), head.headers);
        request.body = body.into();
        Box::pin(async move {
            let outcome = self.server.send(request).await;
            let mut reply = HttpResponse::default();
            if let Ok(Some(response)) = outcome.as_ref().map(|exchange| &exchange.response) {
                *reply.status_mut() = response.status;
                *reply.body_mut() = response.body.to_vec();
            }
            *self.outcome.lock() = Some(outcome);
            Ok(reply)
        })
    }
}

fn may_pass(exchange: &Exchange) -> bool {
    let is_busy =
        |status: StatusCode| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    matches!(exchange.end, End::NoConnection(_) | End::Cut(_))
        || exchange.status().is_some_and(is_busy)
}

type TokenClient = Client<
    BasicErrorResponse,
    Token,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
>;

/// A token response as servers really write it: some leave out the type, or quote the lifetime.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Token {
    access_token: AccessToken,
    #[serde(default = "bearer")]
    token_type: BasicTokenType,
    #[serde(default)]
    expires_in: Value,
}

fn bearer() -> BasicTokenType {
    BasicTokenType::Bearer
}

impl Token {
    fn is_bearer(&self) -> bool {
        self.token_type.as_ref().eq_ignore_ascii_case("bearer")
    }
}

impl TokenResponse for Token {
    type TokenType = BasicTokenType;

    fn access_token(&self) -> &AccessToken {
        &self.access_token
    }

    fn token_type(&self) -> &BasicTokenType {
        &self.token_type
    }

    fn expires_in(&self) -> Option<Duration> {
        let quoted = || self.expires_in.as_str()?.parse().ok();
        Duration::try_from_secs_f64(self.expires_in.as_f64().or_else(quoted)?).ok()
    }

    fn refresh_token(&self) -> Option<&RefreshToken> {
        None
    }

    fn scopes(&self) -> Option<&Vec<Scope>> {
        None
    }
}
