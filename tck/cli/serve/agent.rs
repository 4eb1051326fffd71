//! The options that say what the agent does. `client` shares them.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use a2a_tck_fixture::{Builder, Clock, Fixture, Version};

use super::scripts;
use crate::cli::options::value::Parse;

// A doc comment here would become the help text of each command that has these options.
#[derive(clap::Args)]
pub(crate) struct AgentOptions {
    /// Serve the agents of this script, in place of the built-in behaviours (repeatable)
    #[arg(long, value_name = "FILE")]
    pub(super) script: Vec<PathBuf>,
    /// Follow no test convention: work for this long, then echo the message
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    #[arg(conflicts_with = "script", num_args = 0..=1, default_missing_value = "300ms")]
    echo: Option<Duration>,
    /// Serve only these of the protocol versions 0.3 and 1.0 [default: both]
    #[arg(long, value_name = "VERSION", value_delimiter = ',', value_parser = Version::parse)]
    protocol: Vec<Version>,
    /// Offer no gRPC, for clients that refuse a card with an interface on another port
    #[arg(long)]
    no_grpc: bool,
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

impl AgentOptions {
    /// Reads the scripts. The builder has no network settings and no log yet.
    pub(crate) fn builder(&self) -> Result<Builder, String> {
        let scripts = scripts::read(&self.script)?;
        let mut builder = Fixture::builder()
            .seed(self.seed)
            .protocols(self.protocol.clone())
            .clock(self.clock)
            .speed(self.speed);
        if self.no_grpc {
            builder = builder.no_grpc();
        }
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
