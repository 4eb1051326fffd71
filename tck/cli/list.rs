//! `a2a-tck list`

use std::{path::PathBuf, sync::Arc};

use a2a_tck_fixture::Entry;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Failure, config::Config, options::SelectionOptions};
use crate::{
    Rule, Scenario, Suite,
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
    /// The situations that a mapping can bring about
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
}

impl SuiteArgs {
    pub(super) fn load(&self) -> Result<Suite, Failure> {
        let mut selection = SelectionOptions {
            scenarios: self.scenarios.clone(),
            ..SelectionOptions::default()
        };
        Config::find(None)?.fill(&mut selection)?;
        Ok(selection.extend(Suite::builtin())?)
    }
}

pub(super) fn render(args: &Args) -> Result<String, Failure> {
    let (suite, json) = (|| args.suite.load(), args.json);
    Ok(match args.kind {
        Kind::Scenarios if json => array(suite()?.scenarios().iter().map(scenario_object)),
        Kind::Scenarios => lines(suite()?.scenarios(), scenario),
        Kind::Rules if json => array(suite()?.rules()),
        Kind::Rules => {
            let suite = suite()?;
            let unseen = lines(suite.unobservable(), unobservable);
            lines(suite.rules(), rule) + "\nNot observable from outside:\n" + &unseen
        }
        Kind::Unobservable if json => array(suite()?.unobservable()),
        Kind::Unobservable => lines(suite()?.unobservable(), unobservable),
        Kind::Behaviours if json => array(suite()?.behaviours()),
        Kind::Behaviours => lines(suite()?.behaviours(), behaviour),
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
        "profile": scenario.profile,
        "rules": scenario.rules,
    })
}

fn scenario(it: &Arc<Scenario>) -> Row {
    [it.id.clone(), listed(&it.bindings), it.title.clone()]
}

fn rule(it: &Rule) -> Row {
    let checkers = match (it.invariant, it.scenarios.as_slice()) {
        (true, _) => "every exchange".to_owned(),
        (false, few @ ([_] | [_, _])) => few.join(" and "),
        (false, many) => counted(many.len(), "scenario"),
    };
    let citation = citation(it.level, &it.section, it.profile);
    let aside = format!("{citation}, checked by {checkers}");
    [it.id.clone(), aside, it.statement.clone()]
}

fn unobservable(it: &Unobservable) -> Row {
    let citation = citation(it.level, &it.section, None);
    [it.statement.clone(), citation, it.reason.clone()]
}

fn behaviour(it: &Behaviour) -> Row {
    let trigger = format!("text {}", it.text);
    [it.name.clone(), trigger, it.description.clone()]
}

fn fault_or_quirk(it: &Entry) -> Row {
    [it.name.clone(), listed(&it.rules), it.description.clone()]
}
