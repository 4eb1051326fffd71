//! The client that `client` and `proxy` run, and the options that choose what is judged of it.

use std::{
    ffi::OsString,
    io::{self, Write},
    time::Duration,
};

use tokio::time::timeout;

use super::{
    options::value::Parse,
    process::{self, Process},
    signals::Stop,
};
use crate::{
    Binding, Settings,
    report::{Report, Trouble},
};

#[derive(clap::Args)]
pub(super) struct ClientCommand {
    /// The client, which finds the agent in $A2A_URL. Its output goes to standard error
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Stop the command after this long, and give no verdict
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = Duration::parse)]
    timeout: Duration,
    /// Judge only the calls on these of jsonrpc, rest and grpc
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = Binding::parse)]
    binding: Vec<Binding>,
    /// Apply only these checks, rules or levels; `*` matches anything
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave these out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip: Vec<String>,
}

/// How the command ended.
pub(super) enum Ending {
    Succeeded,
    Failed(Trouble),
    Interrupted,
}

impl ClientCommand {
    pub(super) fn is_given(&self) -> bool {
        !self.command.is_empty()
    }

    pub(super) fn select_in(&self, settings: &mut Settings) {
        settings.only.clone_from(&self.only);
        settings.skip.clone_from(&self.skip);
        settings.bindings.clone_from(&self.binding);
    }

    /// The arguments are left out, since they may hold a credential. So may a first word with a
    /// space or a `=`, which is a whole command line or a variable.
    pub(super) fn program_name(&self) -> String {
        let word = self.command[0].to_string_lossy();
        match word.split_once([' ', '=']) {
            Some((start, _)) => format!("{start}…"),
            None => word.into_owned(),
        }
    }

    /// Runs the command with these variables. The error is that it could not be started.
    pub(super) async fn run(
        &self,
        variables: &[(&str, &str)],
        stop: &Stop,
    ) -> Result<Ending, Trouble> {
        let mut command = process::program(&self.command[0]);
        command.args(&self.command[1..]);
        command.envs(variables.iter().copied());
        // Standard output is kept for the report.
        let spawned = Process::spawn(command, |output| drop(io::stderr().write_all(output)));
        let mut process = spawned.map_err(|error| {
            Trouble::new(
                format!("cannot run `{}`: {error}", self.program_name()),
                "give the program and each argument as separate words, since no shell is used",
            )
        })?;
        let ending = stop.asked.run_until_cancelled(self.wait(&mut process));
        let ending = ending.await.unwrap_or(Ending::Interrupted);
        stop.forced.run_until_cancelled(process.stop()).await;
        Ok(ending)
    }

    async fn wait(&self, process: &mut Process) -> Ending {
        let how = match timeout(self.timeout, process.wait()).await {
            Ok(Ok(status)) if status.success() => return Ending::Succeeded,
            Ok(ended) => ended.map_or_else(|error| error.to_string(), |status| status.to_string()),
            Err(_) => {
                let limit = humantime::format_duration(self.timeout);
                return Ending::Failed(Trouble::new(
                    format!("the command was still running after {limit}"),
                    "See with --trace which call it waits on or, if it is only slow, raise --timeout.",
                ));
            }
        };
        Ending::Failed(Trouble::new(
            format!("the command failed ({how})"),
            "Read its output, which went to standard error. --trace shows each call that it made.",
        ))
    }
}

impl Ending {
    pub(super) fn failure(&self) -> Option<Trouble> {
        match self {
            Self::Failed(trouble) => Some(trouble.clone()),
            Self::Succeeded | Self::Interrupted => None,
        }
    }

    /// An interruption explains whatever else is missing from a report.
    pub(super) fn note_in(&self, report: &mut Report) {
        if matches!(self, Self::Interrupted) {
            (report.interrupted, report.problem) = (true, None);
        }
    }
}
