//! `a2a-tck serve`: the fixture as a program.

use std::{
    error::Error,
    io::{self, IsTerminal},
    net::IpAddr,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
    thread,
    time::Duration,
};

use a2a_tck_fixture::{Builder, Clock, Fixture};
use serde_json::json;
use tokio::runtime::{self, Runtime};

use super::{output, signals::Stop};
use crate::files;

const WATCH_INTERVAL: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    mock: Mock,
    /// Reload the scripts when they change, and keep the old ones if the new ones are bad
    #[arg(long, requires = "script")]
    watch: bool,
    /// Print one line of JSON with every URL, once the fixture is ready
    #[arg(long)]
    json: bool,
    /// Write one line for each call to stderr, also when that is not a terminal
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    network: Network,
}

// What the agent does. A doc comment here would become the help text of each command that shares it.
#[derive(clap::Args)]
pub(super) struct Mock {
    /// Act out the agents of this script, in place of the built-in behaviours (repeatable)
    #[arg(long, value_name = "FILE")]
    script: Vec<PathBuf>,
    /// Follow no test convention: work for this long, then echo the message
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, conflicts_with = "script")]
    #[arg(num_args = 0..=1, default_missing_value = "300ms")]
    echo: Option<Duration>,
    /// Behave in a legal but unusual way (repeatable; see `list quirks`)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    quirk: Vec<String>,
    /// Break a rule (repeatable; see `list faults`)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    fault: Vec<String>,
    /// Also do what careful teams demand beyond the specification
    #[arg(long, value_name = "NAME", value_parser = ["production"])]
    profile: Option<String>,
    /// The seed of every id
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where timestamps come from: logical or real
    #[arg(long, default_value_t)]
    clock: Clock,
    /// Make the waits of scripts pass this many times faster
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    speed: f64,
    /// How many tasks each agent keeps [default: 10000]
    #[arg(long, value_name = "N")]
    max_tasks: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
struct Network {
    /// The HTTP port; gRPC takes the next. 0 picks free ports
    #[arg(long, value_name = "N", default_value_t = 9999)]
    port: u16,
    /// The address to listen on, such as 0.0.0.0 in a container
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// The base URL that the card gives, such as http://mock:9999
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Also serve requests for this host name (repeatable)
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// Also serve web pages from this origin, or '*' (repeatable)
    #[arg(long, value_name = "ORIGIN")]
    cors: Vec<String>,
    /// Also deliver webhooks to this host (repeatable)
    #[arg(long, value_name = "HOST")]
    allow_webhook_host: Vec<String>,
    /// The bearer token of the control API [default: none on loopback, random elsewhere]
    #[arg(
        long,
        value_name = "TOKEN",
        env = "A2A_TCK_CONTROL_TOKEN",
        hide_env_values = true
    )]
    control_token: Option<String>,
    /// How long a client may take to send a request, or leave an answer unread [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    client_timeout: Option<Duration>,
    /// Serve over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM key of that certificate
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    let text = if text.eq_ignore_ascii_case("localhost") {
        "127.0.0.1"
    } else {
        text
    };
    text.parse()
        .map_err(|_| "give an IP address; a host name goes into --public-url")
}

/// Serves until Ctrl-C or SIGTERM.
pub(super) fn run(args: Args) -> Result<ExitCode, Box<dyn Error>> {
    allow_many_connections();
    // Read before the builder does, so that no change in between goes unnoticed.
    let watched = args
        .watch
        .then(|| read_scripts(&args.mock.script))
        .transpose()?;
    let mut builder = args.network.apply(args.mock.builder()?)?;
    if args.log || io::stderr().is_terminal() {
        builder = builder.log(io::stderr());
    }
    runtime()?.block_on(async {
        let stop = Stop::on_signals()?;
        let mut fixture = builder.start().await?;
        // A token that the user chose may be a secret, and they already have it.
        let shows_token = args.network.control_token.is_none();
        let announce = if args.json { ready_line } else { banner };
        output::print(&announce(&fixture, shows_token));
        tokio::select! {
            () = stop.asked.cancelled() => {}
            () = watch(&mut fixture, &args.mock.script, watched.unwrap_or_default()), if args.watch => {}
        }
        fixture.stop().await;
        Ok(ExitCode::SUCCESS)
    })
}

