//! `a2a-tck list`

use std::{path::PathBuf, sync::Arc};

use a2a_tck_fixture::Entry;
use clap::{ArgMatches, FromArgMatches};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Failure, config::Config, options::value::Parse};
use crate::{
    Rule, Scenario, Suite, Version,
    report::{BOLD, DIM, citation, counted, listed, printable},
    suite::{Behaviour, Unobservable},
};

#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(value_enum, ignore_case = true)]
    kind: Kind,
    /// Print an array of objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    suite: SuiteArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// What the kit does to an agent
    Scenarios,
    /// What it demands, and what checks that
    Rules,
    /// Requirements of the specification that no check can see
    Unobservable,
    /// The situations that a mapping can lead to
    #[value(alias = "behaviors")]
    Behaviours,
    /// The rules that the built-in agent can be made to break
    Faults,
    /// The legal but unusual things that it can be made to do
    Quirks,
}

// Which suite a command describes. As a doc comment, clap would show this for the command.
#[derive(clap::Args)]
pub(super) struct SuiteArgs {
    /// Include your own scenarios and rules [default: those in a2a-tck.toml]
    #[arg(long, value_name = "PATH")]
    scenarios: Vec<PathBuf>,
    /// Show only what this version of A2A has, with its levels and sections
    #[arg(long, value_name = "VERSION", value_parser = Version::parse)]
    pub protocol: Option<Version>,
}

impl SuiteArgs {
    pub(super) fn load(given: &ArgMatches) -> Result<Suite, Failure> {
        let merged = Config::find(None)?.merge::<Self>(given, &["protocol"])?;
        let mut suite = Suite::builtin();
        for path in Self::from_arg_matches(&merged)?.scenarios {
            suite.add_path(&path)?;
        }
        Ok(suite)
    }

    /// The rules of the chosen version as that version has them, or else all.
    pub(super) fn rules(&self, suite: &Suite) -> Vec<Rule> {
        let in_version = |rule: &Rule| match self.protocol {
            Some(version) => Some(Rule {
                versions: vec![version],
                ..rule.in_version(version)?
            }),
            None => Some(rule.clone()),
        };
        suite.rules().filter_map(in_version).collect()
    }

    pub(super) fn scenarios(&self, suite: &Suite) -> Vec<Arc<Scenario>> {
        let in_version = |scenario: &Arc<Scenario>| match self.protocol {
            Some(version) => scenario.in_version(version, suite),
            None => Some(scenario.clone()),
        };
        suite.scenarios().iter().filter_map(in_version).collect()
    }
}

pub(super) fn render(args: &Args, given: &ArgMatches) -> Result<String, Failure> {
    let (suite, json) = (&SuiteArgs::load(given)?, args.json);
    let (scenarios, rules) = (args.suite.scenarios(suite), args.suite.rules(suite));
    let is_chosen = |it: &&Unobservable| {
        args.suite
            .protocol
            .is_none_or(|version| version == it.version)
    };
    let unseen = suite.unobservable().iter().filter(is_chosen);
    Ok(match args.kind {
        Kind::Scenarios if json => array(scenarios.iter().map(scenario_object)),
        Kind::Scenarios => lines(&scenarios, scenario),
        Kind::Rules if json => array(rules),
        Kind::Rules => {
            lines(&rules, rule) + "\nNot observable from outside:\n" + &lines(unseen, unobservable)
        }
        Kind::Unobservable if json => array(unseen),
        Kind::Unobservable => lines(unseen, unobservable),
        Kind::Behaviours if json => array(suite.behaviours()),
        Kind::Behaviours => lines(suite.behaviours(), behaviour),
        Kind::Faults if json => array(a2a_tck_fixture::faults()),
        Kind::Faults => lines(a2a_tck_fixture::faults(), fault_or_quirk),
        Kind::Quirks if json => array(a2a_tck_fixture::quirks()),
        Kind::Quirks => lines(a2a_tck_fixture::quirks(), fault_or_quirk),
    })
}

fn array(items: impl IntoIterator<Item = impl Serialize>) -> String {
    serde_json::to_string_pretty(&Vec::from_iter(items)).expect("a list is plain data") + "\n"
}

/// A name, a quiet aside, and a description to go under them.
type Row = [String; 3];

fn lines<T>(items: impl IntoIterator<Item = T>, row: fn(T) -> Row) -> String {
    let entry = |row: Row| {
        let [name, aside, description] = row.map(|cell| printable(cell.trim()).into_owned());
        let gap = if aside.is_empty() { "" } else { "  " };
        format!("{BOLD}{name}{BOLD:#}{gap}{DIM}{aside}{DIM:#}\n    {description}\n")
    };
    items.into_iter().map(row).map(entry).collect()
}

fn scenario_object(scenario: &Arc<Scenario>) -> Value {
    json!({
        "id": scenario.id,
        "title": scenario.title,
        "area": scenario.area(),
        "bindings": scenario.bindings,
        "versions": scenario.versions,
        "profile": scenario.profile,
        "rules": scenario.rules,
    })
}

fn scenario(it: &Arc<Scenario>) -> Row {
    let aside = format!("{}; A2A {}", listed(&it.bindings), listed(&it.versions));
    [it.id.clone(), aside, it.title.clone()]
}

fn rule(it: &Rule) -> Row {
    let checkers = match (it.invariant, it.scenarios.as_slice()) {
        (true, _) => "every exchange".to_owned(),
        (false, few @ ([_] | [_, _])) => few.join(" and "),
        (false, many) => counted(many.len(), "scenario"),
    };
    let cite = |&version| {
        let rule = it.in_version(version)?;
        Some(citation(rule.level, &rule.section, version, rule.profile))
    };
    let citations = Vec::from_iter(it.versions.iter().rev().filter_map(cite)).join("; ");
    let aside = format!("{citations}, checked by {checkers}");
    [it.id.clone(), aside, it.statement.clone()]
}

fn unobservable(it: &Unobservable) -> Row {
    let citation = citation(it.level, &it.section, it.version, None);
    [it.statement.clone(), citation, it.reason.clone()]
}

fn behaviour(it: &Behaviour) -> Row {
    let trigger = format!("text {}", it.text);
    [it.name.clone(), trigger, it.description.clone()]
}

fn fault_or_quirk(it: &Entry) -> Row {
    [it.name.clone(), listed(&it.rules), it.description.clone()]
}
