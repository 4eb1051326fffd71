//! Reading A2A values as they arrived: JSON, tasks, cards and addresses.

pub(crate) mod card;
pub(crate) mod credential;
pub(crate) mod host;
pub(crate) mod json;
pub(crate) mod model;
pub(crate) mod task;
pub(crate) mod volatile;
