//! The command line that repeats this run, with a variable in place of each credential.

use clap::{Arg, ArgAction, ArgMatches, Command, parser::ValueSource};

use super::options::CredentialOptions;
use crate::{
    Settings,
    report::{Curl, ShellWord, variable_for},
};

/// Options that say what to do with results, and do not change them.
const ABOUT_OUTPUT: [&str; 7] = [
    "report",
    "add_report",
    "update_baseline",
    "verbose",
    "trace",
    "dry_run",
    "max_messages",
];
/// Options that make no sense for one check alone.
const ABOUT_THE_WHOLE: [&str; 4] = ["only", "binding", "require", "baseline"];
/// A shorter header value, such as a tenant's `a`, would match all over the command.
const SHORTEST_SECRET: usize = 6;

/// The options that the user gave, as quoted words.
pub(super) struct Rerun {
    options: Vec<(String, String)>,
}

impl Rerun {
    pub(super) fn new(
        command: &Command,
        matches: &ArgMatches,
        credentials: &CredentialOptions,
    ) -> Self {
        let secrets = credentials.secrets();
        let is_given = |arg: &&Arg| {
            let source = matches.value_source(arg.get_id().as_str());
            matches!(
                source,
                Some(ValueSource::CommandLine | ValueSource::EnvVariable)
            )
        };
        let given = command.get_arguments().filter(is_given);
        let options = given.map(|arg| (arg.get_id().to_string(), words(arg, matches, &secrets)));
        Self {
            options: options.collect(),
        }
    }

    /// The command to which `--only` and `--binding` can be added.
    pub(super) fn one_check(&self) -> String {
        self.without(|id| ABOUT_OUTPUT.contains(&id) || ABOUT_THE_WHOLE.contains(&id))
    }

    pub(super) fn update_baseline(&self) -> String {
        self.without(|id| ABOUT_OUTPUT.contains(&id)) + " --update-baseline"
    }

    fn without(&self, is_dropped: impl Fn(&str) -> bool) -> String {
        let kept = self.options.iter().filter(|(id, _)| !is_dropped(id));
        kept.fold("a2a-tck".to_owned(), |line, (_, words)| line + words)
    }
}

fn words(arg: &Arg, matches: &ArgMatches, secrets: &[(String, String)]) -> String {
    let (id, Some(flag)) = (arg.get_id().as_str(), arg.get_long()) else {
        return String::new();
    };
    if matches!(arg.get_action(), ArgAction::SetTrue) {
        return if matches.get_flag(id) {
            format!(" --{flag}")
        } else {
            String::new()
        };
    }
    let values = matches
        .get_raw(id)
        .into_iter()
        .flatten()
        .map(|value| value.to_string_lossy());
    let words = values.flat_map(|value| hide(flag, &value, secrets));
    words.map(|word| format!(" --{flag} {word}")).collect()
}

fn hide(flag: &str, value: &str, secrets: &[(String, String)]) -> Vec<ShellWord> {
    let variable = |option: &str, lead: &str| {
        ShellWord::new(format!("{lead}\0")).substitute("\0", &variable_for(option))
    };
    match flag.trim_start_matches("outsider-") {
        "header" => {
            let names = value
                .lines()
                .filter_map(|line| Some(line.split_once(':')?.0.trim()));
            names
                .map(|name| variable(&format!("{flag} {name}"), &format!("{name}: ")))
                .collect()
        }
        _ if is_credential(flag, value) => vec![variable(flag, "")],
        _ => {
            let secrets = secrets
                .iter()
                .filter(|(secret, _)| secret.len() >= SHORTEST_SECRET);
            vec![secrets.fold(ShellWord::new(value), |word, (secret, name)| {
                word.substitute(secret, name)
            })]
        }
    }
}

/// Whether an option's value is a secret, or a URL that may hold one.
pub(super) fn is_credential(flag: &str, value: &str) -> bool {
    match flag.trim_start_matches("outsider-") {
        "header" | "bearer" | "api-key" => true,
        "target" | "card" | "interface-url" | "webhook-url" => {
            value.contains('?') || value.split('/').take(3).any(|part| part.contains('@'))
        }
        _ => false,
    }
}

/// How curl has to be called to reach the same agent.
pub(super) fn curl(credentials: &CredentialOptions, settings: &Settings) -> Curl {
    let files = [
        ("cacert", &credentials.ca_cert),
        ("cert", &credentials.client_cert),
        ("key", &credentials.client_key),
    ];
    let given = files
        .into_iter()
        .filter_map(|(flag, path)| Some((flag, path.as_ref()?)));
    let command = given.fold("curl".to_owned(), |line, (flag, path)| {
        format!("{line} --{flag} {}", ShellWord::new(path.to_string_lossy()))
    });
    Curl::new(command, settings)
}
