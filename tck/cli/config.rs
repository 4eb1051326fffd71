//! `a2a-tck.toml`, whose keys are the names of flags. Flags and the environment win over it.

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    ffi::OsString,
    ops::Range,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use a2a_tck_schemas::yaml::suggestion;
use clap::{Arg, ArgAction, ArgMatches, Args, Command};
use regex::{Captures, Regex};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Map, Value, json};
use toml::Spanned;

use super::options::{self, Kind, Target, value::ReportFile};
use crate::{
    Caller, Mapping,
    files::{self, FileError},
};

pub(super) const FILE_NAME: &str = "a2a-tck.toml";
pub(super) const FORMAT_VERSION: u32 = 1;
/// The keys that are no flags.
const OWN_KEYS: [&str; 3] = ["formatVersion", "format-version", "behaviours"];
/// The flags that say what to do this once.
const FLAGS_ONLY: [&str; 2] = ["update-baseline", "add-report"];

/// A configuration file whose keys and values are known to be good. The default sets nothing.
#[derive(Default)]
pub(super) struct Config {
    path: Option<PathBuf>,
    /// Each option's values, as they would follow its flag.
    values: BTreeMap<String, Vec<OsString>>,
    behaviours: BTreeMap<String, Mapping>,
}

impl Config {
    /// The named file, or else `a2a-tck.toml` in the current folder if there is one.
    pub(super) fn find(named: Option<&Path>) -> Result<Self, FileError> {
        let path = named.or_else(|| Some(Path::new(FILE_NAME)).filter(|path| path.exists()));
        let Some(path) = path else {
            return Ok(Self::default());
        };
        let text = files::read_text(path)?;
        Reader { path, text: &text }.read()
    }

    /// The options of a command as they were given, and as the file has them where they were not.
    /// The keys in `ignored` are not meant for this command.
    pub(super) fn merge<T: Args>(
        &self,
        given: &ArgMatches,
        ignored: &[&str],
    ) -> Result<ArgMatches, Box<dyn Error>> {
        let mut command = options::of::<T>();
        for arg in options::of::<T>().get_arguments() {
            let (id, key) = (arg.get_id().as_str(), options::name(arg));
            let is_given = options::is_given(given, id);
            let mut values = Vec::new();
            if is_given {
                values.extend(given.get_raw(id).into_iter().flatten().map(OsString::from));
            } else if key == "config" {
                values.extend(self.path.clone().map(OsString::from));
            }
            // A flag must not uncover what the file masks.
            if (!is_given || key == "redact") && !ignored.contains(&key) {
                values.extend(self.values_of(arg)?);
            }
            if !values.is_empty() {
                let values = values.into_iter().map(|value| &*value.leak());
                command = command.mut_arg(id, |arg| arg.env(None).default_values(values));
            }
        }
        Ok(command.try_get_matches_from([""])?)
    }

    /// Gives a target what the file has besides options.
    pub(super) fn complete(self, target: &mut Target, given: &ArgMatches) {
        let folder = self.path.map(|path| path.with_file_name("."));
        for caller in Caller::GIVEN {
            if !options::is_given(given, &caller.option("token-command").replace('-', "_")) {
                let folders = &mut target.credentials.command_folders;
                folders.extend(folder.clone().map(|folder| (caller, folder)));
            }
        }
        if !options::is_given(given, "start") {
            target.start_folder = folder;
        }
        target.behaviours = self.behaviours;
    }

    /// Only what is taken is expanded, so a variable that a flag replaces may be unset.
    fn values_of(&self, arg: &Arg) -> Result<Vec<OsString>, FileError> {
        let (Some(path), Some(values)) = (&self.path, self.values.get(options::name(arg))) else {
            return Ok(Vec::new());
        };
        if !matches!(Kind::of(arg), Kind::Secret | Kind::Header) {
            return Ok(values.clone());
        }
        let expanded = values.iter().map(|value| expand(&value.to_string_lossy()));
        let expanded: Result<_, _> = expanded.collect();
        expanded.map_err(|problem| FileError::new(path, problem))
    }
}

