//! Wording helpers.

use std::{collections::BTreeMap, fmt::Display};

use crate::{Level, Profile, Version};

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
    fn ids_are_dropped_and_codes_kept() {
        assert_eq!(
            without_ids("task 9f1-ab2: HTTP 502"),
            without_ids("task 07c-ffe: HTTP 502")
        );
        assert_ne!(without_ids("HTTP 502"), without_ids("HTTP 401"));
        assert_ne!(without_ids("code -32001"), without_ids("code -32603"));
    }
}
