//! What a run found. Every text in it is already free of credentials and of other people's tasks.

mod advice;
pub(crate) mod baseline;
mod cause;
mod commands;
mod coverage;
mod curl;
pub(crate) mod evidence;
mod fold;
mod format;
pub(crate) mod github;
mod html;
mod indent;
mod junit;
mod markdown;
mod policy;
mod reporter;
mod review;
pub(crate) mod secrets;
mod shell;
mod specification;
mod tally;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod timeline;
mod versioned_binding;
mod watched;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    cause::Severity,
    commands::Commands,
    curl::Curl,
    evidence::without_others_tasks,
    fold::describe_result,
    format::Format,
    policy::Policy,
    reporter::{Reporter, ScenarioRecord},
    review::{NextStep, Review},
    shell::{ShellWord, variable_for},
    specification::section_url,
    terminal::{BOLD, DIM, Layout},
    text::{citation, counted, counts, listed, normalise_path},
    timeline::Timeline,
    versioned_binding::VersionedBinding,
    watched::{MOST_TRACED, WatchedCall, WatchedResults},
};
pub(crate) use crate::printable::{printable, printable_lines};
use crate::{Binding, Caller, Level, Profile, Version};
pub use crate::{suite::SkipKind, traffic::Trouble};

/// The version of the report's JSON form.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// The result of a run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The version of this format.
    pub format_version: u32,
    /// The version of the kit that wrote it.
    pub kit_version: String,
    /// The URL that was tested.
    pub target: String,
    /// What the card says of the agent. Absent if no usable card was found.
    pub agent: Option<AgentSummary>,
    /// Why the target could not be judged at all.
    pub problem: Option<Trouble>,
    /// The state in which every task ended, if that is failed, rejected or auth-required, so that
    /// the agent was never seen to do any work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every_task_ended: Option<String>,
    /// Things worth knowing that are no findings, such as interfaces that were not tested.
    pub notes: Vec<String>,
    /// Whether the run was stopped before its end.
    pub interrupted: bool,
    /// How many messages the agent was sent.
    pub messages_sent: usize,
    /// How many of those it refused, and so did no work for.
    #[serde(default)]
    pub messages_refused: usize,
    /// How long the run took.
    pub duration_ms: u64,
    /// One result for each scenario on each interface, in a fixed order.
    pub results: Vec<ScenarioResult>,
    /// Further runs of the checks that depend on timing, made for a baseline.
    #[serde(skip)]
    pub(crate) repeats: Vec<ScenarioResult>,
    /// With a trace, the exchanges that belong to no check, such as the search for the card.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Evidence>,
}

/// What a run comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verdict {
    /// Something was judged, and nothing failed.
    Passed,
    /// A `must` rule was broken, or something else that the options demand.
    Failed,
    /// Nothing failed, but the kit could not tell everything that it was asked.
    #[strum(to_string = "NO VERDICT")]
    NoVerdict,
}

impl Verdict {
    /// The exit code of the process: 0, 1 or 3.
    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::NoVerdict => 3,
        }
    }
}

/// The agent as its card describes it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentSummary {
    /// The card's `name`.
    pub name: String,
    /// The card's `version`.
    pub version: String,
    /// The test convention that the agent was found to follow: `text` or `id`.
    pub convention: Option<String>,
}

/// One scenario on one interface.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioResult {
    /// The scenario's id, as `area/name`.
    pub scenario: String,
    /// What the scenario shows.
    pub title: String,
    /// The binding that it ran on.
    pub binding: Binding,
    /// The protocol version that it ran on.
    #[serde(default)]
    pub protocol_version: Version,
    /// The address of the interface. Absent for the card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interface: Option<String>,
    /// The verdict.
    pub outcome: Outcome,
    /// Why the scenario did not run to its end. A warned or failed result can have one too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Set if the scenario was skipped, from its start or part-way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<SkipKind>,
    /// Whether it raced with a working task or listed other checks' tasks, so that another run may
    /// see something else.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_timing: bool,
    /// What to do about an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The behaviour whose mapping would let a skipped scenario run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs_mapping: Option<String>,
    /// The profile that the scenario belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// Every rule that was broken.
    pub findings: Vec<Finding>,
    /// The exchanges up to the last that a finding or an error points to; with a trace, all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Evidence>,
    /// How long the scenario took.
    pub duration_ms: u64,
}

/// The verdict on one scenario.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// It ran to its end with no finding.
    Passed,
    /// A `must` rule was broken.
    Failed,
    /// Only `should` rules were broken.
    Warned,
    /// It did not run, or not to its end.
    Skipped,
    /// The kit could not tell.
    Error,
}

impl Outcome {
    fn of(findings: &[Finding], is_error: bool, skip: Option<SkipKind>) -> Self {
        match findings.iter().map(|finding| finding.level).min() {
            Some(Level::Must) => Self::Failed,
            _ if is_error => Self::Error,
            Some(Level::Should) => Self::Warned,
            None if skip.is_some() => Self::Skipped,
            None => Self::Passed,
        }
    }
}

