//! Waiting on a send or a stream. While it is silent, other calls show whether its answer is
//! due, so that a hang is proved in seconds and mere slowness is never taken for one.

use std::time::Duration;

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::{conversation::Conversation, flight::Flight};
use crate::{
    exchange::{End, Exchange},
    halt::Halt,
    json::items,
    net::Progress,
    task::{self, Phase},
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
    pub(super) async fn finish(&mut self, mut flight: Flight, goal: Goal) -> Result<usize, Halt> {
        let followed = self.follow(&mut flight, goal).await;
        self.close(flight, followed).await
    }

    pub(super) async fn close(
        &mut self,
        flight: Flight,
        followed: Followed,
    ) -> Result<usize, Halt> {
        let link = flight.link.clone();
        let exchange = match followed {
            Followed::Ended => flight.land().await,
            Followed::Open => flight.hang_up(End::Dropped).await,
            Followed::Over(why) => flight.hang_up(why).await,
        };
        let index = self.record(&link, exchange, Role::Judged);
        self.check_end(&link, index).await
    }

    pub(super) async fn follow(&mut self, flight: &mut Flight, goal: Goal) -> Followed {
        let Some(operation) = flight
            .sent
            .operation()
            .filter(|it| it.streams() || it.sends_message())
        else {
            return Followed::Ended;
        };
        let mut vigil = Vigil::new(
            operation,
            &flight.sent,
            goal,
            self.session.settings().grace(),
        );
        loop {
            let progress = flight.progress.borrow_and_update().clone();
            let named = progress.first.as_ref().and_then(|it| task::id(&it["task"]));
            if let (None, Some(id)) = (&vigil.task_id, named) {
                self.claim(id, &flight.link, flight.sent.request.caller);
                vigil.task_id = Some(id.to_owned());
            }
            if let Some(followed) = vigil.review(&progress) {
                return followed;
            }
            match timeout_at(vigil.wake(), flight.progress.changed()).await {
                Ok(Err(_ended)) => return Followed::Ended,
                Ok(Ok(())) => vigil.hear_event(&progress),
                Err(_silent) if vigil.wants_a_look() => {
                    let phase = self.look(flight, vigil.task_id.as_deref()).await;
                    vigil.hear_look(phase, &progress);
                }
                Err(_silent) => vigil.hear_look(None, &progress),
            }
        }
    }

    /// The phase of a flight's task, as another call shows it.
    async fn look(&mut self, flight: &Flight, task_id: Option<&str>) -> Option<Phase> {
        let Some(id) = task_id else {
            return self.find_task(flight).await.as_ref().map(Phase::of);
        };
        let read = self.look_up(id, flight.sent.request.caller).await?;
        read.result().map(Phase::of)
    }

    /// Looks for the task of a flight that has not named it among the latest, by its message.
    async fn find_task(&mut self, flight: &Flight) -> Option<Value> {
        let request = &flight.sent.request;
        let (message_id, params) = (request.message_id()?, json!({ "historyLength": 10 }));
        let list = self
            .aside(Operation::ListTasks, params, request.caller)
            .await?;
        let mut listed = items(&list.result()?["tasks"]).iter();
        let found = listed.find(|it| task::has_message(it, message_id))?;
        self.claim(task::id(found)?, &flight.link, request.caller);
        Some(found.clone())
    }

    /// The task of a blocking send, if it can be found soon and before the send returns.
    pub(super) async fn task_behind(&mut self, flight: &mut Flight) -> Option<Value> {
        for pause in [SOON, 2 * SOON] {
            if let Ok(Err(_ended)) = timeout(pause, flight.progress.changed()).await {
                break;
            }
            if let Some(task) = self.find_task(flight).await {
                return Some(task);
            }
        }
        None
    }
}

