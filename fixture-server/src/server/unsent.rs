//! Large answers that clients have not taken yet. Past a total, the oldest lose their connection.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::connection::Connection;
use crate::limits;

/// Smaller pieces are bounded well enough by the cap on connections.
pub(super) const LARGE: usize = 128 * 1024;

#[derive(Clone, Default)]
pub(super) struct Unsent(Arc<Mutex<Tracker>>);

#[derive(Default)]
struct Tracker {
    pieces: BTreeMap<u64, (usize, Arc<Connection>)>,
    total: usize,
    count: u64,
}

impl Tracker {
    fn remove(&mut self, number: u64) -> Option<Arc<Connection>> {
        let (size, connection) = self.pieces.remove(&number)?;
        self.total -= size;
        Some(connection)
    }
}

/// Bytes that stay in the tracker until the connection has written or dropped them.
struct Piece {
    bytes: Bytes,
    number: u64,
    unsent: Unsent,
}

impl Unsent {
    pub(super) fn track(&self, bytes: Bytes, connection: &Arc<Connection>) -> Bytes {
        if bytes.len() < LARGE {
            return bytes;
        }
        let tracker = &mut *self.0.lock();
        while tracker.total + bytes.len() > limits::UNSENT_BYTES
            && let Some(&oldest) = tracker.pieces.keys().next()
            && let Some(connection) = tracker.remove(oldest)
        {
            connection.cut();
        }
        tracker.count += 1;
        tracker.total += bytes.len();
        tracker
            .pieces
            .insert(tracker.count, (bytes.len(), connection.clone()));
        Bytes::from_owner(Piece {
            bytes,
            number: tracker.count,
            unsent: self.clone(),
        })
    }
}

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        self.unsent.0.lock().remove(self.number);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn only_the_oldest_unread_answer_gives_way() {
        let (unsent, answer) = (
            Unsent::default(),
            Bytes::from(vec![0; limits::UNSENT_BYTES / 64]),
        );
        let connections: [Arc<Connection>; 3] = Default::default();
        drop(unsent.track(answer.clone(), &connections[0]));
        let _oldest = unsent.track(answer.clone(), &connections[1]);
        let _rest: Vec<_> = (0..64)
            .map(|_| unsent.track(answer.clone(), &connections[2]))
            .collect();
        let is_cut = |connection: Arc<Connection>| {
            connection.expired(Duration::MAX).now_or_never().is_some()
        };
        assert_eq!(connections.map(is_cut), [false, true, false]);
    }
}
