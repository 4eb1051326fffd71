//! Calls that took too long. Slowness proves nothing, so each finding rests on what other
//! calls showed of the task meanwhile.

use std::time::Duration;

use a2a_tck_schemas::{Operation, Version};
use jiff::Timestamp;
use serde_json::Value;

use super::{Sink, bounded::Latest, lag::LONGEST_LAG, observation::TaskObservation};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, field},
    },
    traffic::{End, Exchange},
};

/// A task seen at work for this long is not merely overtaking a reply on its way.
const IN_TRANSIT: Duration = Duration::from_millis(200);
/// A reply that takes this much longer than a quick task's has waited for slow work.
const SLOW: Duration = Duration::from_millis(700);
/// Events this close together were written together.
const AT_ONCE: Duration = Duration::from_millis(50);
/// No stream is this long on its way.
const SLOW_WORK: Duration = Duration::from_secs(1);
const MOST_MESSAGES: usize = 8;

/// The states that the latest reads showed of a task.
#[derive(Default)]
pub(super) struct Reads {
    reads: Latest<Read, 64>,
    /// The client's latest messages in its history, by which a send with no reply is matched.
    message_ids: Latest<String, MOST_MESSAGES>,
}

struct Read {
    started: Duration,
    ended: Duration,
    state: String,
    stamped: Option<Timestamp>,
}

impl Reads {
    pub(super) fn add(&mut self, observation: &TaskObservation) {
        if !observation.is_read() {
            return;
        }
        self.reads.push(Read {
            started: observation.exchange.started,
            ended: observation.exchange.ended,
            state: task::state(&observation.task).to_owned(),
            stamped: task::timestamp(&observation.task),
        });
        let history = items(&observation.task["history"]).iter().rev();
        let sent = history.filter(|message| message["role"] != "ROLE_AGENT");
        for id in sent
            .take(MOST_MESSAGES)
            .filter_map(|it| field(it, "messageId"))
        {
            if !self.has_shown(id) {
                self.message_ids.push(id.to_owned());
            }
        }
    }

    pub(super) fn has_shown(&self, message_id: &str) -> bool {
        self.message_ids.iter().any(|it| it == message_id)
    }
}

impl Read {
    fn phase(&self) -> Phase {
        Phase::named(&self.state)
    }
}

/// Whether an exchange was given up with no end, too long after the time when that was due.
pub(super) fn is_overdue(exchange: &Exchange, due: Duration) -> bool {
    match exchange.end {
        End::Abandoned | End::TimedOut(_) => true,
        // A client may hang up at any time, so only a long wait counts.
        End::Dropped => exchange.intent.is_none() && due + LONGEST_LAG < exchange.ended,
        _ => false,
    }
}

/// Checks a send or a stream against the reads of its task.
pub(super) fn check(exchange: &Exchange, reads: Option<&Reads>, sink: &mut Sink) {
    let reads = reads.into_iter().flat_map(|it| it.reads.iter());
    let meanwhile = reads.filter(|it| it.started > exchange.started && it.ended < exchange.ended);

    // The reply was due if the task had settled well before the caller gave up.
    let due = meanwhile
        .clone()
        .filter(|read| read.ended + IN_TRANSIT < exchange.ended && is_overdue(exchange, read.ended))
        .find(|read| match read.phase() {
            Phase::Terminal => true,
            Phase::Interrupted => !exchange.may_resume(),
            _ => false,
        })
        .map(|read| read.state.as_str());
    let answered = exchange
        .frames
        .first()
        .map_or(exchange.ended, |frame| frame.at);
    let mut at_work =
        meanwhile.filter(|read| read.ended < answered && read.phase() == Phase::Active);
    let (first, last) = (at_work.next(), at_work.next_back());
    // Either a later read shows that the work went on, or the agent's own times do.
    let went_on = |first: &&Read| {
        last.is_some_and(|last| first.ended + IN_TRANSIT <= last.ended)
            || work_since(first.stamped, exchange) >= IN_TRANSIT
    };
    let working_since = first.filter(went_on).map(|first| first.ended);
    if exchange.operation().is_some_and(Operation::streams) {
        let was_at_work = match exchange.version {
            Version::V1_0 => working_since.is_some(),
            // A subscriber may be sent nothing until the next update. With no list of tasks, no
            // read can find that of a silent send, so the agent's own times have to tell.
            Version::V0_3 => exchange.is_first_message() && stamped_work(exchange) >= SLOW_WORK,
        };
        check_stream(exchange, due, was_at_work, sink);
    } else if exchange.request.returns_immediately() {
        check_non_blocking(exchange, working_since, sink);
    } else if let Some(state) = due {
        sink.of_hang().add(
            "send.returns",
            format!("a reply once the task was {state}"),
            "none",
        );
    }
}

