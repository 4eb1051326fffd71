//! Reading a rule's steps as actions, one at a time. Carrying them out is up to the service.

use std::{cell::LazyCell, iter, sync::Arc};

use a2a_tck_schemas::model::TaskState;

use super::{
    Rule, Turn,
    action::{Action, Actions},
    content::{render, template_failure, text_part},
    pattern::Captures,
    rule::failure,
};
use crate::{failure::Failure, size};

/// A task's place in the steps of a rule.
pub(crate) struct Run {
    pub rule: Arc<Rule>,
    next_step: usize,
    captures: Captures,
    /// What is left of the current step.
    due: Actions,
    /// Roughly how many bytes that holds.
    size_in_bytes: usize,
}

impl Run {
    pub(crate) fn start(rule: &Arc<Rule>, turn: Turn) -> Self {
        Self {
            rule: rule.clone(),
            next_step: 0,
            captures: rule.when.captures(turn.text()),
            due: Box::new(iter::empty()),
            size_in_bytes: 0,
        }
    }

    /// The run of a message that no rule takes.
    pub(crate) fn rejecting(reason: String) -> Self {
        let (state, say) = (TaskState::Rejected, vec![text_part(reason)]);
        Self {
            rule: Arc::default(),
            next_step: 0,
            captures: Captures::new(),
            due: Box::new(iter::once(Action::Status {
                state,
                say,
                yields: false,
            })),
            size_in_bytes: 0,
        }
    }

    pub(crate) fn has_steps_left(&self) -> bool {
        self.next_step < self.rule.steps.len()
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.size_in_bytes
    }

    pub(crate) fn next(&mut self, turn: Turn) -> Option<Action> {
        if let action @ Some(_) = self.due.next() {
            return action;
        }
        (self.due, self.size_in_bytes) = (Box::new(iter::empty()), 0);
        if !self.has_steps_left() {
            return None;
        }
        self.next_step += 1;
        let action = self.read_step(self.next_step - 1, turn);
        action.unwrap_or_else(|failure| Some(Action::Fail(failure)))
    }

    fn read_step(&mut self, index: usize, turn: Turn) -> Result<Option<Action>, Failure> {
        let step = &self.rule.steps[index].value;
        let variables = LazyCell::new(|| turn.variables(&self.captures));
        let variables = &|| variables.clone();
        Ok(if let Some(state) = step.state {
            let say = step.say.as_ref().map(|it| render(it, variables));
            Some(Action::Status {
                state: state.into(),
                say: say
                    .transpose()
                    .map_err(template_failure)?
                    .unwrap_or_default(),
                yields: self.rule.yields_after(index),
            })
        } else if let Some(artifact) = &step.artifact {
            let whole = artifact.make(turn, variables)?;
            self.size_in_bytes = size::of_parts(&whole.parts);
            self.due = artifact.send(whole);
            self.due.next()
        } else if let Some(kind) = step.error {
            return Err(failure(kind, step.message.as_ref(), variables));
        } else {
            let wait = step.wait.map(|it| Action::Wait(it.0));
            wait.or_else(|| step.gate.clone().map(Action::Gate))
        })
    }
}
