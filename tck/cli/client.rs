//! `a2a-tck client`: judge a client by what it sends to the fixture.

use std::{
    ffi::OsString,
    io::{self, Write},
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use a2a_tck_fixture::Fixture;
use tokio::time::{sleep, timeout};

use super::{
    Failure,
    conclusion::Conclusion,
    options::{ReportOptions, value::Parse},
    process::{POLL_GAP, Process},
    serve::Mock,
    signals::Stop,
};
use crate::{Binding, Settings, client::ClientRun, report::Trouble};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The client, which finds the fixture in $A2A_URL. Its output goes to standard error
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Stop the command after this long, and give no verdict
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = <Duration as Parse>::parse)]
    timeout: Duration,
    /// Judge only the calls on these of jsonrpc, rest and grpc
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = <Binding as Parse>::parse)]
    binding: Vec<Binding>,
    /// Apply only these checks, rules or levels; `*` matches anything
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave these out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip: Vec<String>,
    #[command(flatten)]
    mock: Mock,
    #[command(flatten)]
    reporting: ReportOptions,
}

pub(super) async fn run(args: Args) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals()?;
    let fixture = args.mock.builder()?.start().await?;
    let mut settings = Settings::new(fixture.url().parse()?);
    (settings.only, settings.skip, settings.bindings) = (args.only, args.skip, args.binding);
    settings.trace = args.reporting.trace;
    let checks = ClientRun::new(settings.clone())?;
    let mut conclusion = Conclusion::new(args.reporting, checks.suite(), &settings)?;
    // The requests are the client's, and the fixture is gone by the time that anyone reads them.
    conclusion.policy.curl = None;

    let began = Instant::now();
    let program = args.command[0].to_string_lossy();
    let mut process = spawn(&args.command, &fixture)
        .map_err(|error| format!("cannot run `{program}`: {error}\n  fix: give the program and each argument as separate words, since no shell is used"))?;
    let failure = stop
        .asked
        .run_until_cancelled(failure(&mut process, args.timeout))
        .await;
    stop.forced.run_until_cancelled(process.stop()).await;
    drop(process);

    let mut report = checks.judge(&fixture).await;
    // The arguments are left out, since they may hold a credential.
    report.target = format!("the client `{program}`");
    report.duration_ms = began.elapsed().as_millis() as u64;
    report.interrupted = failure.is_none();
    report.problem = failure.and_then(|failure| failure.or(report.problem.take()));
    conclusion.publish(report)
}

fn spawn(words: &[OsString], fixture: &Fixture) -> io::Result<Process> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command.env("A2A_URL", fixture.url());
    command.env("A2A_CARD_URL", fixture.urls().card);
    command.env("A2A_CONTROL_URL", fixture.control_url());
    // Standard output is kept for the report.
    Process::spawn(command, |output| drop(io::stderr().write_all(output)))
}

/// Waits for the command, and says what was wrong with its end.
async fn failure(process: &mut Process, limit: Duration) -> Option<Trouble> {
    let ended = timeout(limit, async {
        loop {
            match process.ended() {
                Some(status) => break status,
                None => sleep(POLL_GAP / 5).await,
            }
        }
    });
    let (message, fix) = match ended.await {
        Ok(status) if status.success() => return None,
        Ok(status) => (
            format!("the command failed ({status})"),
            "Read its output, which went to standard error. --trace shows each call that it made.",
        ),
        Err(_) => (
            format!(
                "the command was still running after {}",
                humantime::format_duration(limit)
            ),
            "See with --trace which call it waits on or, if it is only slow, raise --timeout.",
        ),
    };
    Some(Trouble {
        message,
        fix: fix.to_owned(),
    })
}
