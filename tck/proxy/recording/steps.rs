//! From what calls showed of a task to the steps that take a mock's task the same way.
//!
//! The steps are legal whatever was shown: an artifact that came after the final state goes before
//! it, a chunk that appends to nothing begins its artifact, and so on.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::Value;

use super::{
    content::{Cleaner, one_or_list},
    yaml,
};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, Phase, Replica, field},
    },
    traffic::{End, Exchange, WireError},
};

/// Shorter pauses are the machine's, and not the agent's.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const SHORTEST_CHUNK_GAP: Duration = Duration::from_millis(20);

/// What has been recorded of one task, over all its turns.
#[derive(Default)]
pub(super) struct RecordedTask {
    /// By their ids on the wire.
    artifacts: HashMap<String, Artifact>,
    /// The ids of the agent's messages.
    said: HashSet<String>,
    /// The latest status, as it arrived.
    status: Value,
}

struct Artifact {
    /// A script tells artifacts apart by their names, so this is no other's.
    name: Option<String>,
    parts: Vec<String>,
}

/// The steps of one turn, while they are gathered.
pub(super) struct Steps<'t> {
    task: &'t mut RecordedTask,
    cleaner: &'t Cleaner,
    steps: Vec<(Duration, Step)>,
    /// The state or the error that ends the turn, unless more follows.
    last: Option<(Duration, Step)>,
    began: Duration,
    /// When the latest event came.
    clock: Duration,
    pub comments: Vec<String>,
}

enum Step {
    State { state: String, say: Vec<String> },
    Artifact(Chunks),
    Gate(&'static str),
    Error(ErrorKind, String),
}

/// An artifact, or chunks of one that follow each other.
struct Chunks {
    id: String,
    /// Its description, metadata and extensions.
    details: Vec<(&'static str, String)>,
    parts: Vec<String>,
    append: bool,
    /// How many events brought the parts.
    count: u32,
    last_at: Duration,
}

impl<'t> Steps<'t> {
    pub(super) fn new(task: &'t mut RecordedTask, cleaner: &'t Cleaner, began: Duration) -> Self {
        Self {
            task,
            cleaner,
            steps: Vec::new(),
            last: None,
            began,
            clock: began,
            comments: Vec::new(),
        }
    }

    /// Follows the task through a message's call, and the calls that began before the next message.
    pub(super) fn follow<'e>(
        &mut self,
        send: &Exchange,
        later: impl Iterator<Item = &'e Exchange>,
    ) {
        self.take_events(send);
        let (mut latest, mut is_canceled) = (send, false);
        for call in later {
            is_canceled |= call.is(Operation::CancelTask) && call.refusal().is_none();
            if self.last.is_some() {
                break;
            }
            if call.started >= self.clock || !call.is_stream() {
                self.take_events(call);
            } else {
                self.take_outcome(call);
            }
            latest = call;
        }
        match &self.last {
            // The client's cancel ends the mock's task too, if that waits for it.
            Some((_, Step::State { state, .. })) if is_canceled && state == "canceled" => {
                self.steps
                    .push((Duration::ZERO, Step::Gate("until-canceled")));
                self.last
                    .iter_mut()
                    .for_each(|(at, _)| *at = Duration::ZERO);
            }
            Some(_) => {}
            None => self.end_unsettled(latest),
        }
    }

    fn take_events(&mut self, call: &Exchange) {
        let is_send = call.operation().is_some_and(Operation::sends_message);
        for (at, reply) in call.timed_replies() {
            if let Some(event) = reply.result().and_then(|result| call.event_in(result)) {
                self.take(event, at);
            } else if let Some(error) = reply.error().filter(|_| is_send && self.last.is_none()) {
                self.last = Some((at, self.error(error)));
            }
        }
    }

    /// A stream that overlaps what is recorded repeats its chunks, so only its result counts.
    fn take_outcome(&mut self, stream: &Exchange) {
        let mut replica = Replica::new(stream.version);
        for result in stream.results() {
            Event::of(&result)
                .into_iter()
                .for_each(|it| replica.apply(it));
        }
        if let Some(last) = stream.frames.last().filter(|last| last.at > self.clock) {
            self.take(Event::Task(&replica.task), last.at);
        }
    }

