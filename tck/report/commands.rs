//! The command lines that a report gives its reader.

use super::{Evidence, ScenarioResult, curl::Curl, shell::ShellWord};
use crate::Binding;

/// How to repeat this run. The default gives no command.
#[derive(Debug, Clone, Default)]
pub(crate) struct Commands {
    /// The command line to which `--only`, `--binding` and `--protocol` can be added.
    pub one_check: Option<String>,
    /// The command line that makes the baseline, or brings it up to date.
    pub update_baseline: Option<String>,
    /// Unset, findings come with no curl lines.
    pub curl: Option<Curl>,
}

impl Commands {
    /// The command that runs one check alone.
    pub(super) fn rerun(&self, result: &ScenarioResult) -> Option<String> {
        let (command, scenario) = (self.one_check.as_ref()?, ShellWord::new(&result.scenario));
        let binding = match result.binding {
            Binding::Card => String::new(),
            binding => format!(" --binding {binding}"),
        };
        let version = result.protocol_version;
        Some(format!(
            "{command} --only {scenario}{binding} --protocol {version}"
        ))
    }

    /// Shell lines that repeat the last of these exchanges.
    pub(super) fn curl_lines(&self, exchanges: &[Evidence]) -> Vec<String> {
        self.curl
            .as_ref()
            .and_then(|curl| curl.lines(exchanges))
            .unwrap_or_default()
    }
}
