//! The steps that start and continue tasks.

use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use super::{FINISHED, Known, Message, Step, Task, Writer};
use crate::explore::{
    moves::{First, Turn},
    script::without_unset,
};

/// The fields of a send that its situation decides.
#[derive(Default)]
struct Envelope {
    task_id: Option<String>,
    context_id: Option<String>,
    webhook: Option<String>,
    returns_immediately: bool,
}

fn params(message: &Message, envelope: Envelope) -> Value {
    let extras = message.extras.clone().unwrap_or_default();
    let parts =
        (!extras.parts.is_empty()).then(|| [vec!["${prompt}".into()], extras.parts].concat());
    let message_fields = json!({
        "taskId": envelope.task_id,
        "contextId": envelope.context_id,
        "parts": parts,
        "metadata": extras.metadata,
    });
    let webhook = envelope
        .webhook
        .map(|name| json!({ "url": format!("${{{name}.url}}") }));
    let configuration = json!({
        "returnImmediately": envelope.returns_immediately,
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
    match streams {
        true => Operation::SendStreamingMessage.name(),
        false => Operation::SendMessage.name(),
    }
}

impl Writer {
    /// Sends a first message, and tells whether it makes a task.
    pub(super) fn send(&mut self, first: &First, neighbour: Option<usize>) -> bool {
        let (start, message) = (first.start, &self.admitted(&first.message));
        let streams = message.streams && self.abilities.streaming;
        let is_settled = !matches!(
            start.leaves,
            Some(Known::Working | Known::Held | Known::Settling)
        );
        let has_webhook =
            first.has_webhook && self.abilities.push && start.leaves == Some(Known::Finished);
        let webhook = has_webhook.then(|| self.open_webhook());
        // In a context with an unfinished task, an agent may take a message as that task's.
        let neighbour =
            neighbour.filter(|it| message.in_context && self.context_of(*it).all(Task::is_over));
        let envelope = Envelope {
            context_id: neighbour.map(|it| self.tasks[it].field("contextId")),
            webhook: webhook.clone(),
            returns_immediately: !is_settled && !streams,
            ..Envelope::default()
        };
        let (name, stays_open) = (self.name("task"), streams && !is_settled);
        let step = Step::new(if stays_open { "open" } else { "call" }, operation(streams))
            .with("behaviour", start.behaviour)
            .with("params", params(message, envelope))
            .with("as", &*name);
        let rule = neighbour.map_or("send.accepted", |_| "context.continued");
        self.add_call(match webhook {
            Some(_) => step.with("skip-on", "ClientError").expect(rule),
            None => expect_taken(step, message, rule),
        });
        let Some(known) = start.leaves else {
            return false;
        };
        if known == Known::Finished {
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

    pub(super) fn follow_up(&mut self, index: usize, turn: &Turn) {
        let message = &self.admitted(&turn.message);
        if self.tasks[index].known != Known::Paused {
            return self.interject(index, message);
        }
        let is_last = turn.is_last || !self.abilities.more_turns;
        let name = self.name("answered");
        let streams = message.streams && self.abilities.streaming;
        let step = Step::new("call", operation(streams))
            .with("behaviour", if is_last { "answer" } else { "another-turn" })
            .with("params", params(message, self.envelope(index, message)))
            .with("as", &*name);
        self.add_call(expect_taken(step, message, "turn.accepted"));
        if is_last {
            self.assume(&format!("{name}.task"), FINISHED);
            self.tasks[index].known = Known::Finished;
        }
    }

    /// Sends a message to a task that did not ask for one, in a single step.
    pub(super) fn interject(&mut self, index: usize, message: &Message) {
        let plain = Message {
            extras: None,
            ..message.clone()
        };
        let is_over = self.tasks[index].is_over();
        let envelope = Envelope {
            returns_immediately: !is_over,
            ..self.envelope(index, message)
        };
        let step = Step::new("call", Operation::SendMessage.name())
            .with("behaviour", "answer")
            .with("params", params(&plain, envelope));
        if is_over {
            return self.add_call(step.expect_error("send.terminal", "UnsupportedOperation"));
        }
        self.tasks[index].known = Known::Nothing;
        self.add_call(step.expect_result_or("turn.while-working", "ClientError"));
    }

    fn admitted(&self, message: &Message) -> Message {
        let mut message = message.clone();
        if let Some(extras) = &mut message.extras {
            extras.parts.retain(|it| self.abilities.inputs.admit(it));
        }
        message
    }

    fn envelope(&self, index: usize, message: &Message) -> Envelope {
        let task = &self.tasks[index];
        Envelope {
            task_id: Some(task.field("id")),
            context_id: message.in_context.then(|| task.field("contextId")),
            ..Envelope::default()
        }
    }
}
