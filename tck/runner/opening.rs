//! The first message on an interface: whether the agent takes messages, and what it does with an
//! ordinary one.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{
    convention::Convention, conversation::Conversation, link::Link, prompt::Prompt,
    shared::Prepared,
};
use crate::{
    Binding, Caller,
    protocol::task::{self, Phase},
    suite::{Abort, Until},
    traffic::Trouble,
};

/// What the settled answer to the default message showed.
#[derive(Debug, Clone)]
pub(super) struct Opening {
    pub convention: Option<Convention>,
    pub task_id: Option<String>,
    /// The behaviours for which that message is worth sending.
    pub promises: HashSet<String>,
    pub took: Duration,
}

impl Conversation<'_> {
    pub(super) async fn opening<'l>(&self, link: &'l Arc<Link>) -> &'l Prepared<Opening> {
        let open = async || {
            let mut conversation = self.apart(link);
            let mut outcome = conversation.open().await;
            // Some servers leave a body of an unknown media type unread, and then miss its fields.
            if outcome.is_err()
                && conversation.was_refused()
                && link.binding() == Binding::Rest
                && !link.needs_plain_json.swap(true, Ordering::Relaxed)
            {
                let mut second = self.apart(link);
                match second.open().await {
                    Ok(opening) => (conversation, outcome) = (second, Ok(opening)),
                    Err(_) => link.needs_plain_json.store(false, Ordering::Relaxed),
                }
            }
            conversation.prepared(outcome)
        };
        link.opening.get_or_init(open).await
    }

    fn was_refused(&self) -> bool {
        let refusal = self.transcript.latest().and_then(|(_, it)| it.refusal());
        refusal.is_some_and(|error| !error.is_barrier())
    }

    async fn open(&mut self) -> Result<Opening, Abort> {
        let session = self.session;
        let (mut probe, mut was_ordinary) = (self.apart(&self.link), false);
        let found = session
            .convention
            .get_or_try_init(async || probe.probe(&mut was_ordinary).await);
        let convention = match found.await {
            Err(_) if probe.was_refused() => Ok(None),
            found => found.copied(),
        };
        if was_ordinary || convention.is_err() {
            *self = probe;
        }
        let convention = convention?;
        let answer = match was_ordinary {
            true => self.answer(),
            false => {
                self.ask_for(&Prompt::default_for(session, convention))
                    .await?
            }
        };
        let promised = session
            .suite
            .behaviours()
            .iter()
            .filter(|it| it.is_promised_by(&answer));
        Ok(Opening {
            convention,
            task_id: task::id(&answer["task"]).map(str::to_owned),
            promises: promised.map(|it| it.name.clone()).collect(),
            took: self.transcript.judged().map(|(_, it)| it.duration()).sum(),
        })
    }

    /// Sends a message that any agent should take, and gives its settled answer.
    pub(super) async fn ask_for(&mut self, prompt: &Prompt) -> Result<Value, Abort> {
        let (link, params) = (self.link.clone(), json!({ "message": prompt.message() }));
        let unsent = link.call(Operation::SendMessage, params, Caller::Main)?;
        let index = self.send(&link, unsent).await?;
        let exchange = self.transcript.get(index);
        if let Some(error) = exchange.refusal().filter(|it| it.is_barrier()) {
            return Err(Trouble::barrier(&error).into());
        }
        if !exchange
            .result()
            .is_some_and(|it| it["task"].is_object() || it["message"].is_object())
        {
            let said = exchange.said();
            let message = format!("a valid message got neither a Task nor a Message, but {said}");
            let fix = "look in the agent's log; if it needs a particular message, \
                map one as the `default` behaviour in a2a-tck.toml";
            return Err(Trouble::new(message, fix).into());
        }
        self.let_settle().await?;
        Ok(self.answer())
    }

    /// Waits for the task of a blocking send that returned too early.
    pub(super) async fn let_settle(&mut self) -> Result<(), Abort> {
        let task = &self.answer()["task"];
        match task::id(task).filter(|_| Phase::of(task) == Phase::Active) {
            Some(id) => self.settle(id, Until::Settled).await.map(drop),
            None => Ok(()),
        }
    }

    /// What the message just sent has come to, as `{task}` or `{message}`.
    pub(super) fn answer(&self) -> Value {
        match self.transcript.latest() {
            Some((_, read)) if read.is(Operation::GetTask) => json!({ "task": read.result() }),
            send => send
                .and_then(|(_, it)| it.result())
                .cloned()
                .unwrap_or_default(),
        }
    }
}
