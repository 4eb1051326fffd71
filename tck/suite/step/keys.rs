//! A step as it is written.

use std::collections::BTreeMap;

use a2a_tck_schemas::Version;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Until, Vary};
use crate::{
    suite::{
        Assertion, ErrorName, Expectation, SharedCall,
        syntax::{At, OneOrMany},
    },
    traffic::Caller,
};

/// One action, with its options and expectations.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "Step")]
pub(in crate::suite) struct StepKeys {
    /// Get a task or a message of this behaviour, or skip the scenario.
    pub given: Option<At<String>>,
    /// Call this operation. A stream is read to its end.
    pub call: Option<At<String>>,
    /// Open a stream, and leave it open after its first event. A blocking send is left open once
    /// its task is listed.
    pub open: Option<At<String>>,
    /// Send these bytes to the interface.
    pub raw: Option<RawKeys>,
    /// Wait on the stream, task or webhook with this name.
    #[serde(rename = "await")]
    pub wait: Option<At<String>>,
    /// Hang up on the stream with this name.
    pub close: Option<At<String>>,
    /// Make a URL on the kit's receiver, as `${NAME.url}`.
    pub webhook: Option<At<String>>,
    /// Skip the scenario unless this holds of the variables.
    pub assume: Option<OneOrMany<Assertion>>,
    /// Make these calls at the same time.
    pub together: Option<Vec<At<StepKeys>>>,

    /// A name for the result.
    #[serde(rename = "as")]
    pub name: Option<At<String>>,
    /// The behaviour whose message a send carries.
    pub behaviour: Option<At<String>>,
    /// The request's fields. For a send they are merged into the behaviour's message.
    pub params: Option<At<Value>>,
    /// Dotted paths of fields to leave out, such as `message.role`.
    pub omit: Option<Vec<String>>,
    /// Headers or gRPC metadata. `null` removes one.
    pub headers: Option<At<BTreeMap<String, Option<String>>>>,
    /// Query parameters.
    pub query: Option<At<BTreeMap<String, String>>>,
    /// Whose credentials to send.
    pub caller: Option<Caller>,
    /// The request breaks the protocol on purpose. Expecting `Invalid` implies it.
    pub invalid: Option<bool>,
    /// Follow `nextPageToken` to the last page, and join the pages.
    pub all_pages: Option<bool>,
    /// Make the call on another binding of the same agent.
    pub on_other_binding: Option<bool>,
    /// Make the call in the other protocol version of the same agent.
    pub in_other_version: Option<bool>,
    /// Make this call, or this webhook, together with the scenarios that name the same.
    pub share: Option<SharedCall>,
    /// Send the request in each of several ways, with the same expectations.
    pub vary: Option<Vary>,
    /// What to wait for.
    pub until: Option<Until>,
    /// Why the scenario is skipped when its assumption does not hold.
    pub otherwise: Option<String>,
    /// The name of a task that has to be still unfinished for a mismatch to count.
    #[serde(rename = "while")]
    pub while_live: Option<At<String>>,
    /// Legal refusals that end the scenario as not exercised.
    #[serde(default)]
    pub skip_on: OneOrMany<ErrorName>,
    /// What has to come back. In a step with no action, what has to hold of the variables.
    #[serde(default)]
    pub expect: OneOrMany<Expectation>,
    /// Take this step only on these protocol versions.
    #[serde(default)]
    pub versions: Vec<Version>,
}

/// A request that the kit does not encode.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Raw")]
pub(in crate::suite) struct RawKeys {
    /// The HTTP method. POST if there is a body, else GET.
    pub method: Option<At<String>>,
    /// What follows the interface's URL.
    pub path: Option<At<String>>,
    /// Text is sent as it is, and anything else as JSON.
    pub body: Option<At<Value>>,
    /// How many MiB of spaces follow the body.
    pub padding: Option<u8>,
}

impl StepKeys {
    /// The action keys that are present.
    pub(crate) fn actions(&self) -> Vec<&'static str> {
        present([
            ("given", self.given.is_some()),
            ("call", self.call.is_some()),
            ("open", self.open.is_some()),
            ("raw", self.raw.is_some()),
            ("await", self.wait.is_some()),
            ("close", self.close.is_some()),
            ("webhook", self.webhook.is_some()),
            ("assume", self.assume.is_some()),
            ("together", self.together.is_some()),
        ])
    }

    /// The keys that are present and mean nothing for this action.
    pub(crate) fn strays(&self, action: &str) -> Vec<&'static str> {
        let outside = |actions: &[&str]| !actions.contains(&action);
        let no_request = outside(&["given", "call", "open", "raw"]);
        let no_operation = outside(&["given", "call", "open"]);
        let no_reply = outside(&["call", "open", "raw", "await", "expect"]);
        present([
            ("as", self.name.is_some() && no_request),
            (
                "behaviour",
                self.behaviour.is_some() && outside(&["call", "open"]),
            ),
            ("params", self.params.is_some() && no_operation),
            ("omit", self.omit.is_some() && no_operation),
            ("headers", self.headers.is_some() && no_request),
            ("query", self.query.is_some() && no_request),
            ("caller", self.caller.is_some() && no_request),
            (
                "invalid",
                self.invalid.is_some() && outside(&["call", "open", "raw"]),
            ),
            ("all-pages", self.all_pages.is_some() && outside(&["call"])),
            (
                "on-other-binding",
                self.on_other_binding.is_some() && no_operation,
            ),
            (
                "in-other-version",
                self.in_other_version.is_some() && outside(&["call"]),
            ),
            (
                "share",
                self.share.is_some() && no_operation && action != "webhook",
            ),
            ("vary", self.vary.is_some() && outside(&["call"])),
            ("until", self.until.is_some() && outside(&["await"])),
            (
                "otherwise",
                self.otherwise.is_some() && outside(&["assume"]),
            ),
            ("while", self.while_live.is_some() && no_reply),
            ("skip-on", !self.skip_on.is_empty() && no_request),
            ("expect", !self.expect.is_empty() && no_reply),
        ])
    }
}

fn present<const N: usize>(keys: [(&'static str, bool); N]) -> Vec<&'static str> {
    keys.into_iter()
        .filter_map(|(key, is_present)| is_present.then_some(key))
        .collect()
}
