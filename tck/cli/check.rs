//! The main command: judge an agent.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use clap::{ArgMatches, CommandFactory};

use super::{
    Cli, Failure,
    conclusion::Conclusion,
    config::Config,
    dry_run,
    fixture::FixtureOptions,
    launch::Launch,
    options::{AgentOptions, CredentialOptions, ReportOptions, SelectionOptions},
    output,
    progress::Progress,
    rerun::{self, Rerun},
    signals::Stop,
};
use crate::{Suite, report::Report};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Read options from this file [default: a2a-tck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Say what would run and how many messages it would take, and send none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    reporting: ReportOptions,
    #[command(flatten)]
    fixture: FixtureOptions,
}

impl Args {
    fn read_config(&mut self) -> Result<(), Failure> {
        // A file that merely lies here describes some other agent than the built-in one.
        if self.fixture.fixture && self.config.is_none() {
            return Ok(());
        }
        if let Some(config) = Config::find(self.config.as_deref())? {
            // The file's `require` is about its own selection, which a rerun of one check replaces.
            let drops_require =
                !self.selection.only.is_empty() && self.reporting.require.is_empty();
            config.fill(&mut self.agent)?;
            config.fill(&mut self.credentials)?;
            config.fill(&mut self.selection)?;
            config.fill(&mut self.reporting)?;
            if drops_require {
                self.reporting.require.clear();
            }
        }
        Ok(())
    }
}

pub(super) async fn run(mut args: Args, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals()?;
    args.read_config()?;
    let suite = Arc::new(args.selection.suite()?);
    let (fixture, mut settings) = args
        .fixture
        .settings(&mut args.agent, &args.credentials, args.selection.profile)
        .await?;
    args.selection.apply(&mut settings);
    settings.trace = args.reporting.trace;

    let mut conclusion = Conclusion::new(args.reporting, &suite, &settings)?;
    let rerun = Rerun::new("a2a-tck", &Cli::command(), matches, &args.credentials);
    conclusion.policy.command = Some(rerun.one_check());
    conclusion.policy.update_command = Some(rerun.update_baseline());
    // The built-in agent is gone by the time that anyone could call it.
    conclusion.policy.curl = fixture.is_none().then(|| rerun::curl(&args.credentials));

    let mut launch = Launch::begin(&args.agent, &settings).await?;
    let judged = judge(suite, &mut launch, args.dry_run, &stop);
    let report = stop.forced.run_until_cancelled(judged).await;
    stop.forced.run_until_cancelled(launch.end()).await;
    match report.unwrap_or_else(|| Ok(Some(Report::not_begun(&settings.target))))? {
        Some(report) => conclusion.publish(report),
        None => Ok(ExitCode::SUCCESS),
    }
}

/// A dry run that found an agent has no report.
async fn judge(
    suite: Arc<Suite>,
    launch: &mut Launch,
    is_dry: bool,
    stop: &Stop,
) -> Result<Option<Report>, Failure> {
    let run = match launch.prepare(suite, stop).await? {
        Ok(run) => run,
        Err(report) => return Ok(Some(*report)),
    };
    if is_dry {
        output::print(&dry_run::describe(&run));
        run.check_budget()?;
        return Ok(None);
    }
    run.check_budget()?;
    let progress = Progress::new(run.cases().count());
    let mut report = run
        .execute(stop.asked.clone(), |result| progress.record(result))
        .await;
    drop(progress);
    report.notes.extend(launch.obituary().await);
    Ok(Some(report))
}
