//! Which scenario runs on which interface, in the order of the report, and what that costs.

mod condition;
mod selection;

use std::{collections::HashSet, sync::Arc};

use serde_json::json;

pub(crate) use self::selection::{Pattern, Selection};
use crate::{
    Binding, Scenario,
    drive::{Halt, Session, mapping_for},
    suite::{GIVEN_NAME, Pace, template},
};

/// One scenario on one interface, or on the card.
#[derive(Debug)]
pub(crate) struct Case {
    pub scenario: Arc<Scenario>,
    pub binding: Binding,
    /// The index among the agent's interfaces. Absent for the card.
    pub interface: Option<usize>,
    pub skip: Option<Halt>,
    /// It is the first to run on its interface, and so reports what is wrong with all of it.
    pub is_first: bool,
}

/// The most messages that a run would send.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MessageEstimate {
    /// To an agent that completes a task for each message, and has only the user's mappings.
    pub ordinary: usize,
    /// To an agent that follows a test convention.
    pub instrumented: usize,
}

pub(crate) fn plan<'a>(
    session: &Session,
    scenarios: impl Iterator<Item = &'a Arc<Scenario>>,
) -> Vec<Case> {
    let interfaces = session
        .agent
        .interfaces
        .iter()
        .enumerate()
        .map(|(index, it)| (it.transport.into(), Some(index)));
    let places: Vec<(Binding, Option<usize>)> = [(Binding::Card, None)]
        .into_iter()
        .chain(interfaces)
        .collect();
    let mut started = HashSet::new();
    let mut cases = Vec::new();
    for scenario in scenarios {
        for (binding, interface) in places
            .iter()
            .copied()
            .filter(|(binding, _)| scenario.bindings.contains(binding))
        {
            let skip = condition::skip(scenario, session, interface);
            let is_first = skip.is_none() && started.insert(interface);
            cases.push(Case {
                scenario: scenario.clone(),
                binding,
                interface,
                skip,
                is_first,
            });
        }
    }
    cases
}

impl Case {
    /// The pace of its slowest task. With any but a settled one, it races with the agent.
    pub(crate) fn pace(&self, session: &Session) -> Pace {
        let behaviours = self
            .scenario
            .all_steps()
            .filter_map(|step| step.call()?.behaviour.as_ref());
        let paces = behaviours.map(|name| session.suite.behaviour(name).pace);
        paces
            .filter(|_| self.skip.is_none())
            .min()
            .unwrap_or_default()
    }
}

pub(crate) fn estimate(session: &Session, cases: &[Case]) -> MessageEstimate {
    if session.settings().read_only {
        return MessageEstimate::default();
    }
    MessageEstimate {
        ordinary: count(session, cases, false),
        instrumented: count(session, cases, true),
    }
}

fn count(session: &Session, cases: &[Case], is_instrumented: bool) -> usize {
    /// Finding out which convention an agent follows.
    const PROBES: usize = 4;
    let usual_reply = json!({ "task": {
        "id": "any",
        "status": { "state": "TASK_STATE_COMPLETED" },
        "artifacts": [{ "parts": [{ "text": "any" }] }],
    }});
    let (mut own, mut opened, mut shared) = (0, HashSet::new(), HashSet::new());
    let is_dialled = |case: &&Case| {
        case.interface
            .is_some_and(|index| session.agent.interfaces[index].url.is_ok())
    };
    for case in cases
        .iter()
        .filter(|case| case.skip.is_none())
        .filter(is_dialled)
    {
        if case.scenario.needs_unknown_id {
            opened.insert(case.interface);
        }
        let mut shared_names = Vec::new();
        for step in case.scenario.all_steps() {
            let Some((call, name)) = step
                .call()
                .and_then(|call| Some((call, call.behaviour.as_ref()?)))
            else {
                continue;
            };
            opened.insert(case.interface);
            let behaviour = session.suite.behaviour(name);
            let is_own_message =
                is_instrumented || mapping_for(behaviour, session.settings()).is_some();
            if !is_own_message
                && behaviour.follows.is_none()
                && !behaviour.is_promised_by(&usual_reply)
            {
                break;
            }
            let is_opening = !is_own_message
                && call.params == json!({})
                && step.name.as_deref() == Some(GIVEN_NAME);
            if !session.settings().share_tasks || !case.scenario.shares(step, behaviour) {
                own += 1;
            } else if !is_opening {
                // A template may differ between scenarios, unless it names a shared task.
                let is_alike = template::expressions_in(&call.params)
                    .iter()
                    .all(|it| shared_names.contains(&template::split(it).0));
                let scope = (!is_alike).then_some(&case.scenario.id);
                shared.insert((
                    case.interface,
                    scope,
                    is_own_message.then_some(name),
                    &step.name,
                    call.params.to_string(),
                ));
                shared_names.extend(step.name.as_deref());
            }
        }
    }
    own + shared.len()
        + opened.len()
        + if is_instrumented && !opened.is_empty() {
            PROBES
        } else {
            0
        }
}
