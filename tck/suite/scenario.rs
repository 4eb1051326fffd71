//! A scenario, checked and ready to play.

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{Action, Behaviour, Condition, Pace, Profile, Sending, Step, template};
use crate::Binding;

/// Steps that bring a situation about, and what is expected of the agent in it.
#[derive(Debug)]
pub struct Scenario {
    /// The id, as `area/name`.
    pub id: String,
    /// What it shows.
    pub title: String,
    /// The bindings that it runs on.
    pub bindings: Vec<Binding>,
    /// The profile that it belongs to.
    pub profile: Option<Profile>,
    /// The ids of the rules that it expects or covers.
    pub rules: Vec<String>,
    pub(crate) requires: Vec<Condition>,
    pub(crate) unless: Vec<Condition>,
    pub(crate) needs_unknown_id: bool,
    pub(crate) steps: Vec<Step>,
}

impl Scenario {
    /// The first part of the id.
    pub(crate) fn area(&self) -> &str {
        self.id.split('/').next().unwrap_or_default()
    }

    /// Every step, those inside `together` included.
    pub(crate) fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flat_map(|step| match &step.action {
            Action::Together(steps) => steps.as_slice(),
            _ => std::slice::from_ref(step),
        })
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
