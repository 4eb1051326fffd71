//! Finding the card, and saying what is there instead when there is none.

use std::path::Path;

use a2a_tck_schemas::{CARD_PATH, Version, header};
use futures_util::future::try_join;
use http::HeaderValue;
use url::Url;

use super::published::PublishedCard;
use crate::{
    Binding, CardSource, SettingsError,
    files::read_text,
    http::{Network, fetch},
    protocol::{host, task::field},
    traffic::{End, ErrorClass, Exchange, Payload, Subject, Trouble, codec},
};

/// Where protocol versions before 0.3 kept the card.
const OLD_CARD_PATH: &str = "/.well-known/agent.json";
const NOT_A_CARD: &str = "not an A2A card: it lacks the fields that mark one, \
    such as `supportedInterfaces`, `defaultInputModes`, or a `url` beside `skills`";

/// Each version's card, the newest first, or the reply that came in place of any.
type Lookup = Result<Vec<PublishedCard>, Box<Exchange>>;

/// At least one card, or why there is none.
pub(super) async fn find(
    network: &Network,
) -> Result<Result<Vec<PublishedCard>, Trouble>, SettingsError> {
    let target = &network.settings.target;
    let exact = match &network.settings.card {
        Some(CardSource::File(path)) => return read(path, target).map(Ok),
        Some(CardSource::Url(url)) => Some(url),
        None => Some(target)
            .filter(|url| url.path().ends_with(".json") || url.path().contains("/.well-known/")),
    };
    let url = exact.cloned().unwrap_or_else(|| under(target, CARD_PATH));
    let mut failure = match look_up(network, &url, false).await? {
        Ok(cards) => return Ok(Ok(cards)),
        Err(reply) if exact.is_some() || !is_absent(&reply) => return Ok(Err(diagnose(&reply))),
        Err(reply) => reply,
    };
    // The target may also be the card itself, or an interface of the agent at the host's root.
    for (url, is_old) in [(&under(target, OLD_CARD_PATH), true), (target, false)] {
        match look_up(network, url, is_old).await? {
            Ok(cards) => return Ok(Ok(cards)),
            Err(reply) if reply.is_denied() => failure = reply,
            Err(_) => {}
        }
    }
    if target.path() != "/" {
        let mut root = target.clone();
        root.set_path(CARD_PATH);
        match look_up(network, &root, false).await? {
            Ok(cards) if has_interface_under(&cards, target) => return Ok(Ok(cards)),
            Ok(_) if !failure.is_denied() => return Ok(Err(other_agent(target))),
            _ => {}
        }
    }
    Ok(Err(diagnose(&failure)))
}

/// Asks for a card as a client of each version does, since some agents answer them differently.
async fn look_up(network: &Network, url: &Url, is_old: bool) -> Result<Lookup, SettingsError> {
    let plain = codec::get(url.clone());
    let mut versioned = plain.clone();
    let newest = HeaderValue::from_static(Version::V1_0.into());
    versioned.headers.insert(header::VERSION, newest);
    let (versioned, plain) = try_join(fetch(network, versioned), fetch(network, plain)).await?;
    // If one of the two fails by chance, a version could go untested without a word.
    if let Some(reply) = [&versioned, &plain].into_iter().find(|it| is_lost(it)) {
        return Ok(Err(reply.clone().into()));
    }
    let card = |version, replies: [&Exchange; 2]| {
        let mut replies = replies.into_iter();
        replies.find_map(|reply| PublishedCard::of(reply, version, is_old))
    };
    let new = card(Version::V1_0, [&versioned, &plain]);
    if new.is_none() && has_error(&versioned, ErrorClass::Internal) {
        return Ok(Err(versioned.into()));
    }
    let old = card(Version::V0_3, [&plain, &versioned]);
    let cards: Vec<_> = new.into_iter().chain(old).collect();
    Ok(if cards.is_empty() {
        Err(plain.into())
    } else {
        Ok(cards)
    })
}

fn has_error(reply: &Exchange, class: ErrorClass) -> bool {
    reply.refusal().is_some_and(|error| error.class == class)
}

/// Whether the server that holds the card did not get to answer.
fn is_lost(reply: &Exchange) -> bool {
    reply.end != End::Complete || has_error(reply, ErrorClass::Gateway)
}

fn is_absent(reply: &Exchange) -> bool {
    !is_lost(reply) && !reply.is_denied()
}

fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url
}

/// A card at the host's root is the target's only if it names an interface there.
fn has_interface_under(cards: &[PublishedCard], target: &Url) -> bool {
    let prefix = under(target, "/");
    let entries = cards.iter().flat_map(|it| it.card.interfaces());
    let mut urls = entries.filter_map(|entry| Url::parse(field(entry, "url")?).ok());
    urls.any(|url| under(&url, "/").path().starts_with(prefix.path()))
}

fn other_agent(target: &Url) -> Trouble {
    let origin = target.origin().ascii_serialization();
    Trouble::new(
        format!(
            "there is no agent card under {target}, \
             and the one at the host's root names no interface there"
        ),
        format!("check the path, or test that agent with --target {origin}"),
    )
}

fn diagnose(exchange: &Exchange) -> Trouble {
    const CHECK: &str = "check that --target is the agent's base URL, or pass the card's own URL; \
        docs/frameworks.md gives the target for each framework";
    let url = &exchange.request.url;
    let no_card =
        |what: &str, fix: &str| Trouble::new(format!("no agent card at {url}: {what}"), fix);
    if let Some(trouble) = exchange.trouble() {
        return no_card(&trouble.message, &trouble.fix);
    }
    let status = exchange.status().map_or(0, |it| it.as_u16());
    if exchange.media_type() == "text/html" && is_absent(exchange) {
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
            let is_page = exchange.media_type() == "text/html";
            let said = if is_page {
                error.label.clone()
            } else {
                error.to_string()
            };
            no_card(&said, &Trouble::barrier(error).fix)
        }
        Some(Payload::Error(error)) => no_card(&error.to_string(), CHECK),
        Some(Payload::Unreadable(what)) => no_card(
            &format!("the server sent {what}"),
            "serve the card there as valid UTF-8 JSON",
        ),
        _ => no_card(&format!("the JSON there is {NOT_A_CARD}"), CHECK),
    }
}

fn read(path: &Path, target: &Url) -> Result<Vec<PublishedCard>, SettingsError> {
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
    let mut exchange = Exchange::new(Binding::Card, Subject::Card, codec::get(url));
    exchange.reply = Some(Payload::Result(json).into());
    let newest_first = Version::ALL.iter().rev();
    let cards: Vec<_> = newest_first
        .filter_map(|&version| PublishedCard::of(&exchange, version, false))
        .collect();
    if cards.is_empty() {
        return Err(unusable(&format_args!("it is {NOT_A_CARD}")));
    }
    Ok(cards)
}
