//! A call that is under way.

use std::sync::Arc;

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Endpoint, Progress};
use crate::traffic::{End, Exchange, Intent};

/// Several may follow the same call. It is hung up when the last of them lets go.
pub(crate) struct PendingCall {
    pub endpoint: Arc<Endpoint>,
    /// The exchange with its request alone.
    pub sent: Arc<Exchange>,
    /// Its sender is dropped when the exchange ends.
    pub progress: watch::Receiver<Progress>,
    exchange: Shared<BoxFuture<'static, Exchange>>,
    hang_up: Option<Arc<DropGuard>>,
}

impl PendingCall {
    pub(crate) fn start(endpoint: Arc<Endpoint>, unsent: Exchange) -> Self {
        let (sender, progress) = watch::channel(Progress::default());
        let (stop, sent) = (CancellationToken::new(), Arc::new(unsent));
        let hang_up = Some(Arc::new(stop.clone().drop_guard()));
        let task = tokio::spawn({
            let (endpoint, unsent) = (endpoint.clone(), sent.clone());
            async move {
                let mut transfer = endpoint.transfer();
                (transfer.progress, transfer.stop) = (sender, stop);
                endpoint.send(&transfer, &unsent).await
            }
        });
        let exchange = task
            .map(|ended| ended.expect("a transfer does not panic"))
            .boxed()
            .shared();
        Self {
            endpoint,
            sent,
            progress,
            exchange,
            hang_up,
        }
    }

    /// The same call, for a scenario that has its own reason to make it.
    pub(crate) fn with_intent(&self, intent: Option<Intent>) -> Self {
        Self {
            endpoint: self.endpoint.clone(),
            sent: Arc::new(Exchange {
                intent,
                ..self.sent.again()
            }),
            progress: self.progress.clone(),
            exchange: self.exchange.clone(),
            hang_up: self.hang_up.clone(),
        }
    }

    /// The same call, but it does not keep the call open.
    pub(crate) fn into_observer(mut self) -> Self {
        self.hang_up = None;
        self
    }

    /// Waits for the exchange to end by itself.
    pub(crate) async fn join(self) -> Exchange {
        let intent = self.sent.intent;
        Exchange {
            intent,
            ..self.exchange.await
        }
    }

    /// Lets go of the call, waits for its end, and records why if that was a hang-up.
    pub(crate) async fn hang_up(self, why: End) -> Exchange {
        let mut exchange = self.into_observer().join().await;
        if exchange.end == End::Dropped {
            exchange.end = why;
        }
        exchange
    }
}
