//! Keeps credentials out of everything that is shown, also when the agent repeats them.

use std::{
    cell::OnceCell,
    collections::{BTreeSet, VecDeque},
    ops::Range,
    sync::{Arc, LazyLock},
};

use aho_corasick::AhoCorasick;
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE},
};
use http::{HeaderMap, HeaderName, HeaderValue, header::COOKIE};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use url::Url;

use crate::{
    Caller, CardSource, Settings, TokenSource,
    protocol::{
        card::Card,
        credential::{self, is_secret_name},
        json,
    },
    settings::FetchedTokens,
    traffic::Exchange,
};

/// What stands in place of a credential, or of content that is not the run's own.
pub(crate) const MASK: &str = "[redacted]";

/// Any run of this many bytes of a secret is masked.
const PIECE: usize = 12;
/// A shorter value that may be no credential, such as `eu` or `dev`, would match inside any word.
const SHORTEST_GUESS: usize = 6;
/// How many credentials are looked for in one header, or in the rest of one call.
const MOST_SEEN: usize = 100;
/// Headers that hold a secret whoever set them.
const SECRET_HEADERS: [&str; 4] = [
    "authorization",
    "proxy-authorization",
    "cookie",
    "set-cookie",
];

/// The values that no output may show.
#[derive(Debug, Clone)]
pub(crate) struct Secrets {
    searches: Vec<AhoCorasick>,
    /// It grows during a run. A token is in it before any request carries that token.
    fetched_tokens: FetchedTokens,
    token_searches: Arc<Mutex<TokenSearches>>,
    /// Headers whose value is masked whatever it is.
    headers: Vec<HeaderName>,
}

#[derive(Debug, Default)]
struct TokenSearches {
    all: Vec<AhoCorasick>,
    /// How many of the fetched tokens they find.
    tokens: usize,
}

impl Secrets {
    /// The secrets of a run.
    pub(crate) fn new(settings: &Settings) -> Self {
        let (mut values, mut headers) = (settings.other_secrets.clone(), Vec::new());
        for caller in Caller::GIVEN
            .iter()
            .filter_map(|&it| settings.fixed_credentials(it))
        {
            let tokens = caller.bearer.iter().chain(&caller.api_key);
            values.extend(tokens.map(|token| token.trim().to_owned()));
            for (name, value) in &caller.headers {
                headers.push(name.clone());
                values.extend(header_secrets(name, value));
            }
        }
        let mut urls = vec![settings.target.clone()];
        if let Some(CardSource::Url(url)) = &settings.card {
            urls.push(url.clone());
        }
        urls.extend(settings.webhook_url.clone());
        urls.extend(settings.interface_urls.values().flat_map(|url| url.parse()));
        for source in settings.token_sources.values() {
            if let TokenSource::OAuth(client) = source {
                values.push(client.secret.clone());
                urls.extend(client.token_url.clone());
            }
        }
        values.extend(urls.iter().flat_map(url_secrets));
        Self {
            fetched_tokens: settings.fetched_tokens.clone(),
            ..Self::of(&values, headers)
        }
    }

    /// Masks these values wherever they stand, and these headers whatever they hold.
    pub(crate) fn of(values: &[String], headers: Vec<HeaderName>) -> Self {
        Self {
            searches: searches_for(values),
            token_searches: Arc::default(),
            fetched_tokens: FetchedTokens::default(),
            headers,
        }
    }

    fn current_searches(&self) -> Vec<AhoCorasick> {
        let mut searches = self.token_searches.lock();
        let new_tokens = self.fetched_tokens.after(searches.tokens);
        searches.tokens += new_tokens.len();
        searches.all.extend(searches_for(&new_tokens));
        [&self.searches[..], &searches.all].concat()
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        let (mut masked, mut shown_up_to) = (String::new(), 0);
        for range in self.find(text) {
            let start = text.floor_char_boundary(range.start).max(shown_up_to);
            masked.extend([&text[shown_up_to..start], MASK]);
            shown_up_to = text.ceil_char_boundary(range.end);
        }
        masked + &text[shown_up_to..]
    }

