//! `--token-command`: a bearer token from the output of a command.

use std::{path::PathBuf, time::Duration};

use super::process::{Process, shell};
use crate::{TokenSource, report::Trouble};

/// No header could carry more.
const MOST_OUTPUT: u64 = 64 << 10;
/// A cloud CLI may take some seconds to start, however short `--timeout` is.
const SHORTEST_TIME_LIMIT: Duration = Duration::from_secs(30);

/// No message repeats the command or what it prints as its token.
#[derive(Clone)]
pub(super) struct TokenCommand {
    pub flag: String,
    pub line: String,
    pub folder: PathBuf,
    pub timeout: Duration,
}

impl TokenCommand {
    pub(super) fn into_source(self) -> TokenSource {
        TokenSource::function(move || self.clone().run())
    }

    async fn run(self) -> Result<String, Trouble> {
        let failed = |problem: String| {
            let fix = "run it yourself: it has to print the token and nothing else, with no prompt";
            Trouble::new(format!("the {} {problem}", self.flag), fix)
        };
        let mut command = shell(&self.line);
        command.current_dir(&self.folder);
        let limit = self.timeout.max(SHORTEST_TIME_LIMIT);
        let output = tokio::time::timeout(limit, Process::output(command, MOST_OUTPUT))
            .await
            .map_err(|_| {
                failed(format!(
                    "did not end in {}",
                    humantime::format_duration(limit)
                ))
            })?
            .map_err(|error| failed(format!("could not be run: {error}")))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let printed = printed.trim_start_matches('\u{feff}').trim();
        let token = printed.trim_start_matches("Bearer ");
        if !output.status.success() {
            let mut said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            if !token.is_empty() {
                said = said.replace(token, crate::report::secrets::MASK);
            }
            return Err(failed(format!("failed ({}): {said}", output.status)));
        }
        match token.split_whitespace().count() {
            0 => Err(failed("printed no token".to_owned())),
            1 => Ok(token.to_owned()),
            _ => Err(failed("printed more than a token".to_owned())),
        }
    }
}
