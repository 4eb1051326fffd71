//! Everything about an agent that its script and quirks decide. A reload replaces it whole.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::{HeaderValue, Response, header::VARY};

use a2a_tck_schemas::{
    Binding, CARD_PATH, Version,
    model::{AgentCapabilities, AgentCard, AgentInterface},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Error,
    call::ServiceParameters,
    card::{Form, Published},
    limits,
    oauth::AuthorizationServer,
    paths,
    script::{BUILT_IN, NO_OAUTH, Policy, Rule, Script, card},
    security::Security,
    signature::Signer,
    v0_3,
};

/// Where an agent can be reached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Urls {
    /// The base URL, which is what a client or `a2a-tck --target` takes. If it has a path, it ends
    /// with a slash, so that a relative URL is resolved below it.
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
    /// Absent if the fixture serves no gRPC.
    pub grpc: Option<String>,
}

impl Mount {
    /// What follows the agent's own path. The slash between them may be doubled, since programs
    /// append a path to a base URL that ends with one.
    pub(crate) fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = path.strip_prefix(&self.path)?;
        Some(if rest.starts_with("//") {
            &rest[1..]
        } else {
            rest
        })
    }
}

pub(crate) struct Setup {
    pub mount: Mount,
    pub urls: Urls,
    /// The protocol versions that the agent serves, the oldest first.
    pub versions: Vec<Version>,
    /// The public card as 1.0 has it, without signatures.
    pub card: AgentCard,
    /// The card for a client of 0.3 and for any other. Each is written when it is first asked for.
    published: [OnceLock<Published>; 2],
    pub signer: Option<Signer>,
    pub extended_card: AgentCard,
    pub capabilities: AgentCapabilities,
    pub tenants: Vec<String>,
    pub security: Security,
    pub authorization_server: Option<Arc<AuthorizationServer>>,
    pub policy: Policy,
    own_rules: Vec<Arc<Rule>>,
    has_built_in_rules: bool,
    /// Contexts are tracked only if a rule asks about them.
    pub follows_contexts: bool,
    /// How often the script has been reloaded.
    pub revision: u64,
}

impl Setup {
    /// Each of the `layers` overrides the ones before it. `allowed` are the fixture's versions.
    /// `previous` is the setup that a reload replaces.
    pub(crate) fn new(
        layers: &[&Script],
        mount: &Mount,
        seed: u64,
        allowed: &[Version],
        previous: Option<&Self>,
    ) -> Result<Self, Error> {
        let policy = layers
            .iter()
            .fold(Policy::default(), |policy, it| policy.under(&it.policy));
        let bindings = &bindings(layers, mount)?[..];
        let tenants = topmost(layers, |it| it.tenants.as_ref())
            .map(|it| it.value.clone())
            .unwrap_or_default();
        let versions = versions(layers, allowed, v0_3::can_serve(bindings, &tenants))?;
        let bindings = if versions == [Version::V0_3] {
            &[Binding::JsonRpc]
        } else {
            bindings
        };
        let urls = Urls::new(mount, bindings, card_path(&policy));

        let mut card = card::public(layers, &mount.url);
        card.supported_interfaces = interfaces(&urls, bindings, &tenants, &versions);
        let mut extended_card = card::extended(&card, layers, &mount.url);
        let signer = policy.sign_card.then(|| Signer {
            seed,
            url: mount.url.clone(),
        });
        if let Some(signer) = &signer {
            extended_card.signatures =
                signer.sign(&json!(extended_card), Some(json!(extended_card)));
        }
        let with_rules = topmost(layers, |it| it.rules.is_some().then_some(it));
        let callers = topmost(layers, |it| it.callers.as_deref());
        let oauth = card::oauth(layers);
        let old_server = previous.and_then(|setup| setup.authorization_server.as_ref());
        let tokens = old_server.map_or_else(Arc::default, |server| server.tokens.clone());
        let own_rules = with_rules.map(Script::own_rules).unwrap_or_default();
        Ok(Self {
            mount: mount.clone(),
            versions,
            signer,
            urls,
            published: Default::default(),
            capabilities: card.capabilities.clone().unwrap_or_default(),
            security: Security::new(&card, callers, oauth, tokens.clone()),
            authorization_server: oauth.map(|config| {
                Arc::new(AuthorizationServer {
                    config: config.clone(),
                    tokens,
                    issuer: mount.url.clone(),
                    path: mount.path.clone(),
                })
            }),
            follows_contexts: own_rules.iter().any(|rule| rule.follows_context()),
            own_rules,
            has_built_in_rules: with_rules.is_none_or(|it| it.built_in),
            card,
            extended_card,
            tenants,
            policy,
            revision: previous.map_or(0, |setup| setup.revision + 1),
        })
    }

