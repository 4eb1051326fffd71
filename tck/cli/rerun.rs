//! The command lines that repeat this run, with a variable in place of whatever may be a secret.

use clap::{Arg, ArgMatches, Args};

use super::options::{self, CredentialOptions, Kind};
use crate::{
    Settings,
    report::{Curl, ShellWord, secrets::Secrets, variable_for},
};

/// Options that say what to do with results, and do not change them.
const ABOUT_OUTPUT: [&str; 6] = [
    "report",
    "add-report",
    "update-baseline",
    "verbose",
    "trace",
    "dry-run",
];
/// Options that choose among checks, or make no sense for one alone.
const ABOUT_THE_WHOLE: [&str; 7] = [
    "only",
    "binding",
    "protocol",
    "require",
    "baseline",
    "max-messages",
    "budget",
];

/// The options that the user gave, each as its name and its quoted words.
pub(super) struct Rerun(Vec<(String, String)>);

impl Rerun {
    /// Of the options of `T`, those that a flag or a variable sets.
    pub(super) fn new<T: Args>(given: &ArgMatches, settings: &Settings) -> Self {
        let (command, secrets) = (options::of::<T>(), Secrets::new(settings));
        let args = command.get_arguments();
        let args = args.filter(|arg| options::is_given(given, arg.get_id().as_str()));
        Self(Vec::from_iter(args.map(|arg| {
            (options::name(arg).to_owned(), words(arg, given, &secrets))
        })))
    }

    /// The command to which `--only`, `--binding` and `--protocol` can be added.
    pub(super) fn one_check(&self) -> String {
        self.without(&[&ABOUT_OUTPUT[..], &ABOUT_THE_WHOLE].concat())
    }

    /// The command that updates the baseline, or else makes one.
    pub(super) fn update_baseline(&self, has_baseline: bool) -> String {
        let file = if has_baseline {
            ""
        } else {
            " --baseline a2a-baseline.json"
        };
        format!("{}{file} --update-baseline", self.without(&ABOUT_OUTPUT))
    }

    fn without(&self, dropped: &[&str]) -> String {
        let kept = self
            .0
            .iter()
            .filter(|(name, _)| !dropped.contains(&&**name));
        kept.fold("a2a-tck".to_owned(), |line, (_, words)| line + words)
    }
}

fn words(arg: &Arg, given: &ArgMatches, secrets: &Secrets) -> String {
    let (flag, kind) = (options::name(arg), Kind::of(arg));
    let variable = |lead: &str, option: &str| {
        let word = ShellWord::new(format!("{lead}\0")).substitute("\0", &variable_for(option));
        format!(" --{flag} {word}")
    };
    let words = |value: String| match kind {
        Kind::Switch if given.get_flag(arg.get_id().as_str()) => format!(" --{flag}"),
        Kind::Switch => String::new(),
        Kind::Header => {
            let names = value
                .lines()
                .filter_map(|line| Some(line.split_once(':')?.0.trim()));
            names
                .map(|name| variable(&format!("{name}: "), &format!("{flag} {name}")))
                .collect()
        }
        _ if kind.may_be_secret(&value) || secrets.mask(&value) != value => variable("", flag),
        _ => format!(" --{flag} {}", ShellWord::new(value)),
    };
    options::texts(given, arg).into_iter().map(words).collect()
}

/// How curl has to be called to reach the same agent.
pub(super) fn curl(credentials: &CredentialOptions, settings: &Settings) -> Curl {
    let mut command = "curl".to_owned();
    for (flag, path) in [
        ("cacert", &credentials.ca_cert),
        ("cert", &credentials.client_cert),
        ("key", &credentials.client_key),
    ] {
        if let Some(path) = path {
            command += &format!(" --{flag} {}", ShellWord::new(path.to_string_lossy()));
        }
    }
    Curl::new(command, settings)
}
