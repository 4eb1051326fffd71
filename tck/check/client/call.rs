//! One request of a client, beside the card that it should follow.

use std::ops::Deref;

use a2a_tck_schemas::{Binding, Operation, Version, header};
use serde_json::Value;
use url::Url;

use super::Skip;
use crate::{
    protocol::{
        card::{Card, major_minor},
        host::parse_address,
        model,
        task::field,
    },
    traffic::Exchange,
};

/// Why a rule that needs an interface has nothing to say of a call to none.
pub(super) const STRAY: Skip = Skip::NotExercised("no call went to an interface of the card");

pub(super) struct Call<'e> {
    exchange: &'e Exchange,
    pub card: &'e Card,
    /// The card's interfaces on the call's binding, in the card's order.
    pub interfaces: Vec<Interface<'e>>,
    /// The request message with ProtoJSON's other spellings undone. Absent if it cannot be read.
    pub params: Option<Value>,
}

pub(super) struct Interface<'c> {
    pub address: &'c str,
    /// Major and minor.
    pub version: String,
    pub tenant: Option<&'c str>,
    /// The call's port is the interface's. The host is left aside, since it may have several names.
    pub is_on_this_port: bool,
    /// The call's URL is the interface's, or a route under it.
    pub is_called: bool,
    /// It has the call's version. A call that names no operation may be meant in any.
    pub has_version: bool,
}

impl<'e> Call<'e> {
    pub(super) fn new(exchange: &'e Exchange, card: &'e Card) -> Self {
        let entries = card.interfaces().iter();
        let mut call = Self {
            exchange,
            card,
            interfaces: entries
                .filter_map(|it| Interface::of(it, exchange))
                .collect(),
            params: None,
        };
        let sent = &exchange.request.params;
        if let Some(operation) = exchange.operation()
            && !sent.is_null()
            && !call.mixes_versions()
        {
            call.params = Some(match exchange.version {
                Version::V0_3 => sent.clone(),
                Version::V1_0 => model::respell(&operation.request(), sent, "$", &mut |_, _, _| {}),
            });
        }
        call
    }

    /// The operation and its request message, or why there is none to check.
    pub(super) fn message(&self) -> Result<(Operation, &Value), Skip> {
        let read = self.operation().zip(self.params.as_ref());
        read.ok_or(Skip::NotExercised(
            "no call had a request that could be read",
        ))
    }

    /// The interfaces of its version that it went to.
    pub(super) fn called(&self) -> impl Iterator<Item = &Interface<'e>> {
        self.interfaces
            .iter()
            .filter(|it| it.is_called && it.has_version)
    }

    /// Every value of a request header.
    pub(super) fn headers<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let values = self.request.headers.get_all(name).into_iter();
        values.filter_map(|it| it.to_str().ok())
    }

    pub(super) fn query(&self, name: &str) -> Option<String> {
        let mut pairs = self.request.url.query_pairs();
        let found = pairs.find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.into_owned())
    }

    /// The version that it names, in its header or else in its query.
    pub(super) fn named_version(&self) -> Option<String> {
        let in_header = self.headers(header::VERSION).find(|it| !it.is_empty());
        let named = in_header
            .map(str::to_owned)
            .or_else(|| self.query(header::VERSION));
        named.filter(|it| !it.is_empty())
    }

    /// Whether it has a method of 0.3 under a later version's header.
    pub(super) fn mixes_versions(&self) -> bool {
        self.version == Version::V0_3 && self.named_version().is_some_and(|it| !it.starts_with('0'))
    }
}

impl Deref for Call<'_> {
    type Target = Exchange;

    fn deref(&self) -> &Exchange {
        self.exchange
    }
}

impl<'c> Interface<'c> {
    fn of(entry: &'c Value, call: &Exchange) -> Option<Self> {
        if Binding::from_card_name(field(entry, "protocolBinding")?)? != call.binding {
            return None;
        }
        let (address, called) = (field(entry, "url")?, &call.request.url);
        let url = parse_address(call.binding, address, called)?;
        let version = major_minor(entry);
        let is_on_this_port = url.port() == called.port();
        Some(Self {
            address,
            tenant: field(entry, "tenant"),
            is_on_this_port,
            is_called: is_on_this_port && is_under(called, &url, call.binding),
            has_version: call.operation().is_none()
                || version.starts_with("0.") == (call.version == Version::V0_3),
            version,
        })
    }
}

fn is_under(called: &Url, base: &Url, binding: Binding) -> bool {
    let route = called
        .path()
        .strip_prefix(base.path().trim_end_matches('/'));
    let fits_path = route.is_some_and(|route| match binding {
        Binding::JsonRpc => route.is_empty() || route == "/",
        _ => route.starts_with('/'),
    });
    let is_sent = |pair| called.query_pairs().any(|it| it == pair);
    fits_path && base.query_pairs().all(is_sent)
}
