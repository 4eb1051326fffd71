//! Why a client may have made no call.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    Binding,
    protocol::{
        card::{Card, major_minor},
        json,
    },
    report::{Trouble, counted, listed},
};

/// The client did not find the agent.
pub(super) fn without_a_card() -> Trouble {
    Trouble::new(
        "the command fetched no card, and made no A2A call to judge",
        "Have the client read the agent's base URL from $A2A_URL, or its card's from $A2A_CARD_URL.",
    )
}

/// The client fetched this card and went no further. `failure` is how the command ended, if badly.
pub(super) fn after_the_card(card: &Card, fetches: usize, failure: Option<Trouble>) -> Trouble {
    let start = failure.map_or("the command".to_owned(), |it| it.message + "; it");
    let fetches = counted(fetches, "time");
    let causes = likely_causes(card).into_iter().zip(1..);
    let causes: Vec<_> = causes
        .map(|(cause, number)| format!("({number}) {cause}"))
        .collect();
    Trouble::new(
        format!("{start} fetched the card {fetches}, and made no A2A call to judge"),
        format!("Read its output. The likely causes: {}", causes.join(" ")),
    )
}

fn likely_causes(card: &Card) -> Vec<String> {
    let mut causes = Vec::new();
    let is_grpc = |entry: &Value| entry["protocolBinding"].as_str() == Binding::Grpc.card_name();
    if card.interfaces().iter().any(is_grpc) {
        causes.push(
            "It refuses a gRPC interface on another port, as ADK does: add --no-grpc.".into(),
        );
    }
    let name = |entry: &Value| {
        format!(
            "{} {}",
            json::text(&entry["protocolBinding"]),
            major_minor(entry)
        )
    };
    let interfaces: BTreeSet<_> = card.interfaces().iter().map(name).collect();
    causes.push(format!(
        "It speaks none of the card's interfaces: {}.",
        listed(interfaces)
    ));
    if card.requires_credentials() {
        causes.push("It has none of the credentials that the card requires.".into());
    }
    causes.push("It needs a skill or a capability: paste the real card into a --script.".into());
    causes.push("It calls an address of its own, and not the card's.".into());
    causes
}
