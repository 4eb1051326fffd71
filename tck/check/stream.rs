//! The order of the events in one stream (3.1.2, 3.1.6, 11.7).

use std::collections::HashSet;

use a2a_tck_schemas::{Binding, Operation, Version};
use serde_json::Value;

use super::{Sink, call::Call, envelope, error, object, reply, waiting};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, field},
    },
    traffic::{Decoded, End, ErrorClass, Payload, WireError},
};

/// This many status messages and no artifact look like output, not like progress.
const MANY_STATUS_MESSAGES: usize = 3;

/// What the events so far have established.
#[derive(Default)]
struct StreamState {
    events: usize,
    is_message: bool,
    task_id: Option<String>,
    context_id: Option<String>,
    state: String,
    /// The state and time of the latest status update.
    last_update: Option<(String, Option<jiff::Timestamp>)>,
    /// A second Task came, which is legal only as the last event.
    saw_snapshot: bool,
    /// The `final` of 0.3, if the latest event was a status update with one.
    last_final: Option<bool>,
    /// An event was an error, or could not be understood.
    is_broken: bool,
    /// How many updates in the working state have carried a message.
    status_messages: usize,
    artifacts: HashSet<String>,
    finished_artifacts: HashSet<String>,
}

pub(super) fn check(call: &Call, operation: Operation, sink: &mut Sink) {
    let mut state = StreamState::default();
    for decoded in call.events() {
        state.take(call, operation, &decoded, sink);
        state.events += 1;
    }
    state.check_end(call, sink);
}

impl StreamState {
    fn take(&mut self, call: &Call, operation: Operation, decoded: &Decoded, sink: &mut Sink) {
        envelope::check_payload(call, decoded, sink);
        let event = match &decoded.payload {
            Payload::Result(result) => {
                object::check(
                    call,
                    operation,
                    result,
                    decoded.wire_result().unwrap_or(result),
                    "$",
                    sink,
                );
                Event::of(result)
            }
            Payload::Error(error) if call.binding == Binding::JsonRpc => {
                error::check(call, decoded, error, sink);
                None
            }
            Payload::Error(error) if self.events == 0 && is_known_up_front(call, error) => {
                sink.add(
                    "rest.stream-error",
                    "the error's own HTTP status",
                    format!("HTTP 200, and then {error} as an event"),
                );
                None
            }
            Payload::Error(_) | Payload::Unreadable(_) => None,
        };
        let Some(event) = event else {
            self.check_late_error(decoded, sink);
            self.is_broken = true;
            return;
        };
        if self.events == 0 {
            self.check_first(call, event, sink);
        } else {
            let fits = match call.version {
                Version::V0_3 => self.check_place_in_0_3(event, sink),
                Version::V1_0 => self.check_place(event, sink),
            };
            if !fits {
                return;
            }
        }
        self.last_final = match event {
            Event::Status(update) => update["final"].as_bool(),
            _ => None,
        };
        self.check_ids(event, sink);
        match event {
            Event::Task(task) => self
                .artifacts
                .extend(items(&task["artifacts"]).iter().filter_map(artifact_id)),
            Event::Status(update) => self.check_status(update, sink),
            Event::Artifact(update) => self.check_chunk(call, update, sink),
            Event::Message(_) => {}
        }
        if event.phase().is_some() {
            task::state(event.body()).clone_into(&mut self.state);
        }
    }

    /// A client throws on an error, and so loses a result that it had already got.
    fn check_late_error(&self, decoded: &Decoded, sink: &mut Sink) {
        let has_succeeded = self.is_message || self.state == "TASK_STATE_COMPLETED";
        if let Some(error) = decoded
            .error()
            .filter(|it| has_succeeded && !it.is_barrier())
        {
            sink.add(
                "stream.after-terminal",
                "a clean end after the last event",
                error.to_string(),
            );
        }
    }

