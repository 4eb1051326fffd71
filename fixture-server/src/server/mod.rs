//! The server: it checks a request, reads it, and hands it to an agent or to the control API.

mod agents;
mod body;
mod control;
mod guard;
mod listen;
mod network;
mod outgoing;
mod socket;
mod unsent;

use std::{
    net::SocketAddr,
    sync::{Arc, OnceLock, Weak},
};

use axum::body::Body;
use http::{Request, Response, StatusCode, header::ORIGIN, request::Parts};

use hyper::{
    body::{Body as _, Incoming},
    service::Service,
};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;

use self::{agents::Agents, outgoing::Outgoing};
pub(crate) use self::{guard::Guard, network::Network};
use crate::{
    Error,
    agent::Agent,
    background::Background,
    binding::{Encoder, RawRequest},
    connection::{Connection, Connections},
    edits::Overrides,
    failure::Failure,
    handle::AgentHandle,
    limits,
    options::Options,
    paths,
    script::Script,
    size,
};

pub(crate) struct Server {
    /// The base of every URL that the fixture hands out, with no closing slash.
    pub url: String,
    pub address: SocketAddr,
    pub guard: Guard,
    pub options: Arc<Options>,
    public_host: String,
    chosen_port: Option<u16>,
    tls: Option<TlsAcceptor>,
    overrides: Overrides,
    pub agents: Agents,
    connections: Connections,
    body_budget: Arc<Semaphore>,
    unsent: unsent::Unsent,
    control: OnceLock<TowerToHyperService<axum::Router>>,
}

#[derive(Clone)]
enum Port {
    Http,
    Grpc(Weak<Agent>),
}

impl Server {
    /// The server, and the work of accepting connections on its HTTP port.
    pub(crate) fn start(
        network: Network,
        options: Options,
        overrides: Overrides,
        scripts: &[Script],
    ) -> Result<(Arc<Self>, Background), Error> {
        let (listener, address) = listen::bind(network.address)?;
        let (url, public_host) = network.public_base(address.port());
        let server = Arc::new(Self {
            url,
            address,
            guard: network.guard,
            options: Arc::new(options),
            public_host,
            chosen_port: Some(network.address.port()).filter(|it| *it != 0),
            tls: network.tls,
            overrides,
            agents: Agents::default(),
            connections: Connections::default(),
            body_budget: Semaphore::new(limits::BODY_BYTES).into(),
            unsent: unsent::Unsent::default(),
            control: OnceLock::new(),
        });
        server.agents.load(&server, scripts)?;
        let accepting = listen::accept(listener, Arc::downgrade(&server), Port::Http);
        let accepting = Background::spawn(&server.options.runtime, accepting);
        Ok((server, accepting))
    }

    /// A handle of every agent, those from script files first.
    pub(crate) fn handles(&self) -> Vec<AgentHandle> {
        let agents = self.agents.all().into_iter();
        agents
            .map(|agent| AgentHandle::new(&self.url, agent))
            .collect()
    }

    /// Removes every agent, which ends their streams, and asks connections to close.
    pub(crate) fn shut_down(&self) {
        self.agents.clear();
        self.connections.shut_down();
    }

    pub(crate) async fn all_closed(&self) {
        self.connections.all_closed().await;
    }

    async fn respond(
        self: Arc<Self>,
        port: Port,
        request: Request<Incoming>,
        connection: &Arc<Connection>,
    ) -> Response<Body> {
        connection.record_progress();
        let (head, body) = request.into_parts();
        let checked = self.guard.check(&head);
        let origin = if checked.is_ok() {
            head.headers.get(ORIGIN).cloned()
        } else {
            None
        };
        let is_control = matches!(port, Port::Http) && control::owns(head.uri.path());
        let mut response = match origin.as_ref().and_then(|_| guard::preflight(&head)) {
            Some(preflight) => preflight,
            None if is_control => Box::pin(self.control(checked, head, body, connection)).await,
            None => self.serve(port, checked, head, body, connection).await,
        };
        if let Some(origin) = origin {
            guard::share(response.headers_mut(), origin);
        }
        response
    }

    async fn serve(
        &self,
        port: Port,
        checked: Result<(), Failure>,
        head: Parts,
        body: Incoming,
        connection: &Arc<Connection>,
    ) -> Response<Body> {
        let (agent, encoder) = match &port {
            Port::Http => {
                let path = head.uri.path();
                let agent_path = path.strip_prefix(paths::OAUTH_METADATA).unwrap_or(path);
                (self.agents.at(agent_path), Encoder::Rest)
            }
            Port::Grpc(agent) => (agent.upgrade(), Encoder::Grpc),
        };
        let Some(agent) = agent else {
            return encoder.respond(Err(Failure::http(
                StatusCode::SERVICE_UNAVAILABLE,
                "the agent has stopped",
            )));
        };
        let setup = agent.setup();
        let on_grpc_port = matches!(port, Port::Grpc(_));
        let mut body = self.read(checked, body, setup.most_request_bytes()).await;
        if !on_grpc_port {
            body = body.and_then(|json| size::check_json(&json).map(|()| json));
        }
        let raw = RawRequest {
            on_grpc_port,
            method: head.method,
            uri: head.uri,
            headers: head.headers,
            body,
        };
        let answering = connection.answer();
        let response = agent.respond(setup, raw, connection).await;
        let size = response.body().size_hint().exact();
        if size.is_some_and(|it| it < unsent::LARGE as u64) {
            return response;
        }
        let unsent = self.unsent.clone();
        response.map(|body| {
            Body::new(Outgoing {
                body,
                answering,
                unsent,
            })
        })
    }

    async fn control(
        self: &Arc<Self>,
        checked: Result<(), Failure>,
        head: Parts,
        body: Incoming,
        connection: &Arc<Connection>,
    ) -> Response<Body> {
        let checked = checked.and_then(|()| self.guard.check_control(&head));
        let body = match self.read(checked, body, limits::SCRIPT_BYTES).await {
            Ok(body) => body,
            Err(refusal) => return control::refuse(&refusal),
        };
        let _answering = connection.answer();
        let mut request = Request::from_parts(head, Body::from(body));
        request.extensions_mut().insert(self.clone());
        let router = self
            .control
            .get_or_init(|| TowerToHyperService::new(control::router()));
        let Ok(response) = router.call(request).await;
        response
    }

    async fn read(
        &self,
        checked: Result<(), Failure>,
        body: Incoming,
        most: usize,
    ) -> Result<bytes::Bytes, Failure> {
        let time = self.options.client_time;
        if let Err(refusal) = checked {
            body::discard(body, time);
            return Err(refusal);
        }
        body::read(body, most, time, &self.body_budget).await
    }
}
