//! The kit as a guest: it sends nothing elsewhere, tidies up, and shows nobody else's tasks.

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::{Binding, CARD_PATH, Operation};
use serde_json::{Value, json};

use super::{
    bad_reply::redirect,
    discovery::with_card,
    reply,
    server::{Server, client},
};
use crate::support::*;

/// Requests for other hosts reach only this proxy, which answers each with the card, if it has one.
fn elsewhere(card: Option<String>) -> Server {
    Server::start(Fixture::builder(), move |_, _| {
        Some(reply::json(card.clone().unwrap_or_default()))
    })
}

fn check(target: &Server, proxy: &Server, options: &str) -> Ran {
    let project = Project::new();
    Ran::of(
        project
            .team_command(&target.url, &format!("--bearer s3cret {options}"))
            .env("HTTP_PROXY", &proxy.url),
    )
}

#[test]
fn no_redirect_of_an_operation_is_followed() {
    let other = elsewhere(None);
    let location = other.url.clone();
    let server = Server::start(Fixture::builder(), move |call, _| {
        (call.binding != Binding::Card).then(|| redirect(&location))
    });
    check(&server, &other, "")
        .exits(3)
        .says("follow no redirect");
    assert_eq!(other.calls.lock().len(), 0);
}

#[test]
fn a_card_sends_the_kit_to_no_other_host() {
    let other = elsewhere(None);
    let redirecting = Server::start(Fixture::builder(), |_, _| {
        Some(redirect("http://other.test/card.json"))
    });
    let pointing = with_card(|card| {
        card["supportedInterfaces"][0]["url"] = "http://other.test/jsonrpc".into()
    });
    for server in [redirecting, pointing] {
        check(&server, &other, "")
            .exits(3)
            .says("--allow-host other.test");
    }
    assert_eq!(other.calls.lock().len(), 0);
}

#[test]
fn a_card_on_another_host_is_fetched_without_credentials() {
    let server = with_card(|_| ());
    let card = server.behind.fixture.card().to_string();
    let other = elsewhere(Some(card));
    // A host is not trusted because its name occurs in one that the user gave.
    let options = format!(
        "--card http://other.test{CARD_PATH} --binding rest \
         --interface-url jsonrpc=http://another.test/"
    );
    check(&server, &other, &options).exits(0);
    let calls = other.calls.lock();
    assert!(
        !calls.is_empty()
            && calls
                .iter()
                .all(|it| !it.headers.contains_key("authorization"))
    );
}

fn call(agent: &Agent, method: &str, params: Value) -> Value {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let request = client()
        .build()
        .unwrap()
        .post(agent.fixture.urls().jsonrpc.unwrap());
    let sent = async {
        request
            .header("a2a-version", "1.0")
            .body(body.to_string())
            .send()
            .await?
            .bytes()
            .await
    };
    let reply = tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(sent)
        .unwrap();
    serde_json::from_slice::<Value>(&reply).unwrap()["result"].take()
}

fn open_tasks(agent: &Agent) -> u64 {
    let count = |state| {
        call(
            agent,
            "ListTasks",
            json!({ "status": format!("TASK_STATE_{state}") }),
        )["totalSize"]
            .as_u64()
    };
    ["SUBMITTED", "WORKING", "INPUT_REQUIRED", "AUTH_REQUIRED"]
        .into_iter()
        .filter_map(count)
        .sum()
}

#[test]
fn a_whole_run_leaves_nothing_open_and_neither_shows_nor_touches_another_task() {
    let (project, agent) = (Project::new(), Agent::start(Fixture::builder()));
    let part = json!({ "text": "tck-multi-turn confidential" });
    let message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": [part] });
    let theirs = call(&agent, "SendMessage", json!({ "message": message }))["task"].take();
    let ran = project
        .run(&format!(
            "--target {} --timeout 5m --trace --report json=-",
            agent.url
        ))
        .exits(0);
    ran.says("[redacted]")
        .omits("confidential")
        .omits(theirs["id"].as_str().unwrap());
    assert_eq!(
        call(&agent, "GetTask", json!({ "id": theirs["id"] })),
        theirs
    );
    assert_eq!(open_tasks(&agent), 1);
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_open_tasks() {
    use std::{process::Stdio, sync::mpsc};

    use rustix::process::{Pid, Signal, kill_process};

    let (project, (reading, is_reading)) = (Project::new(), mpsc::channel());
    let server = Server::start(Fixture::builder(), move |call, _| {
        let id = call.json["params"]["id"]
            .as_str()
            .filter(|_| call.operation == Some(Operation::SubscribeToTask));
        id.map(|_| {
            reading.send(()).unwrap();
            super::BadReply::Hang.answer(call)
        })
    });
    let steps =
        "[{ given: working, as: task }, { call: SubscribeToTask, params: { id: '${task.id}' } }]";
    project.write(
        "own.yaml",
        format!("{{ id: own/wait, title: Waits, steps: {steps} }}"),
    );
    let options = format!(
        "--target {} --scenarios own.yaml --only own --binding jsonrpc",
        server.url
    );
    let mut kit = project
        .command(&options)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    is_reading
        .recv_timeout(std::time::Duration::from_secs(120))
        .unwrap();
    assert!(open_tasks(&server.behind) > 0);
    kill_process(Pid::from_child(&kit), Signal::INT).unwrap();
    assert_eq!(kit.wait().unwrap().code(), Some(3));
    assert_eq!(open_tasks(&server.behind), 0);
}
