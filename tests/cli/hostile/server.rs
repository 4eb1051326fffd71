//! A server in front of the fixture that answers some requests itself, and badly.

use std::sync::Arc;

use a2a_tck_fixture::Builder;
use a2a_tck_schemas::{Binding, CARD_PATH, Operation};
use axum::{Router, body::Body, extract::Request, response::Response};
use bytes::Bytes;
use http::{
    HeaderMap, Method,
    header::{CONTENT_LENGTH, HOST},
};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{net::TcpListener, runtime::Runtime};

use crate::support::Agent;

/// A request that the server got.
#[derive(Clone)]
pub struct Call {
    pub binding: Binding,
    pub operation: Option<Operation>,
    pub target: String,
    pub headers: HeaderMap,
    /// The body, if it is JSON.
    pub json: Value,
}

type Edit = dyn Fn(Binding, Bytes) -> Bytes + Send + Sync;
type Answer = dyn Fn(&Call, &Value) -> Option<Response> + Send + Sync;

/// It takes every binding on one port, and stops when it is dropped.
pub struct Server {
    pub url: String,
    pub calls: Arc<Mutex<Vec<Call>>>,
    pub behind: Agent,
    runtime: Option<Runtime>,
}

struct Front {
    answer: Box<Answer>,
    edit: Arc<Edit>,
    card: Value,
    calls: Arc<Mutex<Vec<Call>>>,
    http: (reqwest::Client, String),
    grpc: (reqwest::Client, String),
}

impl Server {
    /// `answer` gets each request and the card. What it leaves unanswered goes to the fixture.
    pub fn start(
        fixture: Builder,
        answer: impl Fn(&Call, &Value) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        Self::with(fixture, Box::new(answer), Arc::new(|_, bytes| bytes))
    }

    /// Every piece of the fixture's replies passes through `edit`.
    pub fn editing(edit: impl Fn(Binding, Bytes) -> Bytes + Send + Sync + 'static) -> Self {
        Self::with(
            a2a_tck_fixture::Fixture::builder(),
            Box::new(|_, _| None),
            Arc::new(edit),
        )
    }

    fn with(fixture: Builder, answer: Box<Answer>, edit: Arc<Edit>) -> Self {
        let (behind, runtime) = (Agent::start(fixture), Runtime::new().unwrap());
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (url, grpc) = (
            format!("http://{address}"),
            behind.fixture.urls().grpc.unwrap(),
        );
        let card = behind
            .fixture
            .card()
            .to_string()
            .replace(&behind.url, &url)
            .replace(&grpc, &address);
        let front = Arc::new(Front {
            answer,
            edit,
            card: serde_json::from_str(&card).unwrap(),
            calls: Arc::default(),
            http: (client().build().unwrap(), behind.url.clone()),
            grpc: (
                client().http2_prior_knowledge().build().unwrap(),
                format!("http://{grpc}"),
            ),
        });
        let calls = front.calls.clone();
        let router = Router::new().fallback(async move |request| front.serve(request).await);
        let listener = axum::serve::ListenerExt::tap_io(listener, |it| drop(it.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, router).into_future());
        Self {
            url,
            calls,
            behind,
            runtime: Some(runtime),
        }
    }

    /// Closes the port and every connection at once, as a crash does.
    pub fn die(&mut self) {
        self.runtime = None;
    }
}

pub fn client() -> reqwest::ClientBuilder {
    #[expect(deprecated, reason = "the kit itself uses ring")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

impl Front {
    async fn serve(&self, request: Request) -> Response {
        let (mut head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX)
            .await
            .unwrap_or_default();
        let call = Call::of(&head, &body);
        self.calls.lock().push(call.clone());
        if let Some(response) = (self.answer)(&call, &self.card) {
            return response;
        }
        if call.target == CARD_PATH {
            return super::reply::json(self.card.to_string());
        }
        let (client, base) = if call.binding == Binding::Grpc {
            &self.grpc
        } else {
            &self.http
        };
        head.headers.remove(HOST);
        let passed = client.request(head.method, format!("{base}{}", call.target));
        let Ok(mut reply) = passed.headers(head.headers).body(body).send().await else {
            return super::reply::cut();
        };
        reply.headers_mut().remove(CONTENT_LENGTH);
        let (edit, binding) = (self.edit.clone(), call.binding);
        let edit = move |body: reqwest::Body| {
            body.map_frame(move |frame| frame.map_data(|it| edit(binding, it)))
        };
        http::Response::from(reply).map(edit).map(Body::new)
    }
}

impl Call {
    fn of(head: &http::request::Parts, body: &Bytes) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let path = head.uri.path();
        let (binding, operation) = match path.split('/').collect::<Vec<_>>()[1..] {
            ["jsonrpc", ..] => (
                Binding::JsonRpc,
                json["method"].as_str().and_then(|it| it.parse().ok()),
            ),
            ["rest", ..] => (Binding::Rest, route(&head.method, &path["/rest".len()..])),
            [service, method] if service.ends_with("Service") => {
                (Binding::Grpc, method.parse().ok())
            }
            _ => (Binding::Card, None),
        };
        let target = head.uri.path_and_query().unwrap().to_string();
        Self {
            binding,
            operation,
            target,
            headers: head.headers.clone(),
            json,
        }
    }

    pub fn streams(&self) -> bool {
        self.operation.is_some_and(Operation::streams)
    }
}

fn route(method: &Method, path: &str) -> Option<Operation> {
    let shape = |path: &str| {
        (
            path.matches('/').count(),
            path.split([':', '/']).nth(1).map(str::to_owned),
            path.split(':').nth(1).map(str::to_owned),
        )
    };
    Operation::ALL
        .iter()
        .copied()
        .find(|it| it.verb() == method && shape(it.path()) == shape(path))
}
