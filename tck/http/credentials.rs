//! Putting a caller's credentials where the card says.

use http::{HeaderMap, HeaderName, HeaderValue, header};

use crate::{
    Binding, Credentials, SettingsError,
    protocol::card::{Card, Scheme},
    traffic::Request,
};

/// What a wrong caller presents in place of a secret.
const NEVER_ISSUED: &str = "a2a-tck-never-issued";

/// Credentials as they go on the wire.
#[derive(Debug, Clone, Default)]
pub(crate) struct Presented {
    headers: HeaderMap,
    query: Option<(String, String)>,
}

impl Presented {
    /// All but the API key, whose place only the card knows.
    pub(crate) fn before_the_card(credentials: &Credentials) -> Result<Self, SettingsError> {
        let mut presented = Self {
            headers: credentials.headers.clone(),
            query: None,
        };
        if let Some(token) = &credentials.bearer {
            presented.set(header::AUTHORIZATION, format!("Bearer {}", token.trim()))?;
        }
        presented
            .headers
            .values_mut()
            .for_each(|value| value.set_sensitive(true));
        Ok(presented)
    }

    pub(crate) fn new(credentials: &Credentials, card: &Card) -> Result<Self, SettingsError> {
        let mut presented = Self::before_the_card(credentials)?;
        let Some(key) = credentials.api_key.as_deref().map(str::trim) else {
            return Ok(presented);
        };
        let mut schemes = card.schemes().map(|(_, scheme)| scheme);
        match schemes.find(|scheme| scheme.key_name().is_some()) {
            Some(Scheme::Header(name)) if let Ok(name) = name.parse() => {
                presented.set(name, key.to_owned())?
            }
            Some(Scheme::Cookie(name)) => presented.set(header::COOKIE, format!("{name}={key}"))?,
            Some(Scheme::Query(name)) => presented.query = Some((name.to_owned(), key.to_owned())),
            _ => {
                let problem = "the card does not say where an API key goes: \
                    pass it with --header 'Name: value'";
                return Err(SettingsError(problem.to_owned()));
            }
        }
        Ok(presented)
    }

    /// Credentials for each scheme of the card, in the right place and form, that nobody issued.
    pub(crate) fn wrong(card: &Card) -> Self {
        let api_key = card
            .schemes()
            .find_map(|(_, scheme)| scheme.key_name())
            .map(|_| NEVER_ISSUED.to_owned());
        let credentials = Credentials {
            bearer: Some(NEVER_ISSUED.to_owned()),
            api_key,
            ..Credentials::default()
        };
        Self::new(&credentials, card).unwrap_or_default()
    }

    fn set(&mut self, name: HeaderName, value: String) -> Result<(), SettingsError> {
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            SettingsError(format!(
                "the credential for `{name}` has a character that no header can carry"
            ))
        })?;
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(())
    }

    /// gRPC has no query, so a key that belongs there goes as metadata of the same name.
    pub(crate) fn add_to(&self, binding: Binding, request: &mut Request) {
        request.headers.extend(self.headers.clone());
        let Some((name, key)) = &self.query else {
            return;
        };
        if binding != Binding::Grpc {
            request.url.query_pairs_mut().append_pair(name, key);
        } else if let (Ok(name), Ok(key)) = (name.parse::<HeaderName>(), key.parse()) {
            request.headers.insert(name, key);
        }
    }
}
