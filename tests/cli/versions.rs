//! An agent that offers A2A 0.3 beside 1.0.

use serde_json::Value;

use crate::support::*;

const UPDATE: &str = "--baseline known.json --update-baseline";

/// The team's scenarios, for both versions.
fn project() -> Project {
    let project = Project::new();
    let both = sample("team.yaml").replace("\nsteps:", "\nversions: ['0.3', '1.0']\nsteps:");
    project.write("team.yaml", both);
    project
}

fn versions(report: &Value) -> Vec<&str> {
    let summary = items(&report["summary"]).iter();
    summary
        .map(|row| row["protocolVersion"].as_str().unwrap())
        .collect()
}

#[test]
fn every_version_is_tested_unless_a_flag_a_variable_or_the_file_narrows_it() {
    let (project, agent) = (project(), Agent::answering(POLITE));
    let run = |variable, flag| {
        let arguments = format!("--binding jsonrpc --report json=- {flag}");
        let mut command = project.team_command(&agent.url, &arguments);
        Ran::of(command.env("A2A_TCK_PROTOCOL", variable))
            .exits(0)
            .json()
    };
    assert_eq!(versions(&run("", "")), ["1.0", "0.3"]);
    project.write("a2a-tck.toml", "protocol = 1.0");
    assert_eq!(versions(&run("", "")), ["1.0"]);
    assert_eq!(versions(&run("0.3.0", "")), ["0.3"]);
    assert_eq!(versions(&run("0.3", "--protocol 0.3,1.0")), ["1.0", "0.3"]);
    project
        .run("--fixture --protocol 0.2")
        .exits(2)
        .says("0.3, 1.0");
    project
        .check(&agent, "--protocol 0.3 --dry-run")
        .says("3 on jsonrpc 0.3");
}

#[test]
fn a_finding_names_its_version_and_party_and_its_command_repeats_it() {
    let (project, agent) = (project(), Agent::answering(RUDE));
    let report = project
        .check(&agent, "--protocol 0.3 --report json=-")
        .exits(1)
        .json();
    assert_eq!(report["results"][0]["protocolVersion"], "0.3");
    assert_eq!(report["results"][0]["findings"][0]["party"], "agent");
    let rerun = report["causes"][0]["rerun"].as_str().unwrap();
    let again = project.run(rerun.trim_start_matches("a2a-tck"));
    again.exits(1).says("once on jsonrpc 0.3").says("tasks/get");
}

#[test]
fn findings_of_0_3_do_not_fail_until_the_baseline_covers_it() {
    let (project, rude) = (project(), Agent::answering(RUDE));
    project
        .check(&rude, &format!("{UPDATE} --protocol 1.0"))
        .exits(0);
    assert_eq!(project.json("known.json")["formatVersion"], 1);
    let shown = project
        .check(&rude, "--baseline known.json --strict")
        .exits(0);
    shown
        .says("WARN team.greeting")
        .says("does not cover A2A 0.3");

    project
        .check(&Agent::answering(CURT), &format!("{UPDATE} --protocol 0.3"))
        .exits(0);
    let entries = project.json("known.json")["entries"].clone();
    assert_eq!(
        items(&entries)
            .iter()
            .filter(|it| it["protocolVersion"] == "0.3")
            .count(),
        1
    );
    project
        .check(&rude, "--baseline known.json")
        .exits(1)
        .says("on jsonrpc 0.3");
    project
        .check(&rude, "--baseline known.json --protocol 1.0")
        .exits(0);
    let narrowed = Agent::scripted(&(script(RUDE) + "versions: ['1.0']"));
    project
        .check(&narrowed, "--baseline known.json")
        .exits(1)
        .says("no longer offers jsonrpc 0.3");
}

#[test]
fn snapshots_compare_only_the_versions_in_their_folder() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let snapshot = |agent: &Agent, arguments| {
        project.run(&format!(
            "snapshot --target {} --binding jsonrpc {arguments}",
            agent.url
        ))
    };
    snapshot(&agent, "--update --protocol 1.0").exits(0);
    snapshot(&agent, "").exits(0);
    snapshot(&agent, "--protocol 0.3").exits(3);
    snapshot(&agent, "--update").exits(0);
    let recorded = project.read("snapshots/wire/send.jsonrpc-0.3.snapshot");
    assert!(recorded.contains("> message/send ") && recorded.contains(r#""kind": "task""#));
    snapshot(&Agent::answering(POLITE), "").exits(0);
    let narrowed = Agent::scripted(&(script(POLITE) + "versions: ['1.0']"));
    snapshot(&narrowed, "").exits(1).says("GONE");
}

#[test]
fn explore_runs_on_0_3() {
    let agent = Agent::start(a2a_tck_fixture::Fixture::builder());
    let explore = format!(
        "explore --target {} --protocol 0.3 --seed 1 --cases 20 --report json=-",
        agent.url
    );
    assert_eq!(
        versions(&Project::new().run(&explore).exits(0).json()),
        ["0.3"]
    );
}

#[test]
fn list_and_explain_give_each_versions_section() {
    let project = Project::new();
    let both = project.run("explain cancel.terminal").exits(0);
    both.says("v1.0.1/docs/specification.md#315-")
        .says("v0.3.0/docs/specification.md#");
    let rules = project.run("list rules --protocol 0.3").exits(0);
    rules
        .says("cancel.terminal")
        .says("of A2A 0.3")
        .omits("list.works");
    project.run("explain list.works --protocol 0.3").exits(2);
}

#[test]
fn a_cards_file_is_judged_alone() {
    let project = Project::new();
    // Its interfaces are at a port where nothing listens, so any call would be an error.
    let card = sample("rsa-signed-card.json").replace("https://agent.example", &dead_url());
    project.write("card.json", &card);
    project
        .run("--card card.json")
        .exits(0)
        .says("0 messages sent");
    project.write("card.json", card.replace("protocolBinding", "transport"));
    project
        .run("--card card.json")
        .exits(1)
        .says("protocolBinding");
    project.write("card.json", r#"{ "name": "my-package" }"#);
    project
        .run("--card card.json")
        .exits(2)
        .says("not an A2A card");
    project
        .run("snapshot --card card.json")
        .exits(2)
        .says("--target");
}
