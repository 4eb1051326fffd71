//! The lines of the log. They leave out headers, queries and whole bodies, which hold credentials.

use std::time::SystemTime;

use serde_json::Value;
use url::Url;

use super::{End, Request, Response, WebhookAttempt};

/// Of a longer stream, this many events are shown from each end.
const EVENTS_AT_EACH_END: usize = 10;
const INDENT: &str = "                          ";

/// A line for the call, and one for its reply or for each of its events.
pub(super) fn of_call(request: &Request) -> String {
    let answer = request.response.as_ref().map(answer_lines);
    let lines = answer.into_iter().flatten();
    call_line(request) + &String::from_iter(lines.map(|line| format!("{INDENT}{line}\n")))
}

pub(super) fn of_webhook(attempt: &WebhookAttempt) -> String {
    let place = Url::parse(&attempt.url).map(|url| url.origin().ascii_serialization() + url.path());
    let event: Value = serde_json::from_slice(&attempt.body).unwrap_or_default();
    let answer = match attempt.status {
        Some(status) => status.to_string(),
        None => clip(attempt.error.as_deref().unwrap_or_default(), 160),
    };
    format!(
        "{}      webhook {} {} -> {answer} in {:.1} ms, attempt {}\n",
        time_of_day(attempt.time),
        clip(&place.unwrap_or_default(), 120),
        describe(&event),
        attempt.duration_ms.unwrap_or_default(),
        attempt.attempt,
    )
}

fn answer_lines(response: &Response) -> Vec<String> {
    let events = response.events();
    let mut lines = Vec::from_iter(
        events
            .iter()
            .map(|event| format!("+{:.1} ms {}", event.after_ms, describe(&event.result))),
    );
    let middle = EVENTS_AT_EACH_END..lines.len().saturating_sub(EVENTS_AT_EACH_END);
    if middle.len() > 1 {
        let note = format!("({} more events)", middle.len());
        lines.splice(middle, [note]);
    }
    let reply = response.result();
    lines.extend(reply.as_ref().and_then(|reply| content(payload(reply))));
    lines
}

/// The task, message or update inside the wrapper that 1.0 has and 0.3 does not.
fn payload(message: &Value) -> &Value {
    let mut wrappers = ["task", "message", "statusUpdate", "artifactUpdate"].into_iter();
    wrappers.find_map(|key| message.get(key)).unwrap_or(message)
}

fn describe(event: &Value) -> String {
    let payload = payload(event);
    let kind = match payload["status"]["state"].as_str() {
        Some(state) => clip(state.trim_start_matches("TASK_STATE_"), 40),
        None if payload.get("artifact").is_some() => "artifact".to_owned(),
        None if payload.get("parts").is_some() => "message".to_owned(),
        None if payload.get("error").is_some() => "error".to_owned(),
        None => "event".to_owned(),
    };
    Vec::from_iter([kind].into_iter().chain(content(payload))).join(" ")
}

/// The start of what the agent says in a task, message or update.
fn content(payload: &Value) -> Option<String> {
    let places = [
        "/parts",
        "/artifact/parts",
        "/artifacts/0/parts",
        "/status/message/parts",
    ];
    let parts = places
        .iter()
        .find_map(|place| payload.pointer(place)?.as_array())?;
    let text = String::from_iter(parts.iter().map(|part| match part["text"].as_str() {
        Some(text) => text,
        None if part.get("data").is_some() => "<data>",
        None => "<file>",
    }));
    Some(format!("\"{}\"", clip(&text, 160)))
}

/// In UTC, to the millisecond.
fn time_of_day(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()[11..23].to_owned()
}

fn call_line(request: &Request) -> String {
    let outcome = &request.outcome;
    let text = request
        .params
        .as_ref()
        .and_then(|it| it.pointer("/message/parts/0/text")?.as_str());
    let agent = request
        .agent
        .splitn(4, '/')
        .nth(3)
        .map(|path| format!("/{}", path.trim_end_matches('/')));
    let asked = match request.operation {
        Some(operation) => [
            agent,
            operation
                .method_in(request.protocol_version.unwrap_or_default())
                .map(str::to_owned),
        ],
        None => [Some(request.method.clone()), Some(clip(&request.path, 80))],
    };
    let answer = match (&outcome.error, outcome.state) {
        (Some(error), _) => Some(format!(
            "{error}: {}",
            clip(outcome.message.as_deref().unwrap_or_default(), 160)
        )),
        (None, Some(state)) => Some(state.trim_start_matches("TASK_STATE_").to_owned()),
        (None, None) => outcome.status.map(|it| it.to_string()),
    };
    let rest = [
        text.map(|it| format!("\"{}\"", clip(it, 40))),
        request
            .caller
            .as_ref()
            .map(|it| format!("as {}", clip(it, 40))),
        Some("->".to_owned()),
        answer,
        outcome.task_id.as_deref().map(|it| clip(it, 80)),
        outcome.events.map(|count| format!("({count} events)")),
        (outcome.end == End::Disconnected).then(|| "disconnected".to_owned()),
        outcome.duration_ms.map(|time| format!("in {time:.1} ms")),
        request
            .rule_note()
            .map(|note| format!("({})", clip(&note, 80))),
    ];
    let words: Vec<_> = asked.into_iter().chain(rest).flatten().collect();
    let binding = request
        .binding
        .map_or_else(|| "-".to_owned(), |it| it.to_string());
    format!(
        "{} {:>4} {binding:<7} {}\n",
        time_of_day(request.time),
        request.sequence,
        words.join(" ")
    )
}

/// Shortens a client's text, and escapes whatever could steer a terminal.
fn clip(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    let shown = text[..end].escape_debug().to_string().replace("\\'", "'");
    if end < text.len() {
        shown + "..."
    } else {
        shown
    }
}
