//! A call that is under way.

use std::sync::Arc;

use tokio::{sync::watch, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Endpoint, Progress};
use crate::traffic::{End, Exchange};

/// Dropping it hangs up.
pub(crate) struct PendingCall {
    pub endpoint: Arc<Endpoint>,
    /// The exchange with its request alone.
    pub sent: Arc<Exchange>,
    /// Its sender is dropped when the exchange ends.
    pub progress: watch::Receiver<Progress>,
    task: JoinHandle<Exchange>,
    hang_up: DropGuard,
}

impl PendingCall {
    pub(crate) fn start(endpoint: Arc<Endpoint>, unsent: Exchange) -> Self {
        let (sender, progress) = watch::channel(Progress::default());
        let (stop, sent) = (CancellationToken::new(), Arc::new(unsent));
        let hang_up = stop.clone().drop_guard();
        let task = tokio::spawn({
            let (endpoint, unsent) = (endpoint.clone(), sent.clone());
            async move {
                let mut transfer = endpoint.transfer();
                (transfer.progress, transfer.stop) = (sender, stop);
                endpoint.send(&transfer, &unsent).await
            }
        });
        Self {
            endpoint,
            sent,
            progress,
            task,
            hang_up,
        }
    }

    /// Waits for the exchange to end by itself.
    pub(crate) async fn join(self) -> Exchange {
        self.task.await.expect("a transfer does not panic")
    }

    /// Hangs up, unless the exchange has ended, and records why.
    pub(crate) async fn hang_up(self, why: End) -> Exchange {
        drop(self.hang_up);
        let mut exchange = self.task.await.expect("a transfer does not panic");
        if exchange.end == End::Dropped {
            exchange.end = why;
        }
        exchange
    }
}
