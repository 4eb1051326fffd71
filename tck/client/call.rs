//! One request of a client, with what is needed to judge it.

use std::sync::Arc;

use a2a_tck_fixture::Outcome;
use a2a_tck_schemas::{Operation, header};
use serde_json::Value;

use super::interface::{self, Entry};
use crate::{
    Binding,
    protocol::card::Card,
    suite::Abort,
    traffic::{Exchange, Request},
};

pub(super) struct Call {
    /// Its place among the requests to the fixture.
    pub sequence: u64,
    pub exchange: Arc<Exchange>,
    /// The card of the agent that got it, as that was served.
    pub card: Arc<Card>,
    /// The request message with ProtoJSON's other spellings undone. Absent if it cannot be read.
    pub params: Option<Value>,
    /// The fixture refused the body unread, or it is compressed.
    pub is_unread: bool,
    /// The fixture serves a binding at its URL.
    pub is_routed: bool,
    pub outcome: Outcome,
}

impl Call {
    pub(super) fn binding(&self) -> Binding {
        self.exchange.binding
    }

    pub(super) fn operation(&self) -> Option<Operation> {
        self.exchange.operation()
    }

    pub(super) fn request(&self) -> &Request {
        &self.exchange.request
    }

    /// The operation and its request message, or why there is none to judge.
    pub(super) fn message(&self) -> Result<(Operation, &Value), Abort> {
        let read = self.operation().zip(self.params.as_ref());
        read.ok_or_else(|| Abort::not_exercised("no call had a request that could be read"))
    }

    /// Why a check that needs an interface has nothing to say of a stray call.
    pub(super) fn stray() -> Abort {
        Abort::not_exercised("no call went to an interface of the card")
    }

    /// Every value of a header.
    pub(super) fn headers<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let values = self.request().headers.get_all(name).into_iter();
        values.filter_map(|it| it.to_str().ok())
    }

    pub(super) fn query(&self, name: &str) -> Option<String> {
        let mut pairs = self.request().url.query_pairs();
        let found = pairs.find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.into_owned())
    }

    /// The version that it names, in its header or else in its query.
    pub(super) fn version(&self) -> Option<String> {
        let in_header = self.headers(header::VERSION).find(|it| !it.is_empty());
        let named = in_header
            .map(str::to_owned)
            .or_else(|| self.query(header::VERSION));
        named.filter(|it| !it.is_empty())
    }

    /// The interfaces of the card that its binding and URL fit.
    pub(super) fn interfaces(&self) -> impl Iterator<Item = Entry<'_>> {
        interface::entries(self).filter(|it| it.fits(self))
    }

    /// Whether it speaks an older protocol to an interface that offers it, which is legal and
    /// which the kit has no rules for.
    pub(super) fn is_legacy(&self) -> bool {
        let version = self.version();
        let is_meant = |it: Entry| {
            !it.is_current()
                && version
                    .as_ref()
                    .is_none_or(|named| named.starts_with(&it.version))
        };
        self.operation().is_none() && self.interfaces().any(is_meant)
    }
}
