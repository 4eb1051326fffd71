//! Plays one scenario's steps on one interface.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio_util::sync::CancellationToken;

use super::{
    Session,
    card_steps::{play_on_card, step_without_a_link},
    conversation::Conversation,
    flight::Flight,
    request,
    watch::{Followed, Goal},
};
use crate::{
    http::receiver::Deliveries,
    report::ScenarioRecord,
    runner::{discover::Interface, plan::Case},
    suite::{
        Abort, Action, Call, Raw, Scenario, Step,
        template::{self, Variables},
    },
    traffic::End,
};

pub(super) struct Player<'s> {
    pub talk: Conversation<'s>,
    pub scenario: &'s Scenario,
    pub interface: usize,
    pub variables: Variables,
    /// Tasks that cannot finish by themselves, and so may not vanish.
    pub held_tasks: HashSet<String>,
    pub shared_tasks: HashSet<String>,
    /// `${unknown}`, if it could not be shaped like the agent's own ids.
    pub guessed_id: Option<String>,
    /// Each open stream, with the step that opened it.
    pub streams: HashMap<&'s str, (Flight, &'s Step)>,
    pub webhooks: Vec<(&'s str, watch::Receiver<Deliveries>)>,
    /// Keeps other scenarios back while this one races with a task.
    pub head_start: Option<OwnedSemaphorePermit>,
}

pub(crate) async fn play(
    session: &Session,
    case: &Case,
    head_start: Option<OwnedSemaphorePermit>,
    stop: &CancellationToken,
) -> ScenarioRecord {
    let aborted = |abort| ScenarioRecord {
        abort: Some(abort),
        ..ScenarioRecord::default()
    };
    let mut variables = Variables::default();
    variables.set(template::RUN, json!(uuid::Uuid::new_v4().to_string()));
    variables.set(template::CARD, session.agent.card.0.clone());
    let (interface, link) = match (
        &case.skip,
        case.interface.map(|index| (index, &session.links[index])),
    ) {
        (Some(skip), _) => return aborted(skip.clone()),
        (None, None) => return play_on_card(session, &case.scenario, variables).await,
        (None, Some((_, Err(trouble)))) => return aborted(trouble.clone().into()),
        (None, Some((index, Ok(link)))) => (index, link),
    };
    variables.set(template::INTERFACE, describe(&link.interface, session));
    let mut player = Player {
        talk: Conversation::new(session, link.clone()),
        scenario: &case.scenario,
        interface,
        variables,
        held_tasks: HashSet::new(),
        shared_tasks: HashSet::new(),
        guessed_id: None,
        streams: HashMap::new(),
        webhooks: Vec::new(),
        head_start,
    };
    let outcome = stop
        .run_until_cancelled(player.perform(case.is_first))
        .await;
    player
        .wind_up(
            outcome.unwrap_or_else(|| Err(Abort::interrupted())).err(),
            stop,
        )
        .await
}

fn describe(interface: &Interface, session: &Session) -> Value {
    let mut others = session
        .agent
        .interfaces
        .iter()
        .filter(|it| it.url == interface.url && it.tenant != interface.tenant);
    json!({
        "version": interface.version,
        "tenant": interface.tenant,
        "otherTenant": others.find_map(|it| it.tenant.as_ref()),
    })
}

/// The most general mapping that would give a behaviour, unless the user has one already.
fn mapping_to_suggest(name: &str, session: &Session) -> Option<String> {
    let behaviour = session.suite.behaviour(name);
    let is_unmapped = session.settings().mapping_for(behaviour).is_none();
    is_unmapped.then(|| behaviour.like.as_ref().unwrap_or(&behaviour.name).clone())
}

impl<'s> Player<'s> {
    async fn perform(&mut self, is_first: bool) -> Result<(), Abort> {
        let link = self.talk.link.clone();
        let greeting = self.talk.greet(&link).await;
        match &greeting.outcome {
            // What is wrong with the interface as a whole is reported once.
            Err(_) if is_first => return self.talk.adopt(greeting).await,
            outcome => outcome.clone()?,
        }
        if self.scenario.needs_unknown_id {
            self.make_unknown_id().await;
        }
        for step in &self.scenario.steps {
            self.step(step).await?;
        }
        Ok(())
    }

