//! The steps that need no interface: those on the card, and those on the variables alone.

use std::sync::Arc;

use serde_json::json;

use super::{Played, Session, request};
use crate::{
    Binding,
    exchange::Subject,
    halt::Halt,
    judge::{self, Breaches, expectation},
    suite::{Action, Scenario, Step, template::Variables},
    transcript::{Role, Transcript},
    trouble::Trouble,
};

pub(super) async fn play_on_card(
    session: &Session,
    scenario: &Scenario,
    mut variables: Variables,
) -> Played {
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

pub(super) async fn step_without_a_link(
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
            judge::judge_card(&session.agent, session.settings(), &mut breaches.on(index));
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
