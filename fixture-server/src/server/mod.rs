//! The front door: it checks a request, reads it, and hands it to an agent or to the control API.

mod agents;
mod body;
mod guard;
mod link;
mod listen;
mod network;
mod outgoing;
mod unsent;
mod watched;

use std::{
    net::SocketAddr,
    sync::{Arc, OnceLock, Weak, atomic::AtomicU64},
};

use axum::body::Body;
use http::{Request, Response, StatusCode, header::ORIGIN, request::Parts};

use hyper::{
    body::{Body as _, Incoming},
    service::Service,
};
use hyper_util::service::TowerToHyperService;
use parking_lot::RwLock;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;

use self::outgoing::Outgoing;
pub(crate) use self::{guard::Guard, link::Link, network::Network};
use crate::{
    Error,
    agent::Agent,
    background::Background,
    binding::{Arrival, Wire},
    bulk, control,
    failure::Failure,
    limits,
    options::Options,
    script::Script,
    tamper::Deviations,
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
    deviations: Deviations,
    agents: RwLock<Vec<agents::Mounted>>,
    agents_made: AtomicU64,
    links: link::Links,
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
        deviations: Deviations,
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
            deviations,
            agents: RwLock::default(),
            agents_made: AtomicU64::default(),
            links: link::Links::default(),
            body_budget: Semaphore::new(limits::BODY_BYTES).into(),
            unsent: unsent::Unsent::default(),
            control: OnceLock::new(),
        });
        server.load(scripts)?;
        let accepting = listen::accept(listener, Arc::downgrade(&server), Port::Http);
        let accepting = Background::spawn(&server.options.runtime, accepting);
        Ok((server, accepting))
    }

    /// Removes every agent, which ends their streams, and asks connections to close.
    pub(crate) fn wind_down(&self) {
        self.agents.write().clear();
        self.links.wind_down();
    }

    pub(crate) async fn all_closed(&self) {
        self.links.all_closed().await;
    }

    async fn respond(
        self: Arc<Self>,
        port: Port,
        request: Request<Incoming>,
        link: &Arc<Link>,
    ) -> Response<Body> {
        link.note_progress();
        let (head, body) = request.into_parts();
        let checked = self.guard.check(&head);
        let origin = head
            .headers
            .get(ORIGIN)
            .filter(|_| checked.is_ok())
            .cloned();
        let is_control = matches!(port, Port::Http) && control::owns(head.uri.path());
        let mut response = match origin.as_ref().and_then(|_| guard::preflight(&head)) {
            Some(preflight) => preflight,
            None if is_control => Box::pin(self.control(checked, head, body, link)).await,
            None => self.serve(port, checked, head, body, link).await,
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
        link: &Arc<Link>,
    ) -> Response<Body> {
        let (agent, wire) = match &port {
            Port::Http => (self.agent_at(head.uri.path()), Wire::Rest),
            Port::Grpc(agent) => (agent.upgrade(), Wire::Grpc),
        };
        let Some(agent) = agent else {
            return wire.respond(Err(Failure::http(
                StatusCode::SERVICE_UNAVAILABLE,
                "the agent has stopped",
            )));
        };
        let setup = agent.setup();
        let on_grpc_port = matches!(port, Port::Grpc(_));
        let mut body = self.read(checked, body, setup.most_request_bytes()).await;
        if !on_grpc_port {
            body = body.and_then(|json| bulk::check_json(&json).map(|()| json));
        }
        let arrival = Arrival {
            on_grpc_port,
            method: head.method,
            uri: head.uri,
            headers: head.headers,
            body,
        };
        let answering = link.answer();
        let response = agent.respond(setup, arrival, link).await;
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
        link: &Arc<Link>,
    ) -> Response<Body> {
        let checked = checked.and_then(|()| self.guard.check_control(&head));
        let body = match self.read(checked, body, limits::SCRIPT_BYTES).await {
            Ok(body) => body,
            Err(refusal) => return control::refuse(&refusal),
        };
        let _answering = link.answer();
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
