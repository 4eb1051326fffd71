use std::process::Stdio;

use crate::support::*;

const UPDATE: &str = "--baseline known.json --update-baseline";
const COMPARE: &str = "--baseline known.json";

fn with_baseline_of(answer: &str) -> Project {
    let project = Project::new();
    project.check(&Agent::answering(answer), UPDATE).exits(0);
    project
}

fn entries(project: &Project) -> usize {
    items(&project.json("known.json")["entries"]).len()
}

#[test]
fn known_findings_pass_on_another_port_and_new_ones_fail() {
    let known =
        with_baseline_of(RUDE).check(&Agent::answering("leave"), &format!("{COMPARE} --strict"));
    known.exits(0).says("KNOWN team.greeting");
    with_baseline_of(CURT)
        .check(&Agent::answering(RUDE), COMPARE)
        .exits(1)
        .says("1 new MUST rule");
}

#[test]
fn a_new_should_finding_fails_only_under_strict() {
    let (project, curt) = (with_baseline_of(POLITE), Agent::answering(CURT));
    project.check(&curt, COMPARE).exits(0);
    project
        .check(&curt, &format!("{COMPARE} --strict"))
        .exits(1);
}

#[test]
#[cfg(unix)]
fn a_stale_entry_fails_with_the_command_that_removes_it() {
    let (project, fixed) = (with_baseline_of(RUDE), Agent::answering(CURT));
    let report = project
        .check(&fixed, &format!("{COMPARE} --report json=-"))
        .exits(1)
        .says("stale baseline")
        .json();
    let command = report["causes"][0]["rerun"].as_str().unwrap();
    Ran::of(project.program("sh").args(["-c", command])).exits(0);
    assert_eq!(entries(&project), 3);
    project.check(&fixed, COMPARE).exits(0);
}

#[test]
fn an_entry_is_not_stale_unless_it_was_judged() {
    let (project, fixed) = (with_baseline_of(CURT), Agent::answering(POLITE));
    for skipped in ["team/manners", "team.manners", "should"] {
        project
            .check(&fixed, &format!("{COMPARE} --skip {skipped}"))
            .exits(0);
        project
            .check(&fixed, &format!("{UPDATE} --skip {skipped}"))
            .exits(0);
        assert_eq!(entries(&project), 3);
    }
}

#[test]
fn an_update_keeps_reasons_and_the_bindings_that_did_not_run() {
    let project = Project::new();
    project.write("known.json", sample("baseline.json").replace("[*]", "[0]"));
    let rude = Agent::answering(RUDE);
    project.check(&rude, UPDATE).exits(0);
    let whole = project.read("known.json");
    assert!(whole.contains("the SDK writes the greeting"));
    project
        .check(&rude, &format!("{UPDATE} --binding grpc"))
        .exits(0);
    assert_eq!(project.read("known.json"), whole);
}

#[test]
fn a_run_that_reached_no_agent_writes_nothing() {
    let project = with_baseline_of(RUDE);
    let before = project.read("known.json");
    Ran::of(&mut project.team_command(&dead_url(), UPDATE))
        .exits(3)
        .says("was not written");
    assert_eq!(project.read("known.json"), before);
}

#[test]
fn a_run_with_errors_writes_nothing() {
    let project = with_baseline_of(RUDE);
    let before = project.read("known.json");
    for trouble in ["status: 401", "binding: rest, status: 503"] {
        let agent = Agent::scripted(&format!("{}trouble: [{{ {trouble} }}]", script(POLITE)));
        let ran = project.check(&agent, UPDATE).says("was not written");
        ran.says("could not be judged; mend the cause");
        assert_eq!(project.read("known.json"), before);
        project
            .check(&agent, "--baseline new.json --update-baseline")
            .exits(3);
        assert!(!project.path("new.json").exists());
    }
}

#[test]
fn a_withdrawn_capability_or_binding_fails_until_it_is_accepted() {
    for withdrawal in [
        "card: { capabilities: { streaming: false } }",
        "bindings: [jsonrpc, rest]",
    ] {
        let (project, agent) = (
            with_baseline_of(POLITE),
            Agent::scripted(&(script(POLITE) + withdrawal)),
        );
        project
            .check(&agent, COMPARE)
            .exits(1)
            .says("FAIL lost coverage");
        project.check(&agent, UPDATE).exits(0);
        project
            .check(&agent, COMPARE)
            .exits(0)
            .omits("lost coverage");
    }
}

