//! Several streams of one task get the same events in the same order (3.5.2).

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use serde_json::Value;

use super::{Sink, Violations};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, field},
    },
    traffic::{End, Exchange, Transcript},
};

/// Two connections may deliver one event this far apart.
const SKEW: Duration = Duration::from_millis(100);

/// A stream that followed its task to the end.
struct Followed<'t> {
    index: usize,
    exchange: &'t Exchange,
    task_id: String,
    joined: Duration,
    opening_state: String,
    opening_time: Option<jiff::Timestamp>,
    /// The ids of the artifacts that it learnt of in any way.
    artifacts: HashSet<String>,
    updates: Vec<Update>,
}

struct Update {
    at: Duration,
    /// The agent's own time for a status.
    stamped: Option<jiff::Timestamp>,
    fingerprint: u64,
    summary: String,
    artifact: Option<String>,
}

pub(super) fn check(transcript: &Transcript, violations: &mut Violations) {
    let streams: Vec<_> = transcript
        .judged()
        .filter(|(_, it)| it.is_stream() && it.end == End::Complete)
        .collect();
    if streams.len() < 2 {
        return;
    }
    let mut followed: Vec<_> = streams
        .into_iter()
        .filter_map(|(index, it)| Followed::of(index, it))
        .collect();
    followed.sort_by_key(|it| it.joined);
    for (place, later) in followed.iter().enumerate() {
        let is_twin = |it: &&Followed| {
            it.task_id == later.task_id && it.exchange.binding == later.exchange.binding
        };
        if let Some(earlier) = followed[..place].iter().find(is_twin) {
            compare(earlier, later, &mut violations.on(later.index));
        }
    }
}

impl<'t> Followed<'t> {
    fn of(index: usize, exchange: &'t Exchange) -> Option<Self> {
        let mut results = exchange
            .events()
            .zip(&exchange.frames)
            .filter_map(|(it, frame)| Some((it.into_result()?, frame.at)));
        let (first, joined) = results.next()?;
        let snapshot = first.get("task")?;
        let mut followed = Self {
            index,
            exchange,
            task_id: task::id(snapshot)?.to_owned(),
            joined,
            opening_state: task::state(snapshot).to_owned(),
            opening_time: task::timestamp(snapshot),
            artifacts: artifact_ids(snapshot).collect(),
            updates: Vec::new(),
        };
        let mut phase = None;
        for (result, at) in results {
            let event = Event::of(&result)?;
            phase = event.phase().or(phase);
            match event {
                Event::Task(closing) => followed.artifacts.extend(artifact_ids(closing)),
                _ => followed.updates.push(Update::of(event, at)),
            }
        }
        followed
            .artifacts
            .extend(followed.updates.iter().filter_map(|it| it.artifact.clone()));
        (phase == Some(Phase::Terminal)).then_some(followed)
    }

    /// Its updates, without a first one that only repeats the snapshot's state.
    fn news(&self) -> &[Update] {
        match self.updates.split_first() {
            Some((first, rest)) if first.summary.ends_with(&self.opening_state) => rest,
            _ => &self.updates,
        }
    }
}

impl Update {
    fn of(event: Event, at: Duration) -> Self {
        let body = event.body();
        let mut hasher = DefaultHasher::new();
        (
            task::state(body),
            &body["status"]["message"]["parts"],
            &body["artifact"]["artifactId"],
            &body["artifact"]["parts"],
        )
            .hash(&mut hasher);
        let artifact = field(&body["artifact"], "artifactId").map(str::to_owned);
        Self {
            at,
            stamped: task::timestamp(body),
            fingerprint: hasher.finish(),
            summary: event.summary(),
            artifact,
        }
    }
}

fn artifact_ids(task: &Value) -> impl Iterator<Item = String> {
    items(&task["artifacts"])
        .iter()
        .filter_map(|it| field(it, "artifactId"))
        .map(str::to_owned)
}

/// Both ran to the end, so from there backwards they agree for as long as both were open.
fn compare(earlier: &Followed, later: &Followed, sink: &mut Sink) {
    let mut pairs = earlier.news().iter().rev().zip(later.news().iter().rev());
    if let Some((one, other)) = pairs.find(|(one, other)| one.fingerprint != other.fingerprint) {
        let actual = if one.summary == other.summary {
            format!("{} with other content", other.summary)
        } else {
            other.summary.clone()
        };
        return sink.add(
            "stream.same-events",
            format!("{}, as the task's other stream got", one.summary),
            actual,
        );
    }
    for (one, other) in [(earlier, later), (later, earlier)] {
        let is_unknown = |it: &&Update| match (&it.artifact, it.stamped, other.opening_time) {
            (Some(id), ..) => !other.artifacts.contains(id),
            (None, Some(stamped), Some(opened)) => {
                stamped > opened && other.updates.iter().all(|got| got.stamped != it.stamped)
            }
            _ => false,
        };
        let unmatched = &one.news()[..one.news().len().saturating_sub(other.news().len())];
        if let Some(lost) = unmatched
            .iter()
            .filter(|it| it.at > other.joined + SKEW)
            .find(is_unknown)
        {
            sink.add(
                "stream.same-events",
                format!("the {} on both streams of the task", lost.summary),
                "it on only one",
            );
        }
    }
}
