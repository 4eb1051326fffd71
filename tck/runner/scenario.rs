//! Runs one scenario on one interface. A step builds its request, sends it, names the result and
//! compares it with what is expected.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};
use tokio::{sync::OwnedSemaphorePermit, time::timeout};
use tokio_util::sync::CancellationToken;

use super::{
    Session, card_steps,
    client::{RecordingClient, is_transient_error},
    plan::Case,
    prompt::{FirstAnswer, Prompt},
    reads::{self, Liveness, PURGED},
    request,
    setup::{Recorded, Setup},
    stall::{Followed, Goal, SOON},
    unknown_id, view,
    wait::{USUAL_LAG, Wait},
    webhooks::Webhooks,
};
use crate::{
    Caller,
    check::{self, Violations},
    http::{Endpoint, PendingCall},
    protocol::{
        json::{self, items},
        task::{self, Event, Phase, field},
    },
    report::{ScenarioRecord, secrets::MASK},
    suite::{
        Abort, Action, Call, Facts, GIVEN_NAME, Pace, Raw, Scenario, Step, Until, compare,
        template::{self, Variables},
    },
    traffic::{End, ErrorClass, Exchange, Purpose, Trouble},
};

/// A list that one scenario made never needs more.
const MOST_PAGES: usize = 50;

pub(super) struct ScenarioRunner<'s> {
    session: &'s Session,
    /// One for each interface that is dialled.
    setups: &'s [Setup],
    setup: &'s Setup,
    scenario: &'s Scenario,
    client: RecordingClient<'s>,
    variables: Variables,
    shared_tasks: HashSet<String>,
    /// `${unknown}`, if it could not be shaped like the agent's own ids.
    guessed_id: Option<String>,
    /// Each open stream, with the step that opened it.
    streams: BTreeMap<&'s str, (PendingCall, &'s Step)>,
    webhooks: Webhooks<'s>,
    /// Why the scenario cannot count as passed, though its steps go on.
    unexercised: Option<Abort>,
    /// Keeps other scenarios back while this one races with a task.
    head_start: Option<OwnedSemaphorePermit>,
}

