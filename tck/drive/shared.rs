//! Work that is done once for many scenarios.

use std::sync::Arc;

use super::{conversation::Conversation, link::Link};
use crate::{
    halt::Halt,
    judge::{Breach, Breaches},
    net::{Meter, Shelved},
    transcript::Role,
};

/// What came of shared work, and the exchanges that it took. It lasts for the whole run.
pub(super) struct Prepared<T> {
    pub outcome: Result<T, Halt>,
    exchanges: Vec<(Shelved, Role)>,
    breaches: Breaches,
}

impl Conversation<'_> {
    /// A conversation of its own, for work that scenarios share.
    pub(super) fn apart(&self, link: &Arc<Link>) -> Self {
        Self::new(self.session, link.clone(), Meter::alone())
    }

    pub(super) fn prepared<T>(self, outcome: Result<T, Halt>) -> Prepared<T> {
        let shelve = |(exchange, role)| (self.session.network.shelve(exchange), role);
        Prepared {
            outcome,
            exchanges: self.transcript.into_entries().map(shelve).collect(),
            breaches: self.breaches,
        }
    }

    /// Takes shared work into this transcript, as if it had happened here.
    pub(super) async fn adopt<T: Clone>(&mut self, prepared: &Prepared<T>) -> Result<T, Halt> {
        let mut places = Vec::new();
        for (shelved, role) in &prepared.exchanges {
            let exchange = self.session.network.unshelve(shelved, &self.meter).await?;
            places.push(self.transcript.add(exchange, *role));
        }
        for breach in prepared.breaches.as_slice() {
            self.breaches.push(Breach {
                exchange: places[breach.exchange],
                ..breach.clone()
            });
        }
        prepared.outcome.clone()
    }
}
