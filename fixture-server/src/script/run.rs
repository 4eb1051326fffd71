//! Reading a rule's steps as actions, one at a time. Carrying them out is up to the service.

use std::{cell::LazyCell, iter, sync::Arc};

use a2a_tck_schemas::model::TaskState;

use super::{
    FirstResponse, Rule, Turn,
    action::{Action, Actions},
    content::{render, text_part},
    pattern::Captures,
    rule::failure,
};
use crate::{failure::Failure, size, template::Scope};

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
    /// The run, and what the rule answers at once.
    pub(crate) fn start(rule: &Arc<Rule>, turn: Turn) -> Result<(Self, FirstResponse), Failure> {
        let captures = rule.when.captures(turn.text(), turn.budget)?;
        let variables = LazyCell::new(|| turn.variables(&captures));
        let first = rule.first_response(Scope {
            variables: &|| variables.clone(),
            budget: turn.budget,
        })?;
        let run = Self {
            rule: rule.clone(),
            next_step: 0,
            captures,
            due: Box::new(iter::empty()),
            size_in_bytes: 0,
        };
        Ok((run, first))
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
        let action = self.next_due(turn)?;
        let spent = turn.budget.spend(action.size_in_bytes());
        Some(spent.map_or_else(Action::Fail, |()| action))
    }

    fn next_due(&mut self, turn: Turn) -> Option<Action> {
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
        let scope = Scope {
            variables: &|| variables.clone(),
            budget: turn.budget,
        };
        Ok(if let Some(state) = step.state {
            let say = step.say.as_ref().map(|it| render(it, scope));
            Some(Action::Status {
                state: state.into(),
                say: say.transpose()?.unwrap_or_default(),
                yields: self.rule.yields_after(index),
            })
        } else if let Some(artifact) = &step.artifact {
            let whole = artifact.make(turn, scope)?;
            self.size_in_bytes = size::of_parts(&whole.parts);
            self.due = artifact.send(whole);
            self.due.next()
        } else if let Some(kind) = step.error {
            return Err(failure(kind, step.message.as_ref(), scope));
        } else {
            let wait = step.wait.map(|it| Action::Wait(it.0));
            wait.or_else(|| step.gate.clone().map(Action::Gate))
        })
    }
}
