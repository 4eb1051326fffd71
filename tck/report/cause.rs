//! One thing to tell the reader, however many results showed it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Evidence, ScenarioResult,
    specification::section_url,
    text::{citation, some_of},
    versioned_binding::VersionedBinding,
};
use crate::{Binding, Level, Profile, Version, printable::printable};

/// What a cause does to the verdict, the most severe first.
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
pub(crate) enum Severity {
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

/// A broken rule, an error or a complaint about the baseline, with its repeats folded in.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cause<'a> {
    #[serde(rename = "weight")]
    pub severity: Severity,
    /// The rule's id, or else the kind of problem.
    pub title: &'a str,
    /// The rule's level. Absent if this is no finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// The rule's section of the specification.
    pub section: &'a str,
    /// The protocol version that `level` and `section` belong to. Absent if this is no finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol_version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// Whether only requests that are invalid on purpose showed it.
    pub invalid_input: bool,
    /// The rule, or what happened.
    pub statement: String,
    /// Labelled lines: `check`, `where`, `expected`, `got`, `also`, `entry`, `why`.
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
    #[serde(skip)]
    pub seen_on: BTreeSet<VersionedBinding>,
    /// One example of a finding, in a line.
    #[serde(skip)]
    pub example: Option<&'a str>,
    /// The exchanges of one example, up to the one that shows it.
    #[serde(skip)]
    pub exchanges: &'a [Evidence],
}

impl<'a> Cause<'a> {
    /// A cause that these results show.
    pub(super) fn seen_in(results: impl IntoIterator<Item = &'a ScenarioResult>) -> Self {
        let mut cause = Self::default();
        for result in results {
            cause.count_check(&result.scenario, result.versioned_binding());
        }
        cause
    }

    pub(super) fn count_check(&mut self, scenario: &'a str, on: VersionedBinding) {
        self.count += 1;
        self.scenarios.insert(scenario);
        self.bindings.insert(on.binding);
        self.seen_on.insert(on);
    }

    /// Whether it is a broken rule that the baseline does not list.
    pub(super) fn is_new_finding(&self) -> bool {
        self.level.is_some() && self.severity != Severity::Known
    }

    /// Whether it is neither a finding nor the error of some check.
    pub(super) fn is_about_the_run(&self) -> bool {
        self.level.is_none() && self.title != CHECK_ERROR
    }

    /// The level and section, as `MUST, section 3.1.5`. Empty if this is no finding.
    pub(super) fn citation(&self) -> String {
        let cite = |(level, version)| citation(level, self.section, version, self.profile);
        let rule = self.level.zip(self.protocol_version);
        rule.map(cite).unwrap_or_default()
    }

    pub(super) fn section_url(&self) -> Option<String> {
        section_url(self.protocol_version?, self.section)
    }

    /// The title with its citation.
    pub(super) fn heading(&self) -> String {
        match self.citation().as_str() {
            "" => self.title.to_owned(),
            citation => format!("{} ({citation})", self.title),
        }
    }

    /// The cause in one line, without its title.
    pub(super) fn summary(&self) -> &str {
        self.example.unwrap_or(&self.statement)
    }

    /// The labelled lines that every kind of report shows under the statement.
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.details.clone();
        if self.count > 0 {
            let times = match self.count {
                1 => "once".to_owned(),
                2 => "twice".to_owned(),
                count => format!("{count} times"),
            };
            let (bindings, scenarios) = (some_of(&self.seen_on, 4), some_of(&self.scenarios, 2));
            facts.push(("seen", format!("{times} on {bindings}, in {scenarios}")));
        }
        if !self.fix.is_empty() {
            facts.push(("fix", self.fix.clone()));
        }
        facts
    }

    /// The kit's command and the curl lines, as one script.
    pub(super) fn commands(&self) -> String {
        let lines = self.rerun.iter().chain(&self.curl);
        Vec::from_iter(lines.map(|line| printable(line))).join("\n")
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
}

/// The title of a cause for which checks ended in an error.
pub(super) const CHECK_ERROR: &str = "could not judge";
