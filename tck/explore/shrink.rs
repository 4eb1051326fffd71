//! Makes a failing sequence as short and as plain as the budget allows.

use proptest::strategy::ValueTree;

use super::{moves::Move, script::Script, stage::Stage};
use crate::report::ScenarioResult;

/// A sequence that was played, and what came of it.
#[derive(Clone)]
pub(super) struct Trial {
    pub case: usize,
    pub interface: usize,
    pub moves: Vec<Move>,
    pub script: Script,
    pub result: ScenarioResult,
}

pub(super) struct Shrinker<'s, F> {
    stage: &'s Stage<'s>,
    still_fails: F,
    best: Trial,
    /// Many moves are left out of a script, so different sequences often need no second try.
    tried: Vec<(Script, bool)>,
    is_cut_short: bool,
}

impl<'s, F: Fn(&ScenarioResult) -> bool> Shrinker<'s, F> {
    pub(super) fn new(stage: &'s Stage<'s>, failure: Trial, still_fails: F) -> Self {
        Self {
            stage,
            still_fails,
            tried: vec![(failure.script.clone(), true)],
            best: failure,
            is_cut_short: false,
        }
    }

    /// The smallest failure, and whether the budget ran out before it was known to be that.
    pub(super) async fn shrink(
        mut self,
        mut tree: impl ValueTree<Value = Vec<Move>>,
    ) -> (Trial, bool) {
        let mut has_more = tree.simplify();
        while has_more && !self.is_cut_short {
            has_more = match self.fails(tree.current()).await {
                true => tree.simplify(),
                false => tree.complicate() || tree.simplify(),
            };
        }
        // proptest drops moves only before it simplifies them, and never the first.
        while self.drop_a_move().await {}
        (self.best, self.is_cut_short)
    }

    async fn drop_a_move(&mut self) -> bool {
        for place in (0..self.best.moves.len()).rev() {
            let mut moves = self.best.moves.clone();
            moves.remove(place);
            let before = self.best.moves.len();
            if self.fails(moves).await && self.best.moves.len() < before {
                return true;
            }
        }
        false
    }

    async fn fails(&mut self, moves: Vec<Move>) -> bool {
        let script = self.stage.script(self.best.interface, &moves);
        if script == self.best.script {
            self.best.moves = moves;
            return true;
        }
        if let Some((_, fails)) = self.tried.iter().find(|(it, _)| *it == script) {
            return *fails;
        }
        let calls = script.operations().len();
        if calls == 0 || calls > self.best.script.operations().len() {
            return false;
        }
        let mut result = None;
        if !self.is_cut_short && self.stage.grant(&script, 1.0) {
            result = self
                .stage
                .play(self.best.interface, &script, &self.best.result.scenario)
                .await;
        }
        self.is_cut_short |= result.is_none();
        let result = result.filter(&self.still_fails);
        let fails = result.is_some();
        self.tried.push((script.clone(), fails));
        if let Some(result) = result {
            (self.best.moves, self.best.script, self.best.result) = (moves, script, result);
        }
        fails
    }
}
