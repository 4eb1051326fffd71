//! One task across everything seen of it: ids stay fixed, a terminal state is final, and what
//! was delivered is what was stored.

use std::collections::HashMap;

use a2a_tck_schemas::Operation;

use super::{
    Breaches, Docket,
    artifacts::{judge_artifacts, judge_survivors},
    history::judge_recency,
    reply::expect_same,
    sighting::{Sighting, sightings},
};
use crate::{
    task::{self, Phase, field},
    transcript::Transcript,
};

pub(super) fn judge(transcript: &Transcript, breaches: &mut Breaches) {
    let mut lives: HashMap<String, Vec<Sighting>> = HashMap::new();
    for sighting in transcript
        .judged()
        .flat_map(|(index, exchange)| sightings(index, exchange))
    {
        let Some(id) = task::id(&sighting.task).filter(|id| transcript.owns(id)) else {
            continue;
        };
        let life = lives.entry(id.to_owned()).or_default();
        judge_birth(life, &sighting, &mut breaches.on(sighting.index));
        life.push(sighting);
    }
    let mut lives: Vec<_> = lives.into_values().collect();
    lives.sort_by_key(|life| life[0].index);
    for life in &lives {
        let context = life.iter().find_map(|it| field(&it.task, "contextId"));
        let mut finished: Vec<_> = life.iter().filter(|it| it.is_finished()).collect();
        finished.sort_by_key(|it| it.seen);
        for sighting in life {
            let docket = &mut breaches.on(sighting.index);
            expect_same(
                "task.ids-fixed",
                &format!("{}.contextId", sighting.path),
                context,
                field(&sighting.task, "contextId"),
                docket,
            );
            judge_finality(sighting, &finished, docket);
            judge_survivors(sighting, life, &mut docket.unless_lag());
            judge_recency(sighting, life, &mut docket.unless_lag());
            judge_premature_end(sighting, life, docket);
        }
    }
}

/// A new message outside any context starts a new task. Within one, an agent may be resuming.
fn judge_birth(life: &[Sighting], sighting: &Sighting, docket: &mut Docket) {
    let request = &sighting.exchange.request;
    let is_other_start = |it: &&Sighting| {
        it.is_first_message() && it.exchange.request.message_id() != request.message_id()
    };
    let is_resumable = |it: &Sighting| {
        !it.is_finished() && field(&request.params["message"], "contextId").is_some()
    };
    if sighting.is_first_message()
        && life
            .iter()
            .find(is_other_start)
            .is_some_and(|it| !is_resumable(it))
    {
        docket.add_at(
            "task.unique-id",
            "$.task.id",
            "a new id for a new task",
            format!("{} again", sighting.task["id"]),
        );
    }
}

fn judge_finality(sighting: &Sighting, finished: &[&Sighting], docket: &mut Docket) {
    let Some(first) = finished.first().filter(|it| {
        it.index != sighting.index && !(it.is_first_message() && sighting.is_first_message())
    }) else {
        return;
    };
    let (state, final_state) = (task::state(&sighting.task), task::state(&first.task));
    let is_later = |other: &Sighting| sighting.exchange.started > other.seen;
    let has_left =
        Phase::named(state).is_live() && is_later(first) && !sighting.operation.streams();
    if has_left || (sighting.is_finished() && state != final_state) {
        let expected = format!(
            "{final_state}, the terminal state that {} showed",
            first.exchange.name()
        );
        let path = format!("{}.status.state", sighting.path);
        return docket
            .unless_lag()
            .add_at("task.terminal-final", path, expected, state);
    }
    if sighting.is_read() && sighting.is_finished() && sighting.shows_artifacts() {
        for earlier in finished
            .iter()
            .filter(|it| it.shows_artifacts() && is_later(it))
        {
            judge_artifacts(earlier, sighting, &mut docket.unless_lag());
        }
    }
}

/// A call that ended as if nothing more would come, on a task that then completed by itself.
fn judge_premature_end(sighting: &Sighting, life: &[Sighting], docket: &mut Docket) {
    let later = || {
        life.iter()
            .filter(|it| it.exchange.started > sighting.exchange.started)
    };
    let completed =
        later().any(|it| it.is_read() && task::state(&it.task) == "TASK_STATE_COMPLETED");
    if !completed
        || sighting.is_finished()
        || later().any(|it| !it.is_read() && it.operation != Operation::SubscribeToTask)
    {
        return;
    }
    let exchange = sighting.exchange;
    if sighting.operation.streams() {
        let last = exchange.reply.clone().or_else(|| exchange.last_event());
        if let Some(error) = last
            .as_ref()
            .and_then(|it| it.error())
            .filter(|it| !it.is_barrier())
        {
            docket.add(
                "stream.ends-cleanly",
                "events up to the task's completion",
                error.to_string(),
            );
        }
    } else if sighting.operation.sends_message()
        && !sighting.is_first_message()
        && !exchange.request.returns_immediately()
        && task::state(&sighting.task) == "TASK_STATE_INPUT_REQUIRED"
        && life.iter().all(|it| {
            !it.operation.sends_message()
                || it.index == sighting.index
                || it.seen < exchange.started
        })
    {
        let expected = "the state that the follow-up led to, TASK_STATE_COMPLETED";
        docket.add_at(
            "send.blocking",
            "$.task.status.state",
            expected,
            "the pause from before it",
        );
    }
}
