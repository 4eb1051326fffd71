//! The error that any layer gives for settings that cannot work.

/// Settings that cannot work, and why.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(crate) String);
