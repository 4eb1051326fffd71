//! The steps that read and list tasks.

use a2a_tck_schemas::Operation;
use serde_json::json;

use super::{Known, Listing, Step, Task, Writer};
use crate::explore::script::without_unset;

const SHORT_PAGE: i32 = 2;

impl Writer {
    pub(super) fn read(&self, index: usize, history_length: Option<i32>) -> Step {
        let params =
            json!({ "id": self.tasks[index].field("id"), "historyLength": history_length });
        Step::call(Operation::GetTask, without_unset(params)).expect("get.known")
    }

    pub(super) fn get(&mut self, index: usize, history_length: Option<i32>) {
        self.add_call(self.read(index, history_length));
    }

    pub(super) fn get_unknown(&mut self) {
        let call = Step::call(Operation::GetTask, json!({ "id": "${unknown}" }));
        self.add_call(call.expect_error("get.unknown", "TaskNotFound"));
    }

    /// The tasks that share a context with this one, itself included.
    pub(super) fn context_of(&self, index: usize) -> impl Iterator<Item = &Task> {
        let context = self.tasks[index].context;
        self.tasks.iter().filter(move |it| it.context == context)
    }

    /// The judge adds up the pages of a context, so one is asked for only while it holds still.
    pub(super) fn list(&mut self, index: Option<usize>, listing: &Listing) {
        let is_still = |it: &Task| it.is_over() || it.known == Known::Paused;
        let task = index.map(|it| &self.tasks[it]);
        let is_own =
            !listing.any_context && index.is_some_and(|it| self.context_of(it).all(is_still));
        let own = task.filter(|_| is_own);
        let since = task.filter(|_| listing.since_task);
        // Other sequences' tasks hold large parts, so a full page of them has to come bare.
        let is_light = is_own || (listing.history_length == Some(0) && !listing.with_artifacts);
        let page_size = match listing.page_size {
            Some(size) if is_light || size <= SHORT_PAGE => Some(size),
            _ => (!is_light).then_some(SHORT_PAGE),
        };
        let params = json!({
            "contextId": own.map(|it| it.field("contextId")),
            "status": listing.status,
            "statusTimestampAfter": since.map(|it| it.field("status.timestamp")),
            "pageSize": page_size,
            "historyLength": listing.history_length,
            "includeArtifacts": listing.with_artifacts,
        });
        let call = Step::call(Operation::ListTasks, without_unset(params));
        let Some(own) = own else {
            return self.add_call(call.expect("list.works"));
        };
        let mut expectations = vec![json!({ "rule": "list.works" })];
        if listing.status.is_none() && since.is_none() {
            let listed = json!({ "path": "$.tasks[*].id", "includes": own.field("id") });
            expectations.push(json!({ "rule": "list.own", "that": listed }));
        }
        // A page token belongs to the binding that gave it, so all pages come from this one.
        self.steps
            .push(call.with("all-pages", true).with("expect", expectations));
    }
}
