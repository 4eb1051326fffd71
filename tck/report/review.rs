//! A report weighed against a policy: the verdict, and everything that the renderers show.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Policy, Report, ScenarioResult, Trouble,
    cause::{Cause, Weight},
    coverage, fold,
    tally::{Standing, Tally},
    text::counted,
};
use crate::{Level, protocol::task::FAILED};

/// What a run comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verdict {
    /// Something was judged, and nothing failed.
    Passed,
    /// A `must` rule was broken, or something else that the policy demands.
    Failed,
    /// Nothing failed, but the kit could not tell everything that it was asked.
    #[strum(to_string = "NO VERDICT")]
    NoVerdict,
}

impl Verdict {
    /// The exit code of the process: 0, 1 or 3.
    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::NoVerdict => 3,
        }
    }
}

impl Report {
    /// The verdict with no baseline, where only `must` findings fail.
    pub fn verdict(&self) -> Verdict {
        Review::new(self, &Policy::default()).verdict()
    }
}

/// A report as it is shown: its verdict, its counts, and each cause once.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(title = "a2a-tck report", description = "The result of a run.")]
pub(crate) struct Review<'a> {
    #[serde(flatten)]
    pub(super) report: &'a Report,
    pub(super) verdict: Verdict,
    /// The counts for each binding.
    #[serde(rename = "summary")]
    pub(super) tallies: Vec<Tally>,
    /// What `results` holds, and what the baseline has to say, with repeats folded.
    pub(super) causes: Vec<Cause<'a>>,
    /// Why checks were not exercised.
    pub(super) hints: Vec<String>,
    #[serde(skip)]
    pub(super) policy: &'a Policy,
}

impl<'a> Review<'a> {
    /// Weighs a report.
    pub(crate) fn new(report: &'a Report, policy: &'a Policy) -> Self {
        let mut causes = fold::causes(&report.results, policy);
        if report.is_whole() {
            causes.extend(stale_entries(report, policy));
            causes.extend(coverage::causes(report, policy));
        }
        causes.extend(obstacle(report, policy));
        causes.sort_by_key(|cause| (cause.profile, cause.weight));
        let verdict = match causes.iter().map(|cause| cause.weight).min() {
            // Whatever else is wrong, the first thing to mend is that the agent cannot work.
            _ if report.every_task_ended.as_deref() == Some(FAILED) => Verdict::NoVerdict,
            Some(Weight::Fail) => Verdict::Failed,
            Some(Weight::Error) => Verdict::NoVerdict,
            _ => Verdict::Passed,
        };
        let (tallies, hints) = (Tally::all(&report.results, policy), coverage::hints(report));
        Self {
            report,
            verdict,
            tallies,
            causes,
            hints,
            policy,
        }
    }

    /// What the run comes to.
    pub(crate) fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The reason for the verdict, in one line.
    pub(super) fn headline(&self) -> String {
        let titles = |keep: &dyn Fn(&Cause) -> bool| -> BTreeSet<&str> {
            self.causes
                .iter()
                .filter(|cause| keep(cause))
                .map(|cause| cause.title)
                .collect()
        };
        let rules = |level| {
            titles(&|cause| cause.level == Some(level) && cause.weight != Weight::Known).len()
        };
        let known = self
            .causes
            .iter()
            .filter(|cause| cause.weight == Weight::Known)
            .count();
        let new = if known > 0 { "new " } else { "" };
        let mut parts = Vec::new();
        match rules(Level::Must) {
            0 if self.verdict == Verdict::Passed => parts.push(format!("no {new}MUST rule broken")),
            0 => {}
            count => parts.push(format!(
                "{} broken",
                counted(count, &format!("{new}MUST rule"))
            )),
        }
        if let count @ 1.. = rules(Level::Should) {
            parts.push(format!(
                "{} broken",
                counted(count, &format!("{new}SHOULD rule"))
            ));
        }
        let others = titles(&|cause| cause.is_about_the_run() && cause.weight <= Weight::Error);
        parts.extend(others.into_iter().map(str::to_owned));
        let errors = self.report.errors();
        parts.extend(
            (errors > 0).then(|| format!("{} could not be judged", counted(errors, "check"))),
        );
        parts.extend((known > 0).then(|| counted(known, "known cause")));
        let state = self.report.every_task_ended.as_ref();
        parts.extend(state.map(|state| format!("every task ended in {state}")));
        parts.join(", ")
    }

    /// What was tested, in one line.
    pub(super) fn subject(&self) -> String {
        match &self.report.agent {
            Some(agent) => format!("{} {} at {}", agent.name, agent.version, self.report.target),
            None => self.report.target.clone(),
        }
    }

    /// What the run did and cost, in one line.
    pub(super) fn effort(&self) -> String {
        let (report, judged) = (self.report, judged(self.report, self.policy));
        format!(
            "{judged} of {} judged, {} sent, {:.2} s",
            counted(report.results.len(), "check"),
            counted(report.messages_sent, "message"),
            report.duration_ms as f64 / 1000.0
        )
    }
}

fn judged(report: &Report, policy: &Policy) -> usize {
    let standings = report.results.iter().map(|it| Standing::of(it, policy));
    standings.filter(|it| it.is_judgement()).count()
}

/// One result's own causes as plain text, with the gravest weight among them.
pub(crate) fn account(result: &ScenarioResult, policy: &Policy) -> Option<(Weight, String)> {
    let causes = fold::causes(std::slice::from_ref(result), policy);
    let weight = causes.iter().map(|cause| cause.weight).min()?;
    let describe = |cause: &Cause| {
        format!(
            "{} {}\n{}",
            cause.weight,
            super::printable(&cause.heading()),
            cause.plain()
        )
    };
    Some((
        weight,
        causes.iter().map(describe).collect::<Vec<_>>().join("\n\n"),
    ))
}

fn obstacle<'a>(report: &Report, policy: &Policy) -> Option<Cause<'a>> {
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

fn stale_entries<'a>(report: &Report, policy: &Policy) -> Option<Cause<'a>> {
    let stale = policy.baseline.as_ref()?.stale(report, policy);
    (!stale.is_empty()).then(|| Cause {
        weight: Weight::Fail,
        title: "stale baseline",
        statement: format!(
            "The baseline lists {} that the run no longer shows.",
            counted(stale.len(), "finding")
        ),
        details: stale
            .iter()
            .map(|entry| ("entry", entry.to_string()))
            .collect(),
        fix: "Update the baseline, so that what was fixed cannot come back unnoticed.".to_owned(),
        rerun: policy.update_command.clone(),
        ..Cause::default()
    })
}
