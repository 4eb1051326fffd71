//! The steps that need no interface: those on the card, and those on the variables alone.

use std::sync::Arc;

use serde_json::json;

use super::{Session, discover::PublishedCard, plan::Case, request};
use crate::{
    SettingsError,
    check::{self, CardSource, Violations},
    protocol::card::signature::Verification,
    report::ScenarioRecord,
    suite::{Abort, Action, Assertion, Condition, Facts, Raw, Step, compare, template::Variables},
    traffic::{Exchange, Role, Transcript, Trouble},
};

pub(super) async fn run(
    session: &Session,
    case: &Case,
    mut variables: Variables,
) -> ScenarioRecord {
    let (mut transcript, mut violations) = Default::default();
    let steps = async {
        for step in &case.scenario.steps {
            self::step(
                session,
                session.agent.card_for(case.version),
                step,
                &mut variables,
                &mut transcript,
                &mut violations,
            )
            .await?;
        }
        Ok(())
    };
    let mut abort = steps.await.err();
    if case.scenario.requires.contains(&Condition::CardKeys) {
        abort = abort.or(unverified(session, &transcript).map(Abort::from));
    }
    ScenarioRecord {
        transcript,
        violations,
        abort,
    }
}

/// A signature that the kit cannot verify gives no verdict, since the user asked for one.
fn unverified(session: &Session, transcript: &Transcript) -> Option<Trouble> {
    let card = transcript.latest()?.1.result()?;
    let Verification::Unknown(why) = session.agent.card_keys.as_ref()?.verify(card) else {
        return None;
    };
    let fix =
        "give the key with --card-key; the kit verifies RS*, PS*, HS*, ES256, ES384 and Ed25519";
    Some(Trouble::new(
        format!("the card's signature was not verified: {why}"),
        fix,
    ))
}

pub(super) async fn step(
    session: &Session,
    card: &PublishedCard,
    step: &Step,
    variables: &mut Variables,
    transcript: &mut Transcript,
    violations: &mut Violations,
) -> Result<(), Abort> {
    let card_exchange = &card.exchange;
    let index = match &step.action {
        Action::Assume(assertions, reason) => return assume(assertions, reason, variables),
        Action::Card => {
            let index = transcript.add(card_exchange.clone(), Role::Judged);
            let settings = session.settings();
            let source = CardSource {
                target: (!settings.is_card_alone()).then_some(&settings.target),
                keys: session.agent.card_keys.as_ref(),
                at_old_path: card.at_old_path,
            };
            check::check_card(card_exchange, &source, &mut violations.on(index));
            index
        }
        Action::Raw(raw) => {
            let index = transcript.add(
                send_to_card(session, card, raw, variables).await?,
                Role::Judged,
            );
            session.check_end(None, transcript.get(index)).await?;
            index
        }
        _ => {
            let last = transcript.latest().map(|(index, _)| index);
            let index = last.unwrap_or_else(|| transcript.add(card_exchange.clone(), Role::Aside));
            let (all, sink) = (variables.to_value(), &mut violations.on(index));
            let facts = Facts::of_value(&all, variables);
            return Ok(compare::result(&step.expectations, &facts, sink)?);
        }
    };
    let (exchange, sink) = (transcript.get(index), &mut violations.on(index));
    compare::reply(step, exchange, exchange.result(), variables, sink)?;
    if let Some(name) = &step.name {
        let view = json!({ "body": exchange.result(), "etag": exchange.header("etag") });
        variables.set(name, view);
    }
    Ok(())
}

fn assume(assertions: &[Assertion], reason: &str, variables: &Variables) -> Result<(), Abort> {
    let all = variables.to_value();
    for assertion in assertions {
        if Facts::of_value(&all, variables)
            .mismatch(assertion)?
            .is_some()
        {
            return Err(Abort::unmet_assumption(reason));
        }
    }
    Ok(())
}

async fn send_to_card(
    session: &Session,
    card: &PublishedCard,
    raw: &Raw,
    variables: &Variables,
) -> Result<Arc<Exchange>, Abort> {
    let unsent = request::of_raw_to_card(&card.exchange, raw, variables)?;
    let sent = session.network.send_once(unsent).await;
    let unusable = |error: SettingsError| Trouble::new(error.to_string(), "correct the settings");
    Ok(sent.map_err(unusable)?.into())
}
