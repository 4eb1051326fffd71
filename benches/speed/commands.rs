//! Each command, on a small job.

use crate::{Bench, Result, agent::Agent, command::Cost, figure::heading};

/// `URL` is a running fixture, and `DIR` a scratch folder.
const COMMANDS: &[&str] = &[
    "--help",
    "list scenarios",
    "list rules",
    "list faults",
    "explain cancel.terminal",
    "--target URL --dry-run",
    "--fixture --only get/unknown-task",
    "--fixture",
    "--target URL",
    "--fixture --trace --report json=DIR/report",
    "--fixture --trace --report junit=DIR/report",
    "--fixture --trace --report markdown=DIR/report",
    "--fixture --trace --report html=DIR/report",
    "snapshot --target URL --dir DIR/snapshots --update",
    "snapshot --target URL --dir DIR/snapshots",
    "explore --target URL --seed 1",
];

pub fn print(bench: &Bench) -> Result<()> {
    heading(&["Command", "Time", "CPU", "Peak memory"]);
    let (agent, folder) = (Agent::fixture(bench, &[])?, tempfile::tempdir()?);
    let folder = folder.path().display().to_string();
    for command in COMMANDS {
        let words = command
            .split(' ')
            .map(|it| it.replace("URL", &agent.url).replace("DIR", &folder));
        let words = Vec::from_iter(words);
        let arguments = Vec::from_iter(words.iter().map(String::as_str));
        Cost::of_kit(bench, &arguments)?.print(&format!("`{command}`"));
    }
    Ok(())
}
