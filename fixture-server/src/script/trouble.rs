//! Trouble on demand, as scripts and the control API write it.

use std::{collections::BTreeMap, num::NonZeroU64};

use a2a_tck_schemas::{Binding, ErrorKind, Operation, Version, media_type};
use http::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Delay, OneOrMany,
    scalar::{error_schema, operations_schema},
};
use crate::OAuthEndpoint;

/// Something that goes wrong with some calls. With neither `nth` nor `times`, it hits them all.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Trouble {
    /// Only these operations.
    #[schemars(schema_with = "operations_schema", skip_serializing)]
    operation: OneOrMany<Operation>,
    /// Only these bindings. Fetches of the card are hit only if `card` is named.
    binding: Option<OneOrMany<Binding>>,
    /// Only calls of this protocol version.
    protocol_version: Option<Version>,
    /// Only calls with the credentials of this one of the `callers`, or of one of these.
    caller: Option<OneOrMany<String>>,
    /// Hit this endpoint of the authorization server, and no A2A call.
    pub oauth: Option<OAuthEndpoint>,
    /// Hit the nth such call, counted from now.
    nth: Option<NonZeroU64>,
    /// Hit this many calls, starting with the `nth` or the next.
    times: Option<NonZeroU64>,
    /// Let a stream send this many events first. Without it, trouble comes before any work.
    after_events: Option<u32>,
    /// Wait this long, then go on.
    delay: Option<Delay>,
    /// Send nothing more, and keep the connection open.
    stall: bool,
    /// Answer with this error.
    #[schemars(schema_with = "error_schema", skip_serializing)]
    error: Option<ErrorKind>,
    /// Answer with this HTTP status, or the gRPC status that matches it. Below 400 it needs a `body`.
    #[schemars(range(min = 200, max = 599))]
    status: Option<u16>,
    /// The text of the `error` or `status`.
    message: Option<String>,
    /// Send this text or JSON with the `status`, in place of an A2A error, as a gateway would.
    body: Option<Value>,
    /// Headers to send with the `error` or `status`.
    #[schemars(with = "BTreeMap<String, String>", skip_serializing)]
    headers: BTreeMap<String, Value>,
    /// The seconds of a `Retry-After` header. On its own it means status 429.
    retry_after: Option<u64>,
    /// Cut the connection.
    cut: bool,
    /// End the stream cleanly after `afterEvents`, though the task goes on.
    close: bool,
    /// Do the work, then cut the connection in place of the reply.
    lose_reply: bool,
    /// Disrupt webhook deliveries, which `nth` and `times` then count. `delay` makes them late.
    webhooks: Option<WebhookTrouble>,
}

/// What happens to a webhook delivery.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum WebhookTrouble {
    /// It is sent twice.
    Duplicated,
    /// It is sent after `delay`, or after a second.
    Late,
    /// It is sent after the one that ends the task.
    OutOfOrder,
    /// A final state is followed by a different final state.
    Contradicting,
    /// It is never sent.
    Lost,
}

impl Trouble {
    /// The edit that causes this trouble, in the form that faults are written in.
    pub(crate) fn edit(&self) -> Value {
        let operations = match self.after_events {
            Some(_) if self.operation.is_empty() => {
                &[Operation::SendStreamingMessage, Operation::SubscribeToTask]
            }
            _ => &*self.operation,
        };
        let mut edit = json!({
            "on": "request",
            "operation": operations,
            "binding": self.binding.as_deref().unwrap_or(Binding::PROTOCOLS),
            "version": self.protocol_version.as_slice(),
            "caller": self.callers(),
            "nth": self.nth,
            "times": self.times,
            "delay": self.delay.map(|it| format!("{}ms", it.0.as_millis())),
            "stall": self.stall,
            "cut": self.cut || self.lose_reply,
            "close": self.close,
        });
        if let Some(status) = self.refusal() {
            edit["fail"] = json!({
                "error": self.error, "status": status,
                "message": self.message, "retryAfter": self.retry_after,
                "body": self.body.as_ref().map(as_text), "headers": self.headers(),
            });
        }
        if let Some(endpoint) = self.oauth {
            edit["binding"] = json!([]);
            edit["if"] = format!("@.oauth == {}", json!(endpoint)).into();
        }
        if self.lose_reply {
            edit["on"] = "response".into();
        } else if let Some(events) = self.after_events {
            edit["on"] = "event".into();
            edit["if"] = format!("@.index == {}", events.max(1)).into();
            edit["afterwards"] = (events > 0).into();
        } else if let Some(trouble) = self.webhooks {
            trouble.write(&mut edit);
        }
        edit
    }

    pub(super) fn callers(&self) -> &[String] {
        self.caller.as_deref().unwrap_or_default()
    }

