//! A scenario, checked and ready to play.

use a2a_tck_schemas::Operation;

use super::{Action, Behaviour, Call, Condition, Pace, Profile, Sending, Step};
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
    pub fn area(&self) -> &str {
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
    pub(crate) fn shares(&self, given: &Call, behaviour: &Behaviour) -> bool {
        behaviour.pace == Pace::Settled
            && given.sending == Sending::default()
            && given.omit.is_empty()
            && self.only_reads()
    }

    /// Whether it leaves its given tasks as they are.
    fn only_reads(&self) -> bool {
        self.all_steps().all(|step| match &step.action {
            Action::Call(call) | Action::Open(call) => {
                is_read(call.operation) || call.operation == Operation::SubscribeToTask
            }
            Action::Raw(raw) => raw.method == http::Method::GET,
            _ => true,
        })
    }
}

/// Whether an operation changes nothing and answers at once.
pub(crate) fn is_read(operation: Operation) -> bool {
    operation.verb() == "GET"
}
