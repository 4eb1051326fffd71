//! Calls that took too long. Slowness proves nothing, so each finding rests on what other
//! calls showed of the task meanwhile.

use std::time::Duration;

use a2a_tck_schemas::Operation;
use serde_json::Value;

use super::Sink;
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase},
    },
    traffic::{End, Exchange, Transcript, made_task},
};

/// A task seen at work for this long is not merely overtaking a reply on its way.
const WHILE: Duration = Duration::from_millis(200);
/// A reply that takes this much longer than a quick task's has waited for slow work.
const SLOW: Duration = Duration::from_millis(700);
/// Events this close together were written together.
const AT_ONCE: Duration = Duration::from_millis(50);

pub(super) fn check(
    exchange: &Exchange,
    operation: Operation,
    transcript: &Transcript,
    sink: &mut Sink,
) {
    if !operation.sends_message() && !operation.streams() {
        return;
    }
    let meanwhile = seen_meanwhile(exchange, transcript);
    let hung = matches!(exchange.end, End::Abandoned | End::TimedOut(_));
    let is_first_message = exchange.is_first_message();

    // The reply was due if the task had settled well before the kit gave up.
    let due = meanwhile
        .iter()
        .filter(|(at, _)| hung && *at + WHILE < exchange.ended)
        .map(|(_, task)| *task)
        .find(|task| {
            Phase::of(task) == Phase::Terminal
                || (!exchange.may_resume() && Phase::of(task) == Phase::Interrupted)
        });
    let answered = exchange
        .frames
        .first()
        .map_or(exchange.ended, |frame| frame.at);
    let at_work: Vec<_> = meanwhile
        .iter()
        .filter(|(at, task)| *at < answered && Phase::of(task) == Phase::Active)
        .collect();
    let was_at_work = at_work
        .first()
        .zip(at_work.last())
        .is_some_and(|(first, last)| first.0 + WHILE <= last.0);
    if operation.streams() {
        check_stream(exchange, due, was_at_work, sink);
    } else if exchange.request.returns_immediately() {
        let waited_it_out = exchange
            .result()
            .is_some_and(|it| Phase::of(&it["task"]) == Phase::Terminal);
        let is_slow = was_at_work
            || exchange
                .intent
                .and_then(|intent| intent.slower_than)
                .is_some_and(|quick| exchange.duration() > SLOW + 2 * quick);
        // A message to a working task may have to wait its turn.
        if is_first_message && ((hung && was_at_work) || (waited_it_out && is_slow)) {
            sink.add(
                "send.non-blocking",
                "a reply while the task was at work",
                "none until the work was done",
            );
        }
    } else if let Some(task) = due {
        sink.add(
            "send.returns",
            format!("a reply once the task was {}", task::state(task)),
            "none",
        );
    }
}

fn check_stream(exchange: &Exchange, due: Option<&Value>, was_at_work: bool, sink: &mut Sink) {
    // Events may have been sent in a form that no client reads, which has its own finding.
    let is_garbled = exchange.bad_framing.is_some()
        || (exchange.response.is_some() && !exchange.is_labelled_as_stream());
    if is_garbled || (due.is_none() && !was_at_work) {
        return;
    }
    let is_settling = |result: Value| {
        Event::of(&result).is_some_and(|it| {
            matches!(it, Event::Message(_)) || it.phase() == Some(Phase::Terminal)
        })
    };
    let has_settled = exchange.results().any(is_settling);
    if let Some(task) = due.filter(|_| !has_settled) {
        let actual = if exchange.frames.is_empty() {
            "no event at all"
        } else {
            "a stream that fell silent"
        };
        return sink.add(
            "stream.delivers",
            format!("the {} that other calls show", task::state(task)),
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

/// What reads showed of an exchange's task while it was open, and when.
fn seen_meanwhile<'t>(
    exchange: &Exchange,
    transcript: &'t Transcript,
) -> Vec<(Duration, &'t Value)> {
    let reads = transcript.entries().map(|(_, it, _)| it);
    let mut reads = reads
        .filter(|it| it.started > exchange.started && it.ended < exchange.ended)
        .peekable();
    if reads.peek().is_none() {
        return Vec::new();
    }
    let id = exchange
        .task_id()
        .map(str::to_owned)
        .or_else(|| made_task(exchange));
    let is_it = |task: &&Value| match (&id, exchange.request.message_id()) {
        (Some(id), _) => task::id(task) == Some(id),
        (None, message_id) => message_id.is_some_and(|it| task::has_message(task, it)),
    };
    let shown = |read: &'t Exchange| match read.operation()? {
        Operation::GetTask => read.result().filter(is_it),
        Operation::ListTasks => items(&read.result()?["tasks"]).iter().find(is_it),
        _ => None,
    };
    reads
        .filter_map(|read| Some((read.ended, shown(read)?)))
        .collect()
}