    fn check_first(&mut self, call: &Call, event: Event, sink: &mut Sink) {
        self.is_message = matches!(event, Event::Message(_));
        if call.is(Operation::SubscribeToTask) {
            self.task_id = field(&call.request.params, "id").map(str::to_owned);
            if !matches!(event, Event::Task(_)) {
                sink.add(
                    "subscribe.first-event",
                    "a task as the first event",
                    event.summary(),
                );
            }
        } else if matches!(event, Event::Task(_) | Event::Message(_)) {
            reply::check_answer(call, event, sink);
        } else {
            sink.add(
                "stream.first-event",
                "a task or a message as the first event",
                event.summary(),
            );
        }
    }

    /// Whether an event of this kind may come here.
    fn check_place(&mut self, event: Event, sink: &mut Sink) -> bool {
        let is_finished = Phase::named(&self.state) == Phase::Terminal;
        let (rule, expected) = match event {
            _ if self.is_message => (
                "stream.single-message",
                "the end of the stream after its message".to_owned(),
            ),
            Event::Message(_) => (
                "stream.updates-only",
                "only status and artifact updates after the task".to_owned(),
            ),
            _ if self.saw_snapshot && is_finished => (
                "stream.after-terminal",
                format!("the end of the stream after {}", self.state),
            ),
            _ if std::mem::take(&mut self.saw_snapshot) => {
                sink.add(
                    "stream.updates-only",
                    "a second task only as the last event",
                    format!("one before {}", event.summary()),
                );
                return true;
            }
            Event::Task(task) if !is_finished || task::state(task) == self.state => {
                self.saw_snapshot = true;
                return true;
            }
            _ if is_finished => (
                "stream.after-terminal",
                format!("the end of the stream after {}", self.state),
            ),
            _ => return true,
        };
        sink.add(rule, expected, event.summary());
        false
    }

    /// 0.3 lets events of any kind come in any order, up to the one that is marked final.
    fn check_place_in_0_3(&mut self, event: Event, sink: &mut Sink) -> bool {
        self.is_message &= matches!(event, Event::Message(_));
        let is_finished = Phase::named(&self.state) == Phase::Terminal;
        let (rule, expected) = match event {
            _ if is_finished
                && event.phase().is_some()
                && task::state(event.body()) != self.state =>
            {
                (
                    "task.terminal-final",
                    format!("no other state after {}", self.state),
                )
            }
            _ if self.last_final == Some(true) => (
                "stream.after-final",
                "the end of the stream after the update marked final".to_owned(),
            ),
            Event::Artifact(_) if is_finished && self.last_update.is_some() => (
                "stream.after-terminal",
                format!("no more output after {}", self.state),
            ),
            _ => return true,
        };
        sink.add(rule, expected, event.summary());
        false
    }

    fn check_ids(&mut self, event: Event, sink: &mut Sink) {
        if self.is_message {
            return;
        }
        let id_field = if matches!(event, Event::Task(_)) {
            "id"
        } else {
            "taskId"
        };
        for (name, known) in [
            (id_field, &mut self.task_id),
            ("contextId", &mut self.context_id),
        ] {
            let Some(actual) = field(event.body(), name) else {
                continue;
            };
            let known = known.get_or_insert_with(|| actual.to_owned());
            if known != actual {
                reply::expect_same(
                    "task.ids-fixed",
                    &format!("$.{}.{name}", event.kind()),
                    Some(known),
                    Some(actual),
                    sink,
                );
            }
        }
    }

    /// Only updates are compared with each other: the opening snapshot may be newer than the
    /// first of them.
    fn check_status(&mut self, update: &Value, sink: &mut Sink) {
        let ids = [
            ("taskId", update.get("taskId")),
            ("contextId", update.get("contextId")),
        ];
        object::check_belonging(
            &update["status"]["message"],
            "$.statusUpdate.status.message",
            ids,
            sink,
        );
        let (state, stamp) = (task::state(update), task::timestamp(update));
        self.status_messages +=
            usize::from(state == "TASK_STATE_WORKING" && update["status"]["message"].is_object());
        match self.last_update.replace((state.to_owned(), stamp)) {
            Some((before, _))
                if before == "TASK_STATE_WORKING" && state == "TASK_STATE_SUBMITTED" =>
            {
                sink.add(
                    "stream.order",
                    "events in the order that they happened",
                    format!("{state} after {before}"),
                );
            }
            Some((_, Some(before)))
                if stamp.is_some_and(|it| it.as_millisecond() < before.as_millisecond()) =>
            {
                let path = "$.statusUpdate.status.timestamp";
                sink.add_at(
                    "stream.timestamps",
                    path,
                    format!("{before} or later"),
                    crate::protocol::json::text(&update["status"]["timestamp"]),
                );
            }
            _ => {}
        }
    }

