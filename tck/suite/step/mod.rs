//! The steps of a scenario.

mod checker;
mod keys;
mod names;
mod requests;
mod shape;

use std::collections::BTreeMap;

use a2a_tck_schemas::{Operation, Version};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub(super) use self::{checker::Checker, keys::StepKeys};
use super::{Assertion, ErrorName, Expectation, SharedCall};
pub(crate) use crate::protocol::task::Until;
use crate::traffic::Caller;

/// The name of a `given` step's result unless it has an `as`.
pub(crate) const GIVEN_NAME: &str = "task";

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub action: Action,
    /// The variable that takes the step's result.
    pub name: Option<String>,
    /// A task that has to be still unfinished for a mismatch to count.
    pub while_live: Option<String>,
    /// Legal refusals after which the rest of the scenario cannot be exercised.
    pub skip_on: Vec<ErrorName>,
    pub expectations: Vec<Expectation>,
    /// The call of several scenarios that its request is a part of.
    pub share: Option<SharedCall>,
    /// The protocol versions that it is for. Empty means all of the scenario's.
    pub versions: Vec<Version>,
}

#[derive(Debug, Clone)]
pub(crate) enum Action {
    /// Gets a task or a message of the call's behaviour, or skips the scenario.
    Given(Call),
    /// Makes a call, and reads a stream to its end.
    Call(Call),
    /// Leaves a stream open after its first event, or a blocking send once its task is listed.
    Open(Call),
    Raw(Raw),
    /// Judges the card that discovery found.
    Card,
    /// Waits on a stream, a task or a webhook.
    Await(String, Until),
    Close(String),
    /// Makes a URL on the kit's receiver.
    Webhook,
    /// Skips the scenario, for this reason, unless the assertions hold of the variables.
    Assume(Vec<Assertion>, String),
    /// Only judges the step's expectations, on the variables.
    Check,
    Together(Vec<Step>),
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub operation: Operation,
    /// For a send, the behaviour whose message is sent.
    pub behaviour: Option<String>,
    pub params: Value,
    /// Dotted paths of parameters to leave out.
    pub omit: Vec<String>,
    /// Follow `nextPageToken` to the last page.
    pub all_pages: bool,
    /// Make the call on another binding of the same agent.
    pub elsewhere: bool,
    /// Make the call in the other protocol version of the same agent.
    pub in_other_version: bool,
    pub vary: Option<Vary>,
    pub sending: Sending,
}

/// What differs between the requests of one step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Vary {
    /// The headers and the body, as other clients write them.
    Form,
    /// Whether the fields that are not set are written as `null`.
    Nulls,
    /// How each number and each time is written.
    Spelling,
    /// Which one of the card's security requirements is met.
    Credentials,
    /// Which field has which wrong JSON type.
    Type,
    /// Which one of the card's required extensions is left out.
    Extensions,
}

impl Vary {
    /// Whether its requests are as valid as the usual one.
    pub(crate) fn is_valid(self) -> bool {
        !matches!(self, Self::Type | Self::Extensions)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Raw {
    pub method: http::Method,
    pub path: String,
    /// Text is sent as it is, and anything else as JSON.
    pub body: Option<Value>,
    /// How many spaces follow the body.
    pub padding: usize,
    pub sending: Sending,
}

/// How a request is sent, whatever it holds.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Sending {
    /// `None` removes a header that the kit would send.
    pub headers: BTreeMap<String, Option<String>>,
    pub query: BTreeMap<String, String>,
    pub caller: Caller,
    pub invalid: bool,
}

impl Step {
    /// Whether anything looks into the step's result.
    pub(crate) fn reads_result(&self) -> bool {
        let asserts = |it: &Expectation| !it.that.is_empty() || !it.error.is_empty();
        self.name.is_some()
            || self
                .call()
                .is_some_and(|it| it.all_pages || it.behaviour.is_some())
            || self.expectations.iter().any(asserts)
    }

    /// Whether only an error can meet the step's expectations.
    pub(crate) fn expects_refusal(&self) -> bool {
        self.expectations
            .iter()
            .any(|it| !it.error.is_empty() && !it.or_result)
    }

    pub(crate) fn cites(&self, rule: &str) -> bool {
        self.expectations.iter().any(|it| *it.rule == rule)
    }

    /// Whether the agent may refuse the step's request.
    pub(crate) fn allows_refusal(&self) -> bool {
        !self.skip_on.is_empty() || self.expectations.iter().any(|it| !it.error.is_empty())
    }

    /// The call that the step makes, if it makes one.
    pub(crate) fn call(&self) -> Option<&Call> {
        match &self.action {
            Action::Given(call) | Action::Call(call) | Action::Open(call) => Some(call),
            _ => None,
        }
    }
}
