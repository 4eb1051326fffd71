//! One fault of an agent is reported as one cause, and not as all that follows from it.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::{Binding, Operation, Version};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::{Value, json};

use super::{
    discovery::with_card,
    reply,
    server::{Call, Server},
};
use crate::support::*;

const ONE_INTERFACE: &str = "--binding jsonrpc --protocol 1.0";

fn in_front(answer: impl Fn(&Call) -> Option<Response> + Send + Sync + 'static) -> Server {
    let fixture = Fixture::builder().speed(4.0);
    Server::start(fixture, move |call, _| {
        if call.binding == Binding::Card {
            None
        } else {
            answer(call)
        }
    })
}

/// The report, and the title of each cause that is no warning.
fn run(url: &str, options: &str, exit_code: i32) -> (Value, Vec<String>) {
    let ran = Project::new().run(&format!("--target {url} --report json=- {options}"));
    let report = ran.exits(exit_code).json();
    let causes = items(&report["causes"])
        .iter()
        .filter(|cause| cause["level"] != "should");
    let titles = causes
        .map(|cause| cause["title"].as_str().unwrap().to_owned())
        .collect();
    (report, titles)
}

#[test]
fn a_worker_that_a_request_kills_is_one_error() {
    let is_dead = AtomicBool::new(false);
    let server = in_front(move |call| {
        let is_dead = is_dead.fetch_or(call.operation == Some(Operation::CancelTask), SeqCst);
        is_dead.then(|| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    });
    let (report, causes) = run(
        &server.url,
        &format!("{ONE_INTERFACE} --only cancel/unknown-task --only get --only list --jobs 1"),
        3,
    );
    assert_eq!(causes.len(), 1, "{causes:?}");
    let statement = report["causes"][0]["statement"].as_str().unwrap();
    assert!(
        statement.contains("stopped answering") && statement.contains("CancelTask"),
        "{statement}"
    );
}

#[test]
fn an_agent_that_fails_on_numeric_ids_is_judged_with_text_ids() {
    let server = in_front(|call| {
        let error = json!({ "jsonrpc": "2.0", "id": call.json["id"], "error": { "code": -32603, "message": "no" } });
        call.json["id"].is_number().then(|| {
            (
                StatusCode::INTERNAL_SERVER_ERROR,
                reply::json(error.to_string()),
            )
                .into_response()
        })
    });
    let options = format!("{ONE_INTERFACE} --only jsonrpc --only get --only list");
    assert_eq!(run(&server.url, &options, 1).1, ["jsonrpc.any-id"]);
}

#[test]
fn an_agent_with_one_error_code_is_not_blamed_for_ids_and_batches() {
    let agent = Agent::start(Fixture::builder().fault("unknown-task-crashes"));
    let options = format!("{ONE_INTERFACE} --only jsonrpc --only get/unknown-task");
    assert_eq!(run(&agent.url, &options, 1).1, ["get.unknown"]);
}

#[test]
fn a_url_that_serves_only_streaming_sends_is_one_finding_that_a_baseline_can_hold() {
    let server = in_front(|call| {
        let refusal = (
            StatusCode::BAD_REQUEST,
            reply::json(r#"{"detail": "not a stream"}"#),
        );
        (call.operation != Some(Operation::SendStreamingMessage)).then(|| refusal.into_response())
    });
    let (report, causes) = run(&server.url, ONE_INTERFACE, 1);
    assert_eq!(causes, ["operation.served"]);
    assert!(!outcomes(&report).iter().any(|it| it.ends_with(" error")));
}

#[test]
fn a_card_that_claims_the_other_version_is_one_finding() {
    let old = Agent::start(Fixture::builder().protocols([Version::V0_3]));
    let url = format!("{}/jsonrpc", old.url.trim_end_matches('/'));
    let server = with_card(move |card| card["supportedInterfaces"][0]["url"] = url.as_str().into());
    let (report, causes) = run(&server.url, ONE_INTERFACE, 1);
    assert_eq!(causes, ["interface.answers"]);
    assert!(report.to_string().contains("speaks only A2A 0.3"));
}

#[test]
fn an_agent_that_works_only_on_text_gets_text_whatever_its_card_says() {
    let agent = Agent::scripted(
        "card: { defaultInputModes: [application/json, text/csv] }\nrules: [steps: [state: failed]]",
    );
    run(&agent.url, "--binding rest --only send/plain-message", 3);
    let agent = Agent::start(Fixture::builder().quirk("any-media-type").script(
        "card: { defaultInputModes: [application/json] }\n\
         rules: [{ when: { contains: check }, steps: [state: completed] }, steps: [state: failed]]",
    ));
    run(&agent.url, "--binding rest --only send/plain-message", 0);
}

#[test]
fn a_proved_hang_is_a_finding_and_no_error() {
    let options = "--fault stream-never-closes --only stream/task --timeout 3s --report json=-";
    let ran = Project::new().run(&format!("--fixture {ONE_INTERFACE} {options}"));
    let report = ran.exits(1).json();
    let titles = items(&report["causes"]).iter().map(|it| &it["title"]);
    assert_eq!(Vec::from_iter(titles), ["stream.closes"]);
}

#[test]
fn a_few_connections_that_are_cut_in_a_row_are_no_stopped_agent() {
    let agent = Agent::scripted(
        "trouble: [{ operation: [GetTask, CancelTask], cut: true, nth: 2, times: 7 }]",
    );
    run(
        &agent.url,
        &format!("{ONE_INTERFACE} --only cancel/unknown-task"),
        0,
    );
}

#[test]
fn a_task_that_only_reads_deny_is_found_behind_many_newer_ones() {
    let agent = Agent::start(Fixture::builder().fault("working-task-not-stored"));
    assert_eq!(run(&agent.url, "", 1).1, ["get.known"]);
}

#[test]
fn a_refused_cancel_is_blamed_on_the_check_that_gave_the_task_a_config() {
    let has_config = AtomicBool::new(false);
    let fixture = Fixture::builder().echo(Duration::from_secs(2));
    let server = Server::start(fixture, move |call, _| {
        let is_create = call.operation == Some(Operation::CreateTaskPushNotificationConfig);
        let is_cancel = call.operation == Some(Operation::CancelTask);
        has_config.fetch_or(is_create, SeqCst);
        let error = json!({ "code": -32602, "message": "the webhook is blocked" });
        let refusal = json!({ "jsonrpc": "2.0", "id": call.json["id"], "error": error });
        (is_cancel && has_config.load(SeqCst)).then(|| reply::json(refusal.to_string()))
    });
    let checks = "--only cancel/working-task,sequence/cancel-with-config";
    let (report, _) = run(&server.url, &format!("{ONE_INTERFACE} {checks}"), 1);
    assert_eq!(
        report["causes"][0]["scenarios"],
        json!(["sequence/cancel-with-config"])
    );
}
