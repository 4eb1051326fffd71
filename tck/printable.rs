//! The one place where outside text is made safe to show.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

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
pub(crate) fn printable_json(json: &str) -> Cow<'_, str> {
    UNSAFE.replace_all(json, |found: &Captures| {
        let mut lead = found[0].to_owned();
        match lead.pop() {
            Some(last) if last != '\n' => format!("{lead}\\u{:04x}", u32::from(last)),
            _ => found[0].to_owned(),
        }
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
}
