//! Putting a caller's credentials where the card says.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use heck::ToTrainCase;
use http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{AUTHORIZATION, COOKIE},
};

use crate::{
    Binding, Caller, Credentials, Settings, SettingsError,
    protocol::card::{Card, Scheme},
    traffic::Request,
};

/// What a wrong caller presents in place of a secret.
const NEVER_ISSUED: &str = "a2a-tck-never-issued";

/// Stands in a request for the token that is fetched when the request is sent.
pub(super) const TOKEN_PLACEHOLDER: &str = "a2a-tck-token-to-fetch";

/// Credentials as they go on the wire. A header with a real one is marked as sensitive.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Presented {
    headers: HeaderMap,
    query: BTreeMap<String, String>,
}

impl Presented {
    /// All but the API key, whose place only the card knows.
    pub(crate) fn before_the_card(credentials: &Credentials) -> Result<Self, SettingsError> {
        let mut presented = Self {
            headers: credentials.headers.clone(),
            ..Self::default()
        };
        (presented.headers.values_mut()).for_each(|value| value.set_sensitive(true));
        if let Some(token) = &credentials.bearer {
            let problem = "the bearer token has a character that no header can carry";
            let placed = presented.put(Scheme::Http("Bearer"), token.trim());
            placed.ok_or_else(|| SettingsError(problem.to_owned()))?;
        }
        Ok(presented)
    }

    pub(crate) fn new(
        caller: Caller,
        settings: &Settings,
        card: &Card,
    ) -> Result<Self, SettingsError> {
        let credentials = settings
            .fixed_credentials(caller)
            .cloned()
            .unwrap_or_default();
        let mut presented = Self::before_the_card(&credentials)?;
        if settings.token_sources.contains_key(&caller) {
            presented.headers.extend(Self::fetched_token().headers);
        }
        if let Some(key) = &credentials.api_key {
            let required = card.requirements().into_iter().flatten();
            let mut schemes = required.chain(card.schemes().map(|(_, scheme)| scheme));
            let scheme = schemes.find(|scheme| scheme.key_name().is_some());
            let problem = "the card does not say where this API key can go: \
                pass it with --header 'Name: value'";
            let placed = scheme.and_then(|scheme| presented.put(scheme, key.trim()));
            placed.ok_or_else(|| SettingsError(problem.to_owned()))?;
        }
        Ok(presented)
    }

    /// Only the token that the caller's source will give.
    pub(crate) fn fetched_token() -> Self {
        let mut presented = Self::default();
        presented.put(Scheme::Http("Bearer"), TOKEN_PLACEHOLDER);
        presented
    }

    /// The ways to lack credentials: with none, and with all but one of those that the card
    /// requires together. `self` has the real ones.
    pub(crate) fn missing(&self, card: &Card) -> Vec<Self> {
        let partial = self.all_but_one(card).into_iter().map(|(rest, _)| rest);
        distinct([Self::default()].into_iter().chain(partial))
    }

    /// The ways to present credentials that nobody issued: in every place at once, for each of the
    /// card's alternatives alone, and beside the real ones that are required with them.
    pub(crate) fn wrong(&self, card: &Card) -> Vec<Self> {
        let made_up = |mut presented: Self, schemes: &[Scheme]| {
            // Of two schemes in one header, the first stays.
            for &scheme in schemes.iter().rev() {
                presented.put_made_up(scheme, NEVER_ISSUED);
            }
            presented
        };
        let requirements = card.requirements();
        let mut variants = vec![made_up(Self::default(), &requirements.concat())];
        variants.extend(requirements.iter().map(|it| made_up(Self::default(), it)));
        let partial = self.all_but_one(card).into_iter();
        variants.extend(partial.map(|(rest, scheme)| made_up(rest, &[scheme])));
        if let Some(user) = self.basic_user() {
            let mut wrong_password = Self::default();
            wrong_password.put_made_up(Scheme::Http("Basic"), &user);
            variants.push(wrong_password);
        }
        variants.retain(|variant| *variant != Self::default());
        if variants.is_empty() {
            variants.push(made_up(Self::default(), &[Scheme::Http("Bearer")]));
        }
        distinct(variants)
    }

    /// For each of the card's requirements that these meet, by its place: the credentials of the
    /// card's other requirements, if there are any.
    pub(crate) fn spare(&self, card: &Card) -> Vec<(usize, Self)> {
        let (requirements, mut spare) = (card.requirements(), Vec::new());
        for (place, schemes) in requirements.iter().enumerate() {
            let others = requirements.iter().flatten();
            let others = self.only(others.filter(|other| !schemes.contains(other)));
            // Cookies share one header, and cannot be taken out singly.
            let has_cookie = self.only(schemes).headers.contains_key(COOKIE);
            let is_apart = !(has_cookie && others.headers.contains_key(COOKIE));
            if self.meets(schemes) && others != Self::default() && is_apart {
                spare.push((place, others));
            }
        }
        spare
    }

