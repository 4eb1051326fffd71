//! Work that is done once for many scenarios.

use std::sync::Arc;

use super::{conversation::Conversation, link::Link};
use crate::{
    check::{Violation, Violations},
    suite::Abort,
    traffic::{Exchange, Role},
};

/// What came of shared work, and the exchanges that it took. It lasts for the whole run.
pub(super) struct Prepared<T> {
    pub outcome: Result<T, Abort>,
    exchanges: Vec<(Arc<Exchange>, Role)>,
    violations: Violations,
}

impl Conversation<'_> {
    /// A conversation of its own, for work that scenarios share.
    pub(super) fn apart(&self, link: &Arc<Link>) -> Self {
        Self::new(self.session, link.clone())
    }

    pub(super) fn prepared<T>(self, outcome: Result<T, Abort>) -> Prepared<T> {
        Prepared {
            outcome,
            exchanges: self.transcript.into_entries().collect(),
            violations: self.violations,
        }
    }

    /// Takes shared work into this transcript, as if it had happened here.
    pub(super) async fn adopt<T: Clone>(&mut self, prepared: &Prepared<T>) -> Result<T, Abort> {
        let mut places = Vec::new();
        for (exchange, role) in &prepared.exchanges {
            places.push(self.transcript.add(exchange.clone(), *role));
        }
        for violation in prepared.violations.as_slice() {
            self.violations.push(Violation {
                exchange: places[violation.exchange],
                ..violation.clone()
            });
        }
        prepared.outcome.clone()
    }
}
