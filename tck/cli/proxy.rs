//! `a2a-tck proxy`: judge the traffic between a client and an agent.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use clap::ArgMatches;
use tokio::{sync::oneshot, time::timeout};

use super::{
    Failure,
    client_command::{ClientCommand, Ending},
    options::{
        self, AgentOptions, CredentialOptions, ReportOptions, Target,
        value::{InterfaceUrl, Parse},
    },
    output,
    publisher::{Publisher, check_destination},
    serve,
    signals::Stop,
};
use crate::{
    FileError, Settings, Suite, files,
    proxy::{Options, Proxy, Watched},
    report::{Format, Report, WatchedResults},
};

/// How many lines may wait for a slow terminal. Further ones are dropped, so as to hold up no call.
const MOST_WAITING_LINES: usize = 10_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The agent's base URL, or the URL of its card
    #[arg(long, value_name = "URL")]
    target: String,
    /// The port to listen on, on loopback [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Write the conversations as a script for `serve`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    client: ClientCommand,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    reporting: ReportOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
struct Network {
    /// Another host that calls may be passed on to
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Dial this address in place of the card's
    #[arg(long, value_name = "BINDING=URL", value_parser = InterfaceUrl::parse)]
    interface_url: Vec<InterfaceUrl>,
    /// Also pass on the calls of web pages from this origin, or '*' (repeatable)
    #[arg(long, value_name = "ORIGIN")]
    cors: Vec<String>,
    /// Leave gRPC out of the card, for clients that refuse a second port
    #[arg(long)]
    no_grpc: bool,
    /// A header for the proxy's own request for the card. Calls carry only the client's
    #[arg(long, value_name = "NAME: VALUE", short = 'H')]
    header: Vec<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Present this PEM certificate to the agent
    #[arg(long, value_name = "FILE")]
    client_cert: Option<PathBuf>,
    /// Its private key, if that is in a file of its own
    #[arg(long, value_name = "FILE")]
    client_key: Option<PathBuf>,
}

impl Args {
    fn settings(&self) -> Result<Settings, Failure> {
        let network = &self.network;
        let target = Target {
            agent: AgentOptions {
                target: Some(self.target.clone()),
                allow_host: network.allow_host.clone(),
                interface_url: network.interface_url.clone(),
                ..AgentOptions::default()
            },
            credentials: CredentialOptions {
                header: network.header.clone(),
                ca_cert: network.ca_cert.clone(),
                client_cert: network.client_cert.clone(),
                client_key: network.client_key.clone(),
                ..CredentialOptions::default()
            },
            ..Target::default()
        };
        let mut settings = target.agent_settings()?;
        self.client.select_in(&mut settings);
        settings.trace = self.reporting.trace;
        Ok(settings)
    }
}

pub(super) fn run(args: Args, given: &ArgMatches) -> Result<ExitCode, Failure> {
    serve::allow_many_connections();
    let runtime = serve::runtime()?;
    let outcome = runtime.block_on(judge(args, given));
    // A name lookup that hangs must not hold the process after its report.
    runtime.shutdown_background();
    outcome
}

async fn judge(args: Args, given: &ArgMatches) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals_or_hang_up()?;
    let settings = args.settings()?;
    let results = WatchedResults::new(Suite::for_proxy(), &settings)?;
    let named_files = options::named_files::<Args>(given);
    let has_page = (args.reporting.files()).any(|file| matches!(file.format, Format::Html));
    if let Some(path) = &args.record {
        check_destination(path, "record", &named_files)?;
    }
    let mut publisher = Publisher::new(args.reporting, results.suite(), &settings, &named_files)?;

    let (lines, waiting) = mpsc::sync_channel(MOST_WAITING_LINES);
    let printed = print_in_background(waiting);
    let options = Options {
        port: args.port.unwrap_or(0),
        origins: args.network.cors,
        hides_grpc: args.network.no_grpc,
        keeps_conversations: has_page || args.record.is_some(),
        lines,
    };
    let interrupted = Report {
        interrupted: true,
        ..Report::blank(&settings.target)
    };
    let starting = Proxy::start(settings, results, options);
    let proxy = match stop.asked.run_until_cancelled(starting).await.transpose()? {
        Some(Ok(proxy)) => proxy,
        Some(Err(report)) => return publisher.publish(*report),
        None => return publisher.publish(interrupted),
    };
    output::status(&format!("listening on {}", proxy.url()));
    proxy.notes().iter().for_each(|note| output::status(note));

    let ending = if args.client.is_given() {
        let variables = [("A2A_URL", proxy.url()), ("A2A_CARD_URL", proxy.card_url())];
        args.client.run(&variables, &stop).await?
    } else {
        stop.asked.cancelled().await;
        Ending::Succeeded
    };

    let mut watched = proxy.stop(ending.failure()).await;
    let _ = timeout(Duration::from_secs(1), printed).await;
    ending.note_in(&mut watched.report);
    if has_page {
        publisher.timelines = watched.timelines();
    }
    let recorded = (args.record.as_deref()).map(|path| record(&watched, path));
    let recorded = recorded.transpose();
    watched
        .report
        .notes
        .extend(recorded.iter().flatten().cloned());
    let code = publisher.publish(watched.report)?;
    recorded?;
    Ok(code)
}

/// Writes the recording, and says where. That of a failed run never replaces a file.
fn record(watched: &Watched, path: &Path) -> Result<String, FileError> {
    let name = path.display();
    let Some(script) = watched.script() else {
        return Ok(format!(
            "{name} was not written, since no message was answered"
        ));
    };
    if (watched.report.is_whole() && watched.has_every_call) || !path.is_file() {
        files::write_atomically(path, &script)?;
        return Ok(format!("the recording is in {name}"));
    }
    files::write_atomically(&path.with_added_extension("partial"), &script)?;
    Ok(format!(
        "{name} was kept, since the run did not complete; the recording is in {name}.partial"
    ))
}

/// Prints lines until their sender is gone, and then says so.
fn print_in_background(lines: Receiver<String>) -> oneshot::Receiver<()> {
    const PAUSE: Duration = Duration::from_millis(20);
    let (done, printed) = oneshot::channel();
    thread::spawn(move || {
        while let Ok(mut text) = lines.recv() {
            text.extend(lines.try_iter());
            output::eprint(&text);
            // Under load, one write then takes many lines.
            thread::sleep(PAUSE);
        }
        done.send(())
    });
    printed
}
