//! From the fixture's journal to calls. Bodies are decoded anew, so that the fixture's leniency
//! hides nothing.

use std::{collections::HashMap, sync::Arc, time::Duration};

use a2a_tck_fixture::{self as fixture, AgentHandle, Fixture, Outcome};
use a2a_tck_schemas::{Version, media_type};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde_json::Value;
use url::Url;

use crate::{
    Binding, Settings,
    check::client::{Answer, ShownTask},
    http::{Network, fetch},
    protocol::{card::Card, host::parse_address, json, task::Phase},
    traffic::{End, Exchange, ExchangeBuilder, Request, Response, codec, dialect::lift},
};

/// Tells the kit's own requests for a card from the client's.
const OWN_HEADER: HeaderName = HeaderName::from_static("a2a-tck-judge");

pub(super) struct Journal {
    pub calls: Vec<Call>,
    /// A card for each time that the client fetched one, in the shape of 1.0.
    pub cards: Vec<Card>,
    /// How many requests the fixture got and no longer holds.
    pub lost: usize,
}

/// One request of the client.
pub(super) struct Call {
    pub exchange: Arc<Exchange>,
    /// The card of the agent that got it, as that was served, for the call's version.
    pub card: Card,
    /// The journal keeps this in place of the reply.
    outcome: Outcome,
}

impl Call {
    pub(super) fn answer(&self) -> Answer<'_> {
        let outcome = &self.outcome;
        let task = outcome.task_id.as_deref().map(|id| ShownTask {
            id,
            context_id: outcome.context_id.as_deref(),
            is_finished: outcome
                .state
                .is_some_and(|it| Phase::named(it) == Phase::Terminal),
        });
        Answer {
            is_refusal: outcome.error.is_some() && !self.was_denied(),
            error: outcome.error.as_ref().and_then(|name| name.parse().ok()),
            tasks: task.into_iter().collect(),
        }
    }

    pub(super) fn was_denied(&self) -> bool {
        matches!(self.outcome.status, Some(401 | 403))
            || matches!(
                self.outcome.error.as_deref(),
                Some("UNAUTHENTICATED" | "PERMISSION_DENIED")
            )
    }
}

/// An agent of the fixture, as its clients see it.
struct Site {
    card: Card,
    /// The card as a 0.3 client reads it, if it has the fields of 0.3.
    card_0_3: Option<Card>,
    http: Url,
    /// What HTTP+JSON routes start with.
    rest: Url,
    grpc: Option<Url>,
}

pub(super) async fn read(fixture: &Fixture) -> Journal {
    let mut sites = HashMap::new();
    for agent in fixture.agents() {
        sites.insert(agent.url().to_owned(), Site::of(&agent).await);
    }
    // The kit's own requests come last, so the numbers also show a loss at the end.
    let mut requests = fixture.journal().requests;
    let lost = requests
        .last()
        .map_or(0, |it| it.sequence as usize - requests.len());
    requests.retain(|it| it.header(OWN_HEADER.as_str()).is_none());
    let cards = requests
        .iter()
        .filter(|it| it.binding == Some(Binding::Card))
        .filter_map(|fetch| Some(sites.get(&fetch.agent)?.interfaces_card().clone()))
        .collect();
    let call = |request: fixture::Request| sites.get(&request.agent)?.call(request);
    Journal {
        calls: requests.into_iter().filter_map(call).collect(),
        cards,
        lost,
    }
}

impl Site {
    /// Quirks edit the card on its way out, so it is fetched. A fault may leave none to fetch.
    async fn of(agent: &AgentHandle) -> Self {
        let urls = agent.urls();
        let http: Url = urls.card.parse().expect("the fixture hands out valid URLs");
        let mut settings = Settings::new(http.clone());
        settings.credentials.headers.insert(OWN_HEADER, 1.into());
        agent.clear_trouble();
        let reply = fetch(&Network::new(settings), codec::get(http.clone()))
            .await
            .ok();
        let served = reply
            .as_ref()
            .and_then(Exchange::result)
            .filter(|it| Card::resembles(it));
        let card: Value = served.cloned().unwrap_or_else(|| agent.card());
        Self {
            card_0_3: card
                .get("url")
                .map(|_| Card(lift::card_with_all_interfaces(&card).into())),
            card: Card(card.into()),
            rest: format!("{}/rest", agent.url().trim_end_matches('/'))
                .parse()
                .expect("the fixture hands out valid URLs"),
            grpc: urls
                .grpc
                .and_then(|it| parse_address(Binding::Grpc, &it, &http)),
            http,
        }
    }

