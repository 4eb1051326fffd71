//! What the other calls of a run say about one of them, gathered in one pass.

use std::collections::HashMap;

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::{Call, credentials};
use crate::{Binding, protocol::task::field};

#[derive(Default)]
pub(super) struct History<'c> {
    /// The context of each task that the fixture showed.
    pub contexts: HashMap<&'c str, &'c str>,
    /// The parts that first went under each message id.
    pub parts: HashMap<&'c str, &'c Value>,
    /// The first call to each interface, by its URL in the card.
    pub first_use: HashMap<&'c str, u64>,
    /// The last call of each kind that carried credentials.
    pub last_signed_in: HashMap<(Binding, Option<Operation>), u64>,
}

impl<'c> History<'c> {
    pub(super) fn of(calls: &'c [Call]) -> Self {
        let mut history = Self::default();
        for call in calls {
            let outcome = &call.outcome;
            history.contexts.extend(
                outcome
                    .task_id
                    .as_deref()
                    .zip(outcome.context_id.as_deref()),
            );
            let message = call.params.as_ref().map(|it| &it["message"]);
            if let Some((message, id)) = message.and_then(|it| Some((it, field(it, "messageId")?)))
            {
                history.parts.entry(id).or_insert(&message["parts"]);
            }
            for entry in call.interfaces() {
                history
                    .first_use
                    .entry(entry.address)
                    .or_insert(call.sequence);
            }
            if credentials::are_present(call) {
                history
                    .last_signed_in
                    .insert((call.binding(), call.operation()), call.sequence);
            }
        }
        history
    }
}
