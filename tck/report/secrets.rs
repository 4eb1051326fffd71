//! Keeps credentials out of everything that is shown, also when the agent echoes them.

use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderMap, HeaderName};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::{CardSource, Settings};

/// What stands in place of a credential, or of content that is not the run's own.
pub(crate) const MASK: &str = "[redacted]";

/// Headers that hold a secret whoever set them.
const SECRET_HEADERS: [&str; 4] = [
    "authorization",
    "proxy-authorization",
    "cookie",
    "set-cookie",
];
/// A shorter value of another header, such as `eu` or `dev`, would be masked inside every word.
const SHORTEST_GUESSED: usize = 6;

#[derive(Debug)]
pub(crate) struct Secrets {
    /// Longest first, so that no secret is left in part.
    texts: Vec<String>,
    headers: Vec<HeaderName>,
}

impl Secrets {
    pub(crate) fn new(settings: &Settings) -> Self {
        let (mut values, mut headers) = (Vec::new(), Vec::new());
        for credentials in [&settings.credentials]
            .into_iter()
            .chain(&settings.outsider)
        {
            values.extend(
                credentials
                    .bearer
                    .iter()
                    .chain(&credentials.api_key)
                    .map(|it| it.trim().to_owned()),
            );
            for (name, value) in &credentials.headers {
                headers.push(name.clone());
                values.extend(header_secrets(
                    name,
                    &String::from_utf8_lossy(value.as_bytes()),
                ));
            }
        }
        let card_url = settings.card.iter().filter_map(|it| {
            if let CardSource::Url(url) = it {
                Some(url)
            } else {
                None
            }
        });
        let interfaces: Vec<Url> = settings
            .interface_urls
            .values()
            .filter_map(|it| it.parse().ok())
            .collect();
        values.extend(
            [&settings.target]
                .into_iter()
                .chain(card_url)
                .chain(&interfaces)
                .chain(&settings.webhook_url)
                .flat_map(url_secrets),
        );
        Self::of(&values, headers)
    }

    /// Masks these values wherever they stand, and these headers whatever they hold.
    pub(crate) fn of(values: &[String], headers: Vec<HeaderName>) -> Self {
        let mut texts: Vec<_> = values
            .iter()
            .filter(|it| !it.is_empty())
            .flat_map(|it| spellings(it))
            .collect();
        texts.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        texts.dedup();
        Self { texts, headers }
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.texts.iter().fold(text.to_owned(), |text, secret| {
            if text.contains(secret) {
                text.replace(secret, MASK)
            } else {
                text
            }
        })
    }

    /// Masks first and shortens then, so that the cut leaves no piece of a secret.
    pub(crate) fn mask_and_cut(&self, text: &str, length: usize) -> String {
        let reach = length + self.texts.first().map_or(0, String::len);
        let kept = &text[..text.ceil_char_boundary(reach.saturating_mul(2))];
        let mut masked = self.mask(kept);
        if masked.len() > length || kept.len() < text.len() {
            masked.truncate(masked.floor_char_boundary(length));
            masked.push('…');
        }
        masked
    }

    pub(crate) fn mask_headers(&self, headers: &HeaderMap) -> Vec<(String, String)> {
        const LONGEST: usize = 1024;
        let shown = |(name, value): (&HeaderName, &http::HeaderValue)| {
            // A binary value is base64, in which an echoed secret could not be found.
            let is_opaque = name.as_str().ends_with("-bin");
            let is_secret = value.is_sensitive()
                || self.headers.contains(name)
                || SECRET_HEADERS.contains(&name.as_str());
            let text = if is_secret || is_opaque {
                MASK.to_owned()
            } else {
                self.mask_and_cut(&String::from_utf8_lossy(value.as_bytes()), LONGEST)
            };
            (name.to_string(), text)
        };
        headers.iter().map(shown).collect()
    }
}

/// A header's whole value, and the pieces of it that an agent may echo alone.
fn header_secrets(name: &HeaderName, value: &str) -> Vec<String> {
    let token = value
        .split_once(' ')
        .map_or(value, |(_scheme, token)| token.trim());
    let basic = STANDARD
        .decode(token)
        .ok()
        .and_then(|it| String::from_utf8(it).ok())
        .filter(|it| it.contains(':'));
    let cookies = value
        .split(';')
        .filter_map(|it| it.split_once('='))
        .map(|(_, it)| it.trim());
    let is_credential = ["auth", "key", "token", "secret", "cookie"]
        .iter()
        .any(|word| name.as_str().contains(word));
    let shortest = if is_credential { 3 } else { SHORTEST_GUESSED };
    let pieces = [value, token]
        .into_iter()
        .chain(cookies)
        .chain(basic.as_deref())
        .chain(basic.as_deref().and_then(|it| Some(it.split_once(':')?.1)));
    pieces
        .filter(|it| it.len() >= shortest)
        .map(str::to_owned)
        .collect()
}

fn url_secrets(url: &Url) -> Vec<String> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut secrets: Vec<String> = url
        .query_pairs()
        .map(|(_, value)| value.into_owned())
        .filter(|it| it.len() >= SHORTEST_GUESSED)
        .collect();
    if !url.username().is_empty() {
        secrets.push(STANDARD.encode(format!(
            "{}:{}",
            decode(url.username()),
            decode(url.password().unwrap_or_default())
        )));
        secrets.extend(
            url.password()
                .or(Some(url.username()))
                .into_iter()
                .flat_map(|it| [it.to_owned(), decode(it)]),
        );
    }
    secrets
}

/// The ways in which a secret is written in JSON, in JSON quoted as text, and in a URL.
fn spellings(secret: &str) -> [String; 7] {
    let escape = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let percent = utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string();
    let json = escape(secret);
    [
        secret.to_owned(),
        json.replace('/', "\\/"),
        escape(&json),
        json,
        form,
        percent,
        STANDARD.encode(secret),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_in_each_spelling_and_across_a_cut() {
        let mut settings = Settings::new("http://user:p%40ssword@localhost".parse().unwrap());
        settings.credentials.bearer = Some("to/ken\"+1".into());
        let secrets = Secrets::new(&settings);
        for text in [
            "to/ken\"+1",
            r#"to\/ken\"+1"#,
            "to%2Fken%22%2B1",
            "p@ssword",
            "p%40ssword",
        ] {
            assert_eq!(secrets.mask(text), MASK);
        }
        assert_eq!(secrets.mask_and_cut("ab to/ken\"+1", 7), "ab [red…");
    }
}
