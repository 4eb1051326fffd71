//! The client's choice among the interfaces of the card (8.3.2).

use serde_json::Value;
use url::Url;

use super::{Applied, Call, History};
use crate::{
    Binding,
    check::Sink,
    protocol::{card::major_minor, host::parse_address, json::quote_or_nothing, task::field},
};

/// An interface of the card.
pub(super) struct Entry<'c> {
    pub address: &'c str,
    /// Major and minor.
    pub version: String,
    url: Url,
    tenant: Option<&'c str>,
}

/// The interfaces on the call's binding, in the card's order.
pub(super) fn entries(call: &Call) -> impl Iterator<Item = Entry<'_>> {
    call.card.interfaces().iter().filter_map(|entry| {
        let binding = Binding::from_card_name(field(entry, "protocolBinding")?);
        let binding = binding.filter(|it| *it == call.binding())?;
        let address = field(entry, "url")?;
        Some(Entry {
            address,
            version: major_minor(entry),
            url: parse_address(binding, address, &call.request().url)?,
            tenant: field(entry, "tenant"),
        })
    })
}

impl Entry<'_> {
    pub(super) fn is_current(&self) -> bool {
        self.version.starts_with("1.")
    }

    /// The host is left aside, since loopback has several names.
    fn is_on_the_fixture(&self, call: &Call) -> bool {
        self.url.port() == call.request().url.port()
    }

    pub(super) fn fits(&self, call: &Call) -> bool {
        let url = &call.request().url;
        let rest = url
            .path()
            .strip_prefix(self.url.path().trim_end_matches('/'));
        let fits_path = rest.is_some_and(|rest| match call.binding() {
            Binding::JsonRpc => rest.is_empty() || rest == "/",
            _ => rest.starts_with('/'),
        });
        let is_sent = |pair| url.query_pairs().any(|it| it == pair);
        self.is_on_the_fixture(call) && fits_path && self.url.query_pairs().all(is_sent)
    }
}

pub(super) fn judge_choice(call: &Call, history: &History, sink: &mut Sink) -> Applied {
    let current = || entries(call).filter(Entry::is_current);
    let Some(chosen) = current().find(|it| it.fits(call)) else {
        let expected = match current().next() {
            Some(entry) => format!("a call to {}", entry.address),
            None => format!(
                "no call on {}, which the card does not offer",
                call.binding()
            ),
        };
        let request = call.request();
        sink.add(
            "client.interface",
            expected,
            format!("{} {}", request.method, request.url),
        );
        return Ok(());
    };
    // An attempt on another port cannot be seen from here.
    let is_passed_over = |it: &Entry| {
        let was_tried = history
            .first_use
            .get(it.address)
            .is_some_and(|&first| first < call.sequence);
        (&it.version, it.tenant) == (&chosen.version, chosen.tenant)
            && it.is_on_the_fixture(call)
            && !was_tried
    };
    if let Some(earlier) = current()
        .take_while(|it| !it.fits(call))
        .find(is_passed_over)
    {
        let (expected, actual) = (earlier.address, chosen.address);
        sink.add(
            "client.interface-order",
            format!("a call to {expected} first"),
            format!("one to {actual}"),
        );
    }
    Ok(())
}

pub(super) fn judge_tenant(call: &Call, _: &History, sink: &mut Sink) -> Applied {
    let (_, params) = call.message()?;
    let declared: Vec<_> = call
        .interfaces()
        .filter(Entry::is_current)
        .map(|it| it.tenant)
        .collect();
    let first = declared.first().ok_or_else(Call::stray)?;
    if !declared.contains(&field(params, "tenant")) {
        let expected = quote_or_nothing(first.map(Value::from).as_ref());
        sink.add_at(
            "client.tenant",
            "$.tenant",
            expected,
            quote_or_nothing(params.get("tenant")),
        );
    }
    Ok(())
}
