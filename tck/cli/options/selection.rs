//! Which checks run.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Layered, fill,
    value::{Parse, many, one},
};
use crate::{Profile, Settings, Suite, SuiteError};

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[command(next_help_heading = "Selection")]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct SelectionOptions {
    /// Run only these scenarios, areas, rules or levels; `*` matches anything
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[serde(deserialize_with = "many")]
    pub only: Vec<String>,
    /// Leave these out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[serde(deserialize_with = "many")]
    pub skip: Vec<String>,
    /// Also run the checks of `production`, which go beyond the specification
    #[arg(long, value_name = "NAME", value_parser = Profile::parse)]
    #[serde(deserialize_with = "one")]
    pub profile: Option<Profile>,
    /// Add your own scenarios and rules from this folder or file
    #[arg(long, value_name = "PATH")]
    #[serde(deserialize_with = "many")]
    pub scenarios: Vec<PathBuf>,
}

impl Layered for SelectionOptions {
    fn fill_from(&mut self, mut file: Self, folder: &Path) -> Result<(), String> {
        file.scenarios
            .iter_mut()
            .for_each(|path| *path = folder.join(&path));
        fill!(self from file: only, skip, profile, scenarios);
        Ok(())
    }
}

impl SelectionOptions {
    /// A suite with the user's scenarios added.
    pub(crate) fn extend(&self, mut suite: Suite) -> Result<Suite, SuiteError> {
        for path in &self.scenarios {
            suite.add_path(path)?;
        }
        Ok(suite)
    }

    pub(crate) fn apply(&self, settings: &mut Settings) {
        settings.only.clone_from(&self.only);
        settings.skip.clone_from(&self.skip);
        settings.profile = self.profile;
    }
}
