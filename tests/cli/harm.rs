//! A run touches only its own tasks, keeps to the agent's limits, and passes no agent that cannot work.

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;
use serde_json::{Value, json};

use crate::support::*;

fn own_scenario(project: &Project, agent: &Agent, steps: &str, options: &str) -> Ran {
    project.write("own.yaml", format!("id: own/it\nsteps: {steps}"));
    let target = &agent.url;
    project.run(&format!(
        "--target {target} --scenarios own.yaml --only own {options}"
    ))
}

fn scalars(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(members) => members.values().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}

#[test]
fn no_request_of_the_suite_could_be_read_as_a_small_number() {
    let agent = Agent::start(Fixture::builder().speed(4.0));
    let options =
        "--binding jsonrpc --profile production --skip production/oversized* --report json=-";
    let report = Project::new()
        .run(&format!("--target {} {options}", agent.url))
        .json();
    assert!(!report.to_string().contains("was not sent"), "{report}");
    let requests = agent.fixture.journal().requests;
    let bodies = requests
        .iter()
        .filter_map(|it| serde_json::from_slice::<Value>(&it.body).ok());
    let mut ids = 0;
    for params in bodies.map(|body| body["params"].clone()) {
        let named = if params.is_object() {
            json!([params["id"], params["taskId"]])
        } else {
            params
        };
        for id in scalars(&named).into_iter().filter(|id| !id.is_null()) {
            assert!(id.as_str().is_some_and(|id| id.len() > 20), "{id}");
            ids += 1;
        }
    }
    assert!(ids > 100, "only {ids} ids were sent");
}

#[test]
fn a_scenario_cannot_name_a_task_that_the_run_did_not_make() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    for step in [
        "{ call: CancelTask, params: { id: '1' } }",
        "{ call: CancelTask, params: { id: [1] }, invalid: true }",
        "{ raw: { body: { jsonrpc: '2.0', id: 1, method: CancelTask, params: [1] } } }",
    ] {
        own_scenario(&project, &agent, &format!("[{step}]"), "--binding jsonrpc")
            .exits(3)
            .says("could name a task or a config that this run did not make");
    }
    let requests = agent.fixture.journal().requests;
    assert!(
        requests
            .iter()
            .all(|it| it.operation != Some(Operation::CancelTask))
    );
}

#[test]
fn read_only_only_reads() {
    let agent = Agent::answering(POLITE);
    Project::new()
        .run(&format!("--target {} --read-only", agent.url))
        .exits(0);
    let requests = agent.fixture.journal().requests;
    let operations: Vec<_> = requests.iter().filter_map(|it| it.operation).collect();
    assert!(operations.contains(&Operation::GetTask));
    let changes =
        |operation: &&Operation| !operation.is_read() && **operation != Operation::SubscribeToTask;
    assert_eq!(operations.iter().find(changes), None);
}

#[test]
fn a_long_retry_after_ends_the_run() {
    let agent = Agent::scripted(
        &(script(POLITE) + "trouble: [{ operation: SendMessage, retryAfter: 300 }]"),
    );
    Project::new()
        .check(&agent, "--binding rest")
        .exits(3)
        .says("a pause of 300 s");
    let requests = agent.fixture.journal().requests;
    let limited = requests
        .iter()
        .position(|it| it.outcome.status == Some(429));
    assert_eq!(limited, Some(requests.len() - 1));
}

#[test]
fn every_attempt_counts_against_the_message_limit() {
    let agent =
        Agent::scripted(&(script(POLITE) + "trouble: [{ operation: SendMessage, cut: true }]"));
    let options = "--binding rest --max-messages 2 --report json=-";
    let report = own_scenario(&Project::new(), &agent, "[call: SendMessage]", options)
        .exits(3)
        .json();
    assert_eq!((agent.messages(), &report["messagesSent"]), (2, &json!(2)));
}

#[test]
fn an_agent_whose_every_task_fails_gets_no_verdict_whatever_else_it_breaks() {
    let agent = Agent::start(
        Fixture::builder()
            .quirk("always-fails")
            .fault("jsonrpc-wrong-id"),
    );
    Project::new()
        .run(&format!(
            "--target {} --only get --binding jsonrpc",
            agent.url
        ))
        .exits(3)
        .says("The model is out of reach.");
}

#[test]
fn an_agent_that_rejects_every_task_fails_a_baseline_that_saw_them_complete() {
    let project = Project::new();
    let run = |quirk: &str, options: &str| {
        let agent = Agent::start(Fixture::builder().quirk(quirk));
        project.run(&format!(
            "--target {} --only state --binding rest {options}",
            agent.url
        ))
    };
    run("always-rejects", "")
        .exits(0)
        .says("every task ended in TASK_STATE_REJECTED");
    run("instant-tasks", "--baseline b.json --update-baseline")
        .exits(0)
        .omits("every task");
    run("always-rejects", "--baseline b.json")
        .exits(1)
        .says("lost coverage");
}

#[test]
fn a_template_that_can_have_no_value_is_a_mistake() {
    let steps =
        "[{ call: SendMessage, as: first }, { call: GetTask, params: { id: '${first.id}' } }]";
    own_scenario(&Project::new(), &Agent::answering(POLITE), steps, "")
        .exits(2)
        .says("there is no field `id`");
}

#[test]
fn a_refused_call_that_nothing_looks_at_is_not_a_pass() {
    let steps = "[{ call: GetTask, params: { id: '${unknown}' } }]";
    let ran = own_scenario(
        &Project::new(),
        &Agent::answering(POLITE),
        steps,
        "--binding rest --report json=-",
    );
    assert_eq!(outcomes(&ran.json()), ["rest own/it skipped"]);
}

#[test]
fn an_omitted_tenant_is_left_out() {
    let agent = Agent::start(Fixture::builder().quirk("tenant"));
    let steps = "[{ call: ListTasks, omit: [tenant] }, { call: ListTasks }]";
    own_scenario(&Project::new(), &agent, steps, "--binding jsonrpc --jobs 1");
    let requests = agent.fixture.journal().requests;
    let lists = requests
        .iter()
        .filter(|it| it.operation == Some(Operation::ListTasks));
    let has_tenant = |body: &[u8]| str::from_utf8(body).unwrap().contains("tenant");
    let tenants: Vec<_> = lists.map(|it| has_tenant(&it.body)).collect();
    assert_eq!(tenants[..2], [false, true]);
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_the_findings_so_far() {
    use rustix::process::{Pid, Signal, kill_process};

    let (project, agent) = (
        Project::new(),
        Agent::start(Fixture::builder().fault("jsonrpc-wrong-id")),
    );
    agent
        .fixture
        .add_trouble("{ operation: CancelTask, stall: true }")
        .unwrap();
    project.write(
        "own.yaml",
        "id: own/it\nsteps: [call: ListTasks, { call: CancelTask, params: { id: '${fresh}' } }]",
    );
    let options = "--scenarios own.yaml --only own --binding jsonrpc --report json=out.json";
    let mut command = project.command(&format!("--target {} {options}", agent.url));
    let mut run = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let is_stalled = || {
        agent
            .fixture
            .journal()
            .requests
            .iter()
            .any(|it| it.operation == Some(Operation::CancelTask))
    };
    while !is_stalled() && run.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    run.wait().unwrap();
    let report = project.json("out.json");
    assert_eq!(report["interrupted"], true);
    assert_eq!(report["results"][0]["findings"][0]["rule"], "jsonrpc.id");
}
