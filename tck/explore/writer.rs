//! Turns actions into steps. It states no rule of its own: where a task's state is certain, a call
//! cites the rule for that state, and the invariants cover the rest.

use std::collections::HashMap;

use a2a_tck_schemas::{Operation, Version};
use serde_json::{Value, json};

use super::{
    actions::{
        Action, ActionKind, ConcurrentCall, First, KnownState, Listing, Message, Push, Turn,
    },
    inputs::Inputs,
    sequence::{Step, without_unset},
};

const FINISHED: &str = "COMPLETED|FAILED|REJECTED";
const SHORT_PAGE: i32 = 2;
const ENDED: &str = "COMPLETED|FAILED|REJECTED|CANCELED";

/// What the agent and the run allow on one interface.
#[derive(Debug, Clone, Copy)]
pub(super) struct Features {
    pub version: Version,
    pub inputs: Inputs,
    pub streaming: bool,
    pub push: bool,
    pub other_binding: bool,
    /// Whether a message is known that keeps a paused task paused.
    pub more_turns: bool,
}

impl Features {
    /// In 0.3, data has to be an object.
    fn can_send(self, part: &Value) -> bool {
        let has_form =
            self.version != Version::V0_3 || part.get("data").is_none_or(Value::is_object);
        has_form && self.inputs.accepts(part)
    }

    /// 0.3 does not say what a length of 0 means.
    fn history_length(self, wanted: Option<i32>) -> Option<i32> {
        wanted.filter(|&length| length > 0 || self.version != Version::V0_3)
    }
}

struct Task {
    /// The variable that holds it, as `{task}`.
    name: String,
    known: KnownState,
    /// The first task of its context.
    context: usize,
    /// A variable that `await` can poll it by, and the path to it in there.
    handle: Option<(String, &'static str)>,
    open_streams: Vec<String>,
    configs: Vec<Config>,
}

struct StepWriter {
    features: Features,
    steps: Vec<Step>,
    tasks: Vec<Task>,
    slots: HashMap<usize, usize>,
    names: HashMap<&'static str, usize>,
    /// Whether the current action goes to another binding.
    elsewhere: bool,
}

/// An action that makes no sense where it stands is left out.
pub(super) fn write(actions: &[Action], features: Features) -> Vec<Step> {
    let mut writer = StepWriter {
        features,
        steps: Vec::new(),
        tasks: Vec::new(),
        slots: HashMap::new(),
        names: HashMap::new(),
        elsewhere: false,
    };
    actions.iter().for_each(|it| writer.make(it));
    writer.steps
}

impl Task {
    fn field(&self, path: &str) -> String {
        format!("${{{}.task.{path}}}", self.name)
    }

    fn is_over(&self) -> bool {
        matches!(self.known, KnownState::Finished | KnownState::Ended)
    }

    /// Whether it is unfinished, unless it has got to its end by itself.
    fn is_live(&self) -> bool {
        matches!(
            self.known,
            KnownState::Paused | KnownState::Working | KnownState::Held
        )
    }
}

impl StepWriter {
    fn make(&mut self, next: &Action) {
        self.elsewhere = next.on_other_binding && self.features.other_binding;
        let latest = self.tasks.len().checked_sub(1);
        match (&next.kind, self.slots.get(&next.slot).copied().or(latest)) {
            (ActionKind::Send(first), neighbour) => {
                if self.send(first, neighbour) {
                    self.slots.insert(next.slot, self.tasks.len() - 1);
                }
            }
            (ActionKind::GetUnknown, _) => self.get_unknown(),
            (ActionKind::List(listing), task) => self.list(task, listing),
            (_, None) => {}
            (ActionKind::Get { history_length }, Some(task)) => self.get(task, *history_length),
            (ActionKind::Cancel, Some(task)) => self.cancel(task),
            (ActionKind::Subscribe, Some(task)) => self.subscribe(task),
            (ActionKind::Disconnect, Some(task)) => self.disconnect(task),
            (ActionKind::Wait, Some(task)) => self.wait(task),
            (ActionKind::Continue(turn), Some(task)) => self.follow_up(task, turn),
            (ActionKind::Push(push), Some(task)) => self.configure_push(task, *push),
            (ActionKind::Concurrent(calls), Some(task)) => self.concurrently(task, calls),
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
            KnownState::Finished => call.expect_error("cancel.terminal", "TaskNotCancelable"),
            KnownState::Ended | KnownState::Canceling => {
                call.expect_result_or("cancel.repeat", ["TaskNotCancelable", "TaskNotFound"])
            }
            KnownState::Settling | KnownState::Nothing => {
                call.expect_result_or("cancel.live", ["TaskNotCancelable", "TaskNotFound"])
            }
            KnownState::Paused | KnownState::Working | KnownState::Held => {
                let name = self.name("canceled");
                let task = &mut self.tasks[index];
                (task.known, task.handle) = (KnownState::Canceling, Some((name.clone(), "")));
                call.with("as", name)
                    .with("skip-on", "TaskNotCancelable")
                    .expect("cancel.live")
            }
        };
        self.add_call(step);
    }

