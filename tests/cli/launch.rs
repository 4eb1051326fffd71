//! `--start`, `--wait` and signals.

use std::{
    io::Read,
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{credentials::EVERY_OUTPUT, support::*};

fn until_it_listens(url: &str, kit: &mut Child) {
    while !listens(url) && kit.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(10));
    }
}

fn listens(url: &str) -> bool {
    TcpStream::connect(url.trim_start_matches("http://")).is_ok()
}

fn spawn(command: &mut Command) -> Child {
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn end_with(kit: Child, signal: Signal) -> Ran {
    kill_process(Pid::from_child(&kit), signal).unwrap();
    kit.wait_with_output().unwrap().into()
}

/// A target, and a command whose grandchild serves this script there.
fn servable(project: &Project, script: &str) -> (String, String) {
    project.write("agent.yaml", format!("{script}bindings: [jsonrpc, rest]\n"));
    let url = dead_url();
    let port = url.rsplit(':').next().unwrap();
    let command = format!("(a2a-tck serve --port {port} --script agent.yaml & wait) & wait");
    (url, command)
}

#[test]
fn the_agent_is_started_and_stopped_with_its_children() {
    let project = Project::new();
    let (url, start) = servable(&project, &script(RUDE));
    Ran::of(&mut project.team_command(&url, &format!("--start '{start}'"))).exits(1);
    assert!(!listens(&url));
}

#[test]
fn init_keeps_the_start_command_under_its_comment() {
    let project = Project::new();
    let (url, start) = servable(&project, &script(POLITE));
    project
        .run(&format!("init --target {url} --start '{start}'"))
        .exits(0);
    let text = project.read("a2a-tck.toml");
    assert!(text.contains("stop it afterwards.\nstart = "), "{text}");
    project.run("--scenarios team.yaml --only team").exits(0);
}

#[test]
fn an_agent_that_dies_has_its_output_shown_safely() {
    let start = r#"--start 'seq 1 99; printf "\033[2Jbad token hunter2-secret\n" >&2; exit 7'"#;
    let ran = Ran::of(
        &mut Project::new().team_command(&dead_url(), &format!("{start} --bearer hunter2-secret")),
    );
    ran.exits(3)
        .says("exit status: 7")
        .says("| 99\n  | bad token [redacted]")
        .omits("| 1\n")
        .omits("hunter2")
        .omits("\x1b");
}

#[test]
fn an_agent_that_never_serves_is_stopped() {
    let project = Project::new();
    let arguments = "--wait 200ms --start 'echo loading; sleep 600'";
    Ran::of(&mut project.team_command(&dead_url(), arguments))
        .exits(3)
        .says("within 200ms");
}

#[test]
fn another_agent_on_the_port_is_not_tested_by_mistake() {
    Project::new()
        .check(&Agent::answering(POLITE), "--start true")
        .exits(2)
        .says("already answers");
}

#[test]
fn wait_outlasts_a_late_start() {
    let project = Project::new();
    let (url, start) = servable(&project, &script(POLITE));
    let mut kit = spawn(&mut project.team_command(&url, "--wait 60s"));
    kit.stderr
        .as_mut()
        .unwrap()
        .read_exact(&mut [0; "waiting".len()])
        .unwrap();
    let serve = start.trim_start_matches('(').split(" &").next().unwrap();
    let agent = spawn(&mut project.command(serve.trim_start_matches("a2a-tck")));
    let ran = Ran::from(kit.wait_with_output().unwrap());
    end_with(agent, Signal::TERM);
    ran.exits(0);
}

#[test]
fn a_signal_stops_the_agent_too() {
    // Tests that were started under `nohup` pass that on to the kit.
    let hang_up = Command::new("sh").args(["-c", "kill -HUP $$"]).status();
    let hang_up = (!hang_up.unwrap().success()).then_some(Signal::HUP);
    for signal in [Signal::INT, Signal::TERM].into_iter().chain(hang_up) {
        let project = Project::new();
        let (url, start) = servable(
            &project,
            &(script(POLITE) + "trouble: [{ operation: SendMessage, stall: true }]\n"),
        );
        let mut kit = spawn(&mut project.team_command(&url, &format!("--start '{start}'")));
        until_it_listens(&url, &mut kit);
        end_with(kit, signal).exits(3).says("interrupted");
        assert!(!listens(&url));
    }
}

#[test]
fn an_interrupted_run_has_a_partial_report_and_leaves_the_baseline_alone() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let arguments = format!(
        "--interface-url rest=http://{} --report json=report.json \
         --baseline known.json --update-baseline",
        silent.local_addr().unwrap()
    );
    let kit = spawn(&mut project.team_command(&agent.url, &arguments));
    let _held = silent.accept().unwrap();
    end_with(kit, Signal::INT).exits(3).says("NO VERDICT");
    assert_eq!(project.json("report.json")["interrupted"], true);
    assert!(!project.path("known.json").exists());
}

#[test]
fn a_hang_up_changes_nothing_under_nohup() {
    let project = Project::new();
    let (url, start) = servable(&project, &script(POLITE));
    let mut kit = project.program("nohup");
    let start = format!("kill -HUP $PPID; {start}");
    kit.args([
        BINARY, "--only", "card", "--target", &url, "--start", &start,
    ]);
    Ran::of(&mut kit).exits(0);
}

#[test]
fn a_key_in_the_start_command_is_in_no_output_though_the_agent_repeats_it() {
    let project = Project::new();
    let (url, start) = servable(&project, &script("my key is sk-1234"));
    let start = format!("--start 'API_KEY=sk-1234; test -n \"$API_KEY\" || exit 1; {start}'");
    let mut command = project.team_command(&url, &format!("{start} {EVERY_OUTPUT}"));
    command.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
    ]);
    let ran = Ran::of(&mut command)
        .exits(1)
        .omits("sk-1234")
        .omits("agent.yaml");
    ran.says(r#"--start "$A2A_TCK_START""#);
    project
        .run(&format!("init --target {url} {start}"))
        .exits(0)
        .says("set API_KEY");
    for file in [
        "r.json",
        "r.xml",
        "r.md",
        "r.html",
        "summary.md",
        "a2a-tck.toml",
    ] {
        assert!(!project.read(file).contains("sk-1234"), "{file}");
    }
    let mut command = project.command("--scenarios team.yaml --only team");
    Ran::of(command.env("API_KEY", "sk-1234"))
        .exits(1)
        .says("my key is [redacted]");
}
