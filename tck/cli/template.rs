//! The configuration file that `init` starts from: all comments, and some of them about the card.

use std::collections::BTreeSet;

use serde_json::Value;

use super::config::FORMAT_VERSION;
use crate::{
    Suite,
    protocol::{
        card::{Card, Scheme, ServerUrl},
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
        oauth = comments.oauth(agent),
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

    fn oauth(&self, agent: &Agent) -> String {
        let Some(scheme) = agent.cards.iter().find_map(|it| it.card.oauth_scheme()) else {
            return String::new();
        };
        let value = |text: &str| toml::Value::from(self.quote(Some(text)));
        let mut lines = "# The card offers OAuth 2, so the kit can get and renew tokens itself.\n\
            # oauth-client-id = \"my-client\"\n\
            # oauth-client-secret = \"${OAUTH_CLIENT_SECRET}\"\n"
            .to_owned();
        if !scheme.scopes.is_empty() {
            let scopes = scheme.scopes.iter().take(MOST_EXAMPLES).map(|it| value(it));
            lines += &format!("# oauth-scope = {}\n", toml::Value::Array(scopes.collect()));
        }
        match &scheme.server {
            Some(ServerUrl::Token(url) | ServerUrl::OtherFlow(url)) => {
                lines += &format!(
                    "# The card names this endpoint. Setting it here trusts its host with the secret.\n\
                     # oauth-token-url = {}\n",
                    value(url)
                );
            }
            Some(ServerUrl::Metadata(url)) => {
                lines += &format!(
                    "# Its token endpoint is named at {}. Another host than the target's needs allow-host.\n",
                    value(url)
                );
            }
            None => lines += "# oauth-token-url = \"https://login.example/token\"\n",
        }
        lines
            + "# Or take tokens from a command:\n# token-command = \"gcloud auth print-identity-token\"\n"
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
