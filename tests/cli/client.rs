//! `a2a-tck client`, with curl in a shell as the client.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Ran, outcomes};

const CORRECT: &str = r#"curl -s -H 'A2A-Version: 1.0' "$A2A_URL/rest/tasks""#;
const UNVERSIONED: &str = r#"curl -s "$A2A_URL/rest/tasks""#;

fn judge(project: &Project, options: &str, script: &str) -> Ran {
    Ran::of(
        project
            .command(&format!("client {options} -- sh -c"))
            .arg(script),
    )
}

#[test]
fn a_correct_client_passes_and_its_output_stays_out_of_the_report() {
    let ran = judge(&Project::new(), "--report json=-", CORRECT).exits(0);
    assert!(ran.stderr.contains("nextPageToken"));
    let outcomes = outcomes(&ran.json());
    assert!(outcomes.contains(&"rest client/version passed".to_owned()));
    assert!(outcomes.contains(&"rest client/credentials skipped".to_owned()));
}

#[test]
fn a_broken_rule_fails_unless_it_is_known_or_left_out() {
    let project = Project::new();
    judge(&project, "", UNVERSIONED)
        .exits(1)
        .says("client.version")
        .says("A2A-Version: 1.0");
    judge(&project, "--skip client.version", UNVERSIONED).exits(0);
    judge(
        &project,
        "--baseline known.json --update-baseline",
        UNVERSIONED,
    )
    .exits(0);
    judge(&project, "--baseline known.json", UNVERSIONED)
        .exits(0)
        .says("KNOWN client.version");
    judge(&project, "--baseline known.json", CORRECT)
        .exits(1)
        .says("stale baseline");
}

#[test]
fn the_fixture_takes_quirks_and_scripts() {
    let project = Project::new();
    judge(&project, "--quirk tenant", CORRECT)
        .exits(1)
        .says("client.tenant");
    project.write("two.yaml", "path: /a\n---\npath: /b\ntenants: [acme]\n");
    judge(&project, "--script two.yaml", CORRECT).exits(0);
    judge(
        &project,
        "--script two.yaml",
        &CORRECT.replace("$A2A_URL", "${A2A_URL}../b"),
    )
    .exits(1)
    .says("client.tenant");
}

#[test]
fn a_run_that_shows_too_little_is_never_green() {
    let project = Project::new();
    let reset = format!(
        r#"{UNVERSIONED}; {CORRECT}; curl -sf -X POST "$A2A_CONTROL_URL/agents/default/reset""#
    );
    for (options, script, cause) in [
        ("", "true", "fetched no card"),
        ("--binding grpc", CORRECT, "that --binding names"),
        (
            "",
            &format!("{CORRECT}; exit 7"),
            "the command failed (exit status: 7)",
        ),
        ("--timeout 100ms", "sleep 600", "still running after 100ms"),
        ("", &reset, "no longer holds 2 requests"),
        ("--only client/credentials", CORRECT, "nothing was judged"),
    ] {
        judge(&project, options, script).exits(3).says(cause);
    }
    judge(&project, "", &format!("{UNVERSIONED}; false"))
        .exits(1)
        .says("the command failed");
}

#[test]
fn a_command_that_only_fetches_the_card_is_told_the_likely_causes() {
    let project = Project::new();
    let fetch = r#"curl -s "$A2A_CARD_URL""#;
    judge(&project, "", &format!("{fetch}; exit 7"))
        .exits(3)
        .says("failed (exit status: 7); it fetched the card 1 time")
        .says("--no-grpc");
    let ran = judge(&project, "--no-grpc --protocol 0.3", fetch)
        .exits(3)
        .says("interfaces: JSONRPC 0.3.");
    assert!(!ran.stdout.contains("--no-grpc"));
}

#[test]
fn the_calls_to_an_agent_that_the_command_deleted_are_judged() {
    let script = |call: &str| {
        let (agents, call) = (
            "$A2A_CONTROL_URL/agents",
            call.replace("URL", "URL/agent-1/"),
        );
        format!("curl -s -X POST {agents}; {call}; curl -sf -X DELETE {agents}/agent-1")
    };
    let project = Project::new();
    judge(&project, "", &script(CORRECT)).exits(0);
    judge(&project, "", &script(UNVERSIONED))
        .exits(1)
        .says("client.version");
}

#[test]
fn a_mistake_in_the_usage_runs_nothing() {
    let project = Project::new();
    project
        .run("client -- no-such-program")
        .exits(2)
        .says("cannot run `no-such-program`");
    for options in [
        "--quirk tenat",
        "--only client.versoin",
        "--baseline absent.json",
    ] {
        judge(&project, options, "touch ran").exits(2);
        assert!(!project.path("ran").exists(), "{options}");
    }
}

#[test]
fn ctrl_c_stops_the_children_and_gives_a_partial_report() {
    let project = Project::new();
    let child = "trap 'touch stopped; exit' TERM; echo; echo ready; sleep 600 & wait";
    let mut command = project.command("client --report json=report.json -- sh -c");
    command
        .arg(format!("{CORRECT}; ({child}) & wait"))
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut kit = command.spawn().unwrap();
    let mut lines = BufReader::new(kit.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    kill_process(Pid::from_child(&kit), Signal::INT).unwrap();
    assert_eq!(kit.wait().unwrap().code(), Some(3));
    assert!(project.path("stopped").exists());
    let report = project.json("report.json");
    assert_eq!(report["interrupted"], true);
    assert!(outcomes(&report).contains(&"rest client/version passed".to_owned()));
}

#[test]
fn a_trace_shows_card_fetches_replies_and_rules() {
    let project = Project::new();
    project.write("agent.yaml", "rules: [{ name: greeting, reply: Good day }]");
    let script = r#"curl -s "$A2A_CARD_URL" >/dev/null; curl -s -H 'A2A-Version: 1.0' -H 'Content-Type: application/json' -d \
        '{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hi"}]}}' \
        "$A2A_URL/rest/message:stream" >/dev/null"#;
    judge(&project, "--script agent.yaml --trace", script)
        .says("agent-card.json")
        .says("* rule greeting")
        .says("Good day");
}
