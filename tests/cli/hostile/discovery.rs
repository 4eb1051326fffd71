//! What the kit says when the target is not quite the agent.

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::CARD_PATH;
use serde_json::{Value, json};

use super::{bad_reply::with_header, reply, server::Server};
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

#[test]
fn a_card_of_0_3_is_named_and_gets_no_call() {
    let server = with_card(|card| {
        let url = &card["supportedInterfaces"][0]["url"];
        *card = json!({ "url": url, "protocolVersion": "0.3.0", "skills": [] });
    });
    check(&server.url)
        .exits(3)
        .says("speaks A2A 0.3.0, not 1.x")
        .says("upgrade");
    assert_eq!(operations(&server), 0);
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
