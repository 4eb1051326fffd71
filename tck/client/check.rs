//! The checks of a client. Each is a pure function of one call and of the run's history.

use super::{Applied, Call, History, body, credentials, interface, message, params, service};
use crate::{Binding, Scenario, check::Sink};

/// What a scenario is to an agent.
pub(super) struct Check {
    id: &'static str,
    title: &'static str,
    pub rules: &'static [&'static str],
    pub judge: fn(&Call, &History, &mut Sink) -> Applied,
}

pub(super) const CHECKS: [Check; 9] = [
    Check {
        id: "client/interface",
        title: "Calls go to an interface of the card",
        rules: &["client.interface", "client.interface-order"],
        judge: interface::judge_choice,
    },
    Check {
        id: "client/binding",
        title: "Calls have the form that their binding gives them",
        rules: &[
            "client.operation",
            "client.jsonrpc-envelope",
            "client.jsonrpc-single",
            "client.rest-body",
            "client.grpc-message",
            "client.media-type",
            "client.media-type-rest",
        ],
        judge: body::judge,
    },
    Check {
        id: "client/version",
        title: "Calls name their protocol version",
        rules: &["client.version", "client.version-patch"],
        judge: service::judge_version,
    },
    Check {
        id: "client/schema",
        title: "Requests are valid messages of the model",
        rules: &[
            "client.schema",
            "client.json-names",
            "client.unknown-field",
            "client.range",
        ],
        judge: params::judge,
    },
    Check {
        id: "client/messages",
        title: "Messages have the right role and ids",
        rules: &[
            "client.role",
            "client.message-id",
            "client.task-id",
            "client.task-context",
        ],
        judge: message::judge,
    },
    Check {
        id: "client/tenant",
        title: "Requests name the tenant of their interface",
        rules: &["client.tenant"],
        judge: interface::judge_tenant,
    },
    Check {
        id: "client/extensions",
        title: "Calls declare the required extensions",
        rules: &["client.extensions", "client.extensions-header"],
        judge: service::judge_extensions,
    },
    Check {
        id: "client/credentials",
        title: "Calls carry the credentials that the card asks for",
        rules: &["client.credentials"],
        judge: credentials::judge,
    },
    Check {
        id: "client/capabilities",
        title: "Calls use only what the card offers",
        rules: &["client.capability"],
        judge: service::judge_capability,
    },
];

impl Check {
    pub(super) fn scenario(&self) -> Scenario {
        Scenario {
            id: self.id.to_owned(),
            title: self.title.to_owned(),
            bindings: vec![Binding::JsonRpc, Binding::Rest, Binding::Grpc],
            versions: a2a_tck_schemas::Version::ALL.into(),
            profile: None,
            rules: self.rules.iter().map(|&it| it.to_owned()).collect(),
            requires: Vec::new(),
            unless: Vec::new(),
            needs_unknown_id: false,
            steps: Vec::new(),
        }
    }
}
