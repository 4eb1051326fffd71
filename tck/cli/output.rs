//! Writing to the standard streams. Styles are dropped where they cannot be shown, and a reader
//! that has gone away, as `head` does, changes neither the reports nor the exit code.

use std::io::Write;

use anstyle::{AnsiColor, Style};

use crate::report::printable;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const WIDEST: usize = 120;

pub(super) fn print(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

pub(super) fn eprint(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// One line about what the command is doing.
pub(super) fn status(line: &str) {
    eprint(&format!("{DIM}{}{DIM:#}\n", printable(line)));
}

pub(super) fn error(message: &str) {
    let red = AnsiColor::Red.on_default().bold();
    let lines: Vec<_> = message.lines().map(printable).collect();
    eprint(&format!("{red}error{red:#}: {}\n", lines.join("\n")));
}

/// The width for prose, if a person is reading.
pub(super) fn width() -> Option<usize> {
    let (_, columns) = console::Term::stdout().size_checked()?;
    Some(WIDEST.min(columns.into()))
}
