//! Sending one delivery to its receiver, with retries and within limits.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::timeout};
use url::{Origin, Url};

use super::Delivery;
use crate::limits;

const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

/// The HTTP client of a fixture. It is built on first use, since that takes a while.
pub(crate) struct Sender {
    plain: OnceLock<Option<reqwest::Client>>,
    secure: OnceLock<Option<reqwest::Client>>,
    /// A receiver that hangs uses up only its own share of connections.
    shares: Mutex<HashMap<Origin, Weak<Semaphore>>>,
    /// Many that hang still leave sockets for the fixture's callers.
    all: Semaphore,
}

impl Sender {
    pub(crate) fn new() -> Self {
        Self {
            plain: OnceLock::new(),
            secure: OnceLock::new(),
            shares: Mutex::default(),
            all: Semaphore::new(limits::DELIVERIES),
        }
    }

    /// Whether the receiver acknowledged the delivery, at the first attempt or a later one.
    pub(super) async fn deliver(&self, url: &str, delivery: &Delivery) -> bool {
        let mut pauses = RETRY_PAUSES.into_iter();
        while self.attempt(url, delivery).await.is_none() {
            let Some(pause) = pauses.next() else {
                return false;
            };
            tokio::time::sleep(pause).await;
        }
        true
    }

    async fn attempt(&self, url: &str, delivery: &Delivery) -> Option<()> {
        let url = Url::parse(url).ok()?;
        let share = self.share(url.origin());
        let turn = async { (share.acquire().await, self.all.acquire().await) };
        let _turn = timeout(limits::WEBHOOK_TIME, turn).await.ok()?;
        let request = self
            .client(url.scheme() == "https")?
            .post(url)
            .headers(delivery.headers.clone());
        let response = request.body(delivery.body.clone()).send().await.ok()?;
        response.status().is_success().then_some(())
    }

    fn share(&self, receiver: Origin) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        shares
            .get(&receiver)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                let share = Arc::new(Semaphore::new(limits::DELIVERIES_PER_RECEIVER));
                shares.retain(|_, it| it.strong_count() > 0);
                shares.insert(receiver, Arc::downgrade(&share));
                share
            })
    }

    fn client(&self, secure: bool) -> Option<&reqwest::Client> {
        let client = if secure { &self.secure } else { &self.plain };
        let build = || {
            // It fails only if the program has already chosen a provider.
            let _ = crate::tls::provider().install_default();
            let builder = reqwest::Client::builder()
                .no_proxy()
                .redirect(reqwest::redirect::Policy::none())
                .timeout(limits::WEBHOOK_TIME);
            // Plain HTTP needs no root certificates, which are slow to load and may be missing.
            let builder = if secure {
                builder
            } else {
                builder.tls_certs_only([])
            };
            builder.build().ok()
        };
        client.get_or_init(build).as_ref()
    }
}
