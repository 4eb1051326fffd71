//! The steps that need no interface: those on the card, and those on the variables alone.

use std::sync::Arc;

use serde_json::json;

use super::{Played, Session, conclusion::compare, request};
use crate::{
    Binding,
    exchange::{Exchange, Subject},
    halt::Halt,
    judge::{self, Breaches, Facts, expectation},
    suite::{Action, Assertion, Raw, Scenario, Step, template::Variables},
    transcript::{Role, Transcript},
    trouble::Trouble,
};

pub(super) async fn play_on_card(
    session: &Session,
    scenario: &Scenario,
    mut variables: Variables,
) -> Played {
    let (mut transcript, mut breaches) = Default::default();
    let play = async {
        for step in &scenario.steps {
            step_without_a_link(
                session,
                step,
                &mut variables,
                &mut transcript,
                &mut breaches,
            )
            .await?;
        }
        Ok(())
    };
    let halt = play.await.err();
    Played {
        transcript,
        breaches,
        halt,
    }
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
        Action::Assume(assertions, reason) => return assume(assertions, reason, variables),
        Action::Card => {
            let index = transcript.add(card_exchange.clone(), Role::Judged);
            judge::judge_card(&session.agent, session.settings(), &mut breaches.on(index));
            index
        }
        Action::Raw(raw) => {
            let index = transcript.add(send_to_card(session, raw, variables).await?, Role::Judged);
            session.check_end(transcript.get(index)).await?;
            index
        }
        _ => {
            let last = transcript.latest().map(|(index, _)| index);
            let index = last.unwrap_or_else(|| transcript.add(card_exchange.clone(), Role::Aside));
            let (all, docket) = (variables.to_value(), &mut breaches.on(index));
            let facts = Facts::of_value(&all, variables);
            return Ok(expectation::judge_result(
                &step.expectations,
                &facts,
                docket,
            )?);
        }
    };
    let (exchange, docket) = (transcript.get(index), &mut breaches.on(index));
    compare(step, exchange, exchange.result(), variables, docket)?;
    if let Some(name) = &step.name {
        let view = json!({ "body": exchange.result(), "etag": exchange.header("etag") });
        variables.set(name, view);
    }
    Ok(())
}

fn assume(assertions: &[Assertion], reason: &str, variables: &Variables) -> Result<(), Halt> {
    let all = variables.to_value();
    for assertion in assertions {
        if Facts::of_value(&all, variables)
            .mismatch(assertion)?
            .is_some()
        {
            return Err(Halt::not_exercised(reason));
        }
    }
    Ok(())
}

async fn send_to_card(
    session: &Session,
    raw: &Raw,
    variables: &Variables,
) -> Result<Arc<Exchange>, Halt> {
    let url = &session.agent.card_exchange.request.url;
    let mut request = request::raw_request(Binding::Card, url, raw, None, variables)?;
    request::adjust(&mut request, &raw.sending, variables)?;
    let sent = session.network.send_once(Subject::Raw, request).await;
    Ok(sent
        .map_err(|error| Trouble::new(error.to_string(), "correct the settings"))?
        .into())
}
