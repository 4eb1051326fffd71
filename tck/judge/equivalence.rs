//! A task reads the same on every binding (5.1).

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::Breaches;
use crate::{
    exchange::Exchange,
    json::{self, quote_or_nothing},
    model::{Strip, without_defaults},
    task::{self, Phase},
    transcript::Transcript,
};

/// A read on another binding is judged only between two equal reads on the first, which show
/// that the task held still.
pub(super) fn judge(transcript: &Transcript, breaches: &mut Breaches) {
    let reads: Vec<_> = transcript
        .judged()
        .filter(|(_, it)| it.is(Operation::GetTask))
        .collect();
    for window in reads.windows(3) {
        let [(_, before), (index, other), (_, after)] = *window else {
            continue;
        };
        let is_same_request = before.request.params == other.request.params
            && other.request.params == after.request.params;
        if !is_same_request || before.binding == other.binding || before.binding != after.binding {
            continue;
        }
        let (Some(here), Some(there), Some(again)) =
            (meaning(before), meaning(other), meaning(after))
        else {
            continue;
        };
        if let Some((path, expected, actual)) =
            json::difference(&here, &there).filter(|_| json::same(&here, &again))
        {
            breaches.on(index).add_at(
                "binding.equivalent",
                format!("${path}"),
                format!("{}, as on {}", quote_or_nothing(expected), before.binding),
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
