//! `a2a-tck explore`.

use std::fs;

use a2a_tck_fixture::Fixture;

use crate::support::*;

/// The number of cases bounds each test, so that a busy machine changes no result.
fn explore(project: &Project, agent: &Agent, arguments: &str) -> Ran {
    project.run(&format!(
        "explore --target {} --seed 1 --time 10m {arguments}",
        agent.url
    ))
}

fn faulty(fault: &str) -> Agent {
    Agent::start(Fixture::builder().fault(fault))
}

#[test]
fn the_fixture_gives_nothing_to_find() {
    let (project, agent) = (Project::new(), Agent::start(Fixture::builder()));
    let ran = explore(&project, &agent, "--cases 90 --strict --report json=-").exits(0);
    let passed = |binding: &str| {
        let is_pass = |it: &&String| it.starts_with(binding) && it.ends_with("passed");
        outcomes(&ran.json()).iter().filter(is_pass).count()
    };
    assert!(
        ["jsonrpc", "rest", "grpc"]
            .map(passed)
            .iter()
            .all(|it| *it > 15)
    );
    ran.says("seed 1: 90 sequences run, 0 with new findings");
    assert!(agent.messages() > 100, "a test convention lifts the limit");
    assert!(!project.path("a2a-tck-found").exists());
}

#[test]
fn a_failure_is_shrunk_to_a_scenario_that_replays_and_can_be_accepted() {
    let (project, agent) = (Project::new(), faulty("second-late-cancel-succeeds"));
    let found = "--cases 150 --binding rest";
    let replay = format!(
        "--target {} --scenarios a2a-tck-found --only explore",
        agent.url
    );
    explore(&project, &agent, found)
        .exits(1)
        .says("cancel.terminal-1.yaml (3 calls)")
        .says(&replay);
    project.run(&replay).exits(1).says("cancel.terminal");
    let correct = Agent::start(Fixture::builder());
    project
        .run(&replay.replace(&agent.url, &correct.url))
        .exits(0);

    project
        .run(&format!("{replay} --baseline known.json --update-baseline"))
        .exits(0);
    fs::remove_dir_all(project.path("a2a-tck-found")).unwrap();
    explore(&project, &agent, &format!("{found} --baseline known.json"))
        .exits(0)
        .says("KNOWN cancel.terminal");
    assert!(!project.path("a2a-tck-found").exists());
}

#[test]
fn a_trace_shows_the_calls_of_each_sequence() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let ran = explore(&project, &agent, "--cases 3 --trace --report json=-").exits(0);
    for (case, result) in items(&ran.json()["results"]).iter().enumerate() {
        assert_eq!(result["scenario"], format!("explore/case-{case}"));
        assert!(!items(&result["exchanges"]).is_empty());
    }
    ran.says("> POST http://").says(POLITE);
}

#[test]
fn parts_follow_the_cards_input_modes_and_refused_sequences_are_counted() {
    let refuses_data = |modes: &str| {
        Agent::scripted(&format!(
            "card: {{ defaultInputModes: [{modes}] }}\n\
             rules:\n\
             - {{ when: {{ data: {{}} }}, error: ContentTypeNotSupported }}\n\
             - steps: [{{ state: completed }}]\n"
        ))
    };
    let (project, arguments) = (Project::new(), "--cases 60 --max-messages 1000");
    let honest = refuses_data("text/plain");
    explore(&project, &honest, arguments)
        .exits(0)
        .says("no data or file parts were generated")
        .omits("ContentTypeNotSupported");
    let requests = honest.fixture.journal().requests;
    let params = requests.iter().filter_map(|it| it.params.as_ref());
    let messages = params.filter_map(|it| it["message"]["parts"].as_array());
    assert!(messages.clone().any(|parts| parts.len() > 1));
    assert!(messages.flatten().all(|part| part["text"].is_string()));

    explore(
        &project,
        &refuses_data("text/plain, application/json"),
        arguments,
    )
    .exits(0)
    .says("of them could not be run to the end")
    .says("ContentTypeNotSupported");
}

#[test]
fn a_seed_repeats_its_sequences() {
    let calls = |seed: u8| {
        let agent = Agent::answering(POLITE);
        let arguments = format!(
            "explore --target {} --seed {seed} --cases 6 --jobs 1 --time 10m",
            agent.url
        );
        Project::new().run(&arguments).exits(0);
        let requests = agent.fixture.journal().requests;
        let operations = requests.iter().filter_map(|it| it.operation);
        let mut changes: Vec<_> = operations
            .filter(|it| it.verb() != "GET")
            .map(|it| it.name())
            .collect();
        changes.retain(|name| *name != "CancelTask");
        changes.sort_unstable();
        changes
    };
    assert_eq!(calls(1), calls(1));
    assert_ne!(calls(1), calls(2));
}

#[test]
fn an_ordinary_agent_gets_few_messages_and_keeps_no_open_task() {
    let project = Project::new();
    let agent = Agent::scripted("rules: [{ steps: [{ state: input-required }] }]");
    explore(&project, &agent, "")
        .exits(0)
        .says("bounded by --max-messages 100");
    assert!(
        (50..=100).contains(&agent.messages()),
        "{}",
        agent.messages()
    );
    project.write("open.yaml", NO_OPEN_TASK);
    project
        .run(&format!(
            "--target {} --scenarios open.yaml --only own",
            agent.url
        ))
        .exits(0);

    let agent = Agent::answering(POLITE);
    explore(&project, &agent, "--max-messages 20").exits(0);
    assert!(agent.messages() <= 20, "{}", agent.messages());
}

const NO_OPEN_TASK: &str = "
id: own/no-open-task
steps:
  - call: ListTasks
    params: { status: TASK_STATE_INPUT_REQUIRED }
    expect: { rule: list.works, that: { path: '$.tasks[*]', exists: false } }
";

#[test]
fn an_agent_that_cannot_be_explored_is_never_green() {
    let project = Project::new();
    project
        .run(&format!("explore --target {}", dead_url()))
        .exits(3)
        .says("--seed");
    let agent = Agent::answering(POLITE);
    let half_dead = format!("--cases 4 --interface-url grpc={}", dead_url());
    explore(&project, &agent, &half_dead)
        .exits(3)
        .says("no connection");
    let silent = Agent::scripted("rules: [{ steps: [{ wait: 1h }, { state: completed }] }]");
    project
        .run(&format!("explore --target {} --time 1s", silent.url))
        .exits(3);
}

#[test]
fn options_that_cannot_work_are_refused_before_any_message() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    for arguments in [
        "--read-only",
        "--cases 0",
        "--out team.yaml",
        "--baseline b.json --update-baseline",
    ] {
        explore(&project, &agent, arguments).exits(2);
    }
    assert_eq!(agent.messages(), 0);
}
