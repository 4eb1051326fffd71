//! `explore`: judge an agent on generated sequences of calls.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use clap::{ArgMatches, Args as _, Command};
use parking_lot::Mutex;

use super::{
    Failure,
    conclusion::Conclusion,
    config::Config,
    launch::Launch,
    options::{AgentOptions, CredentialOptions, ReportOptions, value::Parse},
    output,
    progress::Progress,
    rerun::{self, Rerun},
    signals::Stop,
};
use crate::{
    Suite,
    explore::{Event, Exploration, Explorer},
    files,
    report::{Policy, Report, ShellWord, counted},
};

#[derive(clap::Args)]
#[command(
    mut_arg("update_baseline", |it| it.hide(true)),
    mut_arg("require", |it| it.hide(true)),
    mut_arg("read_only", |it| it.hide(true)),
    mut_arg("max_messages", |it| it.help("The most messages to send [default: 100, unless the agent follows a test convention]")),
)]
pub(super) struct Args {
    /// Read options from this file [default: a2a-tck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Generate the sequences of an earlier run [default: a random one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most sequences to generate
    #[arg(long, value_name = "N", default_value = "500", value_parser = <NonZeroUsize as Parse>::parse)]
    cases: NonZeroUsize,
    /// The whole time, shrinking included
    #[arg(long, value_name = "TIME", default_value = "30s", aliases = ["budget", "time-budget"], value_parser = <Duration as Parse>::parse)]
    time: Duration,
    /// The folder for the scenarios that show what was found
    #[arg(
        long,
        value_name = "DIR",
        default_value = "a2a-tck-found",
        alias = "dir"
    )]
    out: PathBuf,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
    #[command(flatten)]
    reporting: ReportOptions,
}

impl Args {
    fn read_config(&mut self) -> Result<(), Failure> {
        if let Some(config) = Config::find(self.config.as_deref())? {
            // The file's reports are the suite's, and must not be overwritten.
            let reports = self.reporting.report.clone();
            config.fill(&mut self.agent)?;
            config.fill(&mut self.credentials)?;
            config.fill(&mut self.reporting)?;
            self.reporting.report = reports;
        }
        self.reporting.require.clear();
        if self.reporting.update_baseline {
            let fix = "replay what it found with --scenarios, and update the baseline in that run";
            return Err(format!("explore does not write a baseline\n  fix: {fix}").into());
        }
        if self.agent.read_only {
            return Err("explore has to send messages\n  fix: leave out --read-only".into());
        }
        if self.out.is_file() {
            return Err(format!(
                "{} is a file\n  fix: name a folder with --out",
                self.out.display()
            )
            .into());
        }
        Ok(())
    }

    /// The command that plays the written scenarios on the same agent.
    fn replay_command(&self, matches: &ArgMatches) -> String {
        let shared = CredentialOptions::augment_args(AgentOptions::augment_args(Command::new("")));
        let shared = shared.arg(clap::Arg::new("config").long("config"));
        let rerun = Rerun::new("a2a-tck", &shared, matches, &self.credentials);
        let folder = ShellWord::new(self.out.to_string_lossy());
        format!("{} --scenarios {folder} --only explore", rerun.one_check())
    }
}

pub(super) async fn run(mut args: Args, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals()?;
    args.read_config()?;
    let explorer = Explorer {
        seed: args.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        cases: args.cases.get(),
        time: args.time,
    };
    let (suite, replay) = (Suite::builtin(), args.replay_command(matches));
    let mut settings = args.agent.settings(&args.credentials)?;
    settings.trace = args.reporting.trace;
    let mut conclusion = Conclusion::new(args.reporting, &suite, &settings)?;
    conclusion.policy.curl = Some(rerun::curl(&args.credentials));

    let mut launch = Launch::begin(&args.agent, &settings).await?;
    output::status(&format!("exploring with --seed {}", explorer.seed));
    let explored = explore(explorer, suite, &conclusion.policy, &mut launch, &stop);
    let explored = stop.forced.run_until_cancelled(explored).await;
    stop.forced.run_until_cancelled(launch.end()).await;
    let interrupted = || Ok(empty(Report::not_begun(&settings.target)));
    let mut exploration = explored.unwrap_or_else(interrupted)?;
    // What was found is shown even if it cannot be saved.
    let saved = save(&mut exploration, &args.out, &replay);
    let code = conclusion.publish(exploration.report)?;
    saved.map(|()| code)
}

fn empty(report: Report) -> Exploration {
    Exploration {
        report,
        reproductions: Vec::new(),
    }
}

async fn explore(
    explorer: Explorer,
    suite: Suite,
    policy: &Policy,
    launch: &mut Launch,
    stop: &Stop,
) -> Result<Exploration, Failure> {
    let run = match launch.prepare(Arc::new(suite), stop).await? {
        Ok(run) => run,
        Err(report) => return Ok(empty(*report)),
    };
    let progress = Mutex::new(Some(Progress::counting(explorer.cases, "sequences")));
    let on_event = |event| match event {
        Event::Played { has_failed } => {
            progress.lock().iter().for_each(|it| it.advance(has_failed))
        }
        Event::Shrinking(count) => {
            progress.lock().take();
            if count > 0 {
                output::status(&format!("shrinking {}", counted(count, "failure")));
            }
        }
    };
    let mut exploration = explorer.explore(&run, policy, &stop.asked, on_event).await;
    exploration.report.notes.extend(launch.obituary().await);
    Ok(exploration)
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
