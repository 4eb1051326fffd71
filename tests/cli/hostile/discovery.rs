//! What the kit says when the target is not quite the agent.

use std::{
    io::Read,
    sync::atomic::{AtomicUsize, Ordering},
};

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::CARD_PATH;
use axum::response::Response;
use flate2::{Compression, read::GzEncoder};
use http::StatusCode;
use serde_json::{Value, json};

use super::{
    bad_reply::with_header,
    reply,
    server::{Call, Server},
};
use crate::support::*;

/// A server whose card is edited.
pub fn with_card(edit: impl Fn(&mut Value) + Send + Sync + 'static) -> Server {
    Server::start(
        Fixture::builder().script(script(POLITE)),
        move |call, card| {
            let mut card = card.clone();
            edit(&mut card);
            (call.target == CARD_PATH).then(|| reply::json(card.to_string()))
        },
    )
}

fn check(target: &str) -> Ran {
    Ran::of(&mut Project::new().team_command(target, ""))
}

fn operations(server: &Server) -> usize {
    server
        .calls
        .lock()
        .iter()
        .filter(|it| it.operation.is_some())
        .count()
}

#[test]
fn a_card_at_the_old_path_is_named_and_can_be_tested_from_there() {
    let agent =
        Agent::scripted(&(script(POLITE) + "policy: { cardPath: /.well-known/agent.json }"));
    check(&agent.url)
        .exits(3)
        .says("only at the old path")
        .says(CARD_PATH);
    check(&agent.fixture.urls().card).exits(0);
}

/// A card of the shape before 1.0, for the JSON-RPC interface of the fixture's card.
fn old_card(card: &Value, version: Option<&str>) -> Response {
    let grpc = json!({ "url": "127.0.0.1:1", "transport": "GRPC" });
    let url = &card["supportedInterfaces"][0]["url"];
    let mut old = json!({ "url": url, "skills": [], "additionalInterfaces": [grpc] });
    if let Some(version) = version {
        old["protocolVersion"] = version.into();
    }
    reply::json(old.to_string())
}

const ON_BOTH_VERSIONS: &str = "
id: mine/hello
title: A message is sent
versions: ['0.3', '1.0']
bindings: [jsonrpc]
steps:
  - { raw: { body: { jsonrpc: '2.0', id: raw, method: GetTask, params: { id: '${fresh}' } } }, as: read }
  - { call: SendMessage, headers: { A2A-Extensions: 'urn:mine' } }
";

/// Runs [`ON_BOTH_VERSIONS`] on an agent with these cards, whose 0.3 answers every message at once.
fn run_on_both_versions(
    card_for: impl Fn(&Call, &Value) -> Option<Response> + Send + Sync + 'static,
) -> (Ran, Vec<Call>) {
    let server = Server::start(Fixture::builder(), move |call, card| {
        let (member, answer) = match call.json["method"].as_str() {
            Some("tasks/get") => ("error", json!({ "code": -32001, "message": "no" })),
            Some("message/send") => {
                let (id, parts) = (
                    uuid::Uuid::new_v4().to_string(),
                    [json!({ "kind": "text", "text": "hi" })],
                );
                let message = json!({ "kind": "message", "role": "agent", "messageId": id, "contextId": "c", "parts": parts });
                ("result", message)
            }
            _ if call.target == CARD_PATH => return card_for(call, card),
            _ => return None,
        };
        Some(reply::json(
            call.wrap(member, answer.to_string().as_bytes()),
        ))
    });
    let project = Project::new();
    project.write("mine.yaml", ON_BOTH_VERSIONS);
    let ran = project.run(&format!(
        "--target {} --scenarios mine.yaml --only mine",
        server.url
    ));
    let calls = server.calls.lock().clone();
    (ran, calls)
}

