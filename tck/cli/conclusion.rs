//! The end of a run: the baseline, the reports and the exit code.

use std::{
    collections::BTreeSet,
    env,
    fs::OpenOptions,
    io::Write,
    path::{self, Path},
    process::ExitCode,
};

use super::{Failure, options::ReportOptions, output};
use crate::{
    Baseline, FileError, Settings, Suite, files,
    report::{Format, Layout, Policy, Report, Review, Trouble},
};

/// What to do with a report once there is one.
pub(super) struct Conclusion {
    pub policy: Policy,
    options: ReportOptions,
}

impl Conclusion {
    /// Finds every mistake in the options now, before a message is paid for.
    pub(super) fn new(
        options: ReportOptions,
        suite: &Suite,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let mut policy = Policy::new(suite, settings, &options.require)?;
        policy.strict = options.strict;
        policy.baseline = baseline(&options)?;
        check_destinations(&options)?;
        Ok(Self { policy, options })
    }

    /// Writes everything that was asked for, even if some of it fails.
    pub(super) fn publish(mut self, mut report: Report) -> Result<ExitCode, Failure> {
        let mut failures = Vec::from_iter(self.update_baseline(&mut report).err());
        let review = Review::new(&report, &self.policy);
        for file in self.options.files() {
            let text = review.render(file.format);
            match &file.path {
                Some(path) => failures.extend(files::write_atomically(path, &text).err()),
                None => output::print(&text),
            }
        }
        self.show(&review);
        if !failures.is_empty() {
            let lines: Vec<_> = failures.iter().map(FileError::to_string).collect();
            return Err(lines.join("\n").into());
        }
        Ok(review.verdict().exit_code().into())
    }

    /// What people and a CI runner read. It makes way for a report on standard output.
    fn show(&self, review: &Review) {
        let show = match self.options.files().any(|file| file.path.is_none()) {
            true => output::eprint,
            false => output::print,
        };
        if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            show(&review.annotations());
            add_job_summary(review);
        }
        show(&review.terminal(Layout {
            width: output::width(),
            verbose: self.options.verbose,
            trace: self.options.trace,
        }));
    }

    fn update_baseline(&mut self, report: &mut Report) -> Result<(), FileError> {
        let (Some(path), Some(old)) = (self.options.baseline_to_write(), &self.policy.baseline)
        else {
            return Ok(());
        };
        let name = path.display();
        match old.updated(report, &self.policy) {
            Ok(new) => {
                new.write(path)?;
                let (now, before) = (new.size(), old.size());
                report
                    .notes
                    .push(format!("{name} now lists {now}; it listed {before}"));
                self.policy.baseline = Some(new);
            }
            Err(why) => report
                .notes
                .push(format!("{name} was not written, since {why}")),
        }
        Ok(())
    }
}

fn baseline(options: &ReportOptions) -> Result<Option<Baseline>, Failure> {
    let is_blank = |path: &Path| !path.exists() || path.metadata().is_ok_and(|it| it.len() == 0);
    match (&options.baseline, options.update_baseline) {
        (None, false) => Ok(None),
        (None, true) => Err("--update-baseline needs --baseline FILE".into()),
        (Some(path), true) if is_blank(path) => Ok(Some(Baseline::default())),
        (Some(path), _) if path.exists() => Ok(Some(Baseline::read(path)?)),
        (Some(path), _) => {
            let problem = format!("the baseline {} does not exist", path.display());
            Err(Trouble::new(problem, "make it with --update-baseline").into())
        }
    }
}

fn check_destinations(options: &ReportOptions) -> Result<(), Failure> {
    let reports = options.files().map(|file| file.path.as_deref());
    let mut taken = BTreeSet::new();
    for path in reports.clone().chain(options.baseline.as_deref().map(Some)) {
        let place = path.map(|path| path.canonicalize().or_else(|_| path::absolute(path)));
        if !taken.insert(place.transpose()?) {
            let name = path.map_or("standard output".into(), Path::to_string_lossy);
            let fix = "give each report, and the baseline, a path of its own";
            return Err(Trouble::new(format!("{name} is named twice"), fix).into());
        }
    }
    let mut written = reports.flatten().chain(options.baseline_to_write());
    Ok(written.try_for_each(files::check_writable)?)
}

/// The step's summary is shared with other commands, so it is added to. Nobody asked for it by
/// name, so a container that cannot see the file does not lose its verdict over it.
fn add_job_summary(review: &Review) {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return;
    };
    let text = review.render(Format::Markdown) + "\n";
    let file = OpenOptions::new().append(true).create(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        output::status(&format!("the job summary was not written: {error}"));
    }
}
