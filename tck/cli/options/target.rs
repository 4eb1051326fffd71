//! The options of every command that reaches an agent, and the settings that they come to.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::{self, Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::header::AUTHORIZATION;
use percent_encoding::percent_decode_str;
use url::Url;

use super::{agent::AgentOptions, credentials::CredentialOptions, value::Parse};
use crate::{
    Binding, Caller, CardKeys, CardSource, FileError, Mapping, Settings,
    cli::{Failure, start_command},
    files,
    report::Trouble,
};

#[derive(Default, clap::Args)]
pub(crate) struct Target {
    /// Read options from this file [default: a2a-tck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub agent: AgentOptions,
    #[command(flatten)]
    pub credentials: CredentialOptions,
    /// The configuration file's mappings.
    #[arg(skip)]
    pub behaviours: BTreeMap<String, Mapping>,
    /// Where `start` runs, if it comes from that file.
    #[arg(skip)]
    pub start_folder: Option<PathBuf>,
}

const NO_AGENT: &str = "there is no agent to test\n  \
    fix: name one with --target URL, or try `a2a-tck --fixture`; --help says more";

impl Target {
    /// The settings of a command that needs more than a card's file.
    pub(crate) fn agent_settings(&self) -> Result<Settings, Failure> {
        let settings = self.settings()?;
        if settings.is_card_alone() {
            return Err(NO_AGENT.into());
        }
        Ok(settings)
    }

    pub(crate) fn settings(&self) -> Result<Settings, Failure> {
        let (agent, credentials) = (&self.agent, &self.credentials);
        let card = agent.card.as_deref().map(card_source).transpose()?;
        let defaults = Settings::new(self.url(card.as_ref())?);
        let interface_urls = agent.interface_url.iter().map(|it| (it.0, it.1.clone()));
        let commands = credentials.token_commands().chain(agent.start.as_deref());
        let mut settings = Settings {
            card,
            bindings: agent.binding.clone(),
            interface_urls: interface_urls.collect(),
            allowed_hosts: agent.allow_host.clone(),
            timeout: agent.timeout.unwrap_or(defaults.timeout),
            task_timeout: agent.task_timeout,
            jobs: agent.jobs.map(NonZeroUsize::get),
            max_messages: agent.max_messages,
            budget: agent.budget.map(Into::into),
            request_gap: agent.rate.as_ref().map(|rate| rate.0),
            read_only: agent.read_only,
            webhook_url: agent.webhook_url.clone(),
            webhook_listen: agent.webhook_listen,
            card_keys: agent.card_key.as_deref().map(card_keys).transpose()?,
            fetch_card_keys: agent.fetch_card_keys,
            mappings: self.behaviours.clone(),
            protocols: agent.protocol.clone(),
            other_secrets: commands.flat_map(start_command::secrets).collect(),
            credentials: credentials.fixed(Caller::Main)?.unwrap_or_default(),
            outsider: credentials.fixed(Caller::Outsider)?,
            forbidden: credentials.fixed(Caller::Forbidden)?,
            ca_pem: credentials.ca_pem()?,
            identity_pem: credentials.identity_pem()?,
            ..defaults
        };
        settings.token_sources = credentials.token_sources(settings.timeout)?;
        if settings.is_card_alone() {
            settings.bindings = vec![Binding::Card];
        }
        move_password_to_header(&mut settings)?;
        Ok(settings)
    }

    fn url(&self, card: Option<&CardSource>) -> Result<Url, Failure> {
        match (&self.agent.target, card) {
            (Some(target), _) if Path::new(target).is_file() || is_file_name(target) => {
                Err(Box::new(Trouble::new(
                    "the target is the name of a file, and not the address of an agent",
                    "to judge a card's file, give it as --card FILE, with no target",
                )))
            }
            (Some(target), _) => url("the target", target),
            (None, Some(CardSource::Url(url))) => Ok(url.clone()),
            (None, Some(CardSource::File(file))) if self.agent.start.is_none() => {
                Url::from_file_path(path::absolute(file)?).map_err(|()| NO_AGENT.into())
            }
            (None, _) => Err(NO_AGENT.into()),
        }
    }
}

/// Such a target would otherwise be looked up as a host, and its name sent to a name server.
fn is_file_name(target: &str) -> bool {
    let target = target.trim().to_lowercase();
    let host = target.split('/').next().unwrap_or_default();
    target.starts_with(['.', '/', '~'])
        || target.starts_with("file:")
        || host.contains('\\')
        || [".json", ".toml", ".yaml", ".yml"]
            .iter()
            .any(|end| host.ends_with(end))
}

/// The text is not repeated, since it may hold a credential.
fn url(what: &str, text: &str) -> Result<Url, Failure> {
    <Url as Parse>::parse(text).map_err(|why| format!("{what}: {why}").into())
}

fn card_source(text: &str) -> Result<CardSource, Failure> {
    if text.contains("://") {
        return url("the card's URL", text).map(CardSource::Url);
    }
    Ok(CardSource::File(text.into()))
}

fn card_keys(path: &Path) -> Result<CardKeys, FileError> {
    let text = files::read_text(path)?;
    CardKeys::parse(text.as_bytes()).map_err(|error| FileError::new(path, error))
}

/// `user:password@host` is a credential, and so must not be shown as part of the target.
fn move_password_to_header(settings: &mut Settings) -> Result<(), Failure> {
    let target = &mut settings.target;
    if target.username().is_empty() && target.password().is_none() {
        return Ok(());
    }
    let pair = format!(
        "{}:{}",
        target.username(),
        target.password().unwrap_or_default()
    );
    let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
    settings
        .credentials
        .headers
        .entry(AUTHORIZATION)
        .or_insert(format!("Basic {encoded}").parse()?);
    let cleared = target.set_password(None).and(target.set_username(""));
    cleared.map_err(|()| "the target has no host".into())
}
