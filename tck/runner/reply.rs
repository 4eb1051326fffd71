//! Names the reply to a step and compares it with what the step expects, once every innocent
//! explanation of a mismatch is ruled out.

use std::{collections::HashSet, sync::Arc};

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{
    client::{RecordingClient, is_transient_error},
    head_start::HeadStart,
    reads::{self, Liveness, PURGED, Reread},
    stall::Goal,
    view,
};
use crate::{
    Caller,
    check::{self, Violations},
    protocol::{
        json::items,
        task::{self, Phase, field},
    },
    report::secrets::MASK,
    suite::{
        Abort, Action, Call, Pace, Step, compare,
        template::{self, Variables},
    },
    traffic::{End, ErrorClass, Exchange, Trouble},
};

/// A list that one scenario made never needs more.
const MOST_PAGES: usize = 50;

pub(super) struct ReplyCheck<'r, 's> {
    pub step: &'r Step,
    pub client: &'r mut RecordingClient<'s>,
    pub variables: &'r mut Variables,
    /// `${unknown}`, if it could not be shaped like the agent's own ids.
    pub guessed_id: Option<&'r str>,
    /// Given up before any pause.
    pub head_start: &'r mut Option<HeadStart>,
    /// Takes the reason why the scenario cannot count as passed, though its steps go on.
    pub unexercised: &'r mut Option<Abort>,
}

impl ReplyCheck<'_, '_> {
    /// Names a reply and compares it with the step's expectations. A mismatch counts only if the
    /// step's preconditions still hold, and if reading again does not mend it.
    pub(super) async fn run(&mut self, mut index: usize) -> Result<(), Abort> {
        check_first_event(self.client.transcript.get(index))?;
        self.check_control(index)?;
        let (mut reread, mut unexplained): (Option<Reread>, _) = (None, Vec::new());
        loop {
            let exchange = self.client.transcript.get(index).clone();
            let (later_pages, result) = self.read_result(&exchange).await?;
            let mut mismatches = Violations::default();
            let compared = compare::reply(
                self.step,
                &exchange,
                result.as_deref(),
                self.variables,
                &mut mismatches.on(index),
            );
            // A refusal that ends the scenario may only mean that the call came too late.
            if matches!(compared, Err(Abort::Skip { .. })) {
                self.check_live(&exchange, true).await?;
            }
            compared?;
            let seen: Vec<_> = mismatches
                .as_slice()
                .iter()
                .map(|it| it.actual.clone())
                .collect();
            if seen.is_empty() {
                reread.inspect(|reread| reread.caught_up(self.client, index));
                let exercised = self.check_exercised(&exchange).await;
                *self.unexercised = self.unexercised.take().or(exercised.err());
                return Ok(());
            }
            // The same mismatch as before is not explained by what has changed since.
            if seen != unexplained {
                self.check_preconditions(&exchange).await?;
                unexplained = seen;
            }
            let may_mend = self.may_lag(&exchange)
                || (is_transient_error(&exchange) && !exchange.has_message());
            if may_mend {
                *self.head_start = None;
            }
            let reread = reread.get_or_insert_with(|| Reread::of(self.client, index));
            if !may_mend || !reread.pause(self.client, index).await {
                self.client.violations.extend(mismatches);
                return check_progress(self.step, &exchange);
            }
            later_pages
                .into_iter()
                .for_each(|page| self.client.transcript.supersede(page));
            index = self.client.repeat(index).await?;
        }
    }

    /// Skips the scenario if a refusal has nothing to do with what the step tests.
    fn check_control(&self, index: usize) -> Result<(), Abort> {
        let (exchange, endpoint) = (self.client.transcript.get(index), &self.client.endpoint);
        let Some(error) = exchange.refusal() else {
            return Ok(());
        };
        self.client.check_served(exchange)?;
        let plainest = endpoint.control.get().and_then(|control| control.refusal());
        let is_usual =
            plainest.is_some_and(|it| it.class == ErrorClass::Internal && it.label == error.label);
        if is_usual
            && self
                .step
                .expectations
                .iter()
                .any(|it| !it.except.is_empty())
        {
            return Err(Abort::not_exercised(format!(
                "the plainest request gets {error} too"
            )));
        }
        Ok(())
    }

