//! Bearer tokens that are fetched during a run, and renewed before or when they expire.

use std::{
    collections::HashMap,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use futures_util::FutureExt;
use http::{HeaderValue, header::AUTHORIZATION};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{
    Network,
    credentials::TOKEN_PLACEHOLDER,
    oauth::{CardScheme, Grant},
};
use crate::{
    Caller, Settings, TokenSource,
    protocol::json,
    traffic::{Exchange, Trouble},
};

/// A token is renewed this long before it expires, or after half of a shorter life.
const MARGIN: Duration = Duration::from_secs(30);
/// A shorter life counts as unknown, so that a wrong clock causes no fetch for every call.
const SHORTEST_LIFE: Duration = Duration::from_secs(1);

/// The tokens of a run's callers.
#[derive(Debug)]
pub(crate) struct Tokens {
    caches: HashMap<Caller, Cache>,
    card: OnceLock<CardScheme>,
    /// Why a caller can make no more calls, the earliest first.
    failures: Mutex<Vec<(Caller, Trouble)>>,
}

#[derive(Debug)]
struct Cache {
    source: TokenSource,
    current: Mutex<Option<Token>>,
    /// Locked during a fetch, so that all waiting calls share one.
    grant: tokio::sync::Mutex<Option<Grant>>,
}

#[derive(Debug)]
struct Token {
    header: HeaderValue,
    renew_at: Option<Instant>,
    state: State,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Usable,
    /// It got a 401, and is to be renewed.
    Refused,
    /// It replaced a refused token, and no call has taken it yet. If it is refused too, expiry
    /// is not the cause.
    Untried,
}

impl Tokens {
    pub(super) fn new(settings: &Settings) -> Self {
        let cache = |source: &TokenSource| Cache {
            source: source.clone(),
            current: Mutex::default(),
            grant: Default::default(),
        };
        let sources = settings.token_sources.iter();
        Self {
            caches: sources
                .map(|(caller, source)| (*caller, cache(source)))
                .collect(),
            card: OnceLock::new(),
            failures: Mutex::default(),
        }
    }

    /// Starts over with what the card says. A token that fetched the card lacks the card's scopes.
    pub(crate) async fn use_card(&self, card: CardScheme) {
        self.card.get_or_init(|| card);
        self.failures.lock().clear();
        for cache in self.caches.values() {
            *cache.grant.lock().await = None;
            *cache.current.lock() = None;
        }
    }

    /// The first reason for which a caller could not go on.
    pub(crate) fn failure(&self) -> Option<Trouble> {
        Some(self.failures.lock().first()?.1.clone())
    }

    /// Ends the calls of a caller whose credentials the agent took at first, and now refuses.
    pub(super) fn give_up_after(&self, refused: &Exchange) -> Trouble {
        let caller = refused.caller();
        let (whose, said) = (caller.option("caller").replace('-', " "), refused.said());
        let trouble = if self.caches.contains_key(&caller) {
            Trouble::new(
                format!(
                    "the agent took the {whose}'s tokens at first, and now refuses them with {said}"
                ),
                "check that the client is still allowed in, and that its source gives new tokens",
            )
        } else {
            Trouble::new(
                format!(
                    "the {whose}'s token or key expired or was revoked during the run: \
                     the agent took it at first, and now refuses it with {said}"
                ),
                format!(
                    "give one that outlasts the run, or let the kit renew tokens with {} or {}",
                    caller.flag("oauth-client-id"),
                    caller.flag("token-command")
                ),
            )
        };
        self.give_up(caller, trouble)
    }

    /// Returns the one cause that all of the caller's calls then report.
    fn give_up(&self, caller: Caller, trouble: Trouble) -> Trouble {
        self.failures.lock().push((caller, trouble.clone()));
        self.check(caller).err().unwrap_or(trouble)
    }

    fn check(&self, caller: Caller) -> Result<(), Trouble> {
        let failures = self.failures.lock();
        let own = failures.iter().find(|(failed, _)| *failed == caller);
        own.map_or(Ok(()), |(_, trouble)| Err(trouble.clone()))
    }

    /// The request with a current token, if it has the placeholder or an earlier token.
    pub(super) async fn add_to(
        &self,
        network: &Network,
        unsent: &Exchange,
    ) -> Result<Option<Exchange>, Trouble> {
        self.check(unsent.caller())?;
        let caller = unsent.caller().owner();
        let authorization = unsent.request.headers.get(AUTHORIZATION);
        let token = authorization.and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let is_ours = |token: &str| {
            token == TOKEN_PLACEHOLDER || network.settings.fetched_tokens.contains(token)
        };
        let (Some(cache), true) = (self.caches.get(&caller), token.is_some_and(is_ours)) else {
            return Ok(None);
        };
        // Boxed, so that the future of every call does not hold that of a fetch.
        let header = self.header(network, caller, cache).boxed().await?;
        let mut signed = unsent.clone();
        signed.request.headers.insert(AUTHORIZATION, header);
        Ok(Some(signed))
    }

    async fn header(
        &self,
        network: &Network,
        caller: Caller,
        cache: &Cache,
    ) -> Result<HeaderValue, Trouble> {
        let asked = Instant::now();
        let mut grant = cache.grant.lock().await;
        self.check(caller)?;
        let state = match &*cache.current.lock() {
            Some(token) if token.state == State::Refused => State::Untried,
            Some(token) if token.renew_at.is_none_or(|time| asked < time) => {
                return Ok(token.header.clone());
            }
            _ => State::Usable,
        };
        let began = Instant::now();
        let fetched = self.fetch(network, caller, &cache.source, &mut grant).await;
        let (header, life) = fetched.map_err(|trouble| self.give_up(caller, trouble))?;
        let life = life.filter(|life| *life >= SHORTEST_LIFE);
        *cache.current.lock() = Some(Token {
            header: header.clone(),
            renew_at: life.and_then(|life| began.checked_add(life - MARGIN.min(life / 2))),
            state,
        });
        Ok(header)
    }

    /// The header of a new token, and the time that the token has left if that is known.
    async fn fetch(
        &self,
        network: &Network,
        caller: Caller,
        source: &TokenSource,
        grant: &mut Option<Grant>,
    ) -> Result<(HeaderValue, Option<Duration>), Trouble> {
        let (token, life) = match source {
            TokenSource::Function(fetch) => (fetch().await?, None),
            TokenSource::OAuth(client) => {
                let grant = match grant {
                    Some(grant) => grant,
                    None => {
                        grant.insert(Grant::new(network, caller, client, self.card.get()).await?)
                    }
                };
                grant.fetch(network).await?
            }
        };
        network.settings.fetched_tokens.add(&token);
        let is_one_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let (Ok(mut header), true) = (
            HeaderValue::try_from(format!("Bearer {token}")),
            is_one_word,
        ) else {
            return Err(Trouble::new(
                "the token that was fetched is empty, or is not one word of ASCII",
                "have its source give the access token and nothing else",
            ));
        };
        header.set_sensitive(true);
        Ok((header, life.or_else(|| jwt_time_left(&token))))
    }

    /// Takes the reply to a request from [`Tokens::add_to`], and says whether a newer token could
    /// change it.
    pub(super) fn note_reply(&self, exchange: &Exchange) -> bool {
        let Some(cache) = self.caches.get(&exchange.caller()) else {
            return false;
        };
        let (mut current, is_refused) = (cache.current.lock(), exchange.is_unauthenticated());
        let sent = exchange.request.headers.get(AUTHORIZATION);
        let Some(token) = current.as_mut().filter(|token| Some(&token.header) == sent) else {
            return is_refused;
        };
        token.state = match (token.state, is_refused) {
            (State::Usable, true) => State::Refused,
            (State::Untried, false) if exchange.response.is_some() => State::Usable,
            (state, _) => state,
        };
        is_refused && token.state == State::Refused
    }
}

/// The time until the `exp` claim, if the token is a JWT. Nothing is verified.
fn jwt_time_left(token: &str) -> Option<Duration> {
    let claims = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    let expiry = Duration::from_secs(json::parse(&claims).ok()?["exp"].as_u64()?);
    expiry.checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jwt_tells_how_long_it_has_left() {
        let jwt = |exp: u64| {
            let claims = BASE64_URL_SAFE_NO_PAD.encode(format!(r#"{{"exp":{exp}}}"#));
            format!("e30.{claims}.c2ln")
        };
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let left = jwt_time_left(&jwt(now + 7200)).unwrap();
        assert!((3600..=7200).contains(&left.as_secs()));
        assert_eq!(jwt_time_left(&jwt(now - 1)), None);
        assert_eq!(jwt_time_left("ya29.opaque"), None);
    }
}
