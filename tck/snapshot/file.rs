//! One snapshot file: a few lines that say how it was recorded, an empty line, and the exchanges.

use std::{fmt, path::Path};

use super::digest;
use crate::{
    Binding, Version,
    files::{self, FileError},
    report::printable,
    runner::{Session, discover::Interface, plan::Case},
};

/// Any change to how exchanges are written needs a new version, or it would read as a change in
/// the agent.
const FORMAT_VERSION: u32 = 1;
const SHAPE_FORMAT_VERSION: u32 = 2;
pub(super) const SHAPE_OPTION: &str = "--shape";
const FIRST_LINE: &str = "# a2a-tck snapshot";
pub(super) const EXTENSION: &str = "snapshot";

#[derive(Debug)]
pub(super) struct Snapshot {
    pub heading: Heading,
    pub body: String,
}

#[derive(Debug, PartialEq)]
pub(super) struct Heading {
    format_version: u32,
    pub scenario: String,
    pub scenario_version: String,
    pub binding: Binding,
    pub version: Version,
    /// Which of the card's interfaces on this binding and version, from 1.
    interface: usize,
    options: Vec<String>,
}

impl Heading {
    pub(super) fn of(case: &Case, session: &Session, options: Vec<String>) -> Self {
        let earlier = &session.agent.interfaces[..case.interface.unwrap_or_default()];
        let is_same =
            |other: &&Interface| (other.binding, other.version) == (case.binding, case.version);
        Self {
            format_version: format_version_for(&options),
            scenario: case.scenario.id.clone(),
            scenario_version: digest::of(&case.scenario, session),
            binding: case.binding,
            version: case.version,
            interface: 1 + earlier.iter().filter(is_same).count(),
            options: options.iter().map(|it| printable(it).into()).collect(),
        }
    }

    /// Where the file belongs in its folder.
    pub(super) fn path(&self) -> String {
        let number = match self.interface {
            1 => String::new(),
            later => format!("-{later}"),
        };
        let version = match self.version {
            Version::V1_0 => String::new(),
            other => format!("-{other}"),
        };
        format!(
            "{}.{}{version}{number}.{EXTENSION}",
            self.scenario, self.binding
        )
        .to_lowercase()
    }

    pub(super) fn has_old_format(&self) -> bool {
        self.format_version < format_version_for(&self.options)
    }

    /// Why a file with this heading cannot be compared with one that is recorded now.
    pub(super) fn mismatch(&self, now: &Self) -> Option<String> {
        if self.options != now.options {
            return Some(match self.options.join(" ").as_str() {
                "" => "it was recorded with neither --shape nor --redact".to_owned(),
                options => format!("it was recorded with {options}"),
            });
        }
        (self != now)
            .then(|| "its scenario, the messages for it or the file format changed".to_owned())
    }
}

fn format_version_for(options: &[String]) -> u32 {
    if options.iter().any(|option| option == SHAPE_OPTION) {
        SHAPE_FORMAT_VERSION
    } else {
        FORMAT_VERSION
    }
}

impl Snapshot {
    pub(super) fn read(path: &Path) -> Result<Self, FileError> {
        let text = files::read_text(path)?;
        // No line that the kit writes ends in a space, so an editor may trim or add them.
        let mut lines = text.trim_end().lines().map(str::trim_end);
        let head: Vec<_> = lines.by_ref().take_while(|it| !it.is_empty()).collect();
        let values = |key: &'static str| {
            let pairs = head.iter().filter_map(|line| line.split_once(": "));
            pairs.filter_map(move |(name, value)| (name == key).then_some(value))
        };
        let value = |key| values(key).next();
        let format_version = value("formatVersion").and_then(|it| it.parse().ok());
        files::check_version(path, format_version, SHAPE_FORMAT_VERSION)?;
        let heading = || {
            Some(Heading {
                format_version: format_version?,
                scenario: value("scenario")?.to_owned(),
                scenario_version: value("scenarioVersion")?.to_owned(),
                binding: value("binding")?.parse().ok()?,
                version: value("protocolVersion").unwrap_or("1.0").parse().ok()?,
                interface: value("interface").unwrap_or("1").parse().ok()?,
                options: values("option").map(str::to_owned).collect(),
            })
        };
        let complaint = "it does not start as a snapshot does\n  \
            fix: restore it, or delete it and record it again with --update";
        Ok(Self {
            heading: heading().ok_or_else(|| FileError::new(path, complaint))?,
            body: lines.flat_map(|line| [line, "\n"]).collect(),
        })
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let heading = &self.heading;
        writeln!(f, "{FIRST_LINE}")?;
        writeln!(f, "formatVersion: {}", heading.format_version)?;
        writeln!(f, "scenario: {}", heading.scenario)?;
        writeln!(f, "scenarioVersion: {}", heading.scenario_version)?;
        writeln!(f, "binding: {}", heading.binding)?;
        if heading.version != Version::V1_0 {
            writeln!(f, "protocolVersion: {}", heading.version)?;
        }
        if heading.interface > 1 {
            writeln!(f, "interface: {}", heading.interface)?;
        }
        for option in &heading.options {
            writeln!(f, "option: {option}")?;
        }
        write!(f, "\n{}", self.body)
    }
}
