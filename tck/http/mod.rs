//! Carrying requests to an agent and recording what comes back, within time and size limits.

mod backlog;
mod credentials;
mod memory;
pub(crate) mod receiver;
mod transfer;

use std::{sync::Arc, time::Duration};

use http::Method;
use parking_lot::Mutex;
use reqwest::{Certificate, Client, Identity, redirect};
use tokio::time::Instant;
use url::Url;

pub(crate) use self::{credentials::Presented, transfer::Transfer};
pub(crate) use crate::traffic::Progress;
use crate::{
    Binding, Caller, Settings, SettingsError,
    protocol::host::{self, parse_address},
    traffic::{Exchange, Subject, codec},
};

const MOST_REDIRECTS: usize = 5;
/// On gRPC the head holds a whole error, at times with a stack trace.
const LARGEST_HEAD: u32 = 128 << 10;

/// What all requests of a run share: the settings, the clock and the pace.
#[derive(Debug)]
pub(crate) struct Network {
    pub settings: Settings,
    pub backlog: backlog::Backlog,
    began: Instant,
    next_request: Mutex<Instant>,
    memory: Arc<memory::Memory>,
}

impl Network {
    pub(crate) fn new(settings: Settings) -> Self {
        let began = Instant::now();
        Self {
            settings,
            backlog: Default::default(),
            began,
            next_request: Mutex::new(began),
            memory: Arc::default(),
        }
    }

    /// The time since the run began.
    pub(crate) fn now(&self) -> Duration {
        self.began.elapsed()
    }

    /// How many checks may run at once now, out of `jobs`. It is fewer once replies are large.
    #[allow(dead_code)]
    pub(crate) fn checks_at_once(&self, jobs: usize) -> usize {
        jobs.min(self.memory.checks_that_fit())
    }

    /// Waits until the rate limit, and any pause that the agent asked for, allow a request.
    pub(crate) async fn take_turn(&self) {
        let now = Instant::now();
        let turn = {
            let mut next = self.next_request.lock();
            let turn = now.max(*next);
            *next = turn + self.settings.request_gap.unwrap_or_default();
            turn
        };
        if turn > now {
            tokio::time::sleep_until(turn).await;
        }
    }

    /// Holds back every request of the run.
    pub(crate) fn pause(&self, pause: Duration) {
        let mut next = self.next_request.lock();
        *next = (Instant::now() + pause).max(*next);
    }

    /// A client for one address.
    pub(crate) fn client(&self, binding: Binding, url: &Url) -> Result<Client, SettingsError> {
        let unusable = |what, error: reqwest::Error| {
            SettingsError(format!(
                "cannot use {what}: {}",
                transfer::root_cause(&error)
            ))
        };
        // An embedding program may have chosen a provider already.
        #[expect(deprecated, reason = "ring builds without CMake")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let is_tls = url.scheme() == "https";
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .http2_max_header_list_size(LARGEST_HEAD)
            // Servers commonly close idle connections after five seconds.
            .pool_idle_timeout(Duration::from_secs(1));
        if host::is_local(url) || host::is_unspecified(url) || (binding == Binding::Grpc && !is_tls)
        {
            builder = builder.no_proxy();
        }
        if binding == Binding::Grpc {
            builder = builder.http2_prior_knowledge();
        }
        let mut authorities = Vec::new();
        if let Some(pem) = &self.settings.ca_pem {
            authorities = Certificate::from_pem_bundle(pem)
                .map_err(|error| unusable("the CA certificates", error))?;
            if authorities.is_empty() {
                return Err(SettingsError(
                    "the CA file holds no PEM certificate".to_owned(),
                ));
            }
        }
        // Loading the system's certificates costs more than a whole local run's requests.
        builder = if is_tls {
            builder.tls_certs_merge(authorities)
        } else {
            builder.tls_certs_only(authorities)
        };
        if let Some(pem) = self
            .settings
            .identity_pem
            .as_ref()
            .filter(|_| self.trusts(url))
        {
            builder = builder.identity(
                Identity::from_pem(pem)
                    .map_err(|error| unusable("the client certificate", error))?,
            );
        }
        builder
            .build()
            .map_err(|error| unusable("these TLS settings", error))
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
        if self.trusts(&request.url) && is_main {
            Presented::before_the_card(&self.settings.credentials)?.add_to(Binding::Card, request);
        }
        let transfer = Transfer::new(self, &client);
        self.take_turn().await;
        Ok(transfer.perform(unsent).await)
    }
}

/// Fetches a JSON document. A redirect is followed only to the same host or an allowed one.
pub(crate) async fn fetch(network: &Network, mut url: Url) -> Result<Exchange, SettingsError> {
    let mut redirects = 0;
    loop {
        let exchange = network
            .send_once(Exchange::new(
                Binding::Card,
                Subject::Card,
                codec::request(Binding::Card, Method::GET, url.clone(), None),
            ))
            .await?;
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
            Some(next) if redirects < MOST_REDIRECTS => url = next,
            _ => return Ok(exchange),
        }
        redirects += 1;
    }
}
