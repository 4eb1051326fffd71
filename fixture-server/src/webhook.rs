//! Delivering a task's events to a webhook (4.3.3), in order and only to hosts that are allowed.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use a2a_tck_schemas::{media_type, model::TaskPushNotificationConfig};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Semaphore;
use url::{Origin, Url};

use crate::{
    background::Background,
    binding::header_map,
    hosts::{self, Hosts},
    limits,
    options::Options,
    store::{Reader, Sequel, Update},
    tamper::Deliveries,
};

const TOKEN_HEADER: &str = "x-a2a-notification-token";
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// After this many events in a row that could not be delivered, the webhook is given up.
const MOST_FAILURES: usize = 3;

pub(crate) struct Webhook {
    pub config: TaskPushNotificationConfig,
    worker: Option<Background>,
}

/// One POST to a webhook.
#[derive(Clone)]
pub(crate) struct Delivery {
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Webhook {
    pub(crate) fn new(config: TaskPushNotificationConfig) -> Self {
        Self {
            config,
            worker: None,
        }
    }

    /// Starts delivering. It stops when the webhook is dropped.
    pub(crate) fn start(
        &mut self,
        options: Arc<Options>,
        mut deliveries: Deliveries,
        opening: Option<Arc<Update>>,
        reader: Reader,
    ) {
        let (url, headers, runtime) = (
            self.config.url.clone(),
            headers(&self.config),
            options.runtime.clone(),
        );
        self.worker = Some(Background::spawn(&runtime, async move {
            let later = stream::unfold(reader, async |mut reader| {
                Some((reader.next().await?, reader))
            });
            let mut updates = pin!(stream::iter(opening).chain(later));
            let mut failures = 0;
            while let Some(update) = updates.next().await {
                for delivery in deliveries.pass(&headers, &json!(update.event)).await {
                    let arrived = options.courier.deliver(&url, &delivery).await;
                    failures = if arrived { 0 } else { failures + 1 };
                }
                if failures >= MOST_FAILURES
                    || matches!(update.sequel, Sequel::End | Sequel::Crash(_))
                {
                    return;
                }
            }
        }));
    }

    /// Lets deliveries that are still owed go out after the webhook is gone.
    pub(crate) fn finish_alone(self) {
        self.worker.into_iter().for_each(Background::detach);
    }
}

fn headers(config: &TaskPushNotificationConfig) -> HeaderMap {
    let authorization = (config.authentication.as_ref()).map(|it| {
        (
            "authorization",
            format!("{} {}", it.scheme, it.credentials)
                .trim_end()
                .to_owned(),
        )
    });
    let token = (!config.token.is_empty()).then(|| (TOKEN_HEADER, config.token.clone()));
    let content_type = ("content-type", media_type::A2A_JSON.to_owned());
    header_map([content_type].into_iter().chain(authorization).chain(token))
}

/// Whether the config can be delivered to, or else the field at fault and why.
pub(crate) fn check(
    config: &TaskPushNotificationConfig,
    allowed: &Hosts,
    takes_loopback: bool,
) -> Result<(), (&'static str, String)> {
    let url = Url::parse(&config.url)
        .ok()
        .filter(|it| matches!(it.scheme(), "http" | "https"));
    let Some(host) = url.as_ref().and_then(Url::host_str) else {
        return Err(("url", "this is not an http or https URL".to_owned()));
    };
    if !(allowed.contains(host) || takes_loopback && hosts::is_loopback(host)) {
        return Err((
            "url",
            format!("webhooks may not go to {host}; `--allow-webhook-host {host}` allows it"),
        ));
    }
    let authentication = config.authentication.as_ref();
    if authentication.is_some_and(|it| it.scheme.is_empty()) {
        return Err(("authentication.scheme", "this field is required".to_owned()));
    }
    let secrets = authentication
        .into_iter()
        .flat_map(|it| [&it.scheme, &it.credentials]);
    let mut texts = secrets
        .map(|it| ("authentication", it))
        .chain([("token", &config.token)]);
    match texts.find(|(_, text)| HeaderValue::from_str(text).is_err()) {
        Some((field, _)) => Err((field, "this cannot be sent in an HTTP header".to_owned())),
        None => Ok(()),
    }
}

/// The HTTP client of a fixture. It is built on first use, since that takes a while.
#[derive(Default)]
pub(crate) struct Courier {
    plain: OnceLock<Option<reqwest::Client>>,
    secure: OnceLock<Option<reqwest::Client>>,
    /// A receiver that hangs uses up only its own share of connections.
    shares: Mutex<HashMap<Origin, Weak<Semaphore>>>,
}

impl Courier {
    /// Whether the receiver acknowledged the delivery, at the first attempt or a later one.
    async fn deliver(&self, url: &str, delivery: &Delivery) -> bool {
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
        let _turn = tokio::time::timeout(limits::WEBHOOK_TIME, share.acquire())
            .await
            .ok()?;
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
            if secure {
                builder
            } else {
                builder.tls_certs_only([])
            }
            .build()
            .ok()
        };
        client.get_or_init(build).as_ref()
    }
}