/// One core is left to the client under test, which answers sooner than if both share all.
fn runtime() -> io::Result<Runtime> {
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get() - 1);
    if workers <= 1 {
        return runtime::Builder::new_current_thread().enable_all().build();
    }
    runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .enable_all()
        .build()
}

/// Each script's file name and text.
type Scripts = Vec<(String, String)>;

impl Mock {
    /// Reads the scripts. The builder has no network settings and no log yet.
    pub(super) fn builder(&self) -> Result<Builder, String> {
        let scripts = read_scripts(&self.script)?;
        let mut builder = Fixture::builder()
            .seed(self.seed)
            .clock(self.clock)
            .speed(self.speed);
        builder = scripts
            .iter()
            .fold(builder, |it, (name, text)| it.named_script(name, text));
        builder = self.echo.into_iter().fold(builder, Builder::echo);
        builder = self.max_tasks.into_iter().fold(builder, Builder::max_tasks);
        builder = self.profile.iter().fold(builder, |it, _| it.production());
        builder = self.quirk.iter().fold(builder, Builder::quirk);
        Ok(self.fault.iter().fold(builder, Builder::fault))
    }
}

impl Network {
    fn apply(&self, builder: Builder) -> Result<Builder, String> {
        let mut builder = builder.host(self.host).port(self.port);
        builder = self.public_url.iter().fold(builder, Builder::public_url);
        builder = self.allow_host.iter().fold(builder, Builder::allow_host);
        builder = self.cors.iter().fold(builder, Builder::cors);
        builder = self
            .allow_webhook_host
            .iter()
            .fold(builder, Builder::allow_webhook_host);
        builder = self
            .control_token
            .iter()
            .fold(builder, Builder::control_token);
        builder = self
            .client_timeout
            .into_iter()
            .fold(builder, Builder::client_timeout);
        Ok(match (&self.tls_cert, &self.tls_key) {
            (Some(certificates), Some(key)) => builder.tls(read(certificates)?, read(key)?),
            _ => builder,
        })
    }
}

fn read(path: &Path) -> Result<String, String> {
    files::read_text(path).map_err(|error| error.to_string())
}

fn read_scripts(paths: &[PathBuf]) -> Result<Scripts, String> {
    paths
        .iter()
        .map(|path| Ok((path.display().to_string(), read(path)?)))
        .collect()
}

/// Reloads once a change has stood for one interval, so that a half-written file is never served.
async fn watch(fixture: &mut Fixture, paths: &[PathBuf], scripts: Scripts) {
    let mut tried = Ok(scripts);
    let mut seen = tried.clone();
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        let before = std::mem::replace(&mut seen, read_scripts(paths));
        if seen != before || seen == tried {
            continue;
        }
        tried = before;
        let reloaded = tried.clone().and_then(|scripts| {
            let files = scripts
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str()));
            fixture.reload(files).map_err(|error| error.to_string())
        });
        match reloaded {
            Ok(()) => output::status("reloaded the script"),
            Err(problem) => output::error(&format!("{problem}\nthe old script stays in use")),
        }
    }
}

fn ready_line(fixture: &Fixture, shows_token: bool) -> String {
    let mut ready = json!(fixture.urls());
    ready["control"] = fixture.control_url().into();
    ready["controlToken"] = fixture.control_token().filter(|_| shows_token).into();
    ready["agents"] = json!(fixture.agents());
    format!("{ready}\n")
}

fn banner(fixture: &Fixture, shows_token: bool) -> String {
    let mut lines = Vec::new();
    for urls in fixture.agents().iter().map(|agent| agent.urls()) {
        lines.push(format!("listening on {}", urls.url));
        let places = [
            ("card", Some(urls.card)),
            ("jsonrpc", urls.jsonrpc),
            ("rest", urls.rest),
            ("grpc", urls.grpc),
        ];
        lines.extend(
            places
                .into_iter()
                .filter_map(|(name, url)| Some(format!("  {name:<8} {}", url?))),
        );
    }
    lines.push(format!("control API at {}", fixture.control_url()));
    lines.extend(
        fixture
            .control_token()
            .filter(|_| shows_token)
            .map(|it| format!("  token    {it}")),
    );
    lines.join("\n") + "\n"
}

/// The usual soft limit of 1024 open files is below the fixture's cap on connections.
fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        const WANTED: u64 = 10_000;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|it| it.max(WANTED).min(maximum.unwrap_or(u64::MAX)));
        // With a lower limit the fixture makes room for new connections sooner.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
