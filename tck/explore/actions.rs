//! What a sequence is made of. Any list of actions is valid, so proptest may drop or simplify each.

use proptest::{
    bool::weighted, collection::vec, option, prelude::*, sample::select, strategy::Union,
};

use super::values::{self, Extras};

/// How many tasks a sequence keeps at hand.
const SLOTS: usize = 3;
const MOST_ACTIONS: usize = 12;
const STATES: [&str; 4] = [
    "TASK_STATE_COMPLETED",
    "TASK_STATE_WORKING",
    "TASK_STATE_INPUT_REQUIRED",
    "TASK_STATE_CANCELED",
];

/// What a sequence can be sure of about a task. It decides which rule a call is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KnownState {
    /// It completed, failed or was rejected.
    Finished,
    /// It is in a terminal state, which may be CANCELED.
    Ended,
    /// It waits for input.
    Paused,
    /// It works for a while, and then settles by itself.
    Working,
    /// It may work until it is canceled.
    Held,
    /// It settles at any moment.
    Settling,
    /// The agent took a cancel for it.
    Canceling,
    Nothing,
}

/// A behaviour that a sequence can start with, and what it leaves. `None` is no task.
#[derive(Debug, Clone, Copy)]
pub(super) struct Start {
    pub behaviour: &'static str,
    pub leaves: Option<KnownState>,
    weight: u32,
}

const fn start(behaviour: &'static str, leaves: Option<KnownState>, weight: u32) -> Start {
    Start {
        behaviour,
        leaves,
        weight,
    }
}

/// The plainest first, since shrinking actions toward the front.
pub(super) const STARTS: [Start; 12] = [
    start("finished", Some(KnownState::Finished), 4),
    start("input-required", Some(KnownState::Paused), 6),
    start("cancelable", Some(KnownState::Held), 4),
    start("task", Some(KnownState::Settling), 2),
    start("working", Some(KnownState::Working), 2),
    start("chunked", Some(KnownState::Finished), 1),
    start("artifact-data", Some(KnownState::Finished), 1),
    start("artifact-file", Some(KnownState::Finished), 1),
    start("failed", Some(KnownState::Finished), 1),
    start("rejected", Some(KnownState::Finished), 1),
    start("auth-required", Some(KnownState::Nothing), 1),
    start("message", None, 1),
];

/// For an agent that can be brought into none of [`STARTS`].
pub(super) const ANY_ANSWER: Start = start(crate::suite::DEFAULT_BEHAVIOUR, None, 1);

/// One thing that a client does.
#[derive(Debug, Clone)]
pub(super) struct Action {
    pub kind: ActionKind,
    /// The task that it makes or is about. An empty slot stands for the latest task.
    pub slot: usize,
    pub on_other_binding: bool,
}

#[derive(Debug, Clone)]
pub(super) enum ActionKind {
    Get {
        history_length: Option<i32>,
    },
    Cancel,
    Subscribe,
    Disconnect,
    Wait,
    List(Listing),
    Continue(Turn),
    Send(First),
    Push(Push),
    GetUnknown,
    /// Calls on one task at the same time.
    Concurrent(Vec<ConcurrentCall>),
}

/// A message that names no task.
#[derive(Debug, Clone)]
pub(super) struct First {
    pub start: Start,
    pub has_webhook: bool,
    pub message: Message,
}

