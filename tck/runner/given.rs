//! Preparing a step's request, and bringing the agent into a situation.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    conversation::Conversation, link::Link, opening::Opening, player::Player,
    polling::is_transient_error, prompt::Prompt, request, unknown_id,
};
use crate::{
    Caller,
    protocol::{
        json,
        task::{self, Event},
    },
    suite::{Abort, Behaviour, Call, GIVEN_NAME, Pace, Step, compare, template},
    traffic::{Exchange, Trouble},
};

impl Player<'_> {
    async fn link_for(&mut self, call: &Call) -> Result<Arc<Link>, Abort> {
        if !call.elsewhere {
            return Ok(self.talk.link.clone());
        }
        let session = self.talk.session;
        let other = session
            .agent
            .other_interface(self.interface)
            .and_then(|index| session.links[index].clone().ok());
        let link = other.ok_or_else(|| Abort::not_exercised("no other binding is under test"))?;
        match self.talk.greet(&link).await.outcome {
            Ok(()) => Ok(link),
            Err(_) => Err(Abort::not_exercised(format!(
                "the {} binding does not answer",
                link.binding()
            ))),
        }
    }

    /// An interface's opening. Its exchanges count for this scenario only if it failed.
    async fn opening(&mut self, link: &Arc<Link>) -> Result<Opening, Abort> {
        let opening = self.talk.opening(link).await;
        match &opening.outcome {
            Ok(opening) => Ok(opening.clone()),
            Err(_) if !Arc::ptr_eq(link, &self.talk.link) => Err(Abort::not_exercised(format!(
                "the {} binding takes no message",
                link.binding()
            ))),
            Err(_) => self.talk.adopt(opening).await,
        }
    }

    pub(super) async fn make_unknown_id(&mut self) {
        let link = self.talk.link.clone();
        let opening = self.talk.opening(&link).await.outcome.as_ref().ok();
        let real = opening.and_then(|it| it.task_id.as_deref());
        let id = real.and_then(unknown_id::shaped_like).unwrap_or_else(|| {
            self.guessed_id
                .insert(real.map_or_else(unknown_id::guess, unknown_id::beyond))
                .clone()
        });
        self.variables.set(template::UNKNOWN, Value::from(id));
    }

    /// The request of a step, and the link to send it on.
    pub(super) async fn prepare(
        &mut self,
        call: &Call,
        is_given: bool,
    ) -> Result<(Arc<Link>, Exchange), Abort> {
        let link = self.link_for(call).await?;
        let mut params = json!({});
        let mut slower_than = None;
        if let Some(name) = &call.behaviour {
            let behaviour = self.talk.session.suite.behaviour(name);
            let opening = self.opening(&link).await?;
            let prompt = Prompt::for_behaviour(behaviour, self.talk.session, &opening)?;
            self.variables.set(
                template::PROMPT,
                prompt.parts.first().cloned().unwrap_or_default(),
            );
            params["message"] = prompt.message();
            if is_given && behaviour.pace != Pace::Settled {
                params["configuration"] = json!({ "returnImmediately": true });
            }
            // The opening shows how long the road and a quick task take.
            slower_than =
                (prompt.is_promised && behaviour.pace != Pace::Settled).then_some(opening.took);
        }
        json::merge(&mut params, self.variables.fill(&call.params)?);
        call.omit.iter().for_each(|path| omit(&mut params, path));
        let mut unsent = link.call(call.operation, params, call.sending.caller)?;
        request::adjust(&mut unsent, &call.sending, &self.variables)?;
        unsent.intent.get_or_insert_default().slower_than = slower_than;
        Ok((link, unsent))
    }

    pub(super) async fn given(&mut self, step: &Step, call: &Call) -> Result<(), Abort> {
        let session = self.talk.session;
        let behaviour = session
            .suite
            .behaviour(call.behaviour.as_deref().unwrap_or_default());
        let (link, unsent) = self.prepare(call, true).await?;
        let opening = self.opening(&link).await?;
        let prompt = Prompt::for_behaviour(behaviour, session, &opening)?;
        let name = step.name.as_deref().unwrap_or_default();
        if behaviour.pace == Pace::Settled {
            self.head_start = None;
        }
        let is_shared = session.settings().share_tasks && self.scenario.shares(step, behaviour);
        if !is_shared {
            self.talk.bring_about(&link, unsent, step).await?;
        } else if name == GIVEN_NAME
            && call.params == json!({})
            && prompt.key() == Prompt::default_for(session, opening.convention).key()
        {
            let opening = self.talk.opening(&link).await;
            self.talk.adopt(opening).await?;
        } else {
            let key = json!([prompt.key(), name, self.variables.fill(&call.params)?]).to_string();
            let cell = link.shared.lock().entry(key).or_default().clone();
            let make = async || {
                let mut conversation = self.talk.apart(&link);
                let outcome = conversation.bring_about(&link, unsent, step).await;
                conversation.prepared(outcome)
            };
            let prepared = cell.get_or_init(make).await;
            self.talk.adopt(prepared).await?;
        }
        let reply = self.talk.answer();
        if let Some(id) = task::id(&reply["task"]) {
            if is_shared {
                self.shared_tasks.insert(id.to_owned());
            }
            if prompt.holds_task(behaviour, &opening)
                || task::state(&reply["task"]) == "TASK_STATE_INPUT_REQUIRED"
            {
                self.held_tasks.insert(id.to_owned());
            }
        }
        check_situation(behaviour, &reply)?;
        self.variables.set(
            name,
            Event::of(&reply)
                .map(Event::body)
                .cloned()
                .unwrap_or_default(),
        );
        Ok(())
    }
}

