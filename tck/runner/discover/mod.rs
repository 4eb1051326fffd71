//! From a target to its cards and the interfaces to test.

mod interface;
mod keys;
mod published;
mod search;

use a2a_tck_schemas::{CARD_PATH, Version};

pub(crate) use self::{
    interface::{Interface, dial},
    published::PublishedCard,
};
use crate::{
    Binding, CardKeys, Settings, SettingsError,
    http::{CardScheme, Network},
    protocol::card::Card,
    traffic::{Trouble, codec},
};

/// What its cards tell of an agent.
#[derive(Debug)]
pub(crate) struct Agent {
    /// The card of the newest version, in the shape of 1.0.
    pub card: Card,
    /// One for each version that has a card, the newest first. Never empty.
    pub cards: Vec<PublishedCard>,
    pub card_keys: Option<CardKeys>,
    /// Those to test: the newest version first, and then by binding.
    pub interfaces: Vec<Interface>,
    pub notes: Vec<String>,
    /// Why no interface can be tested. The card itself still is.
    pub problem: Option<Trouble>,
}

impl Agent {
    /// The card that describes the agent to clients of a version. One card may list the
    /// interfaces of a version that it is not written for.
    pub(crate) fn card_for(&self, version: Version) -> &PublishedCard {
        let own = self.cards.iter().find(|card| card.version == version);
        own.unwrap_or(&self.cards[0])
    }

    /// What the newest card that has one says of OAuth 2.
    pub(crate) fn oauth_scheme(&self, settings: &Settings) -> Option<CardScheme> {
        self.cards.iter().find_map(|published| {
            let url = &published.exchange.request.url;
            let is_file = url.scheme() == "file";
            Some(CardScheme {
                scheme: published.card.oauth_scheme()?,
                base: if is_file { &settings.target } else { url }.clone(),
            })
        })
    }

    /// The first dialled interface that has another version, and the same tenant.
    pub(crate) fn other_version(&self, here: usize) -> Option<usize> {
        let one = &self.interfaces[here];
        let is_twin = |other: &Interface| {
            other.url.is_ok() && other.version != one.version && other.tenant == one.tenant
        };
        self.interfaces.iter().position(is_twin)
    }

    /// The next dialled interface that has another binding, and the same version and tenant.
    pub(crate) fn other_interface(&self, here: usize) -> Option<usize> {
        let interfaces = &self.interfaces;
        let is_twin = |index: &usize| {
            let (one, other) = (&interfaces[here], &interfaces[*index]);
            other.url.is_ok()
                && other.binding != one.binding
                && (other.version, &other.tenant) == (one.version, &one.tenant)
        };
        (here + 1..interfaces.len()).chain(0..here).find(is_twin)
    }
}

/// Whether the agent's card can be fetched yet. Settings that can never work count as an
/// answer, so that a wait ends and the run reports them.
pub(crate) async fn card_answers(settings: &Settings) -> bool {
    let network = Network::new(settings.clone());
    if !matches!(settings.card, Some(crate::CardSource::File(_))) {
        let is_found = !matches!(search::find(&network).await, Ok(Err(_)));
        // A token is fetched only once the agent has asked for credentials.
        return is_found || network.tokens.failure().is_some();
    }
    let reply = crate::http::fetch(&network, codec::get(settings.target.clone())).await;
    reply.map_or(true, |exchange| exchange.response.is_some())
}

pub(crate) async fn discover(network: &Network) -> Result<Result<Agent, Trouble>, SettingsError> {
    let found = search::find(network).await?;
    let mut agent = found.and_then(|cards| survey(cards, &network.settings));
    if let Ok(agent) = &mut agent {
        if let Some(card) = agent.oauth_scheme(&network.settings) {
            network.tokens.use_card(card).await;
        }
        keys::gather(network, agent).await?;
    }
    Ok(agent)
}

fn survey(cards: Vec<PublishedCard>, settings: &Settings) -> Result<Agent, Trouble> {
    let (offered, mut notes) = interface::of(&cards, settings)?;
    let is_chosen = |interface: &&Interface| {
        (settings.bindings.is_empty() || settings.bindings.contains(&interface.binding))
            && settings.tests_version(interface.version)
    };
    let mut interfaces: Vec<_> = offered.iter().filter(is_chosen).cloned().collect();
    let newest = &cards[0];
    let problem = if newest.at_old_path && newest.version == Version::V1_0 {
        interfaces.clear();
        let url = &newest.exchange.request.url;
        Some(Trouble::new(
            format!("the card is only at the old path {url}, where 1.x clients do not look"),
            format!("serve it at {CARD_PATH}; to test the agent meanwhile, pass --target {url}"),
        ))
    } else if offered.is_empty() {
        let message = "the card offers no interface that the kit can test".to_owned();
        Some(Trouble::new(
            [&[message], &notes[..]].concat().join("; "),
            "list an interface of A2A 1.0 on JSONRPC, HTTP+JSON or GRPC, or of 0.3 on JSONRPC",
        ))
    } else {
        let has_card = cards
            .iter()
            .any(|card| settings.tests_version(card.version));
        let is_card_enough = has_card && settings.bindings == [Binding::Card];
        (interfaces.is_empty() && !is_card_enough).then(|| none_chosen(&offered, settings))
    };
    if settings.tests_version(Version::V0_3) {
        notes.extend(note_on_0_3(&cards, &interfaces));
    }
    Ok(Agent {
        card: newest.card.clone(),
        cards,
        card_keys: settings.card_keys.clone(),
        interfaces,
        notes,
        problem,
    })
}

/// The trouble when the settings rule out every interface.
fn none_chosen(offered: &[Interface], settings: &Settings) -> Trouble {
    let in_version = offered
        .iter()
        .filter(|it| settings.tests_version(it.version));
    let mut names: Vec<_> = in_version.map(|it| it.binding.to_string()).collect();
    let (what, option) = if names.is_empty() {
        names.extend(offered.iter().map(|it| it.version.to_string()));
        ("protocol versions", "--protocol")
    } else {
        ("bindings", "--binding")
    };
    names.sort();
    names.dedup();
    Trouble::new(
        format!("the card offers none of the chosen {what}"),
        format!("choose from {} with {option}", names.join(", ")),
    )
}

/// Says so if something is judged as 0.3 that does not call itself that.
fn note_on_0_3(cards: &[PublishedCard], interfaces: &[Interface]) -> Option<String> {
    if let Some(assumed) = interfaces.iter().find(|interface| interface.is_assumed) {
        return Some(format!(
            "the card also has the `url` of A2A 0.3, so {} is judged as 0.3 too if it speaks that",
            assumed.address
        ));
    }
    let card = cards.iter().find(|card| card.version == Version::V0_3)?;
    match card.stated_version() {
        Some(version) if version == Version::V0_3.to_string() => None,
        Some(version) => Some(format!("the card says A2A {version}, and is judged as 0.3")),
        None => Some("the card names no protocol version, and is judged as 0.3".to_owned()),
    }
}
