//! A scenario, checked and ready to play.

use std::sync::Arc;

use a2a_tck_schemas::{ErrorKind, Operation, Version};
use serde_json::Value;

use super::{Action, Behaviour, Condition, ErrorName, Pace, Sending, Step, Suite, template};
use crate::{Binding, Profile};

/// Steps that bring a situation about, and what is expected of the agent in it.
#[derive(Debug, Clone)]
pub struct Scenario {
    /// The id, as `area/name`.
    pub id: String,
    /// What it shows.
    pub title: String,
    /// The bindings that it runs on.
    pub bindings: Vec<Binding>,
    /// The protocol versions that it runs on.
    pub versions: Vec<Version>,
    /// The profile that it belongs to.
    pub profile: Option<Profile>,
    /// The ids of the rules that it expects or covers.
    pub rules: Vec<String>,
    pub(crate) requires: Vec<Condition>,
    pub(crate) unless: Vec<Condition>,
    pub(crate) needs_unknown_id: bool,
    pub(crate) steps: Vec<Step>,
    /// If it only watches: the calls that exercise it. Empty means all.
    pub(crate) watched_operations: Vec<Operation>,
}

impl Scenario {
    /// The first part of the id.
    pub(crate) fn area(&self) -> &str {
        self.id.split('/').next().unwrap_or_default()
    }

    /// The scenario as it runs on a protocol version, if it does: without the steps, expectations
    /// and rules of other versions. It is skipped where the agent lacks an optional method.
    pub fn in_version(&self, version: Version, suite: &Suite) -> Option<Arc<Self>> {
        if !self.versions.contains(&version) {
            return None;
        }
        let has_rule = |id: &str| {
            suite
                .rule(id)
                .is_some_and(|it| it.versions.contains(&version))
        };
        let mut scenario = self.clone();
        scenario.rules.retain(|id| has_rule(id));
        keep_version(&mut scenario.steps, version, &has_rule);
        // One about a capability that the card lacks expects the refusal.
        if self
            .requires
            .iter()
            .any(|it| matches!(it, Condition::Streaming | Condition::Push))
        {
            let is_optional = |step: &&mut Step| {
                step.call()
                    .is_some_and(|it| it.operation.is_optional_in(version))
            };
            for step in scenario.steps.iter_mut().filter(is_optional) {
                step.skip_on
                    .push(ErrorName::Kind(ErrorKind::MethodNotFound));
            }
        }
        Some(Arc::new(scenario))
    }

    /// Every step, those inside `together` included.
    pub(crate) fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flat_map(|step| match &step.action {
            Action::Together(steps) => steps.as_slice(),
            _ => std::slice::from_ref(step),
        })
    }

    /// The pace of its slowest task. With any but a settled one, it races with the agent.
    pub(crate) fn pace(&self, suite: &Suite) -> Pace {
        let behaviours = self
            .all_steps()
            .filter_map(|step| step.call()?.behaviour.as_ref());
        behaviours
            .map(|name| suite.behaviour(name).pace)
            .min()
            .unwrap_or_default()
    }

    /// Whether a `given` step's task is shared with the scenarios that ask for the same.
    pub(crate) fn shares(&self, step: &Step, behaviour: &Behaviour) -> bool {
        let (Action::Given(given), Some(name)) = (&step.action, &step.name) else {
            return false;
        };
        let is_plain = given.sending == Sending::default() && given.omit.is_empty();
        behaviour.pace == Pace::Settled
            && is_plain
            && !self
                .all_steps()
                .any(|it| may_change(it, name, behaviour.is_finished()))
    }
}

fn keep_version(steps: &mut Vec<Step>, version: Version, has_rule: &impl Fn(&str) -> bool) {
    let applies = |named: &[Version]| named.is_empty() || named.contains(&version);
    steps.retain(|step| applies(&step.versions));
    for step in steps {
        step.expectations
            .retain(|it| applies(&it.versions) && has_rule(&it.rule));
        if let Action::Together(calls) = &mut step.action {
            keep_version(calls, version, has_rule);
        }
    }
}

/// Whether a step could change the task with this name, or add to its context.
fn may_change(step: &Step, name: &str, is_finished: bool) -> bool {
    let names_it = |value: &Value| {
        template::expressions_in(value)
            .into_iter()
            .any(|it| template::split(it).0 == name)
    };
    match &step.action {
        Action::Call(call) | Action::Open(call)
            if !call.operation.is_read() && call.operation != Operation::SubscribeToTask =>
        {
            let targets = ["/id", "/taskId", "/message/taskId", "/message/contextId"];
            targets
                .iter()
                .filter_map(|it| call.params.pointer(it))
                .any(names_it)
                || call.params["message"].is_string()
        }
        Action::Given(call) => {
            let message = &call.params["message"];
            names_it(&message["taskId"]) || (!is_finished && names_it(&message["contextId"]))
        }
        Action::Raw(raw) => raw.method != http::Method::GET,
        _ => false,
    }
}
