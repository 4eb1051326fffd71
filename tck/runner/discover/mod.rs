//! From a target to its card and the interfaces to test.

mod interface;
mod keys;
mod search;

use std::sync::Arc;

pub(crate) use self::interface::Interface;
use crate::{
    Binding, CardKeys, Settings, SettingsError,
    http::Network,
    protocol::{card::Card, task::field},
    traffic::{Exchange, Trouble},
};

/// A card that is meant as one of protocol 1.x.
#[derive(Debug)]
pub(crate) struct Agent {
    pub card: Card,
    pub card_exchange: Arc<Exchange>,
    pub at_old_path: bool,
    pub card_keys: Option<CardKeys>,
    /// Those to test, by binding.
    pub interfaces: Vec<Interface>,
    pub notes: Vec<String>,
    /// Why no interface can be tested. The card itself still is.
    pub problem: Option<Trouble>,
}

impl Agent {
    /// The next dialled interface that has another binding and the same tenant.
    pub(crate) fn other_interface(&self, here: usize) -> Option<usize> {
        let interfaces = &self.interfaces;
        let is_twin = |index: &usize| {
            let (one, other) = (&interfaces[here], &interfaces[*index]);
            other.url.is_ok() && other.binding != one.binding && other.tenant == one.tenant
        };
        (here + 1..interfaces.len()).chain(0..here).find(is_twin)
    }
}

/// Whether the agent's card can be fetched yet. Settings that can never work count as an
/// answer, so that a wait ends and the run reports them.
pub(crate) async fn card_answers(settings: &Settings) -> bool {
    let network = Network::new(settings.clone());
    if !matches!(settings.card, Some(crate::CardSource::File(_))) {
        return !matches!(search::find(&network).await, Ok(Err(_)));
    }
    let reply = crate::http::fetch(&network, settings.target.clone()).await;
    reply.map_or(true, |exchange| exchange.response.is_some())
}

pub(crate) async fn discover(network: &Network) -> Result<Result<Agent, Trouble>, SettingsError> {
    let found = search::find(network).await?;
    let mut agent = found.and_then(|found| survey(found, &network.settings));
    if let Ok(agent) = &mut agent {
        keys::gather(network, agent).await?;
    }
    Ok(agent)
}

fn survey(found: search::Found, settings: &Settings) -> Result<Agent, Trouble> {
    let search::Found {
        card,
        exchange,
        at_old_path,
    } = found;
    let upgrade = "this kit judges A2A 1.x: upgrade the agent's SDK to a 1.x release, \
        and list a 1.0 interface in `supportedInterfaces`";
    if card.is_legacy() {
        let version = field(&card.0, "protocolVersion").unwrap_or("0.3 or older");
        return Err(Trouble::new(
            format!(
                "the agent at {} speaks A2A {version}, not 1.x",
                settings.target
            ),
            upgrade,
        ));
    }
    let (mut interfaces, notes) = interface::of(&card, settings)?;
    let offered: Vec<String> = interfaces.iter().map(|it| it.binding.to_string()).collect();
    interfaces.retain(|it| settings.bindings.is_empty() || settings.bindings.contains(&it.binding));
    let problem = if at_old_path {
        interfaces.clear();
        let url = &exchange.request.url;
        Some(Trouble::new(
            format!("the card is only at the old path {url}, where 1.x clients do not look"),
            format!(
                "serve it at {}; to test the agent meanwhile, pass --target {url}",
                a2a_tck_schemas::CARD_PATH
            ),
        ))
    } else if offered.is_empty() {
        let message =
            ["the card offers no A2A 1.x interface on JSONRPC, HTTP+JSON or GRPC".to_owned()];
        Some(Trouble::new(
            [&message[..], &notes].concat().join("; "),
            upgrade,
        ))
    } else if interfaces.is_empty() && settings.bindings != [Binding::Card] {
        let fix = format!("choose from {} with --binding", offered.join(", "));
        Some(Trouble::new(
            "the card offers none of the chosen bindings",
            fix,
        ))
    } else {
        None
    };
    Ok(Agent {
        card,
        card_exchange: exchange,
        card_keys: settings.card_keys.clone(),
        at_old_path,
        interfaces,
        notes,
        problem,
    })
}
