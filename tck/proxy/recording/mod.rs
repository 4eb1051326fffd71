//! Turns the conversations that were watched into a script for the fixture.
//!
//! `turn` reads each message and its answer from the calls, `steps` follows a task through its
//! events, `rules` merges and orders the turns, and `content` and `yaml` write what they hold.

mod content;
mod rules;
mod steps;
mod turn;
mod yaml;

use std::fmt::Write;

use serde_json::{Value, json};

use self::{content::Cleaner, rules::Rules, turn::Turn};
use super::Watched;
use crate::{
    Binding,
    protocol::{card::Card, json::items, task::field},
    report::listed,
};

const HEADING: &str = "# Recorded by `a2a-tck proxy`. Serve it with `a2a-tck serve --script FILE`.";

/// The script, or nothing if no message was answered.
pub(super) fn script(watched: &Watched) -> Option<String> {
    let mut turns = Vec::new();
    for conversation in &watched.conversations.all {
        let secrets = (watched.secrets).with_those_in(conversation.exchanges(), &watched.card);
        let cleaner = Cleaner::new(secrets, conversation);
        turns.extend(Turn::all_in(conversation, watched, &cleaner));
    }
    if turns.is_empty() {
        return None;
    }
    turns.sort_by_key(|turn| turn.started);
    let mut text = format!("{HEADING}\nformatVersion: 1\n");
    write_card(&mut text, watched, &turns);
    text += "rules:\n";
    Rules::of(&turns).write(&mut text);
    Some(text)
}

fn write_card(text: &mut String, watched: &Watched, turns: &[Turn]) {
    let results = watched.report.results.iter();
    let findings = results.filter(|it| it.binding == Binding::Card);
    let broken = findings.flat_map(|result| &result.findings);
    let mut comments = Vec::from_iter(comment_on(broken.map(|it| it.rule.as_str())));
    if watched.card.requires_credentials() {
        comments.push("The agent requires credentials. The mock lets every caller in.".to_owned());
    }
    for comment in comments {
        let _ = writeln!(text, "# {comment}");
    }
    let cleaner = Cleaner::of_secrets(watched.secrets.with_those_in([], &watched.card));
    let card = cleaner.json(&mock_card(&watched.card, turns));
    *text += "card:\n";
    let mut fields = Vec::from_iter(card.as_object().into_iter().flatten());
    fields.sort_by_key(|(name, _)| *name != "name");
    for (name, value) in fields {
        let name = yaml::string(name);
        if items(value).first().is_some_and(Value::is_object) {
            let _ = writeln!(text, "  {name}:");
            for item in items(value) {
                let _ = writeln!(text, "    - {}", yaml::json(item));
            }
        } else {
            let _ = writeln!(text, "  {name}: {}", yaml::json(value));
        }
    }
}

/// The agent's card, without what would change from run to run or turn the client away.
fn mock_card(card: &Card, turns: &[Turn]) -> Value {
    let mut mock = (*card.0).clone();
    let without = |holder: &mut Value, names: &[&str]| {
        if let Value::Object(members) = holder {
            members.retain(|name, _| !names.contains(&name.as_str()));
        }
    };
    let security = ["security", "securityRequirements", "security_requirements"];
    let addresses = ["url", "additionalInterfaces", "supported_interfaces"];
    let of_0_3 = [
        "preferredTransport",
        "protocolVersion",
        "supportsAuthenticatedExtendedCard",
    ];
    let names = [&security[..], &addresses, &of_0_3, &["signatures"]].concat();
    without(&mut mock, &names);
    let skills = mock.get_mut("skills").and_then(Value::as_array_mut);
    (skills.into_iter().flatten()).for_each(|skill| without(skill, &security));
    if !mock["capabilities"].is_object() {
        mock["capabilities"] = json!({});
    }
    // Only a caller whom the mock knows could read the extended card.
    without(&mut mock["capabilities"], &["extendedAgentCard"]);
    if !mock["name"].is_string() {
        mock["name"] = "Recorded agent".into();
    }

    // The agent's own bindings come first, so that a client chooses as it did.
    let offered = card.interfaces().iter();
    let offered = offered.filter_map(|it| Binding::from_card_name(field(it, "protocolBinding")?));
    let mut interfaces = Vec::new();
    for binding in offered.chain(Binding::PROTOCOLS.iter().copied()) {
        let interface = json!({ "protocolBinding": binding.card_name() });
        if !interfaces.contains(&interface) {
            interfaces.push(interface);
        }
    }
    mock["supportedInterfaces"] = interfaces.into();

    // The mock refuses what its card does not list, and an agent may not.
    let taken = turns.iter().flat_map(|turn| &turn.accepted_media_types);
    let mut unlisted = Vec::from_iter(taken.filter(|media_type| !card.takes(media_type)));
    unlisted.sort();
    unlisted.dedup();
    if !unlisted.is_empty() {
        let listed = items(&mock["defaultInputModes"]).iter().cloned();
        let unlisted = unlisted.into_iter().map(|it| json!(it));
        mock["defaultInputModes"] = listed.chain(unlisted).collect();
    }
    mock
}

/// The comment on the rules that the agent broke, if it broke any.
fn comment_on<'r>(rules: impl Iterator<Item = &'r str>) -> Option<String> {
    let mut rules = Vec::from_iter(rules.filter(|rule| !rule.starts_with("client.")));
    rules.sort_unstable();
    rules.dedup();
    (!rules.is_empty()).then(|| {
        let rules = listed(rules);
        format!("The agent broke {rules}. This is the nearest legal behaviour.")
    })
}