impl<'s> ScenarioRunner<'s> {
    pub(super) async fn run(
        session: &'s Session,
        setups: &'s [Setup],
        case: &'s Case,
        head_start: Option<OwnedSemaphorePermit>,
        stop: &CancellationToken,
    ) -> ScenarioRecord {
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
            return ScenarioRecord {
                abort: Some(abort),
                ..ScenarioRecord::default()
            };
        }
        let Some(setup) = setups
            .iter()
            .find(|setup| Some(setup.index) == case.interface)
        else {
            return card_steps::run(session, case, variables).await;
        };
        variables.set(
            template::INTERFACE,
            view::of_interface(&session.agent, setup.index),
        );
        let mut runner = Self {
            session,
            setups,
            setup,
            scenario: &case.scenario,
            client: RecordingClient::new(session, &setup.endpoint),
            variables,
            shared_tasks: HashSet::new(),
            guessed_id: None,
            streams: BTreeMap::new(),
            webhooks: Webhooks::default(),
            unexercised: None,
            head_start,
        };
        let outcome = stop.run_until_cancelled(runner.steps(case.is_first)).await;
        let abort = outcome.unwrap_or_else(|| Err(Abort::interrupted())).err();
        runner.tear_down(abort, stop).await
    }

    async fn steps(&mut self, is_first: bool) -> Result<(), Abort> {
        let preflight = self.setup.preflight(self.session).await;
        match &preflight.outcome {
            // What is wrong with the interface as a whole is reported once.
            Err(_) if is_first => return preflight.copy_to(&mut self.client),
            outcome => outcome.clone()?,
        }
        if self.scenario.needs_unknown_id {
            self.make_unknown_id().await;
        }
        for step in &self.scenario.steps {
            match &step.action {
                Action::Given(call) => self.given(step, call).await?,
                Action::Call(call) => self.call(step, call).await?,
                Action::Open(call) => self.open(step, call).await?,
                Action::Raw(raw) => self.raw(step, raw).await?,
                Action::Together(steps) => self.together(steps).await?,
                Action::Webhook => {
                    self.webhooks
                        .open(step, &self.client, &mut self.variables)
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

    async fn make_unknown_id(&mut self) {
        let first = self
            .setup
            .first_message(self.session)
            .await
            .outcome
            .as_ref();
        let real = first.ok().and_then(|first| task::id(&first.reply["task"]));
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
        let other = self.setups.iter().find(|setup| Some(setup.index) == index);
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

    async fn given(&mut self, step: &Step, call: &Call) -> Result<(), Abort> {
        let (session, name) = (self.session, step.name.as_deref().unwrap_or_default());
        let behaviour = session
            .suite
            .behaviour(call.behaviour.as_deref().unwrap_or_default());
        let (setup, unsent, prompt) = self.prepare(step, call).await?;
        let (endpoint, prompt) = (&setup.endpoint, prompt.expect("a `given` sends a message"));
        if behaviour.pace == Pace::Settled {
            self.head_start = None;
        }
        let is_shared = session.settings().share_tasks && self.scenario.shares(step, behaviour);
        let is_plain = name == GIVEN_NAME && call.params == json!({});
        if !is_shared {
            set_up(&mut self.client, endpoint, unsent, step).await?;
        } else if is_plain && prompt.key() == session.prompts().default().key() {
            setup
                .first_message(session)
                .await
                .copy_to(&mut self.client)?;
        } else {
            let key = json!([prompt.key(), name, self.variables.fill(&call.params)?]);
            let make = async || {
                let mut client = RecordingClient::new(session, endpoint);
                let outcome = set_up(&mut client, endpoint, unsent, step).await;
                Recorded::new(client, outcome)
            };
            setup
                .shared_task(key.to_string())
                .get_or_init(make)
                .await
                .copy_to(&mut self.client)?;
        }
        let reply = self.client.answer();
        if let Some(id) = task::id(&reply["task"]) {
            if is_shared {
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
        let (setup, unsent, _) = self.prepare(step, call).await?;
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
        let mut requests = Vec::new();
        if step.expects_refusal() {
            requests = setup.endpoint.with_other_credentials(&unsent);
        }
        for unsent in std::iter::once(unsent).chain(requests) {
            let index = self.client.exchange(&setup.endpoint, unsent, goal).await?;
            self.check_reply(step, index).await?;
        }
        Ok(())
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
        let (setup, unsent, _) = self.prepare(step, call).await?;
        let name = step.name.as_deref().unwrap_or_default();
        let mut pending = self.session.start(&setup.endpoint, unsent)?;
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

    /// Names a reply and compares it with the step's expectations. A mismatch counts only if the
    /// step's preconditions still hold, and if reading again does not mend it.
    async fn check_reply(&mut self, step: &Step, mut index: usize) -> Result<(), Abort> {
        check_first_event(self.client.transcript.get(index))?;
        let (mut wait, mut unexplained) = (Wait::for_store(USUAL_LAG), Vec::new());
        loop {
            let exchange = self.client.transcript.get(index).clone();
            let (later_pages, result) = self.read_result(step, &exchange).await?;
            let mut mismatches = Violations::default();
            compare::reply(
                step,
                &exchange,
                result.as_deref(),
                &self.variables,
                &mut mismatches.on(index),
            )?;
            let seen: Vec<_> = mismatches
                .as_slice()
                .iter()
                .map(|it| it.actual.clone())
                .collect();
            if seen.is_empty() {
                let exercised = self.check_exercised(step, &exchange).await;
                self.unexercised = self.unexercised.take().or(exercised.err());
                return Ok(());
            }
            // The same mismatch as before is not explained by what has changed since.
            if seen != unexplained {
                self.check_preconditions(step, &exchange).await?;
                unexplained = seen;
            }
            if wait.is_over() || !(self.may_lag(&exchange) || is_transient_error(&exchange)) {
                self.client.violations.extend(mismatches);
                return check_progress(step, &exchange);
            }
            self.head_start = None;
            wait.pause().await;
            later_pages
                .into_iter()
                .for_each(|page| self.client.transcript.supersede(page));
            index = self.client.repeat(index).await?;
        }
    }

    /// Names the step's result, and gives it with the indexes of any further pages that it took.
    async fn read_result(
        &mut self,
        step: &Step,
        first: &Exchange,
    ) -> Result<(Vec<usize>, Option<Arc<Value>>), Abort> {
        // A large reply is not copied for nothing.
        let result = step
            .reads_result()
            .then(|| view::of(first, &self.client.transcript));
        let (pages, result) = match result.flatten() {
            Some(page) if step.call().is_some_and(|call| call.all_pages) => {
                let (indexes, pages) = self.read_pages(step, first, page).await?;
                (indexes, Some(Arc::new(view::of_pages(pages))))
            }
            result => (Vec::new(), result.map(Arc::new)),
        };
        self.variables
            .set(template::REQUEST, first.request.params.clone());
        if let Some(name) = &step.name {
            let error = || view::of_refusal(first).map(Arc::new);
            self.variables
                .set(name, result.clone().or_else(error).unwrap_or_default());
        }
        // What is expected of a behaviour's answer counts only if the agent did behave so.
        if let (
            Action::Call(Call {
                behaviour: Some(name),
                ..
            }),
            Some(result),
        ) = (&step.action, &result)
        {
            let behaviour = self.session.suite.behaviour(name);
            if behaviour.pace == Pace::Settled || !behaviour.is_promised_by(result) {
                behaviour.check_situation(result)?;
            }
        }
        Ok((pages, result))
    }

    /// Follows a list to its last page. Gives the indexes of the later exchanges, and every page.
    async fn read_pages(
        &mut self,
        step: &Step,
        first: &Exchange,
        page: Value,
    ) -> Result<(Vec<usize>, Vec<Value>), Abort> {
        let (mut indexes, mut pages, mut tokens) = (Vec::new(), vec![page], HashSet::new());
        while let Some(operation) = first.operation()
            && let Some(token) = pages.last().and_then(|page| field(page, "nextPageToken"))
            && tokens.insert(token.to_owned())
        {
            if pages.len() == MOST_PAGES {
                return Err(too_many_pages(first, &pages));
            }
            let (endpoint, mut params) = (&self.setup.endpoint, first.request.params.clone());
            params["pageToken"] = token.into();
            let unsent = endpoint.call(operation, params, first.caller())?;
            let index = self.client.exchange(endpoint, unsent, Goal::End).await?;
            indexes.push(index);
            let next = self.client.transcript.get(index).clone();
            let Some(page) = view::of(&next, &self.client.transcript) else {
                self.check_preconditions(step, &next).await?;
                compare::reply(
                    step,
                    &next,
                    None,
                    &self.variables,
                    &mut self.client.violations.on(index),
                )?;
                return Err(Abort::not_exercised("a later page could not be read"));
            };
            pages.push(page);
        }
        Ok((indexes, pages))
    }

    /// Whether a store that lags could have given this reply.
    fn may_lag(&self, exchange: &Exchange) -> bool {
        let transcript = &self.client.transcript;
        let reads_own = match exchange.task_id() {
            Some(id) => transcript.owns(id),
            None => exchange.is(Operation::ListTasks) && transcript.own_tasks().next().is_some(),
        };
        let is_read = exchange.operation().is_some_and(Operation::is_read);
        is_read && reads_own && !exchange.is_invalid() && exchange.caller() == Caller::Main
    }

    /// A reply that meets the expectations may still show nothing.
    async fn check_exercised(&mut self, step: &Step, exchange: &Exchange) -> Result<(), Abort> {
        let is_plain = !exchange.is_invalid() && exchange.caller() == Caller::Main;
        let is_looked_at = !step.expectations.is_empty() || step.name.is_some();
        if let (Some(error), true, false) = (exchange.refusal(), is_plain, is_looked_at) {
            return Err(Abort::not_exercised(compare::refused(exchange, &error)));
        }
        // A task that has just finished may give the same answer to a message as a working one.
        if exchange.operation().is_some_and(Operation::sends_message) {
            self.check_live(step, exchange, true).await?;
        }
        Ok(())
    }

    /// Skips the scenario if the task under `while` had settled. Says whether it is still live.
    async fn check_live(
        &mut self,
        step: &Step,
        exchange: &Exchange,
        only_if_working: bool,
    ) -> Result<bool, Abort> {
        let Some(known) = step
            .while_live
            .as_ref()
            .map(|name| self.variables.get(name))
        else {
            return Ok(false);
        };
        let known = known.get("task").unwrap_or(known);
        let (id, was) = (
            task::id(known).unwrap_or_default().to_owned(),
            Phase::of(known),
        );
        if only_if_working && was != Phase::Active {
            return Ok(true);
        }
        match reads::liveness(&mut self.client, &id, was, exchange).await {
            Liveness::Settled => Err(Abort::needs_mapping(
                "working",
                "the task settled before the check could be made".to_owned(),
            )),
            liveness => Ok(liveness == Liveness::Live),
        }
    }

    /// Skips the scenario if what a step took for granted no longer holds.
    async fn check_preconditions(&mut self, step: &Step, exchange: &Exchange) -> Result<(), Abort> {
        let about = exchange.task_id();
        let is_malformed = exchange
            .refusal()
            .is_some_and(|error| error.class == ErrorClass::InvalidParams);
        if is_malformed && about.is_some() && about == self.guessed_id.as_deref() {
            return Err(Abort::not_exercised(
                "the agent takes the kit's made-up task id for a malformed one",
            ));
        }
        if self.check_live(step, exchange, false).await? {
            return Ok(());
        }
        // A purge explains a task that is not found, and nothing else.
        let is_list = exchange.is(Operation::ListTasks);
        let may_be_purged = check::error::is_task_not_found(exchange)
            || (exchange.refusal().is_none()
                && exchange.operation().is_some_and(Operation::is_read));
        let unknown = self.variables.get(template::UNKNOWN);
        let own = self.client.transcript.own_tasks();
        let needed = own.filter(|id| unknown != id && (is_list || about == Some(id)));
        let needed = needed.map(str::to_owned).collect();
        if may_be_purged && reads::is_any_purged(&mut self.client, needed).await {
            return Err(Abort::not_exercised(PURGED));
        }
        Ok(())
    }

    /// Ends the open streams, applies the invariants, and cancels the tasks that are left open.
    async fn tear_down(
        mut self,
        mut abort: Option<Abort>,
        stop: &CancellationToken,
    ) -> ScenarioRecord {
        self.head_start = None;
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
        violations.extend(self.client.violations);
        abort = abort.or(self.unexercised);
        if let Some(Abort::Skip { needs_mapping, .. }) = &mut abort {
            let prompts = self.session.prompts();
            *needs_mapping = needs_mapping
                .as_deref()
                .and_then(|name| prompts.mapping_to_suggest(name));
        }
        let transcript = self.client.transcript;
        let is_own = |id: &str| transcript.owns(id) && !self.shared_tasks.contains(id);
        self.session.cancel_open_tasks(is_own).await;
        ScenarioRecord {
            transcript,
            violations,
            abort,
        }
    }
}

/// Sends a `given` step's message. If it is refused, only the situation is lost.
async fn set_up(
    client: &mut RecordingClient<'_>,
    endpoint: &Arc<Endpoint>,
    mut unsent: Exchange,
    step: &Step,
) -> Result<(), Abort> {
    if step.call().is_some_and(|call| call.params != json!({})) {
        unsent = unsent.with_purpose(Purpose::SetUpWithOptions);
    }
    let blocks = !unsent.request.returns_immediately() && unsent.caller() == Caller::Main;
    let index = client.send(endpoint, unsent).await?;
    let exchange = client.transcript.get(index).clone();
    let Some(error) = exchange.refusal() else {
        return match exchange.result() {
            Some(_) if blocks => reads::let_settle(client).await,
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

fn check_first_event(exchange: &Exchange) -> Result<(), Abort> {
    if exchange.end == End::Dropped && exchange.frames.is_empty() {
        return Err(Abort::not_exercised("the stream held back its first event"));
    }
    let is_readable = || {
        exchange
            .events()
            .next()
            .is_some_and(|first| first.result().is_some())
    };
    if exchange.is_stream() && exchange.refusal().is_none() && !is_readable() {
        return Err(Abort::not_exercised(
            "the stream gave no event that could be read",
        ));
    }
    Ok(())
}

/// The steps after a change that was wrongly refused would only report its absence again.
fn check_progress(step: &Step, exchange: &Exchange) -> Result<(), Abort> {
    let mut expectations = step.expectations.iter();
    let needs_result = expectations.all(|it| it.error.is_empty() && it.except.is_empty());
    let changes = exchange
        .operation()
        .is_some_and(|operation| !operation.is_read());
    if needs_result && changes && exchange.refusal().is_some() {
        return Err(Abort::not_exercised(format!(
            "{} was refused",
            exchange.name()
        )));
    }
    Ok(())
}

fn too_many_pages(first: &Exchange, pages: &[Value]) -> Abort {
    let mut listed = pages.iter().flat_map(|page| items(&page["tasks"]));
    if listed.any(|task| task["id"] == MASK) {
        return Abort::not_exercised("the list is long with other people's tasks");
    }
    let message = format!(
        "{} gave more than {MOST_PAGES} pages of a short list",
        first.name()
    );
    Trouble::new(message, "end the last page with an empty nextPageToken").into()
}
