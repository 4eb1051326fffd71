use a2a_tck_fixture::Fixture;

use crate::{
    credentials::{BEARER, SECRET, guarded},
    support::*,
};

#[test]
fn a_dry_run_sends_nothing_and_its_estimate_holds() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let plan = project
        .check(&agent, "--dry-run")
        .exits(0)
        .says("9 checks")
        .stdout;
    assert_eq!(agent.messages(), 0);
    let estimate = plan
        .split("would send ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    let report = project
        .check(
            &agent,
            &format!("--max-messages {estimate} --report json=-"),
        )
        .exits(0)
        .json();
    assert_eq!(report["messagesSent"], agent.messages());
    assert!((1..=estimate.parse().unwrap()).contains(&agent.messages()));
}

#[test]
fn a_dry_run_warns_of_what_would_keep_a_run_from_a_verdict() {
    let (project, agent) = (Project::new(), guarded(BEARER));
    project
        .check(&agent, "--dry-run")
        .exits(0)
        .says("requires credentials and none were given")
        .says("set A2A_TCK_BEARER for `door`");
    project
        .check(&agent, &format!("--dry-run --bearer {SECRET}"))
        .exits(0)
        .omits("warning");
    let elsewhere = Agent::start(Fixture::builder().public_url("http://agent.test"));
    let target = format!("http://{}", elsewhere.fixture.address());
    Ran::of(&mut project.team_command(&target, "--dry-run"))
        .says("warning: on rest")
        .says("--allow-host");
}

#[test]
fn a_plan_over_the_limit_is_refused_before_any_message() {
    let agent = Agent::answering(POLITE);
    Project::new()
        .check(&agent, "--max-messages 2")
        .exits(2)
        .says("--max-messages");
    assert_eq!(agent.messages(), 0);
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_any_message() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project
        .check(&agent, "--report json=team.yaml/report.json")
        .exits(2)
        .says("cannot write");
    project
        .check(&agent, "--report json=a --report html=./a")
        .exits(2)
        .says("named twice");
    assert_eq!(agent.messages(), 0);
}

#[test]
fn a_rate_limit_spaces_requests() {
    let arguments = "--binding rest --rate 600/min --trace --report json=-";
    let report = Project::new()
        .check(&Agent::answering(POLITE), arguments)
        .exits(0)
        .json();
    let exchanges = items(&report["results"])
        .iter()
        .filter_map(|result| result["exchanges"].as_array())
        .flatten();
    let last_start = exchanges
        .map(|exchange| exchange["startedMs"].as_f64().unwrap())
        .fold(0.0, f64::max);
    assert!(
        last_start >= 200.0,
        "the third request began after {last_start} ms"
    );
}

#[test]
fn retry_after_is_honoured() {
    let agent = Agent::scripted(
        &(script(POLITE) + "trouble: [{ operation: SendMessage, times: 1, retryAfter: 1 }]"),
    );
    let report = Project::new()
        .check(&agent, "--report json=-")
        .exits(0)
        .json();
    assert!(report["durationMs"].as_u64().unwrap() >= 1000);
}

#[test]
fn a_budget_bounds_the_work_even_of_an_agent_that_takes_invalid_messages() {
    let fixture = Fixture::builder().echo(std::time::Duration::from_millis(50));
    let (project, agent) = (
        Project::new(),
        Agent::start(fixture.fault("message-id-optional")),
    );
    let options = "--binding rest --budget 4 --report json=-";
    let report = project
        .run(&format!("--target {} {options}", agent.url))
        .json();
    let requests = agent.fixture.journal().requests;
    let sends = requests
        .iter()
        .filter(|it| it.operation.is_some_and(|it| it.sends_message()));
    let worked_on = sends.filter(|it| it.outcome.error.is_none()).count();
    assert!((3..=4).contains(&worked_on), "{worked_on}");
    assert!(report["messagesRefused"].as_u64() > Some(0));
    assert!(
        report["hints"].to_string().contains("--budget 4"),
        "{}",
        report["hints"]
    );
    assert!(!outcomes(&report).iter().any(|it| it.ends_with(" error")));
}
