//! A report under a policy: the verdict, and everything that the formats show.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Report, Timeline, Trouble, Verdict,
    cause::{Cause, Severity},
    commands::Commands,
    coverage, fold,
    policy::Policy,
    tally::{Status, Tally},
    text::{counted, listed},
};
use crate::{Level, protocol::task::FAILED};

/// A report as it is shown: its verdict, its counts, and each cause once.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "a2a-tck report", description = "The result of a run.")]
pub(crate) struct Review<'a> {
    #[serde(flatten)]
    pub(super) report: &'a Report,
    pub verdict: Verdict,
    /// The counts for each binding and protocol version.
    #[serde(rename = "summary")]
    pub(super) tallies: Vec<Tally>,
    /// What `results` holds, and what the baseline has to say, with repeats folded.
    pub(super) causes: Vec<Cause<'a>>,
    /// Why checks were not exercised.
    pub(super) hints: Vec<String>,
    /// What became of the baseline, or what to do next.
    pub next_step: Option<NextStep>,
    #[serde(skip)]
    pub timelines: &'a [Timeline],
    #[serde(skip)]
    pub(super) policy: &'a Policy,
    #[serde(skip)]
    pub(super) commands: &'a Commands,
}

/// The last words of a report.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct NextStep {
    pub text: String,
    /// The command that takes the step.
    pub command: Option<String>,
}

impl<'a> Review<'a> {
    pub(crate) fn new(report: &'a Report, policy: &'a Policy, commands: &'a Commands) -> Self {
        let mut causes = fold::causes(&report.results, policy, commands);
        if report.is_whole() {
            causes.extend(coverage::causes(report, policy, commands));
        }
        // The checks that it stopped may have named the run's problem already.
        let is_new = |error: &Cause| causes.iter().all(|it| it.statement != error.statement);
        let error = run_error(report, policy).filter(is_new);
        causes.extend(error);
        causes.sort_by_key(|it| (it.profile, it.severity, it.invalid_input, it.level));
        let verdict = match causes.iter().map(|cause| cause.severity).min() {
            // Whatever else is wrong, the first thing to mend is that the agent cannot work.
            _ if report.every_task_ended.as_deref() == Some(FAILED) => Verdict::NoVerdict,
            Some(Severity::Fail) => Verdict::Failed,
            Some(Severity::Error) => Verdict::NoVerdict,
            _ => Verdict::Passed,
        };
        let mut review = Self {
            report,
            verdict,
            tallies: Tally::all(&report.results, policy),
            causes,
            hints: coverage::hints(report),
            next_step: None,
            timelines: &[],
            policy,
            commands,
        };
        review.next_step = review.error_advice().or_else(|| review.baseline_advice());
        review
    }

    /// The list of broken rules may have pushed the error that matters most off the last screen.
    fn error_advice(&self) -> Option<NextStep> {
        let errors = self
            .causes
            .iter()
            .filter(|it| it.severity == Severity::Error && !it.fix.is_empty());
        let error = errors.max_by_key(|error| (error.is_about_the_run(), error.count))?;
        let is_needed = self.verdict == Verdict::NoVerdict && self.broken_rules().next().is_some();
        is_needed.then(|| NextStep {
            text: format!("To get a verdict, {}.", error.fix.trim_end_matches('.')),
            command: error.rerun.clone(),
        })
    }

    fn baseline_advice(&self) -> Option<NextStep> {
        if self.report.problem.is_some() {
            return None;
        }
        let command = self.commands.update_baseline.clone()?;
        let versions = self.report.results.iter().map(|it| it.protocol_version);
        let ungated: BTreeSet<_> = versions.filter(|&it| !self.policy.gates(it)).collect();
        let fails = |cause: &Cause| cause.level.is_some() && cause.severity == Severity::Fail;
        let only_warns =
            |cause: &Cause| cause.level == Some(Level::Must) && cause.severity == Severity::Warn;
        let text = if self.causes.iter().any(fails) {
            match self.policy.baseline {
                None => {
                    "To accept these findings for now, and fail only on new ones, make a baseline"
                }
                Some(_) => "Fix the new findings or, to accept them for now, update the baseline",
            }
            .to_owned()
        } else if !ungated.is_empty() {
            format!(
                "The baseline does not cover A2A {}, whose findings therefore only warn. \
                 To have new ones fail, update it",
                listed(ungated)
            )
        } else if self.causes.iter().any(only_warns) {
            "A MUST finding only warns where timing may have hidden it from the baseline. To list it, update the baseline".to_owned()
        } else {
            return None;
        };
        let is_possible = self.report.is_whole() && self.report.errors() == 0;
        let condition = if is_possible {
            ""
        } else {
            ", once a run ends without errors"
        };
        Some(NextStep {
            text: format!("{text}{condition}:"),
            command: Some(command),
        })
    }