/// In a credential, `${NAME}` stands for an environment variable, so that the file holds no secret.
fn expand(text: &str) -> Result<OsString, String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)\}").expect("the pattern is valid"));
    let mut missing = None;
    let expanded = VARIABLE.replace_all(text, |found: &Captures| {
        let value = env::var(&found[1]).unwrap_or_default();
        if value.is_empty() {
            missing = Some(format!("the environment variable {} is not set", &found[1]));
        }
        value
    });
    missing.map_or(Ok(expanded.as_ref().into()), Err)
}

/// The options that are keys of the file.
fn keys(all: &Command) -> impl Iterator<Item = &Arg> + Clone {
    let options = Vec::from_iter(all.get_arguments()).into_iter();
    options.filter(|arg| !FLAGS_ONLY.contains(&options::name(arg)))
}

fn takes_list(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

/// Reads a file, and names the line of any mistake. The line itself is not shown, since it may
/// hold a credential.
struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Reader<'_> {
    fn read(&self) -> Result<Config, FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            #[serde(rename = "formatVersion", alias = "format-version")]
            version: Option<u32>,
        }
        #[derive(Deserialize)]
        struct Behaviours {
            #[serde(default)]
            behaviours: BTreeMap<String, Spanned<Value>>,
        }
        self.check_syntax()?;
        files::check_version(
            self.path,
            self.parse::<Versioned>()?.version,
            FORMAT_VERSION,
        )?;
        let mut config = Config {
            path: Some(self.path.to_owned()),
            ..Config::default()
        };
        let all = options::all();
        for (key, value) in self.parse::<BTreeMap<Spanned<String>, toml::Value>>()? {
            if !OWN_KEYS.contains(&key.get_ref().as_str()) {
                let values = self.option(&all, key.get_ref(), value);
                let values = values.map_err(|problem| self.mistake(Some(key.span()), &problem))?;
                config.values.insert(key.into_inner(), values);
            }
        }
        for (name, value) in self.parse::<Behaviours>()?.behaviours {
            let span = Some(value.span());
            let mapping = serde_json::from_value(as_table(value.into_inner()));
            let mapping = mapping.map_err(|error| self.mistake(span, &error.to_string()))?;
            config.behaviours.insert(name, mapping);
        }
        Ok(config)
    }

    /// A key's values, each of which its flag would take.
    fn option(
        &self,
        all: &Command,
        key: &str,
        value: toml::Value,
    ) -> Result<Vec<OsString>, String> {
        let Some(arg) = keys(all).find(|arg| options::name(arg) == key) else {
            let fix = suggestion(key, keys(all).map(options::name).chain(OWN_KEYS));
            return Err(format!(
                "`{key}` is not an option of this file\n  fix: {fix}"
            ));
        };
        let items = match value {
            toml::Value::Array(items) if takes_list(arg) || items.len() <= 1 => items,
            toml::Value::Array(_) => return Err("expected one value, not a list".to_owned()),
            single => vec![single],
        };
        let value = |item| match (Kind::of(arg), item) {
            (Kind::Switch, toml::Value::Boolean(is_set)) => Ok(is_set.to_string().into()),
            (Kind::Switch, _) => Err("expected true or false".to_owned()),
            (_, toml::Value::String(text)) => self.checked(arg, &text),
            (_, number) if number.is_integer() || number.is_float() => {
                self.checked(arg, &number.to_string())
            }
            _ => Err("expected text, as after the flag of the same name".to_owned()),
        };
        items.into_iter().map(value).collect()
    }

    /// Checks a value as its flag would, and makes a path in it count from the file's folder.
    fn checked(&self, arg: &Arg, text: &str) -> Result<OsString, String> {
        let flag = format!("--{}={text}", options::name(arg));
        if let Err(error) = Command::new("").arg(arg).try_get_matches_from(["", &flag]) {
            return Err(error
                .source()
                .map_or(error.kind().to_string(), ToString::to_string));
        }
        let folder = self.path.parent().unwrap_or(Path::new(""));
        Ok(match (Kind::of(arg), text.split_once('=')) {
            (Kind::Path, _) => folder.join(text).into(),
            (Kind::PathOrUrl, _) if !text.contains("://") => folder.join(text).into(),
            (Kind::Report, Some((kind, path))) if !ReportFile::is_standard_output(path) => {
                format!("{kind}={}", folder.join(path).display()).into()
            }
            _ => text.into(),
        })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        toml::from_str(self.text).map_err(|error| self.mistake(error.span(), error.message()))
    }

    fn mistake(&self, span: Option<Range<usize>>, complaint: &str) -> FileError {
        FileError::parse(self.path, span.map(|it| self.line_of(it)), complaint)
    }

    fn line_of(&self, span: Range<usize>) -> usize {
        let before = self.text.bytes().take(span.start);
        before.filter(|&byte| byte == b'\n').count() + 1
    }

    fn check_syntax(&self) -> Result<(), FileError> {
        let Err(error) = toml::from_str::<IgnoredAny>(self.text) else {
            return Ok(());
        };
        let line = error
            .span()
            .and_then(|span| self.text.lines().nth(self.line_of(span) - 1));
        let fix = usual_fix(line.unwrap_or_default());
        let complaint = format!("it is not valid TOML: {}\n  fix: {fix}", error.message());
        Err(self.mistake(error.span(), &complaint))
    }
}

