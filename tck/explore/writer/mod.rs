//! Turns moves into steps. It states no rule of its own: where a task's state is certain, a call
//! cites the ledger's rule for that state, and the judge's invariants watch the rest.

mod messages;
mod push;
mod reads;

use std::collections::HashMap;

use a2a_tck_schemas::Operation;
use serde_json::json;

use super::{
    inputs::Inputs,
    moves::{Act, Known, Listing, Message, Move, Racer},
    script::Step,
};

const FINISHED: &str = "COMPLETED|FAILED|REJECTED";
const ENDED: &str = "COMPLETED|FAILED|REJECTED|CANCELED";

/// What the agent and the run allow on one interface.
#[derive(Debug, Clone, Copy)]
pub(super) struct Abilities {
    pub inputs: Inputs,
    pub streaming: bool,
    pub push: bool,
    pub other_binding: bool,
    /// Whether a message is known that keeps a paused task paused.
    pub more_turns: bool,
}

struct Task {
    /// The variable that holds it, as `{task}`.
    name: String,
    known: Known,
    /// The first task of its context.
    context: usize,
    /// A variable that `await` can poll it by, and the path to it in there.
    handle: Option<(String, &'static str)>,
    open_streams: Vec<String>,
    configs: Vec<push::Config>,
}

struct Writer {
    abilities: Abilities,
    steps: Vec<Step>,
    tasks: Vec<Task>,
    slots: HashMap<usize, usize>,
    names: HashMap<&'static str, usize>,
    /// Whether the current move goes to another binding.
    elsewhere: bool,
}

/// A move that makes no sense where it stands is left out.
pub(super) fn write(moves: &[Move], abilities: Abilities) -> Vec<Step> {
    let mut writer = Writer {
        abilities,
        steps: Vec::new(),
        tasks: Vec::new(),
        slots: HashMap::new(),
        names: HashMap::new(),
        elsewhere: false,
    };
    moves.iter().for_each(|it| writer.make(it));
    writer.steps
}

impl Task {
    fn field(&self, path: &str) -> String {
        format!("${{{}.task.{path}}}", self.name)
    }

    fn is_over(&self) -> bool {
        matches!(self.known, Known::Finished | Known::Ended)
    }

    /// Whether it is unfinished, unless it has got to its end by itself.
    fn is_live(&self) -> bool {
        matches!(self.known, Known::Paused | Known::Working | Known::Held)
    }
}

impl Writer {
    fn make(&mut self, next: &Move) {
        self.elsewhere = next.on_other_binding && self.abilities.other_binding;
        let latest = self.tasks.len().checked_sub(1);
        match (&next.act, self.slots.get(&next.slot).copied().or(latest)) {
            (Act::Send(first), neighbour) => {
                if self.send(first, neighbour) {
                    self.slots.insert(next.slot, self.tasks.len() - 1);
                }
            }
            (Act::GetUnknown, _) => self.get_unknown(),
            (Act::List(listing), task) => self.list(task, listing),
            (_, None) => {}
            (Act::Get { history_length }, Some(task)) => self.get(task, *history_length),
            (Act::Cancel, Some(task)) => self.cancel(task),
            (Act::Subscribe, Some(task)) => self.subscribe(task),
            (Act::Disconnect, Some(task)) => self.disconnect(task),
            (Act::Wait, Some(task)) => self.wait(task),
            (Act::Continue(turn), Some(task)) => self.follow_up(task, turn),
            (Act::Push(push), Some(task)) => self.configure_push(task, *push),
            (Act::Race(racers), Some(task)) => self.race(task, racers),
        }
    }

    fn name(&mut self, kind: &'static str) -> String {
        let count = self.names.entry(kind).or_default();
        *count += 1;
        format!("{kind}{count}")
    }

    fn add_call(&mut self, step: Step) {
        self.steps
            .push(step.with("on-other-binding", self.elsewhere));
    }

    /// Ends the sequence unless a variable shows a task in one of these states.
    fn assume(&mut self, holder: &str, states: &str) {
        let state = json!({ "path": format!("$.{holder}.status.state"), "matches": states });
        self.steps.push(Step::new("assume", state));
    }

