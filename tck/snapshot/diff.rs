//! Where two texts of a snapshot differ.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

/// After this long, a diff is still right but may be longer than it has to be.
const DIFF_TIME: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 2;

/// Neighbouring lines that changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Hunk {
    /// The lines above it, after the line that starts its call.
    pub before: Vec<String>,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub after: Vec<String>,
}

impl Hunk {
    /// What it shares with the same change in another file, where the JSON may nest differently.
    pub(crate) fn change(&self) -> [Vec<&str>; 2] {
        [&self.removed, &self.added]
            .map(|lines| lines.iter().map(|line| line.trim_start()).collect())
    }
}

pub(super) fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let (old, new) = (lines(old), lines(new));
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_slices(&old, &new);
    let owned = |lines: &[&str]| Vec::from_iter(lines.iter().map(|line| (*line).to_owned()));
    let changes = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let hunks = changes.map(|op| {
        let (range, new_range) = (op.old_range(), op.new_range());
        let first = range.start.saturating_sub(CONTEXT_LINES);
        let call = old[..range.start]
            .iter()
            .rposition(|line| line.starts_with("> "));
        let shown = call
            .filter(|call| *call < first)
            .into_iter()
            .chain(first..range.start);
        Hunk {
            before: shown.map(|index| old[index].to_owned()).collect(),
            after: owned(&old[range.end..old.len().min(range.end + CONTEXT_LINES)]),
            removed: owned(&old[range]),
            added: owned(&new[new_range]),
        }
    });
    hunks.collect()
}

/// Without the commas of JSON, since a new last member adds one to the line above.
fn lines(text: &str) -> Vec<&str> {
    let lines = text.lines();
    lines
        .map(|line| {
            line.strip_suffix(',')
                .filter(|rest| rest.starts_with(' '))
                .unwrap_or(line)
        })
        .collect()
}
