//! The access tokens that an agent has issued.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{id::Id, limits, recent::Recent, script::oauth::Client};

/// They outlive a reload and a reset, as a caller's fixed credentials do.
pub(crate) struct Tokens(Mutex<State>);

struct State {
    /// By the hash of the token.
    issued: Recent<Id, Issued>,
    count: u64,
    /// Tokens up to this number were expired on demand.
    expired_up_to: u64,
}

struct Issued {
    number: u64,
    client: Arc<str>,
    scopes: Arc<[String]>,
    expiry: Instant,
}

/// What a token stands for.
pub(crate) struct Grant {
    pub client: Arc<str>,
    pub scopes: Arc<[String]>,
    pub has_expired: bool,
}

impl Default for Tokens {
    fn default() -> Self {
        Self(Mutex::new(State {
            issued: Recent::new(limits::ACCESS_TOKENS),
            count: 0,
            expired_up_to: 0,
        }))
    }
}

impl Tokens {
    /// A new token. It depends on no clock, and only who knows the client's secret can guess it.
    pub(super) fn issue(
        &self,
        issuer_path: &str,
        client: &Client,
        scopes: Arc<[String]>,
        lifetime: Duration,
    ) -> String {
        let mut state = self.0.lock();
        state.count += 1;
        let number = state.count;
        let pieces = [issuer_path, &client.id, &client.secret, &number.to_string()];
        let token = format!("tck-{}", Id::hash(&pieces.map(str::as_bytes)).uuid());
        let issued = Issued {
            number,
            client: client.id.clone(),
            scopes,
            expiry: Instant::now() + lifetime,
        };
        state.issued.insert(key(&token), issued);
        token
    }

    pub(crate) fn grant(&self, token: &str) -> Option<Grant> {
        let state = self.0.lock();
        let issued = state.issued.get(&key(token))?;
        Some(Grant {
            client: issued.client.clone(),
            scopes: issued.scopes.clone(),
            has_expired: issued.number <= state.expired_up_to || issued.expiry <= Instant::now(),
        })
    }

    pub(crate) fn expire_all(&self) {
        let mut state = self.0.lock();
        state.expired_up_to = state.count;
    }
}

fn key(token: &str) -> Id {
    Id::hash(&[token.as_bytes()])
}
