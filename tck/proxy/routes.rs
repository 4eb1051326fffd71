//! Where calls go. Each origin of the agent gets a port of the proxy, and paths stay as they are.

use std::{collections::BTreeMap, io, net::Ipv4Addr};

use a2a_tck_schemas::CARD_PATH;
use reqwest::Client;
use tokio::net::{TcpListener, TcpSocket};
use url::{Position, Url};

use super::card;
use crate::{
    Binding, Settings, SettingsError,
    http::Network,
    protocol::host::{self, parse_address},
    runner::discover::{Agent, dial},
    traffic::Trouble,
};

/// How many connections may wait to be accepted.
const BACKLOG: u32 = 4096;
/// No real card comes near this.
const MOST_ROUTES: usize = 64;

pub(super) struct Routes {
    /// The first is the target's.
    routes: Vec<Route>,
    /// What the target's URL has before the well-known path.
    prefix: String,
    /// Where the card was found, and the route to there.
    card: (usize, Url),
    /// The addresses that the user gave in place of the card's.
    chosen: BTreeMap<Binding, String>,
    target: Url,
    has_open_interface: bool,
    pub notes: Vec<String>,
}

/// One origin of the agent.
pub(super) struct Route {
    /// Its URL, of which only the origin counts.
    pub agent: Url,
    /// The proxy's port for it.
    port: u16,
    pub has_grpc: bool,
    /// Why nothing is sent there, if the user has not allowed it.
    pub clients: Result<Clients, Trouble>,
}

pub(super) struct Clients {
    pub http: Client,
    pub grpc: Client,
}

impl Routes {
    /// The routes to an agent, and a listener for each.
    pub(super) fn bind(
        agent: &Agent,
        network: &Network,
        port: u16,
    ) -> Result<(Self, Vec<TcpListener>), SettingsError> {
        let settings = &network.settings;
        let (target, card_url) = (&settings.target, &agent.cards[0].exchange.request.url);
        let is_card_url = target.path() == card_url.path() || target.path().ends_with(".json");
        let prefix = match target.path().strip_suffix(CARD_PATH) {
            Some(prefix) => prefix,
            None if is_card_url => "",
            None => target.path().trim_end_matches('/'),
        };
        let mut routes = Self {
            routes: Vec::new(),
            prefix: prefix.to_owned(),
            card: (0, card_url.clone()),
            chosen: settings.interface_urls.clone(),
            target: target.clone(),
            has_open_interface: false,
            notes: Vec::new(),
        };
        routes.add(target, None, network)?;
        routes.card.0 = routes.add(card_url, None, network)?;
        for (binding, address) in addresses(agent) {
            routes.add_interface(binding, &address, network)?;
        }
        let mut listeners = Vec::new();
        for route in &mut routes.routes {
            let wanted = if listeners.is_empty() { port } else { 0 };
            let (listener, port) = listen(wanted).map_err(|error| {
                SettingsError(format!(
                    "cannot listen on port {wanted}: {error}; choose another with --port"
                ))
            })?;
            route.port = port;
            listeners.push(listener);
        }
        Ok((routes, listeners))
    }

    fn add_interface(
        &mut self,
        binding: Option<Binding>,
        declared: &str,
        network: &Network,
    ) -> Result<(), SettingsError> {
        let settings: &Settings = &network.settings;
        let url = self.resolve(binding, declared);
        let Some((binding, url)) = binding.zip(url).filter(|_| self.routes.len() < MOST_ROUTES)
        else {
            self.notes.push(format!(
                "the interface `{declared}` keeps its address, so calls to it are not seen"
            ));
            return Ok(());
        };
        let chosen = self.chosen.get(&binding).map(String::as_str);
        let address = chosen.unwrap_or(declared);
        let refusal = dial(binding, address, chosen.is_some(), settings).err();
        let index = self.add(&url, refusal, network)?;
        let route = &mut self.routes[index];
        route.has_grpc |= binding == Binding::Grpc;
        match &route.clients {
            Ok(_) => self.has_open_interface = true,
            Err(refusal) => self
                .notes
                .push(format!("{}; {}", refusal.message, refusal.fix)),
        }
        self.notes.dedup();
        Ok(())
    }

    /// Adds a route, unless its origin has one, and gives its index.
    fn add(
        &mut self,
        url: &Url,
        refusal: Option<Trouble>,
        network: &Network,
    ) -> Result<usize, SettingsError> {
        if let Some(index) = self.routes.iter().position(|route| route.leads_to(url)) {
            return Ok(index);
        }
        let clients = match refusal {
            Some(refusal) => Err(refusal),
            None => Ok(Clients {
                http: network.client(Binding::JsonRpc, url)?,
                grpc: network.client(Binding::Grpc, url)?,
            }),
        };
        self.routes.push(Route {
            agent: url.clone(),
            port: 0,
            has_grpc: false,
            clients,
        });
        Ok(self.routes.len() - 1)
    }

