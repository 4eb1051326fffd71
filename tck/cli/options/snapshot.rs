//! What a snapshot leaves out.

use std::path::Path;

use clap::builder::FalseyValueParser;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Layered, value::many};
use crate::{SettingsError, snapshot::Recorder};

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct SnapshotOptions {
    /// In snapshots, keep structure and protocol values and drop content, as a model needs
    #[arg(long, value_parser = FalseyValueParser::new())]
    shape: bool,
    /// In snapshots, mask what this JSONPath selects
    #[arg(long, value_name = "JSONPATH")]
    #[serde(deserialize_with = "many")]
    redact: Vec<String>,
}

impl Layered for SnapshotOptions {
    fn fill_from(&mut self, file: Self, _: &Path) -> Result<(), String> {
        self.shape |= file.shape;
        // A flag must not uncover what the file masks.
        self.redact.extend(file.redact);
        Ok(())
    }
}

impl SnapshotOptions {
    pub(crate) fn recorder(&self) -> Result<Recorder, SettingsError> {
        let recorder = Recorder::default().shape(self.shape);
        let mut paths = self.redact.iter();
        paths.try_fold(recorder, |recorder, path| recorder.redact(path))
    }
}
