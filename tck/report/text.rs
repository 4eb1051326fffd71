//! Wording helpers, and the one place where outside text is made safe to show.

use std::{borrow::Cow, fmt::Display, sync::LazyLock};

use regex::{Captures, Regex};

use crate::{Settings, secrets::Secrets};

/// Controls, the marks that reorder or break lines, and the prefixes at which CI runners read a
/// command from the middle of a log line.
static UNSAFE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\x00-\x1f\x7f-\x9f\u{2028}-\u{202e}\u{2066}-\u{2069}]|##(?:vso|teamcity)?\[")
        .expect("the pattern is valid")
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

/// Text from elsewhere than an exchange, without the credentials that these settings hold.
pub(crate) fn mask_credentials(settings: &Settings, text: &str) -> String {
    Secrets::new(settings).mask(text)
}

/// A count with its noun: `1 check`, `2 checks`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Text without the words that differ from one call to the next: ids, ports, times and counts.
/// Status and error codes stay.
pub(crate) fn gist(text: &str) -> String {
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
    fn the_gist_drops_ids_and_keeps_codes() {
        assert_eq!(
            gist("task 9f1-ab2: HTTP 502"),
            gist("task 07c-ffe: HTTP 502")
        );
        assert_ne!(gist("HTTP 502"), gist("HTTP 401"));
        assert_ne!(gist("code -32001"), gist("code -32603"));
    }
}
