//! Turns written steps into playable ones, and refuses those that could not mean what they say.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt::Display,
};

use a2a_tck_schemas::{
    Operation,
    yaml::{Mistake, Source, suggestion},
};
use http::{HeaderName, Method};
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::{Action, Call, GIVEN_NAME, Raw, Sending, Step, StepKeys, keys::RawKeys};
use crate::{
    Binding,
    suite::{
        Assertion, Behaviour, DEFAULT_BEHAVIOUR, ErrorName, Rule, Selector, syntax::At, template,
    },
};

/// The pseudo-operation that judges the card.
const GET_CARD: &str = "GetAgentCard";

/// Checks one scenario, step by step, remembering what earlier steps have named.
pub(in crate::suite) struct Checker<'a> {
    source: &'a Source<'a>,
    rules: &'a BTreeMap<String, Rule>,
    behaviours: &'a [Behaviour],
    /// Each variable, and whether it names an open stream.
    names: HashMap<String, bool>,
    pub cited: BTreeSet<String>,
    pub needs_unknown_id: bool,
}

impl<'a> Checker<'a> {
    pub fn new(
        source: &'a Source<'a>,
        rules: &'a BTreeMap<String, Rule>,
        behaviours: &'a [Behaviour],
    ) -> Self {
        let names = template::BUILT_IN
            .iter()
            .map(|name| (name.to_string(), false))
            .collect();
        Self {
            source,
            rules,
            behaviours,
            names,
            cited: BTreeSet::new(),
            needs_unknown_id: false,
        }
    }

    pub fn mistake<T>(&self, place: &At<T>, problem: impl Display, fix: impl Display) -> Mistake {
        self.source.mistake(place.at, problem, fix)
    }

    fn unknown<'n, T>(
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

    pub fn cite(&mut self, rule: &At<String>) -> Result<(), Mistake> {
        if !self.rules.contains_key(&rule.value) {
            let nearest = suggestion(rule, self.rules.keys().map(String::as_str));
            let fix = format!("define it under `rules`, or {nearest}");
            return Err(self.mistake(rule, format!("unknown rule `{}`", rule.value), fix));
        }
        self.cited.insert(rule.value.clone());
        Ok(())
    }

