//! One edit, as the catalogue writes it: where it applies, and what it does there.

use std::{collections::BTreeMap, num::NonZeroU64};

use a2a_tck_schemas::{Binding, ErrorKind, Operation, Version};
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::{
    change::{self, Field, Json, Nodes, Text, in_order},
    context::EditContext,
    sse::Form,
};
use crate::{
    failure::Failure,
    script::{Delay, OneOrMany},
    template::Rendered,
};

/// A moment in a call. The [context](super::context) lists what each one adds.
///
/// `params` and `body` have the shape of 1.0 on every version, except at the frame, response and
/// delivery stages, where `body` is what goes on the wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stage {
    /// Before admission. Every request has this stage, also one that is routed nowhere.
    Request,
    /// The service has answered with an error, or an edit has.
    Error,
    /// The service has answered with a response message.
    Reply,
    /// A stream is about to send an event.
    Event,
    /// That event is about to be written as SSE, inside its JSON-RPC envelope if it has one.
    Frame,
    /// The response is about to go out. The context has its body, unless it is a stream or protobuf.
    Response,
    /// An event is about to go to a webhook. The call is the one that registered it.
    Webhook,
    /// That event is about to be sent, in the shape of the webhook's version.
    Delivery,
    /// The public or the extended card is about to be signed and served.
    Card,
}

impl Stage {
    /// The members of the context whose changes reach the traffic.
    pub(super) fn outputs(self) -> &'static [&'static str] {
        match self {
            Self::Request => &["http", "headers", "params", "operation"],
            Self::Error => &["error"],
            _ => &["body", "status", "outHeaders"],
        }
    }
}

/// Selectors that are left out select everything. Changes come in the order of the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Edit {
    /// The quirk or fault that it belongs to. Trouble has none.
    #[serde(skip)]
    pub(super) owner: Option<String>,
    pub(super) on: OneOrMany<Stage>,
    binding: OneOrMany<Binding>,
    /// Only calls of these versions. A request that is no call, such as one for the card, has none.
    version: Vec<Version>,
    operation: OneOrMany<Operation>,
    caller: Vec<String>,
    /// Only calls that end in one of these errors.
    error: OneOrMany<ErrorKind>,
    /// A JSONPath filter, in which `@` is the context: `@.params.historyLength == 0`.
    #[serde(rename = "if")]
    condition: Option<Condition>,
    /// Only the nth selected context of the agent's life or, with `times`, the first of several.
    nth: Option<NonZeroU64>,
    times: Option<NonZeroU64>,

    /// Sets a member of every object that the path leads to. `value` is the old one.
    #[serde(deserialize_with = "in_order")]
    set: Vec<(Field, Json)>,
    /// Replaces the nodes that the path finds, and makes none. `value` is the old one.
    #[serde(deserialize_with = "in_order")]
    replace: Vec<(Nodes, Json)>,
    /// Gives the members that the path finds another name.
    #[serde(deserialize_with = "in_order")]
    rename: Vec<(Nodes, String)>,
    remove: OneOrMany<Nodes>,
    /// Sends this text in place of the body of a response, the data of a frame or a delivery.
    pub(super) text: Option<Text>,
    pub(super) sse: Option<Form>,

    pub(super) delay: Option<Delay>,
    /// Sends nothing more, and keeps the connection open.
    pub(super) stall: bool,
    /// Cuts the connection.
    pub(super) cut: bool,
    /// Ends the stream cleanly, in place of this event.
    pub(super) close: bool,
    /// Answers with an error in place of this request, reply, error or event.
    pub(super) fail: Option<Fail>,
    /// Lets this event go out before `delay`, `stall`, `cut`, `close` or `fail` takes effect, or
    /// the body of this response before `stall` or `cut` does.
    pub(super) afterwards: bool,
    /// Answers with this reply, or stream of one event, in place of this request or error.
    pub(super) succeed: Option<Json>,
    /// Answers an error by serving the request once more, as the changes have left it.
    pub(super) retry: bool,
    /// Sends the error of a streaming call as the one event of a stream.
    pub(super) as_event: bool,
    /// Cancels the task if the client hangs up on its stream after this event.
    pub(super) cancel_on_hangup: bool,

    /// Leaves out this event or delivery.
    pub(super) drop: bool,
    /// Sends it this many times.
    pub(super) repeat: Option<usize>,
    pub(super) hold: Option<Hold>,
    /// Events to send before it.
    pub(super) before: Vec<Json>,
    /// Events to send after it.
    pub(super) after: Vec<Json>,
}

/// When an event that was held back is sent. The end of the stream releases all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Hold {
    AfterNext,
    BeforeFinal,
    AfterFinal,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Condition(JsonPath);

impl TryFrom<String> for Condition {
    type Error = serde_json_path::ParseError;

