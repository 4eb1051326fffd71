//! Reading a task back, with patience for a store that lags, purges, or fails now and then.

use std::time::Duration;

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::conversation::Conversation;
use crate::{
    Caller,
    check::{self, RetryReason, Violations},
    protocol::{
        json::items,
        task::{self, Phase},
    },
    suite::{Abort, ErrorName, Until, compare},
    traffic::{ErrorClass, Exchange, Trouble},
};

/// The pauses before a read is made again in case the agent's store lags.
pub(super) const LAG_PAUSES: [Duration; 2] =
    [Duration::from_millis(100), Duration::from_millis(400)];

/// How much longer a task that was never seen finished may take to appear in the store.
const LATE_PAUSES: [Duration; 2] = [Duration::from_millis(600), Duration::from_secs(1)];

impl Conversation<'_> {
    /// Applies the invariants, reading again where a lagging store could explain a violation.
    pub(super) async fn judge(&mut self) -> Violations {
        let mut violations = check::check(&self.transcript);
        for pause in LAG_PAUSES {
            let mut doubtful: Vec<usize> = violations
                .as_slice()
                .iter()
                .filter(|it| it.retry_reason == Some(RetryReason::Lag))
                .map(|it| it.exchange)
                .collect();
            doubtful.retain(|index| {
                self.transcript
                    .get(*index)
                    .operation()
                    .is_some_and(Operation::is_read)
            });
            doubtful.sort_unstable();
            doubtful.dedup();
            if doubtful.is_empty() {
                break;
            }
            sleep(pause).await;
            for index in doubtful {
                // If the read cannot be made again, the first one stands.
                let _ = self.repeat(index).await;
            }
            violations = check::check(&self.transcript);
        }
        let mut excuses = violations.as_slice().iter().map(|it| it.retry_reason);
        if excuses.any(|it| it == Some(RetryReason::Purge)) {
            let own = self.transcript.own_tasks().map(str::to_owned).collect();
            if self.is_any_purged(own).await {
                violations.drop_excused(RetryReason::Purge);
            }
        }
        violations
    }

    pub(super) async fn is_any_purged(&mut self, task_ids: Vec<String>) -> bool {
        for id in task_ids {
            if self.is_purged(&id).await {
                return true;
            }
        }
        false
    }

    /// Whether the agent has dropped a task, as it may once the task has finished.
    pub(super) async fn is_purged(&mut self, task_id: &str) -> bool {
        let read = self.look_up(task_id, Caller::Main).await;
        if !read.is_some_and(|it| is_not_found(&it)) {
            return false;
        }
        let list = self
            .aside(
                Operation::ListTasks,
                json!({ "pageSize": 100, "historyLength": 0 }),
                Caller::Main,
            )
            .await;
        let listed = list
            .as_ref()
            .and_then(|it| it.result())
            .map(|page| items(&page["tasks"]))
            .unwrap_or_default();
        !listed.iter().any(|it| task::id(it) == Some(task_id)) && !self.turns_up(task_id).await
    }

    /// Whether a missing task was only not stored yet.
    async fn turns_up(&mut self, task_id: &str) -> bool {
        if !self.session.open_tasks.lock().contains_key(task_id) {
            return false;
        }
        let missed = self.transcript.latest().map_or(0, |(index, _)| index);
        for (count, pause) in LAG_PAUSES.into_iter().chain(LATE_PAUSES).enumerate() {
            sleep(pause).await;
            let read = self.look_up(task_id, Caller::Main).await;
            if let Some(task) = read.as_ref().and_then(|it| it.result()) {
                if count >= LAG_PAUSES.len() {
                    let actual = format!("TaskNotFound until it was {}", task::state(task));
                    self.violations.on(missed).add(
                        "get.timely",
                        "a task that can be read from its start",
                        actual,
                    );
                }
                return true;
            }
        }
        false
    }

    /// Polls a task until it has got far enough, and gives the index of the last read.
    pub(super) async fn settle(&mut self, task_id: &str, until: Until) -> Result<usize, Abort> {
        const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
        let settings = self.session.settings();
        let (began, backlog) = (Instant::now(), &self.session.network.backlog);
        loop {
            let index = self.read_known(task_id).await?;
            let phase = self
                .transcript
                .get(index)
                .result()
                .map_or(Phase::Unknown, Phase::of);
            match (until, phase) {
                (Until::Finished, _) if began.elapsed() > settings.grace() => return Ok(index),
                (_, Phase::Active)
                    if backlog.cleared(began).elapsed() > settings.task_deadline() =>
                {
                    let message = format!(
                        "a task was still at work after {}",
                        humantime::format_duration(settings.task_deadline())
                    );
                    let fix = "if the agent is only slow, raise --task-timeout; \
                        else look for a worker that died";
                    return Err(Trouble::new(message, fix).into());
                }
                (_, Phase::Active) | (Until::Finished, Phase::Interrupted) => {
                    sleep((began.elapsed() / 4).max(SHORTEST_PAUSE)).await
                }
                _ => {
                    backlog.note_answer(began);
                    return Ok(index);
                }
            }
        }
    }

    /// Reads a task that the agent has to know.
    async fn read_known(&mut self, task_id: &str) -> Result<usize, Abort> {
        let mut index = self
            .call(Operation::GetTask, json!({ "id": task_id }))
            .await?;
        for pause in LAG_PAUSES {
            let read = self.transcript.get(index);
            if is_not_found(read) || is_transient_error(read) {
                sleep(pause).await;
                index = self.repeat(index).await?;
            }
        }
        let Some(error) = self.transcript.get(index).refusal() else {
            return Ok(index);
        };
        if error.is_barrier() {
            return Err(Trouble::barrier(&error).into());
        }
        if self.is_purged(task_id).await {
            return Err(Abort::not_exercised(PURGED));
        }
        index = self.repeat(index).await?;
        if self.transcript.get(index).refusal().is_none() {
            return Ok(index);
        }
        self.violations
            .on(index)
            .add("get.known", "the task", error.to_string());
        Err(Abort::not_exercised("the task could not be read"))
    }
}

pub(super) const PURGED: &str = "the agent no longer keeps the finished task";

pub(super) fn is_not_found(exchange: &Exchange) -> bool {
    let names = [ErrorName::Kind(ErrorKind::TaskNotFound)];
    exchange
        .refusal()
        .is_some_and(|error| compare::is_among(&names, exchange.binding, &error))
}

/// The protocol allows an internal error now and then, so only one that stays counts.
pub(super) fn is_transient_error(exchange: &Exchange) -> bool {
    let can_repeat =
        exchange.is_first_message() || exchange.operation().is_some_and(Operation::is_read);
    !exchange.is_invalid()
        && can_repeat
        && exchange
            .refusal()
            .is_some_and(|it| it.class == ErrorClass::Internal)
}
