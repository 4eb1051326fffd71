//! The options that say where, and to whom, the fixture is open.

use std::{net::IpAddr, path::PathBuf, time::Duration};

use a2a_tck_fixture::Builder;

use crate::files::{FileError, read_text};

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub(super) struct Network {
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
    pub control_token: Option<String>,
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

impl Network {
    pub(super) fn apply(&self, builder: Builder) -> Result<Builder, FileError> {
        let mut it = builder.host(self.host).port(self.port);
        it = self.public_url.iter().fold(it, Builder::public_url);
        it = self.allow_host.iter().fold(it, Builder::allow_host);
        it = self.cors.iter().fold(it, Builder::cors);
        for host in &self.allow_webhook_host {
            it = it.allow_webhook_host(host);
        }
        it = self.control_token.iter().fold(it, Builder::control_token);
        if let Some(time) = self.client_timeout {
            it = it.client_timeout(time);
        }
        if let (Some(certificates), Some(key)) = (&self.tls_cert, &self.tls_key) {
            it = it.tls(read_text(certificates)?, read_text(key)?);
        }
        Ok(it)
    }
}
