//! Reading tasks back, with patience for a store that lags, purges, or fails now and then.

use std::{collections::BTreeSet, time::Duration};

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    client::{RecordingClient, is_transient_error},
    stall::Goal,
    wait::{USUAL_LAG, Wait},
};
use crate::{
    Caller,
    check::{RetryReason, Violations, error::is_task_not_found},
    protocol::{
        json::items,
        task::{self, Phase},
    },
    suite::{Abort, Until},
    traffic::{Exchange, Purpose, Trouble, made_task},
};

pub(super) const PURGED: &str = "the agent no longer keeps the finished task";

/// How long a task that was never seen finished may take to appear in the store.
const LATE_STORE: Duration = Duration::from_secs(2);

/// Reading again until a store that lags has caught up.
pub(super) struct Reread {
    operation: Operation,
    wait: Wait,
}

impl Reread {
    pub(super) fn of(client: &RecordingClient, index: usize) -> Self {
        let (read, session) = (client.transcript.get(index), client.session);
        let operation = read.operation().unwrap_or(Operation::GetTask);
        let is_answer = read.result().is_some() || is_task_not_found(read);
        let is_behind =
            |task: &Value| Phase::of(task).is_live() || items(&task["artifacts"]).is_empty();
        let shows_own_task_settled = |list: &Exchange| {
            let listed = list
                .result()
                .map(|page| items(&page["tasks"]))
                .unwrap_or_default();
            let is_own =
                |task: &&Value| task::id(task).is_some_and(|id| client.transcript.owns(id));
            listed
                .iter()
                .filter(is_own)
                .any(|task| Phase::of(task) != Phase::Active)
        };
        let looks_stale = match operation {
            Operation::GetTask => read.result().is_none_or(is_behind),
            Operation::ListTasks => !client
                .transcript
                .judged()
                .any(|(_, list)| shows_own_task_settled(list)),
            _ => false,
        };
        let limit = if is_answer {
            session
                .lag
                .lock()
                .limit(operation, looks_stale, session.settings().grace())
        } else {
            USUAL_LAG
        };
        Self {
            operation,
            wait: Wait::for_store(limit),
        }
    }

    /// Pauses, and says whether the read is to be made again.
    pub(super) async fn pause(&mut self, client: &mut RecordingClient<'_>, index: usize) -> bool {
        if self.wait.is_over() {
            client.session.lag.lock().ruled_out.insert(self.operation);
        }
        let read = client.transcript.get(index).clone();
        if let (Some(id), true) = (
            read.task_id(),
            self.wait.waited == USUAL_LAG && is_task_not_found(&read),
        ) && is_denied_though_listed(client, id).await
        {
            return false;
        }
        self.wait.pause().await
    }

    /// Notes that the read at this index is right at last.
    pub(super) fn caught_up(&self, client: &mut RecordingClient, index: usize) {
        client.session.lag.lock().was_seen = true;
        client.transcript.late_reads.push((index, self.wait.waited));
    }
}

/// Applies the invariants, and reads again where a lagging store could explain a violation.
pub(super) async fn check_invariants(client: &mut RecordingClient<'_>) -> Violations {
    let mut reread: Option<(Reread, usize)> = None;
    let mut violations = loop {
        let violations = client.check();
        let is_read = |index: &usize| {
            let operation = client.transcript.get(*index).operation();
            operation.is_some_and(Operation::is_read)
        };
        let all = violations.as_slice().iter();
        let lagging = all.filter(|it| it.retry_reason == Some(RetryReason::Lag));
        let reads: BTreeSet<_> = lagging.map(|it| it.exchange).filter(is_read).collect();
        let Some(&first) = reads.first() else {
            if let Some((reread, latest)) = reread {
                reread.caught_up(client, latest);
                break client.check();
            }
            break violations;
        };
        let (reread, latest) = reread.get_or_insert_with(|| (Reread::of(client, first), first));
        if !reread.pause(client, first).await {
            break violations;
        }
        for index in reads {
            // If the read cannot be made again, the first one stands.
            *latest = client.repeat(index).await.unwrap_or(index);
        }
    };
    let mut reasons = violations.as_slice().iter().map(|it| it.retry_reason);
    if reasons.any(|reason| reason == Some(RetryReason::Purge)) {
        let own = client.transcript.own_tasks().map(str::to_owned).collect();
        if is_any_purged(client, own).await {
            violations.drop_excused(RetryReason::Purge);
        }
    }
    violations
}

