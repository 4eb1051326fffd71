//! Decides what a reply means for its step. Before a mismatch counts, the innocent explanations
//! are ruled out: a task that finished meanwhile, one that was purged, and a store that lags.

use std::collections::HashSet;

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    given::check_situation,
    player::Player,
    polling::{LAG_PAUSES, PURGED, is_not_found, may_be_passing},
    view,
    watch::Goal,
};
use crate::{
    Caller,
    exchange::{End, ErrorClass, Exchange, WireError},
    halt::Halt,
    json::items,
    judge::{Breaches, Docket, expectation},
    secrets::MASK,
    suite::{
        Action, Pace, Step,
        template::{self, Variables},
    },
    task::{self, Phase, field},
    trouble::Trouble,
};

/// A list that one scenario made never needs more.
const MOST_PAGES: usize = 50;

fn refusal(exchange: &Exchange, error: &WireError) -> String {
    format!("the agent refused {} with {error}", exchange.name())
}

/// Compares a reply with a step's expectations.
pub(super) fn compare(
    step: &Step,
    exchange: &Exchange,
    result: Option<&Value>,
    variables: &Variables,
    docket: &mut Docket,
) -> Result<(), Halt> {
    if let Some(error) = exchange.refusal() {
        let is_among = |names| expectation::is_among(names, exchange.binding, &error);
        if error.kind == Some(ErrorKind::ExtensionSupportRequired) && !exchange.request.invalid {
            return Err(Halt::not_exercised(
                "the agent does not see the extensions that a request declares",
            ));
        }
        // A stranger may be sent to a login page.
        if exchange.request.caller != Caller::Main
            && exchange.status().is_some_and(|it| it.is_redirection())
        {
            return Ok(());
        }
        let is_ruled_out =
            error.kind.is_some() && step.expectations.iter().any(|it| is_among(&it.except));
        if is_among(&step.skip_on) && !is_ruled_out {
            return Err(Halt::not_exercised(refusal(exchange, &error)));
        }
        // On the card, a status such as 304 is what a scenario asks about.
        let is_expected = step.expectations.iter().any(|it| is_among(&it.error))
            || exchange.status() == Some(http::StatusCode::NOT_MODIFIED);
        let is_meant = exchange.request.caller != Caller::Main && error.class == ErrorClass::Denied;
        if error.is_barrier() && !is_expected && !is_meant {
            return Err(Trouble::barrier(&error).into());
        }
        expectation::judge_error(&step.expectations, exchange, &error, docket);
    }
    let subject = expectation::Subject {
        result,
        exchange: Some(exchange),
        variables,
    };
    Ok(expectation::judge_result(
        &step.expectations,
        &subject,
        docket,
    )?)
}

