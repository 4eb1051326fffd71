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
    card::judge_card,
    violation::{RetryReason, Sink, Violation, Violations},
};
use crate::{
    Caller,
    traffic::{Exchange, Role, Subject, Transcript},
};

/// Applies every invariant to a scenario's exchanges.
pub(crate) fn judge(transcript: &Transcript) -> Violations {
    let mut violations = Violations::default();
    for (index, exchange, role) in transcript.entries() {
        if role == Role::Aside || is_turned_away(exchange) {
            continue;
        }
        let sink = &mut violations.on(index);
        match exchange.subject {
            Subject::Card => {}
            Subject::Webhook => webhook::judge(exchange, transcript, sink),
            Subject::Raw => envelope::judge(exchange, sink),
            Subject::Call(operation) => {
                envelope::judge(exchange, sink);
                judge_call(exchange, operation, role, transcript, sink);
            }
        }
    }
    lifecycle::judge(transcript, &mut violations);
    list::judge_pages(transcript, &mut violations);
    subscribers::judge(transcript, &mut violations);
    equivalence::judge(transcript, &mut violations);
    violations
}

fn judge_call(
    exchange: &Exchange,
    operation: Operation,
    role: Role,
    transcript: &Transcript,
    sink: &mut Sink,
) {
    if exchange.is_stream() {
        stream::judge(exchange, operation, sink);
    } else if let Some(result) = exchange.result().filter(|_| !operation.streams()) {
        reply::judge_form(exchange, operation, result, transcript, sink);
        if role == Role::Judged {
            reply::judge_content(exchange, operation, result, sink);
        }
    }
    waiting::judge(exchange, operation, transcript, sink);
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
