//! Runs one scenario on one interface. A step builds its request, sends it, names the result and
//! compares it with what is expected.

use std::{
    collections::{BTreeMap, HashSet},
    sync::atomic::Ordering::Relaxed,
};

use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{
    Session,
    attempt::{Attempt, Sharing},
    card_steps, causes,
    client::RecordingClient,
    head_start::{HeadStart, HeadStarts},
    plan::Case,
    prompt::{FirstAnswer, Prompt},
    reads::{self, PURGED},
    reply::ReplyCheck,
    request,
    setup::{Recorded, Setup},
    shared::{Member, Request, Sender},
    stall::{Followed, Goal, SOON},
    unknown_id,
    variants::Usual,
    view,
    webhooks::Webhooks,
};
use crate::{
    Caller,
    check::{self, Violation, Violations},
    http::PendingCall,
    protocol::{
        json,
        task::{self, Event},
    },
    report::ScenarioRecord,
    suite::{
        Abort, Action, Call, Facts, GIVEN_NAME, Pace, Raw, Scenario, SharedCall, Step, Until, Vary,
        compare,
        template::{self, Variables},
    },
    traffic::{End, Exchange, Purpose, Trouble},
};

const HUNG: &str = "a call hung, which is a finding";

/// What the cases that run together have in common.
#[derive(Clone, Copy)]
pub(super) struct Context<'s> {
    pub session: &'s Session,
    /// One for each interface that is dialled.
    pub setups: &'s [Setup],
    pub head_starts: &'s HeadStarts,
    /// Canceling it ends every case early.
    pub stop: &'s CancellationToken,
}

pub(super) struct ScenarioRunner<'s> {
    session: &'s Session,
    context: Context<'s>,
    setup: &'s Setup,
    scenario: &'s Scenario,
    client: RecordingClient<'s>,
    variables: Variables,
    /// Absent if the scenario shares no call.
    member: Option<Member<'s>>,
    sharing: Sharing,
    /// The ids of the new messages that carry other scenarios' fields too.
    shared_messages: HashSet<String>,
    /// Other scenarios may still need these, so they are not canceled.
    shared_tasks: HashSet<String>,
    /// `${unknown}`, if it could not be shaped like the agent's own ids.
    guessed_id: Option<String>,
    /// Each open stream, with the step that opened it.
    streams: BTreeMap<&'s str, (PendingCall, &'s Step)>,
    webhooks: Webhooks<'s>,
    /// Why the scenario cannot count as passed, though its steps go on.
    unexercised: Option<Abort>,
    /// Keeps other scenarios back while this one races with a task.
    head_start: Option<HeadStart>,
}

impl<'s> ScenarioRunner<'s> {
    pub(super) async fn run(
        context: Context<'s>,
        case: &'s Case,
        member: Option<Member<'s>>,
    ) -> Attempt {
        let Context {
            session,
            setups,
            stop,
            ..
        } = context;
        let only = |record| Attempt {
            record,
            ..Attempt::default()
        };
        let mut variables = Variables::default();
        variables.set(template::RUN, json!(template::made_up_id()));
        variables.set(
            template::CARD,
            session.agent.card_for(case.version).card.0.clone(),
        );
        let undialled = case
            .interface
            .and_then(|index| session.endpoints[index].clone().err());
        let interrupted = stop.is_cancelled().then(Abort::interrupted);
        if let Some(abort) = interrupted
            .or(case.skip.clone())
            .or(undialled.map(Abort::from))
        {
            return only(ScenarioRecord {
                abort: Some(abort),
                ..ScenarioRecord::default()
            });
        }
        let Some(setup) = setups
            .iter()
            .find(|setup| Some(setup.index) == case.interface)
        else {
            return only(card_steps::run(session, case, variables).await);
        };
        let mut runner = Self {
            session,
            context,
            setup,
            member,
            sharing: Sharing::None,
            shared_messages: HashSet::new(),
            scenario: &case.scenario,
            client: RecordingClient::new(session, &setup.endpoint),
            variables,
            shared_tasks: HashSet::new(),
            guessed_id: None,
            streams: BTreeMap::new(),
            webhooks: Webhooks::default(),
            unexercised: None,
            head_start: None,
        };
        let outcome = stop.run_until_cancelled(runner.steps(case.is_first)).await;
        let abort = outcome.unwrap_or_else(|| Err(Abort::interrupted())).err();
        runner.tear_down(abort).await
    }

