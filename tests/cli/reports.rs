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

#[test]
fn no_report_overwrites_an_input() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let inputs = [
        (
            "--card card.json",
            "card.json",
            agent.fixture.card().to_string(),
        ),
        ("--config c.toml", "new/../c.toml", String::new()),
        ("", "a2a-tck.toml", String::new()),
        ("", "./team.yaml", sample("team.yaml")),
        (
            "--scenarios more",
            "more/a.yaml",
            "id: more/a\nsteps: [call: ListTasks]".to_owned(),
        ),
        ("--baseline known.json", "known.json", "{}".to_owned()),
    ];
    for (option, path, content) in inputs {
        let file = path.trim_start_matches("new/../");
        project.write(file, &content);
        let ran = project.check(&agent, &format!("{option} --report json={path}"));
        ran.exits(2).says("would overwrite");
        assert_eq!(project.read(file), content);
    }
    let init = format!(
        "init --target {} --force --card card.json --config card.json",
        agent.url
    );
    project.run(&init).exits(2).says("would overwrite");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_on_a_full_disk_is_exit_2() {
    let project = Project::new();
    let run = "--fixture --only card";
    for arguments in [
        run,
        &format!("{run} --report json=-"),
        "list rules",
        "--help",
    ] {
        let full = std::fs::File::create("/dev/full").unwrap();
        Ran::of(project.command(arguments).stdout(full))
            .exits(2)
            .says("cannot write to standard output");
    }
    project
        .run(&format!("{run} --report json=/dev/full"))
        .exits(2);
    let summary = [
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "/dev/full"),
    ];
    Ran::of(project.command(run).envs(summary)).exits(2);
}

#[test]
fn junit_cases_have_names_of_their_own_and_only_characters_that_xml_allows() {
    let agent = Agent::scripted(
        &(script("no \u{ffff}\u{fffe}").replace(['\u{ffff}', '\u{fffe}'], "\\uffff")
            + "tenants: [a, b]"),
    );
    let xml = Project::new()
        .check(&agent, "--binding rest --report junit=-")
        .exits(1)
        .stdout;
    let cases = xml.lines().filter(|line| line.contains("<testcase"));
    let names: Vec<_> = cases.map(|line| line.split('"').nth(1).unwrap()).collect();
    assert_eq!(
        std::collections::BTreeSet::from_iter(&names).len(),
        6,
        "{names:?}"
    );
    assert!(xml.contains(r"\u{ffff}") && !xml.contains('\u{ffff}'));
}

#[test]
fn the_last_screen_has_each_rule_on_a_line_and_then_the_next_step() {
    let (project, agent) = (Project::new(), Agent::answering(RUDE));
    let invalid = "---\nrules: [{ id: team.a-refusal, level: must, statement: It refuses., fix: Refuse. }]\n\
        ---\nid: team/invalid\nsteps:\n  - { call: ListTasks, invalid: true, expect: { rule: team.a-refusal, error: AnyError } }\n";
    project.write("team.yaml", sample("team.yaml") + invalid);
    let text = project.check(&agent, "").exits(1).stdout;
    let end = text
        .lines()
        .skip_while(|line| *line != "Broken by valid calls");
    let starts: Vec<_> = end
        .map(|line| Vec::from_iter(line.split_whitespace().take(2)).join(" "))
        .collect();
    let expected = [
        "MUST team.greeting",
        "WARN team.manners",
        "",
        "Broken only",
        "MUST team.a-refusal",
    ];
    assert_eq!(starts[1..6], expected, "{text}");
    assert_eq!(text.matches("team.manners").count(), 1, "{text}");
    project
        .check(&agent, "--verbose")
        .says("\nWARN team.manners");

    let command = text.lines().last().unwrap().trim();
    project.run(command.trim_start_matches("a2a-tck")).exits(0);
    project
        .check(&agent, "--baseline a2a-baseline.json")
        .exits(0);
}

#[test]
fn a_report_of_many_broken_rules_stays_within_120_lines() {
    let (project, agent) = (Project::new(), Agent::answering(RUDE));
    let broken = |n| {
        format!(
            "rules: [{{ id: team.r{n}, level: must, statement: It refuses., fix: Refuse. }}]\n---\n\
         id: team/s{n}\nsteps: [{{ call: ListTasks, expect: {{ rule: team.r{n}, error: AnyError }} }}]\n"
        )
    };
    project.write(
        "team.yaml",
        Vec::from_iter((0..40).map(broken)).join("---\n"),
    );
    let text = project
        .check(&agent, "--binding rest")
        .exits(1)
        .says("more failures")
        .stdout;
    assert!(text.lines().count() <= 120, "{text}");
    assert_eq!(text.matches("  MUST team.r").count(), 40);
}

#[test]
fn a_rules_usual_fix_is_shown_only_if_the_reply_supports_it() {
    for (error, advice) in [
        ("MethodNotFound", "has no handler for GetTask"),
        ("InvalidParams", "refused a value"),
        ("Internal", "failed on a valid GetTask"),
    ] {
        let trouble = format!("trouble: [{{ operation: GetTask, error: {error} }}]");
        let agent = Agent::scripted(&(script(POLITE) + &trouble));
        let ran = Project::new().run(&format!(
            "--target {} --scenarios team.yaml --only team/greeting --binding jsonrpc",
            agent.url
        ));
        ran.says(advice).omits("Start the artifact");
    }
}

#[test]
fn every_command_traces_its_search_for_the_card() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    project
        .run(&format!(
            "snapshot --update --trace --only wire/send --target {}",
            agent.url
        ))
        .exits(0)
        .says("* for wire/send");
    for command in ["", "snapshot", "explore", "init", "proxy"] {
        project
            .run(&format!(
                "{command} --trace --target {}/nowhere.json",
                agent.url
            ))
            .exits(3)
            .says("/nowhere.json\n")
            .says("< HTTP 404");
    }
    project
        .run(&format!("init --trace --target {}", agent.url))
        .exits(0)
        .says("< HTTP 200");
    assert!(!project.read("a2a-tck.toml").contains("\ntrace"));
}