    fn take(&mut self, event: Event, at: Duration) {
        self.clock = self.clock.max(at);
        match event {
            Event::Task(task) => {
                let current = field(&task["status"]["message"], "messageId");
                // What the agent said on the way is in the history, after the client's last message.
                let history = items(&task["history"]).rsplit(|it| it["role"] == "ROLE_USER");
                for message in history.take(1).flatten() {
                    if field(message, "messageId").is_some_and(|id| Some(id) != current) {
                        self.say(message, at);
                    }
                }
                for artifact in items(&task["artifacts"]) {
                    self.take_stored(artifact, at);
                }
                // The answer to a follow-up may begin with the pause that it ends, or with the
                // working state that a mock enters by itself.
                let resumes = self.steps.is_empty()
                    && self.last.is_none()
                    && !self.task.status.is_null()
                    && task::state(task) == "TASK_STATE_WORKING"
                    && current.is_none();
                if resumes {
                    self.task.status = task["status"].clone();
                } else if task["status"] != self.task.status {
                    self.take_status(task, at);
                }
            }
            Event::Status(update) => self.take_status(update, at),
            Event::Message(message) => self.say(message, at),
            Event::Artifact(update) => {
                let artifact = &update["artifact"];
                let parts = self.cleaner.parts(artifact);
                self.add_artifact(artifact, parts, update["append"] == true, at);
            }
        }
    }

    fn say(&mut self, message: &Value, at: Duration) {
        let id = field(message, "messageId");
        let is_new = id.is_none_or(|id| self.task.said.insert(id.to_owned()));
        if is_new && self.last.is_none() {
            let (state, say) = ("working".to_owned(), self.cleaner.parts(message));
            self.steps.push((at, Step::State { state, say }));
        }
    }

    fn take_status(&mut self, holder: &Value, at: Duration) {
        let (state, phase) = (task::state(holder), Phase::of(holder));
        let has_ended = Phase::named(self.task.status["state"].as_str().unwrap_or_default());
        if phase == Phase::Unknown || (has_ended == Phase::Terminal && self.last.is_some()) {
            return;
        }
        self.task.status = holder["status"].clone();
        if state == "TASK_STATE_SUBMITTED" {
            return;
        }
        let message = &holder["status"]["message"];
        (self.task.said).extend(field(message, "messageId").map(str::to_owned));
        let state = state.trim_start_matches("TASK_STATE_");
        let (state, say) = (
            state.to_lowercase().replace('_', "-"),
            self.cleaner.parts(message),
        );
        // The task has gone on by itself. Only a request for authorization may do that in a script.
        if let Some((since, Step::State { state: pause, say })) = self.last.take()
            && pause != state
        {
            let is_for_input = pause == "input-required";
            let state = if is_for_input {
                "working".to_owned()
            } else {
                pause
            };
            self.steps.push((since, Step::State { state, say }));
        }
        let step = (at, Step::State { state, say });
        if phase == Phase::Active {
            self.steps.push(step);
        } else {
            self.last = Some(step);
        }
    }

    /// An artifact as a task holds it, of which some or all may be recorded already.
    fn take_stored(&mut self, artifact: &Value, at: Duration) {
        let parts = self.cleaner.parts(artifact);
        let known = self.task.artifacts.get(&id_of(artifact));
        match known.map(|known| &known.parts) {
            Some(known) if known.starts_with(&parts) => {}
            Some(known) if parts.starts_with(known) => {
                self.add_artifact(artifact, parts[known.len()..].to_vec(), true, at);
            }
            _ => self.add_artifact(artifact, parts, false, at),
        }
    }

