//! What a call has to get past before it is served, in order: identity, version, extensions,
//! capabilities, the shape of its params, and its tenant.

use a2a_tck_schemas::{ErrorKind, Operation, PROTOCOL_VERSION, header};

use crate::{
    call::{Call, Request, ServiceParameters},
    failure::Failure,
    setup::Setup,
    store::Owner,
};

pub(super) fn admit(setup: &Setup, call: &Call) -> Result<(Owner, Request), Failure> {
    let parameters = &call.parameters;
    let caller = setup
        .security
        .admit(parameters, setup.policy.refuse_unknown_credentials)?;
    let operation = call.operation.clone()?;
    let wants_extended_card = operation == Operation::GetExtendedAgentCard;
    if wants_extended_card && setup.capabilities.extended_agent_card() && caller.is_none() {
        return Err(setup.security.challenge());
    }
    version(parameters)?;
    extensions(setup, parameters)?;
    capability(setup, operation)?;
    let request = call.request()?;
    let tenant = tenant(setup, request.tenant())?;
    Ok((Owner { caller, tenant }, request))
}

fn version(parameters: &ServiceParameters) -> Result<(), Failure> {
    let in_header = parameters
        .header(header::VERSION)
        .filter(|it| !it.is_empty());
    let in_query = in_header
        .is_none()
        .then(|| parameters.query(header::VERSION))
        .flatten();
    let asked = in_header.or(in_query.as_deref()).unwrap_or_default();
    let is_patch = |rest: &str| {
        rest.strip_prefix('.')
            .is_some_and(|it| it.parse::<u32>().is_ok())
    };
    let problem = match asked.strip_prefix(PROTOCOL_VERSION) {
        Some(rest) if rest.is_empty() || is_patch(rest) => return Ok(()),
        _ if asked.is_empty() => "a request with no A2A-Version means version 0.3".to_owned(),
        _ => format!("version {asked} is not supported"),
    };
    let message = format_args!("{problem}; send `A2A-Version: {PROTOCOL_VERSION}`");
    Err(Failure::new(ErrorKind::VersionNotSupported, message))
}

fn asks_for(parameters: &ServiceParameters, uri: &str) -> bool {
    parameters
        .list(header::EXTENSIONS, ',')
        .any(|asked| asked == uri)
}

/// The agent's extensions that the client asked for. It ignores the others (4.6.3).
pub(super) fn active_extensions<'a>(
    setup: &'a Setup,
    parameters: &ServiceParameters,
) -> Vec<&'a str> {
    let declared = setup
        .capabilities
        .extensions
        .iter()
        .map(|it| it.uri.as_str());
    declared.filter(|uri| asks_for(parameters, uri)).collect()
}

fn extensions(setup: &Setup, parameters: &ServiceParameters) -> Result<(), Failure> {
    let mut declared = setup.capabilities.extensions.iter();
    match declared.find(|it| it.required && !asks_for(parameters, &it.uri)) {
        Some(missing) => Err(Failure::new(
            ErrorKind::ExtensionSupportRequired,
            format_args!("this agent requires `A2A-Extensions: {}`", missing.uri),
        )),
        None => Ok(()),
    }
}

fn capability(setup: &Setup, operation: Operation) -> Result<(), Failure> {
    let offers = &setup.capabilities;
    if operation.configures_push() {
        push_capability(setup)
    } else if operation.streams() && !offers.streaming() {
        Err(lacks(ErrorKind::UnsupportedOperation, "streaming"))
    } else if operation == Operation::GetExtendedAgentCard && !offers.extended_agent_card() {
        Err(lacks(ErrorKind::UnsupportedOperation, "extendedAgentCard"))
    } else {
        Ok(())
    }
}

pub(super) fn push_capability(setup: &Setup) -> Result<(), Failure> {
    let offered = setup.capabilities.push_notifications().then_some(());
    offered.ok_or_else(|| lacks(ErrorKind::PushNotificationNotSupported, "pushNotifications"))
}

fn lacks(kind: ErrorKind, capability: &str) -> Failure {
    Failure::new(
        kind,
        format_args!("the card does not offer the capability `{capability}`"),
    )
}

/// An agent that declares no tenant has only one, whatever a request says.
fn tenant(setup: &Setup, asked: &str) -> Result<String, Failure> {
    if setup.tenants.is_empty() {
        return Ok(String::new());
    }
    let known = setup.tenants.iter().find(|it| *it == asked).cloned();
    known.ok_or_else(|| {
        let problem = format_args!(
            "send the interface's tenant: {}",
            setup.tenants.join(" or ")
        );
        Failure::invalid("tenant", problem)
    })
}
