//! A task and the extended card read the same on every binding (5.1), and a task in both protocol
//! versions.

use std::{collections::BTreeSet, sync::Arc};

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{Violations, bounded::Latest};
use crate::{
    protocol::{
        card::Card,
        json::{self, items, quote_or_nothing},
        model::{Strip, without_defaults},
        task::{self, Phase},
    },
    traffic::Exchange,
};

/// A scenario's reads. Watched ones are left out: their callers may be shown different things.
#[derive(Default)]
pub(super) struct Equivalence(Latest<(usize, Arc<Exchange>), 256>);

impl Equivalence {
    pub(super) fn add(&mut self, index: usize, exchange: &Arc<Exchange>) {
        let is_compared =
            exchange.is(Operation::GetTask) || exchange.is(Operation::GetExtendedAgentCard);
        if is_compared && exchange.intent.is_some() {
            self.0.push((index, exchange.clone()));
        }
    }

    /// A read on another interface is checked only between two equal reads on the first, which
    /// show that the task held still.
    pub(super) fn finish(self, violations: &mut Violations) {
        let interface = |read: &Exchange| (read.binding, read.version);
        let Some(home) = self.0.front().map(|(_, read)| interface(read)) else {
            return;
        };
        for (index, other) in self.0.iter().filter(|(_, read)| interface(read) != home) {
            let reads_on = |wanted| {
                let reads = self.0.iter().map(|(_, read)| &**read);
                reads.filter(move |it| {
                    interface(it) == wanted
                        && it.subject == other.subject
                        && it.request.params == other.request.params
                })
            };
            let is_across_versions = other.version != home.1;
            let [Some(here), Some(there), Some(again), Some(latest)] = [
                reads_on(home).rfind(|it| it.ended <= other.started),
                Some(other),
                reads_on(home).find(|it| it.started >= other.ended),
                // The other interface's store may have lagged, which a later read on it would show.
                reads_on(interface(other)).next_back(),
            ]
            .map(|read| match meaning(read?)? {
                task if is_across_versions => Some(shared_by_both_versions(&task)),
                task => Some(task),
            }) else {
                continue;
            };
            let held_still = json::same(&here, &again) && json::same(&there, &latest);
            if held_still && let Some((path, expected, actual)) = json::difference(&here, &there) {
                let (rule, here, there) = if is_across_versions {
                    (
                        "version.same-task",
                        format!("in {}", home.1),
                        format!("in {}", other.version),
                    )
                } else {
                    (
                        "binding.equivalent",
                        format!("on {}", home.0),
                        format!("on {}", other.binding),
                    )
                };
                violations.on(*index).add_at(
                    rule,
                    format!("${path}"),
                    format!("{}, as {here}", quote_or_nothing(expected)),
                    format!("{} {there}", quote_or_nothing(actual)),
                );
            }
        }
    }
}

/// What every translation between the versions keeps of a task: its id, its state, and the text
/// and files of its artifacts. Each SDK has its own way with metadata, data and the history.
fn shared_by_both_versions(task: &Value) -> Value {
    let part = |part: &Value| json!({ "text": part["text"], "raw": part["raw"] });
    let artifact = |artifact: &Value| {
        let parts: Value = items(&artifact["parts"]).iter().map(part).collect();
        json!({ "artifactId": artifact["artifactId"], "parts": parts })
    };
    let artifacts: Value = items(&task["artifacts"]).iter().map(artifact).collect();
    json!({ "id": task["id"], "status": { "state": task::state(task) }, "artifacts": artifacts })
}

/// What a card offers. Its addresses and signatures may depend on how it was asked for.
pub(super) fn offer(card: &Value) -> Value {
    let message = Operation::GetExtendedAgentCard.response();
    let card = Card(without_defaults(&message, card, Strip::Invisible).into());
    let skill = |skill: &Value| json!({ "id": skill["id"], "name": skill["name"], "description": skill["description"] });
    let mut offer = json!({
        "skills": Value::from_iter(items(&card.0["skills"]).iter().map(skill)),
        "securitySchemes": BTreeSet::from_iter(json::keys(&card.0["securitySchemes"])),
    });
    for name in [
        "name",
        "description",
        "version",
        "defaultInputModes",
        "defaultOutputModes",
    ] {
        offer[name] = card.0[name].clone();
    }
    for name in ["streaming", "pushNotifications"] {
        offer["capabilities"][name] = card.offers(name).into();
    }
    offer
}

/// A card or a settled task, without what may differ between two correct encodings of it.
fn meaning(read: &Exchange) -> Option<Value> {
    if read.is(Operation::GetExtendedAgentCard) {
        return read.result().map(offer);
    }
    let result = read
        .result()
        .filter(|it| matches!(Phase::of(it), Phase::Terminal | Phase::Interrupted))?;
    let mut meaning = without_defaults(&Operation::GetTask.response(), result, Strip::Invisible);
    if let Some(stamp) = task::timestamp(result) {
        meaning["status"]["timestamp"] = format!("{stamp:.3}").into();
    }
    tidy(&mut meaning);
    Some(meaning)
}

/// Drops empty metadata and the signatures of URLs, and writes bytes in one base64 alphabet.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(members) => {
            members.retain(|key, it| {
                key != "metadata" || it.as_object().is_none_or(|it| !it.is_empty())
            });
            for (key, member) in members {
                match (key.as_str(), member) {
                    ("raw", Value::String(text)) => *text = json::plain_base64(text),
                    ("url", Value::String(url)) => *url = task::lasting_url(url),
                    ("metadata" | "data", _) => {}
                    (_, member) => tidy(member),
                }
            }
        }
        _ => {}
    }
}
