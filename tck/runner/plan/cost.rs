//! The messages that a plan sends, since each may cost the user a model call.

use std::collections::{BTreeSet, HashSet};

use serde_json::json;

use super::{Case, Planner};
use crate::{
    Level,
    suite::{Abort, Behaviour, GIVEN_NAME, SharedCall, Step},
};

/// The most messages that it takes to find out which convention an agent follows.
const PROBES: usize = 4;

/// The messages that a run sends if nothing has to be tried again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MessageEstimate {
    /// To an agent that completes a task for each message, and has only the user's mappings.
    pub ordinary: usize,
    /// Those among `ordinary` that a correct agent refuses, and so does no work for.
    pub refused: usize,
    /// To an agent that follows a test convention.
    pub instrumented: usize,
}

/// One message of the plan, however many steps ask for it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Message {
    interface: Option<usize>,
    /// What makes the messages of two steps the same one.
    key: String,
    is_refused: bool,
}

impl Planner<'_> {
    pub(crate) fn estimate(&self, cases: &[Case]) -> MessageEstimate {
        if self.settings.read_only {
            return MessageEstimate::default();
        }
        let all = |has_convention| -> HashSet<_> {
            cases
                .iter()
                .flat_map(|case| self.messages(case, has_convention))
                .collect()
        };
        let (ordinary, instrumented) = (all(false), all(true).len());
        MessageEstimate {
            ordinary: ordinary.len(),
            refused: ordinary.iter().filter(|message| message.is_refused).count(),
            instrumented: if instrumented > 0 {
                instrumented + PROBES
            } else {
                0
            },
        }
    }

    /// Skips the cases whose messages do not fit in the budget. The message that checks the most
    /// new rules for its cost is taken first.
    pub(super) fn keep_to_budget(&self, cases: &mut [Case], budget: usize) {
        let cost = |case| {
            self.messages(case, false)
                .into_iter()
                .filter(|it| !it.is_refused)
        };
        let needs: Vec<BTreeSet<_>> = cases.iter().map(|case| cost(case).collect()).collect();
        let choices: BTreeSet<_> = needs.iter().collect();
        let value = |taken: &BTreeSet<Message>| {
            let running = cases
                .iter()
                .zip(&needs)
                .filter(|(case, needs)| case.skip.is_none() && needs.is_subset(taken));
            let rules: HashSet<_> = running
                .flat_map(|(case, _)| case.scenario.rules.iter().map(|id| (case.interface, id)))
                .collect();
            let distinct: HashSet<_> = rules.iter().map(|(_, id)| *id).collect();
            let weight = |id: &str| {
                self.suite
                    .rule(id)
                    .map_or(0, |rule| if rule.level == Level::Must { 30 } else { 10 })
            };
            // A rule on a further interface counts, but far less than a new rule.
            distinct.into_iter().map(|id| weight(id)).sum::<usize>() + rules.len()
        };
        let mut taken = BTreeSet::new();
        loop {
            let before = value(&taken);
            let wider = choices.iter().map(|choice| &taken | choice);
            let fitting = wider.filter(|wider| (taken.len() + 1..=budget).contains(&wider.len()));
            let gain = |wider: &BTreeSet<Message>| {
                100 * (value(wider) - before) / (wider.len() - taken.len())
            };
            match fitting.max_by_key(gain) {
                Some(best) => taken = best,
                None => break,
            }
        }
        for (case, needs) in cases.iter_mut().zip(&needs) {
            if !needs.is_subset(&taken) {
                case.skip.get_or_insert(Abort::over_budget(budget));
            }
        }
    }

    /// A case's messages, up to the first behaviour that the agent cannot be brought into.
    fn messages(&self, case: &Case, has_convention: bool) -> Vec<Message> {
        let is_dialled = case
            .interface
            .is_some_and(|index| self.agent.interfaces[index].url.is_ok());
        if !is_dialled || !case.needs_first_message(self.settings) {
            return Vec::new();
        }
        let first = Message {
            interface: case.interface,
            key: String::new(),
            is_refused: false,
        };
        let mut messages = vec![first.clone()];
        for (place, step) in case.scenario.all_steps().enumerate() {
            let Some((call, name)) = step
                .call()
                .and_then(|call| Some((call, call.behaviour.as_ref()?)))
            else {
                continue;
            };
            let behaviour = self.suite.behaviour(name);
            let mapping = behaviour.mapping(self.settings);
            if !has_convention && mapping.is_none() && !is_ordinary(behaviour) {
                break;
            }
            let prompt = if has_convention {
                json!(name)
            } else {
                json!(mapping)
            };
            let is_default = !has_convention && mapping.is_none();
            let key = match step
                .share
                .filter(|_| self.settings.share_tasks && !has_convention)
            {
                Some(SharedCall::First) if is_default => continue,
                Some(shared) => format!("{shared:?} {prompt}"),
                None if !self.settings.share_tasks || !case.scenario.shares(step, behaviour) => {
                    format!("{} {place}", case.scenario.id)
                }
                None if is_default && is_plain(step) => continue,
                None => json!([step.name, prompt, call.params]).to_string(),
            };
            let other = case
                .interface
                .and_then(|index| self.agent.other_interface(index));
            let interface = if call.elsewhere {
                other
            } else {
                case.interface
            };
            messages.push(Message {
                interface,
                key,
                is_refused: step.expects_refusal(),
            });
        }
        messages
    }
}

/// Whether the plain message of an agent that completes a task with some text gives a behaviour.
fn is_ordinary(behaviour: &Behaviour) -> bool {
    let reply = json!({ "task": {
        "id": "any",
        "status": { "state": "TASK_STATE_COMPLETED" },
        "artifacts": [{ "parts": [{ "text": "any" }] }],
    }});
    behaviour.follows.is_some() || behaviour.is_promised_by(&reply)
}

fn is_plain(step: &Step) -> bool {
    step.name.as_deref() == Some(GIVEN_NAME)
        && step.call().is_some_and(|call| call.params == json!({}))
}