fn usual_fix(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’', '\u{a0}']) {
        "type this line's quotes and spaces again, as plain ones"
    } else if line.contains('\\') {
        "put text with a backslash, such as a Windows path, in single quotes"
    } else {
        "write each option once, as key = \"value\""
    }
}

/// In a mapping and in its follow-up, plain text is short for `{ text = "..." }`.
fn as_table(mut mapping: Value) -> Value {
    if let Some(follow_up) = mapping.get_mut("follow-up") {
        *follow_up = as_table(follow_up.take());
    }
    if mapping.is_string() {
        return json!({ "text": mapping });
    }
    mapping
}

/// The JSON Schema of the file, for editors.
pub(super) fn schema() -> Value {
    let mut generator = SchemaGenerator::default();
    let message = json!({ "anyOf": [{ "type": "string" }, { "$ref": "#/$defs/Mapping" }] });
    let mut mapping = Mapping::json_schema(&mut generator).to_value();
    mapping["properties"]["follow-up"]["anyOf"] = message["anyOf"].clone();
    let mut properties: Map<_, _> = keys(&options::all()).map(property).collect();
    properties.extend([
        ("formatVersion".to_owned(), json!({ "description": "The version of this format", "type": "integer" })),
        ("behaviours".to_owned(), json!({
            "description": "The message that brings the agent into each behaviour: its text, or a table",
            "type": "object",
            "additionalProperties": message,
        })),
    ]);
    json!({
        "$schema": generator.settings().meta_schema,
        "title": "a2a-tck configuration",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
        "$defs": { "Mapping": mapping },
    })
}

fn property(arg: &Arg) -> (String, Value) {
    let mut schema = match Kind::of(arg) {
        Kind::Switch => json!({ "type": "boolean" }),
        Kind::Count => json!({ "type": "integer", "minimum": 0 }),
        Kind::Amount => json!({ "type": ["string", "number"] }),
        _ => json!({ "type": "string" }),
    };
    if takes_list(arg) {
        schema = json!({ "anyOf": [schema, { "type": "array", "items": schema }] });
    }
    schema["description"] = arg.get_help().map(ToString::to_string).into();
    (options::name(arg).to_owned(), schema)
}
