use crate::support::*;

#[test]
fn the_sample_opens_and_its_paths_count_from_its_folder() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.write("ci/a2a-tck.toml", sample("a2a-tck.toml"));
    project.write("ci/team.yaml", sample("team.yaml"));
    project
        .run(&format!("--config ci/a2a-tck.toml --target {}", agent.url))
        .exits(0);
    let outcomes = outcomes(&project.json("ci/out/report.json"));
    assert_eq!(outcomes.len(), 6);
    assert!(
        outcomes.iter().all(|outcome| outcome.ends_with("passed")),
        "{outcomes:?}"
    );
}

#[test]
fn a_flag_wins_over_the_environment_and_that_over_the_file() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.write("a2a-tck.toml", "binding = 'jsonrpc'\nreport = 'json=-'");
    let binding = |variable, flag| {
        let ran = Ran::of(
            project
                .team_command(&agent.url, flag)
                .env("A2A_TCK_BINDING", variable),
        );
        ran.exits(0).json()["summary"][0]["binding"].clone()
    };
    assert_eq!(binding("", ""), "jsonrpc");
    assert_eq!(binding("rest", ""), "rest");
    assert_eq!(binding("rest", "--binding grpc"), "grpc");
}

#[test]
fn a_report_replaces_those_of_the_file_unless_it_is_added() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project.write("a2a-tck.toml", "report = 'junit=ours.xml'");
    for (flag, keeps) in [("report", false), ("add-report", true)] {
        project.check(&agent, &format!("--{flag} json={flag}.json"));
        assert_eq!(project.json(&format!("{flag}.json"))["verdict"], "passed");
        assert_eq!(project.path("ours.xml").exists(), keeps);
    }
}

#[test]
fn a_mistake_names_its_line_and_a_fix() {
    let project = Project::new();
    let mistakes = [
        ("time_out = '3s'", "did you mean `timeout`?"),
        ("Target = 'x'", "did you mean `target`?"),
        ("timeout = 'soon'", "such as 500ms"),
        ("jobs = ['1', '2']", "not a list"),
        (
            "behaviours.completed = { txt = 'a' }",
            "did you mean `text`?",
        ),
        ("bearer = 'hunter2", "string"),
        ("bearer = “hunter2”", "as plain ones"),
        (r#"baseline = "C:\users\known.json""#, "single quotes"),
    ];
    for (line, fix) in mistakes {
        project.write("a2a-tck.toml", format!("# ours\n{line}\n"));
        project
            .run("")
            .exits(2)
            .says("a2a-tck.toml:2")
            .says(fix)
            .omits("hunter2");
    }
}

#[test]
fn a_run_names_the_mapping_that_would_unlock_checks() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project
        .check(&agent, "")
        .exits(0)
        .says("`input-required` would unlock 3 checks");
    project.write(
        "a2a-tck.toml",
        "[behaviours]\ninput-required = 'book a flight'",
    );
    project.check(&agent, "").exits(0).omits("would unlock");
    project.write(
        "a2a-tck.toml",
        "[behaviours]\ninput-requird = 'book a flight'",
    );
    project.check(&agent, "").exits(2).says("`input-required`");
}
