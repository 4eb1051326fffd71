//! What `snapshot` prints, and the exit code that goes with it.

use std::{collections::HashMap, path::Path, process::ExitCode};

use anstyle::{AnsiColor, Style};

use super::output;
use crate::{
    report::{BOLD, DIM, Trouble, Verdict, counted, counts, listed, printable},
    snapshot::{Change, Comparison, Hunk},
};

/// Of a longer line, this much is shown from around where it changed.
const DIFF_WIDTH: usize = 400;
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
    show_files(comparisons);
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

/// Each file that is not the same. Those with one reason stand together, and it is given once.
fn show_files(comparisons: &[Comparison]) {
    fn reason(file: &Comparison) -> (&str, Option<&str>) {
        let why = match &file.change {
            Change::Gone => Some(
                "the agent no longer offers this binding or version, or what the scenario needs",
            ),
            Change::Outdated(why) => Some(why.as_str()),
            _ => None,
        };
        (word(&file.change), why)
    }
    let mut files = Vec::from_iter(
        comparisons
            .iter()
            .filter(|file| file.change != Change::Same),
    );
    files.sort_by_key(|file| reason(file));
    for group in files.chunk_by(|one, other| reason(one) == reason(other)) {
        let (word, why) = reason(group[0]);
        for file in group {
            labelled(&word.to_uppercase(), &file.path.to_string_lossy());
        }
        if let Some(why) = why {
            output::print(&format!("  {}\n", printable(why)));
        }
    }
}

/// Each distinct change once, as the first file has it, with every file that has it.
fn show_differences(comparisons: &[Comparison]) {
    let (mut entries, mut places) = (Vec::<(&Hunk, Vec<&Path>)>::new(), HashMap::new());
    for Comparison { path, change } in comparisons {
        let Change::Changed(hunks) = change else {
            continue;
        };
        for hunk in hunks {
            let place = *places.entry(hunk.change()).or_insert_with(|| {
                entries.push((hunk, Vec::new()));
                entries.len() - 1
            });
            entries[place].1.push(path);
        }
    }
    let total = entries.len();
    for (number, (hunk, mut paths)) in (1..).zip(entries) {
        let places = counted(paths.len(), "place");
        paths.dedup();
        let names = listed(paths.iter().map(|path| short_name(path)));
        output::print("\n");
        labelled(
            &format!("Difference {number} of {total}"),
            &format!("at {places}, in {names}"),
        );
        output::print(&hunk_text(hunk));
    }
    if total > 0 {
        output::print("\n");
    }
}

/// The area and the name, such as `wire/send.rest`.
fn short_name(path: &Path) -> String {
    let area = path.parent().and_then(Path::file_name).unwrap_or_default();
    format!(
        "{}/{}",
        area.display(),
        path.file_stem().unwrap_or_default().display()
    )
}

fn hunk_text(hunk: &Hunk) -> String {
    let block = |mark: char, style: Style, lines: &[String], others: &[String]| {
        String::from_iter(lines.iter().enumerate().map(|(index, line)| {
            let shown = excerpt(line, others.get(index).map_or("", String::as_str));
            format!("  {style}{mark}{}{style:#}\n", printable(&shown))
        }))
    };
    [
        block(' ', DIM, &hunk.before, &[]),
        block('-', AnsiColor::Red.on_default(), &hunk.removed, &hunk.added),
        block(
            '+',
            AnsiColor::Green.on_default(),
            &hunk.added,
            &hunk.removed,
        ),
        block(' ', DIM, &hunk.after, &[]),
    ]
    .concat()
}

/// The line or, if it is long, the part where it starts to differ from the other.
fn excerpt(line: &str, other: &str) -> String {
    if line.len() <= DIFF_WIDTH {
        return line.to_owned();
    }
    let same = line.bytes().zip(other.bytes()).take_while(|(a, b)| a == b);
    let start = line.floor_char_boundary(same.count().saturating_sub(DIFF_WIDTH / 8));
    let end = line.floor_char_boundary(start + DIFF_WIDTH);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!(
        "{}{}{}",
        cut(start > 0),
        &line[start..end],
        cut(end < line.len())
    )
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
