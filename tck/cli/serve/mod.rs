//! `a2a-tck serve`: the fixture as a program.

mod agent;
mod network;
mod scripts;

use std::{
    error::Error,
    io::{self, IsTerminal},
    process::{self, ExitCode},
    thread,
    time::{Duration, SystemTime},
};

use a2a_tck_fixture::Fixture;
use serde_json::json;
use tokio::runtime::{self, Runtime};

pub(super) use self::agent::AgentOptions;
use self::network::Network;
use super::{output, signals::Stop};
use crate::{client, report::terminal};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    agent: AgentOptions,
    /// Reload the scripts when they change, and keep the old ones if the new ones are bad
    #[arg(long, requires = "script")]
    watch: bool,
    /// Print one line of JSON with every URL, once the fixture is ready
    #[arg(long)]
    json: bool,
    /// Write a summary of each call and webhook attempt to stderr, also when that is not a terminal
    #[arg(long)]
    log: bool,
    /// Add the headers and bodies of both sides to that log, with credentials masked
    #[arg(long)]
    trace: bool,
    /// Stop when standard input closes, so as not to outlive the program that started this one
    #[arg(long)]
    stop_on_stdin_close: bool,
    #[command(flatten)]
    network: Network,
}

/// Serves until Ctrl-C or SIGTERM.
pub(super) fn run(args: Args) -> Result<ExitCode, Box<dyn Error>> {
    allow_many_connections();
    // Read before the builder does, so that no change in between goes unnoticed.
    let paths = &args.agent.script;
    let watched = if args.watch {
        scripts::read(paths)?
    } else {
        Vec::new()
    };
    let mut builder = args.network.apply(args.agent.builder()?)?;
    if args.log || args.trace || io::stderr().is_terminal() {
        builder = builder.log(anstream::stderr());
    }
    if args.trace {
        let start = SystemTime::now();
        builder = builder.log_details(move |request, attempt| {
            terminal::trace(client::traced(request, attempt, start).as_slice())
        });
    }
    let stop = stop_on_signals()?;
    if args.stop_on_stdin_close {
        let asked = stop.asked.clone();
        thread::spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            asked.cancel();
        });
    }
    runtime()?.block_on(async {
        let mut fixture = builder.start().await?;
        // A token that the user chose may be a secret, and they already have it.
        let token = if args.network.control_token.is_none() {
            fixture.control_token()
        } else {
            None
        };
        let announce = if args.json { ready_line } else { banner };
        output::print(&announce(&fixture, token));
        tokio::select! {
            () = stop.asked.cancelled() => {}
            () = scripts::watch(&mut fixture, paths, watched), if args.watch => {}
        }
        fixture.stop().await;
        Ok(ExitCode::SUCCESS)
    })
}

/// Signals are read on a thread of their own, which ends the process if a call keeps the
/// fixture's threads too busy to stop.
fn stop_on_signals() -> io::Result<Stop> {
    const LONGEST_STOP: Duration = Duration::from_secs(1);
    let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
    let stop = runtime.block_on(async { Stop::on_signals() })?;
    let asked = stop.asked.clone();
    thread::spawn(move || {
        runtime.block_on(asked.cancelled());
        thread::sleep(LONGEST_STOP);
        process::exit(0);
    });
    Ok(stop)
}

/// One core is left to the client under test, which answers sooner than if both share all.
pub(super) fn runtime() -> io::Result<Runtime> {
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get() - 1);
    if workers <= 1 {
        return runtime::Builder::new_current_thread().enable_all().build();
    }
    runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .enable_all()
        .build()
}

fn ready_line(fixture: &Fixture, token: Option<&str>) -> String {
    let mut ready = json!(fixture.urls());
    ready["control"] = fixture.control_url().into();
    ready["controlToken"] = token.into();
    ready["agents"] = json!(fixture.agents());
    format!("{ready}\n")
}

fn banner(fixture: &Fixture, token: Option<&str>) -> String {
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
    lines.extend(token.map(|token| format!("  token    {token}")));
    lines.join("\n") + "\n"
}

/// The usual soft limit of 1024 open files is below the fixture's cap on connections.
pub(super) fn allow_many_connections() {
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
