//! Reading a rule's steps as actions, one at a time. Carrying them out is up to the service.

use std::{cell::LazyCell, iter, sync::Arc, time::Duration};

use a2a_tck_schemas::{
    ErrorKind,
    model::{self, Part, TaskState},
};

use super::{
    Rule, Turn,
    content::{Metadata, render, text_part},
    pattern::Captures,
    rule::failure,
};
use crate::{bulk, failure::Failure, template::explain};

pub(super) type Actions = Box<dyn Iterator<Item = Action> + Send>;

pub(crate) enum Action {
    Status {
        state: TaskState,
        say: Vec<Part>,
        /// Nothing more happens until the client sends a message.
        yields: bool,
    },
    /// The id is left empty. Chunks with the same name belong to one artifact.
    Chunk {
        artifact: Box<model::Artifact>,
        append: bool,
        last: bool,
    },
    Wait(Duration),
    Gate(String),
    Fail(Failure),
}

#[derive(Default)]
pub(crate) struct Greeting {
    /// The parts of a direct reply, in which case there is no task.
    pub reply: Option<Vec<Part>>,
    pub metadata: Option<model::Struct>,
}

/// A task's place in the steps of a rule.
pub(crate) struct Run {
    pub rule: Arc<Rule>,
    next_step: usize,
    captures: Captures,
    /// What is left of the current step.
    due: Actions,
    /// Roughly how many bytes that holds.
    weight: usize,
}

impl Rule {
    /// What the rule does with the message at once, before any step.
    pub(crate) fn greet(&self, turn: Turn) -> Result<Greeting, Failure> {
        let variables = &|| turn.variables(&self.when.captures(turn.text()));
        if let Some(kind) = self.error {
            return Err(failure(kind, self.message.as_ref(), variables));
        }
        let reply = self.reply.as_ref().map(|it| render(it, variables));
        Ok(Greeting {
            reply: reply.transpose().map_err(broken)?,
            metadata: Metadata::render(self.metadata.as_ref(), variables).map_err(broken)?,
        })
    }
}

impl Run {
    pub(crate) fn start(rule: &Arc<Rule>, turn: Turn) -> Self {
        Self {
            rule: rule.clone(),
            next_step: 0,
            captures: rule.when.captures(turn.text()),
            due: Box::new(iter::empty()),
            weight: 0,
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
            weight: 0,
        }
    }

    pub(crate) fn has_steps_left(&self) -> bool {
        self.next_step < self.rule.steps.len()
    }

    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    pub(crate) fn next(&mut self, turn: Turn) -> Option<Action> {
        if let action @ Some(_) = self.due.next() {
            return action;
        }
        (self.due, self.weight) = (Box::new(iter::empty()), 0);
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
                say: say.transpose().map_err(broken)?.unwrap_or_default(),
                yields: self.rule.yields_after(index),
            })
        } else if let Some(artifact) = &step.artifact {
            let whole = artifact.make(turn, variables)?;
            self.weight = bulk::of_parts(&whole.parts);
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

pub(super) fn broken(error: minijinja::Error) -> Failure {
    Failure::new(
        ErrorKind::Internal,
        format_args!("the script's {}", explain(&error)),
    )
}
