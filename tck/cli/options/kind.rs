//! What an option's value is, going by the name that the help gives it.

use clap::{Arg, ArgAction};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It has no value.
    Switch,
    /// A whole number.
    Count,
    /// Text for which a bare number also does, such as a time.
    Amount,
    /// A file or a folder that is read.
    Path,
    PathOrUrl,
    /// `KIND=PATH`
    Report,
    Url,
    Secret,
    /// `Name: value`, of which the value is a secret.
    Header,
    /// A command line, which may hold secrets anywhere.
    Command,
    Text,
}

impl Kind {
    pub(crate) fn of(arg: &Arg) -> Self {
        if matches!(arg.get_action(), ArgAction::SetTrue) {
            return Self::Switch;
        }
        let name = arg.get_value_names().and_then(<[_]>::first);
        match name.map_or("", |name| name.as_str()) {
            "N" => Self::Count,
            "TIME" | "RATE" | "VERSION" => Self::Amount,
            "FILE" | "PATH" => Self::Path,
            "FILE|URL" => Self::PathOrUrl,
            "KIND=PATH" => Self::Report,
            "URL" | "BINDING=URL" => Self::Url,
            "TOKEN" | "KEY" | "SECRET" => Self::Secret,
            "NAME: VALUE" => Self::Header,
            "COMMAND" => Self::Command,
            _ => Self::Text,
        }
    }

    /// Whether such a value may hold a secret, and so is never shown.
    pub(crate) fn may_be_secret(self, value: &str) -> bool {
        match self {
            Self::Secret | Self::Header | Self::Command => true,
            Self::Url | Self::PathOrUrl => {
                value.contains('?') || value.split('/').take(3).any(|part| part.contains('@'))
            }
            _ => false,
        }
    }
}
