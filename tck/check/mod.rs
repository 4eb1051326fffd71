//! The rules for agents, clients and cards: exchanges in, violations out. Nothing here does I/O.
//!
//! An exchange with an intent is one that a scenario made. One without was only watched, and a
//! rule that watching cannot decide gives no violation for it.

mod artifacts;
mod bounded;
mod call;
mod card;
mod card_versions;
mod checker;
pub(crate) mod client;
mod denials;
mod early_end;
mod envelope;
mod equivalence;
pub(crate) mod error;
mod history;
mod lag;
mod list;
mod object;
mod observation;
mod purpose;
mod reply;
pub(crate) mod schema;
mod sent_messages;
mod signature;
mod stream;
mod subscribers;
mod task;
#[cfg(test)]
mod tests;
mod violation;
mod waiting;
pub(crate) mod webhook;

pub(crate) use self::{
    card::{CardSource, check_card},
    checker::Checker,
    lag::USUAL_LAG,
    purpose::{is_bare_refusal, is_unserved, is_wrong_protocol},
    violation::{RetryReason, Sink, Violation, Violations},
};
use crate::{
    protocol::card::{Card, CardKeys},
    traffic::Transcript,
};

/// Checks the exchanges of a scenario with the agent that has this card.
pub(crate) fn check(transcript: &Transcript, card: &Card, keys: Option<&CardKeys>) -> Violations {
    let mut checker = Checker::new();
    checker.card_keys = keys.cloned();
    transcript.own_tasks().for_each(|id| checker.claim(id));
    transcript
        .webhook_waits()
        .iter()
        .for_each(|wait| checker.expect_delivery(wait));
    let mut entries: Vec<_> = transcript.entries().collect();
    entries.sort_by_key(|(_, exchange, _)| exchange.ended);
    let mut violations = Violations::default();
    for (index, _, role) in entries {
        violations.extend(checker.check(index, transcript.get(index), role, card));
    }
    violations.extend(checker.finish());
    lag::check_late_reads(transcript, &mut violations);
    violations
}