    /// Names the step's result, and gives it with the indexes of any further pages that it took.
    async fn read_result(
        &mut self,
        first: &Exchange,
    ) -> Result<(Vec<usize>, Option<Arc<Value>>), Abort> {
        // A large reply is not copied for nothing.
        let result = self
            .step
            .reads_result()
            .then(|| view::of(first, &self.client.transcript));
        let (pages, result) = match result.flatten() {
            Some(page) if self.step.call().is_some_and(|call| call.all_pages) => {
                let (indexes, pages) = self.read_pages(first, page).await?;
                (indexes, Some(Arc::new(view::of_pages(pages))))
            }
            result => (Vec::new(), result.map(Arc::new)),
        };
        self.variables
            .set(template::REQUEST, first.request.params.clone());
        if let Some(name) = &self.step.name {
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
        ) = (&self.step.action, &result)
        {
            let behaviour = self.client.session.suite.behaviour(name);
            if behaviour.pace == Pace::Settled || !behaviour.is_promised_by(result) {
                behaviour.check_situation(result)?;
            }
        }
        Ok((pages, result))
    }

    /// Follows a list to its last page. Gives the indexes of the later exchanges, and every page.
    async fn read_pages(
        &mut self,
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
            let (endpoint, mut params) =
                (&self.client.endpoint.clone(), first.request.params.clone());
            params["pageToken"] = token.into();
            let unsent = endpoint.call(operation, params, first.caller())?;
            let index = self.client.exchange(endpoint, unsent, Goal::End).await?;
            indexes.push(index);
            let next = self.client.transcript.get(index).clone();
            let Some(page) = view::of(&next, &self.client.transcript) else {
                self.check_preconditions(&next).await?;
                compare::reply(
                    self.step,
                    &next,
                    None,
                    self.variables,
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
        is_read
            && reads_own
            && !exchange.is_invalid()
            && exchange.caller() == Caller::Main
            && !self.shows_latest_config(exchange)
    }

    /// Whether a list has the config that the scenario's latest change made, and so is up to date.
    fn shows_latest_config(&self, list: &Exchange) -> bool {
        let calls = self.client.transcript.judged().map(|(_, call)| call);
        let changes = calls.filter(|call| call.operation().is_some_and(|it| !it.is_read()));
        let made = changes.last().and_then(|call| call.result());
        let listed = list.result().map(|page| items(&page["configs"]));
        made.is_some_and(|config| listed.unwrap_or_default().contains(config))
    }

    /// A reply that meets the expectations may still show nothing.
    async fn check_exercised(&mut self, exchange: &Exchange) -> Result<(), Abort> {
        let is_plain = !exchange.is_invalid() && exchange.caller() == Caller::Main;
        let is_looked_at = !self.step.expectations.is_empty() || self.step.name.is_some();
        if let (Some(error), true, false) = (exchange.refusal(), is_plain, is_looked_at) {
            return Err(Abort::not_exercised(compare::refused(exchange, &error)));
        }
        // A task that has just finished refuses a message as a working one may.
        if exchange.refusal().is_some()
            && exchange.operation().is_some_and(Operation::sends_message)
        {
            self.check_live(exchange, true).await?;
        }
        Ok(())
    }

    /// Skips the scenario if the task under `while` had settled. Says whether it is still live.
    async fn check_live(
        &mut self,
        exchange: &Exchange,
        only_if_working: bool,
    ) -> Result<bool, Abort> {
        let Some(known) = self
            .step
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
        match reads::liveness(self.client, &id, was, exchange).await {
            Liveness::Settled => Err(Abort::needs_mapping(
                "working",
                "the task settled before the check could be made".to_owned(),
            )),
            liveness => Ok(liveness == Liveness::Live),
        }
    }

    /// Skips the scenario if what a step took for granted no longer holds.
    async fn check_preconditions(&mut self, exchange: &Exchange) -> Result<(), Abort> {
        let about = exchange.task_id();
        let is_malformed = exchange
            .refusal()
            .is_some_and(|error| error.class == ErrorClass::InvalidParams);
        if is_malformed && about.is_some() && about == self.guessed_id {
            return Err(Abort::not_exercised(
                "the agent takes the kit's made-up task id for a malformed one",
            ));
        }
        if self.check_live(exchange, false).await? {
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
        if may_be_purged && reads::is_any_purged(self.client, needed).await {
            return Err(Abort::not_exercised(PURGED));
        }
        Ok(())
    }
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

/// The steps after a change that was wrongly refused, or a task that was not found, would
/// only report its absence again.
fn check_progress(step: &Step, exchange: &Exchange) -> Result<(), Abort> {
    let mut expectations = step.expectations.iter();
    let needs_result = expectations.all(|it| it.error.is_empty() && it.except.is_empty());
    let changes = exchange
        .operation()
        .is_some_and(|operation| !operation.is_read());
    if needs_result
        && (changes || check::error::is_task_not_found(exchange))
        && exchange.refusal().is_some()
    {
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
