//! Writing to the standard streams. Styles are dropped where they cannot be shown, and a reader
//! that has gone away, as `head` does, changes neither the reports nor the exit code.

use std::{
    io::{ErrorKind, Write},
    sync::OnceLock,
};

use anstyle::AnsiColor;

use super::Failure;
use crate::report::{DIM, Evidence, printable, printable_lines, terminal};

const WIDEST: usize = 120;

/// The first write that was lost. The command goes on, so that its files are still written.
static LOST: OnceLock<String> = OnceLock::new();

pub(super) fn print(text: &str) {
    write(anstream::stdout(), "standard output", text);
}

pub(super) fn trace(exchanges: &[Evidence]) {
    print(&terminal::trace(exchanges));
}

pub(super) fn eprint(text: &str) {
    write(anstream::stderr(), "standard error", text);
}

fn write(mut stream: impl Write, name: &str, text: &str) {
    let written = stream.write_all(text.as_bytes());
    match written.and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            LOST.get_or_init(|| format!("cannot write to {name}: {}", error.kind()));
        }
        _ => {}
    }
}

/// Fails if some output was lost.
pub(super) fn check() -> Result<(), Failure> {
    LOST.get().map_or(Ok(()), |lost| Err(lost.as_str().into()))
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
