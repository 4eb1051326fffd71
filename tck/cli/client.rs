//! `a2a-tck client`: judge a client by what it sends to the fixture.

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
    time::{Duration, Instant},
};

use a2a_tck_fixture::Fixture;
use clap::ArgMatches;
use tokio::time::timeout;

use super::{
    Failure,
    options::{self, ReportOptions, value::Parse},
    process::{self, Process},
    publisher::Publisher,
    serve::AgentOptions,
    signals::Stop,
};
use crate::{Binding, Settings, client::ClientRun, report::Trouble};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The client, which finds the fixture in $A2A_URL. Its output goes to standard error
    #[arg(last = true, required = true, value_name = "COMMAND")]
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
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    reporting: ReportOptions,
}

pub(super) async fn run(args: Args, given: &ArgMatches) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals_or_hang_up()?;
    // Tests delete the agents that they make, and the calls to those are judged too.
    let fixture = args.agent.builder()?.keep_deleted_agents().start().await?;
    let mut settings = Settings::new(fixture.url().parse()?);
    (settings.only, settings.skip, settings.bindings) = (args.only, args.skip, args.binding);
    settings.trace = args.reporting.trace;
    let checks = ClientRun::new(settings.clone())?;
    let publisher = Publisher::new(
        args.reporting,
        checks.suite(),
        &settings,
        &options::named_files::<Args>(given),
    )?;

    let began = Instant::now();
    let program = program_name(&args.command[0]);
    let mut process = spawn(&args.command, &fixture).map_err(|error| {
        Trouble::new(
            format!("cannot run `{program}`: {error}"),
            "give the program and each argument as separate words, since no shell is used",
        )
    })?;
    let ending = ending(&mut process, args.timeout);
    let ending = stop.asked.run_until_cancelled(ending).await;
    stop.forced.run_until_cancelled(process.stop()).await;

    fixture.restore_deleted_agents();
    let is_interrupted = ending.is_none();
    let mut report = checks.judge(&fixture, ending.and_then(Result::err)).await;
    // The arguments are left out, since they may hold a credential.
    report.target = format!("the client `{program}`");
    report.duration_ms = began.elapsed().as_millis() as u64;
    if is_interrupted {
        (report.interrupted, report.problem) = (true, None);
    }
    publisher.publish(report)
}

/// A first word with a space or a `=` is a whole command line or a variable, and may hold a secret.
fn program_name(word: &OsString) -> String {
    let word = word.to_string_lossy();
    match word.split_once([' ', '=']) {
        Some((start, _)) => format!("{start}…"),
        None => word.into_owned(),
    }
}

fn spawn(words: &[OsString], fixture: &Fixture) -> io::Result<Process> {
    let mut command = process::program(&words[0]);
    command.args(&words[1..]);
    command.env("A2A_URL", fixture.url());
    command.env("A2A_CARD_URL", fixture.urls().card);
    command.env("A2A_CONTROL_URL", fixture.control_url());
    // Standard output is kept for the report.
    Process::spawn(command, |output| drop(io::stderr().write_all(output)))
}

/// Waits for the command, and says what was wrong with its end.
async fn ending(process: &mut Process, limit: Duration) -> Result<(), Trouble> {
    let how = match timeout(limit, process.wait()).await {
        Ok(Ok(status)) if status.success() => return Ok(()),
        Ok(ended) => ended.map_or_else(|error| error.to_string(), |status| status.to_string()),
        Err(_) => {
            let limit = humantime::format_duration(limit);
            return Err(Trouble::new(
                format!("the command was still running after {limit}"),
                "See with --trace which call it waits on or, if it is only slow, raise --timeout.",
            ));
        }
    };
    Err(Trouble::new(
        format!("the command failed ({how})"),
        "Read its output, which went to standard error. --trace shows each call that it made.",
    ))
}
