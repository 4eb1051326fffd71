//! The main command: judge an agent.

use std::{process::ExitCode, sync::Arc};

use clap::ArgMatches;
use tokio_util::sync::CancellationToken;

use super::{
    Failure,
    conclusion::Conclusion,
    dry_run,
    fixture::FixtureOptions,
    options::{ReportOptions, SelectionOptions, Target},
    output,
    progress::Progress,
    rerun::{self, Rerun},
    visit::{Visit, visit},
};
use crate::{
    Run, Suite,
    report::{Outcome, Report, ScenarioResult},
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

impl Args {
    fn read_config(&mut self) -> Result<(), Failure> {
        // A file that merely lies here describes some other agent than the built-in one.
        if self.fixture.fixture && self.target.config.is_none() {
            return Ok(());
        }
        // The file's `require` is about its own selection, which a rerun of one check replaces.
        let drops_require = !self.selection.only.is_empty() && self.reporting.require.is_empty();
        let config = self.target.read_config()?;
        config.fill(&mut self.selection)?;
        config.fill(&mut self.reporting)?;
        if drops_require {
            self.reporting.require.clear();
        }
        Ok(())
    }
}

pub(super) async fn run(mut args: Args, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    args.read_config()?;
    let suite = Arc::new(args.selection.extend(Suite::builtin())?);
    let profile = args.selection.profile;
    let (fixture, mut settings) = args.fixture.settings(&mut args.target, profile).await?;
    args.selection.apply(&mut settings);
    settings.trace = args.reporting.trace;

    let mut conclusion = Conclusion::new(args.reporting, &suite, &settings)?;
    let credentials = &args.target.credentials;
    let rerun = Rerun::new(&super::definition(), matches, credentials);
    conclusion.policy.command = Some(rerun.one_check());
    conclusion.policy.update_command = Some(rerun.update_baseline());
    // The built-in agent is gone by the time that anyone could call it.
    conclusion.policy.curl = fixture
        .is_none()
        .then(|| rerun::curl(credentials, &settings));

    let work = async |run: &Run, stop: &CancellationToken| {
        if args.dry_run {
            output::print(&dry_run::describe(run));
        }
        run.check_budget()?;
        Ok(if args.dry_run {
            None
        } else {
            Some(judge(run, stop).await)
        })
    };
    match visit(&args.target.agent, suite, settings, work).await? {
        Visit::Made { outcome: None, .. } => Ok(ExitCode::SUCCESS),
        Visit::Made {
            outcome: Some(mut report),
            obituary,
        } => {
            report.notes.extend(obituary);
            conclusion.publish(report)
        }
        Visit::Prevented(report) => conclusion.publish(*report),
    }
}

async fn judge(run: &Run, stop: &CancellationToken) -> Report {
    let progress = Progress::new(run.cases().count(), "checks");
    let on_result = |result: &ScenarioResult| progress.advance(result.outcome == Outcome::Failed);
    run.execute_until(stop, on_result).await
}
