//! Each task that an exchange shows, whatever the operation.

use std::{borrow::Cow, sync::Arc, time::Duration};

use a2a_tck_schemas::{Operation, Version};
use serde_json::{Value, json};

use crate::{
    protocol::{
        json::{integer, items},
        task::{Event, Phase, Replica},
    },
    traffic::{Exchange, Subject},
};

/// A task as one exchange showed it.
pub(super) struct TaskObservation<'e> {
    pub index: usize,
    pub exchange: &'e Arc<Exchange>,
    pub operation: Operation,
    pub task: Cow<'e, Value>,
    pub path: String,
    /// When the last of it had arrived.
    pub seen: Duration,
    /// Its share of the exchange's bytes.
    pub bytes: usize,
}

pub(super) fn observations(index: usize, exchange: &Arc<Exchange>) -> Vec<TaskObservation<'_>> {
    let (operation, seen) = match exchange.subject {
        Subject::Call(operation) => {
            let last_frame = exchange.frames.last();
            (
                operation,
                last_frame.map_or(exchange.ended, |frame| frame.at),
            )
        }
        // A webhook call tells of a task as a subscription would, but comes in no order.
        Subject::Webhook => (Operation::SubscribeToTask, Duration::MAX),
        Subject::Raw | Subject::Card => return Vec::new(),
    };
    let tasks = shown_tasks(exchange, operation);
    let bytes = size(exchange) / tasks.len().max(1);
    let observation = |(task, path)| TaskObservation {
        index,
        exchange,
        operation,
        task,
        path,
        seen,
        bytes,
    };
    tasks.into_iter().map(observation).collect()
}

/// Each task with its path.
fn shown_tasks(exchange: &Exchange, operation: Operation) -> Vec<(Cow<'_, Value>, String)> {
    match (operation, exchange.result()) {
        _ if exchange.subject == Subject::Webhook => {
            let shown = Event::of(&exchange.request.params).map(|event| {
                let (id, body) = (event.task_id(), event.body());
                let task =
                    json!({ "id": id, "contextId": body["contextId"], "status": body["status"] });
                (Cow::Owned(task), format!("$.{}", event.kind()))
            });
            shown.into_iter().collect()
        }
        (Operation::GetTask | Operation::CancelTask, Some(task)) => {
            vec![(Cow::Borrowed(task), "$".to_owned())]
        }
        (Operation::SendMessage, Some(reply)) => {
            vec![(Cow::Borrowed(&reply["task"]), "$.task".to_owned())]
        }
        (Operation::ListTasks, Some(page)) => {
            let listed = items(&page["tasks"]).iter().enumerate();
            listed
                .map(|(place, task)| (Cow::Borrowed(task), format!("$.tasks[{place}]")))
                .collect()
        }
        _ => vec![(Cow::Owned(streamed_task(exchange)), "$.task".to_owned())],
    }
}

fn streamed_task(exchange: &Exchange) -> Value {
    let mut replica = Replica::new(exchange.version);
    for result in exchange.results() {
        // What follows a terminal state is for the rules about streams to report.
        let is_late = |event: &Event| {
            matches!(event, Event::Status(_)) && Phase::of(&replica.task) == Phase::Terminal
        };
        if let Some(event) = Event::of(&result).filter(|event| !is_late(event)) {
            replica.apply(event);
        }
    }
    replica.task
}

fn size(exchange: &Exchange) -> usize {
    let frames: usize = exchange.frames.iter().map(|it| it.data.len()).sum();
    let reply = exchange.response.as_ref().map_or(0, |it| it.body.len());
    exchange.request.body.len() + reply + frames
}

impl TaskObservation<'_> {
    pub(super) fn is_finished(&self) -> bool {
        Phase::of(&self.task) == Phase::Terminal
    }

    pub(super) fn is_read(&self) -> bool {
        matches!(self.operation, Operation::GetTask | Operation::ListTasks)
    }

    /// Whether it is meant to hold all of the task's artifacts.
    pub(super) fn shows_artifacts(&self) -> bool {
        match self.operation {
            Operation::ListTasks => self.exchange.request.params["includeArtifacts"] == true,
            Operation::SendMessage => self.exchange.is_blocking_send(),
            Operation::CancelTask => false,
            _ if self.exchange.subject == Subject::Webhook => false,
            // In 0.3 a stream need not begin with the task as it stands.
            _ => {
                self.exchange.version == Version::V1_0
                    || !(self.operation == Operation::SubscribeToTask || self.exchange.may_resume())
            }
        }
    }

    pub(super) fn history_limit(&self) -> Option<i64> {
        let params = &self.exchange.request.params;
        integer(&params["historyLength"])
            .or_else(|| integer(&params["configuration"]["historyLength"]))
    }
}
