//! The main command: judge an agent.

use std::{process::ExitCode, sync::Arc};

use clap::{ArgMatches, FromArgMatches};
use tokio_util::sync::CancellationToken;

use super::{
    Failure,
    agent::{Work, with_agent},
    config::Config,
    dry_run,
    fixture::FixtureOptions,
    options::{self, ReportOptions, SelectionOptions, Target},
    output,
    progress::Progress,
    publisher::Publisher,
    rerun::{self, Rerun},
};
use crate::{
    Run, Suite,
    report::{Commands, Outcome, Policy, Report, ScenarioResult},
};

#[derive(clap::Args)]
#[command(mut_args(super::options::from_environment))]
pub(super) struct Args {
    /// Say what would run and how many messages it would take, and send none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    reporting: ReportOptions,
    #[command(flatten)]
    fixture: FixtureOptions,
}

pub(super) async fn run(given: &ArgMatches) -> Result<ExitCode, Failure> {
    let flags = Args::from_arg_matches(given)?;
    let config = match flags.target.config.as_deref() {
        // A file that merely lies here describes some other agent than the built-in one.
        None if flags.fixture.fixture => Config::default(),
        named => Config::find(named)?,
    };
    // The file's `require` is about its own selection, which a rerun of one check replaces.
    let ignored = if flags.selection.only.is_empty() {
        &[][..]
    } else {
        &["require"]
    };
    let merged = config.merge::<Args>(given, ignored)?;
    let mut args = Args::from_arg_matches(&merged)?;
    config.complete(&mut args.target, given);
    let suite = Arc::new(args.selection.extend(Suite::builtin())?);
    let profile = args.selection.profile;
    let (fixture, mut settings) = args.fixture.settings(&mut args.target, profile).await?;
    args.selection.apply(&mut settings);
    settings.trace = args.reporting.trace;

    let named_files = options::named_files::<Args>(&merged);
    let mut publisher = Publisher::new(args.reporting, &suite, &settings, &named_files)?;
    let rerun = Rerun::new::<Args>(given, &settings);
    // The built-in agent is gone by the time that anyone could call it.
    let is_callable = fixture.is_none() && !settings.is_card_alone();
    publisher.commands = Commands {
        one_check: Some(rerun.one_check()),
        update_baseline: Some(rerun.update_baseline(publisher.policy.baseline.is_some())),
        curl: is_callable.then(|| rerun::curl(&args.target.credentials, &settings)),
    };

    let work = async |run: &Run, stop: &CancellationToken| {
        if args.dry_run {
            output::trace(&run.discovery());
            output::print(&dry_run::describe(run));
        }
        run.check_budget()?;
        Ok(if args.dry_run {
            None
        } else {
            Some(judge(run, stop, &publisher.policy).await)
        })
    };
    match with_agent(&args.target, suite, settings, work).await? {
        Work::Done { outcome: None, .. } => Ok(ExitCode::SUCCESS),
        Work::Done {
            outcome: Some(mut report),
            exit_note,
        } => {
            report.notes.extend(exit_note);
            publisher.publish(report)
        }
        Work::NotBegun(report) => publisher.publish(*report),
    }
}

async fn judge(run: &Run, stop: &CancellationToken, policy: &Policy) -> Report {
    let progress = Progress::new(run.cases.len(), "checks");
    let on_result = |result: &ScenarioResult| progress.advance(result.outcome == Outcome::Failed);
    run.execute_until(stop, policy, on_result).await
}
