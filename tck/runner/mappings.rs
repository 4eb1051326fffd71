//! Checks the user's mappings, so that a mistake in one is not taken for the agent's.

use a2a_tck_schemas::{descriptor, yaml::suggestion};

use crate::{Binding, Mapping, Settings, SettingsError, Suite, check::schema::schema_errors};

pub(super) fn check(settings: &Settings, suite: &Suite) -> Result<(), SettingsError> {
    let names = || suite.behaviours().iter().map(|it| it.name.as_str());
    for (name, mapping) in &settings.mappings {
        if !names().any(|it| it == name) {
            let nearest = suggestion(name, names());
            return Err(SettingsError(format!(
                "`{name}` is no behaviour; {nearest}"
            )));
        }
        let mut messages = std::iter::successors(Some(mapping), |it| it.follow_up.as_deref());
        if let Some(flaw) = messages.find_map(flaw) {
            return Err(SettingsError(format!(
                "the mapping for `{name}` has {flaw}"
            )));
        }
    }
    Ok(())
}

fn flaw(message: &Mapping) -> Option<String> {
    if message.text.is_none() && message.parts.is_empty() {
        return Some("a message with neither `text` nor `parts`".to_owned());
    }
    let model = descriptor::message("Part").expect("it is in the model");
    let mut flaws = message
        .parts
        .iter()
        .flat_map(|part| schema_errors(Binding::Rest, &model, part, "part"));
    flaws.next().map(|it| {
        format!(
            "at {}: {}, where {} belongs",
            it.path, it.actual, it.expected
        )
    })
}