#[test]
fn a_card_of_0_3_or_older_is_tested_in_the_dialect_of_0_3() {
    for (version, note, output_modes) in [
        (
            Some("0.3.0"),
            "speaks A2A 0.3, which the kit tests on JSONRPC only",
            None,
        ),
        (
            Some("0.2.5"),
            "says A2A 0.2, and is judged as 0.3",
            Some(&json!([])),
        ),
        (None, "names no protocol version", Some(&json!([]))),
    ] {
        let (ran, calls) = run_on_both_versions(move |_, card| Some(old_card(card, version)));
        ran.exits(0).says("1 of 1 check judged").says(note);
        let raw = calls.iter().find(|call| call.json["id"] == "raw").unwrap();
        assert_eq!(raw.json["method"], "tasks/get");
        let send = calls.last().unwrap();
        let configuration = &send.json["params"]["configuration"];
        assert_eq!(configuration["blocking"], true);
        assert_eq!(configuration.get("acceptedOutputModes"), output_modes);
        assert_eq!(send.headers["x-a2a-extensions"], "urn:mine");
        assert!(!send.headers.contains_key("a2a-version"));
    }
}

#[test]
fn a_card_that_depends_on_the_version_header_gets_both_versions_tested() {
    let (ran, _) = run_on_both_versions(|call, card| {
        (!call.headers.contains_key("a2a-version")).then(|| old_card(card, Some("0.3.0")))
    });
    ran.exits(0).says("2 of 2 checks judged");
}

#[test]
fn json_of_another_kind_is_not_an_a2a_card() {
    let server = with_card(|card| *card = json!({ "name": "x", "capabilities": ["chat"] }));
    check(&server.url)
        .exits(3)
        .says("not an A2A card")
        .says("docs/frameworks.md");
}

#[test]
fn a_card_url_that_wants_credentials_is_named() {
    let server = Server::start(Fixture::builder(), |call, _| {
        let mut login = with_header(reply::json("<html>"), "content-type", "text/html");
        *login.status_mut() = StatusCode::UNAUTHORIZED;
        (call.target == "/agents/desk/card").then_some(login)
    });
    check(&format!("{}/agents/desk/card", server.url))
        .exits(3)
        .says("/agents/desk/card: HTTP 401")
        .says("--bearer");
}

#[test]
fn a_card_behind_a_rate_limit_and_in_gzip_is_read() {
    let requests = AtomicUsize::new(0);
    let server = Server::start(
        Fixture::builder().script(script(POLITE)),
        move |call, card| {
            if call.target != CARD_PATH {
                return None;
            }
            if requests.fetch_add(1, Ordering::Relaxed) < 3 {
                let mut limited = reply::json("");
                *limited.status_mut() = StatusCode::TOO_MANY_REQUESTS;
                return Some(limited);
            }
            let (card, mut packed) = (card.to_string(), Vec::new());
            let mut packer = GzEncoder::new(card.as_bytes(), Compression::fast());
            packer.read_to_end(&mut packed).unwrap();
            Some(with_header(reply::json(packed), "content-encoding", "gzip"))
        },
    );
    check(&server.url).exits(0);
}

#[test]
fn a_web_page_and_a_dead_port_are_named() {
    let page = |_: &_, _: &_| {
        Some(with_header(
            reply::json("<!doctype html>"),
            "content-type",
            "text/html",
        ))
    };
    check(&Server::start(Fixture::builder(), page).url)
        .exits(3)
        .says("an HTML page")
        .omits("doctype");
    check(&dead_url())
        .exits(3)
        .says("no connection")
        .says("check that the agent is running");
}

#[test]
fn a_card_with_ten_thousand_interfaces_gets_no_call() {
    let server = with_card(|card| {
        let first = card["supportedInterfaces"][0].clone();
        let numbered = |tenant: usize| {
            let mut interface = first.clone();
            interface["tenant"] = tenant.to_string().into();
            interface
        };
        card["supportedInterfaces"] = (0..10_000).map(numbered).collect();
    });
    check(&server.url).exits(3).says("lists 10000 interfaces");
    assert_eq!(operations(&server), 0);
}

#[test]
fn an_agent_under_a_path_is_found_by_that_path_or_by_its_card() {
    let agent = Agent::scripted(&(script(POLITE) + "path: /team/desk"));
    for target in [
        agent.url.clone(),
        format!("{}/", agent.url),
        agent.fixture.urls().card,
    ] {
        check(&target).exits(0);
    }
    check(&agent.url.replace("desk", "dusk"))
        .exits(3)
        .says("no agent card");
}

#[test]
fn an_interface_url_finds_the_card_at_the_root_and_another_path_does_not() {
    let agent = Agent::answering(POLITE);
    check(&agent.fixture.urls().jsonrpc.unwrap()).exits(0);
    check(&format!("{}/other", agent.url))
        .exits(3)
        .says("names no interface there");
}
