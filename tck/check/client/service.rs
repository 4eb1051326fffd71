//! The service parameters (3.2.6), and the capabilities that a call needs.

use a2a_tck_schemas::{Operation, PROTOCOL_VERSION, Version};

use super::{Applied, Call, Skip};
use crate::check::Sink;

pub(super) fn check_version(call: &Call, sink: &mut Sink) -> Applied {
    if call.version == Version::V0_3 {
        return Err(Skip::NotApplicable("A2A 0.3 has no version header"));
    }
    let current = call.called().filter(|it| !it.version.starts_with("0."));
    let mut offered: Vec<_> = current.map(|it| it.version.clone()).collect();
    if offered.is_empty() {
        offered.push(PROTOCOL_VERSION.to_owned());
    }
    let expected = format!("A2A-Version: {}", offered[0]);
    let Some(named) = call.named_version() else {
        sink.add("client.version", expected, "no version, which means 0.3");
        return Ok(());
    };
    if !offered.contains(&named) {
        let is_patch = named.rsplit_once('.').is_some_and(|(version, patch)| {
            offered.iter().any(|it| it == version) && patch.parse::<u32>().is_ok()
        });
        let rule = if is_patch {
            "client.version-patch"
        } else {
            "client.version"
        };
        sink.add(rule, expected, format!("{named:?}"));
    }
    Ok(())
}

pub(super) fn check_extensions(call: &Call, sink: &mut Sink) -> Applied {
    let name = match call.version {
        Version::V0_3 => "X-A2A-Extensions",
        Version::V1_0 => "A2A-Extensions",
    };
    let headers: Vec<_> = call.headers(name).collect();
    let declared: Vec<_> = headers
        .iter()
        .flat_map(|it| it.split(','))
        .map(str::trim)
        .collect();
    if declared.is_empty() && call.card.extensions(true).next().is_none() {
        return Err(Skip::NotApplicable("the card requires no extension"));
    }
    if headers.len() > 1 {
        sink.add(
            "client.extensions-header",
            "one header",
            format!("{} headers", headers.len()),
        );
    }
    if let Some(missing) = call.card.extensions(true).find(|it| !declared.contains(it)) {
        let actual = if declared.is_empty() {
            "no such header".to_owned()
        } else {
            declared.join(",")
        };
        sink.add(
            "client.extensions",
            format!("{name} with {missing}"),
            actual,
        );
    }
    Ok(())
}

pub(super) fn check_capability(call: &Call, sink: &mut Sink) -> Applied {
    let (operation, params) = call.message()?;
    let has_webhook = params["configuration"]["taskPushNotificationConfig"].is_object();
    let needs = [
        ("streaming", operation.streams()),
        (
            "pushNotifications",
            operation.configures_push() || has_webhook,
        ),
        (
            "extendedAgentCard",
            operation == Operation::GetExtendedAgentCard,
        ),
    ];
    for (capability, is_needed) in needs {
        if is_needed && !call.card.offers(capability) {
            let expected = format!("no use of `{capability}`, which the card does not offer");
            sink.add("client.capability", expected, "a call that needs it");
        }
    }
    Ok(())
}