    async fn step(&mut self, step: &'s Step) -> Result<(), Abort> {
        match &step.action {
            Action::Given(call) => self.given(step, call).await,
            Action::Call(call) => self.call(step, call).await,
            Action::Open(call) => self.open(step, call).await,
            Action::Raw(raw) => self.raw(step, raw).await,
            Action::Together(steps) => self.together(steps).await,
            Action::Webhook => self.open_webhook(step).await,
            Action::Await(name, until) => self.wait(step, name, *until).await,
            Action::Close(name) => match self.streams.remove(name.as_str()) {
                Some((flight, opening)) => self
                    .end_stream(flight, Followed::Open, opening)
                    .await
                    .map(drop),
                None => Ok(()),
            },
            Action::Card | Action::Assume(..) | Action::Check => {
                let Conversation {
                    session,
                    transcript,
                    violations,
                    ..
                } = &mut self.talk;
                step_without_a_link(session, step, &mut self.variables, transcript, violations)
                    .await
            }
        }
    }

    async fn call(&mut self, step: &Step, call: &Call) -> Result<(), Abort> {
        let (link, unsent) = self.prepare(call, false).await?;
        // A stream that should have been refused has shown all it needs to with its first event.
        let wants_refusal = step
            .expectations
            .iter()
            .any(|it| !it.error.is_empty() && !it.or_result);
        let blocks = call.operation.sends_message() && !unsent.request.returns_immediately();
        if !wants_refusal && (blocks || call.operation.streams()) {
            self.head_start = None;
        }
        let goal = if wants_refusal {
            Goal::Events(1)
        } else {
            Goal::End
        };
        let index = self.talk.exchange(&link, unsent, goal).await?;
        self.conclude(step, index).await
    }

    async fn raw(&mut self, step: &Step, raw: &Raw) -> Result<(), Abort> {
        let link = self.talk.link.clone();
        let mut unsent = link.raw(raw, &self.variables)?;
        request::adjust(&mut unsent, &raw.sending, &self.variables)?;
        let sent = self.talk.exchange(&link, unsent, Goal::End).await;
        // Hanging up is the only way to refuse a body that is still arriving.
        let is_cut = || {
            self.talk
                .transcript
                .latest()
                .is_some_and(|(_, it)| matches!(it.end, End::Cut(_)))
        };
        if raw.padding > 0 && sent.is_err() && link.death().is_none() && is_cut() {
            return Ok(());
        }
        self.conclude(step, sent?).await
    }

    async fn together(&mut self, steps: &[Step]) -> Result<(), Abort> {
        let mut prepared = Vec::new();
        for step in steps {
            if let Action::Call(call) = &step.action {
                prepared.push(self.prepare(call, false).await?);
            }
        }
        let flights = prepared
            .into_iter()
            .map(|(link, unsent)| self.talk.launch(&link, unsent))
            .collect::<Result<Vec<_>, _>>()?;
        let mut indexes = Vec::new();
        for flight in flights {
            indexes.push(self.talk.finish(flight, Goal::End).await);
        }
        for (step, index) in steps.iter().zip(indexes) {
            self.conclude(step, index?).await?;
        }
        Ok(())
    }

    async fn wind_up(
        mut self,
        mut abort: Option<Abort>,
        stop: &CancellationToken,
    ) -> ScenarioRecord {
        self.head_start = None;
        let mut streams: Vec<_> = std::mem::take(&mut self.streams).into_iter().collect();
        streams.sort_by_key(|(name, _)| *name);
        for (_, (flight, opening)) in streams {
            let ended = self.end_stream(flight, Followed::Open, opening).await;
            abort = abort.or(ended.err());
        }
        let mut violations = stop
            .run_until_cancelled(self.talk.judge())
            .await
            .unwrap_or_default();
        let Conversation {
            session,
            transcript,
            violations: expected,
            ..
        } = self.talk;
        violations.extend(expected);
        if let Some(Abort::Skip { needs_mapping, .. }) = &mut abort {
            *needs_mapping = needs_mapping
                .as_deref()
                .and_then(|name| mapping_to_suggest(name, session));
        }
        session
            .cancel_open_tasks(|id| transcript.owns(id) && !self.shared_tasks.contains(id))
            .await;
        ScenarioRecord {
            transcript,
            violations,
            abort,
        }
    }
}