    /// Masks first and shortens then, so that the cut leaves no piece of a secret.
    pub(crate) fn mask_and_cut(&self, text: &str, length: usize) -> String {
        // Masking a long token makes room for the text behind it.
        const LOOK_AHEAD: usize = 8 * 1024;
        let kept = &text[..text.ceil_char_boundary(length + LOOK_AHEAD)];
        let mut masked = self.mask(kept);
        if masked.len() > length || kept.len() < text.len() {
            masked.truncate(masked.floor_char_boundary(length));
            masked.push('…');
        }
        masked
    }

    pub(crate) fn mask_headers(&self, headers: &HeaderMap) -> Vec<(String, String)> {
        let shown = |(name, value): (&HeaderName, &HeaderValue)| {
            // A binary value is base64 of protobuf, which tells a reader nothing.
            let is_binary = name.as_str().ends_with("-bin");
            let is_secret = self.headers.contains(name) || SECRET_HEADERS.contains(&name.as_str());
            let text = if is_binary || is_secret {
                MASK.to_owned()
            } else {
                self.mask_header(value)
            };
            (name.to_string(), text)
        };
        headers.iter().map(shown).collect()
    }

    /// The value of a header whose name does not make it a secret.
    pub(super) fn mask_header(&self, value: &HeaderValue) -> String {
        const LONGEST: usize = 1024;
        if value.is_sensitive() {
            return MASK.to_owned();
        }
        self.mask_and_cut(&String::from_utf8_lossy(value.as_bytes()), LONGEST)
    }

    /// Where the text holds a secret, as it stands or under layers of escapes. The ranges are in
    /// order, and do not touch.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let searches = self.current_searches();
        if searches.is_empty() {
            return Vec::new();
        }
        let layers = layers(text.as_bytes());
        let mut ranges = Vec::new();
        for depth in 0..=layers.len() {
            let outer = &layers[..depth];
            let bytes = outer.last().map_or(text.as_bytes(), |layer| &layer.bytes);
            let in_text = |at| outer.iter().rfold(at, |at, layer| layer.source_offset(at));
            for search in &searches {
                let found = search.find_overlapping_iter(bytes).map(|it| it.range());
                ranges.extend(merged(found).map(|it| in_text(it.start)..in_text(it.end)));
            }
        }
        ranges.sort_by_key(|range| range.start);
        merged(ranges).collect()
    }
}

/// The credentials of callers whose traffic the kit only watches, and so has to find.
pub(crate) struct SeenSecrets {
    own: Secrets,
    /// The latest headers that were marked as sensitive. A reply to another call may repeat one.
    latest: VecDeque<(HeaderName, HeaderValue, OnceCell<Secrets>)>,
}

impl SeenSecrets {
    pub(crate) fn new(own: Secrets) -> Self {
        let latest = VecDeque::new();
        Self { own, latest }
    }

    /// Those that the user gave the kit.
    pub(crate) fn own(&self) -> &Secrets {
        &self.own
    }

    pub(crate) fn learn(&mut self, exchange: &Exchange) {
        const MOST_HEADERS: usize = 32;
        for (name, value) in sensitive_headers(exchange) {
            if self.latest.iter().all(|(_, known, _)| known != value) {
                self.latest.truncate(MOST_HEADERS - 1);
                (self.latest).push_front((name.clone(), value.clone(), OnceCell::new()));
            }
        }
    }

