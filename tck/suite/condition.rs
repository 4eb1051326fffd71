//! What a scenario can require of the card, the interface or the run.

use schemars::JsonSchema;
use serde::Deserialize;

/// A fact that is known before a scenario starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Condition {
    /// The card offers streaming.
    Streaming,
    /// The card offers push notifications.
    Push,
    /// The card offers an extended card.
    ExtendedCard,
    /// The card requires credentials.
    Security,
    /// The card declares a security scheme.
    SecuritySchemes,
    /// The card requires an extension.
    RequiredExtension,
    /// The card offers an extension that is not required.
    OptionalExtension,
    /// The card is signed.
    Signature,
    /// The interface declares a tenant.
    Tenant,
    /// The card has a 0.3 interface at the same address.
    LegacyInterface,
    /// The binding carries JSON.
    Json,
    /// Another binding is under test.
    OtherBinding,
    /// The other protocol version is under test.
    OtherVersion,
    /// The card was fetched over HTTP.
    ServedCard,
    /// The run has credentials.
    Credentials,
    /// The run has a client certificate.
    ClientCertificate,
    /// The run has a second caller.
    Outsider,
    /// The run has a caller who lacks the permission to send messages.
    Forbidden,
    /// The run has keys for the card's signatures.
    CardKeys,
    /// The kit's webhook receiver has a loopback or private address.
    PrivateReceiver,
}
