//! The kit's webhook receiver. Each delivery becomes an exchange.

use std::{
    collections::HashMap,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

use a2a_tck_schemas::Version;
use axum::{
    Router,
    body::Body,
    extract::{self, State},
    response::IntoResponse,
};
use futures_util::StreamExt;
use http::{StatusCode, header::CONNECTION};
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::watch, time::timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use super::{Network, memory::Counted, transfer::root_cause};
use crate::{
    Binding,
    protocol::{host, task::Event},
    traffic::{End, Exchange, ExchangeBuilder, Request, Trouble},
};

/// How many bytes of deliveries one webhook keeps. Past it, only the first of each phase of the task.
const KEPT_PER_WEBHOOK: usize = 256 << 10;

/// What one webhook has got.
#[derive(Debug, Clone, Default)]
pub(crate) struct Deliveries {
    pub kept: Vec<Arc<Exchange>>,
    /// How many calls are being read.
    pub arriving: usize,
    /// A call that passed a limit, or else the latest that was cut short or timed out.
    pub unread: Option<Arc<Exchange>>,
}

impl Deliveries {
    pub(crate) fn has_passed_a_limit(&self) -> bool {
        (self.unread.as_ref()).is_some_and(|call| matches!(call.end, End::OverLimit(_)))
    }

    fn add(&mut self, delivery: Exchange) {
        self.arriving -= 1;
        if delivery.end != End::Complete {
            if !self.has_passed_a_limit() {
                self.unread = Some(delivery.into());
            }
            return;
        }
        let news =
            |call: &Exchange| Event::of(&call.request.params).map(|it| (it.kind(), it.phase()));
        let is_news = self.kept.iter().all(|kept| news(kept) != news(&delivery));
        let sizes = self.kept.iter().map(|kept| 1024 + kept.request.body.len());
        if is_news || sizes.sum::<usize>() < KEPT_PER_WEBHOOK {
            self.kept.push(delivery.into());
        }
    }
}

/// Stops when dropped.
pub(crate) struct Receiver {
    base: Url,
    inbox: Arc<Inbox>,
    _stop: DropGuard,
}

struct Inbox {
    network: Arc<Network>,
    /// By the last segment of the URL, which nobody can guess.
    webhooks: Mutex<HashMap<String, Webhook>>,
}

#[derive(Clone)]
struct Webhook {
    binding: Binding,
    version: Version,
    url: Url,
    deliveries: watch::Sender<Deliveries>,
}

impl Receiver {
    pub(crate) async fn start(network: Arc<Network>) -> Result<Self, Trouble> {
        let settings = &network.settings;
        let named_port = settings
            .webhook_url
            .as_ref()
            .filter(|url| host::is_local(url))
            .and_then(Url::port);
        let address = settings.webhook_listen.unwrap_or(SocketAddr::from((
            Ipv4Addr::LOCALHOST,
            named_port.unwrap_or(0),
        )));
        let failed = |error: std::io::Error| {
            Trouble::new(
                format!("the webhook receiver cannot listen on {address}: {error}"),
                "choose another address with --webhook-listen",
            )
        };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let mut bound = listener.local_addr().map_err(failed)?;
        if bound.ip().is_unspecified() {
            bound.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let own = || {
            format!("http://{bound}/")
                .parse()
                .expect("a socket address makes a URL")
        };
        let base = settings.webhook_url.clone().unwrap_or_else(own);
        let inbox = Arc::new(Inbox {
            network,
            webhooks: Mutex::default(),
        });
        let stop = CancellationToken::new();
        let server = axum::serve(
            listener,
            Router::new().fallback(receive).with_state(inbox.clone()),
        );
        tokio::spawn(
            server
                .with_graceful_shutdown(stop.clone().cancelled_owned())
                .into_future(),
        );
        Ok(Self {
            base,
            inbox,
            _stop: stop.drop_guard(),
        })
    }

    /// A new URL, and what gets delivered to it.
    pub(crate) fn open(
        &self,
        binding: Binding,
        version: Version,
    ) -> (Url, watch::Receiver<Deliveries>) {
        let name = uuid::Uuid::new_v4().simple().to_string();
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}/{name}",
            self.base.path().trim_end_matches('/')
        ));
        let (sender, deliveries) = watch::channel(Deliveries::default());
        // The webhook goes on answering after its scenario, and keeps nothing.
        let kept = sender.clone();
        tokio::spawn(async move {
            kept.closed().await;
            kept.send_modify(|so_far| so_far.kept.clear());
        });
        let webhook = Webhook {
            binding,
            version,
            url: url.clone(),
            deliveries: sender,
        };
        self.inbox.webhooks.lock().insert(name, webhook);
        (url, deliveries)
    }
}

/// A connection that has carried a large delivery keeps its large buffer, so none is reused.
async fn receive(State(inbox): State<Arc<Inbox>>, call: extract::Request) -> impl IntoResponse {
    (inbox.take(call).await, [(CONNECTION, "close")])
}

impl Inbox {
    async fn take(self: Arc<Self>, call: extract::Request) -> StatusCode {
        let (head, body) = call.into_parts();
        let name = head.uri.path().trim_end_matches('/').rsplit('/').next();
        let webhook = name.and_then(|name| self.webhooks.lock().get(name).cloned());
        let Some(mut webhook) = webhook else {
            return StatusCode::NOT_FOUND;
        };
        if webhook.deliveries.is_closed() {
            // The body is read, so that the agent sees no error, and is not parsed.
            let discard = body.into_data_stream().for_each(|_| async {});
            let _ = timeout(self.network.settings.timeout, discard).await;
            return StatusCode::OK;
        }
        webhook.url.set_query(head.uri.query());
        let head = Request::head(head.method, webhook.url, head.headers);
        let now = self.network.now();
        let builder = ExchangeBuilder::delivery(webhook.binding, webhook.version, head, now);
        let deliveries = webhook.deliveries;
        deliveries.send_modify(|so_far| so_far.arriving += 1);
        // The server drops this future if the agent hangs up, and that call has to be noted too.
        let reading = tokio::spawn(async move {
            let delivery = self.read(builder, body).await;
            let status = match delivery.end {
                End::Complete => StatusCode::OK,
                End::OverLimit(_) => StatusCode::PAYLOAD_TOO_LARGE,
                _ => StatusCode::REQUEST_TIMEOUT,
            };
            if !deliveries.is_closed() {
                deliveries.send_modify(|so_far| so_far.add(delivery));
            }
            status
        });
        reading.await.unwrap_or(StatusCode::SERVICE_UNAVAILABLE)
    }

    /// Reads a delivery within the same limits as a reply.
    async fn read(&self, mut builder: ExchangeBuilder, body: Body) -> Exchange {
        let network = &self.network;
        let mut counted = Counted::new(&network.memory);
        let reading = async {
            let mut chunks = body.into_data_stream();
            while let Some(chunk) = chunks.next().await {
                let chunk = chunk.map_err(|error| End::Cut(root_cause(&error)))?;
                builder.chunk(&chunk, network.now())?;
                counted.update(builder.weight())?;
            }
            builder.end()?;
            counted.update(builder.weight())
        };
        let limit = network.settings.timeout;
        let end = match timeout(limit, reading).await {
            Ok(outcome) => outcome.err().unwrap_or(End::Complete),
            Err(_) => End::TimedOut(limit),
        };
        let mut delivery = builder.finish(end, network.now());
        if delivery.end == End::Complete {
            counted.attach_to(&mut delivery.request.body);
        }
        delivery
    }
}