    /// The public card for this request, as HTTP serves it. `edited` takes the place of `card`.
    pub(crate) fn serve_card(
        &self,
        request: &ServiceParameters,
        edited: Option<Value>,
    ) -> Response<Bytes> {
        let asked = request.version().unwrap_or_default();
        let publish = |card| Published::new(&self.public_card(card, asked), self.revision);
        let mut response = match edited {
            Some(card) => publish(card).respond(request),
            None => self.published[usize::from(asked != Version::V0_3)]
                .get_or_init(|| publish(json!(self.card)))
                .respond(request),
        };
        if self.policy.card_by_version {
            response
                .headers_mut()
                .insert(VARY, HeaderValue::from_static("A2A-Version"));
        }
        response
    }

    /// This card of 1.0, as a client of the `asked` version gets it.
    pub(crate) fn public_card(&self, card: Value, asked: Version) -> Value {
        let form = match self.versions[..] {
            [only] => Form::Of(only),
            _ if self.policy.card_by_version => Form::Of(asked),
            _ => Form::Both,
        };
        form.write(card, self.signer.as_ref())
    }

    /// The rules, in the order in which they are tried.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        let built_in = self.has_built_in_rules.then(|| BUILT_IN.iter());
        self.own_rules.iter().chain(built_in.into_iter().flatten())
    }

    /// What the journal calls a rule: its name, or else its place in the script.
    pub(crate) fn rule_label(&self, rule: &Arc<Rule>) -> String {
        let is_it = |other| Arc::ptr_eq(other, rule);
        match (rule.name(), self.own_rules.iter().position(is_it)) {
            (Some(name), _) => name.to_owned(),
            (None, Some(index)) => format!("#{}", index + 1),
            (None, None) if BUILT_IN.iter().any(is_it) => "built-in".to_owned(),
            (None, None) => "of an earlier script".to_owned(),
        }
    }

    pub(crate) fn oauth(&self) -> Result<&AuthorizationServer, Error> {
        let missing = || Error::Setting(format!("{NO_OAUTH}: add `oauth` to its script"));
        self.authorization_server.as_deref().ok_or_else(missing)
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
        let has_path = mount.url.matches('/').count() > 2;
        Self {
            url: format!("{}{}", mount.url, if has_path { "/" } else { "" }),
            card: format!("{}{card_path}", mount.url),
            jsonrpc: served(Binding::JsonRpc, format!("{}{}", mount.url, paths::JSONRPC)),
            rest: served(Binding::Rest, format!("{}{}", mount.url, paths::REST)),
            grpc: mount
                .grpc
                .clone()
                .and_then(|url| served(Binding::Grpc, url)),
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

fn bindings(layers: &[&Script], mount: &Mount) -> Result<Vec<Binding>, Error> {
    let mut bindings = topmost(layers, |layer| layer.bindings.as_ref())
        .map_or(layers[0].default_bindings(), |listed| &listed.value)
        .to_vec();
    bindings.retain(|binding| *binding != Binding::Grpc || mount.grpc.is_some());
    if bindings.is_empty() {
        let problem = "gRPC is turned off, and an agent has no other binding";
        return Err(Error::Setting(problem.to_owned()));
    }
    Ok(bindings)
}

fn versions(
    layers: &[&Script],
    allowed: &[Version],
    can_serve_0_3: bool,
) -> Result<Vec<Version>, Error> {
    let possible = if can_serve_0_3 {
        Version::ALL
    } else {
        &[Version::V1_0]
    };
    // One quirk may ask for 0.3 alone while another rules it out.
    let wanted = topmost(layers, |layer| layer.versions.as_ref())
        .map(|listed| &listed.value[..])
        .filter(|listed| listed.iter().any(|version| possible.contains(version)))
        .unwrap_or(possible);
    let mut versions = possible.to_vec();
    versions.retain(|version| wanted.contains(version) && allowed.contains(version));
    if versions.is_empty() {
        let cause = if can_serve_0_3 {
            "its `versions` leave that out"
        } else {
            v0_3::NEEDS
        };
        return Err(Error::Setting(format!(
            "only A2A {} is to be served, and an agent cannot serve it: {cause}",
            allowed[0]
        )));
    }
    Ok(versions)
}

/// Those of 1.0 come first, since a client takes the first that it can use.
fn interfaces(
    urls: &Urls,
    bindings: &[Binding],
    tenants: &[String],
    versions: &[Version],
) -> Vec<AgentInterface> {
    let tenants = if tenants.is_empty() {
        &[String::new()]
    } else {
        tenants
    };
    let mut interfaces = Vec::new();
    for version in versions.iter().rev() {
        let bindings = if *version == Version::V0_3 {
            &[Binding::JsonRpc]
        } else {
            bindings
        };
        for tenant in tenants {
            interfaces.extend(bindings.iter().filter_map(|binding| {
                Some(AgentInterface {
                    url: urls.of(*binding)?.clone(),
                    protocol_binding: binding.card_name()?.to_owned(),
                    tenant: tenant.clone(),
                    protocol_version: version.to_string(),
                })
            }));
        }
    }
    interfaces
}
