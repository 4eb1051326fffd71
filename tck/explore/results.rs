//! What the sequences of a search came to.

use std::collections::BTreeMap;

use super::shrink::Attempt;
use crate::report::{Policy, ScenarioResult, counted};

pub(super) struct SearchResults<'p> {
    policy: &'p Policy,
    keeps_exchanges: bool,
    /// The sequences with no new finding and no error, by their number.
    pub results: BTreeMap<usize, ScenarioResult>,
    /// The shortest sequence for each rule that was broken.
    pub failures: BTreeMap<String, Attempt>,
    pub first_error: Option<Attempt>,
    /// Why no further sequence is started.
    pub bound: Option<String>,
    pub started: usize,
    ended: usize,
    pub failed: usize,
    pub errors: usize,
}

impl<'p> SearchResults<'p> {
    pub(super) fn new(policy: &'p Policy, keeps_exchanges: bool) -> Self {
        Self {
            policy,
            keeps_exchanges,
            results: BTreeMap::new(),
            failures: BTreeMap::new(),
            first_error: None,
            bound: None,
            started: 0,
            ended: 0,
            failed: 0,
            errors: 0,
        }
    }

    /// Tells whether the sequence has a new finding.
    pub(super) fn add(&mut self, mut attempt: Attempt) -> bool {
        let size = |it: &Attempt| (it.sequence.operations().len(), it.case);
        let mut has_failed = false;
        for finding in self.policy.new_findings(&attempt.result) {
            has_failed = true;
            let best = self.failures.get(&finding.rule);
            if best.is_none_or(|it| size(&attempt) < size(it)) {
                self.failures.insert(finding.rule.clone(), attempt.clone());
            }
        }
        self.ended += 1;
        self.failed += usize::from(has_failed);
        if attempt.result.is_error() {
            self.errors += 1;
            self.first_error.get_or_insert(attempt);
        } else if !has_failed {
            // Thousands of sequences may each show a known finding.
            if !self.keeps_exchanges {
                attempt.result.exchanges = Vec::new();
            }
            self.results.insert(attempt.case, attempt.result);
        }
        has_failed
    }

    pub(super) fn notes(&self, seed: u64) -> Vec<String> {
        let cut_off = match self.started - self.ended {
            0 => String::new(),
            count => format!(", {count} more cut off unjudged"),
        };
        let (count, failed) = (counted(self.ended, "sequence"), self.failed);
        let bound = self.bound.as_deref().unwrap_or_default();
        let mut notes = vec![format!(
            "seed {seed}: {count} run, {failed} with new findings{cut_off}; {bound}"
        )];
        let stopped = self.results.values().filter(|it| !it.is_complete());
        if let count @ 1.. = stopped.count() {
            notes.push(format!(
                "{count} of them could not be run to the end, and were judged only that far; \
                 the reasons are under \"Not exercised\""
            ));
        }
        notes
    }
}