/// One broken rule.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// Who broke it.
    #[serde(default)]
    pub party: Party,
    /// The protocol version that the level, the section and the words belong to.
    #[serde(default)]
    pub protocol_version: Version,
    /// The rule's level.
    pub level: Level,
    /// The section of the specification.
    pub section: String,
    /// The rule, in words.
    pub statement: String,
    /// Where, what was expected and what came back, in one line.
    pub message: String,
    /// What was expected.
    pub expected: String,
    /// What came back.
    pub actual: String,
    /// What to do about it.
    pub fix: String,
    /// The operation, or `agent card`, `webhook` or `raw request`.
    pub operation: String,
    /// The JSON path within the reply or event, such as `$.task.history[0].role`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The profile that the rule belongs to, if the specification does not demand it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// Whether the request was invalid on purpose.
    #[serde(default)]
    pub invalid_input: bool,
    /// Whether what came back is the call's error as a whole.
    #[serde(skip)]
    pub(crate) is_about_its_error: bool,
    /// Whether the check ran again without it. A check runs again only for a finding that would
    /// fail a baseline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub intermittent: bool,
    /// The index of the exchange in the result's `exchanges`.
    pub exchange: usize,
}

/// A side of the protocol.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Party {
    /// The server.
    #[default]
    Agent,
    /// Whoever calls it.
    Client,
}

/// An exchange as it may be shown.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// The binding that carried it.
    pub binding: Binding,
    /// The operation, or `agent card`, `webhook` or `raw request`.
    pub operation: String,
    /// Whose credentials it carried.
    pub caller: Caller,
    /// The HTTP method.
    pub method: String,
    /// The URL, with its query.
    pub url: String,
    /// The request. A gRPC message is shown as JSON.
    pub request: HttpPart,
    /// The HTTP status, if a reply began.
    pub status: Option<u16>,
    /// The reply. A stream's content is in `events`.
    pub response: HttpPart,
    /// The events of a stream.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<StreamEvent>,
    /// How many events of a long stream were left out of the middle of `events`.
    pub events_omitted: usize,
    /// How the exchange ended, if the agent did not simply finish it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    /// What else is known of it, such as the rule of a script that answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Whether it overlapped another call of its scenario, or set up a webhook that was waited for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub concurrent: bool,
    /// When it began, from the start of the run.
    pub started_ms: f64,
    /// How long it took.
    pub duration_ms: f64,
}

/// The headers and body of a request or a reply.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HttpPart {
    /// Names and values. A credential's value is `[redacted]`.
    pub headers: Vec<(String, String)>,
    /// The body as text. A long one is cut and ends in `…`.
    pub body: String,
}

/// One event of a stream.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StreamEvent {
    /// When it arrived, from the start of its exchange.
    pub at_ms: f64,
    /// Its kind and state, such as `statusUpdate TASK_STATE_WORKING`.
    pub summary: String,
    /// Its data as text.
    pub data: String,
}

impl Report {
    /// A report with nothing in it yet. Of the target, what may hold a credential is left out.
    pub(crate) fn blank(target: &url::Url) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            kit_version: env!("CARGO_PKG_VERSION").to_owned(),
            target: target.origin().ascii_serialization() + target.path(),
            ..Self::default()
        }
    }

    /// The verdict with no baseline, where only `must` findings fail.
    pub fn verdict(&self) -> Verdict {
        Review::new(self, &Policy::default(), &Commands::default()).verdict
    }

    /// How many checks could not be judged to their end.
    pub(crate) fn errors(&self) -> usize {
        self.results.iter().filter(|it| it.is_error()).count()
    }

    /// Whether every planned check had its turn, so that what is missing means something.
    pub(crate) fn is_whole(&self) -> bool {
        self.problem.is_none() && !self.interrupted
    }
}

impl ScenarioResult {
    pub(crate) fn versioned_binding(&self) -> VersionedBinding {
        VersionedBinding {
            binding: self.binding,
            version: self.protocol_version,
        }
    }

    /// Whether it was skipped part-way through a race with the agent.
    pub(crate) fn is_skipped_by_timing(&self) -> bool {
        self.depends_on_timing && self.skip == Some(SkipKind::NotExercised)
    }

    /// Keeps only these findings, and counts the check as not exercised.
    pub(crate) fn skip_with(&mut self, findings: Vec<Finding>, reason: String) {
        if self.reason.is_none() {
            (self.skip, self.reason) = (Some(SkipKind::NotExercised), Some(reason));
        }
        self.outcome = Outcome::of(&findings, self.is_error(), self.skip);
        self.findings = findings;
    }

    /// The reason, or nothing for a scenario that ran to its end.
    pub(crate) fn why(&self) -> &str {
        self.reason.as_deref().unwrap_or_default()
    }

    /// Whether the kit could not tell, be it after a finding.
    pub(crate) fn is_error(&self) -> bool {
        self.outcome == Outcome::Error || (self.fix.is_some() && self.skip.is_none())
    }

    /// Whether the scenario ran to its end, so that the absence of a finding means something.
    pub fn is_complete(&self) -> bool {
        self.reason.is_none()
    }
}
