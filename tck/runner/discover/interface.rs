//! The interfaces of a card: which to test, and where to dial them.

use serde_json::Value;
use url::Url;

use crate::{
    Binding, Settings,
    protocol::{
        card::{Card, major_minor},
        host::{self, parse_address},
        task::field,
    },
    traffic::Trouble,
};

/// No real card comes near this, and each interface costs a whole run.
const MOST_INTERFACES: usize = 32;

/// An interface of version 1.x on a standard binding.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Interface {
    pub binding: Binding,
    /// The address as the card or the user wrote it.
    pub address: String,
    /// Where to dial, or why the kit will not.
    pub url: Result<Url, Trouble>,
    /// Major and minor.
    pub version: String,
    pub tenant: Option<String>,
    /// The card offers protocol 0.3 at the same address.
    pub serves_legacy: bool,
}

/// The interfaces to test, and a note on each that is left out.
pub(super) fn of(
    card: &Card,
    settings: &Settings,
) -> Result<(Vec<Interface>, Vec<String>), Trouble> {
    if card.interfaces().len() > MOST_INTERFACES {
        return Err(Trouble::new(
            format!(
                "the card lists {} interfaces, and the kit takes at most {MOST_INTERFACES}",
                card.interfaces().len()
            ),
            "list each binding once for each protocol version, or pass a shorter card with --card",
        ));
    }
    let (mut interfaces, mut notes) = (Vec::new(), Vec::new());
    for entry in card.interfaces() {
        let name = field(entry, "protocolBinding").unwrap_or("unnamed");
        let address = field(entry, "url").unwrap_or_default();
        let version = major_minor(entry);
        match Binding::from_card_name(name) {
            Some(binding) if version.starts_with("1.") => {
                let interface = resolve(card, entry, binding, settings);
                if !interfaces.contains(&interface) {
                    interfaces.push(interface);
                }
            }
            Some(_) => notes.push(format!(
                "not tested: {name} at {address} speaks A2A {version}"
            )),
            None => notes.push(format!(
                "not tested: {name} at {address} is no standard binding"
            )),
        }
    }
    interfaces.sort_by_key(|it| it.binding);
    Ok((interfaces, notes))
}

fn resolve(card: &Card, entry: &Value, binding: Binding, settings: &Settings) -> Interface {
    let declared = field(entry, "url").unwrap_or_default();
    let chosen = settings.interface_urls.get(&binding);
    let address = chosen.map_or(declared, String::as_str);
    let is_here = |other: &Value| {
        field(other, "url")
            .is_some_and(|it| it.trim_end_matches('/') == declared.trim_end_matches('/'))
    };
    let mut others = card.interfaces().iter();
    Interface {
        binding,
        address: address.to_owned(),
        url: dial(binding, address, chosen.is_some(), settings),
        version: major_minor(entry),
        tenant: field(entry, "tenant").map(str::to_owned),
        serves_legacy: is_here(&card.0)
            || others.any(|other| is_here(other) && major_minor(other).starts_with("0.")),
    }
}

fn dial(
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
