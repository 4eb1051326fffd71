//! From the fixture's journal to calls. Bodies are decoded anew, so that the fixture's leniency
//! hides nothing.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use a2a_tck_fixture::{self as fixture, AgentHandle, Fixture, Outcome, Urls, WebhookAttempt};
use a2a_tck_schemas::{Version, media_type};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::{
    Binding, Settings,
    check::client::{Answer, ShownTask},
    http::{Network, fetch},
    protocol::{card::Card, host::parse_address, json, task::Phase},
    report::{
        Evidence, evidence,
        secrets::{Secrets, SeenSecrets},
    },
    traffic::{End, Exchange, ExchangeBuilder, Request, Transcript, codec, dialect::lift},
};

/// Tells the kit's own requests for a card from the client's.
const OWN_HEADER: HeaderName = HeaderName::from_static("a2a-tck-judge");

pub(super) struct Journal {
    pub calls: Vec<Call>,
    /// A card for each time that the client fetched one, in the shape of 1.0.
    pub cards: Vec<Card>,
    /// How many requests the fixture got and no longer holds.
    pub lost: usize,
    /// For a trace: the requests that are no calls, such as card fetches, and webhook attempts.
    pub others: Vec<Evidence>,
}

/// One request of the client.
pub(super) struct Call {
    pub exchange: Arc<Exchange>,
    /// The card of the agent that got it, as that was served, for the call's version.
    pub card: Card,
    /// The journal has this also where it had no room for the reply.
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

pub(super) async fn read(fixture: &Fixture, trace: bool) -> Journal {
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
    let start = requests
        .first()
        .map_or(SystemTime::UNIX_EPOCH, |first| first.time);
    let mut others = Vec::new();
    if trace {
        for request in &requests {
            if binding_of(request).is_none() {
                others.extend(traced(request, None, start));
            }
            let attempts = request.webhooks.iter();
            others.extend(attempts.filter_map(|attempt| traced(request, Some(attempt), start)));
        }
    }
    let call = |request: fixture::Request| sites.get(&request.agent)?.call(request, start);
    Journal {
        calls: requests.into_iter().filter_map(call).collect(),
        cards,
        lost,
        others,
    }
}

/// A request with its answer, or else this attempt at its webhook, with credentials masked. Times
/// count from `start`.
pub(crate) fn traced(
    noted: &fixture::Request,
    attempt: Option<&WebhookAttempt>,
    start: SystemTime,
) -> Option<Evidence> {
    let site = Site::new(noted.agent_urls(), noted.agent_card());
    let binding = binding_of(noted).or(noted.binding).unwrap_or(Binding::Rest);
    let call = site.exchange(noted, binding, start)?;
    let delivery = match attempt {
        Some(attempt) => Some(site.delivery(&call, attempt, start)?),
        None => None,
    };
    let secrets = SeenSecrets::new(Secrets::of(&[], Vec::new()))
        .with_those_in([&call].into_iter().chain(&delivery), &site.card);
    // The tasks of a fixture are no secret.
    let mut transcript = Transcript::default();
    for task in call
        .result()
        .iter()
        .flat_map(|page| json::items(&page["tasks"]))
    {
        transcript.claim(task["id"].as_str().unwrap_or_default());
    }
    Some(evidence::of(
        delivery.as_ref().unwrap_or(&call),
        &transcript,
        &secrets,
    ))
}

impl Site {
    /// Quirks edit the card on its way out, so it is fetched. A fault may leave none to fetch.
    async fn of(agent: &AgentHandle) -> Self {
        let urls = agent.urls();
        let http = card_url(&urls);
        let mut settings = Settings::new(http.clone());
        settings.credentials.headers.insert(OWN_HEADER, 1.into());
        agent.clear_trouble();
        let reply = fetch(&Network::new(settings), codec::get(http)).await.ok();
        let served = reply
            .as_ref()
            .and_then(Exchange::result)
            .filter(|it| Card::resembles(it));
        Self::new(&urls, served.cloned().unwrap_or_else(|| agent.card()))
    }

