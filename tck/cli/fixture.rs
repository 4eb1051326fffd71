//! `--fixture`: the fixture as the target.

use std::path::PathBuf;

use a2a_tck_fixture::{
    Builder, Fixture, card_key,
    credentials::{
        FORBIDDEN_API_KEY, FORBIDDEN_TOKEN, MAIN_API_KEY, MAIN_TOKEN, OUTSIDER_API_KEY,
        OUTSIDER_TOKEN,
    },
};

use super::{Failure, options::Target};
use crate::{
    Caller, CardKeys, Credentials, Profile, Settings, files, protocol::card::Card,
    traffic::dialect::lift,
};

#[derive(clap::Args)]
#[command(next_help_heading = "The fixture")]
pub(super) struct FixtureOptions {
    /// Judge the fixture, in place of a target
    #[arg(long, conflicts_with_all = ["target", "start", "wait"])]
    pub fixture: bool,
    /// Make it break a rule; `list faults` names them
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "fixture")]
    fault: Vec<String>,
    /// Make it legal but unusual; `list quirks` names them
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "fixture")]
    quirk: Vec<String>,
    /// Make it follow this script
    #[arg(long, value_name = "FILE", requires = "fixture")]
    script: Option<PathBuf>,
    /// The seed of its ids [default: 0]
    #[arg(long, value_name = "N", requires = "fixture")]
    seed: Option<u64>,
}

impl FixtureOptions {
    /// The settings for the target. If that is the fixture, it is started, and runs until
    /// its handle is dropped.
    pub(super) async fn settings(
        &self,
        target: &mut Target,
        profile: Option<Profile>,
    ) -> Result<(Option<Fixture>, Settings), Failure> {
        if !self.fixture {
            return Ok((None, target.settings()?));
        }
        let fixture = self.start(profile).await?;
        (target.agent.target, target.agent.start) = (Some(fixture.url().to_owned()), None);
        let mut settings = target.settings()?;
        if !settings.has_credentials(Caller::Main) {
            settings.credentials = caller(&fixture, MAIN_TOKEN, MAIN_API_KEY);
            // A script's card with no security scheme tells no callers apart.
            if !fixture.card()["securitySchemes"].is_null() {
                let outsider = caller(&fixture, OUTSIDER_TOKEN, OUTSIDER_API_KEY);
                settings.outsider.get_or_insert(outsider);
                let forbidden = caller(&fixture, FORBIDDEN_TOKEN, FORBIDDEN_API_KEY);
                settings.forbidden.get_or_insert(forbidden);
            }
        }
        if settings.card_keys.is_none() {
            let key = card_key(self.seed.unwrap_or_default()).to_string();
            settings.card_keys = Some(CardKeys::parse(key.as_bytes())?);
        }
        Ok((Some(fixture), settings))
    }

    async fn start(&self, profile: Option<Profile>) -> Result<Fixture, Failure> {
        let mut builder = Fixture::builder().seed(self.seed.unwrap_or_default());
        builder = self.fault.iter().fold(builder, Builder::fault);
        builder = self.quirk.iter().fold(builder, Builder::quirk);
        if let Some(path) = &self.script {
            builder = builder.named_script(path.display().to_string(), files::read_text(path)?);
        }
        if profile == Some(Profile::Production) {
            builder = builder.production();
        }
        Ok(builder.start().await?)
    }
}

/// The API key goes only to a card that asks for it, since a second credential would hide a fault
/// in the handling of the first.
fn caller(fixture: &Fixture, token: &str, api_key: &str) -> Credentials {
    let card = Card(lift::card(fixture.card().clone()).into());
    let mut first_way = card.requirements().into_iter().take(1).flatten();
    let wants_key = card.requires_credentials() && first_way.any(|it| it.key_name().is_some());
    Credentials {
        bearer: Some(token.to_owned()),
        api_key: wants_key.then(|| api_key.to_owned()),
        ..Credentials::default()
    }
}
