//! An artifact step: making its parts, and cutting it into chunks.

use std::iter;

use a2a_tck_schemas::{
    ErrorKind,
    model::{self, Part, part::Content},
};

use super::{
    Action, Turn,
    content::{Metadata, render},
    rule::{Artifact, Chunks},
    run::{Actions, broken},
};
use crate::{
    bulk,
    failure::Failure,
    limits,
    template::{Rendered, Variables},
};

/// How many parts `repeat` may make.
pub(super) const MOST_PARTS: usize = 1_000_000;
/// How many pieces a text is cut into. The last takes whatever is left.
const MOST_WORDS: usize = 100_000;

impl Artifact {
    /// The artifact with all its parts, and no id.
    pub(super) fn make(
        &self,
        turn: Turn,
        variables: Variables,
    ) -> Result<model::Artifact, Failure> {
        let mut whole = self.render(turn, variables).map_err(broken)?;
        if self.chunks == Some(Chunks::Words) {
            whole.parts = collect(whole.parts.into_iter().flat_map(words))?;
        }
        if let Some(times) = self.repeat {
            let repeated = iter::repeat_n(&whole.parts, times.get() as usize).flatten();
            whole.parts = collect(repeated.take(MOST_PARTS).cloned())?;
        }
        Ok(whole)
    }

    fn render(&self, turn: Turn, variables: Variables) -> Rendered<model::Artifact> {
        let description = self.description.as_ref().map(|it| it.0.render(variables));
        let mut parts = if self.echo {
            turn.message.parts.clone()
        } else {
            Vec::new()
        };
        if let Some(content) = &self.content {
            parts.extend(render(content, variables)?);
        }
        Ok(model::Artifact {
            artifact_id: String::new(),
            name: self.name.clone().unwrap_or_default(),
            description: description.transpose()?.unwrap_or_default(),
            parts,
            metadata: Metadata::render(self.metadata.as_ref(), variables)?,
            extensions: self.extensions.clone(),
        })
    }

    /// The actions that send it, whole or one part at a time.
    pub(super) fn send(&self, mut whole: model::Artifact) -> Actions {
        let (append, last, every) = (self.append, !self.more, self.every);
        if self.chunks.is_none() {
            let artifact = Box::new(whole);
            return Box::new(iter::once(Action::Chunk {
                artifact,
                append,
                last,
            }));
        }
        let parts = std::mem::take(&mut whole.parts);
        let count = parts.len();
        Box::new(
            parts
                .into_iter()
                .enumerate()
                .flat_map(move |(index, part)| {
                    let pause = every.filter(|_| index > 0).map(|it| Action::Wait(it.0));
                    pause.into_iter().chain([Action::Chunk {
                        artifact: Box::new(model::Artifact {
                            parts: vec![part],
                            ..whole.clone()
                        }),
                        append: append || index > 0,
                        last: last && index + 1 == count,
                    }])
                }),
        )
    }
}

/// Cutting and repeating multiply what a client sent, so they stop at what a task may hold.
fn collect(parts: impl Iterator<Item = Part>) -> Result<Vec<Part>, Failure> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    for part in parts {
        bytes += bulk::of_parts(std::slice::from_ref(&part));
        if bytes > limits::TASK_BYTES {
            let problem = format_args!("the artifact would exceed {} bytes", limits::TASK_BYTES);
            return Err(Failure::new(ErrorKind::Internal, problem));
        }
        all.push(part);
    }
    Ok(all)
}

/// Cuts a text after each word, and leaves any other part whole.
fn words(mut part: Part) -> impl Iterator<Item = Part> {
    let contents = match part.content.take() {
        Some(Content::Text(text)) => {
            let pieces = text.split_inclusive(char::is_whitespace).take(MOST_WORDS);
            let mut pieces: Vec<_> = pieces.collect();
            pieces.pop();
            pieces.push(&text[pieces.iter().map(|it| it.len()).sum()..]);
            pieces
                .into_iter()
                .map(|it| Content::Text(it.to_owned()))
                .collect()
        }
        other => Vec::from_iter(other),
    };
    contents.into_iter().map(move |it| Part {
        content: Some(it),
        ..part.clone()
    })
}
