//! Where the agent is, and how to treat it.

use std::{net::SocketAddr, num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::builder::FalseyValueParser;
use url::Url;

use super::value::{InterfaceUrl, Parse, Rate, command_line};
use crate::{Binding, Version};

const COST: &str = "Time and cost";
const WEBHOOKS: &str = "Webhooks and signatures";

#[derive(Default, clap::Args)]
#[command(next_help_heading = "The agent")]
pub(crate) struct AgentOptions {
    /// The agent's base URL, or the URL of its card
    #[arg(long, value_name = "URL")]
    pub target: Option<String>,
    /// A card that is published somewhere else. With no target, a file is judged alone
    #[arg(long, value_name = "FILE|URL")]
    pub card: Option<String>,
    /// Test only these of jsonrpc, rest and grpc
    #[arg(long, value_name = "NAME", value_parser = Binding::parse, value_delimiter = ',')]
    pub binding: Vec<Binding>,
    /// Test only these versions of A2A: 0.3, 1.0 [default: all that the card offers]
    #[arg(long, value_name = "VERSION", value_parser = Version::parse, value_delimiter = ',')]
    pub protocol: Vec<Version>,
    /// Connect to this address in place of the card's
    #[arg(long, value_name = "BINDING=URL", value_parser = InterfaceUrl::parse)]
    pub interface_url: Vec<InterfaceUrl>,
    /// Another host that may get requests and credentials
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub allow_host: Vec<String>,
    /// Start the agent with this shell command, and stop it at the end
    #[arg(long, value_name = "COMMAND", value_parser = command_line)]
    pub start: Option<String>,
    /// Wait this long for the card to be served [default: 60s with --start]
    #[arg(long, value_name = "TIME", value_parser = Duration::parse)]
    pub wait: Option<Duration>,
    /// The time for a reply or a stream's first event [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = Duration::parse, help_heading = COST)]
    pub timeout: Option<Duration>,
    /// The time for a blocking send or a whole stream [default: 4 timeouts]
    #[arg(long, value_name = "TIME", value_parser = Duration::parse, help_heading = COST)]
    pub task_timeout: Option<Duration>,
    /// How many checks run at once
    #[arg(long, value_name = "N", value_parser = NonZeroUsize::parse, short, help_heading = COST)]
    pub jobs: Option<NonZeroUsize>,
    /// Refuse a run that needs more messages [default: a full run's, if remote]
    #[arg(long, value_name = "N", value_parser = usize::parse, help_heading = COST)]
    pub max_messages: Option<usize>,
    /// Make the agent work on at most N messages, and run the most valuable checks that fit
    #[arg(long, value_name = "N", value_parser = NonZeroUsize::parse, help_heading = COST)]
    pub budget: Option<NonZeroUsize>,
    /// The most requests in a second, or in another unit: 5, 100/min
    #[arg(long, value_name = "RATE", value_parser = Rate::parse, help_heading = COST)]
    #[arg(alias = "rate-limit")]
    pub rate: Option<Rate>,
    /// Send no message, and change nothing
    #[arg(long, help_heading = COST, value_parser = FalseyValueParser::new())]
    pub read_only: bool,
    /// The URL at which the agent reaches the kit's webhook receiver
    #[arg(long, value_name = "URL", value_parser = <Url as Parse>::parse, help_heading = WEBHOOKS)]
    pub webhook_url: Option<Url>,
    /// Where that receiver listens [default: loopback]
    #[arg(long, value_name = "IP:PORT", value_parser = SocketAddr::parse, help_heading = WEBHOOKS)]
    pub webhook_listen: Option<SocketAddr>,
    /// Verify the card's signatures with this PEM, JWK or JWKS
    #[arg(long, value_name = "FILE", help_heading = WEBHOOKS)]
    pub card_key: Option<PathBuf>,
    /// Fetch the keys that a signature's `jku` names
    #[arg(long, help_heading = WEBHOOKS, value_parser = FalseyValueParser::new())]
    pub fetch_card_keys: bool,
}
