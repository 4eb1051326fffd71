//! A rule: which messages it takes, and what it does with them.

use std::{collections::HashMap, num::NonZeroU64, sync::Arc};

use a2a_tck_schemas::{
    ErrorKind,
    model::{self, Part, TaskState},
    yaml::Spanned,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::IntoDeserializer};

use super::{
    Delay, Turn,
    artifact::Artifact,
    content::{Content, Metadata, Text, render},
    matcher::{Subject, When},
    scalar::error_schema,
};
use crate::{failure::Failure, template::Scope};

/// What to do with some messages. It has exactly one of `reply`, `error` and `steps`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rule {
    /// For `after` and `afterInContext` in other rules, for the journal, and for error messages.
    pub(super) name: Option<String>,
    /// Conditions, which all have to hold. With none, the rule takes every first message.
    pub(super) when: When,
    /// Take only this many messages. Later ones go to the next rule that matches.
    pub(super) times: Option<NonZeroU64>,
    /// Answer with this Message, and make no task.
    pub(super) reply: Option<Content>,
    /// Answer with this error.
    #[schemars(schema_with = "error_schema", skip_serializing)]
    pub(super) error: Option<ErrorKind>,
    /// The text of the `error`.
    pub(super) message: Option<Text>,
    /// Walk a task through these steps. After a question, the answer carries on from there.
    #[schemars(with = "Option<Vec<Step>>")]
    pub(super) steps: Vec<Spanned<Step>>,
    /// The metadata of the `reply`, or of the task.
    pub(super) metadata: Option<Metadata>,
}

/// A step. It has exactly one of `state`, `artifact`, `wait`, `gate` and `error`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Step {
    /// Move the task to this state.
    pub state: Option<State>,
    /// The status message that goes with `state`: text, a part, or a list of them.
    pub say: Option<Content>,
    /// Add an artifact, or add to one.
    pub artifact: Option<Artifact>,
    /// Pause for this long.
    pub wait: Option<Delay>,
    /// Pause until a test releases the gate with this name.
    pub gate: Option<String>,
    /// Fail the task, and end its open calls with this error.
    #[schemars(schema_with = "error_schema", skip_serializing)]
    pub error: Option<ErrorKind>,
    /// The text of the `error`.
    pub message: Option<Text>,
}

/// A state of a task. Every task starts as submitted.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", remote = "Self")]
#[schemars(rename = "State")]
pub(super) enum State {
    Working,
    InputRequired,
    AuthRequired,
    Completed,
    Failed,
    Rejected,
    Canceled,
}

/// Also reads the names of the wire, such as `TASK_STATE_INPUT_REQUIRED`, in any letter case.
impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?
            .to_lowercase()
            .replace('_', "-");
        Self::deserialize(name.trim_start_matches("task-state-").into_deserializer())
    }
}

impl From<State> for TaskState {
    fn from(state: State) -> Self {
        match state {
            State::Working => Self::Working,
            State::InputRequired => Self::InputRequired,
            State::AuthRequired => Self::AuthRequired,
            State::Completed => Self::Completed,
            State::Failed => Self::Failed,
            State::Rejected => Self::Rejected,
            State::Canceled => Self::Canceled,
        }
    }
}

/// What a rule answers at once, before any step.
#[derive(Default)]
pub(crate) struct FirstResponse {
    /// The parts of a direct reply, in which case there is no task.
    pub reply: Option<Vec<Part>>,
    pub metadata: Option<model::Struct>,
}

impl Rule {
    /// What the rule does with the message at once, before any step.
    pub(super) fn first_response(&self, scope: Scope) -> Result<FirstResponse, Failure> {
        if let Some(kind) = self.error {
            return Err(failure(kind, self.message.as_ref(), scope));
        }
        let reply = self.reply.as_ref().map(|it| render(it, scope));
        Ok(FirstResponse {
            reply: reply.transpose()?,
            metadata: Metadata::render(self.metadata.as_ref(), scope)?,
        })
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Whether it asks what happened earlier in a message's context.
    pub(crate) fn follows_context(&self) -> bool {
        self.when.follows_context()
    }

    /// The names of the gates among the steps.
    pub(crate) fn gates(&self) -> impl Iterator<Item = &str> {
        self.steps
            .iter()
            .filter_map(|step| step.value.gate.as_deref())
    }

    /// Whether the task, having reached the state of step `index`, waits for the next message.
    ///
    /// Authorization can also arrive out of band (7.6.1), which a script shows by a pause.
    pub(super) fn yields_after(&self, index: usize) -> bool {
        let pauses = |step: &Spanned<Step>| step.value.gate.is_some() || step.value.wait.is_some();
        match self.steps[index].value.state {
            Some(State::InputRequired) => true,
            Some(State::AuthRequired) => !self.steps.get(index + 1).is_some_and(pauses),
            _ => false,
        }
    }
}

/// The error that a rule or a step asks for.
pub(super) fn failure(kind: ErrorKind, message: Option<&Text>, scope: Scope) -> Failure {
    match message.map(|it| it.0.render(scope)) {
        Some(Ok(message)) => Failure::new(kind, message),
        Some(Err(failure)) => failure,
        None => Failure::new(kind, format_args!("the script answers with {kind}")),
    }
}

/// How many messages each rule with `times` has taken, by the rule's address.
#[derive(Default)]
pub(crate) struct RuleUses(HashMap<usize, u64>);

impl RuleUses {
    pub(crate) fn count(&mut self, rule: &Arc<Rule>) {
        if rule.times.is_some() {
            *self.0.entry(Arc::as_ptr(rule).addr()).or_default() += 1;
        }
    }

    fn is_used_up(&self, rule: &Arc<Rule>) -> bool {
        rule.times
            .is_some_and(|most| self.0.get(&Arc::as_ptr(rule).addr()) >= Some(&most.get()))
    }
}

/// The first rule that takes the message.
pub(crate) fn choose<'a>(
    mut rules: impl Iterator<Item = &'a Arc<Rule>>,
    turn: Turn,
    uses: &RuleUses,
) -> Result<Option<&'a Arc<Rule>>, Failure> {
    let subject = Subject::new(turn);
    let chosen = rules.find(|rule| rule.when.matches(&subject) && !uses.is_used_up(rule));
    // A condition that the budget stopped has not been decided.
    turn.budget.check()?;
    Ok(chosen)
}

/// Says that no rule took the message, and what the closest ones wanted.
pub(crate) fn near_misses<'a>(
    rules: impl Iterator<Item = &'a Arc<Rule>>,
    turn: Turn,
    uses: &RuleUses,
) -> String {
    const SHOWN: usize = 3;
    let subject = Subject::new(turn);
    let mut candidates: Vec<_> = rules
        .enumerate()
        .filter(|(_, rule)| rule.when.is_for(turn))
        .map(|(index, rule)| {
            let distance = rule.when.misses(&subject).count() as f64;
            (distance - rule.when.likeness(&subject), index, rule)
        })
        .collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut report = format!(
        "No rule of the script matches this message (turn {}).",
        turn.number()
    );
    for (_, index, rule) in candidates.into_iter().take(SHOWN) {
        let name =
            (rule.name.as_ref()).map_or_else(|| (index + 1).to_string(), |it| format!("`{it}`"));
        let misses = rule.when.misses(&subject);
        let wants: Vec<_> = misses
            .map(|(key, it)| format!("{key}: {}", it.show()))
            .collect();
        report += &if wants.is_empty() && uses.is_used_up(rule) {
            format!("\nRule {name} matches, but has used up its `times`.")
        } else {
            format!("\nRule {name} needs {}.", wants.join(" and "))
        };
    }
    report
}
