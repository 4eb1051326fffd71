//! The first message on an interface: whether the agent takes messages, what it does with an
//! ordinary one, and whether it follows a test convention.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{
    conversation::{Conversation, Prepared},
    link::Link,
    polling::may_be_passing,
    prompt::Prompt,
    watch::Goal,
};
use crate::{
    Binding, Caller,
    exchange::Payload,
    halt::Halt,
    suite::{DEFAULT_BEHAVIOUR, Until},
    task::{self, Phase},
    trouble::Trouble,
};

/// What an agent of the id convention says when it completes a task.
const ID_CONVENTION_GREETING: &str = "Hello from TCK";

/// Where an instrumented agent looks for a behaviour's trigger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Convention {
    Text,
    Id,
}

#[derive(Debug, Clone)]
pub(super) struct Opening {
    pub convention: Option<Convention>,
    /// The settled answer to the default message, as `{task}` or `{message}`.
    pub reply: Value,
    /// How long that answer took.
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
        self.transcript
            .judged()
            .last()
            .is_some_and(|(_, it)| it.refusal().is_some_and(|error| !error.is_barrier()))
    }

    async fn open(&mut self) -> Result<Opening, Halt> {
        let mut probe = self.apart(&self.link);
        let mut ordinary_reply = None;
        let convention = match self
            .session
            .convention
            .get_or_try_init(async || probe.probe(&mut ordinary_reply).await)
            .await
        {
            Ok(convention) => *convention,
            Err(_) if probe.was_refused() => None,
            Err(halt) => return self.adopt(&probe.prepared(Err(halt))),
        };
        let reply = match ordinary_reply {
            Some(reply) => self.adopt(&probe.prepared(Ok(reply)))?,
            None => {
                self.send_and_settle(
                    json!({ "message": Prompt::default_for(self.session, convention).message() }),
                )
                .await?
            }
        };
        let took = self
            .transcript
            .judged()
            .map(|(_, it)| it.ended - it.started)
            .sum();
        Ok(Opening {
            convention,
            reply,
            took,
        })
    }

    /// One message tells an ordinary agent, and its answer serves as the default's. A second,
    /// whose text and id ask for different things, tells the two conventions apart.
    async fn probe(
        &mut self,
        ordinary_reply: &mut Option<Value>,
    ) -> Result<Option<Convention>, Halt> {
        let (suite, card) = (&self.session.suite, &self.session.agent.card);
        if self
            .session
            .settings()
            .mappings
            .contains_key(DEFAULT_BEHAVIOUR)
            || !super::prompt::takes_text(card)
        {
            return Ok(None);
        }
        let (pause, message, complete) = (
            suite.behaviour("input-required"),
            suite.behaviour("message"),
            suite.behaviour("completed"),
        );
        let prompt = Prompt::probe(pause, pause);
        let reply = match self
            .send_and_settle(json!({ "message": prompt.message() }))
            .await
        {
            // A send that hangs on a paused task is for a scenario to report.
            Err(halt) => self.paused_aside().ok_or(halt)?,
            Ok(reply) => reply,
        };
        if !pause.came_about(&reply) {
            *ordinary_reply = Some(reply);
            return Ok(None);
        }
        let reply = self
            .send_and_settle(json!({ "message": Prompt::probe(message, complete).message() }))
            .await?;
        let (convention, is_exact) = match &reply["task"]["status"]["message"]["parts"][0]["text"] {
            _ if message.came_about(&reply) => (Convention::Text, false),
            greeting if complete.came_about(&reply) => {
                (Convention::Id, greeting == ID_CONVENTION_GREETING)
            }
            _ => return Ok(None),
        };
        // A model may give those two answers by chance, but hardly this third one too.
        let reject = suite.behaviour("rejected");
        let third = json!({ "message": Prompt::probe(reject, reject).message() });
        Ok((is_exact
            || self
                .send_and_settle(third)
                .await
                .is_ok_and(|it| reject.came_about(&it))
            || self.gives_a_file().await)
            .then_some(convention))
    }

    /// A second way to confirm a convention, for an agent that has only part of it.
    async fn gives_a_file(&mut self) -> bool {
        let file = self.session.suite.behaviour("artifact-file");
        let reply = self
            .send_and_settle(json!({ "message": Prompt::probe(file, file).message() }))
            .await;
        reply.is_ok_and(|it| file.came_about(&it))
    }

    /// This conversation's task, if a look aside has shown it waiting for the client.
    fn paused_aside(&self) -> Option<Value> {
        let mut listed = self
            .transcript
            .entries()
            .filter_map(|(_, it, _)| it.result())
            .flat_map(|page| crate::json::items(&page["tasks"]));
        let is_ours = |it: &&Value| {
            task::id(it).is_some_and(|id| self.transcript.owns(id))
                && Phase::of(it) == Phase::Interrupted
        };
        listed.find(is_ours).map(|task| json!({ "task": task }))
    }

    async fn send_and_settle(&mut self, params: Value) -> Result<Value, Halt> {
        let link = self.link.clone();
        let mut index = self
            .exchange(
                &link,
                link.call(Operation::SendMessage, params, Caller::Main)?,
                Goal::End,
            )
            .await?;
        if may_be_passing(self.transcript.get(index)) {
            index = self.repeat(index).await?;
        }
        let said = match self
            .transcript
            .get(index)
            .reply
            .as_ref()
            .map(|it| it.payload.clone())
        {
            Some(Payload::Result(reply))
                if reply["task"].is_object() || reply["message"].is_object() =>
            {
                return self.settled(reply).await;
            }
            Some(Payload::Error(error)) if error.is_barrier() => {
                return Err(Trouble::barrier(&error).into());
            }
            Some(Payload::Error(error)) => error.to_string(),
            Some(Payload::Result(other)) => crate::json::quote(&other),
            Some(Payload::Unreadable(what)) => what,
            None => "nothing".to_owned(),
        };
        let fix = "look in the agent's log; if it needs a particular message, map one as the `default` behaviour in a2a-tck.toml";
        Err(Trouble::new(
            format!("a valid message got neither a Task nor a Message, but {said}"),
            fix,
        )
        .into())
    }

    /// A reply to a blocking send, once its task has really settled.
    pub(super) async fn settled(&mut self, reply: Value) -> Result<Value, Halt> {
        let Some(id) =
            task::id(&reply["task"]).filter(|_| Phase::of(&reply["task"]) == Phase::Active)
        else {
            return Ok(reply);
        };
        let index = self.settle(id, Until::Settled).await?;
        Ok(json!({ "task": self.transcript.get(index).result() }))
    }
}
