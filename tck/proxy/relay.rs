//! Passing one request on to the agent, and its reply back.

use std::sync::Arc;

use a2a_tck_schemas::Operation;
use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode,
    header::{
        ACCEPT_ENCODING, CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HOST,
        LOCATION, ORIGIN, TE,
    },
    request::Parts,
};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use serde_json::Value;
use url::Url;

use super::{
    capture::{Capture, CopiedBody, OpenCall, Queue, Side},
    card,
    interfaces::{Destination, Interfaces, is_grpc},
    routes::Routes,
};
use crate::{
    Binding,
    http::failure,
    protocol::{card::Card, host, json},
    traffic::{End, Request, codec::grpc},
};

/// The headers that are about one connection (RFC 9110, section 7.6.1).
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "transfer-encoding",
    "upgrade",
];
/// A larger reply is passed on as it is.
const LARGEST_CARD: usize = 32 << 20;

pub(super) struct Relay {
    pub routes: Routes,
    pub interfaces: Arc<Interfaces>,
    pub queue: Queue,
    /// The web pages that may call.
    pub origins: Vec<String>,
    pub hides_grpc: bool,
}

impl Relay {
    /// An error closes the client's connection, or resets its stream, as the agent did.
    pub(super) async fn pass_on(
        self: Arc<Self>,
        route: usize,
        request: http::Request<Incoming>,
    ) -> Result<Response<Body>, reqwest::Error> {
        let (request, body) = request.into_parts();
        if let Err(why) = self.admit(&request) {
            return Ok(refusal(StatusCode::FORBIDDEN, &why));
        }
        let is_get = request.method == Method::GET;
        let card = self.routes.card_at(route, request.uri.path());
        let (route, url) = match card {
            Some((route, url)) if is_get => (route, Some(with_query(url, request.uri.query()))),
            _ => {
                let (route, target) = (self.routes.get(route), request.uri.path_and_query());
                let target = target.filter(|target| target.as_str().starts_with('/'));
                (route, target.and_then(|it| route.url_of(it.as_str())))
            }
        };
        let Some(url) = url.filter(|_| request.method != Method::CONNECT) else {
            return Ok(refusal(
                StatusCode::BAD_REQUEST,
                "the request names no path",
            ));
        };
        let clients = match &route.clients {
            Ok(clients) => clients,
            Err(trouble) => return Ok(refusal(StatusCode::BAD_GATEWAY, &trouble.to_string())),
        };
        let may_be_card = is_get && (card.is_some() || url.path().contains("/.well-known/agent"));
        let head = Request::head(request.method, url, self.outgoing(request.headers));
        let is_http_2 = request.version == http::Version::HTTP_2;
        let client = if is_http_2 && (route.has_grpc || is_grpc(&head)) {
            &clients.grpc
        } else {
            &clients.http
        };
        let mut outgoing = reqwest::Request::new(head.method.clone(), head.url.clone());
        outgoing.headers_mut().clone_from(&head.headers);
        let call = self.queue.open(head).await;
        let body = CopiedBody::new(body, call.clone(), Side::Request);
        *outgoing.body_mut() = (!body.is_end_stream()).then(|| reqwest::Body::wrap(body));
        match client.execute(outgoing).await {
            Ok(response) => Ok(self.pass_back(response.into(), call, may_be_card).await),
            Err(error) => {
                let end = failure(&error);
                call.with(|capture| capture.end(end.clone()));
                match end {
                    End::NoConnection(cause) => {
                        let why = format!("no connection to the agent: {cause}");
                        Ok(refusal(StatusCode::BAD_GATEWAY, &why))
                    }
                    _ => Err(error),
                }
            }
        }
    }

    /// A web page can reach loopback, also under a name of its own that it has pointed there.
    fn admit(&self, request: &Parts) -> Result<(), String> {
        let in_header = request.headers.get_all(HOST).into_iter();
        let in_header = in_header.map(|value| value.to_str().unwrap_or_default());
        let in_target = request.uri.authority().map(|it| it.as_str());
        for authority in in_header.chain(in_target) {
            let is_usual = (authority.strip_prefix("127.0.0.1:"))
                .is_some_and(|port| port.parse::<u16>().is_ok());
            let url = || Url::parse(&format!("http://{authority}"));
            if !is_usual && !url().is_ok_and(|url| host::is_local(&url)) {
                return Err(format!("the host {authority} is not served"));
            }
        }
        let Some(origin) = request.headers.get(ORIGIN) else {
            return Ok(());
        };
        let origin = origin.to_str().unwrap_or_default();
        let allows =
            |it: &String| it == "*" || it.trim_end_matches('/').eq_ignore_ascii_case(origin);
        if self.origins.iter().any(allows) {
            return Ok(());
        }
        Err(format!(
            "pages from {origin} are not served; `--cors {origin}` allows them"
        ))
    }

    /// The client's headers as the agent gets them.
    fn outgoing(&self, mut headers: HeaderMap) -> HeaderMap {
        let takes_trailers = headers.contains_key(TE);
        remove_hop_by_hop(&mut headers);
        headers.remove(HOST);
        if takes_trailers {
            headers.insert(TE, HeaderValue::from_static("trailers"));
        }
        if let Some(readable) = headers.get(ACCEPT_ENCODING).and_then(readable_encodings) {
            headers.insert(ACCEPT_ENCODING, readable);
        }
        headers
    }

