//! A binding in one protocol version, which is what results are counted and compared by.

use std::{cmp::Ordering, fmt};

use schemars::JsonSchema;
use serde::{
    Deserialize, Serialize,
    de::{IntoDeserializer, value::Error},
};

use crate::{Binding, Version};

/// A binding, followed by its protocol version unless that is 1.0: `rest`, `jsonrpc 0.3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct VersionedBinding {
    pub binding: Binding,
    pub version: Version,
}

impl VersionedBinding {
    /// All that the kit can test.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let on = |version| move |binding| Self { binding, version };
        let current = [
            Binding::Card,
            Binding::JsonRpc,
            Binding::Rest,
            Binding::Grpc,
        ]
        .map(on(Version::V1_0));
        current
            .into_iter()
            .chain([Binding::Card, Binding::JsonRpc].map(on(Version::V0_3)))
    }
}

impl fmt::Display for VersionedBinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version {
            Version::V1_0 => self.binding.fmt(f),
            version => f.pad(&format!("{} {version}", self.binding)),
        }
    }
}

impl From<VersionedBinding> for String {
    fn from(binding: VersionedBinding) -> Self {
        binding.to_string()
    }
}

impl TryFrom<String> for VersionedBinding {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let (binding, version) = text.split_once(' ').unwrap_or((&text, "1.0"));
        Ok(Self {
            binding: Binding::deserialize(binding.into_deserializer())?,
            version: Version::deserialize(version.into_deserializer())?,
        })
    }
}

/// The newest version comes first.
impl Ord for VersionedBinding {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.version, self.binding).cmp(&(self.version, other.binding))
    }
}

impl PartialOrd for VersionedBinding {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