    fn add_artifact(&mut self, wire: &Value, mut parts: Vec<String>, append: bool, at: Duration) {
        if parts.is_empty() {
            return;
        }
        let id = id_of(wire);
        if !self.task.artifacts.contains_key(&id) {
            let name = field(wire, "name").map(|name| self.unused_name(&self.cleaner.text(name)));
            let parts = Vec::new();
            self.task
                .artifacts
                .insert(id.clone(), Artifact { name, parts });
        }
        let is_begun = self.steps.iter().rev().any(|(_, step)| step.is_of(&id));
        let whole = self.task.artifacts.get_mut(&id).expect("it was just added");
        if !append {
            whole.parts.clear();
        }
        whole.parts.extend_from_slice(&parts);
        // A rule can append only to what it has begun itself.
        if !is_begun {
            parts.clone_from(&whole.parts);
        }
        let (append, details) = (append && is_begun, self.details(wire));
        if let Some((_, Step::Artifact(chunks))) = self.steps.last_mut()
            && (append && chunks.id == id)
            && (parts.len() == 1 && chunks.parts.len() == chunks.count as usize)
        {
            chunks.parts.extend(parts);
            (chunks.count, chunks.last_at) = (chunks.count + 1, at);
            return;
        }
        let chunks = Chunks {
            id,
            details,
            parts,
            append,
            count: 1,
            last_at: at,
        };
        self.steps.push((at, Step::Artifact(chunks)));
    }

    fn details(&self, artifact: &Value) -> Vec<(&'static str, String)> {
        let description = field(artifact, "description").map(|it| self.cleaner.literal(it));
        let uris = items(&artifact["extensions"])
            .iter()
            .filter_map(Value::as_str);
        let uris = Vec::from_iter(uris.map(|uri| yaml::string(&self.cleaner.text(uri))));
        let details = [
            ("description", description),
            ("metadata", self.cleaner.metadata(artifact)),
            ("extensions", (!uris.is_empty()).then(|| yaml::list(uris))),
        ];
        let present = |(key, value): (_, Option<_>)| Some((key, value?));
        details.into_iter().filter_map(present).collect()
    }

    fn unused_name(&self, wanted: &str) -> String {
        let artifacts = self.task.artifacts.values();
        let taken: HashSet<_> = artifacts.filter_map(|it| it.name.as_deref()).collect();
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        names
            .find(|name| !taken.contains(name.as_str()))
            .expect("they have no end")
    }

    fn error(&self, error: &WireError) -> Step {
        let kind = error.kind.unwrap_or(ErrorKind::Internal);
        Step::Error(kind, self.cleaner.literal(&error.message))
    }

    /// A script's task has to end or to pause, even if no call showed that.
    fn end_unsettled(&mut self, latest: &Exchange) {
        let state = |state: &str| Step::State {
            state: state.to_owned(),
            say: Vec::new(),
        };
        let status = self.task.status.clone();
        let is_paused =
            Phase::named(status["state"].as_str().unwrap_or_default()) == Phase::Interrupted;
        let was_to_settle = latest.is_stream() || latest.is_blocking_send();
        let last = match latest.end {
            _ if is_paused => {
                return self.take_status(&serde_json::json!({ "status": status }), self.clock);
            }
            End::Cut(_) => Step::Error(ErrorKind::Internal, yaml::string("the connection was cut")),
            End::Complete if was_to_settle => state("completed"),
            _ => {
                self.steps.push((self.clock, Step::Gate("unfinished")));
                state("completed")
            }
        };
        self.comments
            .push("No call showed how this task ends.".to_owned());
        self.last = Some((self.clock, last));
    }

