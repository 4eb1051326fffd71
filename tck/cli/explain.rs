//! `a2a-tck explain`

use a2a_tck_schemas::yaml::suggestion;

use super::{
    Failure,
    list::SuiteArgs,
    output::{BOLD, DIM},
};
use crate::{Rule, Scenario, Suite, report::printable};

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
    if let Some(rule) = suite
        .rules()
        .find(|rule| rule.id.eq_ignore_ascii_case(name))
    {
        return Ok(explain_rule(&suite, rule));
    }
    if let Some(scenario) = suite
        .scenarios()
        .iter()
        .find(|each| each.id.eq_ignore_ascii_case(name))
    {
        return Ok(explain_scenario(&suite, scenario));
    }
    let rules = suite.rules().map(|rule| rule.id.as_str());
    let fix = suggestion(
        name,
        rules.chain(suite.scenarios().iter().map(|each| each.id.as_str())),
    );
    Err(format!(
        "`{name}` is no rule or scenario\n  fix: {fix} `a2a-tck list rules` names them all, and `a2a-tck list behaviours` describes behaviours"
    )
    .into())
}

fn explain_rule(suite: &Suite, rule: &Rule) -> String {
    let mut text = format!(
        "{BOLD}{}{BOLD:#}\n{}\n\n",
        printable(&rule.id),
        printable(&rule.statement)
    );
    text += &field("level", [rule.level.to_string().to_uppercase()]);
    text += &field(
        "section",
        (!rule.section.is_empty()).then(|| format!("{} of {SPECIFICATION}", rule.section)),
    );
    text += &field(
        "profile",
        rule.profile
            .map(|profile| format!("{profile}: checked only with --profile {profile}")),
    );
    text += &field("fix", [rule.fix.clone()]);
    let scenarios = suite
        .scenarios()
        .iter()
        .filter(|each| rule.scenarios.contains(&each.id));
    let always = rule.invariant.then(|| "every exchange".to_owned());
    text += &field(
        "checked by",
        always
            .into_iter()
            .chain(scenarios.map(|each| format!("{}: {}", each.id, each.title))),
    );
    text + &field("run", [format!("a2a-tck --target URL --only {}", rule.id)])
}

fn explain_scenario(suite: &Suite, scenario: &Scenario) -> String {
    let mut text = format!(
        "{BOLD}{}{BOLD:#}\n{}\n\n",
        printable(&scenario.id),
        printable(&scenario.title)
    );
    let bindings: Vec<_> = scenario.bindings.iter().map(ToString::to_string).collect();
    text += &field("bindings", [bindings.join(", ")]);
    text += &field(
        "profile",
        scenario.profile.map(|profile| profile.to_string()),
    );
    let rules = scenario.rules.iter().filter_map(|id| suite.rule(id));
    text += &field(
        "rules",
        rules.map(|rule| format!("{} ({}): {}", rule.id, rule.level, rule.statement)),
    );
    text + &field(
        "run",
        [format!("a2a-tck --target URL --only {}", scenario.id)],
    )
}

fn field(label: &str, lines: impl IntoIterator<Item = String>) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels
        .zip(lines)
        .map(|(label, line)| format!("{DIM}{label:12}{DIM:#}{}\n", printable(&line)))
        .collect()
}
