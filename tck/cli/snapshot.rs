//! `snapshot`: record an agent's wire output, or compare it with the last recording.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anstyle::AnsiColor;
use clap::builder::FalseyValueParser;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Failure,
    config::Config,
    launch::Launch,
    options::{AgentOptions, CredentialOptions, Layered, SelectionOptions, value::many},
    output::{self, BOLD, DIM},
    progress::Progress,
    signals::Stop,
};
use crate::{
    Settings, Suite, files,
    report::{Trouble, Verdict, counted, printable},
    snapshot::{Change, Comparison, Folder, Recorder, Recording},
};

/// So much of a diff is shown for a file, and for so many files.
const DIFF_LINES: usize = 24;
const DIFF_WIDTH: usize = 200;
const DIFFS: usize = 4;

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 same or written, 1 changed, 2 bad usage or file, 3 not all could be compared."
)]
pub(super) struct Args {
    /// Read options from this file [default: a2a-tck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The folder of the snapshots
    #[arg(long, value_name = "DIR", default_value = "snapshots")]
    dir: PathBuf,
    /// Write the snapshots, in place of comparing with them
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    options: SnapshotOptions,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
    #[command(flatten)]
    selection: SelectionOptions,
}

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[command(about = None, long_about = None)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct SnapshotOptions {
    /// In snapshots, keep structure and protocol values and drop content, as a model needs
    #[arg(long, value_parser = FalseyValueParser::new())]
    shape: bool,
    /// In snapshots, mask what this JSONPath selects
    #[arg(long, value_name = "JSONPATH")]
    #[serde(deserialize_with = "many")]
    redact: Vec<String>,
}

impl Layered for SnapshotOptions {
    fn fill_from(&mut self, file: Self, _: &Path) -> Result<(), String> {
        self.shape |= file.shape;
        self.redact.extend(file.redact);
        Ok(())
    }
}

impl Args {
    fn set_up(&mut self) -> Result<(Suite, Settings, Recorder), Failure> {
        // What the file chooses is for judging. Here only the command line chooses.
        let only = self.selection.only.clone();
        let wants_own = only.is_empty() && !self.selection.scenarios.is_empty();
        if let Some(config) = Config::find(self.config.as_deref())? {
            config.fill(&mut self.agent)?;
            config.fill(&mut self.credentials)?;
            config.fill(&mut self.selection)?;
            config.fill(&mut self.options)?;
        }
        let mut suite = self.selection.suite()?;
        self.selection.only = if wants_own {
            own_scenarios(&suite)
        } else {
            only
        };
        let mut settings = self.agent.settings(&self.credentials)?;
        self.selection.apply(&mut settings);
        Recorder::set_up(&mut suite, &mut settings)?;
        let recorder = Recorder::default().shape(self.options.shape);
        let mut redactions = self.options.redact.iter();
        let recorder = redactions.try_fold(recorder, |it, path| it.redact(path))?;
        Ok((suite, settings, recorder))
    }
}

fn own_scenarios(suite: &Suite) -> Vec<String> {
    let ids = |suite: &Suite| Vec::from_iter(suite.scenarios().iter().map(|it| it.id.clone()));
    let built_in: HashSet<_> = ids(&Suite::builtin()).into_iter().collect();
    let mut own = ids(suite);
    own.retain(|id| !built_in.contains(id));
    own
}

pub(super) async fn run(mut args: Args) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals()?;
    let (suite, settings, recorder) = args.set_up()?;
    let folder = Folder::open(&args.dir)?;
    if args.update {
        files::check_writable(&args.dir.join(".probe"))?;
    } else if folder.is_empty() {
        return Ok(no_verdict(&[Trouble {
            message: format!("{} holds no snapshot", args.dir.display()),
            fix: "record some with --update".to_owned(),
        }]));
    }
    let mut launch = Launch::begin(&args.agent, &settings).await?;
    let recorded = record(&recorder, suite, &mut launch, &stop);
    let recorded = stop.forced.run_until_cancelled(recorded).await;
    stop.forced.run_until_cancelled(launch.end()).await;
    let recording = match recorded.unwrap_or(Ok(Err(None)))? {
        Ok(recording) => recording,
        Err(problem) => return Ok(no_verdict(problem.as_slice())),
    };
    if !args.update {
        return Ok(show(&folder.compare(&recording), recording.troubles()));
    }
    let Some(comparisons) = folder.update(&recording)? else {
        return Ok(no_verdict(recording.troubles()));
    };
    output::print(&format!(
        "{BOLD}WRITTEN{BOLD:#} {} in {}\n",
        tally(
            &comparisons,
            ["unchanged", "updated", "deleted", "new", "updated"]
        ),
        printable(&args.dir.to_string_lossy())
    ));
    Ok(ExitCode::SUCCESS)
}

