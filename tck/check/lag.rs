//! Stale reads. In watched traffic nobody makes such a read again for the kit, so it counts only if
//! a client happens to, and still gets the same wrong answer after any store would have caught up.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use a2a_tck_schemas::Operation;
use lru::LruCache;

use super::{RetryReason, Violations, bounded};
use crate::traffic::{Exchange, Transcript};

/// How far a store may lag without a word from the kit.
pub(crate) const USUAL_LAG: Duration = Duration::from_millis(500);
/// How long a correct agent's store, or its answer, may be behind.
pub(super) const LONGEST_LAG: Duration = Duration::from_secs(10);
const MOST_READS: usize = 1000;

/// A read that catches up is a warning if it took longer than stores usually do.
pub(super) fn check_late_reads(transcript: &Transcript, violations: &mut Violations) {
    let mut late_reads = transcript.late_reads.iter();
    if let Some(&(index, _)) = late_reads.find(|(_, took)| *took > USUAL_LAG) {
        let actual = "an older state, until it had been read for more than half a second";
        violations
            .on(index)
            .add("get.timely", "what other calls had shown", actual);
    }
}

pub(super) struct LagFilter {
    hasher: RandomState,
    /// For each request, the rules that its answers have broken without a pause, and since when.
    broken: LruCache<u64, Vec<(String, Duration)>>,
}

impl Default for LagFilter {
    fn default() -> Self {
        Self {
            hasher: RandomState::new(),
            broken: bounded::map(MOST_READS),
        }
    }
}

impl LagFilter {
    /// Takes out the violations that a lagging store could still explain.
    pub(super) fn hold_back(
        &mut self,
        index: usize,
        exchange: &Exchange,
        violations: &mut Violations,
    ) {
        let is_read = exchange.operation().is_some_and(Operation::is_read);
        let request = is_read.then(|| {
            self.hasher
                .hash_one((exchange.subject, &exchange.request.params))
        });
        let earlier = request
            .and_then(|it| self.broken.pop(&it))
            .unwrap_or_default();
        let mut broken = Vec::new();
        violations.retain(|violation| {
            if violation.retry_reason != Some(RetryReason::Lag) {
                return true;
            }
            if violation.exchange != index || !is_read {
                return violation.exchange == index;
            }
            let same_rule = earlier.iter().find(|(rule, _)| *rule == violation.rule);
            let since = same_rule.map_or(exchange.ended, |(_, since)| *since);
            broken.push((violation.rule.clone(), since));
            exchange.started >= since + LONGEST_LAG
        });
        if let Some(request) = request
            && !broken.is_empty()
        {
            self.broken.put(request, broken);
        }
    }
}
