//! The end of a run: the baseline, the reports and the exit code.

use std::{
    collections::BTreeSet,
    env,
    fs::OpenOptions,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use super::{Failure, options::ReportOptions, output};
use crate::{
    Baseline, FileError, Settings, Suite, files,
    report::{
        Commands, Format, Layout, NextStep, Policy, Report, Review, Timeline, Trouble, github,
        terminal,
    },
};

/// Writes and shows a report once there is one.
pub(super) struct Publisher {
    pub policy: Policy,
    pub commands: Commands,
    pub timelines: Vec<Timeline>,
    options: ReportOptions,
}

impl Publisher {
    /// Finds every mistake in the options now, before a message is paid for. `named_files` are
    /// those that the command's options name, each with its option.
    pub(super) fn new(
        options: ReportOptions,
        suite: &Suite,
        settings: &Settings,
        named_files: &[(String, PathBuf)],
    ) -> Result<Self, Failure> {
        let mut policy = Policy::new(suite, settings, &options.require)?;
        policy.strict = options.strict;
        policy.baseline = baseline(&options)?;
        policy.updates_baseline = options.baseline_to_write().is_some();
        let mut taken = BTreeSet::new();
        for path in options.files().map(|file| file.path.as_deref()) {
            path.map_or(Ok(()), |path| {
                check_destination(path, "report", named_files)
            })?;
            if !taken.insert(path.map(files::resolve)) {
                let name = path.map_or("standard output".into(), Path::to_string_lossy);
                let fix = "give each report a path of its own";
                return Err(Trouble::new(format!("{name} is named twice"), fix).into());
            }
        }
        if let Some(path) = options.baseline_to_write() {
            check_destination(path, "baseline", named_files)?;
        }
        Ok(Self {
            policy,
            commands: Commands::default(),
            timelines: Vec::new(),
            options,
        })
    }

    /// Writes everything that was asked for, even if some of it fails.
    pub(super) fn publish(mut self, report: Report) -> Result<ExitCode, Failure> {
        let mut failures = Vec::new();
        let update = self
            .options
            .baseline_to_write()
            .map(|path| self.policy.update_baseline(path, &report));
        let mut review = Review::new(&report, &self.policy, &self.commands);
        review.timelines = &self.timelines;
        match update {
            Some(Ok(text)) => {
                review.next_step = Some(NextStep {
                    text,
                    command: None,
                })
            }
            Some(Err(error)) => failures.push(error),
            None => {}
        }
        for file in self.options.files() {
            let text = file.format.render(&review);
            match &file.path {
                Some(path) => failures.extend(files::write_atomically(path, &text).err()),
                None => output::print(&text),
            }
        }
        // What people read makes way for a report on standard output.
        let is_output_taken = self.options.files().any(|file| file.path.is_none());
        let show = if is_output_taken {
            output::eprint
        } else {
            output::print
        };
        if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            show(&github::annotations(&review));
            failures.extend(add_job_summary(&review).err());
        }
        let layout = Layout {
            width: output::width(),
            verbose: self.options.verbose,
            trace: self.options.trace,
        };
        show(&terminal::render(&review, layout));
        if !failures.is_empty() {
            let lines: Vec<_> = failures.iter().map(FileError::to_string).collect();
            return Err(lines.join("\n").into());
        }
        Ok(review.verdict.exit_code().into())
    }
}

fn baseline(options: &ReportOptions) -> Result<Option<Baseline>, Failure> {
    match (&options.baseline, options.update_baseline) {
        (None, false) => Ok(None),
        (None, true) => Err("--update-baseline needs --baseline FILE".into()),
        (Some(path), true) => Ok(Some(Baseline::read_or_default(path)?)),
        (Some(path), false) if path.exists() => Ok(Some(Baseline::read(path)?)),
        (Some(path), false) => {
            let problem = format!("the baseline {} does not exist", path.display());
            Err(Trouble::new(problem, "make it with --update-baseline").into())
        }
    }
}

/// Refuses a path for `option` that cannot be written, or that another option reads.
pub(super) fn check_destination(
    path: &Path,
    option: &str,
    named_files: &[(String, PathBuf)],
) -> Result<(), Failure> {
    files::check_writable(path)?;
    let destination = files::resolve(path);
    let is_yaml = |extension: &std::ffi::OsStr| {
        ["yaml", "yml"]
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it))
    };
    for (other, input) in named_files.iter().filter(|(other, _)| other != option) {
        let input = files::resolve(input);
        // Of a folder, only the YAML files are read.
        let is_inside = destination.starts_with(&input) && path.extension().is_some_and(is_yaml);
        if destination == input || is_inside {
            let problem = format!(
                "{} is named twice: --{option} would overwrite what --{other} reads",
                path.display()
            );
            return Err(Trouble::new(problem, format!("give --{option} a path of its own")).into());
        }
    }
    Ok(())
}

/// The step's summary is shared with other commands, so it is added to.
fn add_job_summary(review: &Review) -> Result<(), FileError> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let text = Format::Markdown.render(review) + "\n";
    let file = OpenOptions::new().append(true).create(true).open(&path);
    match file.and_then(|mut file| file.write_all(text.as_bytes())) {
        // A container inherits the variable, and not the runner's folder.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            output::status("there is no job summary here to add to");
            Ok(())
        }
        written => written.map_err(|error| files::cannot_write(Path::new(&path), error)),
    }
}
