//! Whether a scenario's requirements hold, and what to say if they do not.

use super::Planner;
use crate::{
    Binding, Caller, Scenario, Version,
    protocol::{host, json::items},
    suite::{Abort, Condition},
};

impl Planner<'_> {
    /// Why a scenario is skipped on an interface, if it is. The card's word comes before the run's.
    pub(super) fn skip(
        &self,
        scenario: &Scenario,
        version: Version,
        interface: Option<usize>,
    ) -> Option<Abort> {
        let wanted = scenario
            .requires
            .iter()
            .map(|it| (*it, true))
            .chain(scenario.unless.iter().map(|it| (*it, false)));
        let stated = &self.agent.card_for(version).card.0["capabilities"];
        let mut named = wanted.clone().filter_map(|(it, _)| capability(it));
        if let Some(name) =
            named.find(|name| !(stated[name].is_boolean() || stated[name].is_null()))
        {
            return Some(Abort::not_exercised(format!(
                "the card's `{name}` is no boolean"
            )));
        }
        let unmet = wanted
            .filter(|(condition, wanted)| self.holds(*condition, version, interface) != *wanted);
        let (condition, wanted) =
            unmet.min_by_key(|(condition, _)| self.is_about_the_run(*condition))?;
        let (if_missing, if_present) = words(condition);
        let reason = if wanted { if_missing } else { if_present };
        Some(if self.is_about_the_run(condition) {
            Abort::not_exercised(reason)
        } else {
            Abort::not_applicable(reason)
        })
    }

    fn holds(&self, condition: Condition, version: Version, index: Option<usize>) -> bool {
        let published = self.agent.card_for(version);
        let (card, settings) = (&published.card, self.settings);
        let interface = index.map(|index| &self.agent.interfaces[index]);
        match condition {
            Condition::Streaming | Condition::Push | Condition::ExtendedCard => {
                capability(condition).is_some_and(|name| card.offers(name))
            }
            Condition::Security => card.requires_credentials(),
            Condition::SecuritySchemes => card.schemes().next().is_some(),
            Condition::RequiredExtension => card.extensions(true).next().is_some(),
            Condition::OptionalExtension => card.extensions(false).next().is_some(),
            Condition::Signature => !items(&card.0["signatures"]).is_empty(),
            Condition::Tenant => interface.is_some_and(|it| it.tenant.is_some()),
            Condition::LegacyInterface => interface.is_some_and(|it| it.serves_legacy),
            Condition::Json => interface.is_none_or(|it| it.binding != Binding::Grpc),
            Condition::OtherBinding => {
                index.is_some_and(|index| self.agent.other_interface(index).is_some())
            }
            Condition::OtherVersion => {
                index.is_some_and(|index| self.agent.other_version(index).is_some())
            }
            Condition::ServedCard => published.exchange.response.is_some(),
            Condition::Credentials => settings.has_credentials(Caller::Main),
            Condition::ClientCertificate => settings.identity_pem.is_some(),
            Condition::Outsider => settings.has_credentials(Caller::Outsider),
            Condition::Forbidden => settings.has_credentials(Caller::Forbidden),
            Condition::CardKeys => self.agent.card_keys.is_some(),
            Condition::PrivateReceiver => {
                settings.webhook_url.as_ref().is_none_or(host::is_private)
            }
        }
    }

    fn is_about_the_run(&self, condition: Condition) -> bool {
        match condition {
            Condition::OtherBinding => !self.settings.bindings.is_empty(),
            Condition::OtherVersion => !self.settings.protocols.is_empty(),
            Condition::ServedCard
            | Condition::Credentials
            | Condition::ClientCertificate
            | Condition::Outsider
            | Condition::Forbidden
            | Condition::CardKeys
            | Condition::PrivateReceiver => true,
            _ => false,
        }
    }
}

fn capability(condition: Condition) -> Option<&'static str> {
    match condition {
        Condition::Streaming => Some("streaming"),
        Condition::Push => Some("pushNotifications"),
        Condition::ExtendedCard => Some("extendedAgentCard"),
        _ => None,
    }
}

/// What to say when the condition does not hold, and when it does.
fn words(condition: Condition) -> (&'static str, &'static str) {
    match condition {
        Condition::Streaming => (
            "the card does not offer streaming",
            "the card offers streaming",
        ),
        Condition::Push => (
            "the card does not offer push notifications",
            "the card offers push notifications",
        ),
        Condition::ExtendedCard => (
            "the card offers no extended card",
            "the card offers an extended card",
        ),
        Condition::Security => (
            "the card requires no credentials",
            "the card requires credentials",
        ),
        Condition::SecuritySchemes => (
            "the card declares no security scheme",
            "the card declares security schemes",
        ),
        Condition::RequiredExtension => (
            "the card requires no extension",
            "the card requires an extension",
        ),
        Condition::OptionalExtension => (
            "the card offers no optional extension",
            "the card offers an optional extension",
        ),
        Condition::Signature => ("the card is not signed", "the card is signed"),
        Condition::Tenant => (
            "the interface declares no tenant",
            "the interface declares a tenant",
        ),
        Condition::LegacyInterface => (
            "the address serves no A2A 0.3",
            "the address also serves A2A 0.3",
        ),
        Condition::Json => ("protobuf cannot express this", "the binding carries JSON"),
        Condition::OtherBinding => (
            "no other binding is under test",
            "another binding is under test",
        ),
        Condition::OtherVersion => (
            "no other protocol version is under test",
            "another protocol version is under test",
        ),
        Condition::ServedCard => ("the card came from a file", "the card came over HTTP"),
        Condition::Credentials => (
            "no credentials were given (--bearer, --api-key, --header)",
            "credentials were given",
        ),
        Condition::ClientCertificate => (
            "no client certificate was given",
            "the client certificate identifies every request",
        ),
        Condition::Outsider => (
            "no second caller was given (--outsider-bearer, --outsider-api-key)",
            "a second caller was given",
        ),
        Condition::Forbidden => (
            "no caller without permissions was given (--forbidden-bearer, --forbidden-api-key)",
            "a caller without permissions was given",
        ),
        Condition::CardKeys => ("no key was given (--card-key)", "a key was given"),
        Condition::PrivateReceiver => (
            "the webhook URL is a public one",
            "the webhook URL is a private one",
        ),
    }
}