    async fn steps(&mut self, is_first: bool) -> Result<(), Abort> {
        let preflight = self.setup.preflight(self.session).await;
        match &preflight.outcome {
            // What is wrong with the interface as a whole is reported once.
            Err(_) if is_first => return preflight.copy_to(&mut self.client),
            outcome => outcome.clone()?,
        }
        match self.setup.unserved() {
            Some(first) if is_first => return first.copy_to(&mut self.client).map(drop),
            Some(first) => return first.outcome.clone().map(drop),
            None => {}
        }
        let has_text_ids = self.setup.endpoint.needs_text_ids.load(Relaxed);
        let interface = view::of_interface(&self.session.agent, self.setup.index, has_text_ids);
        self.variables.set(template::INTERFACE, interface);
        if self.scenario.needs_unknown_id {
            self.make_unknown_id();
        }
        for step in &self.scenario.steps {
            match &step.action {
                Action::Given(call) => self.given(step, call).await?,
                Action::Call(call) => self.call(step, call).await?,
                Action::Open(call) => self.open(step, call).await?,
                Action::Raw(raw) => self.raw(step, raw).await?,
                Action::Together(steps) => self.together(steps).await?,
                Action::Webhook => {
                    let shared = self
                        .member
                        .as_ref()
                        .zip(step.share)
                        .and_then(|(member, call)| member.webhook((self.setup.index, call)));
                    self.webhooks
                        .open(step, shared, &self.client, &mut self.variables)
                        .await?
                }
                Action::Await(name, until) => self.wait(step, name, *until).await?,
                Action::Close(name) => {
                    if let Some((pending, opening)) = self.streams.remove(name.as_str()) {
                        self.end_stream(pending, Followed::Open, opening).await?;
                    }
                }
                Action::Card | Action::Assume(..) | Action::Check => {
                    let RecordingClient {
                        transcript,
                        violations,
                        ..
                    } = &mut self.client;
                    card_steps::step(
                        self.session,
                        self.session.agent.card_for(self.setup.endpoint.version),
                        step,
                        &mut self.variables,
                        transcript,
                        violations,
                    )
                    .await?;
                }
            }
        }
        Ok(())
    }

    fn make_unknown_id(&mut self) {
        let answers = std::iter::once(self.setup)
            .chain(self.context.setups)
            .filter_map(Setup::first_answer);
        let real = answers
            .map(|first| task::id(&first.reply["task"]))
            .next()
            .flatten();
        let id = real.and_then(unknown_id::shaped_like).unwrap_or_else(|| {
            let guess = real.map_or_else(template::made_up_id, unknown_id::beyond);
            self.guessed_id.insert(guess).clone()
        });
        self.session.tasks.lock().allow(&id);
        self.variables.set(template::UNKNOWN, Value::from(id));
    }

