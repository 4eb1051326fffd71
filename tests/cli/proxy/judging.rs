//! Verdicts, and what is shown.

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;
use serde_json::json;

use super::{Proxy, findings, message};
use crate::{
    hostile::{reply, server::Server},
    support::{Agent, POLITE, Project, Ran, dead_url, outcomes},
};

const CORRECT: &str = r#"curl -s -H 'A2A-Version: 1.0' "$A2A_URL/rest/tasks""#;
const UNVERSIONED: &str = r#"curl -s "$A2A_URL/rest/tasks""#;

fn judge(project: &Project, target: &str, options: &str, script: &str) -> Ran {
    let command = format!("proxy --target {target} {options} -- sh -c");
    Ran::of(project.command(&command).arg(script))
}

#[test]
fn it_ends_with_its_command_and_asks_only_for_the_card() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let ran = judge(&project, &agent.url, "--report json=-", CORRECT).exits(0);
    let outcomes = outcomes(&ran.json());
    for outcome in [
        "rest agent/lists passed",
        "rest agent/streams skipped",
        "rest client/version passed",
        "card agent/card passed",
    ] {
        assert!(outcomes.contains(&outcome.to_owned()), "{outcome}");
    }
    ran.says("ListTasks: result").says("webhooks go straight");
    let requests = agent.fixture.journal().requests;
    let others = requests.iter().filter(|it| !it.path.contains("agent-card"));
    assert_eq!(others.count(), 1);
}

#[test]
fn a_run_with_nothing_to_judge_has_no_verdict() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    judge(&project, &agent.url, "", "true")
        .exits(3)
        .says("made no A2A call");
    judge(&project, &agent.url, "", &format!("{CORRECT}; exit 7"))
        .exits(3)
        .says("the command failed");
    judge(&project, &dead_url(), "", "touch ran")
        .exits(3)
        .says("no agent card");
    assert!(!project.path("ran").exists());
}

#[test]
fn an_invalid_request_is_the_clients_and_a_baseline_accepts_it() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let ran = judge(&project, &agent.url, "--report json=-", UNVERSIONED).exits(1);
    assert_eq!(findings(&ran.json()), ["client client.version"]);
    ran.says("MUST client.version, broken by the client");
    judge(
        &project,
        &agent.url,
        "--baseline known.json --update-baseline",
        UNVERSIONED,
    )
    .exits(0);
    judge(&project, &agent.url, "--baseline known.json", UNVERSIONED)
        .exits(0)
        .says("KNOWN client.version");
}

#[test]
fn a_wrong_reply_is_the_agents() {
    let server = Server::editing(|_, bytes| {
        let text = String::from_utf8_lossy(&bytes);
        text.replace("TASK_STATE_COMPLETED", "done").into()
    });
    let proxy = Proxy::start(&Project::new(), &server.url, "");
    let reply = proxy.client.call("SendMessage", message("hello"));
    assert_eq!(reply["result"]["task"]["status"]["state"], "done");
    let ran = proxy.stop().exits(1).says("broken by the agent");
    assert_eq!(findings(&ran.json()), ["agent schema.enum"]);
}

#[test]
fn a_task_may_be_older_than_the_proxy() {
    let agent = Agent::answering(POLITE);
    let older = super::Client::of(&agent.url).call("SendMessage", message("book"));
    let id = &older["result"]["task"]["id"];
    let proxy = Proxy::start(&Project::new(), &agent.url, "--strict");
    proxy.client.call("GetTask", json!({ "id": id }));
    proxy.client.call("CancelTask", json!({ "id": id }));
    proxy.client.call("GetTask", json!({ "id": "unknown" }));
    proxy
        .stop()
        .exits(0)
        .says("CancelTask: TASK_STATE_CANCELED")
        .says("GetTask: TaskNotFound");
}

#[test]
fn the_page_has_a_timeline_in_which_text_stays_text() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let proxy = Proxy::start(&project, &agent.url, "--report html=page.html");
    let client = &proxy.client;
    client.text(client.request("SendStreamingMessage", message("<script>hello")));
    proxy.stop().exits(0);
    let page = project.read("page.html");
    let mut rest = page.split_once("<h2>Conversations").unwrap().1;
    for next in [
        "&lt;script&gt;hello",
        "TASK_STATE_WORKING",
        POLITE,
        "TASK_STATE_COMPLETED",
    ] {
        rest = rest.split_once(next).expect(next).1;
    }
    assert!(!page.contains("<script>"));
}

#[test]
fn no_output_holds_a_credential_even_if_the_agent_repeats_it() {
    const TOKEN: &str = "zq81-partner-token-77xw";
    let server = Server::start(Fixture::builder(), |call, _| {
        let parts = json!([{ "text": format!("you are {TOKEN}") }]);
        let said = json!({ "messageId": "m", "role": TOKEN, "parts": parts });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "result": { "message": said } });
        (call.operation == Some(Operation::SendMessage)).then(|| reply::json(body.to_string()))
    });
    let project = Project::new();
    let proxy = Proxy::start(
        &project,
        &server.url,
        "--trace --report html=page.html --record mock.yaml",
    );
    let client = &proxy.client;
    let reply = client.text(
        client
            .request("SendMessage", message("who"))
            .bearer_auth(TOKEN),
    );
    assert!(reply.contains(TOKEN));
    client.call("SendMessage", message("and now"));
    proxy.stop().exits(1).says("[redacted]").omits(TOKEN);
    for file in ["page.html", "mock.yaml"] {
        let text = project.read(file);
        assert!(
            text.contains("you are [redacted]") && !text.contains(TOKEN),
            "{text}"
        );
    }
}
