//! Each look at a task that an exchange gives, whatever the operation.

use std::{borrow::Cow, time::Duration};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use crate::{
    protocol::{
        json::{integer, items},
        task::{Event, Phase, Replica},
    },
    traffic::{Exchange, Subject},
};

/// A task as one exchange showed it.
pub(super) struct TaskObservation<'t> {
    pub index: usize,
    pub exchange: &'t Exchange,
    pub operation: Operation,
    pub task: Cow<'t, Value>,
    pub path: String,
    /// When the last of it had arrived.
    pub seen: Duration,
}

pub(super) fn observations(index: usize, exchange: &Exchange) -> Vec<TaskObservation<'_>> {
    let Some(operation) = exchange.operation() else {
        return delivered(index, exchange).into_iter().collect();
    };
    let seen = exchange
        .frames
        .last()
        .map_or(exchange.ended, |frame| frame.at);
    let observation = |task, path: &str| TaskObservation {
        index,
        exchange,
        operation,
        task,
        path: path.to_owned(),
        seen,
    };
    match (operation, exchange.result()) {
        (Operation::GetTask | Operation::CancelTask, Some(task)) => {
            vec![observation(Cow::Borrowed(task), "$")]
        }
        (Operation::SendMessage, Some(reply)) => {
            vec![observation(Cow::Borrowed(&reply["task"]), "$.task")]
        }
        (Operation::ListTasks, Some(page)) => {
            let listed = items(&page["tasks"]).iter().enumerate();
            listed
                .map(|(place, task)| observation(Cow::Borrowed(task), &format!("$.tasks[{place}]")))
                .collect()
        }
        _ => {
            let mut replica = Replica::default();
            for result in exchange.results() {
                // What follows a terminal state is the grammar's to report.
                let is_late = |event: &Event| {
                    matches!(event, Event::Status(_)) && Phase::of(&replica.task) == Phase::Terminal
                };
                if let Some(event) = Event::of(&result).filter(|event| !is_late(event)) {
                    replica.apply(event);
                }
            }
            vec![observation(Cow::Owned(replica.task), "$.task")]
        }
    }
}

/// A webhook call tells of a task as a subscription would, but comes in no order.
fn delivered(index: usize, exchange: &Exchange) -> Option<TaskObservation<'_>> {
    let event =
        Event::of(&exchange.request.params).filter(|_| exchange.subject == Subject::Webhook)?;
    let (id, body) = (event.task_id(), event.body());
    let task = json!({ "id": id, "contextId": body["contextId"], "status": body["status"] });
    Some(TaskObservation {
        index,
        exchange,
        operation: Operation::SubscribeToTask,
        task: Cow::Owned(task),
        path: format!("$.{}", event.kind()),
        seen: Duration::MAX,
    })
}

impl TaskObservation<'_> {
    pub(super) fn is_finished(&self) -> bool {
        Phase::of(&self.task) == Phase::Terminal
    }

    pub(super) fn is_read(&self) -> bool {
        matches!(self.operation, Operation::GetTask | Operation::ListTasks)
    }

    pub(super) fn is_first_message(&self) -> bool {
        self.exchange.is_first_message()
    }

    /// Whether it is meant to hold all of the task's artifacts.
    pub(super) fn shows_artifacts(&self) -> bool {
        match self.operation {
            Operation::ListTasks => self.exchange.request.params["includeArtifacts"] == true,
            Operation::SendMessage => !self.exchange.request.returns_immediately(),
            operation => operation != Operation::CancelTask,
        }
    }

    pub(super) fn history_limit(&self) -> Option<i64> {
        let params = &self.exchange.request.params;
        integer(&params["historyLength"])
            .or_else(|| integer(&params["configuration"]["historyLength"]))
    }
}
