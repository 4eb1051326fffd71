//! One thing to tell the reader, however many results showed it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Evidence, ScenarioResult,
    text::{citation, printable, some_of},
};
use crate::{Binding, Level, Profile};

/// What a cause does to the verdict, the gravest first.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Weight {
    /// It fails the run.
    Fail,
    /// It keeps the run from a verdict.
    #[default]
    Error,
    /// It does not change the verdict.
    Warn,
    /// The baseline lists it.
    Known,
}

/// A finding, an error or a complaint about the baseline, with its repeats folded in.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cause<'a> {
    pub weight: Weight,
    /// The rule's id, or else the kind of trouble.
    pub title: &'a str,
    /// The rule's level. Absent if this is no finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// The rule's section of the specification.
    pub section: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// The rule, or what happened.
    pub statement: String,
    /// Labelled lines: `check`, `where`, `expected`, `got`, `also`, `entry`.
    pub details: Vec<(&'static str, String)>,
    /// How often it was seen.
    pub count: usize,
    pub scenarios: BTreeSet<&'a str>,
    pub bindings: BTreeSet<Binding>,
    pub fix: String,
    /// The command that shows it again or, for a baseline, that updates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// Shell lines that reproduce it without the kit.
    pub curl: Vec<String>,
    /// The exchanges of one example, the telling one last.
    #[serde(skip)]
    pub exchanges: &'a [Evidence],
}

impl<'a> Cause<'a> {
    /// A cause that these results show.
    pub(super) fn seen_in(results: impl IntoIterator<Item = &'a ScenarioResult>) -> Self {
        let mut cause = Self::default();
        for result in results {
            cause.count += 1;
            cause.scenarios.insert(&result.scenario);
            cause.bindings.insert(result.binding);
        }
        cause
    }

    /// The level and section, as `MUST, section 3.1.5`. Empty if this is no finding.
    pub(super) fn citation(&self) -> String {
        let cite = |level| citation(level, self.section, self.profile);
        self.level.map(cite).unwrap_or_default()
    }

    /// The operations and the path that show it.
    pub(super) fn place(&self) -> &str {
        let found = self.details.iter().find(|(label, _)| *label == "where");
        found.map_or("", |(_, place)| place)
    }

    /// How often and on which bindings it was seen.
    fn extent(&self) -> Option<String> {
        let times = match self.count {
            1 => "once".to_owned(),
            2 => "twice".to_owned(),
            count => format!("{count} times"),
        };
        let (bindings, scenarios) = (some_of(&self.bindings, 4), some_of(&self.scenarios, 2));
        (self.count > 0).then(|| format!("{times} on {bindings}, in {scenarios}"))
    }

    /// The labelled lines that every kind of report shows under the statement.
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.details.clone();
        facts.extend(self.extent().map(|extent| ("seen", extent)));
        facts.extend((!self.fix.is_empty()).then(|| ("fix", self.fix.clone())));
        facts
    }

    /// The kit's command and the curl lines, as one script.
    pub(super) fn commands(&self) -> String {
        let lines = self
            .rerun
            .iter()
            .chain(&self.curl)
            .map(|line| printable(line));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// The cause as unstyled lines, for reports that hold only text.
    pub(super) fn plain(&self) -> String {
        let commands = self.rerun.iter().map(|line| ("rerun", line.clone()));
        let commands = commands.chain(self.curl.iter().map(|line| ("curl", line.clone())));
        let facts = self.facts().into_iter().chain(commands);
        let mut lines = vec![self.statement.clone()];
        lines.extend(facts.map(|(label, text)| format!("{label}: {text}")));
        let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
        lines.join("\n")
    }

    /// Whether it is neither a finding nor the error of some check.
    pub(super) fn is_about_the_run(&self) -> bool {
        self.level.is_none() && (self.weight != Weight::Error || self.count == 0)
    }

    /// The title with its citation.
    pub(super) fn heading(&self) -> String {
        match self.citation().as_str() {
            "" => self.title.to_owned(),
            citation => format!("{} ({citation})", self.title),
        }
    }
}
