//! `explore`: judge an agent on generated sequences of calls.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use clap::{ArgMatches, FromArgMatches};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    Failure,
    agent::{Work, with_agent},
    config::Config,
    options::{self, ReportOptions, Target, value::Parse},
    output,
    progress::Progress,
    publisher::Publisher,
    rerun::{self, Rerun},
};
use crate::{
    Run, Suite,
    explore::{Event, Exploration, Explorer},
    files,
    report::{Policy, ShellWord, Trouble, counted},
};

const MAX_MESSAGES_HELP: &str =
    "The most messages to send [default: 100, unless the agent follows a test convention]";

#[derive(clap::Args)]
#[command(
    mut_arg("update_baseline", |it| it.hide(true)),
    mut_arg("require", |it| it.hide(true)),
    mut_arg("read_only", |it| it.hide(true)),
    mut_arg("max_messages", |it| it.help(MAX_MESSAGES_HELP)),
)]
#[command(mut_args(super::options::from_environment))]
pub(super) struct Args {
    /// Generate the sequences of an earlier run [default: a random one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most sequences to generate
    #[arg(long, value_name = "N", default_value = "500", value_parser = NonZeroUsize::parse)]
    cases: NonZeroUsize,
    /// The whole time, shrinking included
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = Duration::parse)]
    #[arg(aliases = ["budget", "time-budget"])]
    time: Duration,
    /// The folder for the scenarios that show what was found
    #[arg(long, value_name = "DIR", default_value = "a2a-tck-found")]
    #[arg(alias = "dir")]
    out: PathBuf,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    reporting: ReportOptions,
}

impl Args {
    fn check(&self) -> Result<(), Trouble> {
        if self.reporting.update_baseline {
            let fix = "replay what it found with --scenarios, and update the baseline in that run";
            return Err(Trouble::new("explore does not write a baseline", fix));
        }
        if self.target.agent.read_only {
            let fix = "leave out the `read-only` option";
            return Err(Trouble::new("explore has to send messages", fix));
        }
        if self.out.is_file() {
            let problem = format!("{} is a file", self.out.display());
            return Err(Trouble::new(problem, "name a folder with --out"));
        }
        Ok(())
    }
}

pub(super) async fn run(flags: Args, given: &ArgMatches) -> Result<ExitCode, Failure> {
    let config = Config::find(flags.target.config.as_deref())?;
    // The file's reports and requirements are the suite's.
    let merged = config.merge::<Args>(given, &["report", "require"])?;
    let mut args = Args::from_arg_matches(&merged)?;
    config.complete(&mut args.target, given);
    args.reporting.require.clear();
    args.check()?;
    let explorer = Explorer {
        seed: args.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        cases: args.cases.get(),
        time: args.time,
    };
    let suite = Arc::new(Suite::builtin());
    let mut settings = args.target.agent_settings()?;
    settings.trace = args.reporting.trace;
    let named_files = options::named_files::<Args>(&merged);
    let mut publisher = Publisher::new(args.reporting, &suite, &settings, &named_files)?;
    publisher.commands.curl = Some(rerun::curl(&args.target.credentials, &settings));
    let replay = format!(
        "{} --scenarios {} --only explore",
        Rerun::new::<Target>(given, &settings).one_check(),
        ShellWord::new(args.out.to_string_lossy())
    );

    output::status(&format!("exploring with --seed {}", explorer.seed));
    let work = async |run: &Run, stop: &CancellationToken| {
        Ok(explore(explorer, run, &publisher.policy, stop).await)
    };
    match with_agent(&args.target, suite, settings, work).await? {
        Work::Done {
            mut outcome,
            exit_note,
        } => {
            outcome.report.notes.extend(exit_note);
            // What was found is shown even if it cannot be saved.
            let saved = save(&mut outcome, &args.out, &replay);
            let code = publisher.publish(outcome.report)?;
            saved.map(|()| code)
        }
        Work::NotBegun(report) => publisher.publish(*report),
    }
}

async fn explore(
    explorer: Explorer,
    run: &Run,
    policy: &Policy,
    stop: &CancellationToken,
) -> Exploration {
    let progress = Mutex::new(Some(Progress::new(explorer.cases, "sequences")));
    let on_event = |event| match event {
        Event::SequenceEnded { has_failed } => {
            progress.lock().iter().for_each(|it| it.advance(has_failed))
        }
        Event::Shrinking(count) => {
            progress.lock().take();
            if count > 0 {
                output::status(&format!("shrinking {}", counted(count, "failure")));
            }
        }
    };
    explorer.explore(run, policy, stop, on_event).await
}

fn save(exploration: &mut Exploration, folder: &Path, replay: &str) -> Result<(), Failure> {
    let notes = &mut exploration.report.notes;
    for reproduction in &exploration.reproductions {
        let path = folder.join(format!("{}.yaml", reproduction.name));
        files::write_atomically(&path, &reproduction.yaml)?;
        let calls = counted(reproduction.calls, "call");
        notes.push(format!("wrote {} ({calls})", path.display()));
    }
    if !exploration.reproductions.is_empty() {
        notes.push(format!("replay with: {replay}"));
    }
    Ok(())
}
