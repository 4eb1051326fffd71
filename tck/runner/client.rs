//! Makes calls, waits on them, and keeps each exchange in a transcript.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};
use tokio::time::timeout_at;

use super::{
    Session,
    stall::{Followed, Goal, StallDetector},
};
use crate::{
    Caller,
    check::{self, Violations},
    http::{Endpoint, PendingCall, RAISE_BUDGET},
    protocol::{
        json::items,
        task::{self, Phase},
    },
    suite::Abort,
    traffic::{End, ErrorClass, Exchange, Role, Transcript, made_task},
};

/// So many pages hold the tasks that a run makes while one send is silent.
const MOST_PAGES: usize = 10;
const PAGE_SIZE: usize = 50;

pub(super) struct RecordingClient<'s> {
    pub session: &'s Session,
    /// Where calls go unless they name another endpoint.
    pub endpoint: Arc<Endpoint>,
    pub transcript: Transcript,
    /// What the steps' own expectations found.
    pub violations: Violations,
    /// The endpoint of each exchange that this client made, so that it can be repeated.
    endpoints: Vec<(usize, Arc<Endpoint>)>,
}

impl<'s> RecordingClient<'s> {
    pub(super) fn new(session: &'s Session, endpoint: &Arc<Endpoint>) -> Self {
        Self {
            session,
            endpoint: endpoint.clone(),
            transcript: Transcript::default(),
            violations: Violations::default(),
            endpoints: Vec::new(),
        }
    }

    /// Makes a call, follows it to its goal, and gives the index of its exchange.
    pub(super) async fn exchange(
        &mut self,
        endpoint: &Arc<Endpoint>,
        unsent: Exchange,
        goal: Goal,
    ) -> Result<usize, Abort> {
        let pending = self.session.start(endpoint, unsent)?;
        self.finish(pending, goal).await
    }

    /// A call by the main caller.
    pub(super) async fn call(
        &mut self,
        operation: Operation,
        params: Value,
    ) -> Result<usize, Abort> {
        let endpoint = self.endpoint.clone();
        let unsent = endpoint.call(operation, params, Caller::Main)?;
        self.exchange(&endpoint, unsent, Goal::End).await
    }

    /// Makes a call again, and lets the new exchange stand for the old.
    pub(super) async fn repeat(&mut self, index: usize) -> Result<usize, Abort> {
        let known = self.endpoints.iter().find(|(at, _)| *at == index);
        let endpoint = known
            .map_or(&self.endpoint, |(_, endpoint)| endpoint)
            .clone();
        let unsent = self.transcript.get(index).again();
        let new = self.exchange(&endpoint, unsent, Goal::End).await?;
        // Some servers close the connection after another call's error, which says nothing of this one.
        let old = self.transcript.get(index);
        if old.has_failed() && old.status().is_some() && !self.transcript.get(new).has_failed() {
            self.session.is_flaky.store(true, Relaxed);
        }
        self.transcript.supersede(index);
        Ok(new)
    }

    /// A call that only gathers evidence, and is not checked. A stream ends at its first event.
    pub(super) async fn probe(
        &mut self,
        operation: Operation,
        params: Value,
        caller: Caller,
    ) -> Result<Arc<Exchange>, Abort> {
        let unsent = self.endpoint.call(operation, params, caller)?;
        self.probe_with(unsent).await
    }

    pub(super) async fn probe_with(&mut self, unsent: Exchange) -> Result<Arc<Exchange>, Abort> {
        let endpoint = self.endpoint.clone();
        let mut pending = self.session.start(&endpoint, unsent)?;
        let _ = pending
            .progress
            .wait_for(|progress| progress.events > 0)
            .await;
        let exchange = pending.hang_up(End::Dropped).await;
        let index = self.record(&endpoint, exchange, Role::Aside);
        Ok(self.transcript.get(index).clone())
    }

