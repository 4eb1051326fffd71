//! An exchange under way.

use std::sync::Arc;

use tokio::{sync::watch, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{fallbacks::with_fallbacks, link::Link};
use crate::{
    http::{Progress, Transfer},
    traffic::{End, Exchange},
};

/// Dropping it hangs up.
pub(super) struct Flight {
    pub link: Arc<Link>,
    /// The exchange as it set out.
    pub sent: Exchange,
    /// Its sender is dropped when the exchange ends.
    pub progress: watch::Receiver<Progress>,
    task: JoinHandle<Exchange>,
    hang_up: DropGuard,
}

impl Flight {
    pub(super) fn launch(link: Arc<Link>, sent: Exchange) -> Self {
        let (sender, progress) = watch::channel(Progress::default());
        let stop = CancellationToken::new();
        let hang_up = stop.clone().drop_guard();
        let task = tokio::spawn({
            let (link, unsent) = (link.clone(), sent.clone());
            async move {
                let mut transfer = Transfer::new(&link.network, &link.client);
                (transfer.progress, transfer.stop) = (sender, stop);
                let exchange = with_fallbacks(&link, &transfer, unsent).await;
                link.note(&exchange);
                exchange
            }
        });
        Self {
            link,
            sent,
            progress,
            task,
            hang_up,
        }
    }

    /// Waits for the exchange to end by itself.
    pub(super) async fn land(self) -> Exchange {
        self.task.await.expect("a transfer does not panic")
    }

    /// Hangs up, unless the exchange has ended, and records why.
    pub(super) async fn hang_up(self, why: End) -> Exchange {
        drop(self.hang_up);
        let mut exchange = self.task.await.expect("a transfer does not panic");
        if exchange.end == End::Dropped {
            exchange.end = why;
        }
        exchange
    }
}
