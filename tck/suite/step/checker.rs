//! Turns written steps into playable ones, and refuses those that could not mean what they say.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt::Display,
};

use a2a_tck_schemas::{
    Operation,
    yaml::{Mistake, Source, suggestion},
};

use super::{Action, GIVEN_NAME, Step, StepKeys, shape::Shape};
use crate::{
    Binding,
    suite::{Behaviour, Rule, SharedCall, syntax::At, template},
};

/// The pseudo-operation that judges the card.
const GET_CARD: &str = "GetAgentCard";

/// Checks one scenario, step by step, remembering what earlier steps have named.
pub(in crate::suite) struct Checker<'a> {
    source: &'a Source<'a>,
    rules: &'a BTreeMap<String, Rule>,
    pub(super) behaviours: &'a [Behaviour],
    pub(super) names: HashMap<String, Shape>,
    pub cited: BTreeSet<String>,
    pub needs_unknown_id: bool,
    last_shared: Option<SharedCall>,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(
        source: &'a Source<'a>,
        rules: &'a BTreeMap<String, Rule>,
        behaviours: &'a [Behaviour],
    ) -> Self {
        let names = template::BUILT_IN
            .iter()
            .map(|name| (name.to_string(), Shape::Any))
            .collect();
        Self {
            source,
            rules,
            behaviours,
            names,
            cited: BTreeSet::new(),
            needs_unknown_id: false,
            last_shared: None,
        }
    }

    pub(crate) fn mistake<T>(
        &self,
        place: &At<T>,
        problem: impl Display,
        fix: impl Display,
    ) -> Mistake {
        self.source.mistake(place.at, problem, fix)
    }

    pub(super) fn unknown<'n, T>(
        &self,
        place: &At<T>,
        (what, name): (&str, &str),
        known: impl IntoIterator<Item = &'n str>,
    ) -> Mistake {
        let mut known: Vec<_> = known.into_iter().collect();
        known.sort_unstable();
        self.mistake(
            place,
            format!("unknown {what} `{name}`"),
            suggestion(name, known),
        )
    }

    pub(crate) fn cite(&mut self, rule: &At<String>) -> Result<(), Mistake> {
        if !self.rules.contains_key(&rule.value) {
            let nearest = suggestion(rule, self.rules.keys().map(String::as_str));
            let fix = format!("define it under `rules`, or {nearest}");
            return Err(self.mistake(rule, format!("unknown rule `{}`", rule.value), fix));
        }
        self.cited.insert(rule.value.clone());
        Ok(())
    }

    pub(crate) fn steps(
        &mut self,
        steps: Vec<At<StepKeys>>,
        bindings: &[Binding],
    ) -> Result<Vec<Step>, Mistake> {
        steps
            .into_iter()
            .map(|step| self.step(step, bindings))
            .collect()
    }

    fn step(&mut self, mut keys: At<StepKeys>, bindings: &[Binding]) -> Result<Step, Mistake> {
        self.check_shape(&keys)?;
        self.check_share(&keys)?;
        let action = self.action(&mut keys, bindings)?;
        let needs_interface = matches!(
            action,
            Action::Given(_) | Action::Call(_) | Action::Open(_) | Action::Await(..)
        );
        if needs_interface && bindings.contains(&Binding::Card) {
            let fix = format!("on `card`, use `raw` or `call: {GET_CARD}`");
            return Err(self.mistake(&keys, "this step needs a protocol binding", fix));
        }
        let StepKeys {
            name,
            webhook,
            while_live,
            skip_on,
            share,
            expect,
            versions,
            ..
        } = keys.value;
        let unnamed = || {
            matches!(action, Action::Given(_)).then(|| At {
                value: GIVEN_NAME.to_owned(),
                at: keys.at,
            })
        };
        let name = name.or(webhook).or_else(unnamed);
        if let Some(name) = &name {
            self.define(name, Shape::of(&action))?;
        }
        while_live
            .iter()
            .try_for_each(|task| self.variable(task, task))?;
        for expectation in expect.iter() {
            self.cite(&expectation.rule)?;
            self.assertions(&expectation.rule, &expectation.that)?;
        }
        Ok(Step {
            action,
            name: name.map(|it| it.value),
            while_live: while_live.map(|it| it.value),
            skip_on: skip_on.0,
            share,
            expectations: expect.0,
            versions,
        })
    }

    fn check_share(&mut self, keys: &At<StepKeys>) -> Result<(), Mistake> {
        let (Some(shared), None) = (keys.share, &keys.webhook) else {
            return Ok(());
        };
        if keys.omit.is_some() || keys.query.is_some() || keys.caller.is_some() {
            let problem = "a shared call cannot have `omit`, `query` or `caller`";
            return Err(self.mistake(keys, problem, "remove `share`"));
        }
        let is_in_order =
            keys.on_other_binding == Some(true) || self.last_shared.replace(shared) <= Some(shared);
        if !is_in_order {
            let fix = "name them in the order of docs/scenarios.md";
            return Err(self.mistake(keys, "this shared call comes too late", fix));
        }
        Ok(())
    }

    fn check_shape(&self, keys: &At<StepKeys>) -> Result<(), Mistake> {
        let action = match keys.actions()[..] {
            [action] => action,
            [] if keys.expect.iter().any(|it| !it.that.is_empty()) => "expect",
            [] => {
                let fix = "start it with \
                    given, call, open, raw, await, close, webhook, assume or together";
                return Err(self.mistake(keys, "this step does nothing", fix));
            }
            [first, second, ..] => {
                let problem = format!("this step has both `{first}` and `{second}`");
                return Err(self.mistake(keys, problem, "start a new step with `- `"));
            }
        };
        if action == "open" && keys.name.is_none() {
            return Err(self.mistake(keys, "an open stream needs a name", "add `as: NAME`"));
        }
        if keys.vary.is_some()
            && (keys.headers.is_some() || keys.query.is_some() || keys.share.is_some())
        {
            let problem = "a step with `vary` cannot have `headers`, `query` or `share`";
            return Err(self.mistake(keys, problem, "put those in a step of their own"));
        }
        match keys.strays(action).first() {
            Some(key) => Err(self.mistake(
                keys,
                format!("`{key}` does not go with `{action}`"),
                format!("remove `{key}`"),
            )),
            None => Ok(()),
        }
    }

    fn action(&mut self, step: &mut At<StepKeys>, bindings: &[Binding]) -> Result<Action, Mistake> {
        if let Some(steps) = step.value.together.take() {
            if let Some(other) = steps.iter().find(|it| {
                it.actions() != ["call"]
                    || it.all_pages.is_some()
                    || it.share.is_some()
                    || it.vary.is_some()
            }) {
                return Err(self.mistake(
                    other,
                    "only plain calls can go together",
                    "move this step out",
                ));
            }
            return Ok(Action::Together(self.steps(steps, bindings)?));
        }
        let keys = &step.value;
        Ok(if let Some(behaviour) = &keys.given {
            Action::Given(self.call(keys, Operation::SendMessage, Some(behaviour))?)
        } else if keys
            .call
            .as_ref()
            .is_some_and(|name| name.value == GET_CARD)
        {
            Action::Card
        } else if let Some(name) = &keys.call {
            Action::Call(self.call(keys, self.operation(name)?, keys.behaviour.as_ref())?)
        } else if let Some(name) = &keys.open {
            let operation = self.operation(name)?;
            if !operation.streams() && !operation.sends_message() {
                return Err(self.mistake(
                    name,
                    format!("{operation} gives no stream"),
                    "use `call`",
                ));
            }
            Action::Open(self.call(keys, operation, keys.behaviour.as_ref())?)
        } else if let Some(raw) = &keys.raw {
            Action::Raw(self.raw(keys, raw)?)
        } else if let Some(name) = &keys.wait {
            self.variable(name, name)?;
            Action::Await(name.to_string(), keys.until.unwrap_or_default())
        } else if let Some(name) = &keys.close {
            if self.names.get(&name.value) != Some(&Shape::OpenStream) {
                let streams = self
                    .names
                    .iter()
                    .filter(|(_, shape)| **shape == Shape::OpenStream);
                return Err(self.unknown(
                    name,
                    ("stream", name),
                    streams.map(|(it, _)| it.as_str()),
                ));
            }
            Action::Close(name.to_string())
        } else if let Some(assertions) = &keys.assume {
            self.assertions(step, assertions)?;
            let reason = keys
                .otherwise
                .as_deref()
                .unwrap_or("an assumption does not hold");
            Action::Assume(assertions.to_vec(), reason.to_owned())
        } else if keys.webhook.is_some() {
            Action::Webhook
        } else {
            Action::Check
        })
    }
}
