//! An exchange as it may be shown: masked, and cut to a readable size.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::{
    Binding, Caller,
    protocol::{
        json,
        task::{self, Event},
    },
    report::{
        Evidence, HttpPart, StreamEvent,
        secrets::{MASK, Secrets},
    },
    traffic::{End, Exchange, Frame, Payload, Subject, Transcript},
};

const LONGEST_BODY: usize = 8 * 1024;
const LONGEST_EVENT: usize = 2 * 1024;
/// Of a longer stream, this many events are shown from each end.
const EVENTS_AT_EACH_END: usize = 20;

pub(crate) fn of(exchange: &Exchange, transcript: &Transcript, secrets: &Secrets) -> Evidence {
    let request = &exchange.request;
    let millis = |time: std::time::Duration| time.as_micros() as f64 / 1000.0;
    let sent = match (exchange.binding, exchange.subject) {
        (Binding::Grpc, Subject::Call(_)) => request.params.to_string(),
        _ => json::excerpt(&request.body),
    };
    let events_omitted = exchange.frames.len().saturating_sub(2 * EVENTS_AT_EACH_END);
    let (early, late) = exchange
        .frames
        .split_at(exchange.frames.len().min(EVENTS_AT_EACH_END));
    let event = |frame: &Frame| {
        let (summary, data) = describe(exchange, frame);
        let at_ms = millis(frame.at - exchange.started);
        StreamEvent {
            at_ms,
            summary: secrets.mask_and_cut(&summary, 100),
            data: secrets.mask_and_cut(&data, LONGEST_EVENT),
        }
    };
    Evidence {
        binding: exchange.binding,
        operation: exchange.name().to_owned(),
        caller: exchange.caller(),
        method: request.method.to_string(),
        url: secrets.mask(request.url.as_str()),
        request: HttpPart {
            headers: sent_headers(exchange, secrets),
            body: secrets.mask_and_cut(&sent, LONGEST_BODY),
        },
        status: exchange.status().map(|it| it.as_u16()),
        response: exchange
            .response
            .as_ref()
            .map_or_else(HttpPart::default, |response| HttpPart {
                headers: secrets.mask_headers(&response.headers_and_trailers()),
                body: secrets.mask_and_cut(
                    &received(exchange, &response.body, transcript),
                    LONGEST_BODY,
                ),
            }),
        events: early
            .iter()
            .chain(&late[events_omitted..])
            .map(event)
            .collect(),
        events_omitted,
        ending: match &exchange.end {
            End::Dropped => Some("the kit hung up".to_owned()),
            _ => exchange
                .trouble()
                .map(|trouble| secrets.mask(&trouble.message)),
        },
        note: exchange.note.as_ref().map(|note| secrets.mask(note)),
        concurrent: is_concurrent(exchange, transcript),
        started_ms: millis(exchange.started),
        duration_ms: millis(exchange.duration()),
    }
}

fn is_concurrent(exchange: &Exchange, transcript: &Transcript) -> bool {
    let overlaps = |other: &Exchange| {
        let is_other_call = other.subject != Subject::Webhook && !std::ptr::eq(other, exchange);
        is_other_call && other.started < exchange.ended && exchange.started < other.ended
    };
    let names = |url: &str| json::excerpt(&exchange.request.body).contains(url);
    transcript.judged().any(|(_, other)| overlaps(other))
        || transcript
            .webhook_waits()
            .iter()
            .any(|wait| names(&wait.url))
}

/// Requests for a card or its keys.
pub(crate) fn of_fetches(fetches: &[Exchange], secrets: &Secrets) -> Vec<Evidence> {
    let shown = |fetch| of(fetch, &Transcript::default(), secrets);
    fetches.iter().map(shown).collect()
}

/// Credentials that nobody issued are shown, since a reader needs them to repeat the call.
fn sent_headers(exchange: &Exchange, secrets: &Secrets) -> Vec<(String, String)> {
    let headers = &exchange.request.headers;
    if exchange.caller() != Caller::Wrong {
        return secrets.mask_headers(headers);
    }
    let shown = headers
        .iter()
        .map(|(name, value)| (name.to_string(), secrets.mask_header(value)));
    shown.collect()
}

fn received(exchange: &Exchange, body: &Bytes, transcript: &Transcript) -> String {
    let may_list = exchange.may_list();
    match (exchange.binding, exchange.payload()) {
        (Binding::Grpc, Some(Payload::Result(result))) if may_list => {
            without_others_tasks(result, transcript).to_string()
        }
        (Binding::Grpc, Some(Payload::Result(result))) => result.to_string(),
        (Binding::Grpc, Some(Payload::Error(error))) => {
            json!({ "code": error.label, "message": error.message, "details": error.details })
                .to_string()
        }
        (_, Some(Payload::Error(_))) => json::excerpt(body),
        _ if may_list => match json::parse(body) {
            Ok(document) => without_others_tasks(&document, transcript).to_string(),
            Err(_) if exchange.subject == Subject::Raw || body.is_empty() => json::excerpt(body),
            Err(_) => MASK.to_owned(),
        },
        _ => json::excerpt(body),
    }
}

fn describe(exchange: &Exchange, frame: &Frame) -> (String, String) {
    let payload = exchange.decode(frame).payload;
    let data = match &payload {
        Payload::Result(result) if exchange.binding == Binding::Grpc => result.to_string(),
        _ => json::excerpt(&frame.data),
    };
    let summary = match &payload {
        Payload::Result(result) => {
            Event::of(result).map_or_else(|| "unknown event".to_owned(), Event::summary)
        }
        Payload::Error(error) => format!("error {}", error.label),
        Payload::Unreadable(_) => "unreadable".to_owned(),
    };
    (summary, data)
}

/// A result in which each listed task that the scenario did not make keeps only its state and
/// time. A list in a wrong form, such as a bare array, is masked all the same.
pub(crate) fn without_others_tasks(result: &Value, transcript: &Transcript) -> Value {
    let mask = |listed: &Value| match task::id(listed) {
        Some(id) if transcript.owns(id) => listed.clone(),
        _ if listed.get("status").is_none() && listed.get("history").is_none() => listed.clone(),
        _ => {
            let (state, time) = (&listed["status"]["state"], &listed["status"]["timestamp"]);
            json!({ "id": MASK, "status": { "state": state, "timestamp": time } })
        }
    };
    match result {
        Value::Array(listed) => listed.iter().map(mask).collect(),
        Value::Object(members) => {
            let masked = |(key, member): (&String, &Value)| {
                let may_list = key == "result" || member.is_array();
                (
                    key.clone(),
                    if may_list {
                        without_others_tasks(member, transcript)
                    } else {
                        member.clone()
                    },
                )
            };
            Value::Object(members.iter().map(masked).collect())
        }
        other => other.clone(),
    }
}
