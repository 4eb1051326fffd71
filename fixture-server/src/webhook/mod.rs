//! Delivering a task's events to a webhook (4.3.3), in order and only to hosts that are allowed.

mod sender;

use std::{pin::pin, sync::Arc};

use a2a_tck_schemas::{Version, media_type, model::TaskPushNotificationConfig};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use http::{HeaderMap, HeaderValue};
use prost::Message;
use tokio::runtime::Handle;
use url::Url;

pub(crate) use self::sender::Sender;
use crate::{
    background::Background,
    hosts::{self, Hosts},
    http_util::header_map,
    journal::WebhookRecorder,
};

const TOKEN_HEADER: &str = "x-a2a-notification-token";
/// After this many events in a row that could not be delivered, the webhook is given up.
const MOST_FAILURES: usize = 3;

pub(crate) struct Webhook {
    pub config: TaskPushNotificationConfig,
    /// Roughly how many bytes it holds.
    pub size_in_bytes: usize,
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
            size_in_bytes: size_of::<Self>() + config.encoded_len(),
            config,
            worker: None,
        }
    }

    /// Starts sending the deliveries of each event. It stops when the webhook is dropped.
    pub(crate) fn start(
        &mut self,
        runtime: &Handle,
        sender: Arc<Sender>,
        events: impl Stream<Item = Vec<Delivery>> + Send + 'static,
        recorder: WebhookRecorder,
    ) {
        let url = self.config.url.clone();
        self.worker = Some(Background::spawn(runtime, async move {
            let (mut events, mut failures) = (pin!(events), 0);
            while failures < MOST_FAILURES
                && let Some(deliveries) = events.next().await
            {
                for delivery in deliveries {
                    let arrived = sender.deliver(&url, &delivery, &recorder).await;
                    failures = if arrived { 0 } else { failures + 1 };
                }
            }
        }));
    }

    pub(crate) fn is_delivering(&self) -> bool {
        self.worker.as_ref().is_some_and(|it| !it.is_finished())
    }

    /// The headers of each delivery.
    pub(crate) fn headers(&self, version: Version) -> HeaderMap {
        let label = match version {
            Version::V0_3 => media_type::JSON,
            Version::V1_0 => media_type::A2A_JSON,
        };
        let mut headers = vec![("content-type", label.to_owned())];
        if let Some(it) = &self.config.authentication {
            let value = format!("{} {}", it.scheme, it.credentials);
            headers.push(("authorization", value.trim_end().to_owned()));
        }
        if !self.config.token.is_empty() {
            headers.push((TOKEN_HEADER, self.config.token.clone()));
        }
        header_map(headers)
    }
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
