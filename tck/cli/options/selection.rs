//! Which checks run.

use std::path::PathBuf;

use super::value::Parse;
use crate::{Profile, Settings, Suite, SuiteError};

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct SelectionOptions {
    /// Run only these scenarios, areas, rules or levels; `*` matches anything
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leave these out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub skip: Vec<String>,
    /// Also run the checks of `production`, which go beyond the specification
    #[arg(long, value_name = "NAME", value_parser = Profile::parse)]
    pub profile: Option<Profile>,
    /// Add your own scenarios and rules from this folder or file
    #[arg(long, value_name = "PATH")]
    pub scenarios: Vec<PathBuf>,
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