    /// What to mask where these exchanges are shown.
    pub(crate) fn with_those_in<'e>(
        &self,
        exchanges: impl IntoIterator<Item = &'e Exchange>,
        card: &Card,
    ) -> Secrets {
        let mut values = Vec::new();
        for exchange in exchanges {
            let headers = sensitive_headers(exchange);
            values.extend(headers.flat_map(|(name, value)| seen_in_header(name, value)));
            values.extend(seen_in_content(exchange, card));
        }
        values.sort();
        values.dedup();
        let mut secrets = self.own.clone();
        let searches = &mut secrets.searches;
        searches.extend(Secrets::of(&values, Vec::new()).searches);
        for (name, value, made) in &self.latest {
            let made = made.get_or_init(|| Secrets::of(&seen_in_header(name, value), Vec::new()));
            searches.extend_from_slice(&made.searches);
        }
        secrets
    }
}

fn sensitive_headers(exchange: &Exchange) -> impl Iterator<Item = (&HeaderName, &HeaderValue)> {
    let headers = exchange.request.headers.iter();
    headers.filter(|(_, value)| value.is_sensitive())
}

/// A short cookie, such as `theme=dark`, is a setting.
fn seen_in_header(name: &HeaderName, value: &HeaderValue) -> Vec<String> {
    let mut values = header_secrets(name, value);
    values.retain(|part| name != COOKIE || part.len() >= PIECE);
    values.truncate(MOST_SEEN);
    values.iter_mut().for_each(shorten);
    values
}

/// The credentials in the URL, the request and the reply. A gRPC message is shown as its JSON.
fn seen_in_content(exchange: &Exchange, card: &Card) -> Vec<String> {
    let request = &exchange.request;
    let mut texts = vec![request.url.to_string(), json::excerpt(&request.body)];
    texts.push(request.params.to_string());
    let replies = exchange.timed_replies();
    texts.extend(replies.filter_map(|(_, reply)| Some(reply.result()?.to_string())));
    let found = texts.iter();
    let found = found.flat_map(|text| credential::find(text, |name| card.is_secret(name)));
    let distinct = BTreeSet::from_iter(found.map(|it| it.value.as_str()));
    let mut values = Vec::from_iter(distinct.into_iter().take(MOST_SEEN).map(str::to_owned));
    values.iter_mut().for_each(shorten);
    values
}

/// Keeps the search small, whatever was sent. No credential is this long.
fn shorten(value: &mut String) {
    const LONGEST: usize = 16 << 10;
    value.truncate(value.floor_char_boundary(LONGEST));
}

/// One finds whole values, and one the pieces of long values in either letter case.
fn searches_for(values: &[String]) -> Vec<AhoCorasick> {
    let (mut wholes, mut pieces) = (Vec::new(), Vec::new());
    for value in values.iter().filter(|value| !value.is_empty()) {
        for form in forms(value) {
            if form.len() < PIECE || has_public_start(value) {
                wholes.push(form);
            } else {
                pieces.extend(form.windows(PIECE).map(Vec::from));
            }
        }
    }
    let search = |(patterns, ignores_case): (Vec<Vec<u8>>, bool)| {
        let mut builder = AhoCorasick::builder();
        let search = builder.ascii_case_insensitive(ignores_case).build(patterns);
        search.expect("credentials are far below the limits of a search")
    };
    let kinds = [(wholes, false), (pieces, true)].into_iter();
    let searches = kinds.filter(|(patterns, _)| !patterns.is_empty());
    searches.map(search).collect()
}

/// Joins each range with those after it that touch it.
fn merged(ranges: impl IntoIterator<Item = Range<usize>>) -> impl Iterator<Item = Range<usize>> {
    let mut ranges = ranges.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut whole = ranges.next()?;
        while let Some(next) = ranges.next_if(|next| next.start <= whole.end) {
            whole = whole.start.min(next.start)..whole.end.max(next.end);
        }
        Some(whole)
    })
}

/// A piece of such a header value, like `http://localhost`, may stand in any exchange. The token
/// after a scheme's name is a secret of its own.
fn has_public_start(value: &str) -> bool {
    let starts = [
        "http://",
        "https://",
        "urn:",
        "application/",
        "text/",
        "Bearer ",
        "Basic ",
    ];
    starts.iter().any(|start| value.starts_with(start))
}