    /// The lines of YAML, without their indent.
    pub(super) fn lines(mut self) -> Vec<Line> {
        let steps = Vec::from_iter(self.steps.drain(..).chain(self.last.take()));
        let (mut lines, mut clock, mut needs_pause) = (Vec::new(), self.began, false);
        for (place, (at, step)) in steps.iter().enumerate() {
            // With no pause after it, a request for authorization would wait for a message.
            let least = if needs_pause {
                SHORTEST_WAIT
            } else {
                Duration::ZERO
            };
            let wait = at.saturating_sub(clock).max(least);
            if wait >= SHORTEST_WAIT {
                lines.push(Line::Time(format!("- wait: {}", rounded(wait))));
            }
            (clock, needs_pause) = (clock.max(*at), false);
            let members = match step {
                Step::Artifact(chunks) => {
                    let mut later = steps[place + 1..].iter().map(|(_, step)| step);
                    let next = later.find(|step| step.is_of(&chunks.id));
                    lines.extend(self.artifact_lines(
                        chunks,
                        next,
                        chunks.last_at.saturating_sub(*at),
                    ));
                    clock = clock.max(chunks.last_at);
                    continue;
                }
                Step::Gate(name) => vec![("gate", (*name).to_owned())],
                Step::Error(kind, text) => {
                    vec![("error", kind.to_string()), ("message", text.clone())]
                }
                Step::State { state, say } => {
                    needs_pause = state == "auth-required";
                    let say = match &say[..] {
                        [] => needs_pause.then(|| "Authorization is required.".to_owned()),
                        say => Some(one_or_list(say)),
                    };
                    let state = [("state", state.clone())].into_iter();
                    state.chain(say.map(|say| ("say", say))).collect()
                }
            };
            lines.push(Line::Text(match &members[..] {
                [(key, value)] => format!("- {key}: {value}"),
                _ => format!("- {}", yaml::map(members)),
            }));
        }
        lines
    }

    /// `next` is the next step of the same artifact, and `span` the time that the chunks took.
    fn artifact_lines(
        &mut self,
        chunks: &Chunks,
        next: Option<&Step>,
        span: Duration,
    ) -> Vec<Line> {
        if next.is_some() && self.task.artifacts[&chunks.id].name.is_none() {
            let name = Some(self.unused_name("artifact"));
            self.task
                .artifacts
                .get_mut(&chunks.id)
                .expect("it is known")
                .name = name;
        }
        let name = self.task.artifacts[&chunks.id].name.as_deref();
        let has_more = matches!(next, Some(Step::Artifact(next)) if next.append);
        let mut members = Vec::from_iter(name.map(|name| ("name", yaml::string(name))));
        members.push(("content", one_or_list(&chunks.parts)));
        members.extend(chunks.details.iter().cloned());
        members.extend(chunks.append.then(|| ("append", "true".to_owned())));
        members.extend(has_more.then(|| ("more", "true".to_owned())));
        if chunks.count == 1 {
            return vec![Line::Text(format!("- artifact: {}", yaml::map(members)))];
        }
        members.push(("chunks", "parts".to_owned()));
        let member = |(key, value)| Line::Text(format!("    {key}: {value}"));
        let mut lines = vec![Line::Text("- artifact:".to_owned())];
        lines.extend(members.into_iter().map(member));
        let gap = span / (chunks.count - 1);
        if gap >= SHORTEST_CHUNK_GAP {
            lines.push(Line::Time(format!("    every: {}", rounded(gap))));
        }
        lines
    }
}

/// A line of a rule's answer.
#[derive(PartialEq)]
pub(super) enum Line {
    Text(String),
    /// One that only gives a time, and so differs from run to run.
    Time(String),
}

impl Line {
    pub(super) fn indented(self) -> Self {
        match self {
            Self::Text(line) => Self::Text(format!("  {line}")),
            Self::Time(line) => Self::Time(format!("  {line}")),
        }
    }
}

impl Step {
    fn is_of(&self, artifact_id: &str) -> bool {
        matches!(self, Self::Artifact(chunks) if chunks.id == artifact_id)
    }
}

/// An artifact that has no id is told by its name.
fn id_of(artifact: &Value) -> String {
    let id = field(artifact, "artifactId").or(field(artifact, "name"));
    id.unwrap_or_default().to_owned()
}

/// To one significant digit, and to whole seconds from ten on.
fn rounded(time: Duration) -> String {
    let millis = time.as_millis();
    let unit = 10_u128.pow(millis.ilog10().min(3));
    match (millis + unit / 2) / unit * unit {
        short @ ..1000 => format!("{short}ms"),
        long => format!("{}s", long / 1000),
    }
}
