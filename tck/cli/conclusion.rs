//! The end of a run: the baseline, the reports and the exit code.

use std::{collections::BTreeSet, env, fs::OpenOptions, io::Write, path, process::ExitCode};

use super::{Failure, options::ReportOptions, output};
use crate::{
    Baseline, Settings, Suite, files,
    report::{Format, Layout, Policy, Report, Review, counted},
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
        let is_piped = self.options.report.iter().any(|file| file.path.is_none());
        let show = if is_piped {
            output::eprint
        } else {
            output::print
        };
        for file in &self.options.report {
            let text = review.render(file.format);
            match &file.path {
                Some(path) => failures.extend(files::write_atomically(path, &text).err()),
                None => output::print(&text),
            }
        }
        if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            show(&review.annotations());
            add_job_summary(&review);
        }
        let ReportOptions { verbose, trace, .. } = self.options;
        show(&review.terminal(Layout {
            width: output::width(),
            verbose,
            trace,
        }));
        if !failures.is_empty() {
            return Err(failures
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n")
                .into());
        }
        Ok(review.verdict().exit_code().into())
    }

    fn update_baseline(&mut self, report: &mut Report) -> Result<(), files::FileError> {
        let (true, Some(path), Some(old)) = (
            self.options.update_baseline,
            &self.options.baseline,
            &self.policy.baseline,
        ) else {
            return Ok(());
        };
        let Some(new) = old.updated(report, &self.policy) else {
            report.notes.push(format!(
                "{} was not written, since the run did not complete",
                path.display()
            ));
            return Ok(());
        };
        new.write(path)?;
        let (count, before) = (
            counted(new.known_findings(), "known finding"),
            old.known_findings(),
        );
        report.notes.push(format!(
            "{} now lists {count}; it listed {before}",
            path.display()
        ));
        self.policy.baseline = Some(new);
        Ok(())
    }
}

fn baseline(options: &ReportOptions) -> Result<Option<Baseline>, Failure> {
    match (&options.baseline, options.update_baseline) {
        (None, false) => Ok(None),
        (None, true) => Err("--update-baseline needs --baseline FILE".into()),
        (Some(path), true) if path.metadata().is_ok_and(|file| file.len() == 0) => {
            Ok(Some(Baseline::default()))
        }
        (Some(path), _) if path.exists() => Ok(Some(Baseline::read(path)?)),
        (Some(_), true) => Ok(Some(Baseline::default())),
        (Some(path), false) => Err(format!(
            "the baseline {} does not exist\n  fix: make it with --update-baseline",
            path.display()
        )
        .into()),
    }
}

fn check_destinations(options: &ReportOptions) -> Result<(), Failure> {
    let reports = options.report.iter().map(|file| file.path.as_ref());
    let mut taken = BTreeSet::new();
    for path in reports.clone().chain(options.baseline.as_ref().map(Some)) {
        let place = path
            .map(|path| path.canonicalize().or_else(|_| path::absolute(path)))
            .transpose()?;
        if !taken.insert(place) {
            let name = path.map_or("standard output".into(), |path| path.to_string_lossy());
            return Err(format!("{name} is named twice\n  fix: give each report, and the baseline, a path of its own").into());
        }
    }
    let baseline = options
        .baseline
        .as_ref()
        .filter(|_| options.update_baseline);
    Ok(reports
        .flatten()
        .chain(baseline)
        .try_for_each(|path| files::check_writable(path))?)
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
