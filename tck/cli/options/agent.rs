//! Where the agent is, and how to treat it.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::builder::FalseyValueParser;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{
    Layered, fill,
    prompt::Prompt,
    value::{InterfaceUrl, Parse, Rate, many, one},
};
use crate::Binding;

const COST: &str = "Time and cost";
const WEBHOOKS: &str = "Webhooks and signatures";

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[command(next_help_heading = "The agent")]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct AgentOptions {
    /// The agent's base URL, or the URL of its card
    #[arg(long, value_name = "URL")]
    #[serde(deserialize_with = "one")]
    pub target: Option<String>,
    /// A card that is published somewhere else
    #[arg(long, value_name = "FILE|URL")]
    #[serde(deserialize_with = "one")]
    pub card: Option<String>,
    /// Test only these of jsonrpc, rest and grpc
    #[arg(long, value_name = "NAME", value_parser = Binding::parse, value_delimiter = ',')]
    #[serde(deserialize_with = "many")]
    pub binding: Vec<Binding>,
    /// Dial this address in place of the card's
    #[arg(long, value_name = "BINDING=URL", value_parser = InterfaceUrl::parse)]
    #[serde(deserialize_with = "many")]
    #[schemars(with = "Vec<String>", skip_serializing)]
    pub interface_url: Vec<InterfaceUrl>,
    /// Another host that may get requests and credentials
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    #[serde(deserialize_with = "many")]
    pub allow_host: Vec<String>,
    /// Start the agent with this shell command, and stop it at the end
    #[arg(long, value_name = "COMMAND")]
    #[serde(deserialize_with = "one")]
    pub start: Option<String>,
    /// Wait this long for the card to be served [default: 60s with --start]
    #[arg(long, value_name = "TIME", value_parser = Duration::parse)]
    #[serde(deserialize_with = "one")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub wait: Option<Duration>,
    /// The time for a reply or a stream's first event [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = Duration::parse, help_heading = COST)]
    #[serde(deserialize_with = "one")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub timeout: Option<Duration>,
    /// The time for a blocking send or a whole stream [default: 4 timeouts]
    #[arg(long, value_name = "TIME", value_parser = Duration::parse, help_heading = COST)]
    #[serde(deserialize_with = "one")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub task_timeout: Option<Duration>,
    /// How many checks run at once
    #[arg(long, value_name = "N", value_parser = NonZeroUsize::parse, short, help_heading = COST)]
    #[serde(deserialize_with = "one")]
    pub jobs: Option<NonZeroUsize>,
    /// Refuse a run that needs more messages [default: a full run's, if remote]
    #[arg(long, value_name = "N", value_parser = usize::parse, help_heading = COST)]
    #[serde(deserialize_with = "one")]
    pub max_messages: Option<usize>,
    /// The most requests in a second, or in another unit: 5, 100/min
    #[arg(long, value_name = "RATE", value_parser = Rate::parse, help_heading = COST)]
    #[arg(alias = "rate-limit")]
    #[serde(deserialize_with = "one")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub rate: Option<Rate>,
    /// Send no message
    #[arg(long, help_heading = COST, value_parser = FalseyValueParser::new())]
    pub read_only: bool,
    /// The URL at which the agent reaches the kit's webhook receiver
    #[arg(long, value_name = "URL", value_parser = <Url as Parse>::parse, help_heading = WEBHOOKS)]
    #[serde(deserialize_with = "one")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub webhook_url: Option<Url>,
    /// Where that receiver listens [default: loopback]
    #[arg(long, value_name = "IP:PORT", value_parser = SocketAddr::parse, help_heading = WEBHOOKS)]
    #[serde(deserialize_with = "one")]
    pub webhook_listen: Option<SocketAddr>,
    /// Verify the card's signatures with this PEM, JWK or JWKS
    #[arg(long, value_name = "FILE", help_heading = WEBHOOKS)]
    #[serde(deserialize_with = "one")]
    pub card_key: Option<PathBuf>,
    /// Fetch the keys that a signature's `jku` names
    #[arg(long, help_heading = WEBHOOKS, value_parser = FalseyValueParser::new())]
    pub fetch_card_keys: bool,
    /// The message that brings the agent into each behaviour: its text, or a table
    #[arg(skip)]
    pub behaviours: BTreeMap<String, Prompt>,
    /// Where `start` runs, if it comes from the file.
    #[arg(skip)]
    #[serde(skip)]
    pub start_folder: Option<PathBuf>,
}

impl Layered for AgentOptions {
    fn fill_from(&mut self, mut file: Self, folder: &Path) -> Result<(), String> {
        if self.start.is_none() {
            self.start_folder = Some(folder.join("."));
        }
        file.card_key = file.card_key.map(|path| folder.join(path));
        file.card = file.card.map(|card| {
            if card.contains("://") {
                card
            } else {
                folder.join(card).display().to_string()
            }
        });
        fill!(self from file: target, card, binding, interface_url, allow_host, start, wait);
        fill!(self from file: timeout, task_timeout, jobs, max_messages, rate);
        fill!(self from file: webhook_url, webhook_listen, card_key, behaviours);
        self.read_only |= file.read_only;
        self.fetch_card_keys |= file.fetch_card_keys;
        Ok(())
    }
}
