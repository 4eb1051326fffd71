//! `a2a-tck.toml`. Flags and the environment win over it.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use a2a_tck_schemas::yaml::suggestion;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Map, Value, json};
use toml::Spanned;

use super::options::{
    AgentOptions, CredentialOptions, Layered, ReportOptions, SelectionOptions, SnapshotOptions,
};
use crate::files::{self, FileError};

pub(super) const FILE_NAME: &str = "a2a-tck.toml";
pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Version {
    /// The version of this format
    #[serde(alias = "format-version")]
    format_version: Option<u32>,
}

/// A configuration file whose version and keys are known to be good. The default sets nothing.
#[derive(Default)]
pub(crate) struct Config {
    path: PathBuf,
    text: String,
}

impl Config {
    /// The named file, or else `a2a-tck.toml` in the current folder if there is one.
    pub(super) fn find(named: Option<&Path>) -> Result<Self, FileError> {
        let path = named.or_else(|| Some(Path::new(FILE_NAME)).filter(|path| path.exists()));
        path.map_or_else(|| Ok(Self::default()), Self::read)
    }

    fn read(path: &Path) -> Result<Self, FileError> {
        let config = Self {
            path: path.to_owned(),
            text: files::read_text(path)?,
        };
        config.check_syntax()?;
        let Version { format_version } = config.parse()?;
        files::check_version(path, format_version, FORMAT_VERSION)?;
        config.check_keys()?;
        Ok(config)
    }

    /// Fills in what a group of options leaves unset.
    pub(super) fn fill<T: Layered>(&self, options: &mut T) -> Result<(), FileError> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        options
            .fill_from(self.parse()?, folder)
            .map_err(|complaint| self.mistake(None, &complaint))
    }

    /// Each group reads the whole text, which keeps the line numbers that `flatten` would lose.
    fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        toml::from_str(&self.text).map_err(|error| self.mistake(error.span(), error.message()))
    }

    /// The line itself is not shown, since it may hold a credential.
    fn mistake(&self, span: Option<Range<usize>>, complaint: &str) -> FileError {
        FileError::parse(&self.path, span.map(|it| self.line_of(it)), complaint)
    }

    fn line_of(&self, span: Range<usize>) -> usize {
        let before = self.text.bytes().take(span.start);
        before.filter(|&byte| byte == b'\n').count() + 1
    }

    fn check_syntax(&self) -> Result<(), FileError> {
        let Err(error) = toml::from_str::<IgnoredAny>(&self.text) else {
            return Ok(());
        };
        let line = error
            .span()
            .and_then(|span| self.text.lines().nth(self.line_of(span) - 1));
        let fix = usual_fix(line.unwrap_or_default());
        let complaint = format!("it is not valid TOML: {}\n  fix: {fix}", error.message());
        Err(self.mistake(error.span(), &complaint))
    }

    fn check_keys(&self) -> Result<(), FileError> {
        let known = properties(&mut SchemaGenerator::default());
        let is_known = |key: &str| key == "format-version" || known.contains_key(key);
        let keys: BTreeMap<Spanned<String>, IgnoredAny> = self.parse()?;
        let Some(key) = keys.keys().find(|key| !is_known(key.get_ref())) else {
            return Ok(());
        };
        let fix = suggestion(key.get_ref(), known.keys().map(String::as_str));
        let complaint = format!("`{key}` is not an option of this file\n  fix: {fix}");
        Err(self.mistake(Some(key.span()), &complaint))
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

/// The schema of each key.
fn properties(generator: &mut SchemaGenerator) -> Map<String, Value> {
    let groups = [
        Version::json_schema,
        AgentOptions::json_schema,
        CredentialOptions::json_schema,
        SelectionOptions::json_schema,
        ReportOptions::json_schema,
        SnapshotOptions::json_schema,
    ];
    let schemas = groups.map(|group| group(generator));
    let keys = schemas
        .iter()
        .filter_map(|it| it.get("properties")?.as_object());
    keys.flat_map(Map::clone).collect()
}

/// The JSON Schema of the file, for editors.
pub(super) fn schema() -> Value {
    let mut generator = SchemaGenerator::default();
    let mut properties = properties(&mut generator);
    for list in properties.values_mut().filter(|key| key["type"] == "array") {
        *list = json!({
            "description": list["description"],
            "anyOf": [list["items"], { "type": "array", "items": list["items"] }],
        });
    }
    json!({
        "$schema": generator.settings().meta_schema,
        "title": "a2a-tck configuration",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
        "$defs": generator.take_definitions(true),
    })
}
