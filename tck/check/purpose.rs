//! The rules that rest on what a request was for.

use a2a_tck_schemas::ErrorKind;

use super::{Sink, Violations};
use crate::{
    protocol::{card::Card, task::field},
    traffic::{ErrorClass, Exchange, Payload, Purpose},
};

/// What the first calls on an interface have shown of it.
#[derive(Default)]
pub(super) enum Preflight {
    #[default]
    NotSeen,
    /// No call so far was taken as one of the protocol. It holds the violation, should that stay.
    Unanswered(Violations),
    Answered,
}

impl Preflight {
    pub(super) fn check(
        &mut self,
        index: usize,
        exchange: &Exchange,
        card: &Card,
        sink: &mut Sink,
    ) {
        if exchange.purpose() != Purpose::Preflight {
            return;
        }
        if let Some(error) = exchange
            .refusal()
            .filter(|it| it.class == ErrorClass::Denied)
            && card.schemes().next().is_none()
            && matches!(self, Self::NotSeen)
        {
            let expected = "a card that declares how to authenticate";
            sink.add(
                "card.security-declared",
                expected,
                format!("no scheme, and {error}"),
            );
        }
        if !is_wrong_protocol(exchange) {
            *self = Self::Answered;
        } else if matches!(self, Self::NotSeen) {
            let mut violations = Violations::default();
            let expected = format!("{}, as the card says", claim(exchange, card));
            violations
                .on(index)
                .on_the_wire()
                .add("interface.answers", expected, exchange.said());
            *self = Self::Unanswered(violations);
        }
    }

    pub(super) fn finish(self) -> Violations {
        match self {
            Self::Unanswered(violations) => violations,
            Self::NotSeen | Self::Answered => Violations::default(),
        }
    }
}

/// Whether a reply shows that the request was not taken as one of this protocol version.
pub(crate) fn is_wrong_protocol(exchange: &Exchange) -> bool {
    match exchange.payload() {
        Some(Payload::Error(error)) => {
            error.class == ErrorClass::Unrouted
                || matches!(
                    error.kind,
                    Some(ErrorKind::VersionNotSupported | ErrorKind::InvalidRequest)
                )
        }
        Some(Payload::Unreadable(_)) => true,
        _ => false,
    }
}

/// What the card says of the interface that a call went to.
fn claim(exchange: &Exchange, card: &Card) -> String {
    let (url, binding) = (&exchange.request.url, exchange.binding.card_name());
    let on_binding = card
        .interfaces()
        .iter()
        .filter(|it| field(it, "protocolBinding") == binding);
    let addresses = on_binding.filter_map(|interface| field(interface, "url"));
    let called = addresses.filter(|it| url.as_str().contains(it.split('?').next().unwrap_or(it)));
    let origin = url.origin().ascii_serialization();
    let address = called.max_by_key(|it| it.len()).unwrap_or(&origin);
    format!(
        "A2A {} over {} at {address}",
        exchange.version,
        binding.unwrap_or_default()
    )
}

/// A refusal of a call that a scenario made on its way to what it checks.
pub(super) fn check_refusal(exchange: &Exchange, sink: &mut Sink) {
    let (rule, expected, error) = match exchange.purpose() {
        Purpose::SetUpWithOptions if exchange.is_first_message() => (
            "send.valid-options",
            "a task, a message or a refusal",
            exchange
                .refusal()
                .filter(|it| it.class == ErrorClass::Internal),
        ),
        Purpose::ReadKnownTask => ("get.known", "the task", exchange.refusal()),
        _ => return,
    };
    if let Some(error) = error {
        sink.add(rule, expected, error.to_string());
    }
}
