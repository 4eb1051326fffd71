//! Scripts: what an agent offers, and what it does with each message.
//!
//! The doc comments of the format's types are also the descriptions in its JSON Schema.

mod action;
mod artifact;
pub(crate) mod built_in;
pub(crate) mod card;
mod check;
mod content;
mod matcher;
pub(crate) mod oauth;
mod pasted_card;
mod pattern;
mod policy;
mod rule;
mod run;
mod scalar;
mod trouble;
mod turn;

use std::{collections::BTreeMap, sync::Arc};

use a2a_tck_schemas::{
    Binding, Version,
    yaml::{Location, Mistake, Source, Spanned},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub(crate) use a2a_tck_schemas::yaml::OneOrMany;

pub(crate) use self::{
    action::Action,
    built_in::BUILT_IN,
    content::text_part,
    policy::Policy,
    rule::{FirstResponse, Rule, RuleUses, choose, near_misses},
    run::Run,
    scalar::Delay,
    trouble::Trouble,
    turn::{ContextHistory, Turn},
};
use crate::{Error, security::Caller};

/// The JSON Schema of a script.
pub const SCRIPT_SCHEMA: &str = include_str!("../../script.schema.json");

pub(crate) const NO_OAUTH: &str = "this agent has no authorization server";

/// Fields of an agent card, as in the specification.
pub(crate) type CardFields = BTreeMap<String, Spanned<Value>>;

/// One agent of the fixture. A file holds several, each with its own `path`, between `---` lines.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "a2a-tck fixture script")]
pub(crate) struct Script {
    /// The version of this format.
    #[serde(rename = "formatVersion")]
    _version: scalar::FormatVersion,
    /// Where the agent is mounted, such as `/booking`. The default is the root.
    #[schemars(with = "Option<String>")]
    pub path: Option<Spanned<String>>,
    /// Fields of the agent card, or a real agent's whole card. The fixture fills in the interfaces
    /// and whatever is left out.
    #[schemars(with = "BTreeMap<String, Value>", skip_serializing)]
    pub card: CardFields,
    /// Fields in which the extended card differs from the public one.
    #[schemars(with = "Option<BTreeMap<String, Value>>")]
    pub extended_card: Option<CardFields>,
    /// The bindings to serve, the preferred one first. The default is those of a pasted card, or
    /// else all three.
    #[schemars(with = "Option<Vec<Binding>>")]
    pub bindings: Option<Spanned<Vec<Binding>>>,
    /// What is served without `bindings`. Empty means all three.
    #[serde(skip)]
    default_bindings: Vec<Binding>,
    /// The protocol versions to serve. The default is every one that the agent can: 0.3 needs
    /// JSON-RPC, and has no tenants.
    #[schemars(with = "Option<Vec<Version>>")]
    pub versions: Option<Spanned<Vec<Version>>>,
    /// Tenants that the interfaces declare. Every request has to name one.
    #[schemars(with = "Option<Vec<String>>")]
    pub tenants: Option<Spanned<Vec<String>>>,
    /// Who may sign in. Each caller sees only its own tasks.
    #[schemars(with = "Option<Vec<Caller>>")]
    pub callers: Option<Vec<Spanned<Caller>>>,
    /// Issue OAuth 2 tokens to these clients, and require them.
    pub oauth: Option<oauth::OAuth>,
    /// Choices that the specification leaves to the agent.
    pub policy: Policy,
    /// What to do with a message. The first rule that matches wins.
    #[schemars(with = "Option<Vec<Rule>>")]
    pub rules: Option<Vec<Spanned<Arc<Rule>>>>,
    /// Give messages that match no rule to the built-in behaviours.
    pub built_in: bool,
    /// Trouble that is in force from the start.
    #[schemars(with = "Option<Vec<Trouble>>")]
    pub trouble: Vec<Spanned<Trouble>>,
}

impl Script {
    /// Reads and checks every agent of a file.
    pub(crate) fn parse(source: Source) -> Result<Vec<Self>, Mistake> {
        let mut scripts: Vec<Self> = source.documents().map_err(|mistake| {
            // A newer format is the cause of whatever else was not understood.
            source
                .documents::<scalar::Versioned>()
                .err()
                .unwrap_or(mistake)
        })?;
        scripts.iter_mut().for_each(pasted_card::convert);
        check::file(&scripts).map_err(|it| it.within(source))?;
        Ok(scripts)
    }

    pub(crate) fn default_bindings(&self) -> &[Binding] {
        if self.default_bindings.is_empty() {
            Binding::PROTOCOLS
        } else {
            &self.default_bindings
        }
    }

    /// Says whether gRPC is among the bindings that are served without `bindings`.
    pub(crate) fn set_default_grpc(&mut self, is_served: bool) {
        let mut bindings = self.default_bindings().to_vec();
        if !is_served {
            bindings.retain(|binding| *binding != Binding::Grpc);
            if bindings.is_empty() {
                bindings.push(Binding::JsonRpc);
            }
        } else if !bindings.contains(&Binding::Grpc) {
            bindings.push(Binding::Grpc);
        }
        self.default_bindings = bindings;
    }

    pub(crate) fn own_rules(&self) -> Vec<Arc<Rule>> {
        self.rules
            .iter()
            .flatten()
            .map(|it| it.value.clone())
            .collect()
    }

    /// The agent's path: empty for the root, and otherwise with no closing slash.
    pub(crate) fn mount(&self) -> &str {
        self.path
            .as_ref()
            .map_or("", |it| it.value.trim_end_matches('/'))
    }
}

/// The agents of these files, given as name and text, or the built-in agent if there are none.
pub(crate) fn parse_files<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<Vec<Script>, Error> {
    let mut scripts = Vec::new();
    for (name, text) in files {
        scripts.extend(Script::parse(Source { name, text })?);
    }
    if scripts.is_empty() {
        scripts.push(built_in::standard());
    }
    Ok(scripts)
}

/// Reads and checks one piece of trouble, or a list of them.
pub(crate) fn parse_trouble(
    source: Source,
    callers: &[Caller],
) -> Result<Vec<Spanned<Trouble>>, Mistake> {
    let mut trouble = Vec::new();
    for Spanned {
        value,
        referenced,
        defined,
    } in source.documents::<Spanned<OneOrMany<Trouble>>>()?
    {
        trouble.extend(
            value
                .0
                .into_iter()
                .map(|it| Spanned::new(it, referenced, defined)),
        );
    }
    if trouble.is_empty() {
        let fix = "write some, such as `{ status: 503, times: 1 }`";
        return Err(source.mistake(Location::UNKNOWN, "there is no trouble here", fix));
    }
    check::trouble(&trouble, callers).map_err(|it| it.within(source))?;
    Ok(trouble)
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;

    #[test]
    fn the_committed_schema_is_current() {
        let fresh = format!("{:#}\n", schemars::schema_for!(Script).to_value());
        if env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write("script.schema.json", &fresh).unwrap();
        } else {
            assert!(
                fresh == SCRIPT_SCHEMA,
                "stale: run the tests with UPDATE_SCHEMAS=1"
            );
        }
    }
}
