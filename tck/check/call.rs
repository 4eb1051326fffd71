//! An exchange, with what the rules for agents need to know of its request.

use std::ops::Deref;

use http::StatusCode;

use crate::traffic::{Caller, ErrorClass, Exchange};

pub(super) struct Call<'e> {
    pub exchange: &'e Exchange,
    /// By its intent, or else by the rules for clients.
    pub is_valid: bool,
    pub lacks_credentials: bool,
}

impl<'e> Call<'e> {
    /// Takes the intent's word for the request. One with no intent counts as valid.
    pub(super) fn as_intended(exchange: &'e Exchange) -> Self {
        Self {
            exchange,
            is_valid: !exchange.is_invalid(),
            lacks_credentials: matches!(
                exchange.caller(),
                Caller::Anonymous | Caller::Wrong | Caller::Forbidden
            ),
        }
    }

    /// Whether the reply is a refusal that may take any form. Credentials may be refused in any
    /// way, a gateway's reply is not the agent's, and a web server may refuse a client's malformed
    /// request before the agent sees it.
    pub(super) fn is_turned_away(&self) -> bool {
        let is_clients_mistake = !self.is_valid
            && self.intent.is_none()
            && self.status().is_some_and(|it| it.is_client_error());
        self.status() == Some(StatusCode::PAYLOAD_TOO_LARGE)
            || self.refusal().is_some_and(|error| {
                let is_excused = self.lacks_credentials
                    || (is_clients_mistake && error.class != ErrorClass::Internal);
                error.is_barrier() || (is_excused && !error.is_a2a())
            })
    }
}

impl Deref for Call<'_> {
    type Target = Exchange;

    fn deref(&self) -> &Exchange {
        self.exchange
    }
}