    pub fn steps(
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
            expect,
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
            self.define(name, matches!(action, Action::Open(_)))?;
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
            expectations: expect.0,
        })
    }

    fn check_shape(&self, keys: &At<StepKeys>) -> Result<(), Mistake> {
        let action = match keys.actions()[..] {
            [action] => action,
            [] if keys.expect.iter().any(|it| !it.that.is_empty()) => "expect",
            [] => {
                let fix = "start it with given, call, open, raw, await, close, webhook, assume or together";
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
            if let Some(other) = steps
                .iter()
                .find(|it| it.actions() != ["call"] || it.all_pages.is_some())
            {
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
            if !operation.streams() {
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
            if self.names.get(&name.value) != Some(&true) {
                let streams = self.names.iter().filter(|(_, is_stream)| **is_stream);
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

    fn operation(&self, name: &At<String>) -> Result<Operation, Mistake> {
        let known = Operation::ALL.iter().map(|it| it.name());
        name.parse()
            .map_err(|_| self.unknown(name, ("operation", name), known))
    }

    fn call(
        &mut self,
        keys: &StepKeys,
        operation: Operation,
        behaviour: Option<&At<String>>,
    ) -> Result<Call, Mistake> {
        if let Some(name) = behaviour {
            let known = self.behaviours.iter().map(|it| it.name.as_str());
            if !known.clone().any(|it| it == name.value) {
                return Err(self.unknown(name, ("behaviour", name), known));
            }
            if !operation.sends_message() {
                return Err(self.mistake(
                    name,
                    format!("{operation} sends no message"),
                    "remove `behaviour`",
                ));
            }
        }
        let sending = self.sending(keys)?;
        if let Some(params) = &keys.params {
            self.params(params, operation, sending.invalid)?;
        }
        let behaviour = behaviour.map_or(DEFAULT_BEHAVIOUR, |it| it.as_str());
        Ok(Call {
            operation,
            behaviour: operation.sends_message().then(|| behaviour.to_owned()),
            params: keys
                .params
                .as_ref()
                .map_or(json!({}), |it| it.value.clone()),
            omit: keys.omit.clone().unwrap_or_default(),
            all_pages: keys.all_pages.unwrap_or_default(),
            elsewhere: keys.on_other_binding.unwrap_or_default(),
            sending,
        })
    }

    /// A misspelt field would be ignored by the agent, and the step would test nothing.
    fn params(
        &mut self,
        params: &At<Value>,
        operation: Operation,
        invalid: bool,
    ) -> Result<(), Mistake> {
        if !params.is_object() {
            return Err(self.mistake(
                params,
                "`params` is not a mapping",
                "write it as `{ field: value }`",
            ));
        }
        self.expressions(params, template::expressions_in(params))?;
        match crate::model::unknown_field(&operation.request(), params) {
            Some((field, known)) if !invalid => {
                let nearest = suggestion(&field, known.iter().map(String::as_str));
                let fix = format!("{nearest} (to send it on purpose, add `invalid: true`)");
                Err(self.mistake(params, format!("{operation} has no field `{field}`"), fix))
            }
            _ => Ok(()),
        }
    }

    fn raw(&mut self, keys: &StepKeys, raw: &RawKeys) -> Result<Raw, Mistake> {
        let method = match &raw.method {
            Some(name) => name
                .to_uppercase()
                .parse()
                .map_err(|_| self.mistake(name, "this is no HTTP method", "use GET or POST"))?,
            None if raw.body.is_some() => Method::POST,
            None => Method::GET,
        };
        if let Some(path) = &raw.path {
            self.expressions(path, template::expressions(path))?;
        }
        if let Some(body) = &raw.body {
            self.expressions(body, template::expressions_in(body))?;
        }
        Ok(Raw {
            method,
            path: raw
                .path
                .as_ref()
                .map(|it| it.to_string())
                .unwrap_or_default(),
            body: raw.body.as_ref().map(|it| it.value.clone()),
            padding: usize::from(raw.padding.unwrap_or_default()) << 20,
            sending: self.sending(keys)?,
        })
    }

    fn sending(&mut self, keys: &StepKeys) -> Result<Sending, Mistake> {
        if let Some(headers) = &keys.headers {
            if let Some(name) = headers
                .keys()
                .find(|name| name.parse::<HeaderName>().is_err())
            {
                return Err(self.mistake(
                    headers,
                    format!("`{name}` is no header name"),
                    "use letters, digits and `-`",
                ));
            }
            self.expressions(
                headers,
                headers
                    .values()
                    .flatten()
                    .flat_map(|it| template::expressions(it)),
            )?;
        }
        if let Some(query) = &keys.query {
            self.expressions(
                query,
                query.values().flat_map(|it| template::expressions(it)),
            )?;
        }
        let expects_invalid = keys
            .expect
            .iter()
            .any(|it| it.error.contains(&ErrorName::Invalid));
        Ok(Sending {
            headers: keys
                .headers
                .as_ref()
                .map(|it| it.value.clone())
                .unwrap_or_default(),
            query: keys
                .query
                .as_ref()
                .map(|it| it.value.clone())
                .unwrap_or_default(),
            caller: keys.caller.unwrap_or_default(),
            invalid: keys.invalid.unwrap_or(expects_invalid),
        })
    }

    fn assertions<T>(&mut self, place: &At<T>, assertions: &[Assertion]) -> Result<(), Mistake> {
        for assertion in assertions {
            self.expressions(
                place,
                assertion
                    .test
                    .operands()
                    .iter()
                    .flat_map(template::expressions_in),
            )?;
            let Selector::Path(path) = &assertion.selector else {
                continue;
            };
            self.expressions(path, template::expressions(path))?;
            let sample = template::substitute(path, |_| Ok("0".to_owned())).unwrap_or_default();
            if let Err(error) = JsonPath::parse(&sample) {
                return Err(self.mistake(
                    path,
                    format!("this is no JSONPath: {error}"),
                    "write it like `$.status.state`",
                ));
            }
        }
        Ok(())
    }

    fn expressions<'e, T>(
        &mut self,
        place: &At<T>,
        expressions: impl IntoIterator<Item = &'e str>,
    ) -> Result<(), Mistake> {
        for expression in expressions {
            let (name, path) = template::split(expression);
            self.variable(place, name)?;
            self.needs_unknown_id |= name == template::UNKNOWN;
            if path.is_err() {
                let fix = "write it like `${task.history[0].messageId}`";
                return Err(self.mistake(place, format!("`${{{expression}}}` is no path"), fix));
            }
        }
        Ok(())
    }

    fn variable<T>(&self, place: &At<T>, name: &str) -> Result<(), Mistake> {
        if self.names.contains_key(name) {
            return Ok(());
        }
        Err(self.unknown(place, ("name", name), self.names.keys().map(String::as_str)))
    }

    fn define(&mut self, name: &At<String>, is_stream: bool) -> Result<(), Mistake> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(self.mistake(name, "this is no name", "use letters, digits and `_`"));
        }
        match self.names.insert(name.to_string(), is_stream) {
            Some(_) => Err(self.mistake(
                name,
                format!("the name `{}` is taken", name.value),
                "choose another",
            )),
            None => Ok(()),
        }
    }
}
