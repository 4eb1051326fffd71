//! Which protocol versions a card is written for.

use std::sync::Arc;

use a2a_tck_schemas::Version;
use serde_json::Value;

use crate::{
    protocol::{
        card::{Card, major_minor},
        json::items,
        task::field,
    },
    traffic::{Exchange, dialect::lift},
};

/// The card that clients of one version get.
#[derive(Debug, Clone)]
pub(crate) struct PublishedCard {
    pub version: Version,
    /// In the shape of 1.0, whatever the version.
    pub card: Card,
    /// The exchange that brought it. Its result is the card as it arrived.
    pub exchange: Arc<Exchange>,
    /// It was only at the path of the versions before 0.3.
    pub at_old_path: bool,
}

impl PublishedCard {
    /// The card in a reply, if it is written for this version. One card may be written for both.
    pub(super) fn of(reply: &Exchange, version: Version, at_old_path: bool) -> Option<Self> {
        let json = reply.result().filter(|json| Card::resembles(json))?;
        let card = match version {
            Version::V0_3 if is_for_0_3(json) => lift::card(json.clone()),
            Version::V1_0 if is_for_1_0(json) => json.clone(),
            _ => return None,
        };
        Some(Self {
            version,
            card: Card(card.into()),
            exchange: Arc::new(Exchange {
                version,
                ..reply.clone()
            }),
            at_old_path,
        })
    }

    /// The card as it arrived.
    pub(crate) fn wire(&self) -> &Value {
        self.exchange.result().unwrap_or(&Value::Null)
    }

    /// The version at the top of the card, where 0.3 has it, as major and minor.
    pub(super) fn stated_version(&self) -> Option<String> {
        stated_version(self.wire())
    }
}

fn stated_version(card: &Value) -> Option<String> {
    field(card, "protocolVersion").map(|_| major_minor(card))
}

fn is_before_1_0(version: &str) -> bool {
    version.starts_with("0.")
}

fn listed_interfaces(card: &Value) -> &[Value] {
    let list = card.get("supportedInterfaces");
    items(list.unwrap_or(&card["supported_interfaces"]))
}

/// A card with no list of interfaces is for 1.0 only if it says so, or has no mark of 0.3.
fn is_for_1_0(card: &Value) -> bool {
    let has_old_fields = card.get("url").is_some() || card.get("preferredTransport").is_some();
    !listed_interfaces(card).is_empty()
        || match stated_version(card) {
            Some(version) if is_before_1_0(&version) => false,
            Some(version) if version.starts_with("1.") => true,
            _ => !has_old_fields,
        }
}

/// On a card of 1.0, one field of 0.3 may be left over from an upgrade. It takes two.
fn is_for_0_3(card: &Value) -> bool {
    let mut listed = listed_interfaces(card).iter();
    let marks = [
        card.get("url").is_some(),
        stated_version(card).is_some_and(|version| is_before_1_0(&version)),
        listed.any(|entry| is_before_1_0(&major_minor(entry))),
    ];
    !is_for_1_0(card) || marks.into_iter().filter(|&mark| mark).count() >= 2
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_card_is_for_the_versions_whose_fields_it_has() {
        let [old, new] = ["0.3", "1.0"].map(|version| json!([{ "protocolVersion": version }]));
        for (card, versions) in [
            (json!({ "url": "u" }), (true, false)),
            (json!({ "protocolVersion": "0.2.5" }), (true, false)),
            (
                json!({ "url": "u", "supportedInterfaces": [] }),
                (true, false),
            ),
            (
                json!({ "url": "u", "protocolVersion": "1.0" }),
                (false, true),
            ),
            (json!({ "skills": [] }), (false, true)),
            (json!({ "supportedInterfaces": old }), (false, true)),
            (
                json!({ "url": "u", "supportedInterfaces": new }),
                (false, true),
            ),
            (
                json!({ "url": "u", "supportedInterfaces": old }),
                (true, true),
            ),
            (
                json!({ "url": "u", "protocolVersion": "0.3.0", "supportedInterfaces": new }),
                (true, true),
            ),
        ] {
            assert_eq!((is_for_0_3(&card), is_for_1_0(&card)), versions, "{card}");
        }
    }
}
