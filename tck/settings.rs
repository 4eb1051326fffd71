//! How to reach an agent and how to treat it.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    net::SocketAddr,
    path::PathBuf,
    pin::Pin,
    sync::Arc,
    time::Duration,
};

use http::HeaderMap;
use parking_lot::RwLock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{Display, EnumString};
use url::Url;

use crate::{
    Binding, Version,
    protocol::{
        card::CardKeys,
        host::{is_local, is_unspecified},
    },
    traffic::{Caller, Trouble},
};

/// Everything that a run needs to know besides the suite. Start from [`Settings::new`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The agent's base URL, with any path prefix, or the URL of its card.
    pub target: Url,
    /// A card that is published somewhere else.
    pub card: Option<CardSource>,
    /// The bindings to test. Empty means all that the card offers. The card is always tested.
    pub bindings: Vec<Binding>,
    /// The protocol versions to test. Empty means all that the card offers.
    pub protocols: Vec<Version>,
    /// Addresses to connect to in place of those in the card.
    pub interface_urls: BTreeMap<Binding, String>,
    /// Hosts besides the target's that the kit may send to, credentials included.
    pub allowed_hosts: Vec<String>,
    /// What the main caller presents.
    pub credentials: Credentials,
    /// A second caller who must not see the main caller's tasks.
    pub outsider: Option<Credentials>,
    /// A caller whose credentials are valid, but do not permit it to send a message.
    pub forbidden: Option<Credentials>,
    /// Where callers get bearer tokens during the run. A source takes the place of the caller's
    /// fixed token, and is enough to give the run an outsider or a forbidden caller.
    pub token_sources: HashMap<Caller, TokenSource>,
    /// Extra trusted certificate authorities, as PEM.
    pub ca_pem: Option<Vec<u8>>,
    /// A client certificate and its private key, as PEM.
    pub identity_pem: Option<Vec<u8>>,
    /// The whole time for a reply, or for a stream's first event.
    pub timeout: Duration,
    /// The whole time for a blocking send or a stream. Four times `timeout` if unset.
    pub task_timeout: Option<Duration>,
    /// How many scenarios run at once. Unset, it depends on whether the target is local.
    pub jobs: Option<usize>,
    /// The most messages to send. Unset, a local target has no limit and a remote one
    /// enough for a full run.
    pub max_messages: Option<usize>,
    /// The most messages for the agent to work on. The checks that do not fit are skipped.
    pub budget: Option<usize>,
    /// The least time between two requests.
    pub request_gap: Option<Duration>,
    /// Send no message at all.
    pub read_only: bool,
    /// The URL at which the agent can reach the kit's webhook receiver.
    pub webhook_url: Option<Url>,
    /// Where the receiver listens. Unset, it is loopback, on the port of a loopback
    /// `webhook_url` or on a free one.
    pub webhook_listen: Option<SocketAddr>,
    /// Public keys for the card's signatures.
    pub card_keys: Option<CardKeys>,
    /// Fetch the keys that a signature's `jku` names.
    pub fetch_card_keys: bool,
    /// Also run the checks of this profile.
    pub profile: Option<Profile>,
    /// The messages that bring this agent into each behaviour, by the behaviour's name.
    pub mappings: BTreeMap<String, Mapping>,
    /// Scenarios (`cancel/finished-task`, `list/*`), areas (`push`), rules (`cancel.terminal`)
    /// or levels (`must`) to keep. Empty keeps all.
    pub only: Vec<String>,
    /// The same kinds of name as in `only`, to leave out.
    pub skip: Vec<String>,
    /// Keep every exchange in the report, not only those that a finding or an error points to.
    pub trace: bool,
    /// Whether scenarios that only read a task share one, which saves messages.
    pub(crate) share_tasks: bool,
    /// Values to mask besides the credentials, such as a key in the command that starts the agent.
    pub(crate) other_secrets: Vec<String>,
    pub(crate) fetched_tokens: FetchedTokens,
}

/// The default limit on messages to an agent that is not on this machine. A full run fits.
pub(crate) const REMOTE_MESSAGE_LIMIT: usize = 600;

