//! The version of a scenario: a digest of everything on the kit's side that decides what is sent.
//! Titles, comments and expectations are not part of it.

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::{
    Scenario,
    runner::{HARMLESS, Session},
    suite::{Action, Call, DEFAULT_BEHAVIOUR, Sending, Step},
};

pub(super) fn of(scenario: &Scenario, session: &Session) -> String {
    let conditions = format!("{:?} {:?}", scenario.requires, scenario.unless);
    let outline = json!([
        scenario.bindings,
        conditions,
        outlines(&scenario.steps, session)
    ])
    .to_string();
    let digest = digest(&SHA256, outline.as_bytes());
    let start = digest.as_ref().iter().take(4);
    start.map(|byte| format!("{byte:02x}")).collect()
}

fn outlines(steps: &[Step], session: &Session) -> Vec<Value> {
    let outline = |step: &Step| {
        Some(match &step.action {
            Action::Given(it) => json!({ "given": call(it, session) }),
            Action::Call(it) => json!({ "call": call(it, session) }),
            Action::Open(it) => json!({ "open": call(it, session) }),
            Action::Raw(it) => {
                let sending = sending(&it.sending);
                json!({ "raw": [it.method.as_str(), it.path, it.body, it.padding, sending] })
            }
            Action::Together(steps) => json!({ "together": outlines(steps, session) }),
            Action::Await(name, until) => json!({ "await": [name, format!("{until:?}")] }),
            Action::Close(name) => json!({ "close": name }),
            Action::Assume(..) => "assume".into(),
            Action::Card => "card".into(),
            Action::Webhook | Action::Check => return None,
        })
    };
    steps.iter().filter_map(outline).collect()
}

fn call(call: &Call, session: &Session) -> Value {
    // A behaviour with no message of its own falls back on the default's.
    let messages = call.behaviour.as_deref().map(|name| {
        [name, DEFAULT_BEHAVIOUR].map(|name| {
            let it = session.suite.behaviour(name);
            let mapping = it.mapping(session.settings());
            json!([it.text, it.id, it.slow_id, mapping, HARMLESS])
        })
    });
    json!([
        call.operation.name(),
        messages,
        call.params,
        call.omit,
        call.all_pages,
        call.elsewhere,
        sending(&call.sending)
    ])
}

fn sending(sending: &Sending) -> Value {
    json!([sending.headers, sending.query, sending.caller])
}
