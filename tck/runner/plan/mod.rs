//! Which scenario runs on which interface, in the order of the report, and what that costs.

mod condition;
mod cost;

use std::{collections::HashSet, sync::Arc};

pub use self::cost::MessageEstimate;
use crate::{
    Binding, Scenario, Settings, Suite, Version,
    runner::discover::Agent,
    suite::{Abort, Pace, SharedCall, Step},
};

/// One scenario on one interface, or on the card.
#[derive(Debug, Clone)]
pub(crate) struct Case {
    /// Without the steps and expectations of other versions.
    pub scenario: Arc<Scenario>,
    pub binding: Binding,
    pub version: Version,
    /// The index among the agent's interfaces. Absent for the card.
    pub interface: Option<usize>,
    pub skip: Option<Abort>,
    /// It is the first to run on its interface, and so reports what is wrong with all of it.
    pub is_first: bool,
}

/// What is known before the first scenario plays.
pub(crate) struct Planner<'p> {
    pub suite: &'p Suite,
    pub agent: &'p Agent,
    pub settings: &'p Settings,
}

impl Planner<'_> {
    pub(crate) fn cases<'s>(
        &self,
        scenarios: impl IntoIterator<Item = &'s Arc<Scenario>>,
    ) -> Vec<Case> {
        let cards = self.agent.cards.iter().map(|card| card.version);
        let cards = cards.filter(|&version| self.settings.tests_version(version));
        let interfaces = self.agent.interfaces.iter().enumerate();
        let places: Vec<_> = (cards.map(|version| (Binding::Card, version, None)))
            .chain(interfaces.map(|(index, it)| (it.binding, it.version, Some(index))))
            .collect();
        let mut cases = Vec::new();
        for scenario in scenarios {
            for &(binding, version, interface) in &places {
                if !scenario.bindings.contains(&binding) {
                    continue;
                }
                let Some(scenario) = scenario.in_version(version, self.suite) else {
                    continue;
                };
                let skip = self.skip(&scenario, version, interface);
                cases.push(Case {
                    scenario,
                    binding,
                    version,
                    interface,
                    is_first: false,
                    skip,
                });
            }
        }
        if let Some(budget) = self.settings.budget {
            self.keep_to_budget(&mut cases, budget);
        }
        let mut started = HashSet::new();
        for case in cases.iter_mut().filter(|case| case.skip.is_none()) {
            case.is_first = started.insert(case.interface);
        }
        cases
    }
}

impl Case {
    /// Whether it starts from the answer to its interface's first message.
    pub(crate) fn needs_first_message(&self, settings: &Settings) -> bool {
        // Under a budget, an id is guessed if no message has shown the shape of one.
        let needs_id_shape = self.scenario.needs_unknown_id && settings.budget.is_none();
        let mut calls = self.scenario.all_steps().filter_map(|step| step.call());
        self.skip.is_none() && (needs_id_shape || calls.any(|call| call.behaviour.is_some()))
    }

    pub(crate) fn sends_refusable_message(&self) -> bool {
        let sends = |step: &Step| step.call().is_some_and(|call| call.behaviour.is_some());
        self.skip.is_none()
            && self.shared_calls().next().is_none()
            && self
                .scenario
                .all_steps()
                .any(|step| sends(step) && step.expects_refusal())
    }

    /// The calls that it makes together with other cases, each with its interface.
    pub(crate) fn shared_calls(&self) -> impl Iterator<Item = (usize, SharedCall)> {
        let steps = self.scenario.all_steps().filter(|_| self.skip.is_none());
        let own = steps.filter(|step| step.call().is_some_and(|call| !call.elsewhere));
        own.filter_map(|step| self.interface.zip(step.share))
            .filter(|(_, call)| *call != SharedCall::First)
    }

    /// Whether it, or a case that it shares a message with, acts on a task that is at work.
    pub(crate) fn has_working_task(&self, suite: &Suite) -> bool {
        self.pace(suite) != Pace::Settled || self.shared_calls().any(|(_, call)| call.races())
    }

    /// The pace of its slowest task. With any but a settled one, it races with the agent.
    pub(crate) fn pace(&self, suite: &Suite) -> Pace {
        if self.skip.is_some() {
            Pace::Settled
        } else {
            self.scenario.pace(suite)
        }
    }
}
