use crate::support::*;

#[test]
fn it_writes_a_file_that_runs_and_holds_no_secret() {
    let project = Project::new();
    let agent = Agent::scripted(&(script(POLITE) + r#"card: { name: "Desk\nstart = 'exit 9'" }"#));
    let init = format!(
        "init --target {} --bearer hunter2-secret --timeout 9s",
        agent.url
    );
    project.run(&init).exits(0);
    let text = project.read("a2a-tck.toml");
    assert!(
        text.contains("\ntimeout = \"9s\"\n") && text.contains("# input-required = "),
        "{text}"
    );
    assert!(!text.contains("hunter2"), "{text}");
    project.run("--scenarios team.yaml --only team").exits(0);

    project.run(&init).exits(2).says("--force");
    project.run(&format!("{init} --force")).exits(0);
}

#[test]
fn every_suggested_line_is_valid() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project
        .run(&format!("init --target {}", agent.url))
        .exits(0);
    let suggestion = regex::Regex::new(r"(?m)^# ([a-z-]+ = )").unwrap();
    project.write(
        "a2a-tck.toml",
        &*suggestion.replace_all(&project.read("a2a-tck.toml"), "$1"),
    );
    // The missing baseline is found after the whole file has been accepted, and before any request.
    let variables = [("TEAM_SECRET", "a"), ("OTHER_USER_TOKEN", "b")];
    Ran::of(project.command("").envs(variables))
        .exits(2)
        .says("a2a-baseline.json does not exist");
}

#[test]
fn it_writes_nothing_without_a_card() {
    let project = Project::new();
    project
        .run(&format!("init --target {}", dead_url()))
        .exits(3);
    assert!(!project.path("a2a-tck.toml").exists());
}

#[test]
fn a_short_header_hides_no_option_and_a_secret_in_one_is_owned_up_to() {
    let project = Project::new();
    let agent = Agent::scripted("card: { name: hunter2-secret }");
    let options = "-H 'X-Tenant: a' --allow-host a.test --bearer hunter2-secret \
        --webhook-url http://localhost:1/hunter2-secret";
    project
        .run(&format!("init --target {} {options}", agent.url))
        .exits(0);
    let text = project.read("a2a-tck.toml");
    assert!(text.contains("\nallow-host = [\"a.test\"]\n"), "{text}");
    assert!(text.contains("as A2A_TCK_WEBHOOK_URL"), "{text}");
    assert!(!text.contains("hunter2"), "{text}");
}
