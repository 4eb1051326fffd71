//! A task reads the same on every binding (5.1).

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::Violations;
use crate::{
    protocol::{
        json::{self, quote_or_nothing},
        model::{Strip, without_defaults},
        task::{self, Phase},
    },
    traffic::{Exchange, Role, Transcript},
};

/// A read on another binding is judged only between two equal reads on the first, which show
/// that the task held still.
pub(super) fn check(transcript: &Transcript, violations: &mut Violations) {
    let is_read = |(_, it, role): &(usize, &Exchange, Role)| {
        it.is(Operation::GetTask) && *role != Role::Aside
    };
    let reads: Vec<_> = transcript.entries().filter(is_read).collect();
    let Some(home) = reads.first().map(|(_, it, _)| it.binding) else {
        return;
    };
    for &(index, other, _) in reads.iter().filter(|(_, it, _)| it.binding != home) {
        let alike = reads
            .iter()
            .filter(|(_, it, _)| it.request.params == other.request.params);
        let on = |binding| {
            alike
                .clone()
                .filter(move |(_, it, _)| it.binding == binding)
        };
        let [Some(here), Some(there), Some(again), Some(latest)] = [
            on(home)
                .rfind(|(at, ..)| *at < index)
                .and_then(|it| meaning(it.1)),
            meaning(other),
            on(home)
                .find(|(at, ..)| *at > index)
                .and_then(|it| meaning(it.1)),
            // The other binding's store may have lagged, which a later read on it would show.
            on(other.binding).next_back().and_then(|it| meaning(it.1)),
        ] else {
            continue;
        };
        let held_still = json::same(&here, &again) && json::same(&there, &latest);
        if let Some((path, expected, actual)) =
            json::difference(&here, &there).filter(|_| held_still)
        {
            violations.on(index).add_at(
                "binding.equivalent",
                format!("${path}"),
                format!("{}, as on {home}", quote_or_nothing(expected)),
                format!("{} on {}", quote_or_nothing(actual), other.binding),
            );
        }
    }
}

/// A settled task, without what may differ between two correct encodings of it.
fn meaning(read: &Exchange) -> Option<Value> {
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

/// Drops empty metadata, and writes bytes in one base64 alphabet.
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
                    ("metadata" | "data", _) => {}
                    (_, member) => tidy(member),
                }
            }
        }
        _ => {}
    }
}
