//! Whether a call carries credentials where the card says. Their value is not judged: a client may
//! well test a token that has expired.

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{Applied, Call, History};
use crate::{
    Binding,
    check::Sink,
    protocol::{card::Card, json::items, task::field},
    suite::Abort,
};

/// Where the credential of a scheme travels.
enum Place<'c> {
    Authorization(&'c str),
    Header(&'c str),
    Query(&'c str),
    Cookie(&'c str),
    /// Mutual TLS, which no request shows.
    Connection,
}

impl<'c> Place<'c> {
    fn of(scheme: &'c Value) -> Self {
        let key = &scheme["apiKeySecurityScheme"];
        match (field(key, "location"), field(key, "name")) {
            (Some("query"), Some(name)) => Self::Query(name),
            (Some("cookie"), Some(name)) => Self::Cookie(name),
            (_, Some(name)) => Self::Header(name),
            _ if scheme["mtlsSecurityScheme"].is_object() => Self::Connection,
            _ => Self::Authorization(
                field(&scheme["httpAuthSecurityScheme"], "scheme").unwrap_or("Bearer"),
            ),
        }
    }

    fn is_filled(&self, call: &Call) -> bool {
        let has_header = |name| call.headers(name).any(|it| !it.is_empty());
        match *self {
            Self::Authorization(scheme) => call
                .headers("authorization")
                .filter_map(|it| it.split_once(' '))
                .any(|(named, _)| named.eq_ignore_ascii_case(scheme)),
            Self::Header(name) => has_header(name),
            // gRPC has no query.
            Self::Query(name) if call.binding() == Binding::Grpc => has_header(name),
            Self::Query(name) => call.query(name).is_some(),
            Self::Cookie(name) => {
                let cookies = call.headers("cookie").flat_map(|it| it.split(';'));
                let mut pairs = cookies.filter_map(|it| it.trim().split_once('='));
                pairs.any(|(named, _)| named == name)
            }
            Self::Connection => true,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Authorization(scheme) => format!("`Authorization: {scheme} …`"),
            Self::Header(name) => format!("the header {name}"),
            Self::Query(name) => format!("the query parameter {name}"),
            Self::Cookie(name) => format!("the cookie {name}"),
            Self::Connection => "a client certificate".to_owned(),
        }
    }
}

/// The ways to sign in, each with all the places that it fills.
fn ways(card: &Card) -> Vec<Vec<Place<'_>>> {
    if !card.requires_credentials() {
        return card
            .schemes()
            .map(|(_, scheme)| vec![Place::of(scheme)])
            .collect();
    }
    let way = |requirement: &Value| {
        let named = card
            .schemes()
            .filter(|(name, _)| requirement["schemes"].get(name).is_some());
        named.map(|(_, scheme)| Place::of(scheme)).collect()
    };
    items(&card.0["securityRequirements"])
        .iter()
        .map(way)
        .collect()
}

pub(super) fn are_present(call: &Call) -> bool {
    ways(&call.card)
        .iter()
        .any(|way| way.iter().all(|it| it.is_filled(call)))
}

pub(super) fn judge(call: &Call, history: &History, sink: &mut Sink) -> Applied {
    let card = &call.card;
    let is_private =
        call.exchange.is(Operation::GetExtendedAgentCard) && card.offers("extendedAgentCard");
    let ways = ways(card);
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
        let describe = |way: &Vec<Place>| {
            way.iter()
                .map(Place::describe)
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
