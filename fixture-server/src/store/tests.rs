use std::collections::BTreeSet;

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;
use crate::id::Id;

fn submit(store: &mut Store, number: usize) {
    let (id, context) = (format!("task-{number}"), format!("context-{}", number % 3));
    let (id_seed, stamp) = (Id::hash(&[id.as_bytes()]), store.ticker.tick());
    store.put(Record::new(id, context, Owner::default(), id_seed, stamp));
}

fn move_to(store: &mut Store, number: usize, state: TaskState) {
    if let Some(mut record) = store.take(&format!("task-{number}")) {
        record.set_status(
            state,
            Vec::new(),
            Next::of(state, false),
            store.ticker.tick(),
        );
        store.put(record);
    }
}

fn state_of(store: &Store, number: usize) -> Option<(TaskState, Stamp)> {
    let record = store.get(&Owner::default(), &format!("task-{number}"))?;
    Some((record.task().state(), record.stamp))
}

fn store_with(tasks: usize, most_tasks: usize) -> Store {
    let mut store = Store::new(Clock::Logical, most_tasks);
    (0..tasks).for_each(|number| submit(&mut store, number));
    store
}

fn states() -> impl Strategy<Value = TaskState> {
    (2..=8).prop_map(|number| TaskState::try_from(number).unwrap())
}

const TASKS: usize = 20;

fn moves() -> impl Strategy<Value = Vec<(usize, TaskState)>> {
    vec((0..TASKS, states()), 0..60)
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn states_only_move_forward(moves in moves()) {
        let mut store = store_with(TASKS, TASKS);
        for (number, state) in moves {
            let before = state_of(&store, number).unwrap();
            move_to(&mut store, number, state);
            let after = state_of(&store, number).unwrap();
            if before.0.is_terminal() {
                prop_assert_eq!(after, before);
            } else {
                prop_assert!(after.0 == state && after.1 > before.1);
            }
        }
    }

    #[test]
    fn paging_yields_each_task_once(
        earlier in moves(),
        meanwhile in moves(),
        limit in 1..8usize,
        state in prop::option::of(states()),
        context_id in prop::option::of(Just("context-1")),
        since in 0..TASKS,
    ) {
        let mut store = store_with(TASKS, 2 * TASKS);
        let since = state_of(&store, since).unwrap().1;
        earlier.into_iter().for_each(|(number, state)| move_to(&mut store, number, state));
        let mut expected: BTreeSet<_> = (0..TASKS).filter(|number| {
            let (now, stamp) = state_of(&store, *number).unwrap();
            stamp >= since
                && state.is_none_or(|it| it == now)
                && context_id.is_none_or(|_| number % 3 == 1)
        }).map(|number| format!("task-{number}")).collect();

        let mut query = Query { context_id, state, since, before: None, limit };
        prop_assert_eq!(store.list(&Owner::default(), query).total, expected.len());
        let (mut seen, mut meanwhile) = (Vec::new(), meanwhile.into_iter());
        loop {
            let page = store.list(&Owner::default(), query);
            seen.extend(page.records.iter().map(|it| (it.stamp, it.task().id.clone())));
            let Some(next) = page.next else { break };
            query.before = Some(next);
            if let Some((number, state)) = meanwhile.next() {
                move_to(&mut store, number, state);
                expected.remove(&format!("task-{number}"));
            }
        }
        let ids: BTreeSet<_> = seen.iter().map(|(_, id)| id.clone()).collect();
        prop_assert!(seen.is_sorted_by(|a, b| a.0 > b.0));
        prop_assert_eq!(ids.len(), seen.len());
        prop_assert!(ids.is_superset(&expected));
    }
}

#[test]
fn finished_tasks_are_evicted_before_live_ones() {
    let mut store = store_with(3, 3);
    move_to(&mut store, 2, TaskState::Completed);
    let mut oldest = store.take("task-0").unwrap();
    let mut settled = oldest.settled();
    store.put(oldest);

    submit(&mut store, 3);
    assert!(state_of(&store, 2).is_none() && state_of(&store, 0).is_some());
    submit(&mut store, 4);
    assert!(state_of(&store, 0).is_none() && state_of(&store, 1).is_some());
    assert_eq!(
        settled.try_recv().unwrap().unwrap().state(),
        TaskState::Canceled
    );
}

#[test]
fn another_owner_sees_nothing() {
    let store = store_with(3, 3);
    let outsider = Owner {
        caller: Some("outsider".into()),
        tenant: String::new(),
    };
    assert!(store.get(&outsider, "task-1").is_none());
    for context_id in [None, Some("context-1")] {
        let query = Query {
            context_id,
            limit: 5,
            ..Query::default()
        };
        assert_eq!(store.list(&outsider, query).total, 0);
    }
}

#[test]
fn a_huge_task_cancels_only_its_like() {
    let mut store = store_with(4, 10);
    for number in [1, 2] {
        let mut record = store.take(&format!("task-{number}")).unwrap();
        record.content_bytes = limits::TASK_BYTES;
        store.put(record);
    }
    let kept = (0..4).map(|number| state_of(&store, number).is_some());
    assert_eq!(Vec::from_iter(kept), [true, false, true, true]);
}

#[test]
fn a_task_cannot_outgrow_the_store_by_itself() {
    let mut store = store_with(2, 10);
    let mut record = store.take("task-1").unwrap();
    let mut settled = record.settled();
    record.content_bytes = limits::TASK_BYTES + 1;
    store.put(record);
    assert!(state_of(&store, 0).is_some() && state_of(&store, 1).is_none());
    assert_eq!(
        settled.try_recv().unwrap().unwrap().state(),
        TaskState::Canceled
    );
}
