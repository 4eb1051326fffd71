//! What is remembered of one task, and the rules about its ids and its terminal state.

use std::time::Duration;

use a2a_tck_schemas::Version;

use super::{
    Sink, Violations, artifacts::DeliveredArtifacts, denials::Denials, early_end::EarlyEnds,
    history::Histories, observation::TaskObservation, reply::expect_same,
    sent_messages::SentMessages, subscribers::Subscribers, waiting::Reads,
};
use crate::{
    protocol::task::{self, Phase, field},
    traffic::{Role, Subject},
};

/// What earlier exchanges showed of a task. Every part of it is bounded.
#[derive(Default)]
pub(super) struct TaskRecord {
    /// The size of the largest watched reply that the record was made from.
    pub bytes: usize,
    pub reads: Reads,
    pub denials: Denials,
    tenant: Option<String>,
    /// The protocol version in which it was first seen.
    version: Option<Version>,
    context_id: Option<String>,
    creation: Option<Creation>,
    /// The terminal state that arrived first.
    terminal: Option<ShownState>,
    /// The unfinished state that was asked for last.
    unfinished: Option<ShownState>,
    artifacts: DeliveredArtifacts,
    histories: Histories,
    sent_messages: SentMessages,
    early_ends: EarlyEnds,
    subscribers: Subscribers,
}

/// The send that made the task.
struct Creation {
    message_id: Option<String>,
    was_finished: bool,
}

/// A state, and the exchange that showed it.
struct ShownState {
    state: String,
    index: usize,
    name: &'static str,
    path: String,
    asked: Duration,
    seen: Duration,
    is_first_message: bool,
}

impl TaskRecord {
    /// Checks an observation against the earlier ones, and remembers it.
    pub(super) fn add(
        &mut self,
        observation: &TaskObservation,
        role: Role,
        violations: &mut Violations,
    ) {
        let exchange = observation.exchange;
        let tenant = field(&exchange.request.params, "tenant");
        if let Some(tenant) = tenant {
            // Each tenant may number its tasks by itself.
            if self.tenant.as_ref().is_some_and(|it| it != tenant) {
                *self = Self::default();
            }
            self.tenant = Some(tenant.to_owned());
        }
        // A scenario's transcript holds its exchanges in any case.
        if exchange.intent.is_none() && exchange.subject != Subject::Webhook {
            self.bytes = self.bytes.max(observation.bytes);
        }
        self.reads.add(observation);
        self.denials.check(observation, violations);
        if role != Role::Judged {
            return;
        }
        let is_repeat = self.check_new_id(observation, &mut violations.on(observation.index));
        self.check_context(observation, &mut violations.on(observation.index));
        let agrees = is_repeat || self.check_terminal_state(observation, violations);
        // Each version has its own forms of a part, so only `equivalence` compares the two.
        if *self.version.get_or_insert(exchange.version) != exchange.version {
            return;
        }
        if agrees {
            let sink = &mut violations.on(observation.index);
            self.artifacts.check(observation, &mut sink.unless_lag());
        }
        self.histories.check(observation, violations);
        self.sent_messages
            .check(observation, &mut violations.on(observation.index));
        self.early_ends.check(observation, violations);
        self.subscribers.check(observation, violations);
    }

    /// A new message outside any context starts a new task. Within one, an agent may be resuming.
    /// Says whether this is the task's first message again, which may get its first reply again.
    fn check_new_id(&mut self, observation: &TaskObservation, sink: &mut Sink) -> bool {
        let (exchange, request) = (observation.exchange, &observation.exchange.request);
        if !exchange.is_first_message() {
            return false;
        }
        let Some(creation) = &self.creation else {
            self.creation = Some(Creation {
                message_id: request.message_id().map(str::to_owned),
                was_finished: observation.is_finished(),
            });
            return false;
        };
        let is_repeat = creation.message_id.as_deref() == request.message_id();
        if !is_repeat && (creation.was_finished || !exchange.may_resume()) {
            let actual = format!("{} again", observation.task["id"]);
            sink.add_at(
                "task.unique-id",
                "$.task.id",
                "a new id for a new task",
                actual,
            );
        }
        is_repeat
    }

    fn check_context(&mut self, observation: &TaskObservation, sink: &mut Sink) {
        let Some(shown) = field(&observation.task, "contextId") else {
            return;
        };
        let first = self.context_id.get_or_insert_with(|| shown.to_owned());
        let path = format!("{}.contextId", observation.path);
        expect_same("task.ids-fixed", &path, Some(first), Some(shown), sink);
    }

    /// Says whether the observation agrees with the terminal state, if there is one.
    fn check_terminal_state(
        &mut self,
        observation: &TaskObservation,
        violations: &mut Violations,
    ) -> bool {
        let shown = ShownState::of(observation);
        if !observation.is_finished() {
            // A stream's state may be from any time while it was open.
            if !Phase::named(&shown.state).is_live() || observation.operation.streams() {
                return true;
            }
            let agrees = self
                .terminal
                .as_ref()
                .is_none_or(|it| it.admits(&shown, violations));
            if agrees
                && self
                    .unfinished
                    .as_ref()
                    .is_none_or(|it| it.asked < shown.asked)
            {
                self.unfinished = Some(shown);
            }
            return agrees;
        }
        match &self.terminal {
            Some(terminal) if terminal.seen <= shown.seen => terminal.admits(&shown, violations),
            // A stream can end long after its last event, and a webhook call has no place in time.
            _ => {
                for later in self.terminal.iter().chain(&self.unfinished.take()) {
                    shown.admits(later, violations);
                }
                self.terminal = Some(shown);
                true
            }
        }
    }
}

impl ShownState {
    fn of(observation: &TaskObservation) -> Self {
        let exchange = observation.exchange;
        Self {
            state: task::state(&observation.task).to_owned(),
            index: observation.index,
            name: exchange.name(),
            path: format!("{}.status.state", observation.path),
            asked: exchange.started,
            seen: observation.seen,
            is_first_message: exchange.is_first_message(),
        }
    }

    /// Whether another state can follow this terminal one. If not, that is a violation.
    fn admits(&self, other: &Self, violations: &mut Violations) -> bool {
        let is_terminal = Phase::named(&other.state) == Phase::Terminal;
        // Two sends that each made the task break the rule about ids.
        let is_comparable =
            self.index != other.index && !(self.is_first_message && other.is_first_message);
        if !is_comparable || other.state == self.state || !(is_terminal || other.asked > self.seen)
        {
            return true;
        }
        let mut sink = violations.on(other.index);
        // A store that lags shows an earlier state, and never another terminal one.
        let mut sink = if is_terminal { sink } else { sink.unless_lag() };
        let expected = format!(
            "{}, the terminal state that {} showed",
            self.state, self.name
        );
        sink.add_at("task.terminal-final", &other.path, expected, &other.state);
        false
    }
}
