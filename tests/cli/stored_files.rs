//! Files that release 0.1.0 wrote. The agent that they were made on now also offers A2A 0.3.

use crate::support::*;

const FILES: [&str; 5] = [
    "a2a-tck.toml",
    "a2a-baseline.json",
    "snapshots/wire/send.grpc.snapshot",
    "snapshots/wire/stream.jsonrpc.snapshot",
    "snapshots/wire/unknown-task.jsonrpc.snapshot",
];

fn stored(name: &str) -> String {
    sample(&format!("stored-by-0.1.0/{name}"))
}

fn project() -> Project {
    let project = Project::new();
    FILES
        .iter()
        .for_each(|name| project.write(name, stored(name)));
    project
}

#[test]
fn the_configuration_script_scenarios_and_baseline_keep_their_verdict() {
    let (project, arguments) = (
        project(),
        "--only cancel,card --baseline a2a-baseline.json --strict",
    );
    let same = project.check(&Agent::scripted(&stored("agent.yaml")), arguments);
    same.exits(0)
        .says("KNOWN team.greeting")
        .omits("lost coverage");
    project
        .check(&Agent::answering(POLITE), arguments)
        .exits(1)
        .says("stale baseline");
}

#[test]
fn the_snapshots_keep_their_verdict() {
    let project = project();
    let compare = |script: &str, selection| {
        let agent = Agent::scripted(script);
        project.run(&format!("snapshot --target {} {selection}", agent.url))
    };
    for selection in [
        "--only wire/send --binding grpc",
        "--only wire/stream,wire/unknown-task --binding jsonrpc",
    ] {
        compare(&stored("agent.yaml"), selection).exits(0);
        compare(&script(POLITE), selection).exits(1).says("CHANGED");
    }
}

#[test]
fn the_report_opens_as_one_of_1_0_and_keeps_its_verdict() {
    use a2a_tck::{
        Version,
        report::{Report, Verdict},
    };

    let report: Report = serde_json::from_str(&sample("report.json")).unwrap();
    assert_eq!(report.verdict(), Verdict::Failed);
    assert!(
        report
            .results
            .iter()
            .all(|it| it.protocol_version == Version::V1_0)
    );
}
