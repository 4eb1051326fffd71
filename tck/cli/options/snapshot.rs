//! What a snapshot leaves out.

use clap::builder::FalseyValueParser;

use crate::{SettingsError, snapshot::Recorder};

#[derive(clap::Args)]
pub(crate) struct SnapshotOptions {
    /// In snapshots, keep structure and protocol values and drop content, as a model needs
    #[arg(long, value_parser = FalseyValueParser::new())]
    shape: bool,
    /// In snapshots, mask what this JSONPath selects
    #[arg(long, value_name = "JSONPATH")]
    redact: Vec<String>,
}

impl SnapshotOptions {
    pub(crate) fn recorder(&self) -> Result<Recorder, SettingsError> {
        let recorder = Recorder::default().shape(self.shape);
        let mut paths = self.redact.iter();
        paths.try_fold(recorder, |recorder, path| recorder.redact(path))
    }
}
