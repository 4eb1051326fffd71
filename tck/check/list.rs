//! A list of tasks against what was asked for (3.1.4). No message quotes a task's content,
//! since the task may be someone else's.

use std::collections::HashSet;

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{RetryReason, Sink, Violations, history};
use crate::{
    protocol::{
        json::{integer, items},
        task::{self, field},
    },
    traffic::{Exchange, Transcript},
};

const DEFAULT_PAGE_SIZE: i64 = 50;

pub(super) fn check(exchange: &Exchange, page: &Value, sink: &mut Sink) {
    let params = &exchange.request.params;
    let tasks = items(&page["tasks"]);
    let count = tasks.len() as i64;
    let most = integer(&params["pageSize"]).unwrap_or(DEFAULT_PAGE_SIZE);
    if most >= 1 && count > most {
        sink.add_at(
            "list.page-size",
            "$.tasks",
            format!("at most {most} tasks"),
            count.to_string(),
        );
    }
    for (name, rule) in [
        ("totalSize", "list.total"),
        ("pageSize", "list.reported-size"),
    ] {
        // gRPC leaves a zero out, and on JSON a missing number is the schema's to report.
        let reported =
            integer(&page[name]).or((exchange.binding == crate::Binding::Grpc).then_some(0));
        if let Some(reported) = reported.filter(|it| *it < count) {
            sink.unless_lag().add_at(
                rule,
                format!("$.{name}"),
                format!("at least the {count} tasks of this page"),
                reported.to_string(),
            );
        }
    }
    for (index, listed) in tasks.iter().enumerate() {
        check_listed(exchange, listed, &format!("$.tasks[{index}]"), sink);
    }
    check_order(tasks, &mut sink.unless_lag());
}

fn check_listed(exchange: &Exchange, listed: &Value, path: &str, sink: &mut Sink) {
    let params = &exchange.request.params;
    history::check_length(&params["historyLength"], listed, path, sink);
    let wants_none = matches!(params["includeArtifacts"], Value::Null | Value::Bool(false));
    if wants_none && listed.get("artifacts").is_some() {
        let expected = "no such field, since includeArtifacts was not set";
        sink.add_at(
            "list.artifacts-omitted",
            format!("{path}.artifacts"),
            expected,
            "the field",
        );
    }
    if exchange.is_invalid() {
        return;
    }
    if let (Some(wanted), Some(actual)) = (field(params, "contextId"), field(listed, "contextId"))
        && wanted != actual
    {
        sink.add_at(
            "list.filter-context",
            format!("{path}.contextId"),
            "only tasks of the context asked for",
            "a task of another",
        );
    }
    let state = task::state(listed);
    let is_named = task::Phase::named(state) != task::Phase::Unknown;
    if let Some(wanted) = field(params, "status")
        .filter(|it| is_named && *it != state && *it != "TASK_STATE_UNSPECIFIED")
    {
        sink.unless_lag().add_at(
            "list.filter-status",
            format!("{path}.status.state"),
            wanted,
            state,
        );
    }
    let since =
        field(params, "statusTimestampAfter").and_then(|it| it.parse::<jiff::Timestamp>().ok());
    // Stores round to milliseconds or finer.
    if let (Some(since), Some(stamped)) = (since, task::timestamp(listed))
        && stamped.as_millisecond() < since.as_millisecond()
    {
        sink.add_at(
            "list.filter-time",
            format!("{path}.status.timestamp"),
            format!("{since} or later"),
            stamped.to_string(),
        );
    }
}

/// Equal and absent timestamps may come in any order.
fn check_order<'t>(tasks: impl IntoIterator<Item = &'t Value>, sink: &mut Sink) {
    let stamps: Vec<_> = tasks.into_iter().filter_map(task::timestamp).collect();
    if let Some(pair) = stamps
        .windows(2)
        .find(|pair| pair[0].as_millisecond() < pair[1].as_millisecond())
    {
        sink.add_at(
            "list.order",
            "$.tasks",
            "the most recently updated task first",
            format!("{} before {}", pair[0], pair[1]),
        );
    }
}

/// Follows each chain of pages. Only the scenario's own context holds still while others use
/// the agent.
pub(super) fn check_pages(transcript: &Transcript, violations: &mut Violations) {
    let mut chain: Vec<&Value> = Vec::new();
    for (index, exchange) in transcript.judged() {
        let params = &exchange.request.params;
        if exchange.operation().is_some_and(|it| !it.is_read()) {
            chain.clear();
        }
        let Some(page) = exchange
            .result()
            .filter(|_| exchange.is(Operation::ListTasks) && !exchange.is_invalid())
        else {
            continue;
        };
        let token = field(params, "pageToken");
        if token.is_none() {
            chain = vec![page];
        } else if chain
            .last()
            .is_some_and(|last| field(last, "nextPageToken") == token)
        {
            chain.push(page);
        } else {
            chain.clear();
        }
        let mut listed = chain.iter().flat_map(|page| items(&page["tasks"]));
        let is_own = listed.all(|it| task::id(it).is_some_and(|id| transcript.owns(id)));
        if is_own && field(params, "contextId").is_some() {
            check_chain(&chain, &mut violations.on(index));
        }
    }
}

fn check_chain(pages: &[&Value], sink: &mut Sink) {
    let Some((last, earlier)) = pages.split_last() else {
        return;
    };
    let listed = || pages.iter().flat_map(|page| items(&page["tasks"]));
    let mut seen = HashSet::new();
    if listed().filter_map(task::id).any(|id| !seen.insert(id)) {
        return sink.add_at(
            "list.paging",
            "$.tasks",
            "each task once over all pages",
            "a task that was listed before",
        );
    }
    let token = field(last, "nextPageToken");
    if token.is_some()
        && earlier
            .iter()
            .any(|page| field(page, "nextPageToken") == token)
    {
        sink.add_at(
            "list.paging",
            "$.nextPageToken",
            "a token that leads on",
            "the token of an earlier page",
        );
    }
    if !earlier.is_empty() {
        check_order(listed(), sink);
    }
    let count = listed().count() as i64;
    let totals = pages.iter().filter_map(|page| integer(&page["totalSize"]));
    if let Some(total) = totals
        .filter(|_| token.is_none())
        .find(|total| *total != count)
    {
        sink.unless(RetryReason::Purge).add_at(
            "list.total",
            "$.totalSize",
            format!("{count} on every page, the number of tasks that match"),
            total.to_string(),
        );
    }
}
