//! Runs sequences as scenarios, within the budget.

use std::{cell::Cell, sync::Arc, time::Duration};

use a2a_tck_schemas::yaml::Source;
use futures_util::future::join_all;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    MESSAGE_LIMIT,
    actions::{ANY_ANSWER, Action, STARTS, Start},
    inputs::Inputs,
    sequence::{Sequence, Step},
    writer::{self, Features},
};
use crate::{
    Run,
    protocol::host,
    report::{Policy, ScenarioResult},
    runner::Session,
    suite::DEFAULT_BEHAVIOUR,
};

pub(super) struct SequenceRunner<'r> {
    run: &'r Run,
    session: &'r Session,
    pub began: Instant,
    /// Canceled when the time is up, or the user stops the run.
    over: CancellationToken,
    /// The messages that sequences have been reserved. They may send fewer.
    reserved: Cell<usize>,
}

/// What the first calls showed of an agent.
pub(super) struct Probed {
    /// The interfaces that take messages.
    pub interfaces: Vec<usize>,
    /// Why the others do not.
    pub refusals: Vec<ScenarioResult>,
    pub starts: Vec<Start>,
}

impl<'r> SequenceRunner<'r> {
    pub(super) fn new(
        run: &'r Run,
        session: &'r Session,
        stop: &CancellationToken,
        time: Duration,
    ) -> Self {
        let over = stop.child_token();
        let (timer, began) = (over.clone(), Instant::now());
        tokio::spawn(async move {
            timer
                .run_until_cancelled(tokio::time::sleep_until(began + time))
                .await;
            timer.cancel();
        });
        Self {
            run,
            session,
            began,
            over,
            reserved: Cell::new(0),
        }
    }

    pub(super) fn is_traced(&self) -> bool {
        self.session.settings().trace
    }

    pub(super) fn is_over(&self) -> bool {
        self.over.is_cancelled()
    }

    /// An agent that follows no test convention may pay for each message, wherever it runs.
    pub(super) fn message_limit(&self) -> Option<usize> {
        let is_ordinary = self.session.convention_name().is_none();
        (self.session.settings().max_messages)
            .or(is_ordinary.then_some(MESSAGE_LIMIT))
            .or(self.session.settings().message_limit())
    }

    /// Sets a sequence's messages aside, if they fit in this share of the limit.
    pub(super) fn reserve(&self, sequence: &Sequence, share: f64) -> bool {
        let wanted = self.reserved.get() + sequence.messages();
        let fits = (self.message_limit()).is_none_or(|limit| wanted as f64 <= limit as f64 * share);
        if fits {
            self.reserved.set(wanted);
        }
        fits
    }

    /// Frees what was reserved and not sent. No sequence may be running.
    pub(super) fn release_unused(&self) {
        self.reserved.set(self.session.messages_sent());
    }

    /// Finds out which interfaces work, and which behaviours the agent can be brought into.
    pub(super) async fn probe(&self) -> Probed {
        let given = async |interface: usize, behaviour: &str| {
            let sequence = self.sequence_of(interface, vec![Step::new("given", behaviour)]);
            self.run(interface, &sequence, "explore/first-message")
                .await
        };
        let all = 0..self.session.agent.interfaces.len();
        let answers = join_all(all.map(|it| given(it, DEFAULT_BEHAVIOUR))).await;
        let (mut interfaces, mut refusals) = (Vec::new(), Vec::new());
        for (interface, answer) in answers.into_iter().enumerate() {
            match answer {
                Some(result) if result.is_complete() => interfaces.push(interface),
                other => refusals.extend(other),
            }
        }
        let mut starts = Vec::new();
        if let Some(&first) = interfaces.first() {
            let tries = join_all(STARTS.map(|it| given(first, it.behaviour))).await;
            for (start, tried) in STARTS.into_iter().zip(tries) {
                starts.extend(tried.filter(ScenarioResult::is_complete).map(|_| start));
            }
        }
        starts.extend(starts.is_empty().then_some(ANY_ANSWER));
        self.release_unused();
        Probed {
            interfaces,
            refusals,
            starts,
        }
    }

    pub(super) fn sequence(&self, interface: usize, actions: &[Action]) -> Sequence {
        let (session, settings) = (self.session, self.session.settings());
        let version = session.agent.interfaces[interface].version;
        let card = &session.agent.card_for(version).card;
        let url = session.agent.interfaces[interface].url.as_ref();
        let is_reachable = settings.webhook_url.is_some() || url.is_ok_and(host::is_local);
        let another_turn = session.suite.behaviour("another-turn").mapping(settings);
        let features = Features {
            version,
            inputs: Inputs::of(card),
            streaming: card.offers("streaming"),
            push: card.offers("pushNotifications") && is_reachable,
            other_binding: session.agent.other_interface(interface).is_some(),
            more_turns: session.convention_name().is_some() || another_turn.is_some(),
        };
        self.sequence_of(interface, writer::write(actions, features))
    }

    fn sequence_of(&self, interface: usize, steps: Vec<Step>) -> Sequence {
        let interface = &self.session.agent.interfaces[interface];
        Sequence::new(
            interface.binding,
            interface.version,
            steps,
            &self.session.suite,
        )
    }

    /// `None` if the time ran out first, since half a sequence proves nothing.
    pub(super) async fn run(
        &self,
        interface: usize,
        sequence: &Sequence,
        id: &str,
    ) -> Option<ScenarioResult> {
        let text = &sequence.to_yaml(id, "A generated sequence");
        let scenario = self.session.suite.read_scenario(&Source { name: id, text });
        let scenario = scenario.expect("a generated scenario loads").map(Arc::new);
        let mut cases = self.session.planner().cases(&scenario).into_iter();
        let case = cases.find(|it| it.interface == Some(interface))?;
        let policy = Policy::default();
        let result = Box::pin(self.run.run_case(&case, &self.over, &policy)).await;
        (!self.is_over()).then_some(result)
    }
}

impl Drop for SequenceRunner<'_> {
    fn drop(&mut self) {
        self.over.cancel();
    }
}
