//! Checks that templates and paths are well-formed, and use only names that earlier steps gave.

use a2a_tck_schemas::yaml::{Mistake, suggestion};
use serde_json_path::JsonPath;

use super::{Checker, shape::Shape};
use crate::suite::{Assertion, Selector, syntax::At, template};

impl Checker<'_> {
    pub(super) fn assertions<T>(
        &mut self,
        place: &At<T>,
        assertions: &[Assertion],
    ) -> Result<(), Mistake> {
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

    pub(super) fn expressions<'e, T>(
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
            if let Some((field, known)) =
                self.names[name].impossible_field(&expression[name.len()..])
            {
                let problem =
                    format!("`${{{expression}}}` can have no value: there is no field `{field}`");
                return Err(self.mistake(
                    place,
                    problem,
                    suggestion(field, known.iter().map(String::as_str)),
                ));
            }
        }
        Ok(())
    }

    pub(super) fn variable<T>(&self, place: &At<T>, name: &str) -> Result<(), Mistake> {
        if self.names.contains_key(name) {
            return Ok(());
        }
        Err(self.unknown(place, ("name", name), self.names.keys().map(String::as_str)))
    }

    pub(super) fn define(&mut self, name: &At<String>, shape: Shape) -> Result<(), Mistake> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(self.mistake(name, "this is no name", "use letters, digits and `_`"));
        }
        match self.names.insert(name.to_string(), shape) {
            Some(_) => Err(self.mistake(
                name,
                format!("the name `{}` is taken", name.value),
                "choose another",
            )),
            None => Ok(()),
        }
    }
}