impl Player<'_> {
    pub(super) async fn conclude(&mut self, step: &Step, mut index: usize) -> Result<(), Halt> {
        let sent = self.talk.transcript.get(index);
        if sent.end == End::Dropped && sent.frames.is_empty() {
            return Err(Halt::not_exercised("the stream held back its first event"));
        }
        if sent.is_stream()
            && sent.refusal().is_none()
            && sent.events().next().is_none_or(|it| it.result().is_none())
        {
            return Err(Halt::not_exercised(
                "the stream gave no event that could be read",
            ));
        }
        let mut pauses = LAG_PAUSES.into_iter();
        let mut unexplained = Vec::new();
        loop {
            let (later_pages, result) = self.read(step, index).await?;
            let exchange = self.talk.transcript.get(index).clone();
            self.variables
                .set(template::REQUEST, exchange.request.params.clone());
            if let Some(name) = &step.name {
                let error = exchange.refusal().map(|it| {
                    let description = refusal(&exchange, &it);
                    json!({ "error": { "name": it.kind, "code": it.code, "message": it.message, "description": description } })
                });
                self.variables
                    .set(name, result.clone().or(error).unwrap_or_default());
            }
            if let Some(result) = &result {
                self.check_behaviour(step, result)?;
            }
            let mut mismatches = Breaches::default();
            compare(
                step,
                &exchange,
                result.as_ref(),
                &self.variables,
                &mut mismatches.on(index),
            )?;
            if mismatches.as_slice().is_empty() {
                return Ok(());
            }
            // The same mismatch as when the premises held is not explained by what changed since.
            let seen: Vec<_> = mismatches
                .as_slice()
                .iter()
                .map(|it| it.actual.clone())
                .collect();
            if seen != unexplained {
                self.check_premises(step, &exchange).await?;
                unexplained = seen;
            }
            let Some(pause) = pauses
                .next()
                .filter(|_| self.may_lag(&exchange) || may_be_passing(&exchange))
            else {
                self.talk.breaches.extend(mismatches);
                return check_progress(step, &exchange);
            };
            self.head_start = None;
            sleep(pause).await;
            later_pages
                .into_iter()
                .for_each(|page| self.talk.transcript.supersede(page));
            index = self.talk.repeat(index).await?;
        }
    }

    /// The step's result, and the indexes of any further pages that it took.
    async fn read(
        &mut self,
        step: &Step,
        index: usize,
    ) -> Result<(Vec<usize>, Option<Value>), Halt> {
        let first = self.talk.transcript.get(index).clone();
        let is_read_further = step.name.is_some()
            || step
                .call()
                .is_some_and(|it| it.all_pages || it.behaviour.is_some())
            || step
                .expectations
                .iter()
                .any(|it| !it.that.is_empty() || !it.error.is_empty());
        // A large reply is not copied for nothing.
        let result = is_read_further
            .then(|| view::of(&first, &self.talk.transcript))
            .flatten();
        let (Some(call), Some(page)) = (step.call().filter(|it| it.all_pages), &result) else {
            return Ok((Vec::new(), result));
        };
        let (mut indexes, mut pages, mut tokens) = (Vec::new(), vec![page.clone()], HashSet::new());
        while let Some(token) = pages
            .last()
            .and_then(|page| field(page, "nextPageToken"))
            .filter(|it| tokens.insert(it.to_string()))
        {
            if pages.len() == MOST_PAGES {
                if pages
                    .iter()
                    .flat_map(|page| items(&page["tasks"]))
                    .any(|it| it["id"] == MASK)
                {
                    return Err(Halt::not_exercised(
                        "the list is long with other people's tasks",
                    ));
                }
                let message = format!(
                    "{} gave more than {MOST_PAGES} pages of a short list",
                    call.operation
                );
                return Err(
                    Trouble::new(message, "end the last page with an empty nextPageToken").into(),
                );
            }
            let (link, mut params) = (self.talk.link.clone(), first.request.params.clone());
            params["pageToken"] = token.into();
            let index = self
                .talk
                .exchange(
                    &link,
                    link.call(call.operation, params, call.sending.caller)?,
                    Goal::End,
                )
                .await?;
            indexes.push(index);
            let next = self.talk.transcript.get(index).clone();
            match view::of(&next, &self.talk.transcript) {
                Some(page) => pages.push(page),
                None => {
                    self.check_premises(step, &next).await?;
                    compare(
                        step,
                        &next,
                        None,
                        &self.variables,
                        &mut self.talk.breaches.on(index),
                    )?;
                    return Err(Halt::not_exercised("a later page could not be read"));
                }
            }
        }
        Ok((indexes, Some(view::of_pages(pages))))
    }

    /// What is expected of a behaviour's answer counts only if the agent did behave so.
    fn check_behaviour(&self, step: &Step, result: &Value) -> Result<(), Halt> {
        let Action::Call(call) = &step.action else {
            return Ok(());
        };
        let Some(behaviour) = call
            .behaviour
            .as_ref()
            .map(|name| self.talk.session.suite.behaviour(name))
        else {
            return Ok(());
        };
        if behaviour.pace != Pace::Settled && behaviour.is_promised_by(result) {
            return Ok(());
        }
        check_situation(behaviour, result)
    }

    fn may_lag(&self, exchange: &Exchange) -> bool {
        let transcript = &self.talk.transcript;
        let reads_own = |operation| match exchange.request.task_id(operation) {
            Some(id) => transcript.owns(id),
            None => operation == Operation::ListTasks && transcript.own_tasks().next().is_some(),
        };
        !exchange.request.invalid
            && exchange.request.caller == Caller::Main
            && exchange
                .operation()
                .is_some_and(|it| it.is_read() && reads_own(it))
    }

    /// Skips the scenario if a task has moved on. `false` if it is gone, as a purged one would be.
    async fn is_still_live(&mut self, name: &str, mismatch: &Exchange) -> Result<bool, Halt> {
        let known = self.variables.get(name);
        let known = known.get("task").unwrap_or(known);
        let (id, was) = (
            task::id(known).unwrap_or_default().to_owned(),
            Phase::of(known),
        );
        let is_held = self.held_tasks.contains(&id);
        // A finished task answers just so, and the store may not show it finished yet.
        let looks_finished = !is_held
            && mismatch
                .refusal()
                .is_some_and(|it| it.kind == Some(ErrorKind::UnsupportedOperation));
        let mut pauses = LAG_PAUSES.into_iter().filter(|_| looks_finished);
        loop {
            let read = self
                .talk
                .aside(Operation::GetTask, json!({ "id": id }), Caller::Main)
                .await;
            let stored = read.as_ref().and_then(|it| it.result());
            // A cancel that ended the task itself did reach it in time.
            if mismatch.is(Operation::CancelTask)
                && stored.is_some_and(|it| task::state(it) == "TASK_STATE_CANCELED")
            {
                return Ok(true);
            }
            let now = stored.map(Phase::of);
            if now == Some(Phase::Terminal)
                || (now == Some(Phase::Interrupted) && was == Phase::Active)
            {
                return Err(Halt::needs_mapping(
                    "working",
                    "the task settled before the check could be made".to_owned(),
                ));
            }
            let Some(pause) = pauses.next() else {
                return Ok(is_held || !read.is_some_and(|it| is_not_found(&it)));
            };
            self.head_start = None;
            sleep(pause).await;
        }
    }

    async fn check_premises(&mut self, step: &Step, exchange: &Exchange) -> Result<(), Halt> {
        let about = exchange
            .operation()
            .and_then(|it| exchange.request.task_id(it));
        let is_malformed = exchange
            .refusal()
            .is_some_and(|it| it.class == ErrorClass::InvalidParams);
        if is_malformed && about.is_some() && about == self.guessed_id.as_deref() {
            return Err(Halt::not_exercised(
                "the agent takes the kit's made-up task id for a malformed one",
            ));
        }
        if let Some(name) = &step.while_live
            && self.is_still_live(name, exchange).await?
        {
            return Ok(());
        }
        let unknown = self.variables.get(template::UNKNOWN);
        let own = self.talk.transcript.own_tasks().filter(|id| unknown != id);
        let needed: Vec<String> = own
            .filter(|id| about == Some(id) || exchange.is(Operation::ListTasks))
            .map(str::to_owned)
            .collect();
        for id in needed {
            if self.talk.is_purged(&id).await {
                return Err(Halt::not_exercised(PURGED));
            }
        }
        Ok(())
    }
}

/// The steps after a change that was wrongly refused would only report its absence again.
fn check_progress(step: &Step, exchange: &Exchange) -> Result<(), Halt> {
    let needs_result = step
        .expectations
        .iter()
        .all(|it| it.error.is_empty() && it.except.is_empty());
    let changes = exchange.operation().is_some_and(|it| !it.is_read());
    if needs_result && changes && exchange.refusal().is_some() {
        return Err(Halt::not_exercised(format!(
            "{} was refused",
            exchange.name()
        )));
    }
    Ok(())
}
