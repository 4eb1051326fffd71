//! The latest tasks, in which a silent send's task is looked for. All the sends that wait share
//! one listing, since a list with history is costly for an agent that is slow already.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Binding, Caller, traffic::Exchange};

/// Between two listings, the agent is left alone for this many times as long as one took.
const REST: u32 = 4;

/// The pages of the latest listing.
#[derive(Default)]
pub(super) struct Listing(pub Vec<Arc<Exchange>>);

#[derive(Default)]
pub(super) struct Listings(parking_lot::Mutex<HashMap<Key, Arc<Mutex<Listing>>>>);

/// The binding, the tenant and the caller.
type Key = (Binding, Option<String>, Caller);

impl Listings {
    /// Waits for any listing that is under way.
    pub(super) async fn lock(&self, key: Key) -> OwnedMutexGuard<Listing> {
        let listing = self.0.lock().entry(key).or_default().clone();
        listing.lock_owned().await
    }
}

impl Listing {
    pub(super) fn is_due(&self, now: Duration) -> bool {
        let span = self.0.first().zip(self.0.last());
        span.is_none_or(|(first, last)| now >= last.ended + REST * (last.ended - first.started))
    }
}
