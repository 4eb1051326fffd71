//! One task across everything seen of it: ids stay fixed, a terminal state is final, and what
//! was delivered is what was stored.

use std::collections::HashMap;

use a2a_tck_schemas::Operation;

use super::{
    Sink, Violations,
    artifacts::{check_artifacts, check_artifacts_kept},
    history::check_recency,
    observation::{TaskObservation, observations},
    reply::expect_same,
};
use crate::{
    protocol::task::{self, Phase, field},
    traffic::Transcript,
};

pub(super) fn check(transcript: &Transcript, violations: &mut Violations) {
    let mut lives: HashMap<String, Vec<TaskObservation>> = HashMap::new();
    for observation in transcript
        .judged()
        .flat_map(|(index, exchange)| observations(index, exchange))
    {
        let Some(id) = task::id(&observation.task).filter(|id| transcript.owns(id)) else {
            continue;
        };
        let life = lives.entry(id.to_owned()).or_default();
        check_birth(life, &observation, &mut violations.on(observation.index));
        life.push(observation);
    }
    let mut lives: Vec<_> = lives.into_values().collect();
    lives.sort_by_key(|life| life[0].index);
    for life in &lives {
        let context = life.iter().find_map(|it| field(&it.task, "contextId"));
        let mut finished: Vec<_> = life.iter().filter(|it| it.is_finished()).collect();
        finished.sort_by_key(|it| it.seen);
        for observation in life {
            let sink = &mut violations.on(observation.index);
            expect_same(
                "task.ids-fixed",
                &format!("{}.contextId", observation.path),
                context,
                field(&observation.task, "contextId"),
                sink,
            );
            check_finality(observation, &finished, sink);
            check_artifacts_kept(observation, life, &mut sink.unless_lag());
            check_recency(observation, life, &mut sink.unless_lag());
            check_premature_end(observation, life, sink);
        }
    }
}

/// A new message outside any context starts a new task. Within one, an agent may be resuming.
fn check_birth(life: &[TaskObservation], observation: &TaskObservation, sink: &mut Sink) {
    let request = &observation.exchange.request;
    let is_other_start = |it: &&TaskObservation| {
        it.is_first_message() && it.exchange.request.message_id() != request.message_id()
    };
    let is_resumable = |it: &TaskObservation| {
        !it.is_finished() && field(&request.params["message"], "contextId").is_some()
    };
    if observation.is_first_message()
        && life
            .iter()
            .find(is_other_start)
            .is_some_and(|it| !is_resumable(it))
    {
        sink.add_at(
            "task.unique-id",
            "$.task.id",
            "a new id for a new task",
            format!("{} again", observation.task["id"]),
        );
    }
}

fn check_finality(observation: &TaskObservation, finished: &[&TaskObservation], sink: &mut Sink) {
    let Some(first) = finished.first().filter(|it| {
        it.index != observation.index && !(it.is_first_message() && observation.is_first_message())
    }) else {
        return;
    };
    let (state, final_state) = (task::state(&observation.task), task::state(&first.task));
    let is_later = |other: &TaskObservation| observation.exchange.started > other.seen;
    let has_left =
        Phase::named(state).is_live() && is_later(first) && !observation.operation.streams();
    if has_left || (observation.is_finished() && state != final_state) {
        let expected = format!(
            "{final_state}, the terminal state that {} showed",
            first.exchange.name()
        );
        let path = format!("{}.status.state", observation.path);
        return sink
            .unless_lag()
            .add_at("task.terminal-final", path, expected, state);
    }
    if observation.is_read() && observation.is_finished() && observation.shows_artifacts() {
        for earlier in finished
            .iter()
            .filter(|it| it.shows_artifacts() && is_later(it))
        {
            check_artifacts(earlier, observation, &mut sink.unless_lag());
        }
    }
}

/// A call that ended as if nothing more would come, on a task that then completed by itself.
fn check_premature_end(observation: &TaskObservation, life: &[TaskObservation], sink: &mut Sink) {
    let later = || {
        life.iter()
            .filter(|it| it.exchange.started > observation.exchange.started)
    };
    let completed =
        later().any(|it| it.is_read() && task::state(&it.task) == "TASK_STATE_COMPLETED");
    if !completed
        || observation.is_finished()
        || later().any(|it| !it.is_read() && it.operation != Operation::SubscribeToTask)
    {
        return;
    }
    let exchange = observation.exchange;
    if observation.operation.streams() {
        let last = exchange.reply.clone().or_else(|| exchange.last_event());
        if let Some(error) = last
            .as_ref()
            .and_then(|it| it.error())
            .filter(|it| !it.is_barrier())
        {
            sink.add(
                "stream.ends-cleanly",
                "events up to the task's completion",
                error.to_string(),
            );
        }
    } else if observation.operation.sends_message()
        && !observation.is_first_message()
        && !exchange.request.returns_immediately()
        && task::state(&observation.task) == "TASK_STATE_INPUT_REQUIRED"
        && life.iter().all(|it| {
            !it.operation.sends_message()
                || it.index == observation.index
                || it.seen < exchange.started
        })
    {
        let expected = "the state that the follow-up led to, TASK_STATE_COMPLETED";
        sink.add_at(
            "send.blocking",
            "$.task.status.state",
            expected,
            "the pause from before it",
        );
    }
}