const LOCAL_JOBS: usize = 48;
const REMOTE_JOBS: usize = 8;
const MOST_JOBS: usize = 1 << 16;

impl Settings {
    /// The defaults for a target.
    pub fn new(target: Url) -> Self {
        Self {
            target,
            card: None,
            bindings: Vec::new(),
            protocols: Vec::new(),
            interface_urls: BTreeMap::new(),
            allowed_hosts: Vec::new(),
            credentials: Credentials::default(),
            outsider: None,
            forbidden: None,
            token_sources: HashMap::new(),
            ca_pem: None,
            identity_pem: None,
            timeout: Duration::from_secs(30),
            task_timeout: None,
            jobs: None,
            max_messages: None,
            budget: None,
            request_gap: None,
            read_only: false,
            webhook_url: None,
            webhook_listen: None,
            card_keys: None,
            fetch_card_keys: false,
            profile: None,
            mappings: BTreeMap::new(),
            only: Vec::new(),
            skip: Vec::new(),
            trace: false,
            share_tasks: true,
            other_secrets: Vec::new(),
            fetched_tokens: FetchedTokens::default(),
        }
    }

    /// Whether there is no agent, and only a card's file to judge. The target is then that file.
    pub(crate) fn is_card_alone(&self) -> bool {
        self.target.scheme() == "file"
    }

    /// The credentials that the user gave a caller, besides any source of tokens.
    pub(crate) fn fixed_credentials(&self, caller: Caller) -> Option<&Credentials> {
        match caller {
            Caller::Main => Some(&self.credentials).filter(|given| !given.is_empty()),
            Caller::Outsider => self.outsider.as_ref(),
            Caller::Forbidden => self.forbidden.as_ref(),
            Caller::Anonymous | Caller::Wrong => None,
        }
    }

    pub(crate) fn has_credentials(&self, caller: Caller) -> bool {
        self.fixed_credentials(caller).is_some() || self.token_sources.contains_key(&caller)
    }

    pub(crate) fn tests_version(&self, version: Version) -> bool {
        self.protocols.is_empty() || self.protocols.contains(&version)
    }

    /// Whether a URL is on the target's host or on one that the user has named.
    pub(crate) fn allows(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let is_named = |name: &String| {
            name.eq_ignore_ascii_case(host) || name.eq_ignore_ascii_case(&with_port)
        };
        let is_target_here = is_local(&self.target) || is_unspecified(&self.target);
        url.host() == self.target.host()
            || (is_local(url) && is_target_here)
            || self.allowed_hosts.iter().any(is_named)
    }

    /// The most messages that a run may send.
    pub(crate) fn message_limit(&self) -> Option<usize> {
        self.max_messages
            .or((!is_local(&self.target)).then_some(REMOTE_MESSAGE_LIMIT))
    }

    /// How many scenarios run at once.
    pub(crate) fn jobs(&self) -> usize {
        let usual = if is_local(&self.target) {
            LOCAL_JOBS
        } else {
            REMOTE_JOBS
        };
        self.jobs.unwrap_or(usual).clamp(1, MOST_JOBS)
    }

    pub(crate) fn task_deadline(&self) -> Duration {
        self.task_timeout.unwrap_or(self.timeout.saturating_mul(4))
    }

    /// How long to keep waiting for something that other evidence shows to be due.
    pub(crate) fn grace(&self) -> Duration {
        self.timeout
            .min(Duration::from_secs(10))
            .max(self.timeout / 3)
    }
}

/// A set of checks beyond the specification, off by default.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Profile {
    /// What careful teams demand of an agent in production.
    Production,
}

/// Where a card comes from when it is not at the target.
#[derive(Debug, Clone)]
pub enum CardSource {
    /// A file on this machine.
    File(PathBuf),
    /// A URL. It gets credentials only if it is on the target's host.
    Url(Url),
}

/// What one caller presents. Every value is masked in every output.
#[derive(Clone, Default)]
pub struct Credentials {
    /// Headers, or gRPC metadata, for each request.
    pub headers: HeaderMap,
    /// A bearer token.
    pub bearer: Option<String>,
    /// An API key, which goes where the card's API key scheme says.
    pub api_key: Option<String>,
}