/// The recording, or else the problem, which an interrupted start does not have.
async fn record(
    recorder: &Recorder,
    suite: Suite,
    launch: &mut Launch,
    stop: &Stop,
) -> Result<Result<Recording, Option<Trouble>>, Failure> {
    let run = match launch.prepare(Arc::new(suite), stop).await? {
        Ok(run) => run,
        Err(report) => return Ok(Err(report.problem)),
    };
    run.check_budget()?;
    let progress = Progress::counting(run.cases().count(), "scenarios");
    let on_case = || progress.advance(false);
    let recording = recorder.record_run(&run, &stop.asked, on_case).await;
    drop(progress);
    launch.obituary().await.inspect(|it| output::status(it));
    Ok(Ok(recording))
}

fn no_verdict(troubles: &[Trouble]) -> ExitCode {
    const SHOWN: usize = 6;
    for Trouble { message, fix } in troubles.iter().take(SHOWN) {
        output::error(&format!(
            "{}\n  fix: {}",
            printable(message),
            printable(fix)
        ));
    }
    output::print(&format!(
        "{BOLD}NO VERDICT{BOLD:#} nothing was written or deleted\n"
    ));
    Verdict::NoVerdict.exit_code().into()
}

fn show(comparisons: &[Comparison], troubles: &[Trouble]) -> ExitCode {
    let (mut diffs, mut verdicts) = (0, Vec::new());
    for Comparison { path, change } in comparisons {
        let (label, detail, verdict) = match change {
            Change::Same => continue,
            Change::Changed(diff) => {
                diffs += 1;
                let shown = (diffs <= DIFFS).then(|| short_diff(diff));
                ("CHANGED", shown.unwrap_or_default(), Verdict::Failed)
            }
            Change::Gone => {
                let why = "  the agent no longer offers this binding, or what the scenario needs\n";
                ("GONE", why.to_owned(), Verdict::Failed)
            }
            Change::Unrecorded => ("MISSING", String::new(), Verdict::NoVerdict),
            Change::Outdated(why) => (
                "OUTDATED",
                format!("  {}\n", printable(why)),
                Verdict::NoVerdict,
            ),
        };
        let path = path.to_string_lossy();
        output::print(&format!(
            "{BOLD}{label}{BOLD:#} {}\n{detail}",
            printable(&path)
        ));
        verdicts.push(verdict);
    }
    if !troubles.is_empty() {
        return no_verdict(troubles);
    }
    let (label, advice, verdict) = if verdicts.contains(&Verdict::Failed) {
        (
            "CHANGED",
            "; if that is meant, run again with --update",
            Verdict::Failed,
        )
    } else if verdicts.is_empty() {
        ("SAME", "", Verdict::Passed)
    } else {
        (
            "NO VERDICT",
            "; record them with --update",
            Verdict::NoVerdict,
        )
    };
    let tally = tally(
        comparisons,
        ["same", "changed", "gone", "missing", "outdated"],
    );
    output::print(&format!("{BOLD}{label}{BOLD:#} {tally}{advice}\n"));
    verdict.exit_code().into()
}

fn short_diff(diff: &str) -> String {
    let mut shown = String::new();
    for line in diff.lines().take(DIFF_LINES) {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => DIM,
        };
        let start = &line[..line.floor_char_boundary(DIFF_WIDTH)];
        let cut = if start.len() < line.len() { "…" } else { "" };
        shown += &format!("  {style}{}{cut}{style:#}\n", printable(start));
    }
    match diff.lines().skip(DIFF_LINES).count() {
        0 => shown,
        more => shown + &format!("  … and {}\n", counted(more, "more line")),
    }
}

/// How many files there are, and how many of each kind of change, under these words.
fn tally(comparisons: &[Comparison], words: [&str; 5]) -> String {
    let [same, changed, gone, unrecorded, outdated] = words;
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    for comparison in comparisons {
        let word = match comparison.change {
            Change::Same => same,
            Change::Changed(_) => changed,
            Change::Gone => gone,
            Change::Unrecorded => unrecorded,
            Change::Outdated(_) => outdated,
        };
        *counts.entry(word).or_default() += 1;
    }
    let counts: Vec<_> = counts
        .iter()
        .map(|(word, count)| format!("{count} {word}"))
        .collect();
    format!(
        "{}: {}",
        counted(comparisons.len(), "snapshot"),
        counts.join(", ")
    )
}
