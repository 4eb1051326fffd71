//! Keeps a client's credentials out of reports. One under test may well send its real ones.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use super::Call;
use crate::{
    protocol::{card::Card, task::field},
    report::secrets::Secrets,
};

const TELLING_WORDS: [&str; 9] = [
    "auth",
    "credential",
    "jwt",
    "key",
    "password",
    "secret",
    "session",
    "signature",
    "token",
];
/// A shorter value would be masked inside every word.
const SHORTEST: usize = 3;

/// A webhook config's members, a query parameter, or a URL's password. The requests that get into
/// a report are the faulty ones, so their text is searched and nothing rests on their structure.
static PLACES: LazyLock<Regex> = LazyLock::new(|| {
    let places = [
        r#""(?:token|credentials)"\s*:\s*"(?<member>(?:[^"\\]|\\.)*)""#,
        r#"[?&](?<name>[\w.-]+)=(?<parameter>[^&#"\\\s]*)"#,
        r#"//[^/@:"\s]*:(?<password>[^/@"\s]*)@"#,
    ];
    Regex::new(&places.join("|")).expect("the pattern is valid")
});

/// Whether a header or a query parameter holds a credential, by the card or by its name.
pub(super) fn is_secret(name: &str, card: &Card) -> bool {
    let name = name.to_ascii_lowercase();
    let is_key = |(_, scheme): (_, &Value)| {
        field(&scheme["apiKeySecurityScheme"], "name")
            .is_some_and(|it| it.eq_ignore_ascii_case(&name))
    };
    card.schemes().any(is_key)
        || (TELLING_WORDS.iter().any(|it| name.contains(it)) && !name.starts_with("page"))
}

/// The credentials in these calls' URLs and bodies. Those in headers are marked as they are read.
pub(super) fn of(calls: &[&Call]) -> Secrets {
    let mut values = Vec::new();
    for call in calls {
        let request = call.request();
        let body = String::from_utf8_lossy(&request.body);
        // A gRPC message is shown as its JSON.
        for text in [request.url.as_str(), &body, &request.params.to_string()] {
            values.extend(found_in(text, &call.card));
        }
    }
    values.retain(|it| it.len() >= SHORTEST);
    Secrets::of(&values, Vec::new())
}

/// Each credential as it is written, and as it reads in a URL.
fn found_in(text: &str, card: &Card) -> impl Iterator<Item = String> {
    let written = PLACES.captures_iter(text).filter_map(|found| {
        let is_telling = found
            .name("name")
            .is_some_and(|it| is_secret(it.as_str(), card));
        let parameter = found.name("parameter").filter(|_| is_telling);
        parameter
            .or(found.name("member"))
            .or(found.name("password"))
    });
    written.flat_map(|it| {
        let decoded = percent_decode_str(it.as_str()).decode_utf8_lossy();
        [it.as_str().to_owned(), decoded.into_owned()]
    })
}
