//! Work that is done once for many scenarios: each interface's preflight, its first message, and
//! the tasks that scenarios share.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use a2a_tck_schemas::Operation;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::{
    Session,
    client::{RecordingClient, is_transient_error},
    preflight,
    prompt::{Convention, FirstAnswer, Prompt},
    reads,
    stall::Goal,
    wait::{USUAL_LAG, Wait},
};
use crate::{
    Binding, Caller, Version,
    check::{self, Violation, Violations},
    http::Endpoint,
    protocol::{
        json::items,
        task::{self, FAILED, Phase},
    },
    suite::{Abort, DEFAULT_BEHAVIOUR},
    traffic::{Purpose, Transcript, Trouble},
};

/// What an agent of the id convention says when it completes a task.
const ID_CONVENTION_GREETING: &str = "Hello from TCK";

/// The shared work of one interface.
pub(super) struct Setup {
    /// The interface's index among the agent's.
    pub index: usize,
    pub endpoint: Arc<Endpoint>,
    preflight: OnceCell<Recorded<()>>,
    first_message: OnceCell<Recorded<FirstAnswer>>,
    /// By what was asked for.
    tasks: Mutex<HashMap<String, Arc<OnceCell<Recorded<()>>>>>,
}

/// The outcome of shared work, and the exchanges that it took.
pub(super) struct Recorded<T> {
    pub outcome: Result<T, Abort>,
    transcript: Transcript,
    violations: Violations,
}

impl<T: Clone> Recorded<T> {
    pub(super) fn new(client: RecordingClient, outcome: Result<T, Abort>) -> Self {
        Self {
            outcome,
            transcript: client.transcript,
            violations: client.violations,
        }
    }

    /// Adds the work to a client's transcript, as if the client had done it.
    pub(super) fn copy_to(&self, client: &mut RecordingClient) -> Result<T, Abort> {
        let copy = |(index, _, role)| {
            client
                .transcript
                .add(self.transcript.get(index).clone(), role)
        };
        let places: Vec<_> = self.transcript.entries().map(copy).collect();
        for violation in self.violations.as_slice() {
            let exchange = places[violation.exchange];
            client.violations.push(Violation {
                exchange,
                ..violation.clone()
            });
        }
        self.outcome.clone()
    }
}

impl Setup {
    pub(super) fn new(index: usize, endpoint: Arc<Endpoint>) -> Self {
        Self {
            index,
            endpoint,
            preflight: OnceCell::new(),
            first_message: OnceCell::new(),
            tasks: Mutex::default(),
        }
    }

    pub(super) async fn preflight(&self, session: &Session) -> &Recorded<()> {
        let run = async || {
            let mut client = RecordingClient::new(session, &self.endpoint);
            let outcome = preflight::run(&mut client, &session.agent.interfaces[self.index]).await;
            Recorded::new(client, outcome)
        };
        self.preflight.get_or_init(run).await
    }

    /// Shows whether the agent takes messages, and what it does with an ordinary one.
    pub(super) async fn first_message(&self, session: &Session) -> &Recorded<FirstAnswer> {
        let endpoint = &self.endpoint;
        let run = async || {
            let first = send_first_message(session, endpoint).await;
            let adaptation = match (endpoint.binding, endpoint.version) {
                // Some servers leave a body of an unknown media type unread, and miss its fields.
                (Binding::Rest, _) => Some(&endpoint.needs_plain_json),
                (_, Version::V0_3) => Some(&endpoint.refuses_to_block),
                _ => None,
            };
            if let Some(adaptation) = adaptation
                && first.outcome.is_err()
                && was_refused(&first.transcript)
                && !adaptation.swap(true, Relaxed)
            {
                let second = send_first_message(session, endpoint).await;
                if second.outcome.is_ok() {
                    return second;
                }
                adaptation.store(false, Relaxed);
            }
            // A card's input modes are often a framework's default, and the agent takes only text.
            let has_worked = |answer: &Recorded<FirstAnswer>| {
                answer
                    .outcome
                    .as_ref()
                    .is_ok_and(|it| task::state(&it.reply["task"]) != FAILED)
            };
            if !has_worked(&first)
                && session.prompts().follows_input_modes()
                && !session.sends_text.swap(true, Relaxed)
            {
                let second = send_first_message(session, endpoint).await;
                if has_worked(&second) {
                    return second;
                }
                session.sends_text.store(false, Relaxed);
            }
            first
        };
        self.first_message.get_or_init(run).await
    }

    /// Sends the plain message again. If that fails too, no other message is to blame.
    pub(super) async fn control_message(&self, session: &Session) -> Result<(), Abort> {
        let mut client = RecordingClient::new(session, &self.endpoint);
        let answer = ask(&mut client, &session.prompts().default()).await?;
        let has_worked = self
            .first_answer()
            .is_some_and(|first| task::state(&first.reply["task"]) != FAILED);
        if has_worked && task::state(&answer["task"]) == FAILED {
            return Err(Abort::not_exercised(
                "the agent's tasks fail now and then, whatever the message",
            ));
        }
        Ok(())
    }

    /// The first message, if it showed that the interface serves neither reads nor plain sends.
    pub(super) fn unserved(&self) -> Option<&Recorded<FirstAnswer>> {
        let first = self.first_message.get()?;
        let (_, send) = first.transcript.latest()?;
        (send.purpose() == Purpose::PlainAfterBareRefusal && check::is_bare_refusal(send))
            .then_some(first)
    }

    /// The answer to the first message, if that was sent and taken.
    pub(super) fn first_answer(&self) -> Option<&FirstAnswer> {
        self.first_message.get()?.outcome.as_ref().ok()
    }

    pub(super) fn forget_task(&self, key: &str) {
        self.tasks.lock().remove(key);
    }

