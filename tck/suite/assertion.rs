//! Whether one assertion holds, and if not, what to say.

use std::borrow::Cow;

use serde_json::Value;

use crate::{
    protocol::json::{self, quote},
    suite::{
        Assertion, HttpFact, Selector, Test,
        template::{Missing, Variables},
    },
    traffic::Exchange,
};

/// What assertions select from.
pub(crate) struct Facts<'a> {
    /// Absent if an error came.
    pub result: Option<&'a Value>,
    pub exchange: Option<&'a Exchange>,
    pub variables: &'a Variables,
}

impl<'a> Facts<'a> {
    /// A value that no single exchange gave.
    pub(crate) fn of_value(value: &'a Value, variables: &'a Variables) -> Self {
        Self {
            result: Some(value),
            exchange: None,
            variables,
        }
    }

    /// What was expected and what was there, if an assertion does not hold.
    pub(crate) fn mismatch(
        &self,
        assertion: &Assertion,
    ) -> Result<Option<(String, String)>, Missing> {
        let selected = self.select(&assertion.selector)?;
        let selected: Vec<&Value> = selected.iter().map(AsRef::as_ref).collect();
        let operands = assertion
            .test
            .operands()
            .iter()
            .map(|it| self.variables.fill(it));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let fails = !holds(&assertion.test, &operands, &selected);
        Ok(fails.then(|| (expected(&assertion.test, &operands), actual(&selected))))
    }

    fn select(&self, selector: &Selector) -> Result<Vec<Cow<'a, Value>>, Missing> {
        let response = self.exchange.and_then(|it| it.response.as_ref());
        let fact: Option<Value> = match selector {
            Selector::Path(path) => {
                let path = self.variables.fill_path(path)?;
                let found = path.query(self.result.unwrap_or(&Value::Null));
                return Ok(found.into_iter().map(Cow::Borrowed).collect());
            }
            Selector::Header(name) => {
                let fields = response.map(|it| it.headers_and_trailers());
                let values = fields.iter().flat_map(|it| it.get_all(name));
                let values: Vec<_> = values.map(|it| json::excerpt(it.as_bytes())).collect();
                (!values.is_empty()).then(|| values.join(", ").into())
            }
            Selector::Http(HttpFact::Status) => response.map(|it| it.status.as_u16().into()),
            Selector::Http(HttpFact::Body) => {
                response.map(|it| json::excerpt(it.body.trim_ascii()).into())
            }
        };
        Ok(fact.into_iter().map(Cow::Owned).collect())
    }
}

fn holds(test: &Test, operands: &[Value], selected: &[&Value]) -> bool {
    let is_operand = |value: &Value| operands.iter().any(|it| json::same(it, value));
    let all =
        |test: &dyn Fn(&Value) -> bool| !selected.is_empty() && selected.iter().all(|it| test(it));
    match test {
        Test::Equals(_) | Test::OneOf(_) => all(&is_operand),
        Test::Includes(_) => selected.iter().any(|it| is_operand(it)),
        Test::Excludes(_) => !selected.iter().any(|it| is_operand(it)),
        Test::Matches(pattern) => all(&|it| it.as_str().is_some_and(|it| pattern.is_match(it))),
        Test::Count { least, most } => (*least..=*most).contains(&selected.len()),
        Test::Alike(count) => {
            selected.is_empty()
                || (selected.len() == *count && all(&|it| json::same(it, selected[0])))
        }
    }
}

fn expected(test: &Test, operands: &[Value]) -> String {
    let wanted = operands.iter().map(quote).collect::<Vec<_>>().join(" or ");
    match test {
        Test::Equals(_) | Test::OneOf(_) => wanted,
        Test::Includes(_) => format!("{wanted} among the values"),
        Test::Excludes(_) => format!("anything but {wanted}"),
        Test::Matches(pattern) => format!("a match of /{pattern}/"),
        Test::Alike(count) => format!("{count} equal values"),
        Test::Count { least, most } => match (*least, *most) {
            (_, 0) => "nothing".to_owned(),
            (1, usize::MAX) => "a value".to_owned(),
            (_, usize::MAX) => format!("at least {least} values"),
            (0, _) => format!("at most {most} values"),
            _ => format!("exactly {most} values"),
        },
    }
}

fn actual(selected: &[&Value]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<_> = selected.iter().copied().take(SHOWN).map(quote).collect();
    match selected.len() {
        0 => "nothing".to_owned(),
        1 => shown.concat(),
        count => format!("{count} values: {}", shown.join(", ")),
    }
}
