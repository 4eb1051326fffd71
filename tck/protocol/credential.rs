//! Recognising a credential that nobody declared as one, by its name or by where it stands.

use std::sync::LazyLock;

use regex::{Match, Regex};

/// A shorter value would be masked inside every word.
const SHORTEST: usize = 3;

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
}

/// Whether a header, a parameter or a variable of this name holds a credential.
pub(crate) fn is_secret_name(name: &str) -> bool {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[
            "(?i-u)auth|bearer|cookie|credential|jwt|key|passw|secret|session|signature|token",
            "(?:^|[_-])(?:pass|pat|pwd|sig)$",
        ])
    });
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[
            "(?i-u)page_?token",
            "(?:author|dir|enabled|file|keywords|mode|path|port|timeout|tokens|ttl|type|ur[il])$",
        ])
    });
    SECRET.is_match(name) && !SETTING.is_match(name)
}

/// A credential in some text.
pub(crate) struct Found<'t> {
    /// What the text calls it.
    pub name: &'t str,
    /// The credential as it is written, without its quotes.
    pub value: Match<'t>,
}

/// The credentials in a URL, a JSON text or a command line: the values of the names that
/// `is_secret` accepts, passwords in URLs, and what has the form of a provider's key. The text is
/// not parsed, since it may be malformed.
pub(crate) fn find(text: &str, is_secret: impl Fn(&str) -> bool) -> Vec<Found<'_>> {
    // Each pattern has a name and then a value.
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[
            r#""([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)*)""#,
            r#"(?:--([\w.-]+) +|([\w.-]+)=)(?:'([^']*)'|"([^"]*)"|([^-&#;"'\\\s][^&#;"'\\\s]*))"#,
        ])
    });
    static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[
            r#"//[^/@:"\s]*:(?<password>[^/@"\s]+)@"#,
            r"\b(?:Bearer|Basic) +(?<token>[\w.~+/=-]{8,})",
            r"\b(?<key>(?:sk|gsk|hf|gh[pousr]|xox[abp])[-_][\w-]*\d[\w-]*|AIza[\w-]{20,})",
        ])
    });
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(captures) = NAMED.captures_at(text, at) {
        let mut groups = captures.iter().skip(1).flatten();
        let (name, value) = groups.next().zip(groups.next()).expect("it has both");
        // Another name's value may hold a credential, as a URL does.
        at = value.start();
        if is_secret(name.as_str()) {
            let name = name.as_str();
            found.push(Found { name, value });
            at = value.end();
        }
    }
    for captures in UNNAMED.captures_iter(text) {
        let mut names = UNNAMED.capture_names().flatten();
        found.extend(names.find_map(|name| {
            let value = captures.name(name)?;
            Some(Found { name, value })
        }));
    }
    found.retain(|credential| credential.value.len() >= SHORTEST);
    found.sort_by_key(|credential| credential.value.start());
    found.dedup_by(|later, earlier| later.value.start() < earlier.value.end());
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_settings() {
        for (text, credentials) in [
            (
                "PORT=9000 API_KEY=abc-1 MAX_TOKENS=4096 run",
                &["abc-1"][..],
            ),
            ("run --db-password 'a b c' --auth --port 9000", &["a b c"]),
            (
                "DB=postgres://me:hunter2@db/x X=sk-1234",
                &["hunter2", "sk-1234"],
            ),
            ("http://h/?pageToken=abc&api_key=k%2B1#top", &["k%2B1"]),
            (
                r#"{"url":"http://h/?sig=abc","token":"a\"b","author":"Ann"}"#,
                &["abc", r#"a\"b"#],
            ),
            ("run -H 'Authorization: Bearer abcd.efgh'", &["abcd.efgh"]),
            ("KEY_FILE=key.pem python task-1.py", &[]),
        ] {
            let found = find(text, is_secret_name);
            let values: Vec<_> = found.iter().map(|it| it.value.as_str()).collect();
            assert_eq!(values, credentials, "{text}");
        }
    }
}
