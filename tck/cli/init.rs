//! `a2a-tck init`: a first configuration file, from an agent's card.

use std::{
    ffi::OsStr,
    path::{self, Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::{Arg, ArgAction, ArgMatches};
use serde_json::Value;

use super::{
    Failure,
    conclusion::Conclusion,
    config::{FILE_NAME, FORMAT_VERSION},
    launch::Launch,
    options::{self, AgentOptions, CredentialOptions, ReportOptions},
    output,
    rerun::is_credential,
    signals::Stop,
};
use crate::{
    Run, Settings, Suite, files,
    report::{ShellWord, printable},
};

const MOST_EXAMPLES: usize = 8;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = FILE_NAME)]
    config: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    credentials: CredentialOptions,
}

pub(super) async fn run(args: Args, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let path = args.config.display();
    if args.config.exists() && !args.force {
        return Err(format!("{path} already exists\n  fix: replace it with --force, or name another file with --config").into());
    }
    let stop = Stop::on_signals()?;
    let suite = Arc::new(Suite::builtin());
    let settings = args.agent.settings(&args.credentials)?;
    let mut launch = Launch::begin(&args.agent, &settings).await?;
    let prepared = launch.prepare(Arc::clone(&suite), &stop).await;
    launch.end().await;
    let run = match prepared? {
        Ok(run) => run,
        Err(report) => {
            return Conclusion::new(ReportOptions::default(), &suite, &settings)?.publish(*report);
        }
    };
    files::write_atomically(
        &args.config,
        &compose(&suite, &run, &settings, given(&args, matches)),
    )?;
    let mut command = "a2a-tck".to_owned();
    if args.config != Path::new(FILE_NAME) {
        command += &format!(" --config {}", ShellWord::new(path.to_string()));
    }
    output::print(&format!(
        "Wrote {path}.\nSee what a run would cost with `{command} --dry-run`, and run it with `{command}`.\n"
    ));
    Ok(ExitCode::SUCCESS)
}

/// The options that were given, as lines of the file. Credentials stay out of it.
fn given(args: &Args, matches: &ArgMatches) -> Vec<(String, toml::Value)> {
    let secrets = args.credentials.secrets();
    let is_secret = |key: &str, value: &str| {
        is_credential(key, value) || secrets.iter().any(|(secret, _)| value.contains(secret))
    };
    let mut lines = Vec::new();
    for arg in options::all().get_arguments() {
        let (id, key) = (arg.get_id().as_str(), arg.get_long().unwrap_or_default());
        let Ok(Some(values)) = matches.try_get_raw(id) else {
            continue;
        };
        let mut values: Vec<_> = values
            .map(|value| as_the_file_needs(arg, value, &args.config))
            .collect();
        let value = match arg.get_action() {
            _ if key == "target" || values.iter().any(|value| is_secret(key, value)) => continue,
            ArgAction::SetTrue if !matches.get_flag(id) => continue,
            ArgAction::SetTrue => true.into(),
            ArgAction::Append => values.into(),
            _ => values.remove(0).into(),
        };
        lines.push((key.to_owned(), value));
    }
    lines
}

/// Paths in the file count from its folder, which may not be the current one.
fn as_the_file_needs(arg: &Arg, value: &OsStr, config: &Path) -> String {
    let takes_file = arg
        .get_value_names()
        .is_some_and(|names| names[0].starts_with("FILE"));
    let is_elsewhere = config.components().count() > 1;
    match path::absolute(value) {
        Ok(path) if takes_file && is_elsewhere && path.is_file() => path.display().to_string(),
        _ => value.to_string_lossy().into_owned(),
    }
}

fn compose(
    suite: &Suite,
    run: &Run,
    settings: &Settings,
    given: Vec<(String, toml::Value)>,
) -> String {
    let card = run.card().map_or(&Value::Null, |card| &card.0);
    let mut text = format!(
        "# a2a-tck options for {}.\n\
         # Each key is also a flag (see a2a-tck --help), and a flag wins over this file.\n\
         formatVersion = {FORMAT_VERSION}\n\
         {}\n",
        comment(&card["name"]),
        match settings.target.query() {
            None => format!("target = {}", toml::Value::from(settings.target.as_str())),
            Some(_) =>
                "# The target's query may be a secret, so give the target as A2A_TCK_TARGET."
                    .to_owned(),
        }
    );
    text.extend(
        given
            .iter()
            .map(|(key, value)| format!("{key} = {value}\n")),
    );
    let is_given = |line: &&str| {
        given
            .iter()
            .any(|(key, _)| line.starts_with(&format!("# {key} =")))
    };
    let body = format!(
        include_str!("init.toml.in"),
        interfaces = interfaces(card),
        credentials = credentials(card),
        messages = run.message_estimate().ordinary,
    );
    text.extend(
        body.lines()
            .filter(|line| !is_given(line))
            .map(|line| format!("{line}\n")),
    );
    text + &behaviours(suite, card)
}

/// Text of the card's, fit for one line of a comment.
fn comment(value: &Value) -> String {
    printable(value.as_str().unwrap_or("?"))
        .chars()
        .take(120)
        .collect()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn interfaces(card: &Value) -> String {
    let line = |each: &Value| {
        format!(
            "#   {} {} at {}\n",
            comment(&each["protocolBinding"]),
            comment(&each["protocolVersion"]),
            comment(&each["url"])
        )
    };
    items(&card["supportedInterfaces"])
        .take(MOST_EXAMPLES)
        .map(line)
        .collect()
}

fn credentials(card: &Value) -> String {
    let schemes = card["securitySchemes"]
        .as_object()
        .into_iter()
        .flatten()
        .take(MOST_EXAMPLES);
    let advice = |(name, scheme): (&String, &Value)| {
        let http = scheme["httpAuthSecurityScheme"]["scheme"].as_str();
        let how = match scheme
            .as_object()
            .and_then(|kinds| kinds.keys().next())
            .map(String::as_str)
        {
            Some("apiKeySecurityScheme") => "set A2A_TCK_API_KEY",
            Some("mtlsSecurityScheme") => "set client-cert and client-key",
            _ if http.is_some_and(|http| !http.eq_ignore_ascii_case("bearer")) => {
                "set an Authorization header"
            }
            _ => "set A2A_TCK_BEARER",
        };
        format!(
            "# The card has the scheme {}: {how}.\n",
            comment(&name.as_str().into())
        )
    };
    schemes.map(advice).collect()
}

fn behaviours(suite: &Suite, card: &Value) -> String {
    let examples = items(&card["skills"]).flat_map(|skill| items(&skill["examples"]));
    let mut text: String = examples
        .take(MOST_EXAMPLES)
        .map(|example| format!("#   {}\n", comment(example)))
        .collect();
    if !text.is_empty() {
        text.insert_str(0, "# The card gives these examples:\n");
    }
    text += "[behaviours]\n";
    for behaviour in suite
        .behaviours()
        .iter()
        .filter(|each| each.follows.is_none() && each.like.is_none())
    {
        text += &format!(
            "\n# {}\n# {} = \"...\"\n",
            behaviour.description, behaviour.name
        );
    }
    text
}