pub(super) async fn is_any_purged(client: &mut RecordingClient<'_>, ids: Vec<String>) -> bool {
    for id in ids {
        if is_purged(client, &id).await {
            return true;
        }
    }
    false
}

/// Whether the agent has dropped a task, as it may once the task has finished. No call may know
/// it, and it must have been able to finish.
async fn is_purged(client: &mut RecordingClient<'_>, id: &str) -> bool {
    let tasks = &client.session.tasks;
    if tasks.lock().is_held(id) {
        return false;
    }
    let read = client.look_up(id, Caller::Main).await;
    if !read.is_some_and(|read| is_task_not_found(&read)) {
        return false;
    }
    if listed_phase(client, id).await.is_some() {
        return false;
    }
    let was_seen_finished = !tasks.lock().is_open(id);
    was_seen_finished || !appears_later(client, id).await
}

/// On a busy agent the task may be past the first page, so its context is listed too.
async fn listed_phase(client: &mut RecordingClient<'_>, id: &str) -> Option<Phase> {
    let calls = client.transcript.entries().map(|(_, call, _)| call);
    let sends = calls.filter(|call| made_task(call).as_deref() == Some(id));
    let context = sends.last().and_then(Exchange::context_id);
    let everything = json!({ "pageSize": 100, "historyLength": 0 });
    let its_context = context.map(|id| json!({ "contextId": id, "historyLength": 0 }));
    for params in std::iter::once(everything).chain(its_context) {
        let list = client.probe(Operation::ListTasks, params, Caller::Main);
        let list = list.await.ok()?;
        let page = list.result()?;
        let mut listed = items(&page["tasks"]).iter();
        let found = listed.find(|task| task::id(task) == Some(id));
        if found.is_some() || task::field(page, "nextPageToken").is_none() {
            return found.map(Phase::of);
        }
    }
    None
}

/// Whether the store has a task at work that no read finds. One replica of several that lags
/// would not get every read.
async fn is_denied_though_listed(client: &mut RecordingClient<'_>, id: &str) -> bool {
    const READS: usize = 10;
    if !listed_phase(client, id).await.is_some_and(Phase::is_live) {
        return false;
    }
    for _ in 0..READS {
        let read = client.look_up(id, Caller::Main).await;
        if !read.is_some_and(|read| is_task_not_found(&read)) {
            return false;
        }
    }
    true
}

/// Whether a missing task is read after all, or is still at work for its subscribers.
async fn appears_later(client: &mut RecordingClient<'_>, id: &str) -> bool {
    let has_lagged = client.session.lag.lock().was_seen;
    let mut wait = Wait::for_store(if has_lagged {
        client.session.settings().grace()
    } else {
        LATE_STORE
    });
    let mut is_streamed = false;
    while wait.pause().await {
        let read = client.look_up(id, Caller::Main).await;
        if read.is_some_and(|read| read.result().is_some()) {
            return true;
        }
        if client.session.agent.card.offers("streaming") {
            let stream = client.probe(
                Operation::SubscribeToTask,
                json!({ "id": id }),
                Caller::Main,
            );
            let first = stream.await.ok().and_then(|stream| stream.results().next());
            is_streamed = first.is_some_and(|first| Phase::of(&first["task"]).is_live());
        }
    }
    is_streamed
}

/// Waits for the task of a blocking send that returned too early.
pub(super) async fn let_settle(client: &mut RecordingClient<'_>) -> Result<(), Abort> {
    let task = &client.answer()["task"];
    if let (Some(id), Phase::Active) = (task::id(task), Phase::of(task)) {
        poll_until(client, id, Until::Settled).await?;
    }
    Ok(())
}