/// The forms of a secret that undoing escapes does not bring back.
fn forms(secret: &str) -> Vec<Vec<u8>> {
    const SHORTEST_BASE64: usize = 8;
    let bytes = secret.as_bytes();
    let mut forms = vec![bytes.to_vec(), secret.replace(' ', "+").into_bytes()];
    forms.extend(layers(bytes).into_iter().map(|layer| layer.bytes));
    for alphabet in [STANDARD, URL_SAFE] {
        forms.push(alphabet.encode(bytes).into_bytes());
        // Inside a longer text, the secret starts at any of three places in a group of base64.
        let groups = (0..3).filter_map(|skipped| Some(bytes.get(skipped..)?.as_chunks::<3>().0));
        let inner = groups.map(|groups| alphabet.encode(groups.as_flattened()).into_bytes());
        forms.extend(inner.filter(|form| form.len() >= SHORTEST_BASE64));
    }
    forms.sort();
    forms.dedup();
    forms
}

/// Text with one layer of URL, backslash and HTML escapes undone.
#[derive(Default)]
struct Unescaped {
    bytes: Vec<u8>,
    /// Where each escape ends, here and in the source.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// Nothing if the source has no escape.
    fn of(source: &[u8]) -> Option<Self> {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            let escapes = concat!(
                r"(?i-u)(?:%|\\x)[0-9a-f]{2}|\\u[0-9a-f]{4}|\\[[:punct:]]",
                r"|&#x[0-9a-f]{1,6};|&#[0-9]{1,7};|&[a-z]{2,6};",
            );
            Regex::new(escapes).expect("the pattern is valid")
        });
        let (mut layer, mut copied) = (Self::default(), 0);
        for escape in ESCAPE.find_iter(source) {
            if let Some(meaning) = str::from_utf8(escape.as_bytes()).ok().and_then(unescape) {
                layer.bytes.extend(&source[copied..escape.start()]);
                layer.bytes.extend(meaning);
                copied = escape.end();
                layer.ends.push((layer.bytes.len(), copied));
            }
        }
        (copied > 0).then(|| {
            layer.bytes.extend(&source[copied..]);
            layer
        })
    }

    fn source_offset(&self, offset: usize) -> usize {
        let escapes_before = self.ends.partition_point(|(end, _)| *end <= offset);
        let (end, source_end) = *self.ends[..escapes_before].last().unwrap_or(&(0, 0));
        source_end + (offset - end)
    }
}

/// Escapes pile up, as when an error page quotes a URL and a finding quotes that page.
fn layers(text: &[u8]) -> Vec<Unescaped> {
    const MOST_LAYERS: usize = 4;
    let layers = std::iter::successors(Unescaped::of(text), |outer| Unescaped::of(&outer.bytes));
    layers.take(MOST_LAYERS).collect()
}

fn unescape(escape: &str) -> Option<Vec<u8>> {
    let hex = |digits| u32::from_str_radix(digits, 16).ok();
    let escape = escape.to_ascii_lowercase();
    let code = match escape.as_bytes() {
        [b'%', ..] | [b'\\', b'x', ..] => {
            return Some(vec![hex(&escape[escape.len() - 2..])? as u8]);
        }
        [b'\\', b'u', ..] => hex(&escape[2..])?,
        [b'\\', mark] => u32::from(*mark),
        [b'&', b'#', b'x', ..] => hex(&escape[3..escape.len() - 1])?,
        [b'&', b'#', ..] => escape[2..escape.len() - 1].parse().ok()?,
        _ => u32::from(match &*escape {
            "&amp;" => '&',
            "&lt;" => '<',
            "&gt;" => '>',
            "&quot;" => '"',
            "&apos;" => '\'',
            "&plus;" => '+',
            "&sol;" => '/',
            "&equals;" => '=',
            _ => return None,
        }),
    };
    Some(char::from_u32(code)?.to_string().into_bytes())
}

