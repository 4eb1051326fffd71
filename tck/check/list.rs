//! A list of tasks against what was asked for (3.1.4). No message quotes a task's content,
//! since the task may be someone else's.

use std::collections::HashSet;

use a2a_tck_schemas::{Binding, Operation};
use jiff::Timestamp;
use serde_json::Value;

use super::{RetryReason, Sink, call::Call, history};
use crate::protocol::{
    json::{integer, items},
    task::{self, field},
};

const DEFAULT_PAGE_SIZE: i64 = 50;
const MOST_PAGES: usize = 100;

pub(super) fn check(call: &Call, page: &Value, sink: &mut Sink) {
    let params = &call.request.params;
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
        let reported = integer(&page[name]).or((call.binding == Binding::Grpc).then_some(0));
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
        check_listed(call, listed, &format!("$.tasks[{index}]"), sink);
    }
    check_order(
        tasks.iter().filter_map(task::timestamp),
        &mut sink.unless_lag(),
    );
}

fn check_listed(call: &Call, listed: &Value, path: &str, sink: &mut Sink) {
    let params = &call.request.params;
    history::check_length(call.version, &params["historyLength"], listed, path, sink);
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
    if !call.is_valid {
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
    let since = field(params, "statusTimestampAfter").and_then(|it| it.parse::<Timestamp>().ok());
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
fn check_order(timestamps: impl Iterator<Item = Timestamp>, sink: &mut Sink) {
    let stamps: Vec<_> = timestamps.collect();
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

/// The pages that a scenario has followed from a first one. Only its own context holds still
/// while others use the agent, so no other chain of pages is checked.
#[derive(Default)]
pub(super) struct Pages(Vec<Page>);

struct Page {
    task_ids: Vec<String>,
    timestamps: Vec<Timestamp>,
    next_token: Option<String>,
    total: Option<i64>,
}

impl Pages {
    pub(super) fn check(&mut self, call: &Call, is_own: impl Fn(&str) -> bool, sink: &mut Sink) {
        if call.operation().is_some_and(|it| !it.is_read()) {
            self.0.clear();
        }
        let (Some(page), true) = (
            call.result(),
            call.is(Operation::ListTasks) && call.is_valid,
        ) else {
            return;
        };
        let (params, tasks) = (&call.request.params, items(&page["tasks"]));
        let token = field(params, "pageToken");
        let continues = token.is_some()
            && self.0.len() < MOST_PAGES
            && self
                .0
                .last()
                .is_some_and(|last| last.next_token.as_deref() == token);
        let is_own_context = call.intent.is_some()
            && field(params, "contextId").is_some()
            && tasks.iter().all(|it| task::id(it).is_some_and(&is_own));
        if !(continues && is_own_context) {
            self.0.clear();
        }
        if is_own_context && (continues || token.is_none()) {
            self.0.push(Page {
                task_ids: tasks
                    .iter()
                    .filter_map(task::id)
                    .map(str::to_owned)
                    .collect(),
                timestamps: tasks.iter().filter_map(task::timestamp).collect(),
                next_token: field(page, "nextPageToken").map(str::to_owned),
                total: integer(&page["totalSize"]),
            });
            check_chain(&self.0, sink);
        }
    }
}

fn check_chain(pages: &[Page], sink: &mut Sink) {
    let Some((last, earlier)) = pages.split_last() else {
        return;
    };
    let mut listed = HashSet::new();
    if pages
        .iter()
        .flat_map(|page| &page.task_ids)
        .any(|id| !listed.insert(id))
    {
        let expected = "each task once over all pages";
        return sink.add_at(
            "list.paging",
            "$.tasks",
            expected,
            "a task that was listed before",
        );
    }
    if last.next_token.is_some()
        && earlier
            .iter()
            .any(|page| page.next_token == last.next_token)
    {
        let (expected, actual) = ("a token that leads on", "the token of an earlier page");
        sink.add_at("list.paging", "$.nextPageToken", expected, actual);
    }
    if !earlier.is_empty() {
        check_order(pages.iter().flat_map(|page| page.timestamps.clone()), sink);
    }
    let count = listed.len() as i64;
    let mut totals = pages.iter().filter_map(|page| page.total);
    if last.next_token.is_none()
        && let Some(total) = totals.find(|total| *total != count)
    {
        sink.unless(RetryReason::Purge).add_at(
            "list.total",
            "$.totalSize",
            format!("{count} on every page, the number of tasks that match"),
            total.to_string(),
        );
    }
}