impl Credentials {
    pub(crate) fn is_empty(&self) -> bool {
        self.headers.is_empty() && self.bearer.is_none() && self.api_key.is_none()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// Where a caller's bearer tokens come from. One is fetched when a call first needs it, and again
/// before it expires or after a 401.
#[derive(Clone)]
#[non_exhaustive]
pub enum TokenSource {
    /// The OAuth 2 client-credentials grant.
    OAuth(OAuthClient),
    /// See [`TokenSource::function`].
    Function(Arc<dyn Fn() -> TokenFuture + Send + Sync>),
}

type TokenFuture = Pin<Box<dyn Future<Output = Result<String, Trouble>> + Send>>;

impl TokenSource {
    /// Tokens from a function of your own. If a token is a JWT, its `exp` says when it expires.
    pub fn function<F>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, Trouble>> + Send + 'static,
    {
        Self::Function(Arc::new(move || Box::pin(fetch())))
    }
}

impl fmt::Debug for TokenSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenSource").finish_non_exhaustive()
    }
}

/// A client of an OAuth 2 authorization server. Start from [`OAuthClient::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct OAuthClient {
    /// The client's id.
    pub id: String,
    /// Its secret, which is masked in every output.
    pub secret: String,
    /// The token endpoint. Unset, it is the card's, if that is on an allowed host.
    pub token_url: Option<Url>,
    /// The scopes to ask for. Unset, they are those that the card requires.
    pub scopes: Option<Vec<String>>,
}

impl OAuthClient {
    /// A client that takes its token URL and scopes from the card.
    pub fn new(id: impl Into<String>, secret: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            secret: secret.into(),
            token_url: None,
            scopes: None,
        }
    }
}

impl fmt::Debug for OAuthClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut client = f.debug_struct("OAuthClient");
        client.field("id", &self.id).finish_non_exhaustive()
    }
}

/// Every token that the sources have given. Copies of the settings share the list, so that each
/// output masks them all.
#[derive(Clone, Default)]
pub(crate) struct FetchedTokens(Arc<RwLock<Vec<String>>>);

impl FetchedTokens {
    pub(crate) fn add(&self, token: &str) {
        if !self.contains(token) {
            self.0.write().push(token.to_owned());
        }
    }

    pub(crate) fn contains(&self, token: &str) -> bool {
        self.0.read().iter().any(|known| known == token)
    }

    /// All but the first `count`.
    pub(crate) fn after(&self, count: usize) -> Vec<String> {
        self.0.read()[count..].to_vec()
    }
}

impl fmt::Debug for FetchedTokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FetchedTokens").finish_non_exhaustive()
    }
}

/// A message that brings an agent into a behaviour.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mapping {
    /// Text, sent as the first part.
    pub text: Option<String>,
    /// Parts as they are on the wire, sent after the text.
    #[serde(default)]
    pub parts: Vec<Value>,
    /// The message's metadata.
    pub metadata: Option<Map<String, Value>>,
    /// For a behaviour that waits for input, the answer that lets the task finish.
    pub follow_up: Option<Box<Mapping>>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_target_its_aliases_and_named_hosts_are_allowed() {
        let allowed = |target: &str, url: &str| {
            let mut settings = Settings::new(target.parse().unwrap());
            settings.allowed_hosts = vec!["Named.example".into(), "port.example:8443".into()];
            settings.allows(&url.parse().unwrap())
        };
        for url in [
            "http://127.0.0.2:9",
            "http://[::1]",
            "http://localhost",
            "http://named.example:1",
            "https://port.example:8443",
        ] {
            assert!(allowed("http://localhost:1", url), "{url}");
        }
        for url in [
            "http://0.0.0.0:1",
            "http://localhost.example",
            "http://localhost@other.example",
            "https://port.example",
        ] {
            assert!(!allowed("http://localhost:1", url), "{url}");
        }
        assert!(!allowed("https://agent.example", "https://localhost"));
    }
}
