//! The calls that several scenarios can make as one, since each message may cost a model call.

use schemars::JsonSchema;
use serde::Deserialize;

/// The steps that name the same call on an interface wait for each other, and send one request
/// with all of their fields. A scenario names them in this order, so that no two wait in a circle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SharedCall {
    /// The interface's first message, to which nothing is added.
    First,
    /// A send that does not wait, and whose task is canceled.
    CanceledTask,
    /// The cancel of that task.
    Cancel,
    /// A send that does not wait, and whose task runs to its end.
    WorkingTask,
    /// A message to that task while it works.
    FollowUp,
    /// A blocking send with fields that every agent has to take.
    Options,
    /// A blocking send with parts that an agent may refuse.
    Parts,
    /// A streaming send that is read to its end.
    Stream,
    /// A streaming send whose sender hangs up.
    DroppedStream,
    /// A streaming send whose task is canceled.
    CanceledStream,
    /// A send whose task waits for input, and gets no valid answer.
    PausedTask,
    /// A send whose task waits for input, and is answered.
    Question,
    /// The answer to that task.
    Answer,
}

impl SharedCall {
    /// Whether other scenarios act on its task at work, so that timing decides what it shows.
    pub(crate) fn races(self) -> bool {
        matches!(
            self,
            Self::CanceledTask | Self::WorkingTask | Self::DroppedStream | Self::CanceledStream
        )
    }
}
