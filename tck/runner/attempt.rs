//! One run of a scenario, and what other than the agent's fault could explain its result.

use std::time::Duration;

use a2a_tck_schemas::Operation;

use crate::{
    Suite,
    check::Violation,
    protocol::task::FAILED,
    report::{ScenarioRecord, normalise_path},
    suite::{Abort, SharedCall},
    traffic::Subject,
};

#[derive(Default)]
pub(super) struct Attempt {
    pub record: ScenarioRecord,
    pub took: Duration,
    pub sharing: Sharing,
}

/// What sharing calls with other scenarios came to, the least harmful first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sharing {
    #[default]
    None,
    Shared,
    /// Another scenario changed a task that this one used.
    Disturbed,
    /// A shared task ended before the scenario had reached it.
    LostRace,
    /// A shared message was refused. The scenario's own part in it may be optional.
    Refused {
        call: SharedCall,
        is_optional: bool,
    },
}

/// A rule and an operation, or no rule and what stopped the scenario.
pub(super) type Symptom = (Option<String>, String);

/// The symptom and the path of a step's expectation that was not met.
pub(super) type Mismatch = (Symptom, Option<String>);

impl Attempt {
    pub(super) fn was_refused(&self) -> bool {
        matches!(self.sharing, Sharing::Refused { .. })
    }

    pub(super) fn violations(&self) -> &[Violation] {
        self.record.violations.as_slice()
    }

    pub(super) fn symptoms(&self) -> impl Iterator<Item = Symptom> {
        let violations = self
            .violations()
            .iter()
            .map(|violation| self.symptom(violation));
        violations
            .chain(self.failed_call())
            .chain(self.unmet_assumption())
    }

    /// What a busy agent, a failing model or another scenario could have caused.
    pub(super) fn doubtful_symptoms(&self, suite: &Suite) -> Vec<Symptom> {
        let is_doubtful = |violation: &&Violation| {
            let is_expectation = suite
                .rule(&violation.rule)
                .is_some_and(|rule| !rule.invariant);
            self.sharing >= Sharing::Disturbed
                || self.record.transcript.get(violation.exchange).has_failed()
                || (is_expectation && violation.actual.contains(FAILED))
        };
        let doubtful = self.violations().iter().filter(is_doubtful);
        let mut symptoms: Vec<_> = doubtful.map(|violation| self.symptom(violation)).collect();
        symptoms.extend(self.failed_call());
        if matches!(self.sharing, Sharing::Shared | Sharing::Disturbed)
            && self.violations().is_empty()
        {
            symptoms.extend(self.unmet_assumption());
        }
        symptoms
    }

    /// Where in a task that was returned or delivered a violation is. Such a violation may come from a
    /// field that another scenario put into a shared message.
    pub(super) fn place_in_task(&self, violation: &Violation) -> Option<String> {
        let exchange = self.record.transcript.get(violation.exchange);
        let path = normalise_path(violation.path.as_ref()?).replace("$.task.", "$.");
        let shows_task = exchange.is(Operation::SendMessage)
            || exchange.is(Operation::GetTask)
            || exchange.subject == Subject::Webhook;
        let (binding, version, rule) = (exchange.binding, exchange.version, &violation.rule);
        shows_task.then(|| format!("{binding} {version} {rule} {path}"))
    }

    pub(super) fn places_in_tasks(&self) -> impl Iterator<Item = String> {
        self.violations()
            .iter()
            .filter_map(|violation| self.place_in_task(violation))
    }

    /// Whether a valid message failed, or its task did, which the model may be to blame for.
    pub(super) fn blames_a_message(&self) -> bool {
        self.violations().iter().any(|violation| {
            let exchange = self.record.transcript.get(violation.exchange);
            (exchange.is_first_message() && !exchange.is_invalid() && exchange.has_failed())
                || violation.actual.contains(FAILED)
        })
    }

    pub(super) fn has_failed_message(&self) -> bool {
        let mut calls = self.record.transcript.judged();
        calls.any(|(_, call)| call.is_first_message() && !call.is_invalid() && call.has_failed())
    }

    pub(super) fn mismatch(&self, suite: &Suite, violation: &Violation) -> Option<Mismatch> {
        let path = violation.path.as_deref().map(normalise_path);
        (!suite.rule(&violation.rule)?.invariant).then(|| (self.symptom(violation), path))
    }

    /// Leaves out the mismatches that another scenario reports, and may have caused here.
    pub(super) fn drop_mismatches(
        &mut self,
        suite: &Suite,
        is_reported: impl Fn(Mismatch) -> bool,
    ) {
        let mut violations = std::mem::take(&mut self.record.violations);
        let before = violations.as_slice().len();
        violations.retain(|it| !self.mismatch(suite, it).is_some_and(&is_reported));
        if violations.as_slice().len() < before {
            let reason = "another check shows the same fault, and may have caused it here";
            self.record
                .abort
                .get_or_insert(Abort::not_exercised(reason));
        }
        self.record.violations = violations;
    }

    fn symptom(&self, violation: &Violation) -> Symptom {
        let operation = self.record.transcript.get(violation.exchange).name();
        (Some(violation.rule.clone()), operation.to_owned())
    }

    fn failed_call(&self) -> Option<Symptom> {
        let (_, last) = self.record.transcript.latest()?;
        (self.record.abort.is_some() && last.has_failed())
            .then(|| (None, format!("{} {:?}", last.name(), last.status())))
    }

    fn unmet_assumption(&self) -> Option<Symptom> {
        match &self.record.abort {
            Some(Abort::Skip {
                reason,
                is_assumption: true,
                ..
            }) => Some((None, reason.clone())),
            _ => None,
        }
    }
}
