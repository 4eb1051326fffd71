//! `${name.path}` in a scenario: a JSONPath into what earlier steps have named.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use regex::Regex;
use serde_json::Value;
use serde_json_path::JsonPath;

/// A new unique string at each use.
pub(crate) const FRESH: &str = "fresh";
/// An id of the same shape as the agent's own that names no task.
pub(crate) const UNKNOWN: &str = "unknown";
/// The first part of the message that the step's behaviour would send.
pub(crate) const PROMPT: &str = "prompt";
/// The parameters of the step's own request.
pub(crate) const REQUEST: &str = "request";
/// The agent card.
pub(crate) const CARD: &str = "card";
/// The interface under test: `version`, `tenant` and `otherTenant`.
pub(crate) const INTERFACE: &str = "interface";
/// A unique string that stays the same throughout one playing of a scenario.
pub(crate) const RUN: &str = "run";
/// The names that every scenario starts with.
pub(crate) const BUILT_IN: [&str; 7] = [FRESH, UNKNOWN, PROMPT, REQUEST, CARD, INTERFACE, RUN];

/// `$${` stands for a literal `${`.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$\{|\$\{([^}]*)\}").expect("the pattern is valid"));

/// How the UUIDs that the kit makes up begin. With a digit first, a parser that wants a number
/// could read one as the id of a real task.
const MADE_UP_PREFIX: &str = "a2a7c";

/// A UUID that names nothing yet.
pub(crate) fn made_up_id() -> String {
    let random = uuid::Uuid::new_v4().to_string();
    format!("{MADE_UP_PREFIX}{}", &random[MADE_UP_PREFIX.len()..])
}

/// Whether an id holds one of [`made_up_id`], with no number before it.
pub(crate) fn is_made_up(id: &str) -> bool {
    let is_uuid = |start| {
        id.get(start..start + 36)
            .is_some_and(|it| uuid::Uuid::try_parse(it).is_ok())
    };
    !id.starts_with(|c: char| c.is_ascii_digit()) && id.find(MADE_UP_PREFIX).is_some_and(is_uuid)
}

/// Why an expression had no value.
#[derive(Debug)]
pub(crate) struct Missing(pub String);

impl Missing {
    pub(crate) fn value(expression: &str) -> Self {
        let field = expression
            .split_once('.')
            .map_or(expression, |(_name, field)| field);
        Self(format!("the agent gave no `{field}`"))
    }
}

/// The values that templates read.
#[derive(Debug, Default)]
pub(crate) struct Variables(HashMap<String, Arc<Value>>);

/// The variable that an expression starts with, and the path into it.
pub(crate) fn split(expression: &str) -> (&str, Result<JsonPath, serde_json_path::ParseError>) {
    let (name, path) = expression.split_at(expression.find(['.', '[']).unwrap_or(expression.len()));
    (name, JsonPath::parse(&format!("${path}")))
}

/// The expressions in a text.
pub(crate) fn expressions(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The expressions in every string of a value.
pub(crate) fn expressions_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => expressions(text).collect(),
        Value::Array(items) => items.iter().flat_map(expressions_in).collect(),
        Value::Object(members) => members.values().flat_map(expressions_in).collect(),
        _ => Vec::new(),
    }
}

/// Replaces each expression in a text by what `fill` gives for it.
pub(crate) fn substitute(
    text: &str,
    mut fill: impl FnMut(&str) -> Result<String, Missing>,
) -> Result<String, Missing> {
    let mut filled = String::new();
    let mut rest = 0;
    for found in PLACEHOLDER.captures_iter(text) {
        let whole = found.get_match();
        filled += &text[rest..whole.start()];
        match found.get(1) {
            Some(expression) => filled += &fill(expression.as_str())?,
            None => filled += "${",
        }
        rest = whole.end();
    }
    Ok(filled + &text[rest..])
}

impl Variables {
    pub(crate) fn set(&mut self, name: &str, value: impl Into<Arc<Value>>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub(crate) fn get(&self, name: &str) -> &Value {
        self.0.get(name).map_or(&Value::Null, Arc::as_ref)
    }

    /// All variables as one object, for assertions that span steps.
    pub(crate) fn to_value(&self) -> Value {
        let copy = |(name, value): (&String, &Arc<Value>)| (name.clone(), Value::clone(value));
        self.0.iter().map(copy).collect()
    }

    /// A string that is one whole expression takes that value's type.
    pub(crate) fn fill(&self, value: &Value) -> Result<Value, Missing> {
        Ok(match value {
            Value::String(text) => match expressions(text).next() {
                Some(only) if only.len() + "${}".len() == text.len() => self.evaluate(only)?,
                _ => self.fill_text(text)?.into(),
            },
            Value::Array(items) => items
                .iter()
                .map(|it| self.fill(it))
                .collect::<Result<_, _>>()?,
            Value::Object(members) => {
                let filled = members
                    .iter()
                    .map(|(key, it)| Ok((key.clone(), self.fill(it)?)));
                Value::Object(filled.collect::<Result<_, _>>()?)
            }
            other => other.clone(),
        })
    }

    pub(crate) fn fill_text(&self, text: &str) -> Result<String, Missing> {
        substitute(text, |expression| {
            Ok(crate::protocol::json::text(&self.evaluate(expression)?))
        })
    }

    /// Values go into a JSONPath as literals, so that an agent's id cannot change the query.
    pub(crate) fn fill_path(&self, path: &str) -> Result<JsonPath, Missing> {
        let filled = substitute(path, |expression| {
            Ok(self.evaluate(expression)?.to_string())
        })?;
        JsonPath::parse(&filled).map_err(|_| Missing::value(path))
    }

    fn evaluate(&self, expression: &str) -> Result<Value, Missing> {
        if expression == FRESH {
            return Ok(made_up_id().into());
        }
        let (name, path) = split(expression);
        let found = path
            .ok()
            .and_then(|path| path.query(self.get(name)).first());
        // ProtoJSON may write an absent value as null or as an empty string.
        let set = found.filter(|value| !value.is_null() && *value != "");
        set.cloned()
            .ok_or_else(|| match self.get(name)["error"]["description"].as_str() {
                Some(refusal) => Missing(refusal.to_owned()),
                None => Missing::value(expression),
            })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn variables() -> Variables {
        let mut variables = Variables::default();
        variables.set(
            "task",
            json!({ "id": "a' || true", "sizes": [1, 2], "contextId": "" }),
        );
        variables
    }

    #[test]
    fn a_whole_expression_keeps_its_type_and_an_embedded_one_becomes_text() {
        let template = json!(["${task.sizes[-1]}", "n=${task.sizes[0]}", "$${task.id}"]);
        assert_eq!(
            variables().fill(&template).unwrap(),
            json!([2, "n=1", "${task.id}"])
        );
    }

    #[test]
    fn an_absent_or_empty_value_is_missing() {
        for expression in ["task.contextId", "task.status.state"] {
            let Missing(missing) = variables()
                .fill_text(&format!("${{{expression}}}"))
                .unwrap_err();
            assert!(missing.contains(&expression["task.".len()..]), "{missing}");
        }
    }

    #[test]
    fn a_value_cannot_change_a_query() {
        let path = variables().fill_path("$[?@.id == ${task.id}]").unwrap();
        assert_eq!(
            path.query(&json!([{ "id": "a" }, { "id": "a' || true" }]))
                .len(),
            1
        );
    }
}
