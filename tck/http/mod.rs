//! Carrying requests to an agent and recording what comes back, within time and size limits.

mod backlog;
mod credentials;
mod endpoint;
mod health;
mod memory;
mod oauth;
mod pending;
mod proxy;
pub(crate) mod receiver;
mod retry;
mod throttle;
mod tls;
mod tokens;
mod transfer;

use std::{sync::Arc, time::Duration};

use reqwest::{Client, redirect};
use tokio::time::Instant;
use url::Url;

pub(crate) use self::{
    credentials::Presented,
    endpoint::{Endpoint, Unsendable, set_header},
    oauth::CardScheme,
    pending::PendingCall,
    throttle::RAISE_BUDGET,
    transfer::{Transfer, failure, root_cause},
};
pub(crate) use crate::traffic::Progress;
use crate::{
    Binding, Caller, Settings, SettingsError,
    protocol::host::{self, parse_address},
    traffic::{Exchange, Request, Subject},
};

const MOST_REDIRECTS: usize = 5;
/// On gRPC the head holds a whole error, at times with a stack trace.
const LARGEST_HEAD: u32 = 128 << 10;

/// What all requests of a run share: the settings, the clock and the pace.
#[derive(Debug)]
pub(crate) struct Network {
    pub settings: Settings,
    pub backlog: backlog::Backlog,
    /// With a trace, each exchange of [`fetch`].
    pub fetches: parking_lot::Mutex<Vec<Exchange>>,
    began: Instant,
    pub throttle: throttle::Throttle,
    pub tokens: tokens::Tokens,
    recent_requests: parking_lot::Mutex<health::RecentRequests>,
    memory: Arc<memory::Memory>,
}

impl Network {
    pub(crate) fn new(settings: Settings) -> Self {
        let began = Instant::now();
        Self {
            throttle: throttle::Throttle::new(&settings),
            recent_requests: Default::default(),
            tokens: tokens::Tokens::new(&settings),
            settings,
            backlog: Default::default(),
            fetches: Default::default(),
            began,
            memory: Arc::default(),
        }
    }

    /// The time since the run began.
    pub(crate) fn now(&self) -> Duration {
        self.began.elapsed()
    }

    /// How many checks have room to run at once, going by the largest reply so far. At least one.
    pub(crate) fn checks_at_once(&self) -> usize {
        self.memory.checks_that_fit()
    }

    /// Whether replies that are only kept for reuse should be dropped.
    pub(crate) fn is_short_of_memory(&self) -> bool {
        self.memory.is_short()
    }

    /// A client for one address.
    pub(crate) fn client(&self, binding: Binding, url: &Url) -> Result<Client, SettingsError> {
        let settings = &self.settings;
        let identity = if self.trusts(url) {
            settings.identity_pem.as_deref()
        } else {
            None
        };
        let mut tls = tls::config(
            settings.ca_pem.as_deref(),
            identity,
            url.scheme() == "https",
        )?;
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .http2_max_header_list_size(LARGEST_HEAD)
            // Servers commonly close idle connections after five seconds.
            .pool_idle_timeout(Duration::from_secs(1));
        if proxy::is_bypassed(binding, url) {
            builder = builder.no_proxy();
        }
        tls.alpn_protocols = vec![b"h2".to_vec()];
        if binding == Binding::Grpc {
            builder = builder.http2_prior_knowledge();
        } else {
            tls.alpn_protocols.push(b"http/1.1".to_vec());
        }
        let client = builder.tls_backend_preconfigured(tls).build();
        client.map_err(|error| {
            let cause = transfer::root_cause(&error);
            SettingsError(format!("cannot make an HTTP client: {cause}"))
        })
    }

    /// Whether credentials may go to a URL.
    pub(crate) fn trusts(&self, url: &Url) -> bool {
        let is_chosen = |(binding, address): (&Binding, &String)| {
            let chosen = parse_address(*binding, address, &self.settings.target);
            chosen.is_some_and(|it| it.host() == url.host() && it.scheme() == url.scheme())
        };
        self.settings.interface_urls.iter().any(is_chosen)
            || (self.settings.allows(url) && !host::is_downgrade(url, &self.settings.target))
    }

    /// Sends a request that belongs to no interface, with credentials if its host may have them.
    pub(crate) async fn send_once(&self, mut unsent: Exchange) -> Result<Exchange, SettingsError> {
        let is_main = unsent.caller() == Caller::Main;
        let request = &mut unsent.request;
        let client = self.client(Binding::Card, &request.url)?;
        let is_trusted = self.trusts(&request.url) && is_main;
        if is_trusted {
            Presented::before_the_card(&self.settings.credentials)?.add_to(Binding::Card, request);
        }
        let transfer = Transfer::new(self, &client);
        let exchange = retry::send(self, &transfer, &unsent).await;
        // Most cards are public, and a token may need what the card says.
        let has_source = self.settings.token_sources.contains_key(&Caller::Main);
        if !(is_trusted && has_source && exchange.is_denied()) {
            return Ok(exchange);
        }
        Presented::fetched_token().add_to(Binding::Card, &mut unsent.request);
        Ok(retry::send(self, &transfer, &unsent).await)
    }
}

/// Fetches a JSON document. A redirect is followed only to the same host or an allowed one.
pub(crate) async fn fetch(
    network: &Network,
    mut request: Request,
) -> Result<Exchange, SettingsError> {
    let mut redirects = 0;
    loop {
        let exchange = network
            .send_once(Exchange::new(Binding::Card, Subject::Card, request.clone()))
            .await?;
        if network.settings.trace {
            network.fetches.lock().push(exchange.clone());
        }
        let url = &request.url;
        let is_redirect = exchange
            .status()
            .is_some_and(|status| status.is_redirection());
        let next = exchange
            .header("location")
            .filter(|_| is_redirect)
            .and_then(|it| url.join(it).ok());
        let may_go = |next: &Url| {
            let keeps_tls =
                next.scheme() == "https" || (next.scheme() == "http" && url.scheme() == "http");
            keeps_tls && (next.host() == url.host() || network.settings.allows(next))
        };
        match next.filter(may_go) {
            Some(next) if redirects < MOST_REDIRECTS => request.url = next,
            _ => return Ok(exchange),
        }
        redirects += 1;
    }
}
