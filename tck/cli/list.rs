//! `a2a-tck list`

use std::{path::PathBuf, sync::Arc};

use a2a_tck_fixture::Entry;
use serde::Serialize;
use serde_json::json;

use super::{
    Failure,
    config::Config,
    options::SelectionOptions,
    output::{BOLD, DIM},
};
use crate::{
    Rule, Scenario, Suite,
    report::{counted, printable},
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

/// Which suite a command describes.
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
        if let Some(config) = Config::find(None)? {
            config.fill(&mut selection)?;
        }
        Ok(selection.suite()?)
    }
}

pub(super) fn render(args: &Args) -> Result<String, Failure> {
    let (suite, json) = (|| args.suite.load(), args.json);
    Ok(match args.kind {
        Kind::Scenarios => scenarios(&suite()?, json),
        Kind::Rules if json => rules(&suite()?, json),
        Kind::Rules => {
            let suite = suite()?;
            format!(
                "{}\nNot observable from outside:\n{}",
                rules(&suite, json),
                unobservable(&suite, json)
            )
        }
        Kind::Unobservable => unobservable(&suite()?, json),
        Kind::Behaviours => table(suite()?.behaviours(), json, |each| {
            [
                each.name.clone(),
                format!("text {}", each.text),
                each.description.clone(),
            ]
        }),
        Kind::Faults => traits(a2a_tck_fixture::faults(), json),
        Kind::Quirks => traits(a2a_tck_fixture::quirks(), json),
    })
}

fn table<T: Serialize>(
    items: impl IntoIterator<Item = T>,
    json: bool,
    row: impl Fn(T) -> [String; 3],
) -> String {
    if json {
        array(items)
    } else {
        lines(items.into_iter().map(row))
    }
}

fn array(items: impl IntoIterator<Item = impl Serialize>) -> String {
    serde_json::to_string_pretty(&Vec::from_iter(items)).expect("a list is plain data") + "\n"
}

/// Each row as a name with a quiet aside, and a description under them.
fn lines(rows: impl Iterator<Item = [String; 3]>) -> String {
    let entry = |row: [String; 3]| {
        let [name, aside, description] = row.map(|cell| printable(cell.trim()).into_owned());
        let gap = if aside.is_empty() { "" } else { "  " };
        format!("{BOLD}{name}{BOLD:#}{gap}{DIM}{aside}{DIM:#}\n    {description}\n")
    };
    rows.map(entry).collect()
}

fn scenarios(suite: &Suite, json: bool) -> String {
    if json {
        let object = |each: &Arc<Scenario>| {
            let Scenario {
                id,
                title,
                bindings,
                profile,
                rules,
                ..
            } = &**each;
            json!({ "id": id, "title": title, "area": each.area(), "bindings": bindings, "profile": profile, "rules": rules })
        };
        return array(suite.scenarios().iter().map(object));
    }
    lines(suite.scenarios().iter().map(|each| {
        let bindings: Vec<_> = each.bindings.iter().map(ToString::to_string).collect();
        [each.id.clone(), bindings.join(", "), each.title.clone()]
    }))
}

fn rules(suite: &Suite, json: bool) -> String {
    table(suite.rules(), json, |rule| {
        [rule.id.clone(), provenance(rule), rule.statement.clone()]
    })
}

fn provenance(rule: &Rule) -> String {
    let checkers = match (rule.invariant, rule.scenarios.as_slice()) {
        (true, _) => "every exchange".to_owned(),
        (false, few @ ([_] | [_, _])) => few.join(" and "),
        (false, many) => counted(many.len(), "scenario"),
    };
    let section = (!rule.section.is_empty()).then(|| format!("section {}", rule.section));
    let profile = rule.profile.map(|profile| format!("{profile} profile"));
    let parts = [
        Some(rule.level.to_string().to_uppercase()),
        section,
        profile,
        Some(format!("checked by {checkers}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn unobservable(suite: &Suite, json: bool) -> String {
    table(suite.unobservable(), json, |each| {
        let citation = format!(
            "{}, section {}",
            each.level.to_string().to_uppercase(),
            each.section
        );
        [each.statement.clone(), citation, each.reason.clone()]
    })
}

fn traits<'a>(entries: impl IntoIterator<Item = &'a Entry>, json: bool) -> String {
    table(entries, json, |entry| {
        [
            entry.name.clone(),
            entry.rules.join(", "),
            entry.description.clone(),
        ]
    })
}