    /// The real credentials of these schemes, and no others.
    fn only<'c>(&self, schemes: impl IntoIterator<Item = &'c Scheme<'c>>) -> Self {
        let mut chosen = Self::default();
        for &scheme in schemes {
            self.get(scheme).and_then(|real| chosen.put(scheme, real));
        }
        chosen
    }

    /// For each scheme that is required together with others: the real credentials of those
    /// others, unless they are enough by themselves.
    fn all_but_one<'c>(&self, card: &'c Card) -> Vec<(Self, Scheme<'c>)> {
        let (requirements, mut partial) = (card.requirements(), Vec::new());
        for schemes in requirements
            .iter()
            .filter(|it| it.len() > 1 && self.meets(it))
        {
            for &left_out in schemes {
                let rest = self.only(schemes.iter().filter(|&&scheme| scheme != left_out));
                if !requirements.iter().any(|other| rest.meets(other)) {
                    partial.push((rest, left_out));
                }
            }
        }
        partial
    }

    fn meets(&self, requirement: &[Scheme]) -> bool {
        requirement.iter().all(|&scheme| self.get(scheme).is_some())
    }

    /// The user's name, if a password goes with it. With a blank or a dummy one, the name is a key.
    fn basic_user(&self) -> Option<String> {
        let pair = BASE64_STANDARD
            .decode(self.get(Scheme::Http("Basic"))?)
            .ok()?;
        let (user, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
        (password.len() > 1).then(|| user.to_owned())
    }

    fn get(&self, scheme: Scheme) -> Option<&str> {
        let header = |name: &str| self.headers.get(name)?.to_str().ok();
        match scheme {
            Scheme::Http(name) => {
                let (given, credential) = header(AUTHORIZATION.as_str())?.split_once(' ')?;
                given.eq_ignore_ascii_case(name).then_some(credential)
            }
            Scheme::Header(name) => header(name),
            Scheme::Query(name) => self.query.get(name).map(String::as_str),
            Scheme::Cookie(name) => {
                let mut cookies = header(COOKIE.as_str())?.split(';');
                cookies.find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
            }
            Scheme::MutualTls | Scheme::Unreadable => None,
        }
    }

    /// Nothing if the scheme has no place in a request, or no header can carry the credential.
    fn put(&mut self, scheme: Scheme, credential: &str) -> Option<()> {
        let (name, value) = match scheme {
            // Many servers know the usual schemes only in their usual spelling.
            Scheme::Http(name) => (
                AUTHORIZATION,
                format!("{} {credential}", name.to_train_case()),
            ),
            Scheme::Header(name) => (name.parse().ok()?, credential.to_owned()),
            Scheme::Cookie(name) => {
                let others = self.headers.get(COOKIE).and_then(|it| it.to_str().ok());
                let others = others
                    .map(|others| format!("{others}; "))
                    .unwrap_or_default();
                (COOKIE, format!("{others}{name}={credential}"))
            }
            Scheme::Query(name) => {
                self.query.insert(name.to_owned(), credential.to_owned());
                return Some(());
            }
            Scheme::MutualTls | Scheme::Unreadable => return None,
        };
        let mut value = HeaderValue::try_from(value).ok()?;
        let joins_real_cookie = name == COOKIE
            && self
                .headers
                .get(COOKIE)
                .is_some_and(HeaderValue::is_sensitive);
        value.set_sensitive(joins_real_cookie || !is_never_issued(credential));
        self.headers.insert(name, value);
        Some(())
    }

    /// Basic authentication also needs a user's name.
    fn put_made_up(&mut self, scheme: Scheme, user: &str) {
        match scheme {
            Scheme::Http(name) if name.eq_ignore_ascii_case("basic") => self.put(
                scheme,
                &BASE64_STANDARD.encode(format!("{user}:{NEVER_ISSUED}")),
            ),
            _ => self.put(scheme, NEVER_ISSUED),
        };
    }

    /// gRPC has no query, so a key that belongs there goes as metadata of the same name.
    pub(crate) fn add_to(&self, binding: Binding, request: &mut Request) {
        request.headers.extend(self.headers.clone());
        for (name, key) in &self.query {
            if binding != Binding::Grpc {
                request.url.query_pairs_mut().append_pair(name, key);
            } else if let (Ok(name), Ok(key)) = (name.parse::<HeaderName>(), key.parse()) {
                request.headers.insert(name, key);
            }
        }
    }

    /// Undoes [`Presented::add_to`].
    pub(crate) fn remove_from(&self, request: &mut Request) {
        let names = self.headers.keys().map(HeaderName::as_str);
        for name in names.chain(self.query.keys().map(String::as_str)) {
            request.headers.remove(name);
        }
        if !self.query.is_empty() {
            let pairs = request.url.query_pairs().into_owned();
            let kept = Vec::from_iter(pairs.filter(|(name, _)| !self.query.contains_key(name)));
            request.url.query_pairs_mut().clear().extend_pairs(kept);
        }
    }
}

fn is_never_issued(credential: &str) -> bool {
    let basic = BASE64_STANDARD.decode(credential).unwrap_or_default();
    credential == NEVER_ISSUED || basic.ends_with(NEVER_ISSUED.as_bytes())
}

fn distinct(variants: impl IntoIterator<Item = Presented>) -> Vec<Presented> {
    let mut kept = Vec::new();
    for variant in variants {
        if !kept.contains(&variant) {
            kept.push(variant);
        }
    }
    kept
}
