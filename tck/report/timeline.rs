//! A task's conversation, as the HTML report shows it.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::{Evidence, Party, evidence, secrets::Secrets};
use crate::{
    protocol::{
        json::items,
        task::{self, Event, field},
    },
    traffic::{Decoded, Exchange, Payload, Transcript},
};

const LONGEST_TEXT: usize = 400;
/// Of a longer reply, the rows in the middle are left out.
const MOST_ROWS_OF_A_REPLY: usize = 40;

/// What the client and the agent said about one task, in the order of time.
#[derive(Debug, Serialize)]
pub(crate) struct Timeline {
    task_id: Option<String>,
    /// The text of the first message.
    subject: String,
    /// The latest state that was seen.
    state: String,
    has_findings: bool,
    rows: Vec<Row>,
}

#[derive(Debug, Serialize)]
struct Row {
    /// From the first call.
    seconds: f64,
    party: Party,
    label: String,
    text: String,
    /// On a request: the rules that its call broke, and the call in full.
    rules: Vec<String>,
    exchange: Option<Evidence>,
}

/// A reply or an event, or several chunks of one artifact.
struct Said {
    at: Duration,
    label: String,
    text: String,
    chunks: usize,
}

impl Timeline {
    /// Each call comes with the rules that it broke.
    pub(crate) fn new<'c>(
        task_id: Option<&str>,
        calls: impl Iterator<Item = (&'c Exchange, Vec<String>)> + Clone,
        secrets: &Secrets,
    ) -> Self {
        let began = calls.clone().map(|(call, _)| call.started).min();
        let shown = |text: &str| secrets.mask_and_cut(text, LONGEST_TEXT);
        let row = |at: Duration, party, label: &str, text: &str| Row {
            seconds: at.saturating_sub(began.unwrap_or_default()).as_secs_f64(),
            party,
            label: shown(label),
            text: shown(text),
            rules: Vec::new(),
            exchange: None,
        };
        let (mut rows, mut latest) = (Vec::new(), (Duration::ZERO, String::new()));
        for (call, rules) in calls {
            let sent = text_of(&call.request.params["message"]);
            rows.push(Row {
                rules,
                exchange: Some(evidence::of(call, &Transcript::default(), secrets)),
                ..row(call.started, Party::Client, call.name(), &sent)
            });
            for said in replies(call, &mut latest) {
                let label = match said.chunks {
                    1 => said.label,
                    chunks => format!("{}, {chunks} chunks", said.label),
                };
                rows.push(row(said.at, Party::Agent, &label, &said.text));
            }
        }
        rows.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        Self {
            task_id: task_id.map(shown),
            subject: rows.first().map(|it| it.text.clone()).unwrap_or_default(),
            state: shown(&latest.1),
            has_findings: rows.iter().any(|row| !row.rules.is_empty()),
            rows,
        }
    }
}

/// What came back in a call. `latest` is the newest state so far, with its time.
fn replies(call: &Exchange, latest: &mut (Duration, String)) -> Vec<Said> {
    let mut all: Vec<Said> = Vec::new();
    for (at, decoded) in call.timed_replies() {
        let event = decoded.result().and_then(|result| call.event_in(result));
        if let Some(event) = event.filter(|it| it.phase().is_some() && at >= latest.0) {
            *latest = (at, task::state(event.body()).to_owned());
        }
        let (label, text) = describe(&decoded, event);
        let appends = matches!(event, Some(Event::Artifact(update)) if update["append"] == true);
        match all.last_mut() {
            Some(last) if appends && last.label == label => {
                last.text += &text;
                last.chunks += 1;
            }
            _ => all.push(Said::new(at, label, text)),
        }
    }
    if all.len() > MOST_ROWS_OF_A_REPLY {
        let middle = MOST_ROWS_OF_A_REPLY / 2..all.len() - MOST_ROWS_OF_A_REPLY / 2;
        let text = format!("{} more", middle.len());
        let gap = Said::new(all[middle.start].at, "…".to_owned(), text);
        all.splice(middle, [gap]);
    }
    let trouble = call.trouble().map(|trouble| trouble.message);
    all.extend(trouble.map(|text| Said::new(call.ended, "not judged".to_owned(), text)));
    all
}

impl Said {
    fn new(at: Duration, label: String, text: String) -> Self {
        Self {
            at,
            label,
            text,
            chunks: 1,
        }
    }
}

/// A label and a text.
fn describe(decoded: &Decoded, event: Option<Event>) -> (String, String) {
    let Some(event) = event else {
        let label = match decoded.payload {
            Payload::Result(_) => "result",
            Payload::Error(_) => "error",
            Payload::Unreadable(_) => "unreadable",
        };
        return (label.to_owned(), decoded.payload.to_string());
    };
    let body = event.body();
    match event {
        Event::Message(message) => (event.summary(), text_of(message)),
        Event::Artifact(update) => {
            let name = field(&update["artifact"], "name").unwrap_or_default();
            (format!("artifact {name}"), text_of(&update["artifact"]))
        }
        Event::Task(_) | Event::Status(_) => {
            let holders = items(&body["artifacts"]).iter();
            let texts = holders.chain([&body["status"]["message"]]).map(text_of);
            let text = Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n");
            (event.summary(), text)
        }
    }
}

/// The parts of a message or an artifact, as text.
fn text_of(holder: &Value) -> String {
    let text = |part: &Value| match (part["text"].as_str(), part.get("data")) {
        (Some(text), _) => text.to_owned(),
        (None, Some(data)) => data.to_string(),
        (None, None) => format!(
            "[file {}]",
            field(part, "filename").unwrap_or("with no name")
        ),
    };
    items(&holder["parts"]).iter().map(text).collect()
}
