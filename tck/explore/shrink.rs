//! Makes a failing sequence as short and as plain as the budget allows.

use proptest::strategy::ValueTree;

use super::{actions::Action, sequence::Sequence, sequence_runner::SequenceRunner};
use crate::report::ScenarioResult;

/// A sequence that was run, and what came of it.
#[derive(Clone)]
pub(super) struct Attempt {
    pub case: usize,
    pub interface: usize,
    pub actions: Vec<Action>,
    pub sequence: Sequence,
    pub result: ScenarioResult,
}

pub(super) struct Shrinker<'s, F> {
    runner: &'s SequenceRunner<'s>,
    still_fails: F,
    best: Attempt,
    /// Many actions are left out of a sequence, so different sequences often need no second try.
    tried: Vec<(Sequence, bool)>,
    is_cut_short: bool,
}

impl<'s, F: Fn(&ScenarioResult) -> bool> Shrinker<'s, F> {
    pub(super) fn new(runner: &'s SequenceRunner<'s>, failure: Attempt, still_fails: F) -> Self {
        Self {
            runner,
            still_fails,
            tried: vec![(failure.sequence.clone(), true)],
            best: failure,
            is_cut_short: false,
        }
    }

    /// The smallest failure, and whether the budget ran out before it was known to be that.
    pub(super) async fn shrink(
        mut self,
        mut tree: impl ValueTree<Value = Vec<Action>>,
    ) -> (Attempt, bool) {
        let mut has_more = tree.simplify();
        while has_more && !self.is_cut_short {
            has_more = if self.fails(tree.current()).await {
                tree.simplify()
            } else {
                tree.complicate() || tree.simplify()
            };
        }
        // proptest drops actions only before it simplifies them, and never the first.
        while self.drop_an_action().await {}
        (self.best, self.is_cut_short)
    }

    async fn drop_an_action(&mut self) -> bool {
        for place in (0..self.best.actions.len()).rev() {
            let mut actions = self.best.actions.clone();
            actions.remove(place);
            let before = self.best.actions.len();
            if self.fails(actions).await && self.best.actions.len() < before {
                return true;
            }
        }
        false
    }

    async fn fails(&mut self, actions: Vec<Action>) -> bool {
        let sequence = self.runner.sequence(self.best.interface, &actions);
        if sequence == self.best.sequence {
            self.best.actions = actions;
            return true;
        }
        if let Some((_, fails)) = self.tried.iter().find(|(it, _)| *it == sequence) {
            return *fails;
        }
        let calls = sequence.operations().len();
        if calls == 0 || calls > self.best.sequence.operations().len() {
            return false;
        }
        let mut result = None;
        if !self.is_cut_short && self.runner.reserve(&sequence, 1.0) {
            result = self
                .runner
                .run(self.best.interface, &sequence, &self.best.result.scenario)
                .await;
        }
        self.is_cut_short |= result.is_none();
        let result = result.filter(&self.still_fails);
        let fails = result.is_some();
        self.tried.push((sequence.clone(), fails));
        if let Some(result) = result {
            (self.best.actions, self.best.sequence, self.best.result) = (actions, sequence, result);
        }
        fails
    }
}
