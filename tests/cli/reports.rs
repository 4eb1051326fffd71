use crate::support::*;

pub const HOSTILE: &str =
    "</pre><script>alert(1)</script><img src=x> ![a](http://b) \x1b[2J\n::error::x ]]>\u{0}";

#[test]
fn one_cause_is_shown_once_and_every_result_keeps_its_finding() {
    let ran = Project::new()
        .check(&Agent::answering(RUDE), "--report json=-")
        .exits(1)
        .says("3 times on jsonrpc, rest, grpc");
    assert_eq!(ran.stderr.matches("FAIL ").count(), 1);
    let report = ran.json();
    let failed = items(&report["results"])
        .iter()
        .filter(|result| result["outcome"] == "failed");
    assert_eq!(
        failed
            .map(|result| &result["findings"][0]["rule"])
            .collect::<Vec<_>>(),
        ["team.greeting"; 3]
    );
}

#[test]
fn junit_is_not_green_when_the_run_is_not() {
    let ran = Project::new()
        .run(&format!("--target {} --report junit=-", dead_url()))
        .exits(3);
    assert!(ran.stdout.contains(r#"errors="1""#), "{}", ran.stdout);
}

#[test]
fn a_trace_shows_the_exchanges_of_checks_that_pass() {
    let ran = Project::new()
        .check(&Agent::answering(POLITE), "--trace --binding rest")
        .exits(0);
    ran.says("> POST http://")
        .says("< HTTP 200")
        .says("artifactUpdate")
        .says(POLITE);
}

#[test]
fn github_gets_annotations_and_an_addition_to_the_job_summary() {
    let (project, agent) = (Project::new(), Agent::answering(RUDE));
    project.write("summary.md", "earlier\n");
    let variables = [
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
    ];
    let ran = Ran::of(project.team_command(&agent.url, "").envs(variables)).exits(1);
    ran.says("::error title=A2A team.greeting (MUST%2C section 3.1.3)::")
        .says("\n::warning title=A2A team.manners");
    assert!(
        project
            .read("summary.md")
            .starts_with("earlier\n## A2A conformance: FAILED")
    );
}

#[test]
fn an_agents_text_stays_text() {
    let project = Project::new();
    let agent = Agent::scripted(&format!(
        "{}card: {{ name: {} }}",
        script(HOSTILE),
        serde_json::json!(HOSTILE)
    ));
    let mut command = project.team_command(
        &agent.url,
        "--trace --report junit=r.xml --report md=r.md --report html=r.html",
    );
    Ran::of(command.env("CLICOLOR_FORCE", "1"))
        .exits(1)
        .says("\x1b[1m")
        .says("alert(1)")
        .omits("\x1b[2J")
        .omits("\n::");
    for file in ["r.xml", "r.md", "r.html"] {
        let text = project.read(file);
        assert!(text.contains("alert(1)"), "{file}");
        assert!(
            !text.contains("<script") && !text.contains("<img") && !text.contains(['\x1b', '\0']),
            "{file}"
        );
    }
    assert!(!project.read("r.md").contains("![a]"));
}

#[test]
#[cfg(unix)]
fn a_report_replaces_the_old_file_whole_and_through_a_link() {
    use std::{fs, io::Read};

    let project = Project::new();
    project.write("out/real.json", "old");
    std::os::unix::fs::symlink("out/real.json", project.path("link.json")).unwrap();
    let mut held = fs::File::open(project.path("out/real.json")).unwrap();
    project
        .check(&Agent::answering(POLITE), "--report json=link.json")
        .exits(0);
    let mut seen_by_a_reader = String::new();
    held.read_to_string(&mut seen_by_a_reader).unwrap();
    assert_eq!(seen_by_a_reader, "old");
    assert_eq!(project.json("out/real.json")["verdict"], "passed");
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 1);
}
