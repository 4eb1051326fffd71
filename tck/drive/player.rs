//! Plays one scenario's steps on one interface.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio_util::sync::CancellationToken;

use super::{
    Halt, Session,
    conversation::Conversation,
    flight::Flight,
    receiver::{Deliveries, Receiver},
    request,
    watch::{Followed, Goal},
};
use crate::{
    Binding,
    discover::{Interface, host},
    exchange::{End, Subject},
    judge::{self, Breaches, expectation, webhook},
    net::Meter,
    plan::Case,
    report::Trouble,
    suite::{Action, Call, Pace, Raw, Scenario, Step, Until, template, template::Variables},
    task,
    transcript::{Role, Transcript},
};

/// How long a webhook on loopback may take once its task is seen to have settled.
const WEBHOOK_WAIT: Duration = Duration::from_secs(2);

/// What came of a scenario.
#[derive(Debug, Default)]
pub(crate) struct Played {
    pub transcript: Transcript,
    pub breaches: Breaches,
    pub halt: Option<Halt>,
}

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
    streams: HashMap<&'s str, (Flight, &'s Step)>,
    webhooks: Vec<(&'s str, watch::Receiver<Deliveries>)>,
    /// Keeps other scenarios back while this one races with a task.
    pub head_start: Option<OwnedSemaphorePermit>,
}

