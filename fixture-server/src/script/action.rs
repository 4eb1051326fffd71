//! What a step asks the service to do.

use std::time::Duration;

use a2a_tck_schemas::model::{self, Part, TaskState};

use crate::{failure::Failure, size};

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

impl Action {
    /// Roughly how many bytes it adds to its task.
    pub(super) fn size_in_bytes(&self) -> usize {
        match self {
            Self::Status { say, .. } => size::of_parts(say),
            Self::Chunk { artifact, .. } => size::of_artifact(artifact),
            Self::Wait(_) | Self::Gate(_) | Self::Fail(_) => 0,
        }
    }
}