    fn new(urls: &Urls, card: Value) -> Self {
        let http = card_url(urls);
        Self {
            card_0_3: card
                .get("url")
                .map(|_| Card(lift::card_with_all_interfaces(&card).into())),
            card: Card(card.into()),
            rest: format!("{}/rest", urls.url.trim_end_matches('/'))
                .parse()
                .expect("the fixture hands out valid URLs"),
            grpc: urls
                .grpc
                .as_ref()
                .and_then(|it| parse_address(Binding::Grpc, it, &http)),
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
    fn call(&self, noted: fixture::Request, start: SystemTime) -> Option<Call> {
        let exchange = self.exchange(&noted, binding_of(&noted)?, start)?;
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

    fn exchange(
        &self,
        noted: &fixture::Request,
        binding: Binding,
        start: SystemTime,
    ) -> Option<Exchange> {
        let at = noted.time.duration_since(start).unwrap_or_default();
        let mut url = match (&self.grpc, noted.binding) {
            (Some(grpc), Some(Binding::Grpc)) => grpc.clone(),
            _ => self.http.clone(),
        };
        url.set_path(&sent_path(noted));
        url.set_query(Some(&*noted.query).filter(|it| !it.is_empty()));
        let head = Request::head(
            noted.method.parse().ok()?,
            url,
            self.headers(&noted.headers),
        );
        let mut builder = ExchangeBuilder::call(binding, &self.rest, head, at);
        let read = if was_refused_unread(noted, binding) {
            Err(End::OverLimit(
                "the fixture refused the body unread".to_owned(),
            ))
        } else {
            builder.chunk(&noted.body, at).and_then(|()| builder.end())
        };
        let (end, took) = add_response(&mut builder, noted, at);
        let cut_short = noted
            .truncated
            .then(|| "the journal had no room for all that was sent".to_owned());
        let notes = Vec::from_iter(noted.rule_note().into_iter().chain(cut_short));
        Some(Exchange {
            note: (!notes.is_empty()).then(|| notes.join("; ")),
            ..builder.finish(read.err().unwrap_or(end), at + took)
        })
    }

    /// `call` is the one that registered the webhook.
    fn delivery(
        &self,
        call: &Exchange,
        attempt: &WebhookAttempt,
        start: SystemTime,
    ) -> Option<Exchange> {
        let at = attempt.time.duration_since(start).unwrap_or_default();
        let head = Request::head(
            Method::POST,
            attempt.url.parse().ok()?,
            self.headers(&attempt.headers),
        );
        let mut builder = ExchangeBuilder::delivery(call.binding, call.version, head, at);
        // The builder keeps a limit that was passed, and ends the exchange with it.
        let _ = builder
            .chunk(&attempt.body, at)
            .and_then(|()| builder.end());
        if let Some(status) = status_code(attempt.status) {
            builder.response_head(status, HeaderMap::new());
        }
        let failure = attempt
            .error
            .as_ref()
            .map(|error| format!(" got no answer: {error}"));
        Some(Exchange {
            note: Some(format!(
                "attempt {}{}",
                attempt.attempt,
                failure.unwrap_or_default()
            )),
            ..builder.finish(End::Complete, at + duration(attempt.duration_ms))
        })
    }

    /// The headers of a request, with those that hold a credential marked.
    fn headers(&self, pairs: &[(String, String)]) -> HeaderMap {
        let mut headers = header_map(pairs);
        for (name, value) in &mut headers {
            let mut cards = self.card_0_3.iter().chain([&self.card]);
            value.set_sensitive(cards.any(|card| card.is_secret(name.as_str())));
        }
        headers
    }
}

fn card_url(urls: &Urls) -> Url {
    urls.card.parse().expect("the fixture hands out valid URLs")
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

/// A request that reached no interface is told by its looks. Looking for a card, a key or a token
/// in the wrong place is no call.
fn binding_of(noted: &fixture::Request) -> Option<Binding> {
    if ["OPTIONS", "HEAD"].contains(&&*noted.method) || noted.oauth.is_some() {
        return None;
    }
    if let Some(binding) = noted.binding {
        return (binding != Binding::Card).then_some(binding);
    }
    if url::form_urlencoded::parse(&noted.body).any(|(name, _)| name == "grant_type") {
        return None;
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

/// Feeds the builder what the fixture sent. Returns how that ended, and after how long.
fn add_response(
    builder: &mut ExchangeBuilder,
    noted: &fixture::Request,
    at: Duration,
) -> (End, Duration) {
    let (outcome, sent) = (&noted.outcome, noted.response.as_ref());
    if let Some(status) = status_code(outcome.status) {
        builder.response_head(
            status,
            sent.map(|sent| header_map(&sent.headers))
                .unwrap_or_default(),
        );
    }
    // The builder keeps a limit that was passed, and ends the exchange with it.
    let chunks = sent.map_or(&[][..], |sent| &sent.chunks);
    let _ = chunks
        .iter()
        .try_for_each(|chunk| builder.chunk(&chunk.bytes, at + chunk.after));
    let took = duration(outcome.duration_ms);
    if outcome.end != fixture::End::Complete {
        return (
            End::Cut("the client left, or trouble cut it".to_owned()),
            took,
        );
    }
    if let Some(sent) = sent
        && !noted.truncated
    {
        builder.trailers(header_map(&sent.trailers));
        let _ = builder.end();
    }
    // The client may act on the last chunk before the fixture is done with the call.
    (End::Complete, chunks.last().map_or(took, |last| last.after))
}

fn status_code(status: Option<u16>) -> Option<StatusCode> {
    StatusCode::from_u16(status?).ok()
}

fn duration(milliseconds: Option<f64>) -> Duration {
    Duration::from_secs_f64(milliseconds.unwrap_or_default() / 1000.0)
}

fn header_map(pairs: &[(String, String)]) -> HeaderMap {
    let header = |(name, value): &(String, String)| {
        let value = HeaderValue::from_bytes(value.as_bytes()).ok()?;
        Some((name.parse::<HeaderName>().ok()?, value))
    };
    pairs.iter().filter_map(header).collect()
}
