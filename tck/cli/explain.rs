//! `a2a-tck explain`

use a2a_tck_schemas::yaml::suggestion;

use super::{Failure, list::SuiteArgs};
use crate::{
    Rule, Scenario, Suite,
    report::{BOLD, DIM, Trouble, listed, printable},
};

const SPECIFICATION: &str = "https://github.com/a2aproject/A2A/blob/v1.0.1/docs/specification.md";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule, such as cancel.terminal, or a scenario
    name: String,
    #[command(flatten)]
    suite: SuiteArgs,
}

pub(super) fn render(args: &Args) -> Result<String, Failure> {
    let suite = args.suite.load()?;
    let name = args.name.trim();
    let is_named = |id: &str| id.eq_ignore_ascii_case(name);
    if let Some(rule) = suite.rules().find(|it| is_named(&it.id)) {
        return Ok(page(&rule.id, &rule.statement, rule_fields(&suite, rule)));
    }
    if let Some(it) = suite.scenarios().iter().find(|it| is_named(&it.id)) {
        return Ok(page(&it.id, &it.title, scenario_fields(&suite, it)));
    }
    let rules = suite.rules().map(|it| it.id.as_str());
    let scenarios = suite.scenarios().iter().map(|it| it.id.as_str());
    let nearest = suggestion(name, rules.chain(scenarios));
    Err(Box::new(Trouble::new(
        format!("`{name}` is no rule or scenario"),
        format!("{nearest} `a2a-tck list` names rules, scenarios and behaviours"),
    )))
}

fn page(id: &str, summary: &str, fields: String) -> String {
    let run = field("run", [format!("a2a-tck --target URL --only {id}")]);
    let (id, summary) = (printable(id), printable(summary));
    format!("{BOLD}{id}{BOLD:#}\n{summary}\n\n{fields}{run}")
}

fn rule_fields(suite: &Suite, rule: &Rule) -> String {
    let section = Some(&rule.section).filter(|it| !it.is_empty());
    let profile = |it| format!("{it}: checked only with --profile {it}");
    let always = rule.invariant.then(|| "every exchange".to_owned());
    let scenarios = suite.scenarios().iter();
    let citing = scenarios
        .filter(|it| rule.scenarios.contains(&it.id))
        .map(|it| format!("{}: {}", it.id, it.title));
    [
        field("level", [rule.level.to_string().to_uppercase()]),
        field(
            "section",
            section.map(|it| format!("{it} of {SPECIFICATION}")),
        ),
        field("profile", rule.profile.map(profile)),
        field("fix", [rule.fix.clone()]),
        field("checked by", always.into_iter().chain(citing)),
    ]
    .concat()
}

fn scenario_fields(suite: &Suite, scenario: &Scenario) -> String {
    let rules = scenario.rules.iter().filter_map(|id| suite.rule(id));
    let rules = rules.map(|it| format!("{} ({}): {}", it.id, it.level, it.statement));
    [
        field("bindings", [listed(&scenario.bindings)]),
        field("profile", scenario.profile.map(|it| it.to_string())),
        field("rules", rules),
    ]
    .concat()
}

fn field(label: &str, lines: impl IntoIterator<Item = String>) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels
        .zip(lines)
        .map(|(label, line)| format!("{DIM}{label:12}{DIM:#}{}\n", printable(&line)))
        .collect()
}
