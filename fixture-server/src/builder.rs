//! Choosing what a fixture serves, and where.

use std::{
    io::Write,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    num::NonZeroUsize,
    time::Duration,
};

use a2a_tck_schemas::yaml::Source;
use url::Url;

use crate::{
    Error, Fixture,
    hosts::{self, Hosts},
    limits,
    log::Log,
    options::Options,
    script::Script,
    server::{Guard, Network, Server},
    store::Clock,
    tamper::Deviations,
    tls,
    webhook::Courier,
};

/// The quirk that holds the settings of the production profile.
const PRODUCTION: &str = "production";

/// The settings of a [`Fixture`].
///
/// With none, it serves the built-in behaviours on free loopback ports.
#[derive(Default)]
#[must_use]
pub struct Builder {
    seed: u64,
    clock: Clock,
    speed: Option<f64>,
    most_tasks: Option<NonZeroUsize>,
    client_time: Option<Duration>,
    scripts: Vec<(String, String)>,
    echo: Option<Duration>,
    quirks: Vec<String>,
    faults: Vec<String>,
    host: Option<IpAddr>,
    port: u16,
    public_url: Option<String>,
    hosts: Hosts,
    origins: Vec<String>,
    webhook_hosts: Hosts,
    control_token: Option<String>,
    tls: Option<(Vec<u8>, Vec<u8>)>,
    log: Option<Box<dyn Write + Send>>,
}

impl Builder {
    /// The seed of every id, and of the key that signs the card. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Where timestamps come from.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// Makes the waits of scripts pass this many times faster.
    pub fn speed(mut self, factor: f64) -> Self {
        self.speed = Some(factor);
        self
    }

    /// How many tasks each agent keeps. The default is 10,000.
    pub fn max_tasks(mut self, most: NonZeroUsize) -> Self {
        self.most_tasks = Some(most);
        self
    }

    /// How long a client may take to send a request, or may leave an answer unread. The default
    /// is 10 s, which a client that is stopped in a debugger can exceed.
    pub fn client_timeout(mut self, time: Duration) -> Self {
        self.client_time = Some(time);
        self
    }

    /// Serves the agents of this YAML or JSON script, in place of the built-in one.
    pub fn script(self, text: impl Into<String>) -> Self {
        self.named_script("script", text)
    }

    /// Like [`script`](Self::script), with the file name that a mistake is reported under.
    pub fn named_script(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.scripts.push((name.into(), text.into()));
        self
    }

    /// Acts as an ordinary agent that follows no test convention: each task works for this long,
    /// and then echoes its message.
    pub fn echo(mut self, working: Duration) -> Self {
        self.echo = Some(working);
        self
    }

    /// Does what careful teams demand beyond the specification, as `serve --profile production`.
    pub fn production(self) -> Self {
        self.quirk(PRODUCTION)
    }

    /// Behaves in a legal but unusual way. [`quirks`](crate::quirks) lists the names.
    pub fn quirk(mut self, name: impl Into<String>) -> Self {
        self.quirks.push(name.into());
        self
    }

    /// Breaks a rule. [`faults`](crate::faults) lists the names.
    pub fn fault(mut self, name: impl Into<String>) -> Self {
        self.faults.push(name.into());
        self
    }

    /// The address to listen on. Off loopback, the control API needs a token.
    pub fn host(mut self, address: IpAddr) -> Self {
        self.host = Some(address);
        self
    }

    /// The HTTP port. gRPC takes the ones after it, one for each agent. With 0, all are free ports.
    pub fn port(mut self, port: u16) -> Self {
        self.port = port;
        self
    }

