//! Exchanges in, violations out. Nothing here sends, waits or keeps state.

mod artifacts;
mod card;
mod envelope;
mod equivalence;
pub(crate) mod error;
mod history;
mod lifecycle;
mod list;
mod object;
mod observation;
mod reply;
pub(crate) mod schema;
mod signature;
mod stream;
mod subscribers;
mod violation;
mod waiting;
pub(crate) mod webhook;

use a2a_tck_schemas::Operation;

pub(crate) use self::{
    card::check_card,
    violation::{RetryReason, Sink, Violation, Violations},
};
use crate::{
    Caller,
    traffic::{Exchange, Role, Subject, Transcript},
};

/// Applies every invariant to a scenario's exchanges.
pub(crate) fn check(transcript: &Transcript) -> Violations {
    let mut violations = Violations::default();
    for (index, exchange, role) in transcript.entries() {
        if role == Role::Aside || is_turned_away(exchange) {
            continue;
        }
        let sink = &mut violations.on(index);
        match exchange.subject {
            Subject::Card => {}
            Subject::Webhook => webhook::check(exchange, transcript, sink),
            Subject::Raw => envelope::check(exchange, sink),
            Subject::Call(operation) => {
                envelope::check(exchange, sink);
                check_call(exchange, operation, role, transcript, sink);
            }
        }
    }
    lifecycle::check(transcript, &mut violations);
    list::check_pages(transcript, &mut violations);
    subscribers::check(transcript, &mut violations);
    equivalence::check(transcript, &mut violations);
    violations
}

fn check_call(
    exchange: &Exchange,
    operation: Operation,
    role: Role,
    transcript: &Transcript,
    sink: &mut Sink,
) {
    if exchange.is_stream() {
        stream::check(exchange, operation, sink);
    } else if let Some(result) = exchange.result().filter(|_| !operation.streams()) {
        reply::check_form(exchange, operation, result, transcript, sink);
        if role == Role::Judged {
            reply::check_content(exchange, operation, result, sink);
        }
    }
    waiting::check(exchange, operation, transcript, sink);
}

/// A refusal of credentials may take any form, and a gateway's reply is not the agent's.
fn is_turned_away(exchange: &Exchange) -> bool {
    let lacks_credentials = matches!(exchange.caller(), Caller::Anonymous | Caller::Wrong);
    let is_too_large = exchange.status() == Some(http::StatusCode::PAYLOAD_TOO_LARGE);
    is_too_large
        || exchange
            .refusal()
            .is_some_and(|error| error.is_barrier() || (lacks_credentials && !error.is_a2a()))
}