impl Conversation<'_> {
    /// Sends a `given` step's message. A refusal is no finding here, since only the situation is
    /// lost, but a crash on the step's own parameters is.
    async fn bring_about(
        &mut self,
        link: &Arc<Link>,
        unsent: Exchange,
        step: &Step,
    ) -> Result<(), Abort> {
        let blocks = !unsent.request.returns_immediately() && unsent.caller() == Caller::Main;
        let index = self.send(link, unsent).await?;
        let exchange = self.transcript.get(index).clone();
        match (exchange.result(), exchange.refusal()) {
            (Some(_), _) if blocks => self.let_settle().await,
            (Some(_), _) => Ok(()),
            (_, Some(error))
                if error.is_barrier()
                    && !compare::is_among(&step.skip_on, exchange.binding, &error) =>
            {
                Err(Trouble::barrier(&error).into())
            }
            (_, Some(error)) => {
                if is_transient_error(&exchange)
                    && step.call().is_some_and(|it| it.params != json!({}))
                {
                    self.violations.on(index).add(
                        "send.valid-options",
                        "a task, a message or a refusal",
                        error.to_string(),
                    );
                }
                Err(Abort::not_exercised(format!(
                    "the agent refused the message with {error}"
                )))
            }
            (None, None) => Err(Abort::not_exercised(
                "the reply to the message could not be read",
            )),
        }
    }
}

/// Removes the field at a dotted path.
fn omit(params: &mut Value, path: &str) {
    let (parents, name) = path.rsplit_once('.').unwrap_or(("", path));
    let pointer: String = parents
        .split_terminator('.')
        .map(|it| format!("/{it}"))
        .collect();
    if let Some(Value::Object(members)) = params.pointer_mut(&pointer) {
        members.remove(name);
    }
}

/// Skips the scenario unless a reply, as `{task}` or `{message}`, is the behaviour's situation.
pub(super) fn check_situation(behaviour: &Behaviour, reply: &Value) -> Result<(), Abort> {
    if behaviour.came_about(reply) {
        return Ok(());
    }
    let got = Event::of(reply).map_or_else(|| "something else".to_owned(), Event::summary);
    Err(Abort::needs_mapping(
        &behaviour.name,
        format!("the message gave {got}, not {}", behaviour.description),
    ))
}