    /// The headers in lower case, with a `Content-Type` that suits the body unless they have one.
    fn headers(&self) -> BTreeMap<String, String> {
        let label = self.body.as_ref().map(|body| match body.as_str() {
            Some(text) if text.trim_start().starts_with('<') => "text/html; charset=utf-8",
            Some(_) => "text/plain; charset=utf-8",
            None => media_type::JSON,
        });
        let label = label.map(|label| ("content-type".to_owned(), label.to_owned()));
        let own = self.headers.iter();
        let own = own.map(|(name, value)| (name.to_lowercase(), as_text(value)));
        label.into_iter().chain(own).collect()
    }

    /// Whether the answer is an error, and its HTTP status if it is not one that A2A names.
    fn refusal(&self) -> Option<Option<u16>> {
        match (self.error, self.status, self.retry_after) {
            (None, None, None) => None,
            (None, None, Some(_)) => Some(Some(429)),
            (_, status, _) => Some(status),
        }
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        let refuses = self.refusal().is_some();
        let webhooks = self.webhooks.is_some();
        let effects = [
            self.stall,
            self.cut,
            self.close,
            self.lose_reply,
            refuses,
            webhooks,
        ];
        let effects = effects.into_iter().filter(|it| *it).count();
        let mid_stream = self.after_events.is_some();
        let is_about_a2a = !self.operation.is_empty()
            || self.binding.is_some()
            || self.protocol_version.is_some()
            || self.caller.is_some()
            || self.error.is_some()
            || mid_stream
            || webhooks;
        let lowest_status = if self.body.is_some() { 200 } else { 400 };
        let headers = self.headers();
        let is_header = |(name, value): (&String, &String)| {
            HeaderName::try_from(name).is_ok() && HeaderValue::try_from(value).is_ok()
        };
        let framing = ["connection", "content-length", "transfer-encoding"];
        Err(
            if self.body.is_some() && self.refusal().flatten().is_none() {
                "`body` needs a `status`"
            } else if !headers.is_empty() && !refuses {
                "`headers` needs an `error` or a `status`"
            } else if effects == 0 && self.delay.is_none() {
                "this trouble does nothing: add `delay`, `stall`, `error`, `status`, `retryAfter`, \
             `cut`, `close`, `loseReply` or `webhooks`"
            } else if effects > 1 || (self.error.is_some() && self.status.is_some()) {
                "one trouble does one thing, with or without a `delay`: write the other as a second one"
            } else if self
                .status
                .is_some_and(|it| !(lowest_status..600).contains(&it))
            {
                "`status` is an HTTP error, from 400 to 599, or with a `body` from 200"
            } else if self.body.is_some() && self.message.is_some() {
                "`body` is the whole answer, and leaves no place for a `message`"
            } else if !headers.iter().all(is_header) {
                "a name or a value in `headers` cannot be sent in HTTP"
            } else if framing.iter().any(|name| headers.contains_key(*name)) {
                "the server itself sets `Connection`, `Content-Length` and `Transfer-Encoding`"
            } else if mid_stream && !headers.is_empty() {
                "after `afterEvents` it is too late for `body` and `headers`"
            } else if self.message.is_some() && !refuses {
                "`message` needs an `error` or a `status`"
            } else if self.oauth.is_some() && is_about_a2a {
                "`oauth` does not go with `operation`, `binding`, `protocolVersion`, `caller`, \
                 `error`, `afterEvents` or `webhooks`"
            } else if self.close && !mid_stream {
                "`close` needs `afterEvents`"
            } else if mid_stream && (self.lose_reply || webhooks) {
                "`afterEvents` is for streams, and does not go with `loseReply` or `webhooks`"
            } else if mid_stream && self.operation.iter().any(|it| !it.streams()) {
                "`afterEvents` is only for SendStreamingMessage and SubscribeToTask"
            } else {
                return Ok(());
            },
        )
    }
}

/// Text as it is, and any other value as JSON.
fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

impl WebhookTrouble {
    fn write(self, edit: &mut Value) {
        edit["on"] = "webhook".into();
        match self {
            Self::Duplicated => edit["repeat"] = 2.into(),
            Self::Late if edit["delay"].is_null() => edit["delay"] = "1s".into(),
            Self::Late => {}
            Self::Lost => edit["drop"] = true.into(),
            Self::OutOfOrder => {
                edit["if"] = "@.final == false".into();
                edit["hold"] = "after-final".into();
            }
            Self::Contradicting => {
                let state = "{{ 'TASK_STATE_FAILED' if body.statusUpdate.status.state == \
                    'TASK_STATE_COMPLETED' else 'TASK_STATE_COMPLETED' }}";
                edit["if"] = "@.final == true && @.body.statusUpdate".into();
                let timestamp = "{{ body.statusUpdate.status.timestamp }}";
                edit["after"] = json!([{ "statusUpdate": {
                    "taskId": "{{ body.statusUpdate.taskId }}",
                    "contextId": "{{ body.statusUpdate.contextId }}",
                    "status": { "state": state, "timestamp": timestamp },
                } }]);
            }
        }
    }
}
