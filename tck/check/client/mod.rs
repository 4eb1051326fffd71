//! The rules for a client's requests. They also say whether a watched request was valid.

mod body;
mod call;
mod credentials;
mod interface;
mod message;
mod params;
mod service;

pub(crate) use self::message::{Answer, ShownTask};
use self::{call::Call, credentials::Unsigned, interface::TriedInterfaces, message::Messages};
use super::Violations;
use crate::{protocol::card::Card, traffic::Exchange};

/// An agent may refuse a request that breaks one of these rules.
const GROUNDS_FOR_REFUSAL: [&str; 13] = [
    "client.interface",
    "client.operation",
    "client.jsonrpc-envelope",
    "client.rest-body",
    "client.grpc-message",
    "client.media-type",
    "client.version",
    "client.schema",
    "client.message-kind",
    "client.range",
    "client.tenant",
    "client.extensions",
    "client.task-context",
];

/// Takes a client's calls in order. Its memory is bounded.
pub(crate) struct ClientChecker {
    interfaces: TriedInterfaces,
    messages: Messages,
    unsigned: Unsigned,
}

/// What the rules for clients made of one request.
pub(crate) struct CheckedRequest {
    pub is_valid: bool,
    pub lacks_credentials: bool,
    /// The rules that had nothing to check in it. Each stands for the rules of its group.
    pub skipped: Vec<(&'static str, Skip)>,
}

/// Why a group of rules had nothing to check in a request.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Skip {
    NotApplicable(&'static str),
    NotExercised(&'static str),
}

type Applied = Result<(), Skip>;

impl ClientChecker {
    /// For the traffic of an agent since it started, which shows every task that it has made.
    pub(crate) fn from_the_start() -> Self {
        Self::with(Messages::new(true))
    }

    /// For the traffic of an agent that may have made other tasks.
    pub(super) fn joining_late() -> Self {
        Self::with(Messages::new(false))
    }

    fn with(messages: Messages) -> Self {
        Self {
            interfaces: TriedInterfaces::default(),
            messages,
            unsigned: Unsigned::default(),
        }
    }

    /// Checks a request against the card of its version, and the answers to the calls before it.
    pub(crate) fn check(
        &mut self,
        index: usize,
        exchange: &Exchange,
        answer: &Answer,
        card: &Card,
        violations: &mut Violations,
    ) -> CheckedRequest {
        let call = Call::new(exchange, card);
        let mut found = Violations::default();
        let mut sink = found.on(index);
        let sink = &mut sink.on_the_wire();
        let applied = [
            ("client.interface", self.interfaces.check(&call, sink)),
            ("client.operation", body::check(&call, sink)),
            ("client.version", service::check_version(&call, sink)),
            ("client.schema", params::check(&call, sink)),
            ("client.role", self.messages.check(&call, answer, sink)),
            ("client.tenant", interface::check_tenant(&call, sink)),
            ("client.extensions", service::check_extensions(&call, sink)),
            ("client.credentials", self.unsigned.check(index, &call)),
            ("client.capability", service::check_capability(&call, sink)),
        ];
        self.messages.remember(&call, answer);
        let mut broken = found.as_slice().iter().map(|it| it.rule.as_str());
        let is_valid = !broken.any(|rule| GROUNDS_FOR_REFUSAL.contains(&rule));
        violations.extend(found);
        let skipped = applied
            .into_iter()
            .filter_map(|(rule, it)| Some((rule, it.err()?)));
        CheckedRequest {
            is_valid,
            lacks_credentials: credentials::are_missing(&call),
            skipped: skipped.collect(),
        }
    }

    /// The violations that only the end of the traffic decides.
    pub(crate) fn finish(self) -> Violations {
        self.unsigned.finish()
    }
}
