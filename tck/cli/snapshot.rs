//! `snapshot`: record an agent's wire output, or compare it with the last recording.

use std::{collections::HashSet, path::PathBuf, process::ExitCode, sync::Arc};

use clap::{ArgMatches, FromArgMatches, builder::FalseyValueParser};
use tokio_util::sync::CancellationToken;

use super::{
    Failure,
    agent::{Work, with_agent},
    changes,
    config::Config,
    options::{SelectionOptions, SnapshotOptions, Target},
    output,
    progress::Progress,
};
use crate::{
    Run, Settings, Suite, files,
    report::Trouble,
    snapshot::{Folder, Recorder, Recording},
};

const EPILOGUE: &str =
    "Exit codes: 0 same or written, 1 changed, 2 bad usage or file, 3 not all could be compared.";

#[derive(clap::Args)]
#[command(after_help = EPILOGUE)]
#[command(mut_args(super::options::from_environment))]
pub(super) struct Args {
    /// The folder of the snapshots
    #[arg(long, value_name = "DIR", default_value = "snapshots")]
    dir: PathBuf,
    /// Write the snapshots, in place of comparing with them
    #[arg(long)]
    update: bool,
    /// Show every exchange
    #[arg(long, value_parser = FalseyValueParser::new())]
    trace: bool,
    #[command(flatten)]
    options: SnapshotOptions,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    selection: SelectionOptions,
}

impl Args {
    /// With `--scenarios` and no `--only`, the user's own scenarios are recorded.
    fn set_up(&self, records_own: bool) -> Result<(Suite, Settings), Failure> {
        let built_in = Suite::builtin();
        let known: HashSet<_> = ids(&built_in).collect();
        let mut suite = self.selection.extend(built_in)?;
        let mut settings = self.target.agent_settings()?;
        self.selection.apply(&mut settings);
        settings.trace = self.trace;
        if records_own {
            settings.only = ids(&suite).filter(|id| !known.contains(id)).collect();
        }
        Recorder::set_up(&mut suite, &mut settings)?;
        Ok((suite, settings))
    }
}

fn ids(suite: &Suite) -> impl Iterator<Item = String> {
    suite.scenarios().iter().map(|it| it.id.clone())
}

pub(super) async fn run(flags: Args, given: &ArgMatches) -> Result<ExitCode, Failure> {
    let config = Config::find(flags.target.config.as_deref())?;
    // The file's `only` chooses what to judge, and not what to record.
    let mut args = Args::from_arg_matches(&config.merge::<Args>(given, &["only"])?)?;
    config.complete(&mut args.target, given);
    let records_own = flags.selection.only.is_empty() && !flags.selection.scenarios.is_empty();
    let (suite, mut settings) = args.set_up(records_own)?;
    let recorder = args.options.recorder()?;
    let folder = Folder::open(&args.dir)?;
    if args.update {
        files::check_writable(&args.dir.join(".probe"))?;
    } else {
        let mut versions = folder.versions();
        versions.retain(|&version| settings.tests_version(version));
        if versions.is_empty() {
            let of = if settings.protocols.is_empty() {
                ""
            } else {
                " of the chosen protocol version"
            };
            let problem = format!("{} holds no snapshot{of}", args.dir.display());
            let trouble = Trouble::new(problem, "record some with --update");
            return Ok(changes::no_verdict(&[trouble]));
        }
        settings.protocols = versions.into_iter().collect();
    }
    let work = async |run: &Run, stop: &CancellationToken| record(&recorder, run, stop).await;
    let recording = match with_agent(&args.target, Arc::new(suite), settings, work).await? {
        Work::Done { outcome, exit_note } => {
            exit_note.inspect(|note| output::status(note));
            output::trace(&outcome.exchanges);
            outcome
        }
        Work::NotBegun(report) => {
            output::trace(&report.exchanges);
            let trouble = report.problem.unwrap_or_else(Recording::interruption);
            return Ok(changes::no_verdict(&[trouble]));
        }
    };
    if !args.update {
        let comparisons = folder.compare(&recording);
        return Ok(changes::compared(&comparisons, recording.troubles()));
    }
    Ok(match folder.update(&recording)? {
        Some(comparisons) => changes::written(&comparisons, &args.dir),
        None => changes::no_verdict(recording.troubles()),
    })
}

async fn record(
    recorder: &Recorder,
    run: &Run,
    stop: &CancellationToken,
) -> Result<Recording, Failure> {
    run.check_budget()?;
    let progress = Progress::new(run.cases.len(), "scenarios");
    let on_case = || progress.advance(false);
    Ok(recorder.record_run(run, stop, on_case).await)
}
