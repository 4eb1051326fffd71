//! What `snapshot` prints, and the exit code that goes with it.

use std::{path::Path, process::ExitCode};

use anstyle::AnsiColor;

use super::output;
use crate::{
    report::{BOLD, DIM, Trouble, Verdict, counted, counts, listed, printable},
    snapshot::{Change, Comparison},
};

/// So much of a diff is shown for a file, and for so many files.
const DIFF_LINES: usize = 24;
const DIFF_WIDTH: usize = 200;
const MOST_DIFFS: usize = 4;
const MOST_TROUBLES: usize = 6;

pub(super) fn no_verdict(troubles: &[Trouble]) -> ExitCode {
    for trouble in troubles.iter().take(MOST_TROUBLES) {
        output::error(&trouble.to_string());
    }
    labelled("NO VERDICT", "nothing was written or deleted");
    Verdict::NoVerdict.exit_code().into()
}

pub(super) fn written(comparisons: &[Comparison], folder: &Path) -> ExitCode {
    let tally = tally(comparisons, |change| match change {
        Change::Same => "unchanged",
        Change::Changed(_) | Change::Outdated(_) => "updated",
        Change::Gone => "deleted",
        Change::Unrecorded => "new",
    });
    labelled("WRITTEN", &format!("{tally} in {}", folder.display()));
    ExitCode::SUCCESS
}

pub(super) fn compared(comparisons: &[Comparison], troubles: &[Trouble]) -> ExitCode {
    show_differences(comparisons);
    if !troubles.is_empty() {
        return no_verdict(troubles);
    }
    let any = |is_it: fn(&Change) -> bool| comparisons.iter().any(|it| is_it(&it.change));
    let tally = tally(comparisons, word);
    let verdict = if any(|it| matches!(it, Change::Changed(_) | Change::Gone)) {
        let advice = "if that is meant, run again with --update";
        labelled("CHANGED", &format!("{tally}; {advice}"));
        Verdict::Failed
    } else if any(|it| *it != Change::Same) {
        labelled("NO VERDICT", &format!("{tally}; record them with --update"));
        Verdict::NoVerdict
    } else {
        labelled("SAME", &tally);
        Verdict::Passed
    };
    verdict.exit_code().into()
}

fn word(change: &Change) -> &'static str {
    match change {
        Change::Same => "same",
        Change::Changed(_) => "changed",
        Change::Gone => "gone",
        Change::Unrecorded => "missing",
        Change::Outdated(_) => "outdated",
    }
}

fn labelled(label: &str, text: &str) {
    output::print(&format!("{BOLD}{label}{BOLD:#} {}\n", printable(text)));
}

fn show_differences(comparisons: &[Comparison]) {
    const GONE: &str =
        "  the agent no longer offers this binding or version, or what the scenario needs\n";
    let mut diffs = 0;
    for Comparison { path, change } in comparisons.iter().filter(|it| it.change != Change::Same) {
        labelled(&word(change).to_uppercase(), &path.to_string_lossy());
        match change {
            Change::Changed(diff) if diffs < MOST_DIFFS => {
                diffs += 1;
                output::print(&short_diff(diff));
            }
            Change::Gone => output::print(GONE),
            Change::Outdated(why) => output::print(&format!("  {}\n", printable(why))),
            _ => {}
        }
    }
}

fn short_diff(diff: &str) -> String {
    let mut shown = String::new();
    for line in diff.lines().take(DIFF_LINES) {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => DIM,
        };
        let start = &line[..line.floor_char_boundary(DIFF_WIDTH)];
        let cut = if start.len() < line.len() { "…" } else { "" };
        shown += &format!("  {style}{}{cut}{style:#}\n", printable(start));
    }
    match diff.lines().skip(DIFF_LINES).count() {
        0 => shown,
        more => shown + &format!("  … and {}\n", counted(more, "more line")),
    }
}

/// How many files there are, and how many go under each word.
fn tally(comparisons: &[Comparison], word: fn(&Change) -> &'static str) -> String {
    let counts = counts(comparisons.iter().map(|it| word(&it.change)));
    let each = counts.iter().map(|(word, count)| format!("{count} {word}"));
    format!(
        "{}: {}",
        counted(comparisons.len(), "snapshot"),
        listed(each)
    )
}
