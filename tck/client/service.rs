//! The service parameters (3.2.6), and the capabilities that a call needs.

use a2a_tck_schemas::{Operation, PROTOCOL_VERSION, header};

use super::{Applied, Call, History};
use crate::{check::Sink, suite::Abort};

pub(super) fn judge_version(call: &Call, _: &History, sink: &mut Sink) -> Applied {
    let current = call.interfaces().filter(|it| it.is_current());
    let mut offered: Vec<_> = current.map(|it| it.version).collect();
    if offered.is_empty() {
        offered.push(PROTOCOL_VERSION.to_owned());
    }
    let expected = format!("A2A-Version: {}", offered[0]);
    let Some(named) = call.version() else {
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

pub(super) fn judge_extensions(call: &Call, _: &History, sink: &mut Sink) -> Applied {
    let headers: Vec<_> = call.headers(header::EXTENSIONS).collect();
    let declared: Vec<_> = headers
        .iter()
        .flat_map(|it| it.split(','))
        .map(str::trim)
        .collect();
    if declared.is_empty() && call.card.extensions(true).next().is_none() {
        return Err(Abort::not_applicable("the card requires no extension"));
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
            format!("A2A-Extensions with {missing}"),
            actual,
        );
    }
    Ok(())
}

pub(super) fn judge_capability(call: &Call, _: &History, sink: &mut Sink) -> Applied {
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