    /// The place of a task that scenarios share.
    pub(super) fn shared_task(&self, key: String) -> Arc<OnceCell<Recorded<()>>> {
        self.tasks.lock().entry(key).or_default().clone()
    }

    /// Frees the replies of the shared tasks. A scenario that needs one makes it anew.
    pub(super) fn forget_shared_tasks(&self) {
        self.tasks.lock().clear();
    }
}

fn was_refused(transcript: &Transcript) -> bool {
    let refusal = transcript.latest().and_then(|(_, last)| last.refusal());
    refusal.is_some_and(|error| !error.is_barrier())
}

async fn send_first_message(session: &Session, endpoint: &Arc<Endpoint>) -> Recorded<FirstAnswer> {
    let (mut client, mut was_ordinary) = (RecordingClient::new(session, endpoint), false);
    let find = async || find_convention(&mut client, &mut was_ordinary).await;
    let answer = match session.convention.get_or_try_init(find).await {
        Ok(_) if was_ordinary => Ok(client.answer()),
        Err(abort) if !was_refused(&client.transcript) => Err(abort),
        _ => {
            client = RecordingClient::new(session, endpoint);
            ask(&mut client, &session.prompts().default()).await
        }
    };
    let took = client
        .transcript
        .judged()
        .map(|(_, call)| call.duration())
        .sum();
    Recorded::new(
        client,
        answer.map(|reply| FirstAnswer {
            reply: reply.into(),
            took,
        }),
    )
}

/// Sends a message that any agent should take, and gives its settled answer.
async fn ask(client: &mut RecordingClient<'_>, prompt: &Prompt) -> Result<Value, Abort> {
    let (endpoint, params) = (
        client.endpoint.clone(),
        json!({ "message": prompt.message() }),
    );
    let mut unsent = endpoint.call(Operation::SendMessage, params, Caller::Main)?;
    if endpoint
        .control
        .get()
        .is_some_and(|control| check::is_bare_refusal(control))
    {
        unsent = unsent.with_purpose(Purpose::PlainAfterBareRefusal);
    }
    let side_by_side = client.session.first_messages.read().await;
    let mut index = client.exchange(&endpoint, unsent, Goal::End).await?;
    drop(side_by_side);
    let mut wait = Wait::for_store(USUAL_LAG);
    while is_transient_error(client.transcript.get(index)) && wait.pause().await {
        let _alone = client.session.first_messages.write().await;
        index = client.repeat(index).await?;
    }
    let exchange = client.transcript.get(index);
    if let Some(error) = exchange.refusal().filter(|error| error.is_barrier()) {
        return Err(Trouble::barrier(&error).into());
    }
    client.check_served(exchange)?;
    let is_answer = |reply: &Value| reply["task"].is_object() || reply["message"].is_object();
    if !exchange.result().is_some_and(is_answer) {
        let said = exchange.said();
        let message = format!("a valid message got neither a Task nor a Message, but {said}");
        let fix = "look in the agent's log; if it needs a particular message, \
            map one as the `default` behaviour in a2a-tck.toml";
        return Err(Trouble::new(message, fix).into());
    }
    reads::let_settle(client).await?;
    Ok(client.answer())
}

/// One message tells an ordinary agent, whose answer then serves as the default's. A second,
/// whose text and id ask for different things, tells the two conventions apart.
async fn find_convention(
    client: &mut RecordingClient<'_>,
    was_ordinary: &mut bool,
) -> Result<Option<Convention>, Abort> {
    let session = client.session;
    let is_mapped = session.settings().mappings.contains_key(DEFAULT_BEHAVIOUR);
    if is_mapped || session.settings().budget.is_some() || !session.prompts().takes_text() {
        return Ok(None);
    }
    let [pause, message, complete, reject, file] = [
        "input-required",
        "message",
        "completed",
        "rejected",
        "artifact-file",
    ]
    .map(|name| session.suite.behaviour(name));
    let answer = match ask(client, &Prompt::probe(pause, pause)).await {
        // A send that hangs on a paused task is for a scenario to report.
        Err(abort) => listed_as_paused(&client.transcript)
            .filter(|it| pause.came_about(it))
            .ok_or(abort)?,
        Ok(answer) => answer,
    };
    if !pause.came_about(&answer) {
        *was_ordinary = true;
        return Ok(None);
    }
    let answer = ask(client, &Prompt::probe(message, complete)).await?;
    let convention = if message.came_about(&answer) {
        Convention::Text
    } else if !complete.came_about(&answer) {
        return Ok(None);
    } else if answer["task"]["status"]["message"]["parts"][0]["text"] == ID_CONVENTION_GREETING {
        return Ok(Some(Convention::Id));
    } else {
        Convention::Id
    };
    // A model may give those two answers by chance, but hardly a third one too. An agent may
    // have only part of a convention, so there are two to try.
    for behaviour in [reject, file] {
        let answer = ask(client, &Prompt::probe(behaviour, behaviour)).await;
        if answer.is_ok_and(|answer| behaviour.came_about(&answer)) {
            return Ok(Some(convention));
        }
    }
    Ok(None)
}

/// The transcript's own task, if a list has shown it waiting for the client.
fn listed_as_paused(transcript: &Transcript) -> Option<Value> {
    let pages = transcript
        .entries()
        .filter_map(|(_, call, _)| call.result());
    let is_own_and_paused = |listed: &&Value| {
        task::id(listed).is_some_and(|id| transcript.owns(id))
            && Phase::of(listed) == Phase::Interrupted
    };
    let found = pages
        .flat_map(|page| items(&page["tasks"]))
        .find(is_own_and_paused);
    found.map(|task| json!({ "task": task }))
}
