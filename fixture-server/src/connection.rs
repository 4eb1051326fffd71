//! Open connections, and closing those that only hold on to resources.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::sync::{Notify, watch};

use crate::limits;

/// One connection.
#[derive(Default)]
pub(crate) struct Connection {
    cut: Notify,
    /// Asks for a clean end, once the answers under way are sent.
    pub(crate) shut_down: Notify,
    answering: AtomicUsize,
    /// How many of those answers wait for the client to read.
    unread: AtomicUsize,
    has_called: AtomicBool,
    /// Counts requests and writes.
    progress: AtomicU64,
    is_blocked: AtomicBool,
}

/// Marks a connection as busy for as long as it lives.
pub(crate) struct Answering {
    pub connection: Arc<Connection>,
    is_unread: bool,
}

impl Answering {
    pub(crate) fn set_unread(&mut self, is_unread: bool) {
        match (std::mem::replace(&mut self.is_unread, is_unread), is_unread) {
            (false, true) => _ = self.connection.unread.fetch_add(1, Relaxed),
            (true, false) => _ = self.connection.unread.fetch_sub(1, Relaxed),
            _ => {}
        }
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        self.set_unread(false);
        self.connection.answering.fetch_sub(1, Relaxed);
    }
}

impl Connection {
    /// Closes the connection at once.
    pub(crate) fn cut(&self) {
        self.cut.notify_one();
    }

    pub(crate) fn record_progress(&self) {
        self.progress.fetch_add(1, Relaxed);
    }

    pub(crate) fn record_write(&self, went_through: bool) {
        self.is_blocked.store(!went_through, Relaxed);
        if went_through {
            self.record_progress();
        }
    }

    pub(crate) fn answer(self: &Arc<Self>) -> Answering {
        self.has_called.store(true, Relaxed);
        self.answering.fetch_add(1, Relaxed);
        Answering {
            connection: self.clone(),
            is_unread: false,
        }
    }

    /// Resolves when the connection is cut, has had no call for long, or has stopped reading.
    pub(crate) async fn expired(&self, timeout: Duration) {
        let mut seen = 0;
        while tokio::time::timeout(timeout, self.cut.notified())
            .await
            .is_err()
        {
            let progress = self.progress.load(Relaxed);
            let waits_for_us = self.answering.load(Relaxed) > self.unread.load(Relaxed)
                && !self.is_blocked.load(Relaxed);
            if progress == seen && !waits_for_us {
                return;
            }
            seen = progress;
        }
    }

    /// Connections that have done nothing go first, then idle ones, then those being served.
    fn priority(&self) -> (bool, bool) {
        let is_served = self.answering.load(Relaxed) > 0;
        (
            self.has_called.load(Relaxed) && !self.is_blocked.load(Relaxed),
            is_served,
        )
    }
}

/// The connections of a fixture, oldest first.
#[derive(Default)]
pub(crate) struct Connections {
    open: watch::Sender<BTreeMap<u64, Arc<Connection>>>,
    count: AtomicU64,
}

impl Connections {
    pub(crate) fn add(&self) -> (u64, Arc<Connection>) {
        if self.open.borrow().len() >= limits::CONNECTIONS {
            self.make_room();
        }
        let (number, connection) = (
            self.count.fetch_add(1, Relaxed),
            Arc::<Connection>::default(),
        );
        self.open
            .send_modify(|open| drop(open.insert(number, connection.clone())));
        (number, connection)
    }

    pub(crate) fn remove(&self, number: u64) {
        self.open.send_modify(|open| drop(open.remove(&number)));
    }

    /// Cuts the connection that has the lowest priority, so that a new one is always served.
    pub(crate) fn make_room(&self) {
        self.open.send_modify(|open| {
            let least = open
                .iter()
                .min_by_key(|(_, connection)| connection.priority())
                .map(|(number, _)| *number);
            if let Some(connection) = least.and_then(|number| open.remove(&number)) {
                connection.cut();
            }
        });
    }

    pub(crate) fn shut_down(&self) {
        self.open
            .borrow()
            .values()
            .for_each(|connection| connection.shut_down.notify_one());
    }

    pub(crate) async fn all_closed(&self) {
        // It fails only if the sender is gone, which `self` prevents.
        let _ = self.open.subscribe().wait_for(BTreeMap::is_empty).await;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_new_connection_displaces_a_silent_connection_and_not_one_in_use() {
        let connections = Connections::default();
        let (streaming, idle, silent) = (
            connections.add().1,
            connections.add().1,
            connections.add().1,
        );
        let _stream = streaming.answer();
        drop(idle.answer());
        (0..limits::CONNECTIONS + 100).for_each(|_| drop(connections.add()));

        let is_cut = |connection: Arc<Connection>| {
            connection.expired(Duration::MAX).now_or_never().is_some()
        };
        assert_eq!([streaming, idle, silent].map(is_cut), [false, false, true]);
        assert_eq!(connections.open.borrow().len(), limits::CONNECTIONS);
    }
}
