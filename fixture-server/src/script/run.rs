//! Reading a rule's steps as actions, one at a time. Carrying them out is up to the service.

use std::{cell::LazyCell, collections::VecDeque, iter, sync::Arc, time::Duration};

use a2a_tck_schemas::{
    ErrorKind,
    model::{self, Part, TaskState, part::Content},
};

use super::{
    Rule, Turn,
    content::{Metadata, render, text_part},
    pattern::Captures,
    rule::{Artifact, Chunks, failure},
};
use crate::{
    failure::Failure,
    template::{Rendered, Variables, explain},
};

/// How many parts `repeat` may make, so that no message can have it fill the memory.
pub(super) const MOST_PARTS: usize = 1_000_000;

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
    /// The rest of a chunked artifact.
    queued: VecDeque<Action>,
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
            reply: reply.transpose().map_err(|it| broken(&it))?,
            metadata: Metadata::render(self.metadata.as_ref(), variables)
                .map_err(|it| broken(&it))?,
        })
    }
}

impl Run {
    pub(crate) fn start(rule: &Arc<Rule>, turn: Turn) -> Self {
        Self {
            rule: rule.clone(),
            next_step: 0,
            captures: rule.when.captures(turn.text()),
            queued: VecDeque::new(),
        }
    }

    /// The run of a message that no rule takes.
    pub(crate) fn rejecting(reason: String) -> Self {
        let (state, say) = (TaskState::Rejected, vec![text_part(reason)]);
        Self {
            rule: Arc::default(),
            next_step: 0,
            captures: Captures::new(),
            queued: [Action::Status {
                state,
                say,
                yields: false,
            }]
            .into(),
        }
    }

    pub(crate) fn has_steps_left(&self) -> bool {
        self.next_step < self.rule.steps.len()
    }

    pub(crate) fn next(&mut self, turn: Turn) -> Option<Action> {
        if self.queued.is_empty() && self.has_steps_left() {
            self.next_step += 1;
            let action = self.read_step(self.next_step - 1, turn);
            return action.unwrap_or_else(|error| Some(Action::Fail(broken(&error))));
        }
        self.queued.pop_front()
    }

    fn read_step(&mut self, index: usize, turn: Turn) -> Rendered<Option<Action>> {
        let step = &self.rule.steps[index].value;
        let variables = LazyCell::new(|| turn.variables(&self.captures));
        let variables = &|| variables.clone();
        Ok(if let Some(state) = step.state {
            let say = step.say.as_ref().map(|it| render(it, variables));
            Some(Action::Status {
                state: state.into(),
                say: say.transpose()?.unwrap_or_default(),
                yields: self.rule.yields_after(index),
            })
        } else if let Some(artifact) = &step.artifact {
            artifact.queue(turn, variables, &mut self.queued)?;
            self.queued.pop_front()
        } else if let Some(kind) = step.error {
            Some(Action::Fail(failure(
                kind,
                step.message.as_ref(),
                variables,
            )))
        } else {
            let wait = step.wait.map(|it| Action::Wait(it.0));
            wait.or_else(|| step.gate.clone().map(Action::Gate))
        })
    }
}

impl Artifact {
    fn queue(
        &self,
        turn: Turn,
        variables: Variables,
        queue: &mut VecDeque<Action>,
    ) -> Rendered<()> {
        let description = self.description.as_ref().map(|it| it.0.render(variables));
        let mut whole = model::Artifact {
            name: self.name.clone().unwrap_or_default(),
            description: description.transpose()?.unwrap_or_default(),
            metadata: Metadata::render(self.metadata.as_ref(), variables)?,
            extensions: self.extensions.clone(),
            ..model::Artifact::default()
        };
        let parts = self.parts(turn, variables)?;
        if self.chunks.is_none() {
            whole.parts = parts;
            let (append, last) = (self.append, !self.more);
            queue.push_back(Action::Chunk {
                artifact: Box::new(whole),
                append,
                last,
            });
            return Ok(());
        }
        let count = parts.len();
        for (index, part) in parts.into_iter().enumerate() {
            queue.extend(
                self.every
                    .filter(|_| index > 0)
                    .map(|it| Action::Wait(it.0)),
            );
            queue.push_back(Action::Chunk {
                artifact: Box::new(model::Artifact {
                    parts: vec![part],
                    ..whole.clone()
                }),
                append: self.append || index > 0,
                last: !self.more && index + 1 == count,
            });
        }
        Ok(())
    }

    fn parts(&self, turn: Turn, variables: Variables) -> Rendered<Vec<Part>> {
        let mut parts = if self.echo {
            turn.message.parts.clone()
        } else {
            Vec::new()
        };
        if let Some(content) = &self.content {
            parts.extend(render(content, variables)?);
        }
        if self.chunks == Some(Chunks::Words) {
            parts = parts.into_iter().flat_map(words).collect();
        }
        if let Some(times) = self.repeat {
            let repeated = iter::repeat_n(&parts, times.get() as usize).flatten();
            parts = repeated.take(MOST_PARTS).cloned().collect();
        }
        Ok(parts)
    }
}

/// Cuts a text after each word. The last piece takes whatever is left.
fn words(mut part: Part) -> Vec<Part> {
    const MOST_WORDS: usize = 100_000;
    let Some(Content::Text(text)) = part.content.take_if(|it| matches!(it, Content::Text(_)))
    else {
        return vec![part];
    };
    let mut pieces: Vec<_> = text
        .split_inclusive(char::is_whitespace)
        .take(MOST_WORDS)
        .collect();
    pieces.pop();
    pieces.push(&text[pieces.iter().map(|it| it.len()).sum()..]);
    let piece = |text: &str| Part {
        content: Some(Content::Text(text.to_owned())),
        ..part.clone()
    };
    pieces.into_iter().map(piece).collect()
}

fn broken(error: &minijinja::Error) -> Failure {
    Failure::new(
        ErrorKind::Internal,
        format_args!("the script's {}", explain(error)),
    )
}
