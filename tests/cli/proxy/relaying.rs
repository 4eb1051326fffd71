//! What reaches the other side, and what does not.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::mpsc,
    time::Duration,
};

use a2a_tck_fixture::{Fixture, credentials::MAIN_TOKEN};
use a2a_tck_schemas::{Binding, Operation};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::{Proxy, findings, message};
use crate::{
    hostile::{reply, server::Server},
    support::{Agent, POLITE, Project, items},
};

const PATIENCE: Duration = Duration::from_secs(60);
const EVENT: &str = "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"task\":{\"id\":\"t\",\
    \"contextId\":\"c\",\"status\":{\"state\":\"TASK_STATE_WORKING\"}}}}\n\n";

/// What the proxy answers to these bytes.
fn raw(proxy: &Proxy, request: &[u8]) -> String {
    let mut socket = TcpStream::connect(proxy.client.url.trim_start_matches("http://")).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let (mut reply, _) = (Vec::new(), socket.write_all(request));
    let _ = socket.read_to_end(&mut reply);
    String::from_utf8_lossy(&reply).into_owned()
}

#[test]
fn both_cards_have_the_proxys_addresses_and_no_signature() {
    let agent = Agent::start(Fixture::builder().quirk("signed-card"));
    let grpc = agent.fixture.urls().grpc.unwrap();
    let proxy = Proxy::start(&Project::new(), &agent.url, "");
    let client = &proxy.client;
    let extended = client.request("GetExtendedAgentCard", json!({}));
    let extended = client.json(extended.bearer_auth(MAIN_TOKEN))["result"].take();
    for card in [client.card(), extended] {
        let text = card.to_string();
        assert_eq!(
            card["supportedInterfaces"][0]["url"],
            format!("{}/jsonrpc", client.url)
        );
        assert!(
            !text.contains(&format!("{}/", agent.url)) && !text.contains(&grpc),
            "{text}"
        );
        assert!(card.get("signatures").is_none());
    }
    proxy.stop().exits(0).says("served without its signatures");
}

#[test]
fn grpc_can_be_left_out_of_the_card() {
    let agent = Agent::answering(POLITE);
    let proxy = Proxy::start(&Project::new(), &agent.url, "--no-grpc");
    let card = proxy.client.card();
    assert!(items(&card["supportedInterfaces"]).len() > 1 && !card.to_string().contains("GRPC"));
}

#[test]
fn an_event_goes_on_at_once_and_a_hang_up_reaches_the_agent() {
    let (alive, closed) = mpsc::channel::<()>();
    let alive = parking_lot::Mutex::new(Some(alive));
    let server = Server::start(Fixture::builder(), move |call, _| {
        let alive = call.streams().then(|| alive.lock().take())?;
        let events = stream::iter([Bytes::from(EVENT)]).chain(stream::pending());
        Some(call.reply(events.inspect(move |_| _ = alive.is_some())))
    });
    let proxy = Proxy::start(&Project::new(), &server.url, "");
    let client = &proxy.client;
    let mut stream = client.open(client.request("SendStreamingMessage", message("hello")));
    assert_eq!(
        client.runtime.block_on(stream.chunk()).unwrap().unwrap(),
        EVENT
    );
    drop(stream);
    assert_eq!(
        closed.recv_timeout(PATIENCE),
        Err(mpsc::RecvTimeoutError::Disconnected)
    );
    proxy.stop().exits(0).says("the client hung up");
}

#[test]
fn a_cut_reaches_the_client_after_the_events_before_it() {
    let agent = Agent::answering(POLITE);
    agent
        .fixture
        .add_trouble("{ operation: SendStreamingMessage, cut: true, afterEvents: 2 }")
        .unwrap();
    let proxy = Proxy::start(&Project::new(), &agent.url, "");
    let client = &proxy.client;
    let mut stream = client.open(client.request("SendStreamingMessage", message("hello")));
    let mut received = Vec::new();
    while let Ok(chunk) = client.runtime.block_on(stream.chunk()) {
        received.extend(chunk.expect("a cut is no clean end"));
    }
    assert_eq!(
        String::from_utf8(received)
            .unwrap()
            .matches("data:")
            .count(),
        2
    );
    let ran = proxy.stop().exits(3).says("the connection was cut");
    assert!(findings(&ran.json()).is_empty());
}

