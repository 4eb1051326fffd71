use std::process::Stdio;

use crate::support::*;

#[test]
fn a_must_finding_fails_and_a_should_finding_only_under_strict() {
    let project = Project::new();
    project
        .check(&Agent::answering(POLITE), "--strict")
        .exits(0)
        .says("PASSED");
    let curt = Agent::answering(CURT);
    project.check(&curt, "").exits(0).says("WARN team.manners");
    project
        .check(&curt, "--strict")
        .exits(1)
        .says("FAIL team.manners");
    project
        .check(&Agent::answering(RUDE), "")
        .exits(1)
        .says("FAILED: 1 MUST rule broken");
}

#[test]
fn the_built_in_agent_shows_faults_in_its_card_and_between_its_callers() {
    let project = Project::new();
    project
        .run("--fixture --fault card-flat-scheme --only card")
        .exits(1)
        .says("FAIL schema.oneof");
    project
        .run("--fixture --fault outsider-reads-tasks --only isolation")
        .exits(1)
        .says("FAIL isolation.access");
    project
        .run("--fixture --quirk api-key --only isolation")
        .exits(0);
}

#[test]
fn bad_usage_is_2() {
    let project = Project::new();
    project.run("").exits(2).says("--target");
    project
        .run("--target ftp://localhost")
        .exits(2)
        .says("http://");
    project.run("--fixture --target localhost:1").exits(2);
    project
        .run("--fixture --binding soap")
        .exits(2)
        .says("jsonrpc");
    project.run("--fixture --timeout 0").exits(2).says("30s");
    project.run("--fixture --jobs 0").exits(2).says("above 0");
    project
        .run("--fixture --report pdf=a.pdf")
        .exits(2)
        .says("junit");
    project
        .run("--fixture --fault no-such-fault")
        .exits(2)
        .says("no-such-fault");
}

#[test]
fn a_dead_port_is_3_and_still_has_a_report() {
    let ran = Project::new().run(&format!("--target {} --report json=-", dead_url()));
    let report = ran.exits(3).says("NO VERDICT").json();
    assert_eq!(report["verdict"], "no-verdict");
    assert!(report["problem"]["fix"].is_string());
}

#[test]
fn a_run_that_judged_nothing_is_3() {
    let agent = Agent::answering(POLITE);
    Project::new()
        .check(&agent, "--read-only")
        .exits(3)
        .says("nothing was judged");
}

#[test]
fn an_error_is_3_unless_a_must_rule_broke_and_is_shown_once() {
    let trouble = "trouble: [{ binding: [rest, grpc], status: 503 }]\n";
    let project = Project::new();
    let ran = project
        .check(&Agent::scripted(&(script(POLITE) + trouble)), "")
        .exits(3);
    assert_eq!(ran.stdout.matches("ERROR").count(), 1, "{}", ran.stdout);
    project
        .check(&Agent::scripted(&(script(RUDE) + trouble)), "")
        .exits(1);
}

#[test]
fn a_target_needs_no_scheme() {
    let agent = Agent::answering(POLITE);
    let bare = agent.url.replace("http://127.0.0.1", "localhost");
    Ran::of(&mut Project::new().team_command(&bare, "")).exits(0);
}

#[test]
fn the_built_in_agent_passes_whatever_configuration_lies_around() {
    let project = Project::new();
    project.write("a2a-tck.toml", "start = 'exit 9'");
    Ran::of(
        project
            .command("--fixture --strict --only card")
            .env("A2A_TCK_TARGET", dead_url()),
    )
    .exits(0);
}

#[test]
fn the_built_in_agent_follows_a_script_or_breaks_a_rule() {
    let project = Project::new();
    project.write("agent.yaml", script(RUDE));
    project
        .run("--fixture --script agent.yaml --seed 7 --scenarios team.yaml --only team")
        .exits(1)
        .says(RUDE);
    project
        .run("--fixture --fault cancel-finished-task-succeeds --only cancel/finished-task")
        .exits(1)
        .says("FAIL cancel.terminal");
}

#[test]
fn a_closed_pipe_changes_neither_the_reports_nor_the_exit_code() {
    let (project, agent) = (Project::new(), Agent::answering(RUDE));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.team_command(&agent.url, "--trace --report json=report.json");
    Ran::of(command.stdout(Stdio::from(writer)))
        .exits(1)
        .omits("panic");
    assert_eq!(project.json("report.json")["verdict"], "failed");
}

#[test]
fn a_file_as_the_target_is_no_host() {
    let project = Project::new();
    project.write("agent.card", "{}");
    for target in ["agent.card", "missing.json", "./missing", "file:///card"] {
        project
            .run(&format!("--target {target}"))
            .exits(2)
            .says("--card FILE");
    }
}
