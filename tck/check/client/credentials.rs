//! Whether a call carries credentials where the card says. Their value is not checked: a client may
//! well test a token that has expired.

use std::collections::BTreeMap;

use a2a_tck_schemas::{Binding, Operation, Version};

use super::{Applied, Call, Skip};
use crate::{check::Violations, protocol::card::Scheme};

/// The calls that lacked credentials. A client may wait for the challenge and then make the call
/// again, so they count only if no call of their kind follows with credentials.
#[derive(Default)]
pub(super) struct Unsigned(BTreeMap<(Binding, Version, Option<Operation>), Violations>);

impl Unsigned {
    pub(super) fn check(&mut self, index: usize, call: &Call) -> Applied {
        if !are_needed(call) {
            return Err(Skip::NotApplicable("no call needed credentials"));
        }
        let kind = (call.binding, call.version, call.operation());
        if !are_missing(call) {
            self.0.remove(&kind);
            return Ok(());
        }
        let describe =
            |way: &Vec<Scheme>| Vec::from_iter(way.iter().map(Scheme::to_string)).join(" and ");
        let ways: Vec<_> = call.card.requirements().iter().map(describe).collect();
        self.0.entry(kind).or_default().on(index).add(
            "client.credentials",
            ways.join(", or "),
            "none there, and no retry with them",
        );
        Ok(())
    }

    pub(super) fn finish(self) -> Violations {
        let mut violations = Violations::default();
        self.0
            .into_values()
            .for_each(|of_kind| violations.extend(of_kind));
        violations
    }
}

fn are_needed(call: &Call) -> bool {
    let card = call.card;
    let is_private = call.is(Operation::GetExtendedAgentCard) && card.offers("extendedAgentCard");
    (card.requires_credentials() || is_private) && !card.requirements().is_empty()
}

pub(super) fn are_missing(call: &Call) -> bool {
    let is_met = |way: &Vec<Scheme>| way.iter().all(|&scheme| carries(call, scheme));
    are_needed(call) && !call.card.requirements().iter().any(is_met)
}

fn carries(call: &Call, scheme: Scheme) -> bool {
    let has_header = |name| call.headers(name).any(|it| !it.is_empty());
    match scheme {
        Scheme::Http(scheme) => call
            .headers("authorization")
            .filter_map(|it| it.split_once(' '))
            .any(|(named, _)| named.eq_ignore_ascii_case(scheme)),
        Scheme::Header(name) => has_header(name),
        // gRPC has no query.
        Scheme::Query(name) if call.binding == Binding::Grpc => has_header(name),
        Scheme::Query(name) => call.query(name).is_some(),
        Scheme::Cookie(name) => {
            let cookies = call.headers("cookie").flat_map(|it| it.split(';'));
            let mut pairs = cookies.filter_map(|it| it.trim().split_once('='));
            pairs.any(|(named, _)| named == name)
        }
        Scheme::MutualTls | Scheme::Unreadable => true,
    }
}