    /// Reads a task as a probe. A failure is no more than missing evidence.
    pub(super) async fn look_up(&mut self, task_id: &str, caller: Caller) -> Option<Arc<Exchange>> {
        self.probe(Operation::GetTask, json!({ "id": task_id }), caller)
            .await
            .ok()
    }

    /// Follows a call to its goal, ends it and records it.
    pub(super) async fn finish(
        &mut self,
        mut pending: PendingCall,
        goal: Goal,
    ) -> Result<usize, Abort> {
        let followed = self.follow(&mut pending, goal).await;
        self.close(pending, followed).await
    }

    /// Records a call. One that did not complete is the scenario's error.
    pub(super) async fn close(
        &mut self,
        pending: PendingCall,
        followed: Followed,
    ) -> Result<usize, Abort> {
        let endpoint = pending.endpoint.clone();
        let exchange = match followed {
            Followed::Ended => pending.join().await,
            Followed::Open => pending.hang_up(End::Dropped).await,
            Followed::Over(why) => pending.hang_up(why).await,
        };
        let end = self.session.check_end(Some(&endpoint), &exchange).await;
        // What an agent answers once it has stopped working breaks no rule.
        let role = if end.is_err() && endpoint.is_down() && exchange.end == End::Complete {
            Role::Aside
        } else {
            Role::Judged
        };
        let index = self.record(&endpoint, exchange, role);
        let exchange = self.transcript.get(index);
        match end {
            Ok(()) => Ok(index),
            Err(trouble) if exchange.is_overfull_list() || trouble.fix == RAISE_BUDGET => {
                Err(Abort::not_exercised(trouble.message))
            }
            Err(trouble) => Err(trouble.into()),
        }
    }

    /// Waits on a send or a stream. While it is silent, other calls show whether its answer is
    /// due, so that a hang is proved in seconds and mere slowness is never taken for one.
    pub(super) async fn follow(&mut self, pending: &mut PendingCall, goal: Goal) -> Followed {
        let grace = self.session.settings().grace();
        let Some(mut detector) = StallDetector::new(&pending.sent, goal, grace) else {
            return Followed::Ended;
        };
        loop {
            let progress = pending.progress.borrow_and_update().clone();
            let named = progress
                .first
                .as_ref()
                .and_then(|first| task::id(&first["task"]));
            if let (None, Some(id)) = (&detector.task_id, named) {
                self.claim(id, &pending.endpoint, &pending.sent);
                detector.task_id = Some(id.to_owned());
            }
            if let Some(followed) = detector.outcome(&progress) {
                return followed;
            }
            match timeout_at(detector.next_wake(), pending.progress.changed()).await {
                Ok(Err(_ended)) => return Followed::Ended,
                Ok(Ok(())) => detector.on_event(&progress),
                Err(_silent) if detector.wants_poll() => {
                    let phase = self.poll(pending, &mut detector).await;
                    detector.on_poll(phase, &progress);
                }
                Err(_silent) => detector.on_poll(None, &progress),
            }
        }
    }

    /// The phase of a pending call's task, as another call shows it.
    async fn poll(&mut self, pending: &PendingCall, detector: &mut StallDetector) -> Option<Phase> {
        let Some(id) = &detector.task_id else {
            let found = self.find_task(pending).await?;
            detector.task_id = task::id(&found).map(str::to_owned);
            return Some(Phase::of(&found));
        };
        let read = self.look_up(id, pending.sent.caller()).await?;
        if check::error::is_task_not_found(&read) && !self.transcript.owns(id) {
            detector.on_unknown_task();
        }
        read.result().map(Phase::of)
    }

