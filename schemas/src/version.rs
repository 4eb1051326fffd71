//! The protocol versions that the kit and the fixture speak.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// A version of the protocol, as major and minor.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
pub enum Version {
    /// Release 0.3.0, on JSON-RPC.
    #[serde(rename = "0.3")]
    #[strum(serialize = "0.3")]
    V0_3,
    /// Release 1.0.1.
    #[default]
    #[serde(rename = "1.0")]
    #[strum(serialize = "1.0")]
    V1_0,
}

impl Version {
    /// Every version, the oldest first.
    pub const ALL: &[Self] = Self::VARIANTS;
}
