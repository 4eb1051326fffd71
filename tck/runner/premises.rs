//! The innocent explanations of a mismatch: a task that finished meanwhile, one that was purged,
//! and a store that lags.

use a2a_tck_schemas::{ErrorKind, Operation};
use tokio::time::sleep;

use super::{
    player::Player,
    polling::{LAG_PAUSES, PURGED, is_not_found},
};
use crate::{
    Caller,
    protocol::task::{self, Phase},
    suite::{Abort, Step, template},
    traffic::{ErrorClass, Exchange},
};

impl Player<'_> {
    /// Whether a store that lags could have given this reply.
    pub(super) fn may_lag(&self, exchange: &Exchange) -> bool {
        let transcript = &self.talk.transcript;
        let reads_own = |operation| match exchange.task_id() {
            Some(id) => transcript.owns(id),
            None => operation == Operation::ListTasks && transcript.own_tasks().next().is_some(),
        };
        !exchange.is_invalid()
            && exchange.caller() == Caller::Main
            && exchange
                .operation()
                .is_some_and(|it| it.is_read() && reads_own(it))
    }

    /// Skips the scenario if a task has moved on. `false` if it is gone, as a purged one would be.
    async fn is_still_live(&mut self, name: &str, mismatch: &Exchange) -> Result<bool, Abort> {
        let known = self.variables.get(name);
        let known = known.get("task").unwrap_or(known);
        let (id, was) = (
            task::id(known).unwrap_or_default().to_owned(),
            Phase::of(known),
        );
        let is_held = self.held_tasks.contains(&id);
        // A finished task answers just so, and the store may not show it finished yet.
        let looks_finished = !is_held
            && mismatch
                .refusal()
                .is_some_and(|it| it.kind == Some(ErrorKind::UnsupportedOperation));
        let mut pauses = LAG_PAUSES.into_iter().filter(|_| looks_finished);
        loop {
            let read = self.talk.look_up(&id, Caller::Main).await;
            let stored = read.as_ref().and_then(|it| it.result());
            // A cancel that ended the task itself did reach it in time.
            if mismatch.is(Operation::CancelTask)
                && stored.is_some_and(|it| task::state(it) == "TASK_STATE_CANCELED")
            {
                return Ok(true);
            }
            let now = stored.map(Phase::of);
            if now == Some(Phase::Terminal)
                || (now == Some(Phase::Interrupted) && was == Phase::Active)
            {
                return Err(Abort::needs_mapping(
                    "working",
                    "the task settled before the check could be made".to_owned(),
                ));
            }
            let Some(pause) = pauses.next() else {
                return Ok(is_held || !read.is_some_and(|it| is_not_found(&it)));
            };
            self.head_start = None;
            sleep(pause).await;
        }
    }

    /// Skips the scenario if what a step took for granted no longer holds.
    pub(super) async fn check_premises(
        &mut self,
        step: &Step,
        exchange: &Exchange,
    ) -> Result<(), Abort> {
        let about = exchange.task_id();
        let is_malformed = exchange
            .refusal()
            .is_some_and(|it| it.class == ErrorClass::InvalidParams);
        if is_malformed && about.is_some() && about == self.guessed_id.as_deref() {
            return Err(Abort::not_exercised(
                "the agent takes the kit's made-up task id for a malformed one",
            ));
        }
        if let Some(name) = &step.while_live
            && self.is_still_live(name, exchange).await?
        {
            return Ok(());
        }
        let unknown = self.variables.get(template::UNKNOWN);
        let own = self.talk.transcript.own_tasks().filter(|id| unknown != id);
        let needed: Vec<String> = own
            .filter(|id| about == Some(id) || exchange.is(Operation::ListTasks))
            .map(str::to_owned)
            .collect();
        if self.talk.is_any_purged(needed).await {
            return Err(Abort::not_exercised(PURGED));
        }
        Ok(())
    }
}