    fn cancel(&mut self, index: usize) {
        let task = &self.tasks[index];
        let call = Step::call(Operation::CancelTask, json!({ "id": task.field("id") }));
        let step = match task.known {
            Known::Finished => call.expect_error("cancel.terminal", "TaskNotCancelable"),
            Known::Ended | Known::Canceling => {
                call.expect_result_or("cancel.repeat", ["TaskNotCancelable", "TaskNotFound"])
            }
            Known::Settling | Known::Nothing => {
                call.expect_result_or("cancel.live", ["TaskNotCancelable", "TaskNotFound"])
            }
            Known::Paused | Known::Working | Known::Held => {
                let name = self.name("canceled");
                let task = &mut self.tasks[index];
                (task.known, task.handle) = (Known::Canceling, Some((name.clone(), "")));
                call.with("as", name)
                    .with("skip-on", "TaskNotCancelable")
                    .expect("cancel.live")
            }
        };
        self.add_call(step);
    }

    fn subscribe(&mut self, index: usize) {
        if !self.abilities.streaming {
            return;
        }
        let params = json!({ "id": self.tasks[index].field("id") });
        if self.tasks[index].is_over() {
            let call = Step::call(Operation::SubscribeToTask, params);
            return self.add_call(call.expect_error("subscribe.terminal", "UnsupportedOperation"));
        }
        let name = self.name("subscriber");
        let task = &mut self.tasks[index];
        let open = Step::new("open", Operation::SubscribeToTask.name())
            .with("params", params)
            .with("as", &*name);
        let step = match task.known {
            Known::Paused => open.with("while", &*task.name).expect("subscribe.paused"),
            _ if task.is_live() => open.with("while", &*task.name).expect("subscribe.live"),
            _ => open.expect_result_or("subscribe.live", "UnsupportedOperation"),
        };
        task.open_streams.extend(task.is_live().then_some(name));
        self.add_call(step);
    }

    fn disconnect(&mut self, index: usize) {
        let streams = &mut self.tasks[index].open_streams;
        if !streams.is_empty() {
            self.steps.push(Step::new("close", streams.remove(0)));
        }
    }

    /// Waits for a task whose end is due, and then for its streams.
    fn wait(&mut self, index: usize) {
        let known = self.tasks[index].known;
        if matches!(known, Known::Working | Known::Settling | Known::Canceling) {
            let (name, path) = self.handle(index);
            let wait = Step::new("await", &*name);
            self.steps.push(match known {
                Known::Canceling => {
                    let ended = json!({ "path": "$.status.state", "matches": ENDED });
                    let expectation = json!({ "rule": "cancel.takes-effect", "that": ended });
                    wait.with("until", "finished").with("expect", expectation)
                }
                _ => wait,
            });
            self.assume(&(name + path), ENDED);
            self.tasks[index].known = Known::Ended;
        }
        if self.tasks[index].is_over() {
            let streams = self.tasks[index].open_streams.drain(..);
            self.steps.extend(streams.map(|it| Step::new("await", it)));
        }
    }

    /// A task that came in a stream has to be read before it can be polled.
    fn handle(&mut self, index: usize) -> (String, &'static str) {
        self.tasks[index].handle.clone().unwrap_or_else(|| {
            let name = self.name("read");
            let read = self.read(index, None).with("as", &*name);
            self.steps.push(read);
            (name, "")
        })
    }

    /// Whichever call wins, the others may find the task in any state.
    fn race(&mut self, index: usize, racers: &[Racer]) {
        let task = &mut self.tasks[index];
        let changes = |it: &Racer| matches!(it, Racer::Cancel | Racer::Continue);
        if !task.is_over() && racers.iter().any(changes) {
            task.known = Known::Nothing;
        }
        let before = self.steps.len();
        for racer in racers {
            match racer {
                Racer::Get => self.get(index, None),
                Racer::List => self.list(None, &Listing::default()),
                Racer::Cancel => self.cancel(index),
                Racer::Continue => self.interject(index, &Message::default()),
            }
            self.elsewhere = false;
        }
        if racers.len() > 1 {
            let steps = self.steps.split_off(before);
            self.steps.push(Step::together(steps));
        }
    }
}
