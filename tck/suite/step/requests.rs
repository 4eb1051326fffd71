//! Checks the request that a step would send.

use a2a_tck_schemas::{
    Operation,
    yaml::{Mistake, suggestion},
};
use http::{HeaderName, Method};
use serde_json::{Value, json};

use super::{Call, Checker, Raw, Sending, StepKeys, keys::RawKeys};
use crate::suite::{DEFAULT_BEHAVIOUR, ErrorName, syntax::At, template};

impl Checker<'_> {
    pub(super) fn operation(&self, name: &At<String>) -> Result<Operation, Mistake> {
        let known = Operation::ALL.iter().map(|it| it.name());
        name.parse()
            .map_err(|_| self.unknown(name, ("operation", name), known))
    }

    pub(super) fn call(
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
            in_other_version: keys.in_other_version.unwrap_or_default(),
            vary: keys.vary,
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
        match crate::protocol::model::unknown_field(&operation.request(), params) {
            Some((field, known)) if !invalid => {
                let nearest = suggestion(&field, known.iter().map(String::as_str));
                let fix = format!("{nearest} (to send it on purpose, add `invalid: true`)");
                Err(self.mistake(params, format!("{operation} has no field `{field}`"), fix))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn raw(&mut self, keys: &StepKeys, raw: &RawKeys) -> Result<Raw, Mistake> {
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
        let varies_invalid = keys.vary.is_some_and(|vary| !vary.is_valid());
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
            invalid: keys.invalid.unwrap_or(expects_invalid || varies_invalid),
        })
    }
}
