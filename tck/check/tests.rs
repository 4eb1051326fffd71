//! Tables of exchanges, and exactly the violations that they give. No socket or clock is used.

mod whole_run;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use a2a_tck_schemas::{Binding, Operation, Version};
use http::{HeaderMap, Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{CardSource, Checker, Violations, check, check_card};
use crate::{
    Suite,
    protocol::{card::Card, json::merge, task::Until},
    traffic::{
        Caller, End, Exchange, ExchangeBuilder, Intent, Purpose, Request, Role, Transcript,
        WebhookWait,
    },
};

const AGENT: &str = "https://agent.example/a2a";

/// One row of a table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Case {
    name: String,
    /// Each violation as `RULE INDEX PATH`, of which the end may be left out.
    #[serde(default)]
    finds: Vec<String>,
    /// The exchanges have no intents.
    #[serde(default)]
    watched: bool,
    #[serde(default)]
    version: Version,
    /// Merged into a card that offers everything.
    #[serde(default)]
    card: BTreeMap<String, Value>,
    #[serde(default)]
    calls: Vec<Call>,
    /// The URL of a webhook that was waited for.
    awaits: Option<String>,
    /// A card to check, in place of calls.
    checked_card: Option<Value>,
    /// Part of the words of the first violation.
    says: Option<String>,
}

/// A request in the shape of 1.0, and the reply as it is on the wire.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Call {
    call: Option<Operation>,
    /// The URL of a webhook call, whose body is `params`.
    webhook: Option<String>,
    binding: Option<Binding>,
    version: Option<Version>,
    #[serde(default)]
    params: BTreeMap<String, Value>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    reply_headers: BTreeMap<String, String>,
    result: Option<Value>,
    error: Option<Value>,
    events: Option<Vec<Value>>,
    /// The whole body of the reply.
    body: Option<String>,
    status: Option<u16>,
    media_type: Option<String>,
    /// When it began and ended, in milliseconds. By default the calls follow one another.
    at: Option<(u64, u64)>,
    /// When its events came. By default, at its end.
    events_at: Option<u64>,
    /// It was given up: `dropped` or `abandoned`.
    end: Option<String>,
    #[serde(default)]
    aside: bool,
    #[serde(default)]
    invalid: bool,
    #[serde(default)]
    caller: Caller,
    purpose: Option<String>,
}

