//! Decides what a reply means for its step.

use std::sync::Arc;

use a2a_tck_schemas::ErrorKind;
use serde_json::Value;
use tokio::time::sleep;

use super::{
    given::check_situation,
    player::Player,
    polling::{LAG_PAUSES, is_transient_error},
    view,
};
use crate::{
    Caller,
    check::{Sink, Violations},
    suite::{
        Abort, Action, Facts, Pace, Step, compare,
        template::{self, Variables},
    },
    traffic::{End, ErrorClass, Exchange, Trouble},
};

/// Compares a reply with a step's expectations.
pub(super) fn compare(
    step: &Step,
    exchange: &Exchange,
    result: Option<&Value>,
    variables: &Variables,
    sink: &mut Sink,
) -> Result<(), Abort> {
    if let Some(error) = exchange.refusal() {
        let is_among = |names| compare::is_among(names, exchange.binding, &error);
        if error.kind == Some(ErrorKind::ExtensionSupportRequired) && !exchange.is_invalid() {
            return Err(Abort::not_exercised(
                "the agent does not see the extensions that a request declares",
            ));
        }
        // A stranger may be sent to a login page.
        if exchange.caller() != Caller::Main
            && exchange.status().is_some_and(|it| it.is_redirection())
        {
            return Ok(());
        }
        let is_ruled_out =
            error.kind.is_some() && step.expectations.iter().any(|it| is_among(&it.except));
        if is_among(&step.skip_on) && !is_ruled_out {
            return Err(Abort::not_exercised(view::refused(exchange, &error)));
        }
        // On the card, a status such as 304 is what a scenario asks about.
        let is_expected = step.expectations.iter().any(|it| is_among(&it.error))
            || exchange.status() == Some(http::StatusCode::NOT_MODIFIED);
        let is_meant = exchange.caller() != Caller::Main && error.class == ErrorClass::Denied;
        if error.is_barrier() && !is_expected && !is_meant {
            return Err(Trouble::barrier(&error).into());
        }
        compare::judge_error(&step.expectations, exchange, &error, sink);
    }
    let facts = Facts {
        result,
        exchange: Some(exchange),
        variables,
    };
    Ok(compare::judge_result(&step.expectations, &facts, sink)?)
}

impl Player<'_> {
    pub(super) async fn conclude(&mut self, step: &Step, mut index: usize) -> Result<(), Abort> {
        let sent = self.talk.transcript.get(index);
        if sent.end == End::Dropped && sent.frames.is_empty() {
            return Err(Abort::not_exercised("the stream held back its first event"));
        }
        if sent.is_stream()
            && sent.refusal().is_none()
            && sent.events().next().is_none_or(|it| it.result().is_none())
        {
            return Err(Abort::not_exercised(
                "the stream gave no event that could be read",
            ));
        }
        let mut pauses = LAG_PAUSES.into_iter();
        let mut unexplained = Vec::new();
        loop {
            let (later_pages, result) = self.read(step, index).await?;
            let result = result.map(Arc::new);
            let exchange = self.talk.transcript.get(index).clone();
            self.variables
                .set(template::REQUEST, exchange.request.params.clone());
            if let Some(name) = &step.name {
                let error = || view::of_refusal(&exchange).map(Arc::new);
                self.variables
                    .set(name, result.clone().or_else(error).unwrap_or_default());
            }
            if let Some(result) = &result {
                self.check_behaviour(step, result)?;
            }
            let mut mismatches = Violations::default();
            compare(
                step,
                &exchange,
                result.as_deref(),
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
                .filter(|_| self.may_lag(&exchange) || is_transient_error(&exchange))
            else {
                self.talk.violations.extend(mismatches);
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
    ) -> Result<(Vec<usize>, Option<Value>), Abort> {
        let first = self.talk.transcript.get(index).clone();
        // A large reply is not copied for nothing.
        let result = step
            .reads_result()
            .then(|| view::of(&first, &self.talk.transcript));
        match result.flatten() {
            Some(page) if step.call().is_some_and(|it| it.all_pages) => {
                let (indexes, pages) = self.page_on(step, &first, page).await?;
                Ok((indexes, Some(view::of_pages(pages))))
            }
            result => Ok((Vec::new(), result)),
        }
    }

    /// What is expected of a behaviour's answer counts only if the agent did behave so.
    fn check_behaviour(&self, step: &Step, result: &Value) -> Result<(), Abort> {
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
}

/// The steps after a change that was wrongly refused would only report its absence again.
fn check_progress(step: &Step, exchange: &Exchange) -> Result<(), Abort> {
    let needs_result = step
        .expectations
        .iter()
        .all(|it| it.error.is_empty() && it.except.is_empty());
    let changes = exchange.operation().is_some_and(|it| !it.is_read());
    if needs_result && changes && exchange.refusal().is_some() {
        return Err(Abort::not_exercised(format!(
            "{} was refused",
            exchange.name()
        )));
    }
    Ok(())
}
