//! Sending one delivery to its receiver, with retries and within limits.

use std::{
    collections::HashMap,
    error::Error,
    iter,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use http::StatusCode;
use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::timeout};
use url::{Origin, Url};

use super::Delivery;
use crate::{
    journal::{WebhookAttempt, WebhookRecorder},
    limits,
};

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
    pub(super) async fn deliver(
        &self,
        url: &str,
        delivery: &Delivery,
        recorder: &WebhookRecorder,
    ) -> bool {
        for (earlier, pause) in iter::once(None).chain(RETRY_PAUSES.map(Some)).enumerate() {
            if let Some(pause) = pause {
                tokio::time::sleep(pause).await;
            }
            let attempt = WebhookAttempt::new(url, earlier + 1, &delivery.headers, &delivery.body);
            let status = recorder.observe(attempt, self.attempt(url, delivery)).await;
            if status.is_some_and(|status| status.is_success()) {
                return true;
            }
        }
        false
    }

    /// The receiver's status, or why none came.
    async fn attempt(&self, url: &str, delivery: &Delivery) -> Result<StatusCode, String> {
        let url = Url::parse(url).map_err(|error| error.to_string())?;
        let share = self.share(url.origin());
        let turn = async { (share.acquire().await, self.all.acquire().await) };
        let _turn = timeout(limits::WEBHOOK_TIME, turn)
            .await
            .map_err(|_| "too many deliveries are under way")?;
        let request = self
            .client(url.scheme() == "https")
            .ok_or("the root certificates cannot be loaded")?
            .post(url)
            .headers(delivery.headers.clone());
        let response = request.body(delivery.body.clone()).send().await;
        response
            .map(|response| response.status())
            .map_err(root_cause)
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

/// The URL is left out, since it may hold a credential.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    causes.last().unwrap_or(&error).to_string()
}
