//! A sequence of exchanges with an agent, kept as a transcript.

use std::sync::Arc;

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Session, flight::Flight, link::Link, polling::is_transient_error, watch::Goal};
use crate::{
    Caller,
    check::Violations,
    protocol::task::{Event, Phase},
    suite::Abort,
    traffic::{Exchange, Role, Transcript, made_task},
};

pub(super) struct Conversation<'s> {
    pub session: &'s Session,
    pub link: Arc<Link>,
    pub transcript: Transcript,
    /// What the driver's own expectations found.
    pub violations: Violations,
}

impl<'s> Conversation<'s> {
    pub(super) fn new(session: &'s Session, link: Arc<Link>) -> Self {
        Self {
            session,
            link,
            transcript: Transcript::default(),
            violations: Violations::default(),
        }
    }

    pub(super) fn launch(&self, link: &Arc<Link>, unsent: Exchange) -> Result<Flight, Abort> {
        link.admit(unsent.subject)?;
        let request = &unsent.request;
        let has_raw_message =
            unsent.operation().is_none() && request.body.windows(7).any(|it| it == b"\"parts\"");
        if has_raw_message || request.params.get("message").is_some() {
            self.session.spend_message()?;
        }
        Ok(Flight::launch(link.clone(), unsent))
    }

    /// Carries out an exchange on a link, and gives its index.
    pub(super) async fn exchange(
        &mut self,
        link: &Arc<Link>,
        unsent: Exchange,
        goal: Goal,
    ) -> Result<usize, Abort> {
        let flight = self.launch(link, unsent)?;
        self.finish(flight, goal).await
    }

    /// Sends a message, and sends it again after an internal error that may be passing.
    pub(super) async fn send(
        &mut self,
        link: &Arc<Link>,
        unsent: Exchange,
    ) -> Result<usize, Abort> {
        let index = self.exchange(link, unsent, Goal::End).await?;
        if is_transient_error(self.transcript.get(index)) {
            return self.repeat(index).await;
        }
        Ok(index)
    }

    /// A judged call by the main caller on the conversation's own link.
    pub(super) async fn call(
        &mut self,
        operation: Operation,
        params: Value,
    ) -> Result<usize, Abort> {
        let link = self.link.clone();
        self.exchange(
            &link,
            link.call(operation, params, Caller::Main)?,
            Goal::End,
        )
        .await
    }

    /// A look of the kit's own. A failure to get one is no more than missing evidence.
    pub(super) async fn aside(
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

    /// Reads a task, as a look of the kit's own.
    pub(super) async fn look_up(&mut self, task_id: &str, caller: Caller) -> Option<Arc<Exchange>> {
        self.aside(Operation::GetTask, json!({ "id": task_id }), caller)
            .await
    }

    pub(super) fn record(&mut self, link: &Arc<Link>, exchange: Exchange, role: Role) -> usize {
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
                .for_each(|id| self.claim(id, link, exchange.caller())),
        }
        self.transcript.add(Arc::new(exchange), role)
    }

    /// Notes a task that this run made, so that it is not left open.
    pub(super) fn claim(&mut self, task_id: &str, link: &Arc<Link>, caller: Caller) {
        self.transcript.claim(task_id);
        self.session
            .open_tasks
            .lock()
            .entry(task_id.to_owned())
            .or_insert_with(|| (link.clone(), caller));
    }

    /// Turns an exchange that did not run its course into the scenario's error.
    pub(super) async fn check_end(
        &mut self,
        link: &Arc<Link>,
        index: usize,
    ) -> Result<usize, Abort> {
        let exchange = self.transcript.get(index).clone();
        let Some(trouble) = exchange.trouble() else {
            return Ok(index);
        };
        if exchange.end.is_silence() {
            link.call_the_roll().await?;
        }
        if exchange.is_overfull_list() {
            return Err(Abort::not_exercised(trouble.message));
        }
        Err(trouble.into())
    }

    /// Makes a read again, and lets the new exchange stand for the old.
    pub(super) async fn repeat(&mut self, index: usize) -> Result<usize, Abort> {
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
                Exchange {
                    intent: old.intent,
                    ..Exchange::new(old.binding, old.subject, old.request.clone())
                },
                Goal::End,
            )
            .await?;
        self.transcript.supersede(index);
        Ok(new)
    }
}
