//! `--record`: the mock gives the conversation that the agent gave.

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;
use bytes::Bytes;
use futures_util::stream;
use serde_json::{Value, json};

use super::{Client, Proxy, message};
use crate::{
    hostile::server::Server,
    support::{Agent, POLITE, Project, Ran},
};

const AGENT: &str = r#"
card: { name: Travel, defaultInputModes: ["*/*"] }
rules:
  - when: { text: book }
    steps:
      - { state: input-required, say: "Where to?" }
      - { state: working, say: Booking }
      - wait: 300ms
      - artifact: { name: ticket, content: [{ data: { to: "{{ text }}", seats: 2 } }, { raw: AP8=, filename: t.bin }] }
      - state: completed
  - when: { text: story }
    steps:
      - artifact: { content: Once upon a time, chunks: words }
      - artifact: { name: notes, content: one, more: true }
      - { state: working, say: half way }
      - artifact: { name: notes, content: two, append: true }
      - state: completed
  - { when: { text: forever }, steps: [{ state: working }, { gate: never }, { state: completed }] }
  - { when: { text: flaky }, times: 1, error: Internal, message: try again }
  - { when: { text: crash }, steps: [{ state: working }, { error: Internal, message: it broke }] }
  - { name: ask, when: { text: ask }, reply: "Sure?" }
  - { when: { text: "yes", afterInContext: ask }, reply: Done }
  - reply: [{ text: "{{ text }}" }, { data: { said: "{{ text }}" } }]
"#;
const TEXTS: [&str; 9] = [
    "{{ 7 * 7 }}",
    "{% if x }} \"quoted\" \\ {# é\u{85}\u{2028}\n- a: b # c",
    "true",
    "Hello",
    "hello",
    "flaky",
    "flaky",
    "yes",
    "",
];

/// A reply or an event, without its ids and times.
fn stable(value: &Value) -> Value {
    let varies = |key: &str| key == "id" || key.ends_with("Id") || key == "timestamp";
    match value {
        Value::Array(items) => items.iter().map(stable).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|(key, _)| !varies(key));
            kept.map(|(key, it)| (key.clone(), stable(it))).collect()
        }
        other => other.clone(),
    }
}

fn events(client: &Client, params: Value) -> Vec<Value> {
    let text = client.text(client.request("SendStreamingMessage", params));
    let data = text.lines().filter_map(|line| line.strip_prefix("data:"));
    data.map(|it| serde_json::from_str(it).unwrap()).collect()
}

fn converse(client: &Client) -> Vec<Value> {
    let with = |text, key: &str, id: &Value| {
        let mut params = message(text);
        params["message"][key] = id.clone();
        params
    };
    let mut replies = Vec::from(TEXTS.map(|text| client.call("SendMessage", message(text))));
    for city in ["Oslo", "Rome"] {
        let asked = client.call("SendMessage", message("book"));
        replies.extend(events(
            client,
            with(city, "taskId", &asked["result"]["task"]["id"]),
        ));
        replies.push(asked);
    }
    replies.extend(events(client, message("story")));
    replies.extend(events(client, message("crash")));
    let asked = client.call("SendMessage", message("ask"));
    let context = &asked["result"]["message"]["contextId"];
    replies.push(client.call("SendMessage", with("yes", "contextId", context)));
    let mut endless = message("forever");
    endless["configuration"] = json!({ "returnImmediately": true });
    let id = client.call("SendMessage", endless)["result"]["task"]["id"].take();
    replies.push(client.call("CancelTask", json!({ "id": id })));
    replies.iter().map(stable).collect()
}

fn record(agent: &Agent) -> (Vec<Value>, String) {
    let project = Project::new();
    let proxy = Proxy::start(&project, &agent.url, "--record mock.yaml");
    let replies = converse(&proxy.client);
    proxy.stop().exits(0);
    (replies, project.read("mock.yaml"))
}

#[test]
fn the_mock_gives_the_same_conversation_and_its_recording_the_same_file() {
    let (live, script) = record(&Agent::scripted(AGENT));
    let (replayed, again) = record(&Agent::scripted(&script));
    assert_eq!(live.len(), replayed.len(), "{script}");
    for (live, replayed) in live.iter().zip(&replayed) {
        assert_eq!(live, replayed, "{script}");
    }
    assert!(script.contains("- wait: "), "{script}");
    let [script, again] = [&script, &again].map(|text| {
        let rules = text.split_once("\nrules:").unwrap().1.lines();
        Vec::from_iter(rules.filter(|line| !line.contains("wait:") && !line.contains("every:")))
    });
    assert_eq!(script, again);
}

#[test]
fn a_broken_stream_becomes_a_legal_one_with_a_comment() {
    let server = Server::start(Fixture::builder(), |call, _| {
        let status = |state| json!({ "state": format!("TASK_STATE_{state}") });
        let artifact = json!({ "artifactId": "a", "parts": [{ "text": "late" }] });
        let events = [
            json!({ "task": { "id": "t", "contextId": "c", "status": status("WORKING") } }),
            json!({ "statusUpdate": { "taskId": "t", "contextId": "c", "status": status("COMPLETED") } }),
            json!({ "artifactUpdate": { "taskId": "t", "contextId": "c", "artifact": artifact } }),
        ];
        let frame = |event| {
            format!(
                "data: {}\n\n",
                json!({ "jsonrpc": "2.0", "id": 1, "result": event })
            )
        };
        (call.operation == Some(Operation::SendStreamingMessage))
            .then(|| call.reply(stream::iter(events.map(frame).map(Bytes::from))))
    });
    let project = Project::new();
    let proxy = Proxy::start(&project, &server.url, "--record mock.yaml");
    events(&proxy.client, message("hello"));
    proxy.stop().exits(1);
    let script = project.read("mock.yaml");
    assert!(
        script.contains("# The agent broke stream.after-terminal."),
        "{script}"
    );
    let mock = Agent::scripted(&script);
    let reply = Client::of(&mock.url).call("SendMessage", message("hello"));
    assert_eq!(
        reply["result"]["task"]["artifacts"][0]["parts"][0]["text"],
        "late"
    );
}

#[test]
fn a_failed_run_leaves_an_existing_file() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.write("mock.yaml", "mine");
    project.write("message.json", message("hello").to_string());
    let send = r#"curl -s -H 'A2A-Version: 1.0' -H 'Content-Type: application/a2a+json' -d @message.json "$A2A_URL/rest/message:send""#;
    let run = |script: &str| {
        let command = format!("proxy --target {} --record mock.yaml -- sh -c", agent.url);
        Ran::of(project.command(&command).arg(script))
    };
    run("true").exits(3).says("mock.yaml was not written");
    run(&format!("{send}; exit 1"))
        .exits(3)
        .says("mock.yaml.partial");
    assert_eq!(project.read("mock.yaml"), "mine");
    assert!(project.read("mock.yaml.partial").contains(POLITE));
    run(send).exits(0);
    assert!(project.read("mock.yaml").contains(POLITE));
    project
        .run(&format!(
            "proxy --target {} --record a.json --report json=a.json",
            agent.url
        ))
        .exits(2)
        .says("named twice");
}
