//! Everything about an agent that its script and quirks decide. A reload replaces it whole.

use std::sync::Arc;

use a2a_tck_schemas::{
    Binding, CARD_PATH, PROTOCOL_VERSION,
    model::{AgentCapabilities, AgentCard, AgentInterface},
};
use serde::Serialize;
use serde_json::json;

use crate::{
    card::Published,
    limits, paths,
    script::{BUILT_IN, Policy, Rule, Script, card},
    security::{self, Security},
    signature,
};

/// Where an agent can be reached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Urls {
    /// The base URL, which is what a client or `a2a-tck --target` takes.
    pub url: String,
    /// The URL of the card.
    pub card: String,
    /// The JSON-RPC endpoint, if the agent serves that binding.
    pub jsonrpc: Option<String>,
    /// The base of the HTTP+JSON routes, if the agent serves that binding.
    pub rest: Option<String>,
    /// The gRPC address, if the agent serves that binding: `host:port`, or a URL under TLS.
    pub grpc: Option<String>,
}

/// The place that the server gives an agent.
#[derive(Debug, Clone, Default)]
pub(crate) struct Mount {
    /// Empty for the root, and otherwise with no closing slash.
    pub path: String,
    pub url: String,
    pub grpc: String,
}

pub(crate) struct Setup {
    pub mount: Mount,
    pub urls: Urls,
    pub card: AgentCard,
    pub published: Published,
    pub extended_card: AgentCard,
    pub capabilities: AgentCapabilities,
    pub tenants: Vec<String>,
    pub security: Security,
    pub policy: Policy,
    own_rules: Vec<Arc<Rule>>,
    has_built_in_rules: bool,
    /// How often the script has been reloaded.
    pub revision: u64,
}

impl Setup {
    /// Each of the `layers` overrides the ones before it.
    pub(crate) fn new(layers: &[&Script], mount: &Mount, seed: u64, revision: u64) -> Self {
        let policy = layers
            .iter()
            .fold(Policy::default(), |policy, it| policy.under(&it.policy));
        let bindings =
            topmost(layers, |it| it.bindings.as_ref()).map_or(Binding::PROTOCOLS, |it| &it.value);
        let tenants = topmost(layers, |it| it.tenants.as_ref())
            .map(|it| it.value.clone())
            .unwrap_or_default();
        let urls = Urls::new(mount, bindings, card_path(&policy));

        let mut card = card::public(layers);
        card.supported_interfaces = interfaces(&urls, bindings, &tenants);
        let mut extended_card = card::extended(&card, layers);
        if policy.sign_card {
            for card in [&mut card, &mut extended_card] {
                card.signatures = vec![signature::sign(&json!(card), seed, &mount.url)];
            }
        }
        let with_rules = topmost(layers, |it| it.rules.is_some().then_some(it));
        let callers = security::callers(topmost(layers, |it| it.callers.as_deref()));
        Self {
            mount: mount.clone(),
            urls,
            published: Published::new(&card, revision),
            capabilities: card.capabilities.clone().unwrap_or_default(),
            security: Security::new(&card, callers),
            own_rules: with_rules.map(Script::own_rules).unwrap_or_default(),
            has_built_in_rules: with_rules.is_none_or(|it| it.built_in),
            card,
            extended_card,
            tenants,
            policy,
            revision,
        }
    }

    /// The rules, in the order in which they are tried.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        let built_in = self.has_built_in_rules.then(|| BUILT_IN.iter());
        self.own_rules.iter().chain(built_in.into_iter().flatten())
    }

    pub(crate) fn card_path(&self) -> &str {
        card_path(&self.policy)
    }

    pub(crate) fn most_request_bytes(&self) -> usize {
        self.policy
            .max_request_bytes
            .unwrap_or(usize::MAX)
            .min(limits::REQUEST_BYTES)
    }
}

impl Urls {
    fn new(mount: &Mount, bindings: &[Binding], card_path: &str) -> Self {
        let served = |binding, url| bindings.contains(&binding).then_some(url);
        Self {
            url: mount.url.clone(),
            card: format!("{}{card_path}", mount.url),
            jsonrpc: served(Binding::JsonRpc, format!("{}{}", mount.url, paths::JSONRPC)),
            rest: served(Binding::Rest, format!("{}{}", mount.url, paths::REST)),
            grpc: served(Binding::Grpc, mount.grpc.clone()),
        }
    }

    pub(crate) fn of(&self, binding: Binding) -> Option<&String> {
        match binding {
            Binding::JsonRpc => self.jsonrpc.as_ref(),
            Binding::Rest => self.rest.as_ref(),
            Binding::Grpc => self.grpc.as_ref(),
            Binding::Card => Some(&self.card),
        }
    }
}

fn topmost<'a, T>(layers: &[&'a Script], field: impl Fn(&'a Script) -> Option<T>) -> Option<T> {
    layers.iter().rev().find_map(|layer| field(layer))
}

fn card_path(policy: &Policy) -> &str {
    policy.card_path.as_ref().map_or(CARD_PATH, |it| &it.0)
}

fn interfaces(urls: &Urls, bindings: &[Binding], tenants: &[String]) -> Vec<AgentInterface> {
    let tenants = if tenants.is_empty() {
        &[String::new()]
    } else {
        tenants
    };
    let pairs = tenants
        .iter()
        .flat_map(|tenant| bindings.iter().map(move |it| (tenant, *it)));
    let interfaces = pairs.filter_map(|(tenant, binding)| {
        Some(AgentInterface {
            url: urls.of(binding)?.clone(),
            protocol_binding: binding.card_name()?.to_owned(),
            tenant: tenant.clone(),
            protocol_version: PROTOCOL_VERSION.to_owned(),
        })
    });
    interfaces.collect()
}
