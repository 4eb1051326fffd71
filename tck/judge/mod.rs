//! Exchanges in, breaches out. Nothing here sends, waits or keeps state.

mod artifacts;
mod assertion;
mod breach;
mod card;
mod envelope;
mod equivalence;
mod error;
pub(crate) mod expectation;
mod history;
mod life;
mod list;
mod object;
mod reply;
pub(crate) mod schema;
mod sighting;
mod signature;
mod stream;
mod subscribers;
mod waiting;
pub(crate) mod webhook;

use a2a_tck_schemas::Operation;

pub(crate) use self::{
    assertion::Facts,
    breach::{Breach, Breaches, Docket, Excuse},
    card::judge_card,
};
use crate::{
    Caller,
    exchange::{Exchange, Subject},
    transcript::{Role, Transcript},
};

/// Applies every invariant to a scenario's exchanges.
pub(crate) fn judge(transcript: &Transcript) -> Breaches {
    let mut breaches = Breaches::default();
    for (index, exchange, role) in transcript.entries() {
        if role == Role::Aside || is_turned_away(exchange) {
            continue;
        }
        let docket = &mut breaches.on(index);
        match exchange.subject {
            Subject::Card => {}
            Subject::Webhook => webhook::judge(exchange, transcript, docket),
            Subject::Raw => envelope::judge(exchange, docket),
            Subject::Call(operation) => {
                envelope::judge(exchange, docket);
                judge_call(exchange, operation, role, transcript, docket);
            }
        }
    }
    life::judge(transcript, &mut breaches);
    list::judge_pages(transcript, &mut breaches);
    subscribers::judge(transcript, &mut breaches);
    equivalence::judge(transcript, &mut breaches);
    breaches
}

fn judge_call(
    exchange: &Exchange,
    operation: Operation,
    role: Role,
    transcript: &Transcript,
    docket: &mut Docket,
) {
    if exchange.is_stream() {
        stream::judge(exchange, operation, docket);
    } else if let Some(result) = exchange.result().filter(|_| !operation.streams()) {
        reply::judge_form(exchange, operation, result, transcript, docket);
        if role == Role::Judged {
            reply::judge_content(exchange, operation, result, docket);
        }
    }
    waiting::judge(exchange, operation, transcript, docket);
}

/// A refusal of credentials may take any form, and a gateway's reply is not the agent's.
fn is_turned_away(exchange: &Exchange) -> bool {
    let lacks_credentials = matches!(exchange.request.caller, Caller::Anonymous | Caller::Wrong);
    let is_too_large = exchange.status() == Some(http::StatusCode::PAYLOAD_TOO_LARGE);
    is_too_large
        || exchange
            .refusal()
            .is_some_and(|error| error.is_barrier() || (lacks_credentials && !error.is_a2a()))
}
