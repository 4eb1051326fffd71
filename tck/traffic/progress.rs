//! Following a stream while it arrives.

use std::sync::Arc;

use serde_json::Value;

use super::Frame;
use crate::protocol::task::{Event, Phase};

/// What a stream has shown so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Progress {
    pub events: usize,
    pub first: Option<Arc<Value>>,
    /// The SSE id of the first event.
    pub first_id: Option<String>,
    /// The phase of the latest status. Once terminal it stays so, and a message counts as that.
    pub phase: Option<Phase>,
    /// An event after the first has carried a status.
    pub has_moved: bool,
    /// An event was an error or could not be read.
    pub failed: bool,
}

impl Progress {
    /// Takes in the next event, which has no result if it is an error or cannot be read.
    pub(super) fn advance(&mut self, frame: &Frame, result: Option<Value>) {
        self.events += 1;
        let Some(result) = result else {
            self.failed = true;
            return;
        };
        let event = Event::of(&result);
        self.has_moved |= self.events > 1 && event.and_then(Event::phase).is_some();
        if self.phase != Some(Phase::Terminal) {
            self.phase = match event {
                Some(Event::Message(_)) if self.events == 1 => Some(Phase::Terminal),
                event => event.and_then(Event::phase).or(self.phase),
            };
        }
        if self.events == 1 {
            self.first = Some(Arc::new(result));
            self.first_id = frame.id.clone();
        }
    }
}