    /// The interface that a call goes to.
    async fn setup_for(&self, call: &Call) -> Result<&'s Setup, Abort> {
        let (agent, here) = (&self.session.agent, self.setup.index);
        let (index, what) = if call.in_other_version {
            (agent.other_version(here), "protocol version")
        } else if call.elsewhere {
            (agent.other_interface(here), "binding")
        } else {
            return Ok(self.setup);
        };
        let other = self
            .context
            .setups
            .iter()
            .find(|setup| Some(setup.index) == index);
        let other =
            other.ok_or_else(|| Abort::not_exercised(format!("no other {what} is under test")))?;
        if other.preflight(self.session).await.outcome.is_err() {
            let binding = other.endpoint.binding;
            return Err(Abort::not_exercised(format!(
                "the {binding} binding does not answer"
            )));
        }
        Ok(other)
    }

    /// The exchanges of an interface's first message count for this scenario only if it failed.
    async fn first_answer(&mut self, setup: &'s Setup) -> Result<FirstAnswer, Abort> {
        let first = setup.first_message(self.session).await;
        match &first.outcome {
            Ok(answer) => Ok(answer.clone()),
            Err(_) if setup.index == self.setup.index => first.copy_to(&mut self.client),
            Err(_) => {
                let binding = setup.endpoint.binding;
                Err(Abort::not_exercised(format!(
                    "the {binding} binding takes no message"
                )))
            }
        }
    }

    /// The request of a step, where it goes, and the prompt of a send.
    async fn prepare(
        &mut self,
        step: &Step,
        call: &Call,
    ) -> Result<(&'s Setup, Exchange, Option<Prompt>), Abort> {
        let setup = self.setup_for(call).await?;
        let (mut params, mut prompt, mut slower_than) = (json!({}), None, None);
        if let Some(name) = &call.behaviour {
            let behaviour = self.session.suite.behaviour(name);
            let first = self.first_answer(setup).await?;
            let prompt = prompt.insert(self.session.prompts().for_behaviour(behaviour, &first)?);
            let first_part = prompt.parts.first().cloned().unwrap_or_default();
            self.variables.set(template::PROMPT, first_part);
            params["message"] = prompt.message();
            let is_slow = behaviour.pace != Pace::Settled;
            if is_slow && matches!(step.action, Action::Given(_)) {
                params["configuration"] = json!({ "returnImmediately": true });
            }
            slower_than = (is_slow && prompt.is_promised).then_some(first.took);
        }
        json::merge(&mut params, self.variables.fill(&call.params)?);
        let mut unsent = request::of_call(&setup.endpoint, call, params, &self.variables)?;
        unsent.intent.get_or_insert_default().slower_than = slower_than;
        Ok((setup, unsent, prompt))
    }

    /// Sends a step's request, as part of a shared call if the step names one.
    async fn start(
        &mut self,
        step: &Step,
        setup: &Setup,
        unsent: Exchange,
        prompt: Option<&Prompt>,
    ) -> Result<PendingCall, Abort> {
        let (session, endpoint) = (self.session, &setup.endpoint);
        let behaviour = step.call().and_then(|call| call.behaviour.as_ref());
        let is_slow =
            behaviour.is_some_and(|name| session.suite.behaviour(name).pace != Pace::Settled);
        let races = is_slow && !matches!(step.action, Action::Call(_));
        if races || (step.share.is_some() && unsent.is_first_message()) {
            self.head_start = None;
        }
        let sender = Sender {
            session,
            endpoint,
            head_starts: self.context.head_starts,
        };
        let request = Request {
            unsent,
            prompt: prompt.map(Prompt::key),
            races,
        };
        let started = match self.member.as_ref().zip(step.share) {
            Some((member, shared)) => member.join((setup.index, shared), request, &sender).await?,
            None => sender.start(request.unsent, usize::from(races)).await?,
        };
        self.head_start = started.head_start.or(self.head_start.take());
        if started.is_shared {
            self.sharing = self.sharing.max(Sharing::Shared);
            let sent = &started.pending.sent;
            self.shared_messages.extend(
                sent.request
                    .message_id()
                    .filter(|_| sent.is_first_message())
                    .map(str::to_owned),
            );
        }
        Ok(started.pending)
    }

    async fn given(&mut self, step: &Step, call: &Call) -> Result<(), Abort> {
        let (session, name) = (self.session, step.name.as_deref().unwrap_or_default());
        let behaviour = session
            .suite
            .behaviour(call.behaviour.as_deref().unwrap_or_default());
        let (setup, mut unsent, prompt) = self.prepare(step, call).await?;
        let (endpoint, prompt) = (&setup.endpoint, prompt.expect("a `given` sends a message"));
        if call.params != json!({}) {
            unsent = unsent.with_purpose(Purpose::SetUpWithOptions);
        }
        if behaviour.pace == Pace::Settled {
            self.head_start = None;
        }
        let waits = !unsent.request.returns_immediately() && unsent.caller() == Caller::Main;
        let named = step.share.filter(|_| self.member.is_some());
        let only_reads = session.settings().share_tasks && self.scenario.shares(step, behaviour);
        let is_first = named.map_or(only_reads && name == GIVEN_NAME, |it| {
            it == SharedCall::First
        });
        if is_first && call.params == json!({}) && prompt.key() == session.prompts().default().key()
        {
            setup
                .first_message(session)
                .await
                .copy_to(&mut self.client)?;
        } else if only_reads && named.is_none_or(|it| it == SharedCall::First) {
            let key = json!([prompt.key(), name, self.variables.fill(&call.params)?]);
            let make = async || {
                let mut client = RecordingClient::new(session, endpoint);
                let outcome = match client.exchange(endpoint, unsent, Goal::End).await {
                    Ok(index) => set_up(&mut client, index, step, waits).await,
                    Err(abort) => Err(abort),
                };
                Recorded::new(client, outcome)
            };
            let shared = setup.shared_task(key.to_string());
            let recorded = shared.get_or_init(make).await;
            // A message that failed is not kept, since it may do better another time.
            if recorded.outcome.is_err() {
                setup.forget_task(&key.to_string());
            }
            recorded.copy_to(&mut self.client)?;
        } else {
            let pending = self.start(step, setup, unsent, Some(&prompt)).await?;
            let index = self.client.finish(pending, Goal::End).await?;
            self.check_shared_message(step, index)?;
            set_up(&mut self.client, index, step, waits).await?;
        }
        let reply = self.client.answer();
        if let Some(id) = task::id(&reply["task"]) {
            if only_reads || is_first {
                self.shared_tasks.insert(id.to_owned());
            }
            if session.prompts().holds_task(&prompt, behaviour) {
                session.tasks.lock().hold(id);
            }
        }
        behaviour.check_situation(&reply)?;
        let answer = Event::of(&reply).map(Event::body).cloned();
        self.variables.set(name, answer.unwrap_or_default());
        Ok(())
    }

    async fn call(&mut self, step: &Step, call: &Call) -> Result<(), Abort> {
        let (setup, unsent, prompt) = self.prepare(step, call).await?;
        // A stream that should have been refused has shown all it needs to with its first event.
        let goal = if step.expects_refusal() {
            Goal::Events(1)
        } else {
            Goal::End
        };
        let blocks = call.operation.sends_message() && !unsent.request.returns_immediately();
        if goal == Goal::End && (blocks || call.operation.streams()) {
            self.head_start = None;
        }
        if let Some(vary) = call.vary {
            let usual = Usual {
                endpoint: &setup.endpoint,
                card: &self.session.agent.card_for(setup.endpoint.version).card,
                operation: call.operation,
                unsent: &unsent,
            };
            return self.call_variants(step, setup, &usual, vary, goal).await;
        }
        let mut requests = Vec::new();
        if step.expects_refusal() {
            requests = setup.endpoint.with_other_credentials(&unsent);
        }
        for unsent in std::iter::once(unsent).chain(requests) {
            let pending = self.start(step, setup, unsent, prompt.as_ref()).await?;
            self.finish(step, pending, goal).await?;
        }
        Ok(())
    }

    /// Follows a step's call to its goal, and compares the reply.
    async fn finish(&mut self, step: &Step, pending: PendingCall, goal: Goal) -> Result<(), Abort> {
        let abort = match self.client.finish(pending, goal).await {
            Ok(index) => return self.check_reply(step, index).await,
            Err(abort) => abort,
        };
        // No rule about tasks can report a call that hangs on a task which does not exist.
        match self.client.transcript.latest() {
            Some((index, call))
                if step.expects_refusal()
                    && call.end == End::Abandoned
                    && self.variables.get(template::UNKNOWN).as_str() == call.task_id()
                    && call.task_id().is_some() =>
            {
                compare::silence(step, &mut self.client.violations.on(index));
                Err(Abort::not_exercised(HUNG))
            }
            _ => Err(abort),
        }
    }

    /// A valid variant is blamed only if the usual request meets the step's expectations.
    async fn call_variants(
        &mut self,
        step: &Step,
        setup: &Setup,
        usual: &Usual<'_>,
        vary: Vary,
        goal: Goal,
    ) -> Result<(), Abort> {
        let variants = usual.variants(vary)?;
        let is_own = |violation: &Violation| step.cites(&violation.rule);
        if vary.is_valid() && !variants.is_empty() {
            let (mismatches, outcome) = self.try_out(step, setup, usual.unsent.again(), goal).await;
            outcome?;
            if mismatches.as_slice().iter().any(is_own) {
                let name = usual.unsent.name();
                let reason = format!("the usual form of {name} is not answered as expected either");
                self.unexercised.get_or_insert(Abort::not_exercised(reason));
                return Ok(());
            }
        }
        for variant in variants {
            let (mismatches, outcome) = self.try_out(step, setup, variant.unsent, goal).await;
            for mut violation in mismatches.as_slice().iter().cloned() {
                if is_own(&violation) {
                    violation.expected += &format!(" for a request with {}", variant.difference);
                }
                self.client.violations.push(violation);
            }
            outcome?;
        }
        Ok(())
    }

    /// Makes a call, and gives its mismatches to the caller in place of recording them.
    async fn try_out(
        &mut self,
        step: &Step,
        setup: &Setup,
        unsent: Exchange,
        goal: Goal,
    ) -> (Violations, Result<(), Abort>) {
        let earlier = self.client.violations.as_slice().len();
        let outcome = match self.session.start(&setup.endpoint, unsent) {
            Ok(pending) => self.finish(step, pending, goal).await,
            Err(abort) => Err(abort),
        };
        (self.client.violations.split_off(earlier), outcome)
    }

    async fn raw(&mut self, step: &Step, raw: &Raw) -> Result<(), Abort> {
        let endpoint = &self.setup.endpoint;
        let unsent = request::of_raw(endpoint, raw, &self.variables)?;
        let sent = self.client.exchange(endpoint, unsent, Goal::End).await;
        // Hanging up is the only way to refuse a body that is still arriving.
        let last = self.client.transcript.latest();
        let is_cut = last.is_some_and(|(_, last)| matches!(last.end, End::Cut(_)));
        if raw.padding > 0 && sent.is_err() && is_cut && !endpoint.is_down() {
            return Ok(());
        }
        self.check_reply(step, sent?).await
    }

    async fn together(&mut self, steps: &[Step]) -> Result<(), Abort> {
        let mut requests = Vec::new();
        for step in steps {
            if let Some(call) = step.call() {
                requests.push(self.prepare(step, call).await?);
            }
        }
        let start =
            |(setup, unsent, _): (&Setup, _, _)| self.session.start(&setup.endpoint, unsent);
        let calls: Vec<_> = requests.into_iter().map(start).collect::<Result<_, _>>()?;
        let mut indexes = Vec::new();
        for pending in calls {
            indexes.push(self.client.finish(pending, Goal::End).await);
        }
        for (step, index) in steps.iter().zip(indexes) {
            self.check_reply(step, index?).await?;
        }
        Ok(())
    }

    async fn open(&mut self, step: &'s Step, call: &Call) -> Result<(), Abort> {
        let (setup, unsent, prompt) = self.prepare(step, call).await?;
        let name = step.name.as_deref().unwrap_or_default();
        let is_quick = setup.first_answer().is_some_and(|first| first.took < SOON);
        if !call.operation.streams()
            && is_quick
            && prompt.as_ref().is_some_and(|it| !it.is_promised)
        {
            return Err(Abort::needs_mapping(
                "working",
                "a send returns before its task can be listed".to_owned(),
            ));
        }
        let mut pending = self.start(step, setup, unsent, prompt.as_ref()).await?;
        if !call.operation.streams() {
            return self.open_blocking_send(step, name, pending).await;
        }
        let followed = self.client.follow(&mut pending, Goal::Events(1)).await;
        let progress = pending.progress.borrow().clone();
        let (Some(first), Followed::Open) = (&progress.first, &followed) else {
            return self.end_stream(pending, followed, step).await.map(drop);
        };
        self.variables.set(
            name,
            view::of_first_event(first, progress.first_id.as_deref()),
        );
        self.streams.insert(name, (pending, step));
        match call
            .behaviour
            .as_ref()
            .map(|name| self.session.suite.behaviour(name))
        {
            Some(behaviour) if behaviour.pace != Pace::Settled => behaviour.check_situation(first),
            _ => Ok(()),
        }
    }

    /// Leaves a blocking send open, if its task is listed soon and before the send returns.
    async fn open_blocking_send(
        &mut self,
        step: &'s Step,
        name: &'s str,
        mut pending: PendingCall,
    ) -> Result<(), Abort> {
        self.head_start = None;
        for pause in [SOON, 2 * SOON] {
            if let Ok(Err(_ended)) = timeout(pause, pending.progress.changed()).await {
                break;
            }
            if let Some(task) = self.client.find_task(&pending).await {
                self.variables.set(name, json!({ "task": task }));
                self.streams.insert(name, (pending, step));
                return Ok(());
            }
        }
        let index = self.client.finish(pending, Goal::End).await?;
        self.check_reply(step, index).await?;
        Err(Abort::not_exercised(
            "the send returned before its task was listed",
        ))
    }

    /// The expectations of an `open` step are compared once its stream has ended.
    async fn end_stream(
        &mut self,
        pending: PendingCall,
        followed: Followed,
        opening: &Step,
    ) -> Result<usize, Abort> {
        let index = self.client.close(pending, followed).await?;
        self.check_reply(opening, index).await?;
        Ok(index)
    }

    async fn wait(&mut self, step: &'s Step, name: &'s str, until: Until) -> Result<(), Abort> {
        self.head_start = None;
        if self.webhooks.has(name) {
            self.webhooks
                .wait(name, until, &mut self.client, &mut self.variables)
                .await?;
            return self.check_variable(step, name);
        }
        if let Some((mut pending, opening)) = self.streams.remove(name) {
            let goal = if until == Until::Update {
                Goal::Events(2)
            } else {
                Goal::End
            };
            let followed = self.client.follow(&mut pending, goal).await;
            if matches!(followed, Followed::Open) {
                self.streams.insert(name, (pending, opening));
                return Ok(());
            }
            let index = self.end_stream(pending, followed, opening).await?;
            return self.check_reply(step, index).await;
        }
        let known = self.variables.get(name);
        let is_ended_stream = known.get("events").is_some();
        if is_ended_stream {
            return self.check_variable(step, name);
        }
        let id = task::id(known)
            .or(task::id(&known["task"]))
            .map(str::to_owned);
        let id = id.ok_or_else(|| Abort::not_exercised("there is no task to wait for"))?;
        let is_wrapped = known.get("task").is_some();
        let index = reads::poll_until(&mut self.client, &id, until).await?;
        let mut answer = self.client.answer();
        self.variables.set(
            name,
            if is_wrapped {
                answer
            } else {
                answer["task"].take()
            },
        );
        self.check_reply(step, index).await
    }

    fn check_variable(&mut self, step: &Step, name: &str) -> Result<(), Abort> {
        let facts = Facts::of_value(self.variables.get(name), &self.variables);
        let last = self.client.transcript.len().saturating_sub(1);
        Ok(compare::result(
            &step.expectations,
            &facts,
            &mut self.client.violations.on(last),
        )?)
    }

    async fn check_reply(&mut self, step: &Step, index: usize) -> Result<(), Abort> {
        self.check_shared_message(step, index)?;
        let mut check = ReplyCheck {
            step,
            client: &mut self.client,
            variables: &mut self.variables,
            guessed_id: self.guessed_id.as_deref(),
            head_start: &mut self.head_start,
            unexercised: &mut self.unexercised,
        };
        check.run(index).await
    }

    /// The refusal of a shared message says nothing of one scenario's part in it.
    fn check_shared_message(&mut self, step: &Step, index: usize) -> Result<(), Abort> {
        let exchange = self.client.transcript.get(index);
        let is_shared = exchange
            .request
            .message_id()
            .is_some_and(|id| self.shared_messages.contains(id));
        let Some(error) = exchange.refusal().filter(|_| is_shared) else {
            return Ok(());
        };
        if let Some(call) = step.share {
            self.sharing = Sharing::Refused {
                call,
                is_optional: step.allows_refusal(),
            };
        }
        Err(Abort::not_exercised(compare::refused(exchange, &error)))
    }

    /// Ends the open streams, applies the invariants, and cancels the tasks that are left open.
    async fn tear_down(mut self, mut abort: Option<Abort>) -> Attempt {
        let (session, stop) = (self.session, self.context.stop);
        (self.head_start, self.member) = (None, None);
        let has_lost_race = self.scenario.pace(&session.suite) != Pace::Settled
            && matches!(&abort, Some(Abort::Skip { needs_mapping, is_assumption, .. }) if *is_assumption || needs_mapping.as_deref() == Some("working"));
        // A stream shows whether a task that seems purged had really ended.
        let is_purged = matches!(&abort, Some(Abort::Skip { reason, .. }) if reason == PURGED);
        let goal = if is_purged {
            Goal::End
        } else {
            Goal::Events(0)
        };
        let finish = async {
            for (mut pending, opening) in std::mem::take(&mut self.streams).into_values() {
                let followed = self.client.follow(&mut pending, goal).await;
                let ended = self.end_stream(pending, followed, opening).await;
                abort = abort.take().or(ended.err());
            }
            reads::check_invariants(&mut self.client).await
        };
        let mut violations = stop.run_until_cancelled(finish).await.unwrap_or_else(|| {
            abort.get_or_insert_with(Abort::interrupted);
            // With no time to read again, only the violations that need no second read count.
            let mut certain = self.client.check();
            certain.drop_excused(check::RetryReason::Lag);
            certain.drop_excused(check::RetryReason::Purge);
            certain
        });
        let (mut mismatches, transcript) = (self.client.violations, self.client.transcript);
        if causes::drop_malformed(&mut mismatches, &violations, &transcript) {
            abort.get_or_insert(Abort::not_exercised("a reply breaks the schema"));
        }
        violations.extend(mismatches);
        if let Some(Abort::Error(trouble)) = &abort
            && causes::is_reported_hang(trouble, &violations, &transcript, &session.suite)
        {
            abort = Some(Abort::not_exercised(HUNG));
        }
        abort = abort.or(self.unexercised);
        if let Some(Abort::Skip { needs_mapping, .. }) = &mut abort {
            let prompts = self.session.prompts();
            *needs_mapping = needs_mapping
                .as_deref()
                .and_then(|name| prompts.mapping_to_suggest(name));
        }
        let mut sharing = self.sharing;
        if sharing == Sharing::None {
            let is_own = |id: &str| transcript.owns(id) && !self.shared_tasks.contains(id);
            session.cancel_open_tasks(is_own).await;
        } else if has_lost_race && violations.as_slice().is_empty() {
            sharing = sharing.max(Sharing::LostRace);
        } else if session.tasks.lock().was_disturbed(&transcript) {
            sharing = sharing.max(Sharing::Disturbed);
        }
        let record = ScenarioRecord {
            transcript,
            violations,
            abort,
        };
        Attempt {
            record,
            sharing,
            ..Attempt::default()
        }
    }
}

/// Waits for the task of a `given` step's message. If the message is refused, only the situation is lost.
async fn set_up(
    client: &mut RecordingClient<'_>,
    index: usize,
    step: &Step,
    waits: bool,
) -> Result<(), Abort> {
    let exchange = client.transcript.get(index).clone();
    let Some(error) = exchange.refusal() else {
        return match exchange.result() {
            Some(_) if waits => reads::let_settle(client).await,
            Some(_) => Ok(()),
            None => Err(Abort::not_exercised(
                "the reply to the message could not be read",
            )),
        };
    };
    if error.is_barrier() && !compare::is_among(&step.skip_on, exchange.binding, &error) {
        return Err(Trouble::barrier(&error).into());
    }
    Err(Abort::not_exercised(format!(
        "the agent refused the message with {error}"
    )))
}
