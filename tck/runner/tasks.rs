//! The tasks and configs that a run has made, and what it has seen of them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use a2a_tck_schemas::Operation;
use serde_json::Value;

use crate::{
    Caller,
    http::Endpoint,
    protocol::{
        json::items,
        task::{self, Event, Phase},
    },
    traffic::{Exchange, Transcript},
};

#[derive(Default)]
pub(super) struct OwnTasks {
    tasks: HashMap<String, OwnTask>,
    /// The ids of the run's configs, and those that it shaped to name no task.
    other_ids: HashSet<String>,
    /// A valid message has led to an answer, a completed task or a question.
    pub has_seen_success: bool,
}

struct OwnTask {
    endpoint: Arc<Endpoint>,
    caller: Caller,
    is_valid: bool,
    /// It was neither seen finished nor canceled at the end of its scenario.
    is_open: bool,
    /// It cannot end until the client acts, so it may not vanish.
    is_held: bool,
    /// When each call began that changed or followed it.
    changes: HashSet<Duration>,
    /// Such calls with no answer yet. Another call may show their effect first.
    unanswered: usize,
}

impl OwnTasks {
    pub(super) fn may_name(&self, id: &str) -> bool {
        self.tasks.contains_key(id) || self.other_ids.contains(id)
    }

    pub(super) fn allow(&mut self, id: &str) {
        self.other_ids.insert(id.to_owned());
    }

    /// Notes the task that a message has made.
    pub(super) fn claim(&mut self, id: &str, endpoint: &Arc<Endpoint>, sent: &Exchange) {
        self.tasks.entry(id.to_owned()).or_insert_with(|| OwnTask {
            endpoint: endpoint.clone(),
            caller: sent.caller(),
            is_valid: !sent.is_invalid(),
            is_open: true,
            is_held: false,
            changes: HashSet::new(),
            unanswered: 0,
        });
    }

    pub(super) fn hold(&mut self, id: &str) {
        if let Some(task) = self.tasks.get_mut(id) {
            task.is_held = true;
        }
    }

    pub(super) fn is_held(&self, id: &str) -> bool {
        self.tasks
            .get(id)
            .is_some_and(|task| task.is_held && task.is_open)
    }

    pub(super) fn is_open(&self, id: &str) -> bool {
        self.tasks.get(id).is_some_and(|task| task.is_open)
    }

    /// Whether a call that a transcript lacks has changed or followed one of its tasks.
    pub(super) fn was_disturbed(&self, transcript: &Transcript) -> bool {
        let own_calls: HashSet<_> = transcript
            .entries()
            .map(|(_, call, _)| call.started)
            .collect();
        let mut tasks = transcript.own_tasks().filter_map(|id| self.tasks.get(id));
        tasks.any(|task| task.unanswered > 0 || !task.changes.is_subset(&own_calls))
    }

    pub(super) fn note_start(&mut self, unsent: &Exchange) {
        if let Some(task) = self.changed_by(unsent) {
            task.unanswered += 1;
        }
    }

    /// The task that a call changes or follows.
    fn changed_by(&mut self, call: &Exchange) -> Option<&mut OwnTask> {
        let operation = call.operation()?;
        if operation.is_read() && !operation.streams() {
            return None;
        }
        self.tasks.get_mut(call.task_id()?)
    }

    /// Takes in what an exchange about one of the run's tasks has shown.
    pub(super) fn observe(&mut self, exchange: &Exchange) {
        if let Some(task) = self.changed_by(exchange) {
            task.unanswered = task.unanswered.saturating_sub(1);
        }
        let last_event = exchange.last_event().and_then(|event| event.into_result());
        let (Some(operation), Some(shown)) = (
            exchange.operation(),
            last_event.as_ref().or(exchange.result()),
        ) else {
            return;
        };
        if let Some(task) = self.changed_by(exchange) {
            task.changes.insert(exchange.started);
        }
        if operation.configures_push() {
            let configs = items(&shown["configs"]).iter().chain([shown]);
            return configs.filter_map(task::id).for_each(|id| self.allow(id));
        }
        let event = Event::of(shown).unwrap_or(Event::Task(shown));
        if let (Event::Message(message), true) = (event, operation.sends_message()) {
            self.has_seen_success |= !exchange.is_invalid();
            self.other_ids
                .extend(task::field(message, "taskId").map(str::to_owned));
        }
        if let Some(task) = event.task_id().and_then(|id| self.tasks.get_mut(id)) {
            let state = task::state(event.body());
            let asks = state == "TASK_STATE_INPUT_REQUIRED";
            self.has_seen_success |= task.is_valid && (asks || state == "TASK_STATE_COMPLETED");
            task.is_open &= event.phase() != Some(Phase::Terminal);
            if operation.sends_message() || operation == Operation::CancelTask {
                task.is_held = asks && exchange.is_first_message();
            }
        }
    }

    /// Takes the open tasks that `is_chosen` picks, each as the parameters of its cancel.
    pub(super) fn close(
        &mut self,
        is_chosen: impl Fn(&str) -> bool,
    ) -> Vec<(Arc<Endpoint>, Value, Caller)> {
        let open = self
            .tasks
            .iter_mut()
            .filter(|(id, task)| task.is_open && is_chosen(id));
        open.map(|(id, task)| {
            task.is_open = false;
            (
                task.endpoint.clone(),
                serde_json::json!({ "id": id }),
                task.caller,
            )
        })
        .collect()
    }
}
