//! The configuration file that `init` starts from: all comments, and some of them about the card.

use std::collections::BTreeSet;

use serde_json::Value;

use super::config::FORMAT_VERSION;
use crate::{
    Suite,
    protocol::{
        card::{Card, Scheme},
        json::items,
    },
    report::{printable, secrets::Secrets},
    runner::discover::Agent,
};

const MOST_EXAMPLES: usize = 8;
const LONGEST_QUOTE: usize = 120;

pub(super) fn text(agent: &Agent, secrets: &Secrets, messages: usize, suite: &Suite) -> String {
    let card = &agent.card;
    let comments = Comments { card, secrets };
    format!(
        include_str!("template.toml.in"),
        name = comments.quote(card.0["name"].as_str()),
        version = FORMAT_VERSION,
        interfaces = comments.interfaces(agent),
        schemes = comments.schemes(),
        messages = messages,
        examples = comments.examples(),
        behaviours = behaviours(suite),
    )
}

struct Comments<'a> {
    card: &'a Card,
    secrets: &'a Secrets,
}

impl Comments<'_> {
    /// Text of the card's, as part of one line. A URL in it may repeat the caller's key.
    fn quote(&self, text: Option<&str>) -> String {
        let masked = self
            .secrets
            .mask_and_cut(text.unwrap_or("?"), LONGEST_QUOTE);
        printable(&masked).into_owned()
    }

    fn interfaces(&self, agent: &Agent) -> String {
        let line = |interface: &Value| {
            let keys = ["protocolBinding", "protocolVersion", "url"];
            let [binding, version, url] = keys.map(|key| self.quote(interface[key].as_str()));
            format!("#   {binding} {version} at {url}\n")
        };
        let interfaces = agent.cards.iter().flat_map(|it| it.card.interfaces());
        let lines = BTreeSet::from_iter(interfaces.map(line));
        lines.into_iter().take(MOST_EXAMPLES).collect()
    }

    fn schemes(&self) -> String {
        let line = |(name, scheme): (&str, Scheme)| {
            let name = self.quote(Some(name));
            format!(
                "# The card has the scheme {name}: set {}.\n",
                scheme.option()
            )
        };
        self.card.schemes().take(MOST_EXAMPLES).map(line).collect()
    }

    fn examples(&self) -> String {
        let skills = items(&self.card.0["skills"]).iter();
        let examples = skills.flat_map(|skill| items(&skill["examples"]));
        let line = |example: &Value| format!("#   {}\n", self.quote(example.as_str()));
        match String::from_iter(examples.take(MOST_EXAMPLES).map(line)) {
            lines if lines.is_empty() => lines,
            lines => format!("# The card gives these examples:\n{lines}"),
        }
    }
}

fn behaviours(suite: &Suite) -> String {
    let all = suite.behaviours().iter();
    all.filter(|it| it.follows.is_none() && it.like.is_none())
        .map(|it| format!("\n# {}\n# {} = \"...\"\n", it.description, it.name))
        .collect()
}
