//! From the fixture's journal to calls. Bodies are decoded anew, so that the fixture's leniency
//! hides nothing.

use std::{collections::HashMap, sync::Arc};

use a2a_tck_fixture::{self as fixture, AgentHandle, Fixture};
use a2a_tck_schemas::{Operation, media_type};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::{Call, params};
use crate::{
    Binding, Settings,
    http::{Network, fetch},
    protocol::{card::Card, host::parse_address, json},
    traffic::{
        Exchange, Request, Response, Subject,
        codec::{self, grpc},
    },
};

/// Tells the kit's own requests for a card from the client's.
const OWN_HEADER: HeaderName = HeaderName::from_static("a2a-tck-judge");

pub(super) struct Journal {
    pub calls: Vec<Call>,
    /// How often the client fetched a card.
    pub cards: usize,
    /// How many requests the fixture got and no longer holds.
    pub lost: usize,
}

/// An agent of the fixture, as its clients see it.
struct Site {
    card: Arc<Card>,
    http: Url,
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
        .count();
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
        Self {
            card: Arc::new(Card(served.cloned().unwrap_or_else(|| agent.card()).into())),
            grpc: urls
                .grpc
                .and_then(|it| parse_address(Binding::Grpc, &it, &http)),
            http,
        }
    }

    /// Nothing for a request that is not meant as an operation.
    fn call(&self, noted: fixture::Request) -> Option<Call> {
        let binding = binding_of(&noted)?;
        let is_unread = is_unread(&noted, binding);
        let headers = self.headers(&noted);
        let (operation, sent) = decode(&noted, &headers, binding);
        let sent = sent.filter(|_| !is_unread);
        let canonical =
            |(operation, sent): (Operation, _)| params::canonical(&operation.request(), sent);
        let params = operation.zip(sent.as_ref()).map(canonical);
        let base = self
            .grpc
            .as_ref()
            .filter(|_| noted.binding == Some(Binding::Grpc));
        let mut url = base.unwrap_or(&self.http).clone();
        url.set_path(&noted.path);
        url.set_query(Some(&*noted.query).filter(|it| !it.is_empty()));
        let request = Request {
            headers,
            params: sent.unwrap_or_default(),
            ..codec::request(binding, noted.method.parse().ok()?, url, Some(noted.body))
        };
        let subject = operation.map_or(Subject::Raw, Subject::Call);
        Some(Call {
            sequence: noted.sequence,
            exchange: Arc::new(Exchange {
                response: response(&noted.outcome),
                ..Exchange::new(binding, subject, request)
            }),
            card: self.card.clone(),
            params,
            is_unread,
            is_routed: noted.binding.is_some(),
            outcome: noted.outcome,
        })
    }

    fn headers(&self, noted: &fixture::Request) -> HeaderMap {
        let header = |(name, value): &(String, String)| {
            let mut value = HeaderValue::from_bytes(value.as_bytes()).ok()?;
            value.set_sensitive(self.card.is_secret(name));
            Some((name.parse::<HeaderName>().ok()?, value))
        };
        noted.headers.iter().filter_map(header).collect()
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

fn is_unread(noted: &fixture::Request, binding: Binding) -> bool {
    if binding == Binding::Grpc {
        return noted.body.is_empty();
    }
    let announced = noted.header("content-length").is_some_and(|it| it != "0");
    let is_refused = matches!(noted.outcome.status, None | Some(403 | 408 | 413 | 503));
    let is_encoded = noted
        .header("content-encoding")
        .is_some_and(|it| it != "identity");
    is_encoded || (noted.body.is_empty() && (announced || (is_refused && noted.method == "POST")))
}

/// The operation and its request message. HTTP+JSON spreads that over path, query and body, which
/// the journal has already joined.
fn decode(
    noted: &fixture::Request,
    headers: &HeaderMap,
    binding: Binding,
) -> (Option<Operation>, Option<Value>) {
    match binding {
        Binding::JsonRpc => {
            let Ok(Value::Object(mut envelope)) = json::parse(&noted.body) else {
                return (None, None);
            };
            let operation = envelope
                .get("method")
                .and_then(|it| it.as_str()?.parse().ok());
            let params = envelope.remove("params").filter(|it| !it.is_null());
            (operation, Some(params.unwrap_or_else(|| json!({}))))
        }
        Binding::Grpc => {
            let read = |operation| grpc::decode_request(operation, headers, &noted.body).ok();
            (noted.operation, noted.operation.and_then(read))
        }
        _ => (noted.operation, noted.params.clone()),
    }
}

/// The journal keeps no reply, only its status and the text of an error.
fn response(outcome: &fixture::Outcome) -> Option<Response> {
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
