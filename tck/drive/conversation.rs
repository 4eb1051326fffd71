//! A sequence of exchanges with an agent, kept as a transcript.

use std::{sync::Arc, time::Duration};

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{
    Halt, Session, conclusion::may_be_passing, flight::Flight, link::Link, unknown_id, watch::Goal,
};
use crate::{
    Caller,
    exchange::{End, Exchange},
    json::items,
    judge::Breaches,
    net::Meter,
    report::Trouble,
    suite::Until,
    task::{self, Event, Phase},
    transcript::{Role, Transcript, made_task},
};

/// The pauses before a read is made again in case the agent's store lags.
pub(super) const LAG_PAUSES: [Duration; 2] =
    [Duration::from_millis(100), Duration::from_millis(400)];

pub(super) struct Conversation<'s> {
    pub session: &'s Session,
    pub link: Arc<Link>,
    pub transcript: Transcript,
    /// What the driver's own expectations found.
    pub breaches: Breaches,
    meter: Arc<Meter>,
}

/// Work that is done once for many scenarios: what came of it, and the exchanges that it took.
pub(super) struct Prepared<T> {
    pub outcome: Result<T, Halt>,
    pub transcript: Transcript,
    pub breaches: Breaches,
}

impl<'s> Conversation<'s> {
    pub fn new(session: &'s Session, link: Arc<Link>, meter: Arc<Meter>) -> Self {
        Self {
            session,
            link,
            transcript: Transcript::default(),
            breaches: Breaches::default(),
            meter,
        }
    }

    /// A conversation of its own, for work that scenarios share.
    pub fn apart(&self, link: &Arc<Link>) -> Self {
        Self::new(self.session, link.clone(), Meter::alone())
    }

    pub fn prepared<T>(self, outcome: Result<T, Halt>) -> Prepared<T> {
        Prepared {
            outcome,
            transcript: self.transcript,
            breaches: self.breaches,
        }
    }

    /// Takes shared work into this transcript, as if it had happened here.
    pub fn adopt<T: Clone>(&mut self, prepared: &Prepared<T>) -> Result<T, Halt> {
        let places = self.transcript.extend(&prepared.transcript);
        for breach in prepared.breaches.as_slice() {
            self.breaches.push(crate::judge::Breach {
                exchange: places[breach.exchange],
                ..breach.clone()
            });
        }
        prepared.outcome.clone()
    }

    pub fn launch(&self, link: &Arc<Link>, unsent: Exchange) -> Result<Flight, Halt> {
        link.admit(unsent.subject)?;
        let request = &unsent.request;
        let has_raw_message =
            unsent.operation().is_none() && request.body.windows(7).any(|it| it == b"\"parts\"");
        if has_raw_message || request.params.get("message").is_some() {
            self.session.spend_message()?;
        }
        Ok(Flight::launch(link.clone(), self.meter.clone(), unsent))
    }

    /// Carries out an exchange on a link, and gives its index.
    pub async fn exchange(
        &mut self,
        link: &Arc<Link>,
        unsent: Exchange,
        goal: Goal,
    ) -> Result<usize, Halt> {
        let flight = self.launch(link, unsent)?;
        self.finish(flight, goal).await
    }

    /// A judged call by the main caller on the conversation's own link.
    pub async fn call(&mut self, operation: Operation, params: Value) -> Result<usize, Halt> {
        let link = self.link.clone();
        self.exchange(
            &link,
            link.call(operation, params, Caller::Main)?,
            Goal::End,
        )
        .await
    }

    /// A look of the kit's own. A failure to get one is no more than missing evidence.
    pub async fn aside(
        &mut self,
        operation: Operation,
        params: Value,
        caller: Caller,
    ) -> Option<Arc<Exchange>> {
        let link = self.link.clone();
        let exchange = self
            .launch(&link, link.call(operation, params, caller).ok()?)
            .ok()?
            .land()
            .await;
        let index = self.record(&link, exchange, Role::Aside);
        Some(self.transcript.get(index).clone())
    }

    pub fn record(&mut self, link: &Arc<Link>, exchange: Exchange, role: Role) -> usize {
        let last = exchange.last_event().and_then(|it| it.into_result());
        let shown = last
            .as_ref()
            .or(exchange.result())
            .map(|it| Event::of(it).unwrap_or(Event::Task(it)));
        match shown
            .filter(|it| it.phase() == Some(Phase::Terminal))
            .and_then(Event::task_id)
        {
            Some(finished) => {
                self.session.open_tasks.lock().remove(finished);
            }
            None => made_task(&exchange)
                .iter()
                .for_each(|id| self.claim(id, link, exchange.request.caller)),
        }
        self.transcript.add(Arc::new(exchange), role)
    }

