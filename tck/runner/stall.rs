//! When to poll the task of a silent send or stream, and when to stop waiting for it.

use std::time::Duration;

use a2a_tck_schemas::Operation;
use tokio::time::Instant;

use crate::{
    http::Progress,
    protocol::task::Phase,
    traffic::{End, Exchange},
};

/// The first poll when an answer should come at once, and when it may take its time.
pub(super) const SOON: Duration = Duration::from_millis(200);
const LATER: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// How long a stream may hold back its first event before a step that needs it gives up.
const HELD_BACK: Duration = Duration::from_secs(2);

/// How far to follow an exchange.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Until this many events have come.
    Events(usize),
    /// Until the reply is whole, the stream has closed, or the task waits for the client.
    End,
}

/// Why the following stopped.
pub(super) enum Followed {
    /// The goal's events are there, and the stream is still open.
    Open,
    Ended,
    /// The kit is to hang up, for this reason.
    Over(End),
}

pub(super) struct StallDetector {
    operation: Operation,
    goal: Goal,
    grace: Duration,
    is_first_message: bool,
    /// A pause may be one from before the request.
    may_be_paused: bool,
    returns_immediately: bool,
    pub task_id: Option<String>,
    pause: Duration,
    next_poll: Instant,
    /// When to hang up if nothing comes, and what that then means.
    deadline: Option<(Instant, End)>,
}

impl StallDetector {
    /// Only a send or a stream can stall.
    pub(super) fn new(sent: &Exchange, goal: Goal, grace: Duration) -> Option<Self> {
        let operation = sent
            .operation()
            .filter(|it| it.streams() || it.sends_message())?;
        let request = &sent.request;
        let pause = if operation.streams() || request.returns_immediately() {
            SOON
        } else {
            LATER
        }
        .min(grace / 4);
        Some(Self {
            operation,
            goal,
            grace,
            is_first_message: sent.is_first_message(),
            may_be_paused: !operation.sends_message() || sent.may_resume(),
            returns_immediately: !operation.streams() && request.returns_immediately(),
            task_id: sent.task_id().map(str::to_owned),
            pause,
            next_poll: Instant::now() + pause,
            deadline: None,
        })
    }

    /// Whether the events so far, or the silence since, end the wait.
    pub(super) fn outcome(&mut self, progress: &Progress) -> Option<Followed> {
        // A follow-up's or a subscriber's snapshot may show a pause that is already over.
        let has_paused = progress.phase == Some(Phase::Interrupted)
            && (progress.has_moved || !self.may_be_paused);
        match (self.goal, progress.phase) {
            _ if progress.failed => return Some(Followed::Over(End::Dropped)),
            (Goal::Events(count), _) if progress.events >= count => return Some(Followed::Open),
            (Goal::End, _) if has_paused => return Some(Followed::Over(End::Dropped)),
            (_, Some(Phase::Terminal)) => self.expect_within(self.grace, End::Abandoned),
            (_, Some(Phase::Interrupted)) => self.expect_within(self.grace, End::Dropped),
            _ => {}
        }
        self.deadline
            .take_if(|(at, _)| *at <= Instant::now())
            .map(|(_, why)| Followed::Over(why))
    }

    /// Keeps the current deadline, unless `Abandoned` (a finding) replaces `Dropped` (no finding).
    fn expect_within(&mut self, wait: Duration, why: End) {
        if self
            .deadline
            .as_ref()
            .is_none_or(|(_, old)| *old == End::Dropped && why == End::Abandoned)
        {
            self.deadline = Some((Instant::now() + wait, why));
        }
    }

    pub(super) fn next_wake(&self) -> Instant {
        self.deadline
            .as_ref()
            .map_or(self.next_poll, |(at, _)| self.next_poll.min(*at))
    }

    /// One poll proves that a settled task's answer is due. That a task stays at work takes two.
    pub(super) fn wants_poll(&self) -> bool {
        let is_proved = matches!(self.deadline, Some((_, End::Abandoned)));
        self.next_poll <= Instant::now() && (!is_proved || self.returns_immediately)
    }

    pub(super) fn on_event(&mut self, before: &Progress) {
        // Events that still flow may be a backlog, unless they follow the last one.
        self.deadline
            .take_if(|_| before.phase != Some(Phase::Terminal));
        self.pause = LATER.min(self.grace / 4);
        self.next_poll = Instant::now() + self.pause;
    }

    /// A subscription to a task that does not exist has nothing to wait for.
    pub(super) fn on_unknown_task(&mut self) {
        if self.operation == Operation::SubscribeToTask {
            self.expect_within(self.grace, End::Abandoned);
        }
    }

    pub(super) fn on_poll(&mut self, stored: Option<Phase>, progress: &Progress) {
        let subscribes = self.operation == Operation::SubscribeToTask;
        match stored {
            Some(Phase::Interrupted) if subscribes && progress.phase == stored => {
                self.deadline = Some((Instant::now(), End::Dropped));
            }
            // On a follow-up, the store may still show the pause that the message ends.
            Some(Phase::Interrupted) if !subscribes && self.may_be_paused => {}
            Some(Phase::Terminal | Phase::Interrupted) => {
                self.expect_within(self.grace, End::Abandoned)
            }
            Some(Phase::Active) if self.returns_immediately && self.is_first_message => {
                self.expect_within(self.grace, End::Abandoned)
            }
            Some(Phase::Active) if self.operation.streams() && self.goal == Goal::Events(1) => {
                self.expect_within(HELD_BACK.min(self.grace / 2), End::Dropped);
            }
            _ => {}
        }
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        self.next_poll = Instant::now() + self.pause;
    }
}