/// A header's whole value, and the parts of it that an agent may repeat alone.
fn header_secrets(name: &HeaderName, value: &HeaderValue) -> Vec<String> {
    let value = &*String::from_utf8_lossy(value.as_bytes());
    let token = value.split_once(' ').map_or(value, |(_, rest)| rest.trim());
    let basic = String::from_utf8(STANDARD.decode(token).unwrap_or_default()).unwrap_or_default();
    let mut parts = vec![value, token];
    if let Some((user, password)) = basic.split_once(':') {
        // With a blank or a dummy password, the user name is the key.
        parts.extend([&*basic, if password.len() > 1 { password } else { user }]);
    }
    let cookies = value.split(';').filter_map(|pair| pair.split_once('='));
    parts.extend(cookies.map(|(_, content)| content.trim()));
    let is_credential = is_secret_name(name.as_str());
    parts.retain(|part| part.len() >= if is_credential { 3 } else { SHORTEST_GUESS });
    parts.into_iter().map(str::to_owned).collect()
}

fn url_secrets(url: &Url) -> Vec<String> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let values = url.query_pairs().map(|(_, value)| value.into_owned());
    let mut secrets = Vec::from_iter(values.filter(|value| value.len() >= SHORTEST_GUESS));
    let (user, password) = (decode(url.username()), url.password().map(decode));
    if !user.is_empty() || password.is_some() {
        secrets.push(format!(
            "{user}:{}",
            password.as_deref().unwrap_or_default()
        ));
        secrets.push(password.unwrap_or(user));
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "Ab+c/dE9f+Gh/iJ7kLm+No/pQ3r==";

    fn secrets() -> Secrets {
        let mut settings = Settings::new("http://user:p%40ssword@localhost".parse().unwrap());
        settings.credentials.bearer = Some(TOKEN.into());
        settings.credentials.api_key = Some("k\"é y&1".into());
        let origin = "http://localhost:3000".parse().unwrap();
        settings.credentials.headers.insert("origin", origin);
        Secrets::new(&settings)
    }

    #[test]
    fn a_secret_is_masked_under_any_escapes_and_in_part() {
        let secrets = secrets();
        let pluses = [
            "%2B",
            "%2b",
            "%252B",
            "&#43;",
            "&#x2B;",
            "&amp;#43;",
            r"\u002B",
            r"\\u002b",
        ];
        let spellings = pluses.map(|plus| TOKEN.replace('+', plus).replace('=', r"\u003d"));
        let others = [
            TOKEN,
            &TOKEN[..24],
            &TOKEN[5..17],
            &TOKEN.to_lowercase(),
            &TOKEN.replace('/', r"\/"),
            &STANDARD.encode(TOKEN),
            r#"k\"\u00e9 y&amp;1"#,
            "k%22%C3%A9+y%261",
            "p@ssword",
            "p%40ssword",
        ];
        for text in spellings.iter().map(String::as_str).chain(others) {
            let masked = secrets.mask(&format!("é%20{text} &lt;"));
            assert_eq!(masked, format!("é%20{MASK} &lt;"), "{text}");
        }
    }

    #[test]
    fn base64_of_a_text_that_holds_a_secret_is_masked() {
        for lead in ["Bearer ", "Authorization: Bearer ", "x=", "abc"] {
            let encoded = STANDARD.encode(format!("{lead}{TOKEN} and more"));
            let shown = secrets().mask(&encoded).replace(MASK, "");
            assert!(shown.len() <= encoded.len() - 32, "{shown}");
        }
    }

    #[test]
    fn other_text_stays_and_a_cut_leaves_no_piece() {
        let secrets = secrets();
        let harmless = r"http://localhost:9999 100% \q &nbsp; Ab+c/dE9f+G";
        assert_eq!(secrets.mask(harmless), harmless);
        assert_eq!(secrets.mask_and_cut(&format!("ab {TOKEN}"), 7), "ab [red…");
    }
}