pub(crate) async fn play(
    session: &Session,
    case: &Case,
    head_start: Option<OwnedSemaphorePermit>,
    stop: &CancellationToken,
) -> Played {
    let halted = |halt| Played {
        halt: Some(halt),
        ..Played::default()
    };
    let mut variables = Variables::default();
    variables.set(template::RUN, uuid::Uuid::new_v4().to_string().into());
    variables.set(template::CARD, session.agent.card.0.clone());
    let (interface, link) = match (
        &case.skip,
        case.interface.map(|index| (index, &session.links[index])),
    ) {
        (Some(skip), _) => return halted(skip.clone()),
        (None, None) => return play_on_card(session, &case.scenario, variables).await,
        (None, Some((_, Err(trouble)))) => return halted(trouble.clone().into()),
        (None, Some((index, Ok(link)))) => (index, link),
    };
    variables.set(template::INTERFACE, describe(&link.interface, session));
    let mut player = Player {
        talk: Conversation::new(
            session,
            link.clone(),
            Meter::sharing(session.network.room_for_large.clone()),
        ),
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
            outcome.unwrap_or_else(|| Err(Halt::interrupted())).err(),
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
    json!({ "version": interface.version, "tenant": interface.tenant, "otherTenant": others.find_map(|it| it.tenant.as_ref()) })
}

impl<'s> Player<'s> {
    async fn perform(&mut self, is_first: bool) -> Result<(), Halt> {
        let link = self.talk.link.clone();
        let greeting = self.talk.greet(&link).await;
        match &greeting.outcome {
            // What is wrong with the interface as a whole is reported once.
            Err(_) if is_first => return self.talk.adopt(greeting),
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

    async fn step(&mut self, step: &'s Step) -> Result<(), Halt> {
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
                    breaches,
                    ..
                } = &mut self.talk;
                step_without_a_link(session, step, &mut self.variables, transcript, breaches).await
            }
        }
    }

    async fn call(&mut self, step: &Step, call: &Call) -> Result<(), Halt> {
        let (link, unsent) = self.prepare(call, false).await?;
        // A stream that should have been refused has shown all it needs to with its first event.
        let wants_refusal = step
            .expectations
            .iter()
            .any(|it| !it.error.is_empty() && !it.or_result);
        if call.operation.sends_message() && !unsent.request.returns_immediately() {
            self.head_start = None;
        }
        let index = self
            .talk
            .exchange(
                &link,
                unsent,
                if wants_refusal {
                    Goal::Events(1)
                } else {
                    Goal::End
                },
            )
            .await?;
        self.conclude(step, index).await
    }

    async fn raw(&mut self, step: &Step, raw: &Raw) -> Result<(), Halt> {
        let link = self.talk.link.clone();
        let mut unsent = link.raw(raw, &self.variables)?;
        request::adjust(&mut unsent.request, &raw.sending, &self.variables)?;
        let sent = self.talk.exchange(&link, unsent, Goal::End).await;
        // Hanging up is the only way to refuse a body that is still arriving.
        let is_cut = || {
            self.talk
                .transcript
                .judged()
                .last()
                .is_some_and(|(_, it)| matches!(it.end, End::Cut(_)))
        };
        if raw.padding > 0 && sent.is_err() && link.death().is_none() && is_cut() {
            return Ok(());
        }
        self.conclude(step, sent?).await
    }

    async fn together(&mut self, steps: &[Step]) -> Result<(), Halt> {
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

    async fn open(&mut self, step: &'s Step, call: &Call) -> Result<(), Halt> {
        let (link, unsent) = self.prepare(call, false).await?;
        let mut flight = self.talk.launch(&link, unsent)?;
        let followed = self.talk.follow(&mut flight, Goal::Events(1)).await;
        let progress = flight.progress.borrow().clone();
        let (Some(first), Some(name), Followed::Open) = (&progress.first, &step.name, &followed)
        else {
            let index = self.end_stream(flight, followed, step).await?;
            return match self.talk.transcript.get(index) {
                held if held.end == End::Dropped && held.frames.is_empty() => {
                    Err(Halt::not_exercised("the stream held back its first event"))
                }
                _ => Ok(()),
            };
        };
        self.variables.set(name, json!({ "task": first["task"], "message": first["message"], "events": [first], "eventIds": [progress.first_id] }));
        self.streams.insert(name, (flight, step));
        match call
            .behaviour
            .as_ref()
            .map(|name| self.talk.session.suite.behaviour(name))
        {
            Some(behaviour) if behaviour.pace != Pace::Settled => {
                super::given::check_situation(behaviour, first)
            }
            _ => Ok(()),
        }
    }

    /// The expectations of an `open` step are judged once its stream has ended.
    async fn end_stream(
        &mut self,
        flight: Flight,
        followed: Followed,
        opening: &Step,
    ) -> Result<usize, Halt> {
        let index = self.talk.close(flight, followed).await?;
        self.conclude(opening, index).await?;
        Ok(index)
    }

    async fn wait(&mut self, step: &'s Step, name: &'s str, until: Until) -> Result<(), Halt> {
        self.head_start = None;
        if let Some(place) = self.webhooks.iter().position(|(it, _)| *it == name) {
            return self.wait_for_webhook(step, place).await;
        }
        if let Some((mut flight, opening)) = self.streams.remove(name) {
            let goal = if until == Until::Update {
                Goal::Events(2)
            } else {
                Goal::End
            };
            let followed = self.talk.follow(&mut flight, goal).await;
            if matches!(followed, Followed::Open) {
                self.streams.insert(name, (flight, opening));
                return Ok(());
            }
            let index = self.end_stream(flight, followed, opening).await?;
            return self.conclude(step, index).await;
        }
        let known = self.variables.get(name);
        if known.get("events").is_some() {
            // The stream has ended already.
            return self.check_variable(step, name);
        }
        let id = task::id(known)
            .or(task::id(&known["task"]))
            .ok_or_else(|| template::Missing(format!("{name}.id")))?
            .to_owned();
        let is_wrapped = known.get("task").is_some();
        let index = self.talk.settle(&id, until).await?;
        let task = self
            .talk
            .transcript
            .get(index)
            .result()
            .cloned()
            .unwrap_or_default();
        self.variables.set(
            name,
            if is_wrapped {
                json!({ "task": task })
            } else {
                task
            },
        );
        self.conclude(step, index).await
    }

    fn check_variable(&mut self, step: &Step, name: &str) -> Result<(), Halt> {
        let subject = expectation::Subject {
            result: Some(self.variables.get(name)),
            exchange: None,
            variables: &self.variables,
        };
        let last = self.talk.transcript.len().saturating_sub(1);
        Ok(expectation::judge_result(
            &step.expectations,
            &subject,
            &mut self.talk.breaches.on(last),
        )?)
    }

    async fn open_webhook(&mut self, step: &'s Step) -> Result<(), Halt> {
        let session = self.talk.session;
        if session.settings().webhook_url.is_none() && !host::is_local(&self.talk.link.url) {
            return Err(Halt::not_exercised(
                "a remote agent gets no webhook unless --webhook-url names one",
            ));
        }
        let receiver = session
            .receiver
            .get_or_init(|| Receiver::start(session.network.clone()))
            .await;
        let (url, deliveries) = receiver
            .as_ref()
            .map_err(Trouble::clone)?
            .open(self.talk.link.binding());
        let name = step.name.as_deref().unwrap_or_default();
        self.variables
            .set(name, json!({ "url": url.as_str(), "deliveries": [] }));
        self.webhooks.push((name, deliveries));
        Ok(())
    }

    async fn wait_for_webhook(&mut self, step: &Step, place: usize) -> Result<(), Halt> {
        let settings = self.talk.session.settings();
        let is_named = settings.webhook_url.is_some();
        let (name, deliveries) = &mut self.webhooks[place];
        let name = *name;
        let last_word = deliveries.wait_for(|all| all.iter().any(|it| webhook::is_last_word(it)));
        let _ = tokio::time::timeout(
            if is_named {
                settings.timeout
            } else {
                WEBHOOK_WAIT
            },
            last_word,
        )
        .await;
        let arrived = deliveries.borrow().clone();
        let url = self.variables.get(name)["url"].as_str().unwrap_or_default();
        if let Some((index, ..)) = webhook::registration(&self.talk.transcript, url) {
            let arrived: Vec<_> = arrived.iter().map(|it| &**it).collect();
            webhook::judge_arrival(&arrived, is_named, &mut self.talk.breaches.on(index));
        }
        self.collect_deliveries();
        if arrived.is_empty() {
            return Err(Halt::not_exercised("the webhook was never called"));
        }
        self.check_variable(step, name)
    }

    fn collect_deliveries(&mut self) {
        for (name, deliveries) in &self.webhooks {
            let deliveries = deliveries.borrow();
            let bodies: Vec<&Value> = deliveries.iter().map(|it| &it.request.params).collect();
            self.variables.set(
                name,
                json!({ "url": self.variables.get(name)["url"], "deliveries": bodies }),
            );
            for delivery in deliveries.iter() {
                self.talk.transcript.add(Arc::clone(delivery), Role::Judged);
            }
        }
    }

    async fn wind_up(mut self, mut halt: Option<Halt>, stop: &CancellationToken) -> Played {
        self.head_start = None;
        let mut streams: Vec<_> = std::mem::take(&mut self.streams).into_iter().collect();
        streams.sort_by_key(|(name, _)| *name);
        for (_, (flight, opening)) in streams {
            let ended = self.end_stream(flight, Followed::Open, opening).await;
            halt = halt.or(ended.err());
        }
        let mut breaches = stop
            .run_until_cancelled(self.talk.judge())
            .await
            .unwrap_or_default();
        let Conversation {
            session,
            transcript,
            breaches: expected,
            ..
        } = self.talk;
        breaches.extend(expected);
        session
            .cancel_open_tasks(|id| transcript.owns(id) && !self.shared_tasks.contains(id))
            .await;
        Played {
            transcript,
            breaches,
            halt,
        }
    }
}

async fn play_on_card(session: &Session, scenario: &Scenario, mut variables: Variables) -> Played {
    let mut played = Played::default();
    for step in &scenario.steps {
        if let Err(halt) = step_without_a_link(
            session,
            step,
            &mut variables,
            &mut played.transcript,
            &mut played.breaches,
        )
        .await
        {
            played.halt = Some(halt);
            break;
        }
    }
    played
}

/// The steps that concern only the card and the variables.
async fn step_without_a_link(
    session: &Session,
    step: &Step,
    variables: &mut Variables,
    transcript: &mut Transcript,
    breaches: &mut Breaches,
) -> Result<(), Halt> {
    let card_exchange = &session.agent.card_exchange;
    let index = match &step.action {
        Action::Assume(assertions, reason) => {
            let subject = expectation::Subject {
                result: Some(&variables.to_value()),
                exchange: None,
                variables,
            };
            for assertion in assertions {
                if expectation::mismatch(assertion, &subject)?.is_some() {
                    return Err(Halt::not_exercised(reason));
                }
            }
            return Ok(());
        }
        Action::Card => {
            let index = transcript.add(card_exchange.clone(), Role::Judged);
            judge::judge_card(
                &session.agent,
                session.card_keys.as_ref(),
                session.settings(),
                &mut breaches.on(index),
            );
            index
        }
        Action::Raw(raw) => {
            let body = raw
                .body
                .as_ref()
                .map(|body| variables.fill(body))
                .transpose()?;
            let mut request = request::raw_request(
                Binding::Card,
                &card_exchange.request.url,
                raw,
                body,
                variables,
            )?;
            request::adjust(&mut request, &raw.sending, variables)?;
            let exchange = session
                .network
                .send_once(Subject::Raw, request)
                .await
                .map_err(|error| Trouble::new(error.to_string(), "correct the settings"))?;
            let trouble = exchange.trouble();
            let index = transcript.add(Arc::new(exchange), Role::Judged);
            trouble.map_or(Ok(index), Err)?
        }
        _ => {
            let last = transcript.judged().last().map(|(index, _)| index);
            let index = last.unwrap_or_else(|| transcript.add(card_exchange.clone(), Role::Aside));
            let subject = expectation::Subject {
                result: Some(&variables.to_value()),
                exchange: None,
                variables,
            };
            return Ok(expectation::judge_result(
                &step.expectations,
                &subject,
                &mut breaches.on(index),
            )?);
        }
    };
    let exchange = transcript.get(index);
    super::conclusion::compare(
        step,
        exchange,
        exchange.result(),
        variables,
        &mut breaches.on(index),
    )?;
    if let Some(name) = &step.name {
        variables.set(
            name,
            json!({ "body": exchange.result(), "etag": exchange.header("etag") }),
        );
    }
    Ok(())
}
