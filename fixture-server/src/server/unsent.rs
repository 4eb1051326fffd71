//! Large answers that clients have not taken yet. Past a total, the oldest lose their connection.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;

use super::Link;
use crate::limits;

/// Smaller pieces are bounded well enough by the cap on connections.
pub(super) const LARGE: usize = 128 * 1024;

#[derive(Clone, Default)]
pub(super) struct Unsent(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    pieces: BTreeMap<u64, (usize, Arc<Link>)>,
    total: usize,
    count: u64,
}

impl Ledger {
    fn remove(&mut self, number: u64) -> Option<Arc<Link>> {
        let (size, link) = self.pieces.remove(&number)?;
        self.total -= size;
        Some(link)
    }
}

/// Bytes that stay in the ledger until the connection has written or dropped them.
struct Piece {
    bytes: Bytes,
    number: u64,
    unsent: Unsent,
}

impl Unsent {
    pub(super) fn track(&self, bytes: Bytes, link: &Arc<Link>) -> Bytes {
        if bytes.len() < LARGE {
            return bytes;
        }
        let ledger = &mut *self.0.lock();
        while ledger.total + bytes.len() > limits::UNSENT_BYTES
            && let Some(&oldest) = ledger.pieces.keys().next()
            && let Some(link) = ledger.remove(oldest)
        {
            link.cut();
        }
        ledger.count += 1;
        ledger.total += bytes.len();
        ledger
            .pieces
            .insert(ledger.count, (bytes.len(), link.clone()));
        Bytes::from_owner(Piece {
            bytes,
            number: ledger.count,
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
        let links: [Arc<Link>; 3] = Default::default();
        drop(unsent.track(answer.clone(), &links[0]));
        let _oldest = unsent.track(answer.clone(), &links[1]);
        let _rest: Vec<_> = (0..64)
            .map(|_| unsent.track(answer.clone(), &links[2]))
            .collect();
        let is_cut = |link: Arc<Link>| link.spent(Duration::MAX).now_or_never().is_some();
        assert_eq!(links.map(is_cut), [false, true, false]);
    }
}
