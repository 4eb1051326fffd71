//! Carrying out a script. Steps run at once, inside the call, until one has to wait.

use std::{sync::Arc, time::Duration};

use a2a_tck_schemas::model::TaskState;

use super::State;
use crate::{
    agent::Agent,
    background::Background,
    script::{Action, Turn, text_part},
    setup::Setup,
    store::{Pause, Record, Sequel, Work},
};

impl Agent {
    /// Takes the steps that are due, and puts the task back into the store.
    pub(super) fn advance(
        self: &Arc<Self>,
        state: &mut State,
        setup: &Setup,
        mut record: Box<Record>,
    ) {
        while let Some(action) = next_action(&mut record) {
            let pause = self.act(state, &mut record, action);
            if let Some(work) = &mut record.work {
                work.pause = pause;
            }
        }
        state.put(setup, record);
    }

    fn act(
        self: &Arc<Self>,
        state: &mut State,
        record: &mut Record,
        action: Action,
    ) -> Option<Pause> {
        match action {
            Action::Status {
                state: next,
                say,
                yields,
            } => {
                record.set_status(
                    next,
                    say,
                    Sequel::of(next, yields),
                    state.store.ticker.tick(),
                );
                yields.then_some(Pause::Message)
            }
            Action::Chunk {
                artifact,
                append,
                last,
            } => {
                record.add_chunk(*artifact, append, last);
                None
            }
            Action::Fail(failure) => {
                let say = vec![text_part(failure.message.clone())];
                record.set_status(
                    TaskState::Failed,
                    say,
                    Sequel::Crash(failure),
                    state.store.ticker.tick(),
                );
                None
            }
            Action::Wait(time) => {
                let time = time.div_f64(self.options.speed);
                (!time.is_zero()).then(|| Pause::Timer(self.timer(record.task().id.clone(), time)))
            }
            Action::Gate(name) => match state.passes.get_mut(&name) {
                Some(passes @ 1..) => {
                    *passes -= 1;
                    None
                }
                _ => Some(Pause::Gate(name)),
            },
        }
    }

    fn timer(self: &Arc<Self>, task_id: String, time: Duration) -> Background {
        let agent = Arc::downgrade(self);
        Background::spawn(&self.options.runtime, async move {
            tokio::time::sleep(time).await;
            if let Some(agent) = agent.upgrade() {
                // The task may have moved on while this timer waited for the lock.
                let is_due = |pause: &Pause| matches!(pause, Pause::Timer(it) if it.is_current());
                agent.wake(&mut agent.state.lock(), &task_id, is_due);
            }
        })
    }

    fn wake(self: &Arc<Self>, state: &mut State, task_id: &str, is_due: impl Fn(&Pause) -> bool) {
        if let Some(mut record) = state.store.take(task_id) {
            if let Some(work) = &mut record.work {
                work.pause.take_if(|pause| is_due(pause));
            }
            self.advance(state, &self.setup(), record);
        }
    }

    /// Lets the tasks at a gate go on, or only the one with `task_id`, and says how many did.
    ///
    /// If no task waits there and none is named, the next to arrive passes. So a test need not know
    /// whether its task has reached the gate yet.
    pub(crate) fn release(self: &Arc<Self>, gate: &str, task_id: Option<&str>) -> usize {
        let state = &mut *self.state.lock();
        let is_due = |pause: &Pause| matches!(pause, Pause::Gate(name) if name == gate);
        let mut waiting: Vec<_> = (state.store.live())
            .filter(|it| {
                it.work
                    .as_ref()
                    .and_then(|work| work.pause.as_ref())
                    .is_some_and(is_due)
            })
            .filter(|it| task_id.is_none_or(|id| id == it.task().id))
            .map(|it| (it.stamp, it.task().id.clone()))
            .collect();
        waiting.sort();
        waiting
            .iter()
            .for_each(|(_, id)| self.wake(state, id, is_due));
        if waiting.is_empty() && task_id.is_none() {
            *state.passes.entry(gate.to_owned()).or_default() += 1;
        }
        waiting.len()
    }
}

fn next_action(record: &mut Record) -> Option<Action> {
    let mut work = record.work.take_if(|it| it.pause.is_none())?;
    let Work {
        run,
        message,
        request_metadata,
        ..
    } = &mut *work;
    let history = &record.task().history;
    let action = run.next(Turn {
        message: &history[*message],
        request_metadata: request_metadata.as_ref(),
        history: &history[..*message],
        after: None,
        caller: record.owner.caller.as_deref(),
        tenant: &record.owner.tenant,
    });
    record.work = Some(work);
    action
}
