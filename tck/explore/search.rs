//! Generates sequences and plays them side by side, until a bound is reached.

use futures_util::{StreamExt, stream::FuturesUnordered};
use proptest::{
    strategy::{BoxedStrategy, Strategy, ValueTree},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use ring::digest::{SHA256, digest};

use super::{
    Event, Explorer,
    harvest::Harvest,
    moves::{self, Focus, Move},
    shrink::{Shrinker, Trial},
    stage::{Stage, Survey},
};
use crate::report::{Policy, ScenarioResult};

/// The share of the time and of the messages that searching may use once there is a failure to
/// shrink.
const SEARCH_SHARE: f64 = 0.5;
/// Under a limit, few sequences play at once, so that messages are left when the first one fails.
const MESSAGES_PER_JOB: usize = 25;
/// After this many errors the agent, or the road to it, is taken to be down.
const MOST_ERRORS: usize = 5;

pub(super) struct Search<'s> {
    explorer: &'s Explorer,
    stage: &'s Stage<'s>,
    policy: &'s Policy,
    interfaces: &'s [usize],
    sequences: [BoxedStrategy<Vec<Move>>; Focus::ALL.len()],
}

impl<'s> Search<'s> {
    pub(super) fn new(
        explorer: &'s Explorer,
        stage: &'s Stage<'s>,
        policy: &'s Policy,
        survey: &'s Survey,
    ) -> Self {
        Self {
            explorer,
            stage,
            policy,
            interfaces: &survey.interfaces,
            sequences: Focus::ALL.map(|it| moves::sequences(&survey.starts, it).boxed()),
        }
    }

    /// Each case has a generator of its own, so it does not depend on the order of the others.
    fn tree(&self, case: usize) -> impl ValueTree<Value = Vec<Move>> + use<> {
        let seed = digest(&SHA256, format!("{} {case}", self.explorer.seed).as_bytes());
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_ref());
        let mut runner = TestRunner::new_with_rng(Config::default(), rng);
        // Interfaces take turns, and each gets every focus.
        let round = case / self.interfaces.len();
        let tree = self.sequences[round % self.sequences.len()].new_tree(&mut runner);
        tree.expect("no strategy rejects a value")
    }

    pub(super) async fn run(&self, jobs: usize, on_event: &impl Fn(Event)) -> Harvest<'s> {
        let limit = self.stage.message_limit();
        let jobs = limit.map_or(jobs, |it| (it / MESSAGES_PER_JOB).clamp(1, jobs));
        let mut harvest = Harvest::new(self.policy, self.stage.is_traced());
        let mut playing = FuturesUnordered::new();
        loop {
            while harvest.bound.is_none() && playing.len() < jobs {
                match self.next(&harvest) {
                    Ok(sequence) => {
                        playing.push(sequence);
                        harvest.started += 1;
                    }
                    Err(reached) => harvest.bound = Some(reached),
                }
            }
            let Some(outcome) = playing.next().await else {
                return harvest;
            };
            if let Some(trial) = outcome {
                let has_failed = harvest.gather(trial);
                on_event(Event::ScenarioRecord { has_failed });
            }
        }
    }

    /// The next sequence, ready to play, or the bound that has been reached.
    fn next(
        &self,
        harvest: &Harvest,
    ) -> Result<impl Future<Output = Option<Trial>> + use<'_, 's>, String> {
        let case = harvest.started;
        let share = if harvest.failed > 0 {
            SEARCH_SHARE
        } else {
            1.0
        };
        if self.interfaces.is_empty() {
            return Err("no interface took a message".to_owned());
        }
        if harvest.errors >= MOST_ERRORS {
            return Err(format!("stopped after {MOST_ERRORS} errors"));
        }
        if case >= self.explorer.cases {
            return Err("bounded by --cases".to_owned());
        }
        if self.stage.is_over() || self.stage.began.elapsed() > self.explorer.time.mul_f64(share) {
            return Err("bounded by --time".to_owned());
        }
        let (moves, interface) = (
            self.tree(case).current(),
            self.interfaces[case % self.interfaces.len()],
        );
        let script = self.stage.script(interface, &moves);
        if !self.stage.grant(&script, share) {
            let limit = self.stage.message_limit().unwrap_or_default();
            return Err(format!("bounded by --max-messages {limit}"));
        }
        Ok(async move {
            let result = self
                .stage
                .play(interface, &script, &format!("explore/case-{case}"))
                .await?;
            Some(Trial {
                case,
                interface,
                moves,
                script,
                result,
            })
        })
    }

    /// The smallest form of a failure, and whether the budget cut the shrinking short.
    pub(super) async fn shrink(&self, rule: &str, failure: Trial) -> (Trial, bool) {
        let tree = self.tree(failure.case);
        let still_fails = |result: &ScenarioResult| {
            let mut new = self.policy.new_findings(result);
            new.any(|it| it.rule == rule)
        };
        Shrinker::new(self.stage, failure, still_fails)
            .shrink(tree)
            .await
    }
}
