//! Wording helpers, and the one place where outside text is made safe to show.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::{self, Display},
    sync::LazyLock,
};

use regex::{Captures, Regex};

use super::Trouble;
use crate::{Level, Profile, Version};

/// Controls, the marks that reorder or break lines, the two other characters that XML forbids, and
/// the prefixes at which CI runners read a command from the middle of a log line.
static UNSAFE: LazyLock<Regex> = LazyLock::new(|| {
    let characters = r"\x00-\x1f\x7f-\x9f\u{2028}-\u{202e}\u{2066}-\u{2069}\u{fffe}\u{ffff}";
    Regex::new(&format!(r"[{characters}]|##(?:vso|teamcity)?\[")).expect("the pattern is valid")
});

/// Text as one inert line: whatever a terminal or a CI log would act on is spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'#';
    if text.bytes().all(is_plain) {
        return text.into();
    }
    UNSAFE.replace_all(text, |found: &Captures| match found[0].strip_suffix('[') {
        Some(prefix) => format!("{prefix}\\["),
        None => found[0].escape_default().to_string(),
    })
}

/// Like [`printable`], but line breaks stay.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// The same JSON, with an escape for whatever [`printable`] would spell out in its strings.
pub(super) fn printable_json(json: &str) -> Cow<'_, str> {
    UNSAFE.replace_all(json, |found: &Captures| {
        let mut lead = found[0].to_owned();
        match lead.pop() {
            Some(last) if last != '\n' => format!("{lead}\\u{:04x}", u32::from(last)),
            _ => found[0].to_owned(),
        }
    })
}

impl Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (message, fix) = (printable(&self.message), printable(&self.fix));
        write!(f, "{message}\n  fix: {fix}")
    }
}

impl std::error::Error for Trouble {}

/// Where a rule comes from, as `MUST, section 3.1.5` or `MUST, section 7.4 of A2A 0.3`.
pub(crate) fn citation(
    level: Level,
    section: &str,
    version: Version,
    profile: Option<Profile>,
) -> String {
    let of = match version {
        Version::V1_0 => String::new(),
        other => format!(" of A2A {other}"),
    };
    let parts = [
        Some(level.to_string().to_uppercase()),
        (!section.is_empty()).then(|| format!("section {section}{of}")),
        profile.map(|profile| format!("{profile} profile")),
    ];
    listed(parts.iter().flatten())
}

/// How often each item occurs.
pub(crate) fn counts<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

/// The items with commas between them.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// A count with its noun: `1 check`, `2 checks`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = listed(items.by_ref().take(most));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Text without the words that differ from one call to the next: ids, ports, times and counts.
/// Status and error codes stay.
pub(crate) fn without_ids(text: &str) -> String {
    let varies = |word: &str| {
        let is_code = matches!(word.len(), 3 | 6) && word.parse::<i32>().is_ok();
        !is_code && word.bytes().any(|byte| byte.is_ascii_digit())
    };
    text.split(|c: char| !c.is_alphanumeric() && c != '-')
        .filter(|word| !varies(word))
        .collect::<Vec<_>>()
        .join(" ")
}

/// A JSON path with `[*]` for each index, which is the same from one run to the next.
pub(crate) fn normalise_path(path: &str) -> String {
    let mut pieces = path.split('[');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |path, piece| match piece.split_once(']') {
        Some((index, rest)) if index.parse::<usize>().is_ok() => path + "[*]" + rest,
        _ => path + "[" + piece,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_log_commands_are_spelled_out() {
        assert_eq!(
            printable("é\x1b[2J\u{9b}\r\n\u{202e}##[error]#1"),
            r"é\u{1b}[2J\u{9b}\r\n\u{202e}##\[error]#1"
        );
    }

    #[test]
    fn json_is_made_inert_and_keeps_its_value() {
        let value = serde_json::json!({ "a": ["\x1b\x7f\u{9b}\n\u{202e} ##[error]"] });
        let inert = printable_json(&format!("{value:#}")).into_owned();
        assert_eq!(printable_lines(&inert), inert);
        assert_eq!(inert.parse::<serde_json::Value>().unwrap(), value);
    }

    #[test]
    fn ids_are_dropped_and_codes_kept() {
        assert_eq!(
            without_ids("task 9f1-ab2: HTTP 502"),
            without_ids("task 07c-ffe: HTTP 502")
        );
        assert_ne!(without_ids("HTTP 502"), without_ids("HTTP 401"));
        assert_ne!(without_ids("code -32001"), without_ids("code -32603"));
    }
}