    /// The new findings under their headings. Those that valid calls showed come first.
    pub(super) fn broken_rules(&self) -> impl Iterator<Item = (String, Vec<&Cause<'a>>)> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for cause in self.causes.iter().filter(|cause| cause.is_new_finding()) {
            let group = (
                cause.profile,
                cause.invalid_input && cause.profile.is_none(),
            );
            groups.entry(group).or_default().push(cause);
        }
        let heading = |group| match group {
            (None, false) => "Broken by valid calls".to_owned(),
            (None, true) => "Broken only by invalid input".to_owned(),
            (Some(profile), _) => format!("Beyond the specification: the {profile} profile"),
        };
        groups
            .into_iter()
            .map(move |(group, causes)| (heading(group), causes))
    }

    /// The reason for the verdict, in one line.
    pub(super) fn headline(&self) -> String {
        let causes = || self.causes.iter();
        let known = causes().filter(|it| it.severity == Severity::Known).count();
        let new = if known > 0 { "new " } else { "" };
        let broken = |level, severities: &[Severity]| {
            let rules = causes().filter(|cause| cause.level == Some(level));
            rules.filter(|it| severities.contains(&it.severity)).count()
        };
        let must = broken(Level::Must, &[Severity::Fail]);
        let ungated = broken(Level::Must, &[Severity::Warn]);
        let should = broken(Level::Should, &[Severity::Fail, Severity::Warn]);
        let mut parts = Vec::new();
        if must + ungated == 0 && self.verdict == Verdict::Passed {
            parts.push(format!("no {new}MUST rule broken"));
        }
        let mut add = |count, noun: &str, rest: &str| {
            parts.extend((count > 0).then(|| counted(count, noun) + rest));
        };
        add(must, &format!("{new}MUST rule"), " broken");
        add(
            ungated,
            "MUST rule",
            " broken outside what the baseline covers",
        );
        add(should, &format!("{new}SHOULD rule"), " broken");
        add(self.report.errors(), "check", " could not be judged");
        add(known, "known cause", "");
        let others = causes().filter(|it| it.is_about_the_run() && it.severity <= Severity::Error);
        parts.extend(BTreeSet::from_iter(others.map(|it| it.title.to_owned())));
        let state = self.report.every_task_ended.as_ref();
        parts.extend(state.map(|state| format!("every task ended in {state}")));
        listed(parts)
    }

    /// What was tested, in one line.
    pub(super) fn subject(&self) -> String {
        match &self.report.agent {
            Some(agent) => format!("{} {} at {}", agent.name, agent.version, self.report.target),
            None => self.report.target.clone(),
        }
    }

    /// What the run did and cost, in one line.
    pub(super) fn totals(&self) -> String {
        let (report, judged) = (self.report, judged(self.report, self.policy));
        let versions = BTreeSet::from_iter(report.results.iter().map(|it| it.protocol_version));
        let versions = Vec::from_iter(versions.iter().map(|version| format!(" {version}")));
        let refused = match report.messages_refused {
            0 => String::new(),
            count => format!(" ({count} refused)"),
        };
        format!(
            "{judged} of {} judged, {} sent{refused}, {:.2} s, A2A{}",
            counted(report.results.len(), "check"),
            counted(report.messages_sent, "message"),
            report.duration_ms as f64 / 1000.0,
            versions.join(" and"),
        )
    }
}

fn judged(report: &Report, policy: &Policy) -> usize {
    let statuses = report.results.iter().map(|it| Status::of(it, policy));
    statuses.filter(|status| status.is_judged()).count()
}

/// Why the run as a whole has no verdict, if it has none.
fn run_error<'a>(report: &Report, policy: &Policy) -> Option<Cause<'a>> {
    let (title, trouble) = if let Some(problem) = &report.problem {
        ("the target could not be tested", problem.clone())
    } else if report.interrupted {
        let message = "The run was stopped before its end, so this report is partial.";
        ("interrupted", Trouble::new(message, ""))
    } else if report.errors() == 0 && judged(report, policy) == 0 {
        let fix =
            "Select checks that this agent can take part in; --verbose says why each was skipped.";
        let trouble = Trouble::new("No selected check ran to its end.", fix);
        ("nothing was judged", trouble)
    } else {
        return None;
    };
    Some(Cause {
        title,
        statement: trouble.message,
        fix: trouble.fix,
        ..Cause::default()
    })
}