/// A message to a task.
#[derive(Debug, Clone)]
pub(super) struct Turn {
    pub is_last: bool,
    pub message: Message,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Message {
    pub streams: bool,
    /// Whether it names the context of the slot's task.
    pub in_context: bool,
    pub history_length: Option<i32>,
    pub extras: Option<Extras>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Listing {
    pub any_context: bool,
    pub status: Option<&'static str>,
    pub since_task: bool,
    pub page_size: Option<i32>,
    pub history_length: Option<i32>,
    pub with_artifacts: bool,
}

/// A number picks among the task's configs.
#[derive(Debug, Clone, Copy)]
pub(super) enum Push {
    List,
    Create { has_id: bool },
    Get(usize),
    Delete(usize),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum ConcurrentCall {
    Get,
    List,
    Cancel,
    Continue,
}

/// What a sequence has most of. An even mix would rarely make the several calls of one kind that a
/// deep fault needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Focus {
    Everything,
    Turns,
    Streams,
    Push,
}

impl Focus {
    pub(super) const ALL: [Self; 4] = [Self::Everything, Self::Turns, Self::Streams, Self::Push];

    fn weigh(self, weight: u32, favoured_by: &[Self]) -> u32 {
        if favoured_by.contains(&self) {
            weight * 6
        } else {
            weight
        }
    }
}

/// Sequences that start with a message. `starts` is not empty.
pub(super) fn sequences(
    starts: &[Start],
    focus: Focus,
) -> impl Strategy<Value = Vec<Action>> + use<> {
    let starts = starts.iter().map(|it| {
        let favoured_by: &[Focus] = match it.leaves {
            Some(KnownState::Paused) => &[Focus::Turns, Focus::Push],
            Some(KnownState::Working | KnownState::Held) => &[Focus::Streams],
            _ => &[],
        };
        (focus.weigh(it.weight, favoured_by), Just(*it))
    });
    let start = Union::new_weighted(starts.collect());
    let first = (start, weighted(0.1), message()).prop_map(|(start, has_webhook, message)| First {
        start,
        has_webhook,
        message,
    });
    let send = first.prop_map(ActionKind::Send).boxed();
    let rest = vec(placed(any_kind(send.clone(), focus)), 0..MOST_ACTIONS);
    (placed(send), rest).prop_map(|(first, rest)| [vec![first], rest].concat())
}

fn placed(kind: impl Strategy<Value = ActionKind>) -> impl Strategy<Value = Action> {
    (kind, 0..SLOTS, weighted(0.15)).prop_map(|(kind, slot, on_other_binding)| Action {
        kind,
        slot,
        on_other_binding,
    })
}

fn any_kind(send: BoxedStrategy<ActionKind>, focus: Focus) -> impl Strategy<Value = ActionKind> {
    let get =
        values::history_length().prop_map(|history_length| ActionKind::Get { history_length });
    let turn = (any::<bool>(), message()).prop_map(|(is_last, message)| Turn { is_last, message });
    let push = prop_oneof![
        2 => Just(Push::List),
        3 => any::<bool>().prop_map(|has_id| Push::Create { has_id }),
        2 => (0..2usize).prop_map(Push::Get),
        2 => (0..2usize).prop_map(Push::Delete),
    ];
    let call = select(
        &[
            ConcurrentCall::Get,
            ConcurrentCall::List,
            ConcurrentCall::Cancel,
            ConcurrentCall::Continue,
        ][..],
    );
    prop_oneof![
        focus.weigh(4, &[Focus::Turns]) => get,
        focus.weigh(3, &[Focus::Turns, Focus::Streams]) => Just(ActionKind::Cancel),
        focus.weigh(4, &[Focus::Streams]) => Just(ActionKind::Subscribe),
        focus.weigh(1, &[Focus::Streams]) => Just(ActionKind::Disconnect),
        focus.weigh(3, &[Focus::Streams]) => Just(ActionKind::Wait),
        focus.weigh(4, &[Focus::Turns]) => listing().prop_map(ActionKind::List),
        focus.weigh(5, &[Focus::Turns]) => turn.prop_map(ActionKind::Continue),
        5 => send,
        focus.weigh(9, &[Focus::Push]) => push.prop_map(ActionKind::Push),
        1 => Just(ActionKind::GetUnknown),
        3 => vec(call, 1..4).prop_map(ActionKind::Concurrent),
    ]
}

fn message() -> impl Strategy<Value = Message> {
    let choices = (
        weighted(0.3),
        weighted(0.4),
        values::history_length(),
        values::extras(),
    );
    choices.prop_map(|(streams, in_context, history_length, extras)| Message {
        streams,
        in_context,
        history_length,
        extras,
    })
}

fn listing() -> impl Strategy<Value = Listing> {
    let filters = (
        weighted(0.25),
        option::weighted(0.3, select(&STATES[..])),
        weighted(0.15),
    );
    let limits = (values::page_size(), values::history_length(), weighted(0.4));
    (filters, limits).prop_map(
        |((any_context, status, since_task), (page_size, history_length, with_artifacts))| {
            Listing {
                any_context,
                status,
                since_task,
                page_size,
                history_length,
                with_artifacts,
            }
        },
    )
}
