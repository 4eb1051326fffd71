//! Waiting on a send or a stream. While it is silent, other calls show whether its answer is
//! due, so that a hang is proved in seconds and mere slowness is never taken for one.

use std::time::Duration;

use a2a_tck_schemas::Operation;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::{Halt, conversation::Conversation, flight::Flight};
use crate::{
    exchange::End,
    json::items,
    net::Progress,
    task::{self, Event, Phase},
    transcript::Role,
};

/// The first look when an answer should come at once, and when it may take its time.
const SOON: Duration = Duration::from_millis(200);
const LATER: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// How long a stream may hold back its first event before a step that needs it gives up.
const HELD_BACK: Duration = Duration::from_secs(2);

/// How far to follow an exchange.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Until this many events have come.
    Events(usize),
    /// Until the reply is whole, the stream has closed, or the task waits for the client.
    End,
}

/// Why the following stopped.
pub(super) enum Followed {
    /// The goal's events are there, and the stream is still open.
    Open,
    Ended,
    /// The kit is to hang up, for this reason.
    Over(End),
}

impl Conversation<'_> {
    /// Follows a flight to its goal, ends it and records it.
    pub async fn finish(&mut self, mut flight: Flight, goal: Goal) -> Result<usize, Halt> {
        let followed = self.follow(&mut flight, goal).await;
        self.close(flight, followed).await
    }

    pub async fn close(&mut self, flight: Flight, followed: Followed) -> Result<usize, Halt> {
        let link = flight.link.clone();
        let exchange = match followed {
            Followed::Ended => flight.land().await,
            Followed::Open => flight.hang_up(End::Dropped).await,
            Followed::Over(why) => flight.hang_up(why).await,
        };
        let index = self.record(&link, exchange, Role::Judged);
        self.check_end(&link, index).await
    }

    pub async fn follow(&mut self, flight: &mut Flight, goal: Goal) -> Followed {
        let Some(operation) = flight
            .operation()
            .filter(|it| it.streams() || it.sends_message())
        else {
            return Followed::Ended;
        };
        let grace = self.session.settings().grace();
        let is_first_message =
            operation.sends_message() && flight.request.task_id(operation).is_none();
        let is_prompt = operation.streams() || flight.request.returns_immediately();
        let mut task_id = flight.request.task_id(operation).map(str::to_owned);
        let mut pause = if is_prompt { SOON } else { LATER }.min(grace / 4);
        let mut next_look = Instant::now() + pause;
        let mut verdict: Option<(Instant, End)> = None;
        loop {
            let progress = flight.progress.borrow_and_update().clone();
            if let Some(id) = progress
                .first
                .as_deref()
                .and_then(Event::of)
                .filter(|it| matches!(it, Event::Task(_)))
                .and_then(Event::task_id)
                && task_id.is_none()
            {
                self.claim(id, &flight.link, flight.request.caller);
                task_id = Some(id.to_owned());
            }
            if let Some(followed) = arrival(&progress, goal, is_first_message) {
                return followed;
            }
            match progress.phase {
                Some(Phase::Terminal) => {
                    drop(verdict.get_or_insert((Instant::now() + grace, End::Abandoned)))
                }
                Some(Phase::Interrupted) => {
                    drop(verdict.get_or_insert((Instant::now() + grace, End::Dropped)))
                }
                _ => {}
            }
            let wake = verdict
                .as_ref()
                .map_or(next_look, |(deadline, _)| next_look.min(*deadline));
            tokio::select! {
                biased;
                changed = flight.progress.changed() => {
                    if changed.is_err() {
                        return Followed::Ended;
                    }
                    // Events that still flow may be a backlog, unless they follow the last one.
                    verdict.take_if(|_| progress.phase != Some(Phase::Terminal));
                    pause = LATER.min(grace / 4);
                    next_look = Instant::now() + pause;
                    if verdict.as_ref().is_none_or(|(deadline, _)| Instant::now() < *deadline) {
                        continue;
                    }
                }
                () = sleep_until(wake) => {}
            }
            if let Some((_, why)) = verdict.take_if(|(deadline, _)| *deadline <= Instant::now()) {
                return Followed::Over(why);
            }
            let is_proved = matches!(verdict, Some((_, End::Abandoned)));
            let due = match self.look(flight, task_id.as_deref(), is_proved).await {
                Some(Phase::Terminal) => Some((grace, End::Abandoned)),
                Some(Phase::Interrupted) if is_first_message => Some((grace, End::Abandoned)),
                Some(Phase::Active) if goal == Goal::Events(1) => {
                    Some((HELD_BACK.min(grace / 2), End::Dropped))
                }
                Some(Phase::Active) if !operation.streams() && is_prompt => {
                    Some((grace, End::Abandoned))
                }
                _ => None,
            };
            if let Some((wait, why)) = due
                .filter(|(_, why)| !is_proved && verdict.as_ref().is_none_or(|(_, old)| old != why))
            {
                verdict = Some((Instant::now() + wait, why));
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
            next_look = Instant::now() + pause;
        }
    }

    /// The phase of a flight's task, as another call shows it. A task whose id has not come yet
    /// is looked for among the latest, by its message.
    async fn look(
        &mut self,
        flight: &Flight,
        task_id: Option<&str>,
        is_proved: bool,
    ) -> Option<Phase> {
        let has_finished = flight.progress.borrow().phase == Some(Phase::Terminal);
        if has_finished
            || (is_proved && !flight.request.returns_immediately())
            || self.link.binding() != flight.link.binding()
        {
            return None;
        }
        let caller = flight.request.caller;
        if let Some(id) = task_id {
            return self
                .aside(Operation::GetTask, json!({ "id": id }), caller)
                .await?
                .result()
                .map(Phase::of);
        }
        let message_id = flight.request.message_id()?;
        let list = self
            .aside(Operation::ListTasks, json!({ "historyLength": 10 }), caller)
            .await?;
        let found = items(&list.result()?["tasks"])
            .iter()
            .find(|it| task::has_message(it, message_id))?;
        self.claim(task::id(found)?, &flight.link, caller);
        Some(Phase::of(found))
    }
}

/// Whether the events so far are all that the goal needs.
fn arrival(progress: &Progress, goal: Goal, is_first_message: bool) -> Option<Followed> {
    // A follow-up's or a subscriber's snapshot may show a pause that is already over.
    let has_paused =
        progress.phase == Some(Phase::Interrupted) && (progress.has_moved || is_first_message);
    match goal {
        _ if progress.failed => Some(Followed::Over(End::Dropped)),
        Goal::Events(count) => (progress.events >= count).then_some(Followed::Open),
        Goal::End => has_paused.then_some(Followed::Over(End::Dropped)),
    }
}