    fn check_chunk(&mut self, call: &Call, update: &Value, sink: &mut Sink) {
        let Some(id) = artifact_id(&update["artifact"]) else {
            return;
        };
        let appends = update["append"] == true;
        let path = "$.artifactUpdate.append";
        // Only the stream that made the task is sure to have seen every chunk.
        let saw_all = call.is_first_message();
        if self.finished_artifacts.remove(&id) && appends {
            sink.add_at(
                "stream.last-chunk",
                path,
                "no chunk after the one marked lastChunk",
                format!("another for {id:?}"),
            );
        }
        if update["lastChunk"] == true {
            self.finished_artifacts.insert(id.clone());
        }
        if self.artifacts.insert(id.clone()) && appends && saw_all {
            sink.add_at(
                "stream.append",
                path,
                "false on an artifact's first chunk",
                format!("true for {id:?}, which was never sent"),
            );
        }
    }

    fn check_end(&self, call: &Call, sink: &mut Sink) {
        call.reply
            .iter()
            .for_each(|status| self.check_late_error(status, sink));
        let phase = Phase::named(&self.state);
        let stayed_open = call
            .frames
            .last()
            .is_some_and(|last| waiting::is_overdue(call, last.at));
        let is_final = call.version == Version::V0_3 && self.last_final == Some(true);
        let last = match call.version {
            _ if phase == Phase::Terminal => Some(self.state.as_str()),
            Version::V0_3 => is_final.then_some("the update marked final"),
            Version::V1_0 => self.is_message.then_some("its message"),
        };
        if stayed_open && let Some(last) = last {
            sink.of_hang().add(
                "stream.closes",
                format!("the end of the stream after {last}"),
                "a stream that stayed open",
            );
        }
        if self.state == "TASK_STATE_COMPLETED"
            && self.artifacts.is_empty()
            && self.status_messages >= MANY_STATUS_MESSAGES
        {
            sink.add(
                "artifact.for-output",
                "an artifact",
                format!(
                    "a completed task with only {} status messages",
                    self.status_messages
                ),
            );
        }
        let closed_cleanly =
            call.end == End::Complete && call.reply.is_none() && call.bad_framing.is_none();
        if !closed_cleanly || self.is_broken {
            return;
        }
        if self.events == 0 {
            let rule = match (call.version, call.is(Operation::SubscribeToTask)) {
                // In 0.3 a subscriber is owed only what happens after it came.
                (Version::V0_3, true) => return,
                (Version::V0_3, false) => "stream.stays-open",
                (Version::V1_0, true) => "subscribe.first-event",
                (Version::V1_0, false) => "stream.first-event",
            };
            sink.add(
                rule,
                "a first event, or an error",
                "a stream that closed with neither",
            );
        } else if phase == Phase::Active && !is_final {
            sink.add(
                "stream.stays-open",
                "events up to a terminal or interrupted state",
                format!("a clean close in {}", self.state),
            );
        } else if call.version == Version::V0_3 && self.last_final == Some(false) {
            sink.add_at(
                "stream.final",
                "$.statusUpdate.final",
                "true on the stream's last event",
                "false",
            );
        }
    }
}

/// An agent may find out only during the work that it cannot use a value of a valid message.
fn is_known_up_front(call: &Call, error: &WireError) -> bool {
    let may_come_late = call.is_valid && call.is_first_message() && !error.is_a2a();
    error.class != ErrorClass::Internal && !may_come_late
}

fn artifact_id(artifact: &Value) -> Option<String> {
    field(artifact, "artifactId").map(str::to_owned)
}
