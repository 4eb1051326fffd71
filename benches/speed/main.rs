//! The benchmark: `cargo bench --bench speed`. It prints Markdown, and `docs/performance.md` gives
//! the method. It needs Linux, `wrk`, nginx and GNU `time`.

mod agent;
mod command;
mod commands;
mod figure;
mod full_run;
mod growth;
mod load;
mod proxy;
mod rates;

use std::{fs, num::NonZeroU32, path::PathBuf, process::ExitCode, thread};

use clap::{Parser, ValueEnum};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(about = "Measures the kit and its fixture beside their peers")]
struct Bench {
    /// The tables to print [default: all]
    tables: Vec<Table>,
    /// A shell command that runs another kit on the agent at $A2A_URL
    #[arg(long, value_name = "COMMAND")]
    other_kit: Option<String>,
    /// The command that starts an SDK's or a framework's agent, given its name and a port
    #[arg(
        long,
        value_name = "COMMAND",
        env = "A2A_PEERS",
        default_value = "../shared/peers/run"
    )]
    peers: String,
    /// The build of the kit to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_a2a-tck"))]
    binary: PathBuf,
    /// How long each round of load lasts
    #[arg(long, value_name = "N", default_value = "2")]
    seconds: NonZeroU32,
    /// Over how many calls the memory of the proxy is followed
    #[arg(long, value_name = "N", default_value = "1000000")]
    proxy_calls: u64,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// A full run on the Python SDK's agent, on the fixture and on two frameworks
    FullRun,
    /// The fixture beside the Rust SDK's server
    Rates,
    /// Each command
    Commands,
    /// Large jobs beside jobs of a tenth the size
    Growth,
    /// The proxy beside nginx
    Proxy,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(&Bench::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(bench: &Bench) -> Result<()> {
    if !bench.bench {
        return Ok(());
    }
    #[expect(deprecated, reason = "ring is the provider that the kit is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let load = fs::read_to_string("/proc/loadavg")?;
    let load = load.split(' ').next().unwrap_or_default();
    println!(
        "{} cores, load average {load} at the start.",
        thread::available_parallelism()?
    );
    let tables = if bench.tables.is_empty() {
        Table::value_variants()
    } else {
        &bench.tables
    };
    for table in tables {
        match table {
            Table::FullRun => full_run::print(bench).await?,
            Table::Rates => rates::print(bench).await?,
            Table::Commands => commands::print(bench)?,
            Table::Growth => growth::print(bench).await?,
            Table::Proxy => proxy::print(bench).await?,
        }
    }
    Ok(())
}