    async fn pass_back(
        &self,
        response: Response<reqwest::Body>,
        call: OpenCall,
        may_be_card: bool,
    ) -> Response<Body> {
        let (mut head, body) = response.into_parts();
        let card_call = call.with(|capture| {
            capture.response = Some((head.status, head.headers.clone()));
            if may_be_card {
                return Some((Binding::Card, capture.head.url.clone()));
            }
            self.extended_card_call(capture)
        });
        remove_hop_by_hop(&mut head.headers);
        let location = head.headers.get(LOCATION);
        if let Some(own) = location.and_then(|location| self.own_location(location)) {
            head.headers.insert(LOCATION, own);
        }
        let body = CopiedBody::new(body, call.clone(), Side::Reply);
        let body = match card_call {
            Some((binding, base)) if head.status == StatusCode::OK && !body.is_end_stream() => {
                let served = || call.with(|capture| self.served_card(capture, binding, &base));
                replace(body, &mut head.headers, served).await
            }
            _ => Body::new(body),
        };
        let mut response = Response::new(body);
        (*response.status_mut(), *response.headers_mut()) = (head.status, head.headers);
        response
    }

    /// A redirect within the agent leads back to the proxy.
    fn own_location(&self, location: &HeaderValue) -> Option<HeaderValue> {
        let url = location.to_str().ok()?.parse().ok()?;
        self.routes.own_url(&url)?.parse().ok()
    }

    /// The binding and the URL of the interface, if the request asks for the extended card.
    fn extended_card_call(&self, capture: &Capture) -> Option<(Binding, Url)> {
        const LARGEST_REQUEST: usize = 1024;
        // Its name has this word on every binding, which spares other requests the parsing.
        let body = &capture.request.bytes;
        let has_word = |text: &str| text.contains("Card");
        let is_in_body =
            || body.len() < LARGEST_REQUEST && str::from_utf8(body).is_ok_and(has_word);
        if !has_word(capture.head.url.path()) && !is_in_body() {
            return None;
        }
        let Destination::Interface(binding, base) =
            self.interfaces.destination(&capture.head, body)
        else {
            return None;
        };
        let (exchange, _) = capture.exchange(binding, base);
        (exchange.is(Operation::GetExtendedAgentCard)).then(|| (binding, base.clone()))
    }

    /// The body of a reply that holds a card, with the proxy's addresses.
    fn served_card(&self, capture: &Capture, binding: Binding, base: &Url) -> Option<Bytes> {
        let (exchange, _) = capture.exchange(binding, base);
        let mut card = exchange.reply.as_ref()?.wire_result()?.clone();
        if !Card::resembles(&card) {
            return None;
        }
        card::change_addresses(&mut card, |binding, address| {
            self.routes.own_address(binding, address)
        });
        if self.hides_grpc {
            card::remove_grpc(&mut card);
        }
        card.as_object_mut()?.remove("signatures");
        match binding {
            Binding::Card | Binding::Rest => Some(card.to_string().into()),
            Binding::Grpc => {
                grpc::encode_message(Operation::GetExtendedAgentCard.response(), &card).ok()
            }
            Binding::JsonRpc => {
                let mut envelope: Value = json::parse(&exchange.response?.body).ok()?;
                *envelope.get_mut("result")? = card;
                Some(envelope.to_string().into())
            }
        }
    }
}

/// Reads a body to its end, and gives what `replacement` then has in its place. If that is nothing,
/// or the body is cut or too large, it gives the body as it came.
async fn replace(
    body: CopiedBody<reqwest::Body>,
    headers: &mut HeaderMap,
    replacement: impl FnOnce() -> Option<Bytes>,
) -> Body {
    let (mut rest, mut frames, mut size) = (StreamExt::fuse(BodyStream::new(body)), Vec::new(), 0);
    while size <= LARGEST_CARD
        && frames.last().is_none_or(Result::is_ok)
        && let Some(frame) = rest.next().await
    {
        let chunk = frame.as_ref().ok().and_then(Frame::data_ref);
        size += size_of_val(&frame) + chunk.map_or(0, Bytes::len);
        frames.push(frame);
    }
    if rest.is_done()
        && let Some(bytes) = replacement()
    {
        headers.remove(CONTENT_ENCODING);
        if let Some(length) = headers.get_mut(CONTENT_LENGTH) {
            *length = bytes.len().into();
        }
        frames.retain(|frame| frame.as_ref().is_ok_and(Frame::is_trailers));
        frames.insert(0, Ok(Frame::data(bytes)));
    }
    Body::new(StreamBody::new(stream::iter(frames).chain(rest)).boxed_unsync())
}

/// The card's URL, with the client's query after its own.
fn with_query(url: &Url, query: Option<&str>) -> Url {
    let mut joined = url.clone();
    let queries = Vec::from_iter(url.query().into_iter().chain(query));
    joined.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
    joined
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let values = headers.get_all(CONNECTION).into_iter();
    let named = values.flat_map(|value| value.to_str().unwrap_or_default().split(','));
    let named: Vec<HeaderName> = named.flat_map(|name| name.trim().parse()).collect();
    for name in named.iter().map(HeaderName::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

/// An `Accept-Encoding` without the encodings that the kit cannot read, if it has any.
fn readable_encodings(accepted: &HeaderValue) -> Option<HeaderValue> {
    let is_readable = |offer: &&str| {
        let name = offer.split(';').next().unwrap_or_default().trim();
        ["gzip", "deflate", "identity"].contains(&&*name.to_ascii_lowercase())
    };
    let offers = accepted.to_str().ok()?.split(',').map(str::trim);
    match offers.partition::<Vec<_>, _>(is_readable) {
        (_, unreadable) if unreadable.is_empty() => None,
        (readable, _) if readable.is_empty() => Some(HeaderValue::from_static("identity")),
        (readable, _) => readable.join(", ").parse().ok(),
    }
}

/// A reply of the proxy's own.
fn refusal(status: StatusCode, why: &str) -> Response<Body> {
    let mut response = Response::new(format!("a2a-tck proxy: {why}\n").into());
    *response.status_mut() = status;
    let text = HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, text);
    response
}