    fn try_from(filter: String) -> Result<Self, Self::Error> {
        JsonPath::parse(&format!("$[?{}]", filter.trim())).map(Self)
    }
}

/// An error by its name, or a refusal by its HTTP status.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Fail {
    error: Option<ErrorKind>,
    status: Option<u16>,
    message: Option<String>,
    retry_after: Option<u64>,
    body: Option<String>,
    headers: BTreeMap<String, String>,
}

impl Fail {
    pub(super) fn failure(&self) -> Failure {
        let status = self.status.and_then(|it| StatusCode::from_u16(it).ok());
        let message = self
            .message
            .as_deref()
            .unwrap_or("the agent could not serve this call");
        let failure = match status {
            Some(status) => Failure::http(status, message),
            None => Failure::new(self.error.unwrap_or(ErrorKind::Internal), message),
        };
        let failure = match status {
            Some(StatusCode::UNAUTHORIZED) => failure.with_header("www-authenticate", "Bearer"),
            _ => failure,
        };
        let retry_after = self
            .retry_after
            .map(|time| ("retry-after".to_owned(), time.to_string()));
        let headers = retry_after.into_iter().chain(self.headers.clone());
        headers.fold(
            failure.with_body(self.body.clone()),
            |failure, (name, value)| failure.with_header(&name, value),
        )
    }
}

impl Edit {
    /// Gives it these bindings and versions, unless it names its own. The card is the same on all
    /// bindings.
    pub(super) fn restrict(&mut self, bindings: &[Binding], versions: &[Version]) {
        if self.version.is_empty() {
            self.version = versions.to_vec();
        }
        if self.binding.is_empty() && !self.on.contains(&Stage::Card) {
            self.binding = OneOrMany(bindings.to_vec());
        }
    }

    pub(super) fn selects(&self, stage: Stage, context: &EditContext) -> bool {
        fn among<T: serde::Serialize>(wanted: &[T], actual: &Value) -> bool {
            wanted.is_empty() || wanted.iter().any(|it| json!(it) == *actual)
        }
        self.on.contains(&stage)
            && among(&self.binding, &context["binding"])
            && (context["version"].is_null() || among(&self.version, &context["version"]))
            && among(&self.operation, &context["operation"])
            && among(&self.caller, &context["caller"])
            && among(&self.error, &context["error"]["kind"])
            && self
                .condition
                .as_ref()
                .is_none_or(|it| context.passes(&it.0))
    }

    /// Whether it does more than change JSON.
    pub(super) fn has_effects(&self) -> bool {
        let flags = [
            self.stall,
            self.cut,
            self.close,
            self.retry,
            self.as_event,
            self.cancel_on_hangup,
            self.drop,
        ];
        let values = [
            self.text.is_some(),
            self.sse.is_some(),
            self.delay.is_some(),
            self.fail.is_some(),
            self.succeed.is_some(),
            self.repeat.is_some(),
            self.hold.is_some(),
        ];
        flags.contains(&true)
            || values.contains(&true)
            || !self.before.is_empty()
            || !self.after.is_empty()
    }

    /// Makes the edit's changes to the context.
    pub(super) fn change(&self, context: &mut Value) -> Rendered<()> {
        for (field, template) in &self.set {
            change::set(context, field, template)?;
        }
        for (nodes, template) in &self.replace {
            change::replace(context, nodes, template)?;
        }
        for (nodes, name) in &self.rename {
            change::rename(context, nodes, name);
        }
        for nodes in self.remove.iter() {
            change::remove(context, nodes);
        }
        Ok(())
    }

    /// Whether the edit applies to the context that it selects as its `count`th.
    pub(super) fn hits(&self, count: u64) -> bool {
        let first = self.nth.map_or(1, NonZeroU64::get);
        let times = self.times.map(NonZeroU64::get).or(self.nth.map(|_| 1));
        count >= first && times.is_none_or(|times| count - first < times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_reach_every_node_that_their_path_finds() {
        let edit = json!({
            "set": { "$.body.tasks[*].kind": "{{ parent.id }}-{{ index }}" },
            "replace": { "$..n": "{{ value + 1 }}" },
            "rename": { "$.body.tasks": "items" },
            "remove": "$.body.list[?@ != 5]",
        });
        let tasks = json!([{ "id": "a", "n": 1 }, { "id": "b" }]);
        let mut context =
            json!({ "index": 7, "body": { "tasks": tasks, "list": Vec::from_iter(0..12) } });
        Edit::deserialize(edit)
            .unwrap()
            .change(&mut context)
            .unwrap();
        let items = json!([{ "id": "a", "n": 2, "kind": "a-7" }, { "id": "b", "kind": "b-7" }]);
        assert_eq!(context["body"], json!({ "items": items, "list": [5] }));
    }
}
