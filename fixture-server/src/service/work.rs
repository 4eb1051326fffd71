//! Running a script. Steps run at once, inside the call, until one has to wait.

use std::{sync::Arc, time::Duration};

use a2a_tck_schemas::model::TaskState;

use super::{Service, State};
use crate::{
    background::Background,
    budget::Budget,
    script::{Action, ContextHistory, Turn, text_part},
    setup::Setup,
    store::{Next, Pause, Record, Work},
};

/// Takes the steps that are due, and puts the task back into the store.
pub(super) fn advance(
    service: &Arc<Service>,
    state: &mut State,
    setup: &Setup,
    mut record: Box<Record>,
) {
    let budget = Budget::default();
    while let Some(action) = next_action(&mut record, &budget) {
        let pause = act(service, state, &mut record, action);
        if let Some(work) = &mut record.work {
            work.pause = pause;
        }
    }
    state.put(setup, record);
}

fn act(
    service: &Arc<Service>,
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
            record.set_status(next, say, Next::of(next, yields), state.store.ticker.tick());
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
                Next::Error(failure),
                state.store.ticker.tick(),
            );
            None
        }
        Action::Wait(time) => {
            let time = time.div_f64(service.options.speed);
            (!time.is_zero()).then(|| Pause::Timer(timer(service, record.task().id.clone(), time)))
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

fn timer(service: &Arc<Service>, task_id: String, time: Duration) -> Background {
    let weak = Arc::downgrade(service);
    Background::spawn(&service.options.runtime, async move {
        tokio::time::sleep(time).await;
        if let Some(service) = weak.upgrade() {
            // The task may have moved on while this timer waited for the lock.
            let is_due = |pause: &Pause| matches!(pause, Pause::Timer(it) if it.is_current());
            wake(&service, &mut service.state.lock(), &task_id, is_due);
        }
    })
}

fn wake(service: &Arc<Service>, state: &mut State, task_id: &str, is_due: impl Fn(&Pause) -> bool) {
    if let Some(mut record) = state.store.take(task_id) {
        if let Some(work) = &mut record.work {
            work.pause.take_if(|pause| is_due(pause));
        }
        advance(service, state, &service.setup(), record);
    }
}

/// If no task waits at the gate and none is named, the next to arrive passes. So a test need not know
/// whether its task has reached the gate yet.
pub(super) fn release(service: &Arc<Service>, gate: &str, task_id: Option<&str>) -> usize {
    let state = &mut *service.state.lock();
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
        .for_each(|(_, id)| wake(service, state, id, is_due));
    if waiting.is_empty() && task_id.is_none() {
        *state.passes.entry(gate.to_owned()).or_default() += 1;
    }
    waiting.len()
}

fn next_action(record: &mut Record, budget: &Budget) -> Option<Action> {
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
        context: &ContextHistory::default(),
        caller: record.owner.caller.as_deref(),
        tenant: &record.owner.tenant,
        budget,
    });
    record.work = Some(work);
    action
}
