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
pub(crate) struct Link {
    cut: Notify,
    /// Asks for a clean end, once the answers under way are sent.
    pub(super) wind_down: Notify,
    answering: AtomicUsize,
    /// How many of those answers wait for the client to read.
    unread: AtomicUsize,
    has_called: AtomicBool,
    /// Counts requests and writes.
    progress: AtomicU64,
    is_blocked: AtomicBool,
}

/// Marks a connection as busy for as long as it lives.
pub(super) struct Answering {
    pub link: Arc<Link>,
    is_unread: bool,
}

impl Answering {
    pub(super) fn set_unread(&mut self, is_unread: bool) {
        match (std::mem::replace(&mut self.is_unread, is_unread), is_unread) {
            (false, true) => _ = self.link.unread.fetch_add(1, Relaxed),
            (true, false) => _ = self.link.unread.fetch_sub(1, Relaxed),
            _ => {}
        }
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        self.set_unread(false);
        self.link.answering.fetch_sub(1, Relaxed);
    }
}

impl Link {
    /// Closes the connection at once.
    pub(crate) fn cut(&self) {
        self.cut.notify_one();
    }

    pub(super) fn note_progress(&self) {
        self.progress.fetch_add(1, Relaxed);
    }

    pub(super) fn note_write(&self, went_through: bool) {
        self.is_blocked.store(!went_through, Relaxed);
        if went_through {
            self.note_progress();
        }
    }

    pub(super) fn answer(self: &Arc<Self>) -> Answering {
        self.has_called.store(true, Relaxed);
        self.answering.fetch_add(1, Relaxed);
        Answering {
            link: self.clone(),
            is_unread: false,
        }
    }

    /// Resolves when the connection is cut, has had no call for long, or has stopped reading.
    pub(super) async fn spent(&self, patience: Duration) {
        let mut seen = 0;
        while tokio::time::timeout(patience, self.cut.notified())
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
    fn worth(&self) -> (bool, bool) {
        let is_served = self.answering.load(Relaxed) > 0;
        (
            self.has_called.load(Relaxed) && !self.is_blocked.load(Relaxed),
            is_served,
        )
    }
}

/// The connections of a fixture, oldest first.
#[derive(Default)]
pub(super) struct Links {
    open: watch::Sender<BTreeMap<u64, Arc<Link>>>,
    count: AtomicU64,
}

impl Links {
    pub(super) fn add(&self) -> (u64, Arc<Link>) {
        if self.open.borrow().len() >= limits::CONNECTIONS {
            self.make_room();
        }
        let (number, link) = (self.count.fetch_add(1, Relaxed), Arc::<Link>::default());
        self.open
            .send_modify(|open| drop(open.insert(number, link.clone())));
        (number, link)
    }

    pub(super) fn remove(&self, number: u64) {
        self.open.send_modify(|open| drop(open.remove(&number)));
    }

    /// Cuts the connection that is worth least, so that a newcomer is always served.
    pub(super) fn make_room(&self) {
        self.open.send_modify(|open| {
            let least = open
                .iter()
                .min_by_key(|(_, link)| link.worth())
                .map(|(number, _)| *number);
            if let Some(link) = least.and_then(|number| open.remove(&number)) {
                link.cut();
            }
        });
    }

    pub(super) fn wind_down(&self) {
        self.open
            .borrow()
            .values()
            .for_each(|link| link.wind_down.notify_one());
    }

    pub(super) async fn all_closed(&self) {
        // It fails only if the sender is gone, which `self` prevents.
        let _ = self.open.subscribe().wait_for(BTreeMap::is_empty).await;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_newcomer_displaces_a_silent_connection_and_not_one_in_use() {
        let links = Links::default();
        let (streaming, idle, silent) = (links.add().1, links.add().1, links.add().1);
        let _stream = streaming.answer();
        drop(idle.answer());
        (0..limits::CONNECTIONS + 100).for_each(|_| drop(links.add()));

        let is_cut = |link: Arc<Link>| link.spent(Duration::MAX).now_or_never().is_some();
        assert_eq!([streaming, idle, silent].map(is_cut), [false, false, true]);
        assert_eq!(links.open.borrow().len(), limits::CONNECTIONS);
    }
}
