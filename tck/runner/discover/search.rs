//! Finding the card, and saying what is there instead when there is none.

use std::{path::Path, sync::Arc};

use a2a_tck_schemas::CARD_PATH;
use http::Method;
use url::Url;

use crate::{
    Binding, CardSource, SettingsError,
    files::read_text,
    http::{Network, fetch},
    protocol::{card::Card, host, task::field},
    traffic::{End, Exchange, Payload, Subject, Trouble, codec},
};

/// Where protocol versions before 0.3 kept the card.
const OLD_CARD_PATH: &str = "/.well-known/agent.json";

/// A card, and the exchange that brought it.
pub(super) struct Found {
    pub card: Card,
    pub exchange: Arc<Exchange>,
    /// It was only at [`OLD_CARD_PATH`].
    pub at_old_path: bool,
}

impl Found {
    fn of(exchange: &Arc<Exchange>) -> Option<Self> {
        let card = exchange.result().filter(|json| Card::resembles(json))?;
        Some(Self {
            card: Card(card.clone().into()),
            exchange: exchange.clone(),
            at_old_path: false,
        })
    }

    /// A card at the host's root is the target's only if it names an interface there.
    fn if_it_serves(self, target: &Url) -> Result<Self, Trouble> {
        let is_there = |url: Url| {
            under(&url, "/")
                .path()
                .starts_with(under(target, "/").path())
        };
        let urls = self
            .card
            .interfaces()
            .iter()
            .filter_map(|it| field(it, "url"));
        if urls.flat_map(Url::parse).any(is_there) {
            return Ok(self);
        }
        let origin = target.origin().ascii_serialization();
        Err(Trouble::new(
            format!(
                "there is no agent card under {target}, \
                 and the one at the host's root names no interface there"
            ),
            format!("check the path, or test that agent with --target {origin}"),
        ))
    }
}

pub(super) async fn find(network: &Network) -> Result<Result<Found, Trouble>, SettingsError> {
    let target = &network.settings.target;
    let exact = match &network.settings.card {
        Some(CardSource::File(path)) => return read(path, target).map(Ok),
        Some(CardSource::Url(url)) => Some(url),
        None => Some(target)
            .filter(|url| url.path().ends_with(".json") || url.path().contains("/.well-known/")),
    };
    let url = exact.cloned().unwrap_or_else(|| under(target, CARD_PATH));
    let first = Arc::new(fetch(network, url).await?);
    if let Some(found) = Found::of(&first) {
        return Ok(Ok(found));
    }
    let is_absent =
        first.end == End::Complete && first.refusal().is_none_or(|error| !error.is_barrier());
    if exact.is_none() && is_absent {
        return Ok(look_around(network)
            .await?
            .unwrap_or_else(|| Err(diagnose(&first))));
    }
    Ok(Err(diagnose(&first)))
}

fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url
}

/// The target may be the card itself, or an interface of the agent at the host's root.
async fn look_around(network: &Network) -> Result<Option<Result<Found, Trouble>>, SettingsError> {
    let target = &network.settings.target;
    let look = async |url| Ok::<_, SettingsError>(Found::of(&fetch(network, url).await?.into()));
    if let Some(found) = look(under(target, OLD_CARD_PATH)).await? {
        return Ok(Some(Ok(Found {
            at_old_path: true,
            ..found
        })));
    }
    if let Some(found) = look(target.clone()).await? {
        return Ok(Some(Ok(found)));
    }
    if target.path() == "/" {
        return Ok(None);
    }
    let mut root = target.clone();
    root.set_path(CARD_PATH);
    Ok(look(root).await?.map(|found| found.if_it_serves(target)))
}

fn diagnose(exchange: &Exchange) -> Trouble {
    const CHECK: &str = "check that --target is the agent's base URL, or pass the card's own URL";
    let url = &exchange.request.url;
    let no_card =
        |what: &str, fix: &str| Trouble::new(format!("no agent card at {url}: {what}"), fix);
    if let Some(trouble) = exchange.trouble() {
        return no_card(&trouble.message, &trouble.fix);
    }
    let status = exchange.status().map_or(0, |it| it.as_u16());
    if exchange.media_type() == "text/html" && !(300..400).contains(&status) {
        let fix = format!(
            "{CHECK}; a web front end or a login page may be answering in the agent's place"
        );
        return no_card(
            &format!("the server sent an HTML page (HTTP {status})"),
            &fix,
        );
    }
    match exchange.payload() {
        Some(Payload::Error(error)) if (300..400).contains(&status) => {
            let leaves = exchange.header("location").and_then(|it| url.join(it).ok());
            match leaves.filter(|next| {
                next.host() != url.host() && !(host::is_local(next) && host::is_local(url))
            }) {
                Some(next) => no_card(
                    &error.to_string(),
                    &format!(
                        "target that address, or pass --allow-host {}",
                        next.host_str().unwrap_or_default()
                    ),
                ),
                None => no_card(
                    &format!("{error}, in a loop or out of https"),
                    "serve the card without that redirect",
                ),
            }
        }
        Some(Payload::Error(error)) if error.is_barrier() => {
            no_card(&error.to_string(), &Trouble::barrier(error).fix)
        }
        Some(Payload::Error(error)) => no_card(&error.to_string(), CHECK),
        Some(Payload::Unreadable(what)) => no_card(
            &format!("the server sent {what}"),
            "serve the card there as valid UTF-8 JSON",
        ),
        _ => no_card(
            "the JSON there has no `supportedInterfaces`, `capabilities` or `skills`",
            CHECK,
        ),
    }
}

fn read(path: &Path, target: &Url) -> Result<Found, SettingsError> {
    let unusable = |why: &dyn std::fmt::Display| {
        SettingsError(format!("cannot use the card {}: {why}", path.display()))
    };
    let text = read_text(path).map_err(|error| SettingsError(error.to_string()))?;
    let json = crate::protocol::json::parse(text.as_bytes())
        .map_err(|error| unusable(&format_args!("it is not valid JSON: {error}")))?;
    let url = std::path::absolute(path)
        .ok()
        .and_then(|it| Url::from_file_path(it).ok())
        .unwrap_or_else(|| target.clone());
    let mut exchange = Exchange::new(
        Binding::Card,
        Subject::Card,
        codec::request(Binding::Card, Method::GET, url, None),
    );
    exchange.reply = Some(Payload::Result(json).into());
    Found::of(&exchange.into())
        .ok_or_else(|| unusable(&"it has no `supportedInterfaces`, `capabilities` or `skills`"))
}
