//! What a call has to get past before it is served, in order: identity, version, extensions,
//! capabilities, the shape of its params, and its tenant.

use a2a_tck_schemas::{ErrorKind, Operation, Version, header};

use crate::{
    call::{Call, Request},
    failure::Failure,
    setup::Setup,
    store::Owner,
    v0_3,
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
    version(setup, call)?;
    extensions(setup, call)?;
    capability(setup, operation, call.version)?;
    let request = call.request()?;
    let tenant = tenant(setup, request.tenant())?;
    Ok((Owner { caller, tenant }, request))
}

/// An agent that serves only 0.3 ignores the header, which that version does not have.
fn version(setup: &Setup, call: &Call) -> Result<(), Failure> {
    if call.parameters.version() == Some(call.version) || setup.versions == [Version::V0_3] {
        return Ok(());
    }
    let problem = match &*call.parameters.version_text() {
        "" => "a request with no A2A-Version means version 0.3".to_owned(),
        asked => format!("version {asked} is not supported"),
    };
    let message = format_args!("{problem}; send `A2A-Version: {}`", call.version);
    Err(Failure::new(ErrorKind::VersionNotSupported, message))
}

/// The header in which this call's version lists extensions.
pub(super) fn extensions_header(call: &Call) -> &'static str {
    match call.version {
        Version::V0_3 => v0_3::EXTENSIONS_HEADER,
        Version::V1_0 => header::EXTENSIONS,
    }
}

/// The header of 1.0 also counts on 0.3, for a client that speaks both.
fn asks_for(call: &Call, uri: &str) -> bool {
    let lists = |name| call.parameters.list(name, ',').any(|asked| asked == uri);
    lists(extensions_header(call)) || (call.version == Version::V0_3 && lists(header::EXTENSIONS))
}

/// The agent's extensions that the client asked for. It ignores the others (4.6.3).
pub(super) fn active_extensions<'a>(setup: &'a Setup, call: &Call) -> Vec<&'a str> {
    let declared = setup
        .capabilities
        .extensions
        .iter()
        .map(|extension| extension.uri.as_str());
    declared.filter(|uri| asks_for(call, uri)).collect()
}

fn extensions(setup: &Setup, call: &Call) -> Result<(), Failure> {
    let prefix = if call.version == Version::V0_3 {
        "X-"
    } else {
        ""
    };
    let mut declared = setup.capabilities.extensions.iter();
    match declared.find(|it| it.required && !asks_for(call, &it.uri)) {
        Some(missing) => Err(Failure::new(
            ErrorKind::ExtensionSupportRequired,
            format_args!(
                "this agent requires `{prefix}A2A-Extensions: {}`",
                missing.uri
            ),
        )),
        None => Ok(()),
    }
}

fn capability(setup: &Setup, operation: Operation, version: Version) -> Result<(), Failure> {
    let offers = &setup.capabilities;
    if operation.configures_push() {
        push_capability(setup)
    } else if operation.streams() && !offers.streaming() {
        Err(lacks(ErrorKind::UnsupportedOperation, "streaming"))
    } else if operation == Operation::GetExtendedAgentCard && !offers.extended_agent_card() {
        Err(match version {
            Version::V0_3 => lacks(
                ErrorKind::ExtendedAgentCardNotConfigured,
                "supportsAuthenticatedExtendedCard",
            ),
            Version::V1_0 => lacks(ErrorKind::UnsupportedOperation, "extendedAgentCard"),
        })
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
