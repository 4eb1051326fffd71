//! Whether a call carries credentials where the card says. Their value is not judged: a client may
//! well test a token that has expired.

use a2a_tck_schemas::Operation;

use super::{Applied, Call, History};
use crate::{Binding, check::Sink, protocol::card::Scheme, suite::Abort};

fn carries(call: &Call, scheme: Scheme) -> bool {
    let has_header = |name| call.headers(name).any(|it| !it.is_empty());
    match scheme {
        Scheme::Http(scheme) => call
            .headers("authorization")
            .filter_map(|it| it.split_once(' '))
            .any(|(named, _)| named.eq_ignore_ascii_case(scheme)),
        Scheme::Header(name) => has_header(name),
        // gRPC has no query.
        Scheme::Query(name) if call.binding() == Binding::Grpc => has_header(name),
        Scheme::Query(name) => call.query(name).is_some(),
        Scheme::Cookie(name) => {
            let cookies = call.headers("cookie").flat_map(|it| it.split(';'));
            let mut pairs = cookies.filter_map(|it| it.trim().split_once('='));
            pairs.any(|(named, _)| named == name)
        }
        Scheme::MutualTls | Scheme::Unreadable => true,
    }
}

pub(super) fn are_present(call: &Call) -> bool {
    let is_met = |way: &Vec<Scheme>| way.iter().all(|&scheme| carries(call, scheme));
    call.card.requirements().iter().any(is_met)
}

pub(super) fn judge(call: &Call, history: &History, sink: &mut Sink) -> Applied {
    let card = &call.card;
    let is_private =
        call.exchange.is(Operation::GetExtendedAgentCard) && card.offers("extendedAgentCard");
    let ways = card.requirements();
    if ways.is_empty() || !(card.requires_credentials() || is_private) {
        return Err(Abort::not_applicable("no call needed credentials"));
    }
    // A client may wait for the challenge, and then make the call again.
    let kind = (call.binding(), call.operation());
    let is_retried = history
        .last_signed_in
        .get(&kind)
        .is_some_and(|&last| last > call.sequence);
    if !are_present(call) && !is_retried {
        let describe = |way: &Vec<Scheme>| {
            way.iter()
                .map(Scheme::to_string)
                .collect::<Vec<_>>()
                .join(" and ")
        };
        let expected: Vec<_> = ways.iter().map(describe).collect();
        sink.add(
            "client.credentials",
            expected.join(", or "),
            "none there, and no retry with them",
        );
    }
    Ok(())
}