    /// The base URL that cards give, for clients that reach the fixture under another name.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.public_url = Some(url.into());
        self
    }

    /// Also serves requests whose `Host` is this name, or any name for `*`.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.0.push(host.into());
        self
    }

    /// Also serves web pages from this origin, or from any for `*`.
    pub fn cors(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Also delivers webhooks to this host, or to any for `*`.
    pub fn allow_webhook_host(mut self, host: impl Into<String>) -> Self {
        self.webhook_hosts.0.push(host.into());
        self
    }

    /// The bearer token of the control API. Where one is needed and none is set, it is random.
    pub fn control_token(mut self, token: impl Into<String>) -> Self {
        self.control_token = Some(token.into());
        self
    }

    /// Serves every port over TLS, with a certificate chain and a key in PEM form.
    pub fn tls(mut self, certificates: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        self.tls = Some((certificates.into(), key.into()));
        self
    }

    /// Writes one line for each call. A writer that falls behind loses lines, and delays no call.
    pub fn log(mut self, output: impl Write + Send + 'static) -> Self {
        self.log = Some(Box::new(output));
        self
    }

    /// Starts serving on the current tokio runtime. The fixture answers as soon as this returns.
    pub async fn start(self) -> Result<Fixture, Error> {
        let scripts = parse(
            self.scripts
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str())),
        )?;
        let echo = Deviations {
            layers: Vec::from_iter(self.echo.map(Script::echo).transpose()?),
            ..Deviations::default()
        };
        let deviations = echo.and(Deviations::named(&self.quirks, &self.faults)?);
        let speed = self.speed.unwrap_or(1.0);
        if !(0.001..=1e6).contains(&speed) {
            return Err(Error::Setting(
                "the speed is a factor from 0.001 to 1000000".into(),
            ));
        }
        if self.client_time.is_some_and(|it| it.is_zero()) {
            return Err(Error::Setting(
                "the client timeout is longer than zero".into(),
            ));
        }
        let network = self.network()?;
        let options = Options {
            seed: self.seed,
            clock: self.clock,
            speed,
            most_tasks: self.most_tasks.map_or(limits::TASKS, NonZeroUsize::get),
            client_time: self.client_time.unwrap_or(limits::CLIENT_TIME),
            webhook_hosts: self.webhook_hosts,
            runtime: tokio::runtime::Handle::current(),
            courier: Courier::new(),
            log: self.log.map(Log::start),
            requests: Default::default(),
        };
        let (server, accepting) = Server::start(network, options, deviations, &scripts)?;
        Ok(Fixture::new(server, accepting))
    }

    fn network(&self) -> Result<Network, Error> {
        let address = SocketAddr::new(self.host.unwrap_or(Ipv4Addr::LOCALHOST.into()), self.port);
        let public_url = self.public_url.as_deref().map(base_url).transpose()?;
        let mut hosts = self.hosts.clone();
        hosts.0.extend(
            public_url
                .iter()
                .filter_map(Url::host_str)
                .map(str::to_owned),
        );
        if self
            .control_token
            .as_ref()
            .is_some_and(|it| it.trim().is_empty())
        {
            return Err(Error::Setting("the control token is empty".into()));
        }
        let takes_any_address = !address.ip().is_loopback();
        // A name that is not loopback means that a proxy or a tunnel lets strangers in.
        let is_open = takes_any_address || hosts.0.iter().any(|it| !hosts::is_loopback(it));
        let random = || is_open.then(|| uuid::Uuid::new_v4().simple().to_string());
        let control_token = self.control_token.clone().or_else(random);
        Ok(Network {
            address,
            public_url,
            tls: self
                .tls
                .as_ref()
                .map(|(chain, key)| tls::acceptor(chain, key))
                .transpose()?,
            guard: Guard {
                hosts,
                takes_any_address,
                origins: self.origins.clone(),
                control_token,
            },
        })
    }
}

/// The agents of these files, given as name and text, or the built-in agent if there are none.
pub(crate) fn parse<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<Vec<Script>, Error> {
    let mut scripts = Vec::new();
    for (name, text) in files {
        scripts.extend(Script::parse(Source { name, text })?);
    }
    if scripts.is_empty() {
        scripts.push(Script::standard());
    }
    Ok(scripts)
}

fn base_url(text: &str) -> Result<Url, Error> {
    let is_base = |it: &Url| {
        matches!(it.scheme(), "http" | "https") && it.query().or(it.fragment()).is_none()
    };
    Url::parse(text).ok().filter(is_base).ok_or_else(|| {
        Error::Setting(format!(
            "the public URL `{text}` is not a base URL like http://mock:9999"
        ))
    })
}
