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

/// Lets `A2A_TCK_*` variables stand for flags. An empty one counts as unset, since that is what a
/// CI system makes of a secret that it withholds. The built-in agent needs none of them.
pub(super) fn with_environment(command: Command) -> Command {
    let is_ours = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"A2A_TCK_");
    if !std::env::vars_os().any(|(name, _)| is_ours(&name))
        || std::env::args_os().any(|arg| arg == "--fixture")
    {
        return command;
    }
    let known = all();
    let attach = |arg: Arg| {
        let is_known = known
            .get_arguments()
            .any(|each| each.get_id() == arg.get_id())
            || arg.get_id() == "config";
        let variable = variable_for(arg.get_long().unwrap_or_default());
        if is_known && std::env::var_os(&variable).is_some_and(|value| !value.is_empty()) {
            arg.env(&*variable.leak()).hide_env(true)
        } else {
            arg
        }
    };
    let reaches_an_agent =
        |command: &Command| command.get_arguments().any(|arg| arg.get_id() == "target");
    command.mut_args(attach).mut_subcommands(|sub| {
        if reaches_an_agent(&sub) {
            sub.mut_args(attach)
        } else {
            sub
        }
    })
}