/// The time from a stream's first status to its last, by the agent's clock.
pub(super) fn stamped_work(stream: &Exchange) -> Duration {
    work_since(stamps(stream).next(), stream)
}

/// The time from a status to the last one in a call's reply, by the agent's clock.
fn work_since(since: Option<Timestamp>, call: &Exchange) -> Duration {
    let span = since.zip(stamps(call).next_back());
    let span = span.and_then(|(first, last)| last.duration_since(first).try_into().ok());
    // A clock that jumps cannot make the work last longer than the call.
    call.duration().min(span.unwrap_or_default())
}

fn stamps(call: &Exchange) -> impl DoubleEndedIterator<Item = Timestamp> {
    let stamp = |result: &Value| task::timestamp(Event::of(result)?.body());
    let events = call.frames.iter();
    let events = events.filter_map(move |frame| stamp(call.decode(frame).result()?));
    events.chain(call.result().and_then(stamp))
}

fn check_non_blocking(exchange: &Exchange, working_since: Option<Duration>, sink: &mut Sink) {
    let waited_it_out = exchange
        .result()
        .is_some_and(|it| Phase::of(&it["task"]) == Phase::Terminal);
    let quick_reply = exchange.intent.and_then(|intent| intent.slower_than);
    let is_slow = working_since.is_some()
        || quick_reply.is_some_and(|quick| exchange.duration() > SLOW + 2 * quick);
    let hung = working_since.is_some_and(|since| is_overdue(exchange, since));
    // A message to a working task may have to wait its turn.
    if exchange.is_first_message() && (hung || (waited_it_out && is_slow)) {
        let expected = "a reply while the task was at work";
        sink.add(
            "send.non-blocking",
            expected,
            "none until the work was done",
        );
    }
}

fn check_stream(exchange: &Exchange, due: Option<&str>, was_at_work: bool, sink: &mut Sink) {
    // Events may have been sent in a form that no client reads, which has its own finding.
    let is_garbled = exchange.bad_framing.is_some()
        || (exchange.response.is_some() && !exchange.is_labelled_as_stream());
    if is_garbled || (due.is_none() && !was_at_work) {
        return;
    }
    let mut last_state = String::new();
    let has_settled = exchange.results().any(|result| {
        let event = Event::of(&result);
        if let Some(event) = event.filter(|it| it.phase().is_some()) {
            task::state(event.body()).clone_into(&mut last_state);
        }
        matches!(event, Some(Event::Message(_))) || Phase::named(&last_state) == Phase::Terminal
    });
    // A stream may stay open at a pause, and a client with it.
    let rests_at_the_pause = exchange.end == End::Dropped && due == Some(&last_state);
    if let Some(state) = due
        && !has_settled
        && !rests_at_the_pause
    {
        let actual = if exchange.frames.is_empty() {
            "no event at all"
        } else {
            "a stream that fell silent"
        };
        return sink.of_hang().add(
            "stream.delivers",
            format!("the {state} that other calls show"),
            actual,
        );
    }
    let came_at_once = match &exchange.frames[..] {
        [] => exchange.refusal().is_none(),
        [first, .., last] => has_settled && last.at - first.at < AT_ONCE,
        [_] => false,
    };
    if was_at_work && came_at_once {
        sink.add(
            "stream.real-time",
            "events while the task was at work",
            "none until it had finished",
        );
    }
}
