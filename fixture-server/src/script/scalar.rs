//! Small values of the script format. Each checks itself as it is read, so that a mistake is
//! reported at its line.

use std::time::Duration;

use a2a_tck_schemas::{ErrorKind, Operation};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(try_from = "u64")]
#[schemars(inline, extend("const" = FORMAT_VERSION))]
pub(super) struct FormatVersion;

impl TryFrom<u64> for FormatVersion {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        let fix = match version {
            FORMAT_VERSION => return Ok(Self),
            0 => "versions count from 1",
            _ => "a newer script needs a newer a2a-tck",
        };
        Err(format!(
            "formatVersion is {version}, and this a2a-tck reads version {FORMAT_VERSION}; {fix}"
        ))
    }
}

/// Any script, of which only the version is read.
#[derive(Deserialize)]
pub(super) struct Versioned {
    #[serde(default, rename = "formatVersion")]
    _version: FormatVersion,
}

/// A length of time, such as `250ms` or `2s`.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Delay(pub Duration);

impl Delay {
    pub(super) const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
}

impl TryFrom<String> for Delay {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let time = humantime::parse_duration(&text).ok();
        time.filter(|time| *time <= Self::LONGEST)
            .map(Self)
            .ok_or_else(|| {
                format!("`{text}` is not a time of up to 24h; write it like 250ms or 2s")
            })
    }
}

/// The path of a URL, such as `/cards/agent.json`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct UrlPath(pub String);

impl TryFrom<String> for UrlPath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, &'static str> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
        let is_segment = |it: &str| !matches!(it, "" | "." | "..") && it.chars().all(is_plain);
        match path.strip_prefix('/') {
            Some(rest) if rest.split('/').all(is_segment) => Ok(Self(path)),
            _ => Err("a path starts with `/` and holds letters, digits and `-_.~` between slashes"),
        }
    }
}

pub(super) fn error_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "enum": ErrorKind::ALL })
}

pub(super) fn operations_schema(_: &mut SchemaGenerator) -> Schema {
    let one = json_schema!({ "enum": Operation::ALL });
    json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
}
