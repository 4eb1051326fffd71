//! An artifact step: making its parts, and cutting it into chunks.

use std::{iter, num::NonZeroU32};

use a2a_tck_schemas::{
    ErrorKind,
    model::{self, Part, part::Content},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Delay, Turn,
    action::{Action, Actions},
    content::{self, Metadata, Text, render},
};
use crate::{
    failure::Failure,
    limits, size,
    template::{Rendered, Scope},
};

/// How many parts `repeat` may make.
pub(super) const MOST_PARTS: usize = 1_000_000;
/// How many pieces a text is cut into. The last takes whatever is left.
const MOST_WORDS: usize = 100_000;

/// An output of a task. It has `content`, `echo` or both.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Artifact {
    /// Steps that use the same name replace, or `append` to, the same artifact.
    pub name: Option<String>,
    pub description: Option<Text>,
    /// Text, a part, or a list of them.
    pub content: Option<content::Content>,
    /// Start with the parts of the client's message.
    pub echo: bool,
    /// Repeat the parts this many times.
    pub repeat: Option<NonZeroU32>,
    /// Send it in appended chunks.
    pub chunks: Option<Chunks>,
    /// The pause between chunks.
    pub every: Option<Delay>,
    /// Add to the artifact of this name, which an earlier step began with `more: true`.
    pub append: bool,
    /// A later step appends to this artifact, so this is not its last chunk.
    pub more: bool,
    pub metadata: Option<Metadata>,
    /// The URIs of extensions that contributed to it.
    #[schemars(with = "Option<Vec<String>>")]
    pub extensions: Vec<String>,
}

/// Where an artifact is cut into chunks.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Chunks {
    /// After each part.
    Parts,
    /// After each word of a text, and after each other part.
    Words,
}

impl Artifact {
    /// The artifact with all its parts, and no id.
    pub(super) fn make(&self, turn: Turn, scope: Scope) -> Result<model::Artifact, Failure> {
        let mut whole = self.render(turn, scope)?;
        if self.chunks == Some(Chunks::Words) {
            whole.parts = collect(whole.parts.into_iter().flat_map(words))?;
        }
        if let Some(times) = self.repeat {
            let repeated = iter::repeat_n(&whole.parts, times.get() as usize).flatten();
            whole.parts = collect(repeated.take(MOST_PARTS).cloned())?;
        }
        Ok(whole)
    }

    fn render(&self, turn: Turn, scope: Scope) -> Rendered<model::Artifact> {
        let description = self.description.as_ref().map(|it| it.0.render(scope));
        let mut parts = if self.echo {
            turn.message.parts.clone()
        } else {
            Vec::new()
        };
        if let Some(content) = &self.content {
            parts.extend(render(content, scope)?);
        }
        Ok(model::Artifact {
            artifact_id: String::new(),
            name: self.name.clone().unwrap_or_default(),
            description: description.transpose()?.unwrap_or_default(),
            parts,
            metadata: Metadata::render(self.metadata.as_ref(), scope)?,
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
                    let pause = if index > 0 {
                        every.map(|delay| Action::Wait(delay.0))
                    } else {
                        None
                    };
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
        bytes += size::of_parts(std::slice::from_ref(&part));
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