    /// The card with `supportedInterfaces`, which one of 0.3 alone does not have as it is served.
    fn interfaces_card(&self) -> &Card {
        match &self.card_0_3 {
            Some(card) if self.card.interfaces().is_empty() => card,
            _ => &self.card,
        }
    }

    /// Nothing for a request that is not meant as an operation.
    fn call(&self, noted: fixture::Request) -> Option<Call> {
        let exchange = self.exchange(&noted)?;
        let card = match (&self.card_0_3, exchange.version) {
            (Some(card), Version::V0_3) => card,
            _ => &self.card,
        };
        Some(Call {
            card: card.clone(),
            exchange: Arc::new(exchange),
            outcome: noted.outcome,
        })
    }

    fn exchange(&self, noted: &fixture::Request) -> Option<Exchange> {
        // The journal has no times. Its order is that in which the requests arrived.
        const UNKNOWN: Duration = Duration::ZERO;
        let binding = binding_of(noted)?;
        let mut url = match (&self.grpc, noted.binding) {
            (Some(grpc), Some(Binding::Grpc)) => grpc.clone(),
            _ => self.http.clone(),
        };
        url.set_path(&sent_path(noted));
        url.set_query(Some(&*noted.query).filter(|it| !it.is_empty()));
        let head = Request::head(noted.method.parse().ok()?, url, self.headers(noted));
        let mut builder = ExchangeBuilder::call(binding, &self.rest, head, UNKNOWN);
        let read = if was_refused_unread(noted, binding) {
            Err(End::OverLimit(
                "the fixture refused the body unread".to_owned(),
            ))
        } else {
            builder
                .chunk(&noted.body, UNKNOWN)
                .and_then(|()| builder.end())
        };
        Some(Exchange {
            response: response(&noted.outcome),
            ..builder.finish(read.err().unwrap_or(End::Complete), UNKNOWN)
        })
    }

    fn headers(&self, noted: &fixture::Request) -> HeaderMap {
        let header = |(name, value): &(String, String)| {
            let mut value = HeaderValue::from_bytes(value.as_bytes()).ok()?;
            value.set_sensitive(
                self.card_0_3
                    .iter()
                    .chain([&self.card])
                    .any(|card| card.is_secret(name)),
            );
            Some((name.parse::<HeaderName>().ok()?, value))
        };
        noted.headers.iter().filter_map(header).collect()
    }
}

/// A path appended to a base URL that ends with a slash doubles it, which is no fault of the client.
fn sent_path(noted: &fixture::Request) -> String {
    match Url::parse(&noted.agent) {
        Ok(base) if noted.agent.ends_with('/') => {
            noted
                .path
                .replacen(&format!("{}/", base.path()), base.path(), 1)
        }
        _ => noted.path.clone(),
    }
}

/// A request that reached no interface is told by its looks. Looking for a card or a key in the
/// wrong place is no call.
fn binding_of(noted: &fixture::Request) -> Option<Binding> {
    if ["OPTIONS", "HEAD"].contains(&&*noted.method) {
        return None;
    }
    if let Some(binding) = noted.binding {
        return (binding != Binding::Card).then_some(binding);
    }
    let is_read = |word| noted.path.split('/').any(|it| it == word);
    if noted
        .header("content-type")
        .is_some_and(|it| it.starts_with(media_type::GRPC))
    {
        Some(Binding::Grpc)
    } else if json::parse(&noted.body).is_ok_and(|it| it.get("jsonrpc").is_some()) {
        Some(Binding::JsonRpc)
    } else {
        (noted.method != "GET" || is_read("tasks") || is_read("extendedAgentCard"))
            .then_some(Binding::Rest)
    }
}

fn was_refused_unread(noted: &fixture::Request, binding: Binding) -> bool {
    let announced = noted.header("content-length").is_some_and(|it| it != "0");
    let is_refused = matches!(noted.outcome.status, None | Some(403 | 408 | 413 | 503));
    noted.body.is_empty()
        && (binding == Binding::Grpc || announced || (is_refused && noted.method == "POST"))
}

/// The journal keeps no reply, only its status and the text of an error.
fn response(outcome: &Outcome) -> Option<Response> {
    let error = outcome.error.as_ref().zip(outcome.message.as_ref());
    Some(Response {
        status: StatusCode::from_u16(outcome.status?).ok()?,
        headers: HeaderMap::new(),
        trailers: HeaderMap::new(),
        body: error
            .map(|(name, text)| format!("{name}: {text}"))
            .unwrap_or_default()
            .into(),
    })
}
