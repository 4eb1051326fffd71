//! The client's choice among the interfaces of the card (8.3.2).

use std::collections::HashSet;

use a2a_tck_schemas::Version;
use serde_json::Value;

use super::{Applied, Call, Skip, call::STRAY};
use crate::{
    check::Sink,
    protocol::{json::quote_or_nothing, task::field},
};

/// The addresses of the card that have been called.
#[derive(Default)]
pub(super) struct TriedInterfaces(HashSet<String>);

impl TriedInterfaces {
    pub(super) fn check(&mut self, call: &Call, sink: &mut Sink) -> Applied {
        let offered = || call.interfaces.iter().filter(|it| it.has_version);
        if call.mixes_versions() {
            return Err(STRAY);
        }
        let Some(chosen) = call.called().next() else {
            let expected = match offered().next() {
                Some(interface) => format!("a call to {}", interface.address),
                None => format!(
                    "no call in A2A {} on {}, which the card does not offer",
                    call.version, call.binding
                ),
            };
            let actual = format!("{} {}", call.request.method, call.request.url);
            sink.add("client.interface", expected, actual);
            return Ok(());
        };
        // An attempt on another port cannot be seen from here.
        let passed_over = offered().take_while(|it| !it.is_called).find(|earlier| {
            (&earlier.version, earlier.tenant) == (&chosen.version, chosen.tenant)
                && earlier.is_on_this_port
                && !self.0.contains(earlier.address)
        });
        if let Some(earlier) = passed_over {
            sink.add(
                "client.interface-order",
                format!("a call to {} first", earlier.address),
                format!("one to {}", chosen.address),
            );
        }
        self.0.extend(call.called().map(|it| it.address.to_owned()));
        Ok(())
    }
}

pub(super) fn check_tenant(call: &Call, sink: &mut Sink) -> Applied {
    if call.version == Version::V0_3 {
        return Err(Skip::NotApplicable("A2A 0.3 has no tenants"));
    }
    let (_, params) = call.message()?;
    let first = call.called().next().ok_or(STRAY)?;
    if call.called().all(|it| it.tenant != field(params, "tenant")) {
        let expected = quote_or_nothing(first.tenant.map(Value::from).as_ref());
        let actual = quote_or_nothing(params.get("tenant"));
        sink.add_at("client.tenant", "$.tenant", expected, actual);
    }
    Ok(())
}