#[test]
fn a_new_capability_is_no_loss() {
    let project = Project::new();
    let before =
        Agent::scripted(&(script(POLITE) + "card: { capabilities: { streaming: false } }"));
    let run =
        |agent: &Agent, arguments| project.check(agent, &format!("{arguments} --only team/plain"));
    let plain = "---\nid: team/plain\nunless: [streaming]\nsteps: [call: ListTasks]\n";
    project.write("team.yaml", sample("team.yaml") + plain);
    run(&before, UPDATE).exits(0);
    run(&Agent::answering(POLITE), COMPARE)
        .exits(0)
        .says("WARN lost coverage");
}

#[test]
fn a_skip_by_the_agents_choice_warns_unless_the_check_is_required() {
    let project = Project::new();
    project.write(
        "a2a-tck.toml",
        "behaviours.input-required = 'book a flight'",
    );
    project.check(&Agent::answering(POLITE), UPDATE).exits(0);
    let decisive = Agent::scripted(&script(POLITE).replace("input-required", "completed"));
    project
        .check(&decisive, COMPARE)
        .exits(0)
        .says("WARN lost coverage");
    project
        .check(&decisive, &format!("{COMPARE} --require team/question"))
        .exits(1);
}

#[test]
fn a_missing_baseline_is_a_mistake() {
    let project = Project::new();
    project
        .run("--fixture --baseline known.json")
        .exits(2)
        .says("--update-baseline");
    project
        .run("--fixture --update-baseline")
        .exits(2)
        .says("--baseline FILE");
}

#[test]
fn an_update_that_was_refused_is_the_last_thing_said() {
    let agent = Agent::scripted(&(script(RUDE) + "trouble: [{ binding: rest, status: 401 }]"));
    let text = Project::new().check(&agent, UPDATE).stdout;
    let last = text.lines().last().unwrap();
    assert!(
        last.starts_with("known.json was not written, since"),
        "{text}"
    );
}

#[test]
fn two_updates_at_once_both_count() {
    let (project, quick) = (Project::new(), Agent::answering(RUDE));
    let slow =
        Agent::scripted(&(script(RUDE) + "trouble: [{ operation: SendMessage, delay: 1s }]"));
    let mut first = project.team_command(&slow.url, &format!("{UPDATE} --binding rest"));
    let mut first = first.stdout(Stdio::null()).spawn().unwrap();
    // Once it sends a message, it has read the baseline.
    while slow.messages() == 0 && first.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    project
        .check(&quick, &format!("{UPDATE} --binding grpc"))
        .exits(0);
    assert!(first.wait().unwrap().success());
    project
        .check(&quick, &format!("{COMPARE} --strict --binding rest,grpc"))
        .exits(0);
    assert!(!project.path("known.json.lock").exists());
}

/// Runs one racing check on an agent that wrongly refuses the cancels that `which` selects.
fn cancel_with_refusals(project: &Project, which: &str, arguments: &str) -> Ran {
    let trouble = format!("{{ operation: CancelTask, error: UnsupportedOperation, {which} }}");
    let agent = Agent::scripted(&format!("trouble: [{trouble}]"));
    let check = "--only cancel/working-task --binding jsonrpc --protocol 1.0";
    project.run(&format!("--target {} {check} {arguments}", agent.url))
}

#[test]
fn a_new_finding_of_a_racing_check_fails_only_if_it_comes_again() {
    let project = Project::new();
    cancel_with_refusals(&project, "nth: 1000", UPDATE).exits(0);
    cancel_with_refusals(&project, "times: 1", "").exits(1);
    let once = cancel_with_refusals(&project, "times: 1", &format!("{COMPARE} --report json=-"));
    let report = once.exits(0).says("WARN cancel.live").json();
    assert_eq!(report["results"][0]["findings"][0]["intermittent"], true);
    cancel_with_refusals(&project, "times: 1000", COMPARE)
        .exits(1)
        .says("FAIL cancel.live");
}

#[test]
fn an_update_records_what_only_a_further_run_finds_and_drops_what_none_does() {
    let project = Project::new();
    // The first run cancels its task twice.
    cancel_with_refusals(&project, "nth: 3", UPDATE)
        .exits(0)
        .omits("cancel.live");
    assert_eq!(
        project.json("known.json")["entries"][0]["rule"],
        "cancel.live"
    );
    cancel_with_refusals(&project, "nth: 1000", COMPARE).exits(0);
    cancel_with_refusals(&project, "nth: 1000", UPDATE).exits(0);
    assert_eq!(entries(&project), 0);
}
