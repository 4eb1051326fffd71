//! `snapshot`: record an agent's wire output, or compare it with the last recording.

use std::{collections::HashSet, path::PathBuf, process::ExitCode, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{
    Failure, changes,
    options::{SelectionOptions, SnapshotOptions, Target},
    output,
    progress::Progress,
    visit::{Visit, visit},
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
    #[command(flatten)]
    options: SnapshotOptions,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    selection: SelectionOptions,
}

impl Args {
    fn set_up(&mut self) -> Result<(Suite, Settings), Failure> {
        // What the file chooses is for judging. Here only the command line chooses.
        let only = self.selection.only.clone();
        let wants_own = only.is_empty() && !self.selection.scenarios.is_empty();
        let config = self.target.read_config()?;
        config.fill(&mut self.selection)?;
        config.fill(&mut self.options)?;

        let built_in = Suite::builtin();
        let known: HashSet<_> = ids(&built_in).collect();
        let mut suite = self.selection.extend(built_in)?;
        self.selection.only = match wants_own {
            true => ids(&suite).filter(|id| !known.contains(id)).collect(),
            false => only,
        };
        let mut settings = self.target.settings()?;
        self.selection.apply(&mut settings);
        Recorder::set_up(&mut suite, &mut settings)?;
        Ok((suite, settings))
    }
}

fn ids(suite: &Suite) -> impl Iterator<Item = String> {
    suite.scenarios().iter().map(|it| it.id.clone())
}

pub(super) async fn run(mut args: Args) -> Result<ExitCode, Failure> {
    let (suite, settings) = args.set_up()?;
    let recorder = args.options.recorder()?;
    let folder = Folder::open(&args.dir)?;
    if args.update {
        files::check_writable(&args.dir.join(".probe"))?;
    } else if folder.is_empty() {
        let problem = format!("{} holds no snapshot", args.dir.display());
        let trouble = Trouble::new(problem, "record some with --update");
        return Ok(changes::no_verdict(&[trouble]));
    }
    let work = async |run: &Run, stop: &CancellationToken| record(&recorder, run, stop).await;
    let recording = match visit(&args.target.agent, Arc::new(suite), settings, work).await? {
        Visit::Made { outcome, obituary } => {
            obituary.inspect(|note| output::status(note));
            outcome
        }
        Visit::Prevented(report) => {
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
    let progress = Progress::new(run.cases().count(), "scenarios");
    let on_case = || progress.advance(false);
    Ok(recorder.record_run(run, stop, on_case).await)
}
