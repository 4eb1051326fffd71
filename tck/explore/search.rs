//! Generates sequences and plays them side by side, until a bound is reached.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream::FuturesUnordered};
use proptest::{
    strategy::{BoxedStrategy, Strategy, ValueTree},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use ring::digest::{SHA256, digest};

use super::{
    Event, Explorer,
    moves::{self, Focus, Move},
    shrink::{Shrinker, Trial},
    stage::{Stage, Survey},
};
use crate::report::{Policy, ScenarioResult, counted};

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

#[derive(Default)]
pub(super) struct Harvest {
    /// The sequences with no new finding and no error.
    pub results: Vec<ScenarioResult>,
    /// The shortest sequence for each rule that was broken.
    pub failures: BTreeMap<String, Trial>,
    pub error: Option<Trial>,
    pub summary: String,
}

#[derive(Default)]
struct Counts {
    started: usize,
    ended: usize,
    failed: usize,
    errors: usize,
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

    pub(super) async fn run(&self, jobs: usize, on_event: &impl Fn(Event)) -> Harvest {
        let limit = self.stage.message_limit();
        let jobs = limit.map_or(jobs, |it| (it / MESSAGES_PER_JOB).clamp(1, jobs));
        let (mut harvest, mut counts) = (Harvest::default(), Counts::default());
        let (mut playing, mut bound) = (FuturesUnordered::new(), None);
        loop {
            while bound.is_none() && playing.len() < jobs {
                match self.next(&counts) {
                    Ok(sequence) => playing.push(sequence),
                    Err(reached) => bound = Some(reached),
                }
                counts.started += usize::from(bound.is_none());
            }
            let Some(outcome) = playing.next().await else {
                break;
            };
            if let Some(outcome) = outcome {
                let has_failed = self.gather(outcome, &mut harvest, &mut counts);
                on_event(Event::Played { has_failed });
            }
        }
        harvest.summary = self.summary(&counts, &bound.unwrap_or_default());
        harvest
    }

    /// The next sequence, ready to play, or the bound that has been reached.
    fn next(
        &self,
        counts: &Counts,
    ) -> Result<impl Future<Output = Option<Trial>> + use<'_, 's>, String> {
        let case = counts.started;
        let share = if counts.failed > 0 { SEARCH_SHARE } else { 1.0 };
        if self.interfaces.is_empty() {
            return Err("no interface took a message".to_owned());
        }
        if counts.errors >= MOST_ERRORS {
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

    fn broken_rules<'r>(&self, result: &'r ScenarioResult) -> impl Iterator<Item = &'r str> {
        let new = result
            .findings
            .iter()
            .filter(|it| !self.policy.knows(result, it));
        new.map(|it| it.rule.as_str())
    }

    /// Tells whether the sequence has a new finding.
    fn gather(&self, mut played: Trial, harvest: &mut Harvest, counts: &mut Counts) -> bool {
        let size = |it: &Trial| (it.script.operations().len(), it.case);
        let mut has_failed = false;
        for rule in self.broken_rules(&played.result) {
            has_failed = true;
            if harvest
                .failures
                .get(rule)
                .is_none_or(|it| size(&played) < size(it))
            {
                harvest.failures.insert(rule.to_owned(), played.clone());
            }
        }
        counts.ended += 1;
        counts.failed += usize::from(has_failed);
        if played.result.is_error() {
            counts.errors += 1;
            harvest.error.get_or_insert(played);
        } else if !has_failed {
            played.result.exchanges = Vec::new();
            harvest.results.push(played.result);
        }
        has_failed
    }

    fn summary(&self, counts: &Counts, bound: &str) -> String {
        let unfinished = match counts.started - counts.ended {
            0 => String::new(),
            count => format!(", {count} more cut off unjudged"),
        };
        format!(
            "seed {}: {} played, {} with new findings{unfinished}; {bound}",
            self.explorer.seed,
            counted(counts.ended, "sequence"),
            counts.failed
        )
    }

    /// The smallest form of a failure, and whether the budget cut the shrinking short.
    pub(super) async fn shrink(&self, rule: &str, failure: Trial) -> (Trial, bool) {
        let tree = self.tree(failure.case);
        let still_fails = |result: &ScenarioResult| self.broken_rules(result).any(|it| it == rule);
        Shrinker::new(self.stage, failure, still_fails)
            .shrink(tree)
            .await
    }
}
