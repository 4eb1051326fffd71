//! Deliveries to the kit's receiver (4.3.3). They are never ordered against anything.

use std::{sync::Arc, time::Duration};

use a2a_tck_schemas::{Operation, media_type};
use http::{Method, header::AUTHORIZATION};
use serde_json::Value;
use url::Url;

use super::{Sink, object, reply::expect_same};
use crate::{
    protocol::task::{Event, Phase, field},
    suite::Until,
    traffic::{self, Exchange, Transcript, codec, made_task},
};

/// The query parameter that a scenario may add to a webhook's URL.
const OWN_PARAMETER: &str = "tck";

/// The exchange that registered a URL, with its index and the config that it sent.
pub(crate) fn registration<'t>(
    transcript: &'t Transcript,
    url: &str,
) -> Option<(usize, &'t Exchange, &'t Value)> {
    transcript.judged().find_map(|(index, exchange)| {
        let params = &exchange.request.params;
        let configs = [
            params,
            &params["configuration"]["taskPushNotificationConfig"],
        ];
        Some((
            index,
            exchange,
            configs
                .into_iter()
                .find(|it| field(it, "url").map(without_query) == Some(without_query(url)))?,
        ))
    })
}

fn without_query(url: &str) -> &str {
    url.split_once('?').map_or(url, |(rest, _)| rest)
}

/// Only what a scenario added is judged, since a tunnel may take a query of its own off.
fn check_query(config: &Value, called: &Url, sink: &mut Sink) {
    let configured = field(config, "url").and_then(|it| Url::parse(it).ok());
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

pub(super) fn check(delivery: &Exchange, transcript: &Transcript, sink: &mut Sink) {
    let request = &delivery.request;
    if request.method != Method::POST {
        // An agent may try a new URL out with a harmless request before it trusts it.
        if !request.body.is_empty() {
            sink.add("push.payload", "a POST", request.method.as_str());
        }
        return;
    }
    let media = traffic::media_type(Some(&request.headers));
    if media != media_type::A2A_JSON {
        sink.add(
            "push.media-type",
            format!("Content-Type {}", media_type::A2A_JSON),
            media,
        );
    }
    match (codec::read_json(&request.body), Event::of(&request.params)) {
        (Err(what), _) => sink.add("push.payload", "a StreamResponse as JSON", what),
        (Ok(body), None) => sink.add(
            "push.payload",
            "one of task, message, statusUpdate, artifactUpdate",
            crate::protocol::json::quote(&body),
        ),
        (Ok(body), Some(_)) => object::check(
            delivery,
            &Operation::SubscribeToTask.response(),
            &body,
            "$",
            sink,
        ),
    }
    let Some((_, registered, config)) = registration(transcript, request.url.as_str()) else {
        return;
    };
    let task_id = field(config, "taskId")
        .map(str::to_owned)
        .or_else(|| made_task(registered));
    if let Some(event) = Event::of(&request.params) {
        expect_same(
            "push.own-task",
            &format!("$.{}", event.kind()),
            task_id.as_deref(),
            event.task_id(),
            sink,
        );
    }
    check_query(config, &request.url, sink);
    let authentication = &config["authentication"];
    if let (Some(scheme), Some(credentials)) = (
        field(authentication, "scheme"),
        field(authentication, "credentials"),
    ) {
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
            sink.add(
                "push.authentication",
                expected,
                if sent.is_some() {
                    "one with something else"
                } else {
                    "none"
                },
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

/// Whether a config was surely there before its task settled, even if the store lags so.
pub(crate) fn was_in_time(transcript: &Transcript, registration: usize, lag: Duration) -> bool {
    let registered = transcript.get(registration);
    let shows_it_live = |read: &Exchange| {
        read.started > registered.ended + lag
            && read.result().is_some_and(|it| Phase::of(it).is_live())
    };
    !registered.is(Operation::CreateTaskPushNotificationConfig)
        || transcript.judged().any(|(_, it)| shows_it_live(it))
}

/// Judges what a webhook got by the time that its task had settled and the wait was over. A
/// missing call breaks a MUST only if it `is_certain` that the agent could and had to make it.
pub(crate) fn check_arrival(
    deliveries: &[Arc<Exchange>],
    until: Until,
    is_certain: bool,
    sink: &mut Sink,
) {
    if deliveries.iter().all(|it| it.request.body.is_empty()) {
        let rule = if is_certain {
            "push.delivered"
        } else {
            "push.delivered-to-loopback"
        };
        sink.add(
            rule,
            "a call to the webhook",
            "none, though the config was accepted and the task has settled",
        );
    } else if !deliveries.iter().any(|it| tells_of(it, until)) {
        sink.add(
            "push.final-state",
            "a call with the state that the task settled in",
            "only earlier updates",
        );
    }
}