/// When to look at a silent flight's task, and when to stop waiting for the flight.
struct Vigil {
    operation: Operation,
    goal: Goal,
    grace: Duration,
    is_first_message: bool,
    returns_immediately: bool,
    task_id: Option<String>,
    pause: Duration,
    next_look: Instant,
    /// When to hang up if nothing comes, and what that then means.
    deadline: Option<(Instant, End)>,
}

impl Vigil {
    fn new(operation: Operation, sent: &Exchange, goal: Goal, grace: Duration) -> Self {
        let request = &sent.request;
        let pause = if operation.streams() || request.returns_immediately() {
            SOON
        } else {
            LATER
        }
        .min(grace / 4);
        Self {
            operation,
            goal,
            grace,
            is_first_message: sent.is_first_message(),
            returns_immediately: !operation.streams() && request.returns_immediately(),
            task_id: sent.task_id().map(str::to_owned),
            pause,
            next_look: Instant::now() + pause,
            deadline: None,
        }
    }

    /// Whether the events so far, or the silence since, end the wait.
    fn review(&mut self, progress: &Progress) -> Option<Followed> {
        // A follow-up's or a subscriber's snapshot may show a pause that is already over.
        let has_paused = progress.phase == Some(Phase::Interrupted)
            && (progress.has_moved || self.is_first_message);
        match (self.goal, progress.phase) {
            _ if progress.failed => return Some(Followed::Over(End::Dropped)),
            (Goal::Events(count), _) if progress.events >= count => return Some(Followed::Open),
            (Goal::End, _) if has_paused => return Some(Followed::Over(End::Dropped)),
            (_, Some(Phase::Terminal)) => self.expect_within(self.grace, End::Abandoned),
            (_, Some(Phase::Interrupted)) => self.expect_within(self.grace, End::Dropped),
            _ => {}
        }
        self.deadline
            .take_if(|(at, _)| *at <= Instant::now())
            .map(|(_, why)| Followed::Over(why))
    }

    /// Proof that an answer is due outranks a mere limit to the kit's patience.
    fn expect_within(&mut self, wait: Duration, why: End) {
        if self
            .deadline
            .as_ref()
            .is_none_or(|(_, old)| *old == End::Dropped && why == End::Abandoned)
        {
            self.deadline = Some((Instant::now() + wait, why));
        }
    }

    fn wake(&self) -> Instant {
        self.deadline
            .as_ref()
            .map_or(self.next_look, |(at, _)| self.next_look.min(*at))
    }

    /// One look proves that a settled task's answer is due. That a task stays at work takes two.
    fn wants_a_look(&self) -> bool {
        let is_proved = matches!(self.deadline, Some((_, End::Abandoned)));
        self.next_look <= Instant::now() && (!is_proved || self.returns_immediately)
    }

    fn hear_event(&mut self, before: &Progress) {
        // Events that still flow may be a backlog, unless they follow the last one.
        self.deadline
            .take_if(|_| before.phase != Some(Phase::Terminal));
        self.pause = LATER.min(self.grace / 4);
        self.next_look = Instant::now() + self.pause;
    }

    fn hear_look(&mut self, stored: Option<Phase>, progress: &Progress) {
        let subscribes = self.operation == Operation::SubscribeToTask;
        match stored {
            Some(Phase::Interrupted) if subscribes && progress.phase == stored => {
                self.deadline = Some((Instant::now(), End::Dropped));
            }
            // On a follow-up, the store may still show the pause that the message ends.
            Some(Phase::Interrupted) if !subscribes && !self.is_first_message => {}
            Some(Phase::Terminal | Phase::Interrupted) => {
                self.expect_within(self.grace, End::Abandoned)
            }
            Some(Phase::Active) if self.returns_immediately && self.is_first_message => {
                self.expect_within(self.grace, End::Abandoned)
            }
            Some(Phase::Active) if self.operation.streams() && self.goal == Goal::Events(1) => {
                self.expect_within(HELD_BACK.min(self.grace / 2), End::Dropped);
            }
            _ => {}
        }
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        self.next_look = Instant::now() + self.pause;
    }
}