/// Polls a task until it has got far enough, and gives the index of the last read.
pub(super) async fn poll_until(
    client: &mut RecordingClient<'_>,
    id: &str,
    until: Until,
) -> Result<usize, Abort> {
    let (settings, backlog) = (client.session.settings(), &client.session.network.backlog);
    let is_due = until == Until::Finished;
    let mut wait = Wait::for_task(if is_due {
        settings.grace()
    } else {
        Duration::MAX
    });
    let (began, mut seen_ended) = (Instant::now(), None);
    loop {
        let index = read_known(client, id).await?;
        let phase = client.transcript.get(index).result().map(Phase::of);
        if phase != Some(Phase::Active) && !(is_due && phase == Some(Phase::Interrupted)) {
            backlog.note_answer(began);
            return Ok(index);
        }
        if !is_due
            && !client.session.tasks.lock().is_open(id)
            && seen_ended.get_or_insert_with(Instant::now).elapsed() > settings.grace()
        {
            return Err(Abort::not_exercised(
                "reads do not show the end of a task that has ended",
            ));
        }
        if !is_due && backlog.cleared(began).elapsed() > settings.task_deadline() {
            let limit = humantime::format_duration(settings.task_deadline());
            let fix = "if the agent is only slow, raise --task-timeout; \
                else look for a worker that died";
            return Err(
                Trouble::new(format!("a task was still at work after {limit}"), fix).into(),
            );
        }
        if !wait.pause().await {
            return Ok(index);
        }
    }
}

/// Reads a task that the agent has to know.
async fn read_known(client: &mut RecordingClient<'_>, id: &str) -> Result<usize, Abort> {
    let mut index = client.call(Operation::GetTask, json!({ "id": id })).await?;
    let mut wait = Wait::for_store(USUAL_LAG);
    let may_pass = |read: &Exchange| is_task_not_found(read) || is_transient_error(read);
    while may_pass(client.transcript.get(index)) && wait.pause().await {
        index = client.repeat(index).await?;
    }
    let Some(error) = client.transcript.get(index).refusal() else {
        return Ok(index);
    };
    if error.is_barrier() {
        return Err(Trouble::barrier(&error).into());
    }
    if is_purged(client, id).await {
        return Err(Abort::not_exercised(PURGED));
    }
    let (endpoint, last) = (
        client.endpoint.clone(),
        client.transcript.get(index).again(),
    );
    client.transcript.supersede(index);
    index = client
        .exchange(
            &endpoint,
            last.with_purpose(Purpose::ReadKnownTask),
            Goal::End,
        )
        .await?;
    if client.transcript.get(index).refusal().is_none() {
        return Ok(index);
    }
    Err(Abort::not_exercised("the task could not be read"))
}

/// What became of a task that a step needed to be unfinished.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Liveness {
    Live,
    Settled,
    /// It is not found, as a purged one would not be.
    Gone,
}

/// Finds out whether a task, which `was` in a phase before, still was when it got a call.
pub(super) async fn liveness(
    client: &mut RecordingClient<'_>,
    id: &str,
    was: Phase,
    call: &Exchange,
) -> Liveness {
    let is_held = client.session.tasks.lock().is_held(id);
    // A finished task answers just so, and the store may not show it finished yet.
    let is_unsupported = call
        .refusal()
        .is_some_and(|it| it.kind == Some(ErrorKind::UnsupportedOperation));
    let mut wait = Wait::for_store(if is_unsupported && !is_held {
        USUAL_LAG
    } else {
        Duration::ZERO
    });
    loop {
        let read = client.look_up(id, Caller::Main).await;
        let stored = read.as_ref().and_then(|read| read.result());
        // A cancel that ended the task itself did reach it in time.
        if call.is(Operation::CancelTask) && stored.map(task::state) == Some("TASK_STATE_CANCELED")
        {
            return Liveness::Live;
        }
        let now = stored.map(Phase::of);
        if now == Some(Phase::Terminal) || (now == Some(Phase::Interrupted) && was == Phase::Active)
        {
            return Liveness::Settled;
        }
        if !wait.pause().await {
            let is_gone = !is_held && read.is_some_and(|read| is_task_not_found(&read));
            return if is_gone {
                Liveness::Gone
            } else {
                Liveness::Live
            };
        }
    }
}
