//! Which scenario runs on which interface, in the order of the report, and what that costs.

mod condition;
mod cost;

use std::{collections::HashSet, sync::Arc};

pub use self::cost::MessageEstimate;
use crate::{
    Binding, Scenario, Settings, Suite,
    runner::discover::Agent,
    suite::{Abort, Pace},
};

/// One scenario on one interface, or on the card.
#[derive(Debug)]
pub(crate) struct Case {
    pub scenario: Arc<Scenario>,
    pub binding: Binding,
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
        let interfaces = self.agent.interfaces.iter().enumerate();
        let mut places = vec![(Binding::Card, None)];
        places.extend(interfaces.map(|(index, it)| (it.binding, Some(index))));
        let mut started = HashSet::new();
        let mut cases = Vec::new();
        for scenario in scenarios {
            for &(binding, interface) in &places {
                if !scenario.bindings.contains(&binding) {
                    continue;
                }
                let skip = self.skip(scenario, interface);
                cases.push(Case {
                    scenario: scenario.clone(),
                    binding,
                    interface,
                    is_first: skip.is_none() && started.insert(interface),
                    skip,
                });
            }
        }
        cases
    }
}

impl Case {
    /// The pace of its slowest task. With any but a settled one, it races with the agent.
    pub(crate) fn pace(&self, suite: &Suite) -> Pace {
        let steps = self.scenario.all_steps().filter(|_| self.skip.is_none());
        let behaviours = steps.filter_map(|step| step.call()?.behaviour.as_ref());
        let paces = behaviours.map(|name| suite.behaviour(name).pace);
        paces.min().unwrap_or_default()
    }
}
