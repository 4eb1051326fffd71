//! The `a2a-tck` command.

mod agent;
mod changes;
mod check;
mod client;
mod client_command;
mod config;
mod dry_run;
mod explain;
mod explore;
mod fixture;
mod init;
mod list;
mod options;
mod output;
mod process;
mod progress;
mod proxy;
mod publisher;
mod rerun;
mod schema;
mod serve;
mod signals;
mod snapshot;
mod start_command;
mod started_agent;
mod template;
mod token_command;
mod usage;

use std::{env, process::ExitCode};

use clap::{ArgMatches, Args, FromArgMatches, Subcommand};

/// A mistake in the usage, the configuration or a file. It ends the command with exit code 2.
type Failure = Box<dyn std::error::Error>;

const EPILOGUE: &str = "\
Examples:
  a2a-tck --target localhost:9999          judge a running agent
  a2a-tck --card agent-card.json           judge a card alone
  a2a-tck --fixture                        judge the built-in agent
  a2a-tck init --target localhost:9999     write a2a-tck.toml

Most options can also be set in a2a-tck.toml, or in the environment: --api-key is A2A_TCK_API_KEY.
Exit codes: 0 passed, 1 failed, 2 bad usage or file, 3 no verdict.";

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Write a commented a2a-tck.toml from an agent's card
    Init(Box<init::Args>),
    /// Serve the reference agent, or a mock of your own
    Serve(Box<serve::Args>),
    /// Judge a client by the requests that it sends to the reference agent
    Client(Box<client::Args>),
    /// Judge the live traffic between a client and an agent, and record it as a mock
    Proxy(Box<proxy::Args>),
    /// Record what an agent sends, and compare it with the last recording
    Snapshot(Box<snapshot::Args>),
    /// Judge an agent on generated sequences of calls
    Explore(Box<explore::Args>),
    /// List scenarios, rules, behaviours, faults or quirks
    List(list::Args),
    /// Explain a rule or a scenario
    Explain(explain::Args),
    /// Print the JSON Schema of a kind of file
    Schema {
        #[arg(value_enum)]
        file: schema::File,
    },
    /// Print the completion script for a shell
    Completions {
        #[arg(value_enum)]
        shell: clap_complete::Shell,
    },
}

fn subcommands() -> clap::Command {
    Command::augment_subcommands(clap::Command::new("a2a-tck"))
}

/// The subcommands, and the options of a run, which is what happens without one.
fn definition() -> clap::Command {
    check::Args::augment_args(subcommands())
        .about("Checks that an agent follows the Agent2Agent (A2A) protocol, 1.0 or 0.3")
        .version(env!("CARGO_PKG_VERSION"))
        .args_conflicts_with_subcommands(true)
        .after_help(EPILOGUE)
}

/// Runs the `a2a-tck` command with the arguments of this process.
pub fn command_line() -> ExitCode {
    // Defining the many options of a run would slow the start of `serve`.
    let first = env::args_os().nth(1).unwrap_or_default();
    let is_subcommand = first.to_str().is_some_and(Command::has_subcommand);
    let definition = if is_subcommand {
        subcommands()
    } else {
        definition()
    };
    let outcome = match definition.try_get_matches() {
        Ok(matches) => run(&matches),
        Err(error) => Ok(usage::show(error)),
    };
    let outcome = outcome.and_then(|code| output::check().map(|()| code));
    outcome.unwrap_or_else(|failure| {
        output::error(&failure.to_string());
        ExitCode::from(2)
    })
}

fn run(matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let Some((_, inner)) = matches.subcommand() else {
        return block_on(async || check::run(matches).await);
    };
    let text = match Command::from_arg_matches(matches)? {
        Command::Init(args) => return block_on(async || init::run(*args, inner).await),
        Command::Serve(args) => return serve::run(*args),
        Command::Client(args) => return block_on(async || client::run(*args, inner).await),
        Command::Proxy(args) => return proxy::run(*args, inner),
        Command::Snapshot(args) => return block_on(async || snapshot::run(*args, inner).await),
        Command::Explore(args) => return block_on(async || explore::run(*args, inner).await),
        Command::List(args) => list::render(&args, inner)?,
        Command::Explain(args) => explain::render(&args, inner)?,
        Command::Schema { file } => schema::render(file),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "a2a-tck", &mut script);
            String::from_utf8(script)?
        }
    };
    output::print(&text);
    Ok(ExitCode::SUCCESS)
}

/// Inlined, these large futures would be on the stack of every command.
#[inline(never)]
fn block_on(work: impl AsyncFnOnce() -> Result<ExitCode, Failure>) -> Result<ExitCode, Failure> {
    // Kept for reuse, the memory of large replies would nearly double the peak of a run.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // The work is mostly waiting, and each further thread would keep memory of its own.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(work());
    // A name lookup that hangs must not hold the process after its report.
    runtime.shutdown_background();
    outcome
}
