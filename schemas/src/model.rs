//! The wire model as Rust types, generated from the proto.
//!
//! Each type is a [`prost::Message`], and its serde form is ProtoJSON. Maps are ordered, so equal
//! values give equal bytes.

#![expect(
    missing_docs,
    reason = "section 4 of the specification describes each type"
)]

#[cfg(test)]
mod generator;
mod json;
mod timestamp;

pub use json::{Struct, Value};
pub use timestamp::Timestamp;

use crate::protojson::{
    codec::{Any, Base64, Enumeration, Integer, Named, Native},
    message::message,
};

include!("../generated/lf.a2a.v1.rs");
include!("../generated/protojson.rs");

impl TaskState {
    /// Whether the task has ended for good.
    pub const fn is_terminal(self) -> bool {
        matches!(
            self,
            Self::Completed | Self::Failed | Self::Canceled | Self::Rejected
        )
    }

    /// Whether the task waits for the client.
    pub const fn is_interrupted(self) -> bool {
        matches!(self, Self::InputRequired | Self::AuthRequired)
    }
}

impl Task {
    /// The state of the task's status.
    pub fn state(&self) -> TaskState {
        self.status
            .as_ref()
            .map_or(TaskState::Unspecified, TaskStatus::state)
    }
}

impl Enumeration for TaskState {
    const NAME: fn(&Self) -> &'static str = Self::as_str_name;
    const PARSE: fn(&str) -> Option<Self> = Self::from_str_name;
}

impl Enumeration for Role {
    const NAME: fn(&Self) -> &'static str = Self::as_str_name;
    const PARSE: fn(&str) -> Option<Self> = Self::from_str_name;
}
