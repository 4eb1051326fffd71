//! Waiting on a send or a stream. While it is silent, other calls show whether its answer is
//! due, so that a hang is proved in seconds and mere slowness is never taken for one.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};
use tokio::time::{timeout, timeout_at};

use super::{
    conversation::Conversation,
    flight::Flight,
    vigil::{SOON, Vigil},
};
use crate::{
    protocol::{
        json::items,
        task::{self, Phase},
    },
    suite::Abort,
    traffic::{End, Role},
};

/// So many pages of 100 hold all the tasks that a run makes.
const PAGES_OF_A_RUN: usize = 5;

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
    pub(super) async fn finish(&mut self, mut flight: Flight, goal: Goal) -> Result<usize, Abort> {
        let followed = self.follow(&mut flight, goal).await;
        self.close(flight, followed).await
    }

    pub(super) async fn close(
        &mut self,
        flight: Flight,
        followed: Followed,
    ) -> Result<usize, Abort> {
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
                self.claim(id, &flight.link, flight.sent.caller());
                vigil.task_id = Some(id.to_owned());
            }
            if let Some(followed) = vigil.review(&progress) {
                return followed;
            }
            match timeout_at(vigil.wake(), flight.progress.changed()).await {
                Ok(Err(_ended)) => return Followed::Ended,
                Ok(Ok(())) => vigil.hear_event(&progress),
                Err(_silent) if vigil.wants_a_look() => {
                    let phase = self.look(flight, &mut vigil.task_id).await;
                    vigil.hear_look(phase, &progress);
                }
                Err(_silent) => vigil.hear_look(None, &progress),
            }
        }
    }

    /// The phase of a flight's task, as another call shows it.
    async fn look(&mut self, flight: &Flight, task_id: &mut Option<String>) -> Option<Phase> {
        let Some(id) = task_id else {
            let found = self.find_task(flight).await?;
            *task_id = task::id(&found).map(str::to_owned);
            return Some(Phase::of(&found));
        };
        let read = self.look_up(id, flight.sent.caller()).await?;
        read.result().map(Phase::of)
    }

    /// Looks among the latest tasks for that of a flight that has not named it, by its message.
    async fn find_task(&mut self, flight: &Flight) -> Option<Value> {
        let request = &flight.sent.request;
        let message_id = request.message_id()?;
        let mut params = json!({ "historyLength": 10, "pageSize": 100 });
        for _ in 0..PAGES_OF_A_RUN {
            let list = self
                .aside(Operation::ListTasks, params.clone(), flight.sent.caller())
                .await?;
            let listed = items(&list.result()?["tasks"]);
            if let Some(found) = listed.iter().find(|it| task::has_message(it, message_id)) {
                self.claim(task::id(found)?, &flight.link, flight.sent.caller());
                return Some(found.clone());
            }
            // With no history, no later page could show the message either.
            listed.iter().find(|it| !items(&it["history"]).is_empty())?;
            params["pageToken"] = task::field(list.result()?, "nextPageToken")?.into();
        }
        None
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
