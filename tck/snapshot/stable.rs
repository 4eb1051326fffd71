//! Leaves out what depends on timing, or on who else uses the agent.

use std::collections::HashSet;

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use crate::{
    check::webhook,
    protocol::task::{Phase, field},
    report::{secrets::MASK, without_others_tasks},
    suite::Until,
    traffic::{Exchange, Subject, Transcript},
};

/// The exchanges whose number does not depend on timing: of the polls of a task the last, and of
/// a webhook's deliveries the one that settles the task.
pub(super) fn exchanges(transcript: &Transcript) -> Vec<&Exchange> {
    let mut kept: Vec<&Exchange> = Vec::new();
    let mut webhooks = HashSet::new();
    for (_, exchange) in transcript.judged() {
        let is_stable = exchange.subject != Subject::Webhook
            || (webhook::tells_of(exchange, Until::Settled)
                && webhooks.insert(&exchange.request.url));
        kept.pop_if(|last| {
            exchange.is(Operation::GetTask)
                && last.is(Operation::GetTask)
                && last.request.params == exchange.request.params
                && last.result().is_some_and(|task| Phase::of(task).is_live())
        });
        kept.extend(is_stable.then_some(exchange));
    }
    kept
}

/// Takes other people's tasks out of a page, and with them all that depends on their number.
pub(super) fn keep_own_tasks(page: &mut Value, exchange: &Exchange, transcript: &Transcript) {
    *page = without_others_tasks(page, transcript);
    let is_others = |listed: &Value| listed["id"] == MASK;
    let mut is_mixed = field(&exchange.request.params, "contextId").is_none();
    let page = match page.get("result") {
        Some(_) => &mut page["result"],
        None => page,
    };
    let lists = match &mut *page {
        Value::Object(members) => members.values_mut().collect(),
        bare => vec![bare],
    };
    for listed in lists.into_iter().filter_map(Value::as_array_mut) {
        is_mixed |= listed.iter().any(is_others);
        listed.retain(|it| !is_others(it));
    }
    let is_page = ["tasks", "totalSize", "pageSize"]
        .iter()
        .any(|it| page.get(it).is_some());
    if is_mixed
        && is_page
        && let Value::Object(members) = page
    {
        members.entry("tasks").or_insert(json!([]));
        for name in ["nextPageToken", "pageSize", "totalSize"] {
            members.insert(name.to_owned(), "<depends on other tasks>".into());
        }
    }
}
