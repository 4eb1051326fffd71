//! `a2a-tck init`: a first configuration file, from an agent's card.

use std::{
    collections::BTreeMap,
    path::{self, Path},
    process::ExitCode,
    sync::Arc,
};

use clap::{ArgAction, ArgMatches, builder::FalseyValueParser};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    Failure,
    agent::{Work, with_agent},
    config::FILE_NAME,
    options::{self, Kind, ReportOptions, Target},
    output,
    publisher::{Publisher, check_destination},
    start_command, template,
};
use crate::{
    Run, Suite, files,
    report::{ShellWord, Trouble, listed, printable, secrets::Secrets, variable_for},
};

/// A line of the file for each option that was given, by its key.
type Given = BTreeMap<String, String>;

#[derive(clap::Args)]
#[command(mut_arg("config", |it| it.help("The file to write [default: a2a-tck.toml]")))]
#[command(mut_args(super::options::from_environment))]
pub(super) struct Args {
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Show every exchange
    #[arg(long, value_parser = FalseyValueParser::new())]
    trace: bool,
    #[command(flatten)]
    target: Target,
}

pub(super) async fn run(args: Args, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let path = args.target.config.clone().unwrap_or(FILE_NAME.into());
    if path.exists() && !args.force {
        let fix = "replace it with --force, or name another file with --config";
        return Err(Trouble::new(format!("{} already exists", path.display()), fix).into());
    }
    let suite = Arc::new(Suite::builtin());
    let mut settings = args.target.agent_settings()?;
    settings.trace = args.trace;
    check_destination(&path, "config", &options::named_files::<Args>(matches))?;
    let reporting = ReportOptions {
        trace: args.trace,
        ..ReportOptions::default()
    };
    let publisher = Publisher::new(reporting, &suite, &settings, &[])?;
    let mut given = given(matches, &Secrets::new(&settings), &path);
    given.remove("trace");
    given.insert("target".to_owned(), target_line(&settings.target));
    let mut to_set = String::new();
    if let Some(start) = &args.target.agent.start {
        let (start, variables) =
            start_command::with_variables(start, &args.target.credentials.secrets());
        given.insert("start".to_owned(), setting("start", start));
        if !variables.is_empty() {
            to_set = format!(
                "Its start command reads secrets from the environment: set {}.\n",
                listed(variables)
            );
        }
    }

    let work = async |run: &Run, _: &CancellationToken| {
        output::trace(&run.discovery());
        let session = run.session.as_ref().map_err(Trouble::clone)?;
        let messages = run.message_estimate().ordinary;
        Ok(template::text(
            &session.agent,
            &run.secrets,
            messages,
            &suite,
        ))
    };
    match with_agent(&args.target, suite.clone(), settings, work).await? {
        Work::Done { outcome, .. } => files::write_atomically(&path, &fill(&outcome, given))?,
        Work::NotBegun(report) => return publisher.publish(*report),
    }
    let (name, mut command) = (path.to_string_lossy(), "a2a-tck".to_owned());
    if path != Path::new(FILE_NAME) {
        command += &format!(" --config {}", ShellWord::new(&*name));
    }
    output::print(&format!(
        "Wrote {}.\n{to_set}\
         See what a run would cost with `{command} --dry-run`, and run it with `{command}`.\n",
        printable(&name)
    ));
    Ok(ExitCode::SUCCESS)
}

/// Credentials stay out of the file.
fn given(matches: &ArgMatches, secrets: &Secrets, file: &Path) -> Given {
    let mut lines = Given::new();
    let all = options::all();
    for arg in all
        .get_arguments()
        .filter(|arg| options::is_given(matches, arg.get_id().as_str()))
    {
        let (key, kind) = (options::name(arg), Kind::of(arg));
        let values = options::texts(matches, arg).into_iter();
        let mut values: Vec<_> = values.map(|it| as_the_file_needs(kind, it, file)).collect();
        let is_secret = |value: &String| kind.may_be_secret(value) || secrets.mask(value) != *value;
        let line = match kind {
            Kind::Switch => setting(key, matches.get_flag(arg.get_id().as_str())),
            Kind::Count if let Ok(count) = values[0].parse::<u32>() => setting(key, count),
            _ if values.iter().any(is_secret) => withheld(key),
            _ if matches!(arg.get_action(), ArgAction::Append) => setting(key, values),
            _ => setting(key, values.remove(0)),
        };
        lines.insert(key.to_owned(), line);
    }
    lines
}

/// The URL has its scheme by now, and no password.
fn target_line(target: &Url) -> String {
    match target.query() {
        None => setting("target", target.as_str()),
        Some(_) => withheld("target"),
    }
}

fn setting(key: &str, value: impl Into<toml::Value>) -> String {
    format!("{key} = {}", value.into())
}

fn withheld(key: &str) -> String {
    let variable = variable_for(key);
    format!("# Your --{key} may hold a secret, so it is not kept here. Give it as {variable}.")
}

/// Paths in the file count from its folder, which may not be the current one.
fn as_the_file_needs(kind: Kind, value: String, file: &Path) -> String {
    let takes_file = matches!(kind, Kind::Path | Kind::PathOrUrl);
    let is_elsewhere = file.components().count() > 1;
    match path::absolute(&value) {
        Ok(path) if takes_file && is_elsewhere && path.is_file() => path.display().to_string(),
        _ => value,
    }
}

/// Puts each given option in place of the line that suggests it, under that line's comment, and
/// the others after the target.
fn fill(template: &str, mut given: Given) -> String {
    let mut target_at = 0;
    let mut lines = Vec::new();
    for line in template.lines() {
        let suggested = line.strip_prefix("# ").and_then(|it| it.split_once(" = "));
        let key = suggested.map_or("", |(key, _)| key);
        if key == "target" {
            target_at = lines.len();
        }
        lines.push(given.remove(key).unwrap_or_else(|| line.to_owned()));
    }
    let after = lines.split_off(target_at + 1);
    let all = lines.into_iter().chain(given.into_values()).chain(after);
    all.map(|line| line + "\n").collect()
}
