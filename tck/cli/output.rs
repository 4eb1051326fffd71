//! Writing to the standard streams. Styles are dropped where they cannot be shown, and a reader
//! that has gone away, as `head` does, changes neither the reports nor the exit code.

use std::io::Write;

use anstyle::AnsiColor;

use crate::report::{DIM, printable, printable_lines};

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
    eprint(&format!(
        "{red}error{red:#}: {}\n",
        printable_lines(message)
    ));
}

/// The width for prose, if a person is reading.
pub(super) fn width() -> Option<usize> {
    let (_, columns) = console::Term::stdout().size_checked()?;
    Some(WIDEST.min(columns.into()))
}
