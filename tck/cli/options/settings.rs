//! From options to the runner's settings.

use std::{num::NonZeroUsize, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::header::AUTHORIZATION;
use percent_encoding::percent_decode_str;
use url::Url;

use super::{AgentOptions, CredentialOptions, value::Parse};
use crate::{CardKeys, CardSource, Settings, cli::Failure, files};

const NO_TARGET: &str = "there is no agent to test\n  \
    fix: name one with --target URL, or try the built-in one with --fixture; --help says more";

impl AgentOptions {
    pub(crate) fn settings(&self, credentials: &CredentialOptions) -> Result<Settings, Failure> {
        let card = self.card.as_deref().map(card_source).transpose()?;
        let target = match (&self.target, &card) {
            (Some(target), _) => {
                <Url as Parse>::parse(target).map_err(|why| format!("the target: {why}"))?
            }
            (None, Some(CardSource::Url(url))) => url.clone(),
            (None, _) => return Err(NO_TARGET.into()),
        };
        let mut settings = Settings::new(target);
        settings.card = card;
        settings.bindings.clone_from(&self.binding);
        settings.interface_urls = self
            .interface_url
            .iter()
            .map(|each| (each.0, each.1.clone()))
            .collect();
        settings.allowed_hosts.clone_from(&self.allow_host);
        settings.timeout = self.timeout.unwrap_or(settings.timeout);
        settings.task_timeout = self.task_timeout;
        settings.jobs = self.jobs.map(NonZeroUsize::get);
        settings.max_messages = self.max_messages;
        settings.request_gap = self.rate.as_ref().map(|rate| rate.0);
        settings.read_only = self.read_only;
        settings.webhook_url.clone_from(&self.webhook_url);
        settings.webhook_listen = self.webhook_listen;
        settings.card_keys = self.card_key.as_deref().map(card_keys).transpose()?;
        settings.fetch_card_keys = self.fetch_card_keys;
        settings.mappings = self
            .behaviours
            .iter()
            .map(|(name, prompt)| (name.clone(), prompt.0.clone()))
            .collect();
        settings.credentials = credentials.main()?.unwrap_or_default();
        settings.outsider = credentials.outsider()?;
        settings.ca_pem = credentials.ca_pem()?;
        settings.identity_pem = credentials.identity_pem()?;
        move_password_to_header(&mut settings)?;
        Ok(settings)
    }
}

fn card_source(text: &str) -> Result<CardSource, Failure> {
    if text.contains("://") {
        return Ok(CardSource::Url(
            <Url as Parse>::parse(text).map_err(|why| format!("the card's URL: {why}"))?,
        ));
    }
    Ok(CardSource::File(text.into()))
}

fn card_keys(path: &Path) -> Result<CardKeys, Failure> {
    let text = files::read_text(path)?;
    CardKeys::parse(text.as_bytes()).map_err(|error| format!("{}: {error}", path.display()).into())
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