    /// Why no call could be passed on, if none could.
    pub(super) fn dead_end(&self) -> Option<Trouble> {
        if self.has_open_interface {
            return None;
        }
        let refusal = self.routes.iter().find_map(|it| it.clients.as_ref().err());
        Some(refusal.cloned().unwrap_or_else(|| {
            Trouble::new(
                "the card has no interface that the proxy can pass calls to",
                "put the full URL of a JSONRPC, HTTP+JSON or GRPC interface in the card, \
                 or name it with --interface-url BINDING=URL",
            )
        }))
    }

    pub(super) fn get(&self, index: usize) -> &Route {
        &self.routes[index]
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}{}", self.routes[0].authority(), self.prefix)
    }

    pub(super) fn card_url(&self) -> String {
        self.url() + CARD_PATH
    }

    /// The route and the URL of the card, if a path on this route asks for it.
    pub(super) fn card_at(&self, index: usize, path: &str) -> Option<(&Route, &Url)> {
        let (route, url) = &self.card;
        let folder = path.strip_suffix(CARD_PATH);
        let folder = folder.map(|folder| folder.trim_end_matches('/'));
        let is_well_known = folder.is_some_and(|it| it.is_empty() || it == self.prefix);
        ((index == 0 && is_well_known) || (index == *route && path == url.path()))
            .then(|| (self.get(*route), url))
    }

    /// Where the calls to an interface of the card are sent.
    fn resolve(&self, binding: Option<Binding>, declared: &str) -> Option<Url> {
        let chosen = self.chosen.get(&binding?).map(String::as_str);
        parse_address(binding?, chosen.unwrap_or(declared), &self.target)
    }

    /// The proxy's address for an interface of the card, in the form that the card uses.
    pub(super) fn own_address(&self, binding: Option<Binding>, declared: &str) -> Option<String> {
        let url = self.resolve(binding, declared)?;
        let authority = self.routes.iter().find(|it| it.leads_to(&url))?.authority();
        Some(match binding? {
            Binding::Grpc if declared.starts_with("http") => format!("http://{authority}"),
            Binding::Grpc => authority,
            // Clients append to the address, so it gains no slash.
            _ if url.path() == "/" && url.query().is_none() && !declared.ends_with('/') => {
                format!("http://{authority}")
            }
            _ => format!("http://{authority}{}", &url[Position::BeforePath..]),
        })
    }

    /// The proxy's URL for one of the agent's.
    pub(super) fn own_url(&self, url: &Url) -> Option<String> {
        let authority = self.routes.iter().find(|it| it.leads_to(url))?.authority();
        Some(format!(
            "http://{authority}{}",
            &url[Position::BeforePath..]
        ))
    }
}

impl Route {
    fn authority(&self) -> String {
        format!("{}:{}", Ipv4Addr::LOCALHOST, self.port)
    }

    fn leads_to(&self, url: &Url) -> bool {
        is_same_server(&self.agent, url)
    }

    /// The agent's URL for the target of a request, which starts with a slash.
    pub(super) fn url_of(&self, path_and_query: &str) -> Option<Url> {
        let origin = self.agent.origin().ascii_serialization();
        let url = Url::parse(&(origin + path_and_query)).ok();
        url.filter(|url| url.origin() == self.agent.origin())
    }
}

/// Whether two URLs have the same origin, where `localhost` stands for any loopback address.
pub(super) fn is_same_server(one: &Url, other: &Url) -> bool {
    let has_name = one.domain().or(other.domain()) == Some("localhost");
    let is_alias = || has_name && host::is_local(one) && host::is_local(other);
    (one.scheme(), one.port()) == (other.scheme(), other.port())
        && (one.host() == other.host() || is_alias())
}

/// The binding and the address of each interface of the cards.
fn addresses(agent: &Agent) -> Vec<(Option<Binding>, String)> {
    let mut all = Vec::new();
    for published in &agent.cards {
        card::change_addresses(&mut published.wire().clone(), |binding, address| {
            let interface = (binding, address.to_owned());
            if !all.contains(&interface) {
                all.push(interface);
            }
            None
        });
    }
    all
}

fn listen(port: u16) -> io::Result<(TcpListener, u16)> {
    let socket = TcpSocket::new_v4()?;
    // On Windows this option would let two programs share the port.
    socket.set_reuseaddr(cfg!(unix) && port != 0)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let port = socket.local_addr()?.port();
    Ok((socket.listen(BACKLOG)?, port))
}
