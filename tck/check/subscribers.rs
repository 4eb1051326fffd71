//! Several streams of one task get the same events in the same order, and do not disturb each
//! other (3.5.2).

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use a2a_tck_schemas::{Binding, Version};
use serde_json::Value;

use super::{Sink, Violations, artifacts, bounded::Latest, observation::TaskObservation};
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

/// A stream that the agent closed while its task was at work.
struct Closed {
    index: usize,
    interface: (Binding, Version),
    joined: Duration,
    ended: Duration,
}

#[derive(Default)]
pub(super) struct Subscribers {
    /// On each binding, the stream that joined the task first and followed it to its end.
    followed: Vec<Followed>,
    closed: Latest<Closed, 4>,
    /// When a client last hung up, and how many other streams the agent has closed right after.
    hang_up: Option<(Duration, usize)>,
}

impl Subscribers {
    pub(super) fn check(&mut self, observation: &TaskObservation, violations: &mut Violations) {
        let exchange = observation.exchange;
        if exchange.is_stream() && exchange.end == End::Dropped {
            self.hang_up = Some((exchange.ended, 0));
        }
        if !exchange.is_stream() || exchange.end != End::Complete {
            return;
        }
        if let Some(stream) = Followed::of(observation.index, exchange) {
            self.compare_with_first(stream, violations);
        } else if let Some(closed) = Closed::of(observation) {
            self.check_independent(&closed, violations);
            self.closed.push(closed);
        }
        self.closed.retain(|closed| {
            let other = self
                .followed
                .iter()
                .find(|it| it.interface == closed.interface);
            let last = other.and_then(|other| other.updates.last());
            let lost = last.filter(|last| closed.was_open_at(last.at));
            if let Some(lost) = lost {
                violations.on(closed.index).add(
                    "stream.same-events",
                    format!("{}, as the task's other stream got", lost.summary),
                    "the end of the stream in its place",
                );
            }
            lost.is_none()
        });
    }

    /// One stream may close right after a hang-up by chance, but hardly two.
    fn check_independent(&mut self, closed: &Closed, violations: &mut Violations) {
        if let Some((at, count)) = &mut self.hang_up
            && closed.joined < *at
            && closed.ended < *at + SKEW
        {
            *count += 1;
            if *count == 2 {
                violations.on(closed.index).add(
                    "stream.independent",
                    "streams that stay open when another client hangs up",
                    "two that closed just then",
                );
            }
        }
    }

    fn compare_with_first(&mut self, mut stream: Followed, violations: &mut Violations) {
        let mut others = self.followed.iter_mut();
        let Some(first) = others.find(|it| it.interface == stream.interface) else {
            return self.followed.push(stream);
        };
        if stream.joined < first.joined {
            std::mem::swap(first, &mut stream);
        }
        compare(first, &stream, &mut violations.on(stream.index));
    }
}

impl Closed {
    fn of(observation: &TaskObservation) -> Option<Self> {
        let exchange = observation.exchange;
        let is_clean = exchange.reply.is_none()
            && exchange.bad_framing.is_none()
            && exchange.last_event()?.result().is_some();
        let closed = Self {
            index: observation.index,
            interface: (exchange.binding, exchange.version),
            joined: exchange.frames.first()?.at,
            ended: exchange.ended,
        };
        (is_clean && Phase::of(&observation.task) == Phase::Active).then_some(closed)
    }

    fn was_open_at(&self, time: Duration) -> bool {
        self.joined + SKEW < time && time < self.ended + SKEW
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
