//! The keys for a card's signatures.

use super::Agent;
use crate::{
    CardKeys, SettingsError,
    http::{Network, fetch},
    protocol::card::signature::{Verification, key_set_urls},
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
    if settings.fetch_card_keys {
        let urls = Vec::from_iter(key_set_urls(card).take(MOST_KEY_SETS));
        if urls.is_empty() && card_keys.is_none() {
            let why = "no signature names its key set with `jku`".to_owned();
            card_keys.insert(CardKeys::default()).add_fetched(Err(why));
        }
        for url in urls {
            let keys = card_keys.get_or_insert_default();
            if settings.allows(&url) {
                let reply = fetch(network, codec::get(url.clone())).await?;
                keys.add_fetched(
                    reply
                        .result()
                        .ok_or(format!("no key set could be read from {url}")),
                );
            } else {
                keys.add_fetched(Err(format!(
                    "fetching the key set {url} needs --allow-host"
                )));
            }
        }
    }
    if let Some(Verification::Verified(form)) = card_keys.as_ref().map(|it| it.verify(card)) {
        notes.push(format!(
            "the card's signature verifies over {}",
            form.description
        ));
    }
    Ok(())
}
