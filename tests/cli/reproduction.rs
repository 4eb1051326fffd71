//! The commands that come with a finding are run here, as a user would paste them.

use serde_json::Value;

use crate::{
    credentials::{BEARER, SECRET, api_key, guarded},
    support::*,
};

fn first_cause(project: &Project, agent: &Agent, arguments: &str) -> Value {
    project
        .check(agent, &format!("{arguments} --report json=-"))
        .json()["causes"][0]
        .clone()
}

fn curl_lines(cause: &Value) -> String {
    items(&cause["curl"])
        .iter()
        .map(|line| line.as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

fn paste(project: &Project, lines: &str, variables: &[(&str, &str)]) -> Ran {
    Ran::of(
        project
            .program("sh")
            .args(["-euc", lines])
            .envs(variables.iter().copied()),
    )
}

#[test]
fn the_rerun_command_shows_the_finding_alone() {
    let (project, agent) = (Project::new(), guarded(BEARER));
    let cause = first_cause(&project, &agent, &format!("--bearer {SECRET}"));
    let ran = paste(
        &project,
        cause["rerun"].as_str().unwrap(),
        &[("A2A_TCK_BEARER", SECRET)],
    );
    ran.exits(1)
        .says("FAIL team.greeting")
        .says("1 of 1 check judged");
}

#[test]
#[ignore = "needs curl and jq"]
fn curl_makes_a_task_of_its_own_and_gets_the_same_answer() {
    for binding in ["jsonrpc", "rest"] {
        let (project, agent) = (Project::new(), Agent::answering(RUDE));
        let lines = curl_lines(&first_cause(
            &project,
            &agent,
            &format!("--binding {binding}"),
        ));
        let restarted = Agent::answering("a new process");
        paste(&project, &lines.replace(&agent.url, &restarted.url), &[])
            .exits(0)
            .says("200 OK")
            .says("a new process");
    }
}

#[test]
#[ignore = "needs curl and jq"]
fn curl_reads_a_stream() {
    let (project, agent) = (Project::new(), Agent::answering(CURT));
    paste(
        &project,
        &curl_lines(&first_cause(&project, &agent, "")),
        &[],
    )
    .exits(0)
    .says("artifactUpdate");
}

#[test]
#[ignore = "needs curl and jq"]
fn curl_takes_credentials_from_variables() {
    let ways = [
        (
            BEARER.to_owned(),
            format!("--bearer {SECRET}"),
            "A2A_TCK_BEARER",
        ),
        (
            api_key("header"),
            format!("-H 'X-Key: {SECRET}'"),
            "A2A_TCK_HEADER_X_KEY",
        ),
        (
            api_key("header"),
            format!("--api-key {SECRET}"),
            "A2A_TCK_API_KEY",
        ),
        (
            api_key("query"),
            format!("--api-key {SECRET}"),
            "A2A_TCK_API_KEY",
        ),
    ];
    for (scheme, flag, variable) in ways {
        let (project, agent) = (Project::new(), guarded(&scheme));
        let lines = curl_lines(&first_cause(
            &project,
            &agent,
            &format!("{flag} --binding rest"),
        ));
        paste(&project, &lines, &[(variable, SECRET)])
            .exits(0)
            .says("you sent");
    }
}

#[test]
#[ignore = "needs curl and jq"]
fn text_in_a_request_is_not_run_by_the_shell() {
    let project = Project::new();
    project.write(
        "team.yaml",
        sample("team.yaml").replace("text: hello", r#"text: "it's $(touch ran) `touch ran`""#),
    );
    let agent = Agent::answering(RUDE);
    paste(
        &project,
        &curl_lines(&first_cause(&project, &agent, "")),
        &[],
    )
    .exits(0)
    .says("it's $(touch ran)");
    assert!(!project.path("ran").exists());
}