fn headers(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> HeaderMap {
    let pairs = pairs.into_iter();
    pairs
        .map(|(name, value)| {
            (
                name.as_ref().parse().unwrap(),
                value.as_ref().parse().unwrap(),
            )
        })
        .collect()
}

impl Call {
    fn exchange(&self, index: usize, case: &Case) -> Exchange {
        let start = 100 * index as u64;
        let (started, ended) = self.at.unwrap_or((start, start + 10));
        let (started, ended) = (Duration::from_millis(started), Duration::from_millis(ended));
        let binding = self.binding.unwrap_or(Binding::JsonRpc);
        let version = self.version.unwrap_or(case.version);
        let params = json!(self.params);
        if let Some(url) = &self.webhook {
            let head = Request::head(Method::POST, url.parse().unwrap(), headers(&self.headers));
            let mut builder = ExchangeBuilder::delivery(binding, version, head, started);
            builder
                .chunk(params.to_string().as_bytes(), started)
                .unwrap();
            builder.end().unwrap();
            return builder.finish(End::Complete, ended);
        }
        let url = AGENT.parse().unwrap();
        let mut unsent =
            Exchange::call(binding, version, &url, self.call.unwrap(), params).unwrap();
        if version == Version::V1_0 {
            unsent
                .request
                .headers
                .extend(headers([("a2a-version", "1.0")]));
        }
        unsent.request.headers.extend(headers(&self.headers));
        unsent.intent = (!case.watched).then(|| self.intent());
        let reply = self.reply(binding, unsent.request.rpc_id.clone());
        let mut builder = ExchangeBuilder::sent(unsent, started);
        let end = match self.end.as_deref() {
            Some("dropped") => End::Dropped,
            Some(_) => End::Abandoned,
            None => End::Complete,
        };
        if let Some((media_type, body)) = reply {
            let status = StatusCode::from_u16(self.status.unwrap_or(200)).unwrap();
            let media_type = self.media_type.as_deref().unwrap_or(media_type);
            let mut head = headers(&self.reply_headers);
            head.extend(headers([("content-type", media_type)]));
            builder.response_head(status, head);
            let at = self.events_at.map_or(ended, Duration::from_millis);
            builder.chunk(body.as_bytes(), at).unwrap();
            if end == End::Complete {
                builder.end().unwrap();
            }
        }
        builder.finish(end, ended)
    }

    fn intent(&self) -> Intent {
        Intent {
            invalid: self.invalid,
            caller: self.caller,
            purpose: match self.purpose.as_deref() {
                Some("preflight") => Purpose::Preflight,
                Some("known-task") => Purpose::ReadKnownTask,
                Some(_) => Purpose::SetUpWithOptions,
                None => Purpose::default(),
            },
            ..Intent::default()
        }
    }

    /// The media type and the body of the reply, if one came.
    fn reply(&self, binding: Binding, id: Option<Value>) -> Option<(&str, String)> {
        let wrap = |member: &str, value: &Value| match binding {
            Binding::JsonRpc => json!({ "jsonrpc": "2.0", "id": id, member: value }).to_string(),
            _ if member == "error" => json!({ "error": value }).to_string(),
            _ => value.to_string(),
        };
        if let Some(events) = &self.events {
            let event = |value: &Value| match value.get("error") {
                Some(error) => format!("data: {}\n\n", wrap("error", error)),
                None => format!("data: {}\n\n", wrap("result", value)),
            };
            return Some(("text/event-stream", events.iter().map(event).collect()));
        }
        let result = self.result.as_ref().map(|it| wrap("result", it));
        let error = self.error.as_ref().map(|it| wrap("error", it));
        let media_type = match binding {
            Binding::JsonRpc => "application/json",
            _ => "application/a2a+json",
        };
        Some((media_type, result.or(error).or(self.body.clone())?))
    }
}

impl Case {
    fn card(&self) -> Card {
        let interfaces = [("JSONRPC", "1.0"), ("HTTP+JSON", "1.0"), ("JSONRPC", "0.3")].map(
            |(binding, version)| json!({ "url": AGENT, "protocolBinding": binding, "protocolVersion": version }),
        );
        let mut card = json!({
            "supportedInterfaces": interfaces,
            "capabilities": { "streaming": true, "pushNotifications": true },
        });
        merge(&mut card, json!(self.card));
        Card(card.into())
    }

    fn violations(&self) -> (Transcript, Violations) {
        let mut transcript = Transcript::default();
        if let Some(card) = &self.checked_card {
            let exchange = card_exchange(card, self.version);
            let mut violations = Violations::default();
            check_card(&exchange, &CardSource::default(), &mut violations.on(0));
            transcript.add(exchange.into(), Role::Judged);
            return (transcript, violations);
        }
        for (index, call) in self.calls.iter().enumerate() {
            let role = if call.aside {
                Role::Aside
            } else {
                Role::Judged
            };
            transcript.add(call.exchange(index, self).into(), role);
        }
        if let Some(url) = self.awaits.clone() {
            transcript.add_wait(WebhookWait {
                url,
                until: Until::Settled,
                is_reachable: true,
            });
        }
        let violations = check(&transcript, &self.card(), None);
        (transcript, violations)
    }

    /// Each violation of a rule that its exchange's version has: its place, and its words.
    fn found(&self, suite: &Suite) -> Vec<(String, String)> {
        let (transcript, violations) = self.violations();
        let found = violations.as_slice().iter().filter_map(|violation| {
            let exchange = transcript.get(violation.exchange);
            let rule = suite
                .rule(&violation.rule)
                .unwrap()
                .in_version(exchange.version)?;
            let shown = violation.on_the_wire(exchange);
            let path = shown.path.as_deref().unwrap_or_default();
            Some((
                format!("{} {} {path} ", rule.id, shown.exchange),
                format!("expected {}, got {}", shown.expected, shown.actual),
            ))
        });
        found.collect()
    }
}

fn card_exchange(card: &Value, version: Version) -> Exchange {
    let url: Url = AGENT.parse().unwrap();
    let head = Request::head(Method::GET, url.clone(), HeaderMap::new());
    let mut builder = ExchangeBuilder::call(Binding::Card, &url, head, Duration::ZERO);
    builder.end().unwrap();
    builder.response_head(
        StatusCode::OK,
        headers([("content-type", "application/json")]),
    );
    builder
        .chunk(card.to_string().as_bytes(), Duration::ZERO)
        .unwrap();
    builder.end().unwrap();
    Exchange {
        version,
        ..builder.finish(End::Complete, Duration::ZERO)
    }
}

/// The cases of a table, which may use the anchors of `shapes.yaml`.
fn cases(table: &str) -> Vec<Case> {
    #[derive(Deserialize)]
    struct Table {
        cases: Vec<Case>,
    }
    let text = [include_str!("tests/shapes.yaml"), table].concat();
    let mut options = serde_saphyr::Options::default();
    options.budget = None;
    let table: Table = serde_saphyr::from_str_with_options(&text, options)
        .unwrap_or_else(|error| panic!("{error}"));
    table.cases
}

fn assert_table(table: &str) {
    static SUITE: std::sync::LazyLock<Suite> = std::sync::LazyLock::new(Suite::builtin);
    let mut failures = Vec::new();
    for case in cases(table) {
        let found = case.found(&SUITE);
        let is_listed = |((place, _), listed): (&(String, String), &String)| {
            place.starts_with(&format!("{listed} "))
        };
        let has_words = case
            .says
            .iter()
            .all(|words| found.first().is_some_and(|(_, it)| it.contains(words)));
        if found.len() != case.finds.len()
            || !found.iter().zip(&case.finds).all(is_listed)
            || !has_words
        {
            failures.push(format!("{}: {found:#?}", case.name));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! tables {
    ($($name:ident),*) => {
        $(#[test]
        fn $name() {
            assert_table(include_str!(concat!("tests/", stringify!($name), ".yaml")));
        })*
    };
}

tables!(
    replies,
    streams,
    tasks,
    webhooks,
    watched,
    cards,
    protocol_0_3
);

#[test]
fn endless_traffic_takes_bounded_memory_and_the_latest_tasks_are_still_checked() {
    let case = &cases("cases: [{ name: endless, watched: true }]")[0];
    let (card, mut checker) = (case.card(), Checker::new());
    let mut read = |index: usize, id: usize, state: &str| {
        let task = json!({ "id": id.to_string(), "status": { "state": state }, "metadata": { "text": "x".repeat(1 << 20) } });
        let call = json!({ "call": "GetTask", "params": { "id": id.to_string() }, "result": task });
        let exchange = Arc::new(Call::deserialize(call).unwrap().exchange(index, case));
        let violations = checker.check(index, &exchange, Role::Judged, &card);
        (violations.as_slice().len(), checker.task_count())
    };
    for id in 0..40 {
        let (violations, tasks) = read(id, id, "TASK_STATE_COMPLETED");
        assert!(
            violations == 0 && tasks < 32,
            "{violations} violations, {tasks} tasks"
        );
    }
    assert_eq!(read(40, 39, "TASK_STATE_FAILED").0, 1);
    assert_eq!(read(41, 0, "TASK_STATE_FAILED").0, 0);
}
