//! What a step's name stands for in templates and assertions.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::discover::Agent;
use crate::{
    protocol::{
        json::items,
        task::{Event, Replica},
    },
    report::without_others_tasks,
    suite::compare::refused,
    traffic::{Exchange, Transcript},
};

/// A stream's first events are kept as they came. The rest only add up to its task.
const KEPT_EVENTS: usize = 1000;

/// A call's result, or for a stream `{task, message, events, updates, eventIds}`. A refused call
/// has none.
pub(super) fn of(exchange: &Exchange, transcript: &Transcript) -> Option<Value> {
    if exchange.refusal().is_some() {
        return None;
    }
    if exchange.is(Operation::DeleteTaskPushNotificationConfig) {
        return Some(json!({}));
    }
    if !exchange.is_stream() {
        return exchange
            .result()
            .map(|result| without_others_tasks(result, transcript));
    }
    let mut replica = Replica::new(exchange.version);
    let mut events = Vec::new();
    for result in exchange.results() {
        Event::of(&result)
            .into_iter()
            .for_each(|event| replica.apply(event));
        if events.len() < KEPT_EVENTS {
            events.push(result);
        }
    }
    let ids: Vec<_> = exchange
        .frames
        .iter()
        .take(KEPT_EVENTS)
        .map(|frame| &frame.id)
        .collect();
    let message = events.first().map(|first| first["message"].clone());
    let updates: Vec<_> = events
        .iter()
        .filter(|it| matches!(Event::of(it), Some(Event::Status(_) | Event::Artifact(_))))
        .collect();
    let mut view = json!({ "updates": updates, "message": message, "eventIds": ids });
    (view["task"], view["events"]) = (replica.task, events.into());
    Some(view)
}

/// A stream that is still open, after its first event.
pub(super) fn of_first_event(first: &Value, id: Option<&str>) -> Value {
    json!({ "task": first["task"], "message": first["message"], "events": [first], "eventIds": [id] })
}

pub(super) fn of_interface(agent: &Agent, index: usize, has_text_ids: bool) -> Value {
    let interface = &agent.interfaces[index];
    let same_address = agent
        .interfaces
        .iter()
        .filter(|other| other.url == interface.url && other.version == interface.version);
    let mut other_tenants = same_address.filter(|other| other.tenant != interface.tenant);
    json!({
        "version": interface.declared_version,
        "requestId": if has_text_ids { json!("7") } else { json!(7) },
        "tenant": interface.tenant,
        "otherTenant": other_tenants.find_map(|other| other.tenant.as_ref()),
    })
}

/// A refusal, as `{error}`.
pub(super) fn of_refusal(exchange: &Exchange) -> Option<Value> {
    let error = exchange.refusal()?;
    Some(json!({ "error": {
        "name": error.kind,
        "code": error.code,
        "message": error.message,
        "description": refused(exchange, &error),
    }}))
}

/// The pages of a list as one: the last page, with the items of all, and `pages`.
pub(super) fn of_pages(pages: Vec<Value>) -> Value {
    let mut whole = pages
        .last()
        .filter(|it| it.is_object())
        .cloned()
        .unwrap_or(json!({}));
    for name in ["tasks", "configs"] {
        if pages.iter().any(|page| page[name].is_array()) {
            whole[name] = pages
                .iter()
                .flat_map(|page| items(&page[name]))
                .cloned()
                .collect();
        }
    }
    whole["pages"] = pages.into();
    whole
}
