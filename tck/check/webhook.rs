//! Deliveries to the kit's receiver (4.3.3). They are never ordered against anything.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use a2a_tck_schemas::{Operation, Version, media_type};
use http::{Method, header::AUTHORIZATION};
use serde_json::Value;
use url::Url;

use super::{
    Sink, Violations, bounded::Latest, call::Call, lag::USUAL_LAG, object, reply::expect_same,
};
use crate::{
    protocol::{
        json::quote,
        task::{Event, Phase, Until, field},
    },
    traffic::{self, Exchange, Subject, WebhookWait, codec, made_task},
};

/// The query parameter that a scenario may add to a webhook's URL.
const OWN_PARAMETER: &str = "tck";

/// The config that a request carries, by itself or with a message.
fn sent_config(exchange: &Exchange) -> Option<&Value> {
    let params = &exchange.request.params;
    let config = match exchange.operation()? {
        Operation::CreateTaskPushNotificationConfig => params,
        _ => &params["configuration"]["taskPushNotificationConfig"],
    };
    field(config, "url").map(|_| config)
}

fn without_query(url: &str) -> &str {
    url.split_once('?').map_or(url, |(rest, _)| rest)
}

/// Only what a scenario added is checked, since a tunnel may take a query of its own off.
fn check_query(configured: &str, called: &Url, sink: &mut Sink) {
    let configured = Url::parse(configured).ok();
    let value = |url: &Url| {
        url.query_pairs()
            .find(|(name, _)| name == OWN_PARAMETER)
            .map(|(_, it)| it.into_owned())
    };
    if let Some(expected) = configured.as_ref().and_then(value)
        && value(called).as_ref() != Some(&expected)
    {
        let actual = value(called).map_or("no such parameter".to_owned(), |it| format!("{it:?}"));
        sink.add(
            "push.url-kept",
            format!("the URL's parameter `{OWN_PARAMETER}`, {expected:?}"),
            actual,
        );
    }
}

/// The configs that were accepted, for the deliveries that come before or after them.
#[derive(Default)]
pub(super) struct Webhooks {
    configs: Latest<Config, 1000>,
    /// Deliveries to a URL that no exchange has registered yet: a send may still be open.
    unmatched: Latest<(usize, Arc<Exchange>), 256>,
    awaited: Vec<Awaited>,
}

struct Config {
    url: String,
    task_id: Option<String>,
    token: Option<String>,
    authentication: Value,
    /// A scenario made it, with a URL that no other task has.
    is_exclusive: bool,
}

impl Webhooks {
    pub(super) fn expect(&mut self, wait: &WebhookWait) {
        self.awaited.push(Awaited {
            wait: wait.clone(),
            registration: None,
            was_in_time: false,
            was_called: false,
            was_told: false,
        });
    }

    pub(super) fn finish(&self, violations: &mut Violations) {
        self.awaited.iter().for_each(|it| it.finish(violations));
    }

    pub(super) fn check(
        &mut self,
        index: usize,
        exchange: &Arc<Exchange>,
        violations: &mut Violations,
    ) {
        self.awaited
            .iter_mut()
            .for_each(|it| it.add(index, exchange));
        if exchange.subject == Subject::Webhook {
            check_delivery(exchange, &mut violations.on(index));
            if exchange.request.method != Method::POST {
                return;
            }
            self.unmatched.push((index, exchange.clone()));
        } else if let Some(config) = Config::accepted_in(exchange) {
            self.configs.push(config);
        } else {
            return;
        }
        self.unmatched.retain(|(index, delivery)| {
            let config = Config::called_by(delivery, &self.configs);
            config
                .inspect(|it| it.check(delivery, &mut violations.on(*index)))
                .is_none()
        });
    }
}

impl Config {
    fn accepted_in(exchange: &Exchange) -> Option<Self> {
        let config = sent_config(exchange)?;
        exchange.refusal().is_none().then(|| Self {
            url: field(config, "url").unwrap_or_default().to_owned(),
            task_id: field(config, "taskId")
                .map(str::to_owned)
                .or_else(|| made_task(exchange)),
            token: field(config, "token").map(str::to_owned),
            authentication: config["authentication"].clone(),
            is_exclusive: exchange.intent.is_some(),
        })
    }

