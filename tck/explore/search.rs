//! Generates sequences and runs them side by side, until a bound is reached.

use futures_util::{StreamExt, stream::FuturesUnordered};
use proptest::{
    strategy::{BoxedStrategy, Strategy, ValueTree},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use ring::digest::{SHA256, digest};

use super::{
    Event, Explorer,
    actions::{self, Action, Focus},
    results::SearchResults,
    sequence_runner::{Probed, SequenceRunner},
    shrink::{Attempt, Shrinker},
};
use crate::report::{Policy, ScenarioResult};

/// The share of the time and of the messages that searching may use once there is a failure to
/// shrink.
const SEARCH_SHARE: f64 = 0.5;
/// Under a limit, few sequences run at once, so that messages are left when the first one fails.
const MESSAGES_PER_JOB: usize = 25;
/// After this many errors the agent, or the network, is taken to be down.
const MOST_ERRORS: usize = 5;

pub(super) struct Search<'s> {
    explorer: &'s Explorer,
    runner: &'s SequenceRunner<'s>,
    policy: &'s Policy,
    interfaces: &'s [usize],
    sequences: [BoxedStrategy<Vec<Action>>; Focus::ALL.len()],
}

impl<'s> Search<'s> {
    pub(super) fn new(
        explorer: &'s Explorer,
        runner: &'s SequenceRunner<'s>,
        policy: &'s Policy,
        probed: &'s Probed,
    ) -> Self {
        Self {
            explorer,
            runner,
            policy,
            interfaces: &probed.interfaces,
            sequences: Focus::ALL.map(|it| actions::sequences(&probed.starts, it).boxed()),
        }
    }

    /// Each case has a generator of its own, so it does not depend on the order of the others.
    fn tree(&self, case: usize) -> impl ValueTree<Value = Vec<Action>> + use<> {
        let seed = digest(&SHA256, format!("{} {case}", self.explorer.seed).as_bytes());
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_ref());
        let mut runner = TestRunner::new_with_rng(Config::default(), rng);
        // Interfaces take turns, and each gets every focus.
        let round = case / self.interfaces.len();
        let tree = self.sequences[round % self.sequences.len()].new_tree(&mut runner);
        tree.expect("no strategy rejects a value")
    }

    pub(super) async fn run(&self, jobs: usize, on_event: &impl Fn(Event)) -> SearchResults<'s> {
        let limit = self.runner.message_limit();
        let jobs = limit.map_or(jobs, |it| (it / MESSAGES_PER_JOB).clamp(1, jobs));
        let mut found = SearchResults::new(self.policy, self.runner.is_traced());
        let mut running = FuturesUnordered::new();
        loop {
            while found.bound.is_none() && running.len() < jobs {
                match self.next(&found) {
                    Ok(sequence) => {
                        running.push(sequence);
                        found.started += 1;
                    }
                    Err(reached) => found.bound = Some(reached),
                }
            }
            let Some(outcome) = running.next().await else {
                return found;
            };
            if let Some(attempt) = outcome {
                let has_failed = found.add(attempt);
                on_event(Event::SequenceEnded { has_failed });
            }
        }
    }

    /// The next sequence, ready to run, or the bound that has been reached.
    fn next(
        &self,
        found: &SearchResults,
    ) -> Result<impl Future<Output = Option<Attempt>> + use<'_, 's>, String> {
        let case = found.started;
        let share = if found.failed > 0 { SEARCH_SHARE } else { 1.0 };
        if self.interfaces.is_empty() {
            return Err("no interface took a message".to_owned());
        }
        if found.errors >= MOST_ERRORS {
            return Err(format!("stopped after {MOST_ERRORS} errors"));
        }
        if case >= self.explorer.cases {
            return Err("bounded by --cases".to_owned());
        }
        if self.runner.is_over() || self.runner.began.elapsed() > self.explorer.time.mul_f64(share)
        {
            return Err("bounded by --time".to_owned());
        }
        let (actions, interface) = (
            self.tree(case).current(),
            self.interfaces[case % self.interfaces.len()],
        );
        let sequence = self.runner.sequence(interface, &actions);
        if !self.runner.reserve(&sequence, share) {
            let limit = self.runner.message_limit().unwrap_or_default();
            return Err(format!("bounded by --max-messages {limit}"));
        }
        Ok(async move {
            let result = self
                .runner
                .run(interface, &sequence, &format!("explore/case-{case}"))
                .await?;
            Some(Attempt {
                case,
                interface,
                actions,
                sequence,
                result,
            })
        })
    }

    /// The smallest form of a failure, and whether the budget cut the shrinking short.
    pub(super) async fn shrink(&self, rule: &str, failure: Attempt) -> (Attempt, bool) {
        let tree = self.tree(failure.case);
        let still_fails = |result: &ScenarioResult| {
            let mut new = self.policy.new_findings(result);
            new.any(|it| it.rule == rule)
        };
        Shrinker::new(self.runner, failure, still_fails)
            .shrink(tree)
            .await
    }
}
