//! Which scenarios run and which findings are reported, by the user's choice.

use a2a_tck_schemas::yaml::suggestion;

use crate::{Level, Profile, Rule, Scenario, Settings, SettingsError, Suite};

/// A name that picks scenarios, or rules and with them the scenarios that cite them.
#[derive(Debug, Clone)]
pub(crate) enum Pattern {
    /// A scenario's id or an area. `*` stands for any text.
    Scenarios(regex::Regex),
    Rules(regex::Regex),
    Level(Level),
}

impl Pattern {
    /// A name that matches nothing is a mistake.
    pub(crate) fn parse(name: &str, suite: &Suite) -> Result<Self, SettingsError> {
        if let Ok(level) = name.parse() {
            return Ok(Self::Level(level));
        }
        let pieces: Vec<_> = name
            .trim_end_matches('/')
            .split('*')
            .map(regex::escape)
            .collect();
        let pattern = regex::Regex::new(&format!("(?i)^{}(/|$)", pieces.join(".*")))
            .map_err(|error| SettingsError(error.to_string()))?;
        if suite.scenarios().iter().any(|it| pattern.is_match(&it.id)) {
            return Ok(Self::Scenarios(pattern));
        }
        if suite.rules().any(|it| pattern.is_match(&it.id)) {
            return Ok(Self::Rules(pattern));
        }
        let scenarios = suite
            .scenarios()
            .iter()
            .flat_map(|it| [it.id.as_str(), it.area()]);
        let nearest = suggestion(
            name,
            scenarios.chain(suite.rules().map(|it| it.id.as_str())),
        );
        Err(SettingsError(format!(
            "`{name}` matches no scenario, area, rule or level; {nearest}"
        )))
    }

    fn matches_rule(&self, rule: &Rule) -> bool {
        match self {
            Self::Scenarios(_) => false,
            Self::Rules(pattern) => pattern.is_match(&rule.id),
            Self::Level(level) => rule.level == *level,
        }
    }

    /// Whether it names the scenario, or a rule that the scenario cites.
    pub(crate) fn matches(&self, scenario: &Scenario, suite: &Suite) -> bool {
        match self {
            Self::Scenarios(pattern) => pattern.is_match(&scenario.id),
            _ => scenario
                .rules
                .iter()
                .filter_map(|id| suite.rule(id))
                .any(|rule| self.matches_rule(rule)),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Selection {
    /// Any of these picks a scenario.
    named: Vec<Pattern>,
    /// These narrow what the names picked.
    levels: Vec<Pattern>,
    skipped: Vec<Pattern>,
    profile: Option<Profile>,
}

impl Selection {
    pub(crate) fn new(settings: &Settings, suite: &Suite) -> Result<Self, SettingsError> {
        let parse = |names: &[String]| {
            names
                .iter()
                .map(|name| Pattern::parse(name, suite))
                .collect::<Result<Vec<_>, _>>()
        };
        let (levels, named) = parse(&settings.only)?
            .into_iter()
            .partition(|it| matches!(it, Pattern::Level(_)));
        let selection = Self {
            named,
            levels,
            skipped: parse(&settings.skip)?,
            profile: settings.profile,
        };
        if !suite.scenarios().iter().any(|it| selection.runs(it, suite)) {
            return Err(SettingsError(
                "the filters leave no scenario to run; a profile's scenarios also need --profile"
                    .to_owned(),
            ));
        }
        Ok(selection)
    }

    /// A scenario whose own rules are all left out still runs if others are reported, since the
    /// invariants watch it.
    pub(crate) fn runs(&self, scenario: &Scenario, suite: &Suite) -> bool {
        let is_skipped = self
            .skipped
            .iter()
            .any(|it| matches!(it, Pattern::Scenarios(_)) && it.matches(scenario, suite));
        let is_named =
            self.named.is_empty() || self.named.iter().any(|it| it.matches(scenario, suite));
        is_named && !is_skipped && scenario.profile.is_none_or(|it| self.profile == Some(it))
    }

    /// Whether a finding of this rule is reported.
    pub(crate) fn reports(&self, rule: &Rule) -> bool {
        let picks = |patterns: &[Pattern]| {
            patterns.is_empty()
                || patterns
                    .iter()
                    .any(|it| matches!(it, Pattern::Scenarios(_)) || it.matches_rule(rule))
        };
        picks(&self.named)
            && picks(&self.levels)
            && !self.skipped.iter().any(|it| it.matches_rule(rule))
            && rule.profile.is_none_or(|it| self.profile == Some(it))
    }
}
