//! Moves the bytes of one request and its reply, against a deadline.

use std::{error::Error, pin::pin, time::Duration};

use a2a_tck_schemas::Operation;
use http_body_util::BodyExt;
use reqwest::Client;
use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{Network, memory::Counted, proxy};
use crate::traffic::{End, Exchange, ExchangeBuilder, Progress};

/// The means to carry out exchanges on one client.
pub(crate) struct Transfer<'a> {
    network: &'a Network,
    client: &'a Client,
    pub progress: watch::Sender<Progress>,
    /// Canceling it hangs up.
    pub stop: CancellationToken,
}

impl<'a> Transfer<'a> {
    pub(crate) fn new(network: &'a Network, client: &'a Client) -> Self {
        Self {
            network,
            client,
            progress: watch::Sender::default(),
            stop: CancellationToken::new(),
        }
    }

    /// Sends the exchange's request, and fills in the rest.
    pub(crate) async fn perform(&self, unsent: Exchange) -> Exchange {
        let (network, sent) = (self.network, Instant::now());
        let mut builder = ExchangeBuilder::sent(unsent, network.now());
        let mut counted = Counted::new(&network.memory);
        let transfer = self.send_and_receive(&mut builder, &mut counted, sent);
        let end = match self.stop.run_until_cancelled(transfer).await {
            Some(Ok(())) => End::Complete,
            Some(Err(end)) => end,
            None => End::Dropped,
        };
        let mut exchange = builder.finish(end, network.now());
        let is_work = |operation: Operation| operation.sends_message() || operation.streams();
        if exchange.end == End::Complete && exchange.operation().is_some_and(is_work) {
            network.backlog.note_answer(sent);
        }
        let is_kept = exchange.reply.is_some()
            || !(exchange.frames.is_empty() || matches!(exchange.end, End::OverLimit(_)));
        if is_kept && let Some(response) = &mut exchange.response {
            counted.attach_to(&mut response.body);
        }
        exchange
    }

    async fn send_and_receive(
        &self,
        builder: &mut ExchangeBuilder,
        counted: &mut Counted,
        sent: Instant,
    ) -> Result<(), End> {
        let request = &builder.exchange().request;
        let mut outgoing = self
            .client
            .request(request.method.clone(), request.url.clone())
            .headers(request.headers.clone());
        if !request.body.is_empty() || request.method == http::Method::POST {
            outgoing = outgoing.body(request.body.clone());
        }
        let limit = self.time_limit(builder.exchange());
        let response = match self.in_time(sent, limit, outgoing.send()).await {
            Err(End::NoConnection(mut cause)) => {
                if let Some(proxy) = proxy::used_for(builder.exchange().binding, &request.url) {
                    cause = format!("{cause}, through the proxy {proxy}");
                }
                return Err(End::NoConnection(cause));
            }
            response => response?,
        };
        let (head, mut body) = http::Response::from(response).into_parts();
        builder.response_head(head.status, head.headers);
        loop {
            let limit = self.time_limit(builder.exchange());
            let next = async { body.frame().await.transpose() };
            let Some(frame) = self.in_time(sent, limit, next).await? else {
                builder.end()?;
                return counted.update(builder.weight());
            };
            let events = builder.progress().events;
            match frame.into_data() {
                Ok(bytes) => builder.chunk(&bytes, self.network.now())?,
                Err(frame) => builder.trailers(frame.into_trailers().unwrap_or_default()),
            }
            counted.update(builder.weight())?;
            if builder.progress().events > events {
                self.progress.send_replace(builder.progress().clone());
            }
        }
    }

    /// A blocking send, and a stream that has begun, last as long as their task.
    fn time_limit(&self, exchange: &Exchange) -> Duration {
        let settings = &self.network.settings;
        let blocks = exchange.is(Operation::SendMessage) && !exchange.request.returns_immediately();
        if blocks || !exchange.frames.is_empty() {
            settings.task_deadline()
        } else {
            settings.timeout
        }
    }

    async fn in_time<T>(
        &self,
        sent: Instant,
        limit: Duration,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, End> {
        let (mut step, mut deadline) = (pin!(step), sent + limit);
        loop {
            // A flood is always ready, so the timer alone would never be asked.
            if Instant::now() >= deadline {
                deadline = self.network.backlog.cleared(sent) + limit;
            }
            if Instant::now() >= deadline {
                return Err(End::TimedOut(limit));
            }
            if let Ok(outcome) = timeout_at(deadline, &mut step).await {
                return outcome.map_err(|error| failure(&error));
            }
        }
    }
}

/// How an exchange ends that has this error.
pub(crate) fn failure(error: &reqwest::Error) -> End {
    match causes(error).find_map(|cause| cause.downcast_ref::<h2::Error>()?.reason()) {
        Some(h2::Reason::REFUSED_STREAM) => End::NoStream,
        _ if error.is_connect() => End::NoConnection(root_cause(error)),
        _ => End::Cut(root_cause(error)),
    }
}

fn causes<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&it| it.source())
}

/// The innermost cause, which names what happened and, unlike the outer ones, no URL.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
