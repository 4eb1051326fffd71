//! The options of a run. A field of one of these groups is all that declares an option: its
//! variable, its key and schema in the configuration file, and its place in `init` and in rerun
//! commands follow from its flag and the name of its value.

mod agent;
mod credentials;
mod kind;
mod reporting;
mod selection;
mod snapshot;
mod target;
pub(super) mod value;

use std::{env, path::PathBuf};

use clap::{Arg, ArgMatches, Args, Command, parser::ValueSource};

pub(super) use self::{
    agent::AgentOptions, credentials::CredentialOptions, kind::Kind, reporting::ReportOptions,
    selection::SelectionOptions, snapshot::SnapshotOptions, target::Target,
};
use crate::report::variable_for;

/// The flags of a command, or of a group of options.
pub(super) fn of<T: Args>() -> Command {
    T::augment_args(Command::new("a2a-tck"))
}

/// The options of every group.
pub(super) fn all() -> Command {
    let groups = [
        CredentialOptions::augment_args,
        SelectionOptions::augment_args,
        ReportOptions::augment_args,
        SnapshotOptions::augment_args,
    ];
    (groups.into_iter()).fold(of::<AgentOptions>(), |command, augment| augment(command))
}

/// An option's flag without its dashes, which is also its key in the configuration file.
pub(super) fn name(arg: &Arg) -> &str {
    arg.get_long().unwrap_or_default()
}

/// Whether a flag or a variable sets an option.
pub(super) fn is_given(matches: &ArgMatches, id: &str) -> bool {
    matches.try_contains_id(id).is_ok_and(|is_set| is_set)
        && matches.value_source(id) != Some(ValueSource::DefaultValue)
}

/// An option's values as they were typed.
pub(super) fn texts(matches: &ArgMatches, arg: &Arg) -> Vec<String> {
    let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
    values.map(|it| it.to_string_lossy().into_owned()).collect()
}

/// The files and folders that a command's options name, each with its option.
pub(super) fn named_files<T: Args>(matches: &ArgMatches) -> Vec<(String, PathBuf)> {
    let (command, mut files) = (of::<T>(), Vec::new());
    let takes_path = |arg: &&Arg| matches!(Kind::of(arg), Kind::Path | Kind::PathOrUrl);
    for arg in command.get_arguments().filter(takes_path) {
        let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
        files.extend(values.map(|path| (name(arg).to_owned(), path.into())));
    }
    files
}

/// Lets an `A2A_TCK_*` variable stand for a flag. An empty one counts as unset, since that is what
/// a CI system makes of a secret that it withholds. The built-in agent needs none of them.
pub(super) fn from_environment(arg: Arg) -> Arg {
    let variable = variable_for(name(&arg));
    let is_set = env::var_os(&variable).is_some_and(|value| !value.is_empty());
    let has_variable =
        || arg.get_id() == "config" || all().get_arguments().any(|it| it.get_id() == arg.get_id());
    if is_set && has_variable() && !env::args_os().any(|it| it == "--fixture") {
        return arg.env(&*variable.leak()).hide_env(true);
    }
    arg
}
