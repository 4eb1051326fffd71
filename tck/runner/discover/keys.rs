//! The keys for a card's signatures.

use super::Agent;
use crate::{
    CardKeys, SettingsError,
    http::{Network, fetch},
    protocol::card::signature::key_set_urls,
    traffic::codec,
};

const MOST_KEY_SETS: usize = 4;

/// Adds the key sets that the signatures point to if the user asked for them, and notes which
/// form of the card verifies.
pub(super) async fn gather(network: &Network, agent: &mut Agent) -> Result<(), SettingsError> {
    let Agent {
        cards,
        card_keys,
        notes,
        ..
    } = agent;
    let card = cards[0].wire();
    let settings = &network.settings;
    let urls = key_set_urls(card).filter(|_| settings.fetch_card_keys);
    for url in urls.take(MOST_KEY_SETS) {
        if !settings.allows(&url) {
            notes.push(format!(
                "the key set {url} is on another host: fetching it needs --allow-host"
            ));
            continue;
        }
        let reply = fetch(network, codec::get(url.clone())).await?;
        match reply.result().map(CardKeys::from_json) {
            Some(Ok(fetched)) => card_keys.get_or_insert_default().extend(fetched),
            _ => notes.push(format!("no key set could be read from {url}")),
        }
    }
    if let Some(form) = card_keys.as_ref().and_then(|it| it.matching_form(card)) {
        notes.push(format!("the card's signature verifies over {form}"));
    }
    Ok(())
}
