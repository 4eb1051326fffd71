//! The options of a run. Each is declared once, and is a flag, an environment variable and a key
//! of the configuration file.

mod agent;
mod credentials;
mod prompt;
mod reporting;
mod selection;
mod snapshot;
mod target;
pub(super) mod value;

use std::env;

use clap::{Arg, Args, Command};

pub(super) use self::{
    agent::AgentOptions, credentials::CredentialOptions, reporting::ReportOptions,
    selection::SelectionOptions, snapshot::SnapshotOptions, target::Target,
};

/// A group of options that the configuration file can hold.
pub(super) trait Layered: serde::de::DeserializeOwned {
    /// Takes from the file what the flags and the environment left unset. The file's paths count
    /// from `folder`.
    fn fill_from(&mut self, file: Self, folder: &std::path::Path) -> Result<(), String>;
}

/// Fills each named field that is unset or empty from the same field of the file.
macro_rules! fill {
    ($options:ident from $file:ident: $($field:ident),+) => {
        $(if $options.$field.iter().next().is_none() {
            $options.$field = $file.$field;
        })+
    };
}
use fill;

use crate::report::variable_for;

/// The options of every group.
pub(super) fn all() -> Command {
    let groups = [
        AgentOptions::augment_args,
        CredentialOptions::augment_args,
        SelectionOptions::augment_args,
        ReportOptions::augment_args,
        SnapshotOptions::augment_args,
    ];
    groups
        .into_iter()
        .fold(Command::new("options"), |command, augment| augment(command))
}

/// Lets an `A2A_TCK_*` variable stand for a flag. An empty one counts as unset, since that is what
/// a CI system makes of a secret that it withholds. The built-in agent needs none of them.
pub(super) fn from_environment(arg: Arg) -> Arg {
    let variable = variable_for(arg.get_long().unwrap_or_default());
    let is_set = env::var_os(&variable).is_some_and(|value| !value.is_empty());
    let is_layered =
        || arg.get_id() == "config" || all().get_arguments().any(|it| it.get_id() == arg.get_id());
    if is_set && is_layered() && !env::args_os().any(|it| it == "--fixture") {
        return arg.env(&*variable.leak()).hide_env(true);
    }
    arg
}