    /// A client may give one URL to many tasks, or to one task twice.
    fn called_by<'c>(delivery: &Exchange, configs: &'c VecDeque<Self>) -> Option<&'c Self> {
        let url = without_query(delivery.request.url.as_str());
        let at_url = configs.iter().filter(|it| without_query(&it.url) == url);
        let task_id = Event::of(&delivery.request.params).and_then(Event::task_id);
        let mut of_task = at_url.clone().filter(|it| it.task_id.as_deref() == task_id);
        match (of_task.next(), of_task.next()) {
            (Some(only), None) => Some(only),
            _ => at_url.into_iter().find(|it| it.is_exclusive),
        }
    }

    fn check(&self, delivery: &Exchange, sink: &mut Sink) {
        let request = &delivery.request;
        if let Some(event) = Event::of(&request.params) {
            let path = format!("$.{}", event.kind());
            expect_same(
                "push.own-task",
                &path,
                self.task_id.as_deref(),
                event.task_id(),
                sink,
            );
        }
        check_query(&self.url, &request.url, sink);
        // Only an example names the token's header, so any header will do.
        let mut headers = request.headers.values().filter_map(|it| it.to_str().ok());
        if delivery.version == Version::V0_3
            && let Some(token) = &self.token
            && !headers.any(|it| it.contains(token))
        {
            sink.add(
                "push.token",
                "the config's token in X-A2A-Notification-Token",
                "it in no header",
            );
        }
        let (Some(scheme), Some(credentials)) = (
            field(&self.authentication, "scheme"),
            field(&self.authentication, "credentials"),
        ) else {
            return;
        };
        let sent = request
            .headers
            .get(AUTHORIZATION)
            .and_then(|it| it.to_str().ok());
        let is_right = |(name, value): (&str, &str)| {
            name.eq_ignore_ascii_case(scheme) && value.trim() == credentials
        };
        if !sent.and_then(|it| it.split_once(' ')).is_some_and(is_right) {
            let expected =
                format!("an Authorization header with the config's {scheme} credentials");
            let actual = sent.map_or("none", |_| "one with something else");
            sink.add("push.authentication", expected, actual);
        }
    }
}

fn check_delivery(delivery: &Exchange, sink: &mut Sink) {
    let request = &delivery.request;
    if request.method != Method::POST {
        // An agent may try a new URL out with a harmless request before it trusts it.
        if !request.body.is_empty() {
            sink.add("push.payload", "a POST", request.method.as_str());
        }
        return;
    }
    let (expected_type, payload, members) = match delivery.version {
        Version::V0_3 => (media_type::JSON, "a Task as JSON", "a Task, with its kind"),
        Version::V1_0 => (
            media_type::A2A_JSON,
            "a StreamResponse as JSON",
            "one of task, message, statusUpdate, artifactUpdate",
        ),
    };
    let media = traffic::media_type(Some(&request.headers));
    if media != expected_type {
        sink.add(
            "push.media-type",
            format!("Content-Type {expected_type}"),
            media,
        );
    }
    let is_event = |body: &Value| match delivery.version {
        Version::V0_3 => body["kind"].is_string(),
        Version::V1_0 => Event::of(body).is_some(),
    };
    match codec::read_json(&request.body) {
        Err(what) => sink.on_the_wire().add("push.payload", payload, what),
        Ok(body) if !is_event(&body) => {
            sink.on_the_wire()
                .add("push.payload", members, quote(&body))
        }
        Ok(body) => {
            let call = Call::as_intended(delivery);
            object::check(
                &call,
                Operation::SubscribeToTask,
                &request.params,
                &body,
                "$",
                sink,
            );
        }
    }
}

/// Whether a delivery tells that its task has got this far. One that cannot be understood
/// counts, since it has a finding of its own.
pub(crate) fn tells_of(delivery: &Exchange, until: Until) -> bool {
    match Event::of(&delivery.request.params).map(|event| (event, event.phase())) {
        Some((Event::Message(_), _)) => true,
        Some((_, Some(Phase::Active) | None)) => until == Until::Update,
        Some((_, Some(Phase::Interrupted))) => until != Until::Finished,
        Some(_) => true,
        None => !delivery.request.body.is_empty(),
    }
}

/// A webhook that a scenario waited for once its task had settled, and what is known of it.
struct Awaited {
    wait: WebhookWait,
    /// The index of the exchange that registered it, and when that ended.
    registration: Option<(usize, Duration)>,
    /// The config was surely there before its task settled, even if the store lags.
    was_in_time: bool,
    was_called: bool,
    was_told: bool,
}

impl Awaited {
    fn add(&mut self, index: usize, exchange: &Exchange) {
        let is_its_url = |url: &str| without_query(url) == without_query(&self.wait.url);
        if exchange.subject == Subject::Webhook {
            if is_its_url(exchange.request.url.as_str()) {
                self.was_called |= !exchange.request.body.is_empty();
                self.was_told |= tells_of(exchange, self.wait.until);
            }
        } else if let Some((_, registered)) = self.registration {
            self.was_in_time |= exchange.started > registered + USUAL_LAG
                && exchange
                    .result()
                    .is_some_and(|task| Phase::of(task).is_live());
        } else if sent_config(exchange)
            .and_then(|it| field(it, "url"))
            .is_some_and(is_its_url)
        {
            self.registration = Some((index, exchange.ended));
            self.was_in_time = !exchange.is(Operation::CreateTaskPushNotificationConfig);
        }
    }

    /// A missing call breaks a MUST only if the agent surely could and had to make it.
    fn finish(&self, violations: &mut Violations) {
        let Some((index, _)) = self.registration else {
            return;
        };
        let mut sink = violations.on(index);
        if !self.was_called {
            let rule = if self.wait.is_reachable && self.was_in_time {
                "push.delivered"
            } else {
                "push.delivered-to-loopback"
            };
            let actual = "none, though the config was accepted and the task has settled";
            sink.add(rule, "a call to the webhook", actual);
        } else if !self.was_told {
            let expected = "a call with the state that the task settled in";
            sink.add("push.final-state", expected, "only earlier updates");
        }
    }
}
