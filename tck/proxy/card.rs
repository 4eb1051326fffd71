//! The addresses in a card of either version, as it is on the wire.

use serde_json::Value;

use crate::{Binding, protocol::task::field};

/// The lists of interfaces that clients read.
const LISTS: [&str; 3] = [
    "supportedInterfaces",
    "supported_interfaces",
    "additionalInterfaces",
];

/// Gives `change` each interface's binding, if that is a standard one, and address. What it
/// returns replaces the address.
pub(super) fn change_addresses(
    card: &mut Value,
    mut change: impl FnMut(Option<Binding>, &str) -> Option<String>,
) {
    let mut visit = |holder: &mut Value| {
        if let Some(changed) = field(holder, "url").and_then(|url| change(binding(holder), url)) {
            holder["url"] = changed.into();
        }
    };
    visit(card);
    for list in LISTS {
        let entries = card.get_mut(list).and_then(Value::as_array_mut);
        entries.into_iter().flatten().for_each(&mut visit);
    }
}

pub(super) fn remove_grpc(card: &mut Value) {
    for list in LISTS {
        if let Some(Value::Array(entries)) = card.get_mut(list) {
            entries.retain(|entry| binding(entry) != Some(Binding::Grpc));
        }
    }
}

/// The binding of an interface, or of the `url` at the top of a 0.3 card.
fn binding(holder: &Value) -> Option<Binding> {
    let keys = [
        "protocolBinding",
        "protocol_binding",
        "transport",
        "preferredTransport",
    ];
    let name = keys.into_iter().find_map(|key| field(holder, key));
    name.map_or(Some(Binding::JsonRpc), Binding::from_card_name)
}
