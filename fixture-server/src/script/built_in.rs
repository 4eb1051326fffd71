//! The scripts that are part of this crate.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use a2a_tck_schemas::yaml::{Location, Source, Spanned};
use serde_json::{Value, json};

use super::{CardFields, Delay, Rule, Script};
use crate::Error;

const BEHAVIOURS: &str = include_str!("../../behaviours.yaml");

/// The behaviours that an agent has when its script brings no rules. They are read when the first
/// message needs them, which lets the fixture start sooner.
pub(crate) static BUILT_IN: LazyLock<Vec<Arc<Rule>>> =
    LazyLock::new(|| embedded(BEHAVIOURS).own_rules());

/// The agent that is served when there is no script. It is not written in YAML, so that a
/// plain start never loads that parser.
pub(crate) fn standard() -> Script {
    let about = "deterministic agent for tests. It echoes what it is sent.";
    let modes = json!([
        "text/plain",
        "application/json",
        "application/octet-stream",
        "application/pdf",
        "image/png",
    ]);
    let extension = json!({
        "uri": "urn:a2a-tck:extension:optional:v1",
        "description":
            "Changes nothing. Replies name it in A2A-Extensions when the request does.",
    });
    let skill = json!({
        "id": "echo",
        "name": "Echo",
        "description": "Returns the parts of a message in an artifact.",
        "tags": ["echo", "testing"],
        "examples": ["hello"],
    });
    let extended = format!("The extended card of a {about}");
    Script {
        card: fields([
            ("name", "a2a-tck fixture".into()),
            ("description", format!("A {about}").into()),
            ("defaultInputModes", modes.clone()),
            ("defaultOutputModes", modes),
            ("capabilities", json!({ "extensions": [extension] })),
            ("skills", json!([skill])),
        ]),
        extended_card: Some(fields([("description", extended.into())])),
        ..Script::default()
    }
}

/// An ordinary agent that follows no test convention: it works for a while, then echoes.
pub(crate) fn echo(working: Duration) -> Result<Script, Error> {
    if working > Delay::LONGEST {
        return Err(Error::Setting("an echo takes at most 24h".into()));
    }
    Ok(embedded(&format!(
        "rules: [steps: [state: working, wait: {}ms, artifact: {{name: echo, echo: true}}, \
             state: completed]]",
        working.as_millis()
    )))
}

fn fields(fields: impl IntoIterator<Item = (&'static str, Value)>) -> CardFields {
    let without_location = |value| Spanned::new(value, Location::UNKNOWN, Location::UNKNOWN);
    let fields = fields.into_iter();
    fields
        .map(|(key, it)| (key.to_owned(), without_location(it)))
        .collect()
}

fn embedded(text: &str) -> Script {
    let name = "built-in script";
    let parsed = Source { name, text }.documents();
    parsed
        .unwrap_or_else(|mistake| panic!("{mistake}"))
        .remove(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::check;

    #[test]
    fn the_built_in_agent_passes_the_checks_of_a_script() {
        let (name, text) = ("behaviours.yaml", BEHAVIOURS);
        let script = Script {
            rules: embedded(text).rules,
            ..standard()
        };
        let checked = check::file(&[script]);
        checked
            .map_err(|it| it.within(Source { name, text }))
            .unwrap();
    }

    #[test]
    fn an_endless_echo_is_refused() {
        assert!(echo(Duration::MAX).is_err());
    }
}