    fn subscribe(&mut self, index: usize) {
        if !self.features.streaming {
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
            KnownState::Paused => open.with("while", &*task.name).expect("subscribe.paused"),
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
        if matches!(
            known,
            KnownState::Working | KnownState::Settling | KnownState::Canceling
        ) {
            let (name, path) = self.handle(index);
            let wait = Step::new("await", &*name);
            self.steps.push(match known {
                KnownState::Canceling => {
                    let ended = json!({ "path": "$.status.state", "matches": ENDED });
                    let expectation = json!({ "rule": "cancel.takes-effect", "that": ended });
                    wait.with("until", "finished").with("expect", expectation)
                }
                _ => wait,
            });
            self.assume(&(name + path), ENDED);
            self.tasks[index].known = KnownState::Ended;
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
    fn concurrently(&mut self, index: usize, calls: &[ConcurrentCall]) {
        let task = &mut self.tasks[index];
        let changes =
            |it: &ConcurrentCall| matches!(it, ConcurrentCall::Cancel | ConcurrentCall::Continue);
        if !task.is_over() && calls.iter().any(changes) {
            task.known = KnownState::Nothing;
        }
        let before = self.steps.len();
        for call in calls {
            match call {
                ConcurrentCall::Get => self.get(index, None),
                ConcurrentCall::List => self.list(None, &Listing::default()),
                ConcurrentCall::Cancel => self.cancel(index),
                ConcurrentCall::Continue => self.send_unasked(index, &Message::default()),
            }
            self.elsewhere = false;
        }
        if self.steps.len() > before + 1 {
            let steps = self.steps.split_off(before);
            self.steps.push(Step::together(steps));
        }
    }

    /// Sends a first message, and tells whether it makes a task.
    fn send(&mut self, first: &First, neighbour: Option<usize>) -> bool {
        let (start, message) = (first.start, &self.with_accepted_parts(&first.message));
        let streams = message.streams && self.features.streaming;
        let is_settled = !matches!(
            start.leaves,
            Some(KnownState::Working | KnownState::Held | KnownState::Settling)
        );
        let has_webhook =
            first.has_webhook && self.features.push && start.leaves == Some(KnownState::Finished);
        let webhook = has_webhook.then(|| self.open_webhook());
        // In a context with an unfinished task, an agent may take a message as that task's.
        let neighbour =
            neighbour.filter(|it| message.in_context && self.context_of(*it).all(Task::is_over));
        let fields = SendFields {
            context_id: neighbour.map(|it| self.tasks[it].field("contextId")),
            webhook: webhook.clone(),
            returns_immediately: !is_settled && !streams,
            ..SendFields::default()
        };
        let (name, stays_open) = (self.name("task"), streams && !is_settled);
        let step = Step::new(if stays_open { "open" } else { "call" }, operation(streams))
            .with("behaviour", start.behaviour)
            .with("params", params(message, fields))
            .with("as", &*name);
        let rule = neighbour.map_or("send.accepted", |_| "context.continued");
        self.add_call(match webhook {
            Some(_) => step.with("skip-on", "ClientError").expect(rule),
            None => expect_taken(step, message, rule),
        });
        let Some(known) = start.leaves else {
            return false;
        };
        if known == KnownState::Finished {
            self.assume(&format!("{name}.task"), FINISHED);
        }
        self.steps.extend(webhook.map(|it| Step::new("await", it)));
        self.tasks.push(Task {
            known,
            context: neighbour.map_or(self.tasks.len(), |it| self.tasks[it].context),
            handle: (!streams).then(|| (name.clone(), ".task")),
            open_streams: Vec::from_iter(stays_open.then(|| name.clone())),
            configs: Vec::new(),
            name,
        });
        true
    }

    fn follow_up(&mut self, index: usize, turn: &Turn) {
        let message = &self.with_accepted_parts(&turn.message);
        if self.tasks[index].known != KnownState::Paused {
            return self.send_unasked(index, message);
        }
        let is_last = turn.is_last || !self.features.more_turns;
        let name = self.name("answered");
        let streams = message.streams && self.features.streaming;
        let step = Step::new("call", operation(streams))
            .with("behaviour", if is_last { "answer" } else { "another-turn" })
            .with("params", params(message, self.fields(index, message)))
            .with("as", &*name);
        self.add_call(expect_taken(step, message, "turn.accepted"));
        if is_last {
            self.assume(&format!("{name}.task"), FINISHED);
            self.tasks[index].known = KnownState::Finished;
        }
    }

    /// Sends a message to a task that did not ask for one, in a single step.
    fn send_unasked(&mut self, index: usize, message: &Message) {
        let plain = Message {
            extras: None,
            ..message.clone()
        };
        let is_over = self.tasks[index].is_over();
        let fields = SendFields {
            returns_immediately: !is_over,
            ..self.fields(index, message)
        };
        let step = Step::new("call", Operation::SendMessage.name())
            .with("behaviour", "answer")
            .with("params", params(&plain, fields));
        if is_over {
            return self.add_call(step.expect_error("send.terminal", "UnsupportedOperation"));
        }
        self.tasks[index].known = KnownState::Nothing;
        self.add_call(step.expect_result_or("turn.while-working", "ClientError"));
    }

    fn with_accepted_parts(&self, message: &Message) -> Message {
        let mut message = message.clone();
        message.history_length = self.features.history_length(message.history_length);
        if let Some(extras) = &mut message.extras {
            extras.parts.retain(|part| self.features.can_send(part));
        }
        message
    }

    fn fields(&self, index: usize, message: &Message) -> SendFields {
        let task = &self.tasks[index];
        SendFields {
            task_id: Some(task.field("id")),
            context_id: message.in_context.then(|| task.field("contextId")),
            ..SendFields::default()
        }
    }

    fn read(&self, index: usize, history_length: Option<i32>) -> Step {
        let history_length = self.features.history_length(history_length);
        let params =
            json!({ "id": self.tasks[index].field("id"), "historyLength": history_length });
        Step::call(Operation::GetTask, without_unset(params)).expect("get.known")
    }

    fn get(&mut self, index: usize, history_length: Option<i32>) {
        self.add_call(self.read(index, history_length));
    }

    fn get_unknown(&mut self) {
        let call = Step::call(Operation::GetTask, json!({ "id": "${unknown}" }));
        self.add_call(call.expect_error("get.unknown", "TaskNotFound"));
    }

    /// The tasks that share a context with this one, itself included.
    fn context_of(&self, index: usize) -> impl Iterator<Item = &Task> {
        let context = self.tasks[index].context;
        self.tasks.iter().filter(move |it| it.context == context)
    }

    /// The checks add up the pages of a context, so one is listed only while no task in it changes.
    fn list(&mut self, index: Option<usize>, listing: &Listing) {
        if Operation::ListTasks
            .method_in(self.features.version)
            .is_none()
        {
            return;
        }
        let is_still = |it: &Task| it.is_over() || it.known == KnownState::Paused;
        let task = index.map(|it| &self.tasks[it]);
        let is_own =
            !listing.any_context && index.is_some_and(|it| self.context_of(it).all(is_still));
        let own = if is_own { task } else { None };
        let since = if listing.since_task { task } else { None };
        // Other sequences' tasks hold large parts, so a full page of them has to come without content.
        let is_light = is_own || (listing.history_length == Some(0) && !listing.with_artifacts);
        let page_size = match listing.page_size {
            Some(size) if is_light || size <= SHORT_PAGE => Some(size),
            _ => (!is_light).then_some(SHORT_PAGE),
        };
        let params = json!({
            "contextId": own.map(|it| it.field("contextId")),
            "status": listing.status,
            "statusTimestampAfter": since.map(|it| it.field("status.timestamp")),
            "pageSize": page_size,
            "historyLength": listing.history_length,
            "includeArtifacts": listing.with_artifacts,
        });
        let call = Step::call(Operation::ListTasks, without_unset(params));
        let Some(own) = own else {
            return self.add_call(call.expect("list.works"));
        };
        let mut expectations = vec![json!({ "rule": "list.works" })];
        if listing.status.is_none() && since.is_none() {
            let listed = json!({ "path": "$.tasks[*].id", "includes": own.field("id") });
            expectations.push(json!({ "rule": "list.own", "that": listed }));
        }
        // A page token belongs to the binding that gave it, so all pages come from this one.
        self.steps
            .push(call.with("all-pages", true).with("expect", expectations));
    }

    fn open_webhook(&mut self) -> String {
        let name = self.name("hook");
        self.steps.push(Step::new("webhook", &*name));
        name
    }

    fn configure_push(&mut self, index: usize, push: Push) {
        if !self.features.push {
            return;
        }
        let count = self.tasks[index].configs.len();
        let (step, expectation) = match push {
            Push::List => self.list_configs(index),
            Push::Create { has_id } => self.create_config(index, has_id),
            // With no config yet, making one is what leads on.
            Push::Get(_) | Push::Delete(_) if count == 0 => self.create_config(index, false),
            Push::Get(pick) => self.get_config(index, pick % count),
            Push::Delete(pick) => self.delete_config(index, pick % count),
        };
        // A finished task may refuse or drop configs.
        let task = &self.tasks[index];
        self.add_call(if task.is_over() {
            step
        } else {
            step.with("while", &*task.name).with("expect", expectation)
        });
    }

    fn create_config(&mut self, index: usize, has_id: bool) -> (Step, Value) {
        let (url, name) = (
            format!("${{{}.url}}", self.open_webhook()),
            self.name("config"),
        );
        let task = &mut self.tasks[index];
        let params =
            json!({ "taskId": task.field("id"), "id": has_id.then_some("${fresh}"), "url": url });
        let step = Step::call(
            Operation::CreateTaskPushNotificationConfig,
            without_unset(params),
        )
        .with("as", &*name)
        .with("skip-on", "ClientError");
        // The agent may give the new config the id of a deleted one.
        task.configs.retain(|config| !config.is_deleted);
        task.configs.push(Config {
            name,
            url,
            is_deleted: false,
        });
        (step, json!({ "rule": "push.create" }))
    }

    fn list_configs(&self, index: usize) -> (Step, Value) {
        let task = &self.tasks[index];
        let call = Step::call(
            Operation::ListTaskPushNotificationConfigs,
            json!({ "taskId": task.field("id") }),
        );
        let expectations: Vec<_> = task.configs.iter().map(Config::in_list).collect();
        if expectations.is_empty() {
            (call, Value::Null)
        } else {
            (call.with("all-pages", !self.elsewhere), expectations.into())
        }
    }

    fn get_config(&self, index: usize, place: usize) -> (Step, Value) {
        let config = &self.tasks[index].configs[place];
        let expectation = if config.is_deleted {
            json!({ "rule": "push.deleted", "error": "AnyError" })
        } else {
            let same_url = json!({ "path": "$.url", "equals": config.url });
            json!({ "rule": "push.config-kept", "that": same_url })
        };
        (
            self.call_on_config(Operation::GetTaskPushNotificationConfig, index, place),
            expectation,
        )
    }

    fn delete_config(&mut self, index: usize, place: usize) -> (Step, Value) {
        let config = &mut self.tasks[index].configs[place];
        let expectation = if std::mem::replace(&mut config.is_deleted, true) {
            json!({ "rule": "push.delete-repeat", "error": "TaskNotFound", "or-result": true })
        } else {
            json!({ "rule": "push.deleted" })
        };
        (
            self.call_on_config(Operation::DeleteTaskPushNotificationConfig, index, place),
            expectation,
        )
    }

    fn call_on_config(&self, operation: Operation, index: usize, place: usize) -> Step {
        let task = &self.tasks[index];
        Step::call(
            operation,
            json!({ "taskId": task.field("id"), "id": task.configs[place].id() }),
        )
    }
}

/// The fields of a send that its situation decides.
#[derive(Default)]
struct SendFields {
    task_id: Option<String>,
    context_id: Option<String>,
    webhook: Option<String>,
    returns_immediately: bool,
}

fn params(message: &Message, fields: SendFields) -> Value {
    let extras = message.extras.clone().unwrap_or_default();
    let parts =
        (!extras.parts.is_empty()).then(|| [vec!["${prompt}".into()], extras.parts].concat());
    let message_fields = json!({
        "taskId": fields.task_id,
        "contextId": fields.context_id,
        "parts": parts,
        "metadata": extras.metadata,
    });
    let webhook = fields
        .webhook
        .map(|name| json!({ "url": format!("${{{name}.url}}") }));
    let configuration = json!({
        "returnImmediately": fields.returns_immediately,
        "historyLength": message.history_length,
        "taskPushNotificationConfig": webhook,
    });
    without_unset(json!({
        "message": without_unset(message_fields),
        "configuration": without_unset(configuration),
    }))
}

/// An agent may refuse a part that it cannot use, but not break on it.
fn expect_taken(step: Step, message: &Message, rule: &str) -> Step {
    match &message.extras {
        Some(it) if !it.parts.is_empty() => step
            .with("skip-on", "ClientError")
            .expect("send.part-kinds"),
        _ => step.expect(rule),
    }
}

fn operation(streams: bool) -> &'static str {
    if streams {
        Operation::SendStreamingMessage.name()
    } else {
        Operation::SendMessage.name()
    }
}

struct Config {
    name: String,
    url: String,
    is_deleted: bool,
}

impl Config {
    fn id(&self) -> String {
        format!("${{{}.id}}", self.name)
    }

    /// What a list of its task's configs has to show of it.
    fn in_list(&self) -> Value {
        let (rule, test) = if self.is_deleted {
            ("push.deleted", "excludes")
        } else {
            ("push.listed", "includes")
        };
        json!({ "rule": rule, "that": { "path": "$.configs[*].url", test: self.url } })
    }
}