#[test]
fn a_reply_past_a_limit_is_passed_on_and_not_judged() {
    const MEBIBYTES: usize = 70;
    let server = Server::start(Fixture::builder(), |call, _| {
        let chunks = stream::repeat(Bytes::from(vec![b' '; 1 << 20])).take(MEBIBYTES);
        (call.operation == Some(Operation::GetTask)).then(|| call.reply(chunks))
    });
    let proxy = Proxy::start(&Project::new(), &server.url, "");
    let client = &proxy.client;
    let reply = client.text(client.request("GetTask", json!({ "id": "t" })));
    assert_eq!(reply.len(), MEBIBYTES << 20);
    let ran = proxy
        .stop()
        .exits(3)
        .says("not judged: the reply passed a limit");
    assert!(findings(&ran.json()).is_empty());
}

#[test]
fn it_is_no_open_relay() {
    let (agent, other) = (Agent::answering(POLITE), Agent::answering(POLITE));
    let proxy = Proxy::start(&Project::new(), &agent.url, "--cors http://app.example");
    let client = &proxy.client;
    let status = |name, value| {
        client
            .open(
                client
                    .get("/rest/tasks")
                    .header("A2A-Version", "1.0")
                    .header(name, value),
            )
            .status()
    };
    let before = agent.fixture.journal().requests.len();
    assert_eq!(status("Host", "rebound.example"), 403);
    assert_eq!(status("Origin", "http://page.example"), 403);
    assert_eq!(agent.fixture.journal().requests.len(), before);
    let from_the_app = client
        .get("/rest/tasks")
        .header("Origin", "http://app.example");
    assert!(!client.text(from_the_app).contains("a2a-tck proxy"));

    let address = other.url.trim_start_matches("http://");
    for line in [
        format!("GET {}/rest/tasks", other.url),
        format!("GET //{address}/rest/tasks"),
        format!("CONNECT {address}"),
    ] {
        let request = format!("{line} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n");
        assert!(
            raw(&proxy, request.as_bytes()).starts_with("HTTP/1.1 4"),
            "{line}"
        );
    }
    assert!(other.fixture.journal().requests.is_empty());
}

#[test]
fn an_interface_on_another_host_needs_the_users_word() {
    // To the kit this is another host, and yet a call to it could only reach the test's own agent.
    let other = Agent::start(Fixture::builder().allow_host("0.0.0.0"));
    let elsewhere = other.url.replace("127.0.0.1", "0.0.0.0") + "/jsonrpc";
    let server = Server::start(Fixture::builder(), move |call, card| {
        let mut card = card.clone();
        card["supportedInterfaces"][0]["url"] = json!(elsewhere);
        (call.binding == Binding::Card).then(|| reply::json(card.to_string()))
    });
    for (options, status, calls) in [("", 502, 0), ("--allow-host 0.0.0.0", 200, 1)] {
        let proxy = Proxy::start(&Project::new(), &server.url, options);
        let card = proxy.client.card();
        let url = card["supportedInterfaces"][0]["url"].as_str().unwrap();
        let client = super::Client::of(url.trim_end_matches("/jsonrpc"));
        assert_eq!(
            client.open(client.request("ListTasks", json!({}))).status(),
            status
        );
        assert_eq!(other.fixture.journal().requests.len(), calls);
    }
}

#[test]
fn garbage_from_either_side_does_not_stop_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = Bytes::from_iter((0..4096).map(|_| random.u8(..)));
    let nested = Bytes::from("[".repeat(100_000));
    let bodies = [
        noise.clone(),
        nested,
        Bytes::new(),
        Bytes::from(r#"{"jsonrpc":"2.0","result":7}"#),
    ];
    let replies = bodies.clone();
    let server = Server::start(Fixture::builder(), move |call, _| {
        let body = replies.get(call.json["params"]["id"].as_str()?.parse::<usize>().ok()?)?;
        Some(call.reply(stream::iter([body.clone()])))
    });
    let project = Project::new();
    let proxy = Proxy::start(
        &project,
        &server.url,
        "--record mock.yaml --report html=page.html",
    );
    let client = &proxy.client;
    raw(&proxy, &noise);
    let mut silent = TcpStream::connect(client.url.trim_start_matches("http://")).unwrap();
    silent
        .write_all(b"POST /jsonrpc HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        .unwrap();
    for (index, body) in bodies.into_iter().enumerate() {
        client.open(client.request("", json!({})).body(body));
        for method in [
            "GetTask",
            "SubscribeToTask",
            "SendMessage",
            "SendStreamingMessage",
        ] {
            client.text(client.request(method, json!({ "id": index.to_string() })));
        }
    }
    let reply = client.call("SendMessage", message("hello"));
    assert_eq!(
        reply["result"]["task"]["status"]["state"],
        "TASK_STATE_COMPLETED"
    );
    proxy.stop().exits(1).omits("panicked");
}
