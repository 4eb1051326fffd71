//! The interfaces of a card: which to test, and where to dial them.

use std::cmp::Reverse;

use a2a_tck_schemas::Version;
use serde_json::Value;
use url::Url;

use super::published::PublishedCard;
use crate::{
    Binding, Settings,
    protocol::{
        card::{Card, major_minor},
        host::{self, parse_address},
        task::field,
    },
    traffic::{Trouble, dialect::lift},
};

/// No real card comes near this, and each interface costs a whole run.
const MOST_INTERFACES: usize = 32;

/// A standard binding at one address, in a version that the kit speaks there.
#[derive(Debug, Clone)]
pub(crate) struct Interface {
    pub binding: Binding,
    pub version: Version,
    /// Major and minor as the card has them, such as `1.1` or `0.2`.
    pub declared_version: String,
    /// The address as the card or the user wrote it.
    pub address: String,
    /// Where to dial, or why the kit will not.
    pub url: Result<Url, Trouble>,
    pub tenant: Option<String>,
    /// The card offers protocol 0.3 at the same address.
    pub serves_legacy: bool,
    /// Only a `url` on a card of 1.0 suggests it, so it is no fault if 0.3 is not spoken there.
    pub is_assumed: bool,
}

impl Interface {
    fn is_same_as(&self, other: &Self) -> bool {
        self.binding == other.binding
            && self.version == other.version
            && self.tenant == other.tenant
            && is_same_address(&self.address, &other.address)
            && (self.version == Version::V0_3 || self.declared_version == other.declared_version)
    }
}

fn is_same_address(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// The interfaces of all cards, the newest version first, and a note on each that is left out.
pub(super) fn of(
    cards: &[PublishedCard],
    settings: &Settings,
) -> Result<(Vec<Interface>, Vec<String>), Trouble> {
    let mut entries: Vec<(&Value, bool)> = Vec::new();
    let implied = implied_by_url(cards);
    for (card, is_implied) in
        (cards.iter().map(|it| (&it.card, false))).chain(implied.iter().map(|card| (card, true)))
    {
        let count = card.interfaces().len();
        if count > MOST_INTERFACES {
            return Err(Trouble::new(
                format!(
                    "the card lists {count} interfaces, and the kit takes at most {MOST_INTERFACES}"
                ),
                "list each binding once for each protocol version, or pass a shorter card with --card",
            ));
        }
        entries.extend(card.interfaces().iter().map(|entry| (entry, is_implied)));
    }
    let serves_legacy = |address: &str| {
        entries.iter().any(|(entry, _)| {
            is_same_address(address_of(entry), address) && major_minor(entry).starts_with("0.")
        })
    };
    let (mut interfaces, mut notes) = (Vec::<Interface>::new(), Vec::new());
    for &(entry, is_implied) in &entries {
        match resolve(entry, settings) {
            Ok(interface) if interfaces.iter().any(|it| it.is_same_as(&interface)) => {}
            Ok(interface) => interfaces.push(Interface {
                serves_legacy: serves_legacy(address_of(entry)),
                is_assumed: is_implied && interface.version == Version::V0_3,
                ..interface
            }),
            Err(note) if notes.contains(&note) => {}
            Err(note) => notes.push(note),
        }
    }
    interfaces.sort_by_key(|it| (Reverse(it.version), it.binding));
    Ok((interfaces, notes))
}

fn address_of(entry: &Value) -> &str {
    field(entry, "url").unwrap_or_default()
}

/// If no card is for 0.3 and yet one has that version's `url`: the card as a 0.3 client reads it.
fn implied_by_url(cards: &[PublishedCard]) -> Option<Card> {
    let [only] = cards else {
        return None;
    };
    let claims_1_0 = only.stated_version().is_some_and(|it| it.starts_with("1."));
    let is_repeated = claims_1_0 && !only.card.interfaces().is_empty();
    (only.version == Version::V1_0 && field(only.wire(), "url").is_some() && !is_repeated)
        .then(|| Card(lift::card(only.wire().clone()).into()))
}

/// The interface that an entry of a card describes, or a note on why it is not tested.
fn resolve(entry: &Value, settings: &Settings) -> Result<Interface, String> {
    let name = field(entry, "protocolBinding").unwrap_or("unnamed");
    let (declared, declared_version) = (address_of(entry), major_minor(entry));
    let not_tested = |why: &str| format!("not tested: {name} at {declared} {why}");
    let binding =
        Binding::from_card_name(name).ok_or_else(|| not_tested("is no standard binding"))?;
    let version = match declared_version.split('.').next() {
        Some("1") => Version::V1_0,
        Some("0") if binding == Binding::JsonRpc => Version::V0_3,
        Some("0") => {
            let why = format!("speaks A2A {declared_version}, which the kit tests on JSONRPC only");
            return Err(not_tested(&why));
        }
        _ => return Err(not_tested(&format!("speaks A2A {declared_version}"))),
    };
    let chosen = settings.interface_urls.get(&binding);
    let address = chosen.map_or(declared, String::as_str);
    Ok(Interface {
        binding,
        version,
        declared_version,
        address: address.to_owned(),
        url: dial(binding, address, chosen.is_some(), settings),
        tenant: match version {
            Version::V0_3 => None,
            Version::V1_0 => field(entry, "tenant").map(str::to_owned),
        },
        serves_legacy: false,
        is_assumed: false,
    })
}

/// The URL of an interface, or why nothing may be sent to it.
pub(crate) fn dial(
    binding: Binding,
    address: &str,
    is_users: bool,
    settings: &Settings,
) -> Result<Url, Trouble> {
    let refuse = |why: &str, fix: &str| {
        let fix = format!("{fix}, or name the address to dial with --interface-url {binding}=URL");
        Err(Trouble::new(
            format!("the {binding} interface `{address}` {why}, so nothing was sent to it"),
            fix,
        ))
    };
    match parse_address(binding, address, &settings.target) {
        None => refuse("is no absolute URL", "put the full URL in the card"),
        Some(url) if is_users => Ok(url),
        Some(url) if !settings.allows(&url) && host::is_unspecified(&url) => refuse(
            "is an address to listen on, not one to dial",
            "put the address that clients use in the card",
        ),
        Some(url) if !settings.allows(&url) => {
            let fix = format!(
                "if that host is yours, pass --allow-host {}; else correct the card",
                url.host_str().unwrap_or_default()
            );
            refuse("is on another host than the target", &fix)
        }
        Some(url) if host::is_downgrade(&url, &settings.target) => refuse(
            "is plaintext while the target is https",
            "put the https URL in the card",
        ),
        Some(url) => Ok(url),
    }
}
