//! Recognising the ids and times in a text, which differ from run to run.

use std::sync::LazyLock;

use regex::Regex;

/// A counter or a word may equal other ids, or a piece of text, by chance.
pub(crate) fn is_unique(id: &str) -> bool {
    id.len() >= 16 || (id.len() >= 8 && id.contains(|c: char| c.is_ascii_digit()))
}

pub(crate) fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub(crate) static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\d{4}-\d\d-\d\d([Tt ])\d\d:\d\d:\d\d(?:\.\d+)?([+-]\d\d(:?)\d\d)?")
});
pub(crate) static UUID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b")
});
