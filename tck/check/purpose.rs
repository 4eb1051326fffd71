//! The rules that rest on what a request was for.

use a2a_tck_schemas::{ErrorKind, Operation, header};

use super::{Sink, Violations};
use crate::{
    Binding,
    protocol::{card::Card, task::field},
    traffic::{Caller, ErrorClass, Exchange, Payload, Purpose},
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
        if exchange.purpose() == Purpose::OtherVersion && !is_wrong_protocol(exchange) {
            let mut violations = Violations::default();
            let actual = format!("an endpoint that speaks only A2A {}", exchange.version);
            violations.on(index).add(
                "interface.answers",
                "the version that the card claims",
                actual,
            );
            *self = Self::Unanswered(violations);
        }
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

/// Whether a JSON-RPC call was turned down by the web framework, with no JSON-RPC response.
pub(crate) fn is_bare_refusal(exchange: &Exchange) -> bool {
    let envelope = exchange
        .reply
        .as_ref()
        .and_then(|reply| reply.wrapping.as_ref());
    let is_client_error = exchange
        .status()
        .is_some_and(|status| status.is_client_error());
    exchange.binding == Binding::JsonRpc
        && is_client_error
        && envelope.is_none_or(|body| body.get("jsonrpc").is_none())
        && exchange.refusal().is_some_and(|error| !error.is_barrier())
}

/// Whether a valid call of an operation that the card offers found no such method or route.
pub(crate) fn is_unserved(exchange: &Exchange, card: &Card) -> bool {
    let (Some(operation), Some(error)) = (exchange.operation(), exchange.refusal()) else {
        return false;
    };
    if exchange.purpose() == Purpose::PlainAfterBareRefusal && is_bare_refusal(exchange) {
        return true;
    }
    let is_offered = match operation {
        _ if operation.is_optional_in(exchange.version) => false,
        // The agent may take the other verb, which only the runner goes on to try.
        _ if exchange.intent.is_none() && error.code == 405 && operation.other_verb().is_some() => {
            false
        }
        Operation::GetExtendedAgentCard => card.offers("extendedAgentCard"),
        _ if operation.streams() => card.offers("streaming"),
        _ if operation.configures_push() => card.offers("pushNotifications"),
        _ => true,
    };
    // Another version has other methods, and a bare 404 may as well be about the task or the tenant.
    let named = exchange
        .request
        .headers
        .get(header::VERSION)
        .map(|it| it.as_bytes());
    let is_own_version = named.unwrap_or(b"0.3") == exchange.version.to_string().as_bytes();
    let may_be_task = error.code == 404
        && (exchange.task_id().is_some() || field(&exchange.request.params, "tenant").is_some());
    error.class == ErrorClass::Unrouted
        && is_offered
        && is_own_version
        && !may_be_task
        && !exchange.is_invalid()
        && exchange.caller() == Caller::Main
}

pub(super) fn check_served(exchange: &Exchange, card: &Card, sink: &mut Sink) {
    let rule = match exchange.operation() {
        Some(Operation::ListTasks) => "list.works",
        Some(Operation::GetExtendedAgentCard) => "extended-card.offered",
        Some(operation) if operation.streams() => "stream.offered",
        Some(operation) if operation.configures_push() => "push.offered",
        _ => "operation.served",
    };
    if let (true, Some(error)) = (is_unserved(exchange, card), exchange.refusal()) {
        sink.add(rule, "the operation to be served", error.to_string());
    }
}