    /// Notes a task that this run made, so that it is not left open.
    pub fn claim(&mut self, task_id: &str, link: &Arc<Link>, caller: Caller) {
        self.transcript.claim(task_id);
        self.session
            .open_tasks
            .lock()
            .entry(task_id.to_owned())
            .or_insert_with(|| (link.clone(), caller));
    }

    /// Turns an exchange that did not run its course into the scenario's error.
    pub async fn check_end(&mut self, link: &Arc<Link>, index: usize) -> Result<usize, Halt> {
        let exchange = self.transcript.get(index).clone();
        let Some(trouble) = exchange.trouble() else {
            return Ok(index);
        };
        let is_greeted = link.greeting.initialized();
        if is_greeted
            && matches!(
                exchange.end,
                End::NoConnection(_) | End::Cut(_) | End::TimedOut(_)
            )
        {
            self.call_the_roll(link).await?;
        }
        Err(trouble.into())
    }

    /// Finds out whether the agent is still there, so that its death is reported once.
    async fn call_the_roll(&self, link: &Arc<Link>) -> Result<(), Trouble> {
        let _alone = link.roll_call.lock().await;
        if let Some(death) = link.death() {
            return Err(death);
        }
        let Ok(unsent) = link.call(
            Operation::GetTask,
            json!({ "id": unknown_id::guess() }),
            Caller::Main,
        ) else {
            return Ok(());
        };
        let answer = Flight::launch(link.clone(), Meter::alone(), unsent)
            .land()
            .await;
        answer
            .trouble()
            .map_or(Ok(()), |cause| Err(link.declare_dead(&cause)))
    }

    /// Makes a read again, and lets the new exchange stand for the old.
    pub async fn repeat(&mut self, index: usize) -> Result<usize, Halt> {
        let old = self.transcript.get(index).clone();
        let links = self.session.links.iter().flatten();
        let link = std::iter::once(&self.link)
            .chain(links)
            .find(|it| it.binding() == old.binding)
            .unwrap_or(&self.link)
            .clone();
        let new = self
            .exchange(
                &link,
                Exchange::new(old.binding, old.subject, old.request.clone()),
                Goal::End,
            )
            .await?;
        self.transcript.supersede(index);
        Ok(new)
    }

    /// Whether the agent has dropped a task, as it may once the task has finished.
    pub async fn is_purged(&mut self, task_id: &str) -> bool {
        let read = self
            .aside(Operation::GetTask, json!({ "id": task_id }), Caller::Main)
            .await;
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
        !listed.iter().any(|it| task::id(it) == Some(task_id))
    }

    /// Polls a task until it has got far enough, and gives the index of the last read.
    pub async fn settle(&mut self, task_id: &str, until: Until) -> Result<usize, Halt> {
        const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
        let settings = self.session.settings();
        let began = Instant::now();
        loop {
            let index = self.read_known(task_id).await?;
            let phase = self
                .transcript
                .get(index)
                .result()
                .map_or(Phase::Unknown, Phase::of);
            match (until, phase) {
                (Until::Finished, _) if began.elapsed() > settings.grace() => return Ok(index),
                (_, Phase::Active) if began.elapsed() > settings.task_deadline() => {
                    let message = format!(
                        "a task was still at work after {}",
                        humantime::format_duration(settings.task_deadline())
                    );
                    return Err(Trouble::new(message, "if the agent is only slow, raise --task-timeout; else look for a worker that died").into());
                }
                (_, Phase::Active) | (Until::Finished, Phase::Interrupted) => {
                    sleep((began.elapsed() / 4).max(SHORTEST_PAUSE)).await
                }
                _ => return Ok(index),
            }
        }
    }

    /// Reads a task that the agent has to know.
    async fn read_known(&mut self, task_id: &str) -> Result<usize, Halt> {
        let mut index = self
            .call(Operation::GetTask, json!({ "id": task_id }))
            .await?;
        for pause in LAG_PAUSES {
            let read = self.transcript.get(index);
            if is_not_found(read) || may_be_passing(read) {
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
            return Err(Halt::not_exercised(PURGED));
        }
        self.breaches
            .on(index)
            .add("get.known", "the task", error.to_string());
        Err(Halt::not_exercised("the task could not be read"))
    }
}

pub(super) const PURGED: &str = "the agent no longer keeps the finished task";

pub(super) fn is_not_found(exchange: &Exchange) -> bool {
    let names = [crate::suite::ErrorName::Kind(ErrorKind::TaskNotFound)];
    exchange
        .refusal()
        .is_some_and(|error| crate::judge::expectation::is_among(&names, exchange.binding, &error))
}