    /// Looks among the latest tasks for the one whose history has a pending call's message.
    pub(super) async fn find_task(&mut self, pending: &PendingCall) -> Option<Value> {
        let (message_id, caller) = (pending.sent.request.message_id()?, pending.sent.caller());
        let session = self.session;
        let mut listing = session
            .listings
            .lock((self.endpoint.binding, self.endpoint.tenant.clone(), caller))
            .await;
        if listing.is_due(session.network.now()) {
            listing.0 = self.list_latest_tasks(caller).await;
        }
        let (page, found) = listing.0.iter().find_map(|page| {
            let mut listed = items(&page.result()?["tasks"]).iter();
            Some((
                page,
                listed.find(|task| task::has_message(task, message_id))?,
            ))
        })?;
        self.transcript.add(page.clone(), Role::Aside);
        self.claim(task::id(found)?, &pending.endpoint, &pending.sent);
        Some(found.clone())
    }

    /// The pages of a list with history, up to the first that has none of the run's tasks.
    async fn list_latest_tasks(&self, caller: Caller) -> Vec<Arc<Exchange>> {
        let mut client = Self::new(self.session, &self.endpoint);
        let (mut params, mut pages) = (
            json!({ "historyLength": 10, "pageSize": PAGE_SIZE }),
            Vec::new(),
        );
        while let Ok(page) = client
            .probe(Operation::ListTasks, params.clone(), caller)
            .await
        {
            let result = page.result().unwrap_or(&Value::Null);
            let is_own = |task: &Value| {
                task::id(task).is_some_and(|id| self.session.tasks.lock().may_name(id))
            };
            // With no history, no later page could show a message either.
            let goes_on = items(&result["tasks"])
                .iter()
                .any(|task| is_own(task) && !items(&task["history"]).is_empty());
            params["pageToken"] = task::field(result, "nextPageToken").into();
            pages.push(page);
            if !goes_on || params["pageToken"].is_null() || pages.len() == MOST_PAGES {
                break;
            }
        }
        pages
    }

    /// Skips the scenario if a call found its operation missing, which has a rule of its own.
    pub(super) fn check_served(&self, exchange: &Exchange) -> Result<(), Abort> {
        if check::is_unserved(
            exchange,
            &self.session.agent.card_for(exchange.version).card,
        ) {
            return Err(Abort::not_exercised(format!(
                "the agent lacks {}",
                exchange.name()
            )));
        }
        Ok(())
    }

    /// Applies the rules that hold of every exchange.
    pub(super) fn check(&self) -> Violations {
        let card = &self.session.agent.card_for(self.endpoint.version).card;
        check::check(
            &self.transcript,
            card,
            self.session.agent.card_keys.as_ref(),
        )
    }

    /// What the message just sent has come to, as `{task}` or `{message}`.
    pub(super) fn answer(&self) -> Value {
        match self.transcript.latest() {
            Some((_, read)) if read.is(Operation::GetTask) => json!({ "task": read.result() }),
            send => send
                .and_then(|(_, send)| send.result())
                .cloned()
                .unwrap_or_default(),
        }
    }

    fn record(&mut self, endpoint: &Arc<Endpoint>, exchange: Exchange, role: Role) -> usize {
        if let Some(id) = made_task(&exchange) {
            self.claim(&id, endpoint, &exchange);
        }
        self.session.tasks.lock().observe(&exchange);
        let index = self.transcript.add(Arc::new(exchange), role);
        self.endpoints.push((index, endpoint.clone()));
        index
    }

    fn claim(&mut self, task_id: &str, endpoint: &Arc<Endpoint>, sent: &Exchange) {
        self.transcript.claim(task_id);
        self.session.tasks.lock().claim(task_id, endpoint, sent);
    }
}

/// The protocol allows an internal error now and then, so only one that stays counts.
pub(super) fn is_transient_error(exchange: &Exchange) -> bool {
    let can_repeat =
        exchange.is_first_message() || exchange.operation().is_some_and(Operation::is_read);
    let is_internal = exchange
        .refusal()
        .is_some_and(|error| error.class == ErrorClass::Internal);
    !exchange.is_invalid() && can_repeat && is_internal
}
