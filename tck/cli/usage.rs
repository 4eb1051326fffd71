//! What the parser of the command line has to say, with no secret in it.

use std::{env, process::ExitCode};

use clap::error::{ContextKind, ContextValue};

use super::{
    options::{self, Kind},
    output,
};
use crate::{
    protocol::credential::{self, is_secret_name},
    report::secrets::MASK,
};

/// Shows help, the version or a mistake.
pub(super) fn show(mut error: clap::Error) -> ExitCode {
    if !error.use_stderr() {
        output::print(&error.render().ansi().to_string());
        return ExitCode::SUCCESS;
    }
    let (strays, mut tip) = (words_after_secrets(), "");
    for kind in [
        ContextKind::InvalidArg,
        ContextKind::InvalidSubcommand,
        ContextKind::InvalidValue,
    ] {
        let Some(ContextValue::String(word)) = error.get(kind) else {
            continue;
        };
        let is_stray = strays.contains(word);
        if is_stray || !credential::find(word, is_secret_name).is_empty() && !word.starts_with("--")
        {
            error.insert(kind, ContextValue::String(MASK.to_owned()));
            error.remove(ContextKind::Suggested);
        }
        if is_stray {
            tip = "A credential or a command with a space in it needs quotes.\n";
        }
    }
    output::eprint(&format!("{}{tip}", error.render().ansi()));
    ExitCode::from(2)
}

/// The words between an option that takes a secret and the next option. Without quotes,
/// `--bearer Bearer abc` leaves the token as such a word.
fn words_after_secrets() -> Vec<String> {
    let all = options::all();
    let takes_secret = |word: &str| {
        let mut args = all
            .get_arguments()
            .filter(|arg| Kind::of(arg).may_be_secret(""));
        let flag = word
            .split('=')
            .next()
            .unwrap_or_default()
            .trim_start_matches('-');
        args.any(|arg| {
            let mut names = arg
                .get_all_aliases()
                .into_iter()
                .flatten()
                .chain(arg.get_long());
            names.any(|name| name == flag) || arg.get_short().is_some_and(|it| flag.starts_with(it))
        })
    };
    let (mut words, mut is_after_secret) = (Vec::new(), false);
    for word in env::args_os().map(|word| word.to_string_lossy().into_owned()) {
        if word.starts_with('-') {
            is_after_secret = takes_secret(&word);
        } else if is_after_secret {
            words.push(word);
        }
    }
    words
}
