//! Several streams of one task get the same events in the same order (3.5.2).

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use a2a_tck_schemas::{Binding, Version};
use serde_json::Value;

use super::{Sink, Violations, artifacts, observation::TaskObservation};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, field},
    },
    traffic::{End, Exchange},
};

/// Two connections may deliver one event this far apart.
const SKEW: Duration = Duration::from_millis(100);

/// A stream that followed its task to the end.
struct Followed {
    index: usize,
    interface: (Binding, Version),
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

/// On each binding, the stream that joined the task first and followed it to its end.
#[derive(Default)]
pub(super) struct Subscribers(Vec<Followed>);

impl Subscribers {
    pub(super) fn check(&mut self, observation: &TaskObservation, violations: &mut Violations) {
        let exchange = observation.exchange;
        if !exchange.is_stream() || exchange.end != End::Complete {
            return;
        }
        let Some(mut stream) = Followed::of(observation.index, exchange) else {
            return;
        };
        let Some(first) = self
            .0
            .iter_mut()
            .find(|it| it.interface == stream.interface)
        else {
            return self.0.push(stream);
        };
        if stream.joined < first.joined {
            std::mem::swap(first, &mut stream);
        }
        compare(first, &stream, &mut violations.on(stream.index));
    }
}

impl Followed {
    fn of(index: usize, exchange: &Exchange) -> Option<Self> {
        let mut results = exchange
            .events()
            .zip(&exchange.frames)
            .filter_map(|(it, frame)| Some((it.into_result()?, frame.at)));
        let (first, joined) = results.next()?;
        let snapshot = first.get("task")?;
        let mut followed = Self {
            index,
            interface: (exchange.binding, exchange.version),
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
    fn changes(&self) -> &[Update] {
        match self.updates.split_first() {
            Some((first, rest)) if first.summary.ends_with(&self.opening_state) => rest,
            _ => &self.updates,
        }
    }
}

impl Update {
    fn of(event: Event, at: Duration) -> Self {
        let body = event.body();
        let contents = |parts| Vec::from_iter(items(parts).iter().map(artifacts::content));
        let mut hasher = DefaultHasher::new();
        (
            task::state(body),
            contents(&body["status"]["message"]["parts"]),
            &body["artifact"]["artifactId"],
            contents(&body["artifact"]["parts"]),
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
    let mut pairs = earlier
        .changes()
        .iter()
        .rev()
        .zip(later.changes().iter().rev());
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
        let unmatched = &one.changes()[..one.changes().len().saturating_sub(other.changes().len())];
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
