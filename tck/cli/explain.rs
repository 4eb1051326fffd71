//! `a2a-tck explain`

use std::sync::Arc;

use a2a_tck_schemas::yaml::suggestion;
use clap::ArgMatches;

use super::{Failure, list::SuiteArgs};
use crate::{
    Rule, Scenario,
    report::{BOLD, DIM, Trouble, listed, printable, section_url},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule, such as cancel.terminal, or a scenario
    name: String,
    #[command(flatten)]
    suite: SuiteArgs,
}

pub(super) fn render(args: &Args, given: &ArgMatches) -> Result<String, Failure> {
    let suite = SuiteArgs::load(given)?;
    let (rules, scenarios) = (args.suite.rules(&suite), args.suite.scenarios(&suite));
    let name = args.name.trim();
    let is_named = |id: &str| id.eq_ignore_ascii_case(name);
    if let Some(rule) = rules.iter().find(|it| is_named(&it.id)) {
        return Ok(page(
            &rule.id,
            &rule.statement,
            rule_fields(rule, &scenarios),
        ));
    }
    if let Some(it) = scenarios.iter().find(|it| is_named(&it.id)) {
        return Ok(page(&it.id, &it.title, scenario_fields(it, &rules)));
    }
    let rules = rules.iter().map(|it| it.id.as_str());
    let scenarios = scenarios.iter().map(|it| it.id.as_str());
    let nearest = suggestion(name, rules.chain(scenarios));
    let of = args
        .suite
        .protocol
        .map(|version| format!(" of A2A {version}"));
    Err(Box::new(Trouble::new(
        format!("`{name}` is no rule or scenario{}", of.unwrap_or_default()),
        format!("{nearest} `a2a-tck list` names rules, scenarios and behaviours"),
    )))
}

fn page(id: &str, summary: &str, fields: String) -> String {
    let run = field("run", [format!("a2a-tck --target URL --only {id}")]);
    let (id, summary) = (printable(id), printable(summary));
    format!("{BOLD}{id}{BOLD:#}\n{summary}\n\n{fields}{run}")
}

fn rule_fields(rule: &Rule, scenarios: &[Arc<Scenario>]) -> String {
    let mut fields = String::new();
    for &version in rule.versions.iter().rev() {
        let own = rule.in_version(version).expect("it lists the version");
        let mut citation = own.level.to_string().to_uppercase();
        if !own.section.is_empty() {
            citation += &format!(", section {}", own.section);
        }
        let lines = [
            Some(citation),
            section_url(version, &own.section),
            (own.statement != rule.statement).then_some(own.statement),
            (own.fix != rule.fix).then(|| format!("fix: {}", own.fix)),
        ];
        fields += &field(&format!("A2A {version}"), lines.into_iter().flatten());
    }
    let profile = |it| format!("{it}: checked only with --profile {it}");
    let always = rule.invariant.then(|| "every exchange".to_owned());
    let citing = scenarios
        .iter()
        .filter(|it| rule.scenarios.contains(&it.id));
    let citing = citing.map(|it| format!("{}: {}", it.id, it.title));
    [
        fields,
        field("profile", rule.profile.map(profile)),
        field("fix", [rule.fix.clone()]),
        field("checked by", always.into_iter().chain(citing)),
    ]
    .concat()
}

fn scenario_fields(scenario: &Scenario, rules: &[Rule]) -> String {
    let rules = rules
        .iter()
        .filter(|rule| scenario.rules.contains(&rule.id));
    let rules = rules.map(|it| format!("{} ({}): {}", it.id, it.level, it.statement));
    [
        field("bindings", [listed(&scenario.bindings)]),
        field("versions", [listed(&scenario.versions)]),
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
