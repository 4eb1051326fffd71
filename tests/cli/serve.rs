//! `serve` as a process, and the example scripts. The fixture's own tests are in its crate.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Stdio},
};

use a2a_tck_fixture::{Fixture, SCRIPT_SCHEMA};
use a2a_tck_schemas::yaml::Source;
use serde_json::{Value, json};

use crate::support::*;

struct Served {
    child: Child,
    ready: Value,
}

impl Served {
    fn start(project: &Project, arguments: &str) -> Self {
        let mut command = project.command(&format!("serve --port 0 --json {arguments}"));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let ready = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        Self { child, ready }
    }

    /// Streams this text, and returns once the answer has begun.
    fn stream(&self, text: &str) -> impl FnOnce() -> String + use<> {
        let address = self.ready["url"]
            .as_str()
            .unwrap()
            .trim_start_matches("http://");
        let message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": text }] });
        let body = json!({ "message": message });
        let (body, mut socket) = (body.to_string(), TcpStream::connect(address).unwrap());
        let head = "POST /rest/message:stream?A2A-Version=1.0 HTTP/1.0";
        write!(
            socket,
            "{head}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        socket.peek(&mut [0]).unwrap();
        move || {
            let mut answer = String::new();
            socket.read_to_string(&mut answer).unwrap();
            answer
        }
    }

    /// Reads standard error up to a line that holds this text.
    fn says(&mut self, text: &str) {
        // One byte at a time, so that nothing after that line is lost.
        let mut lines = BufReader::with_capacity(1, self.child.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(text)), "{text}");
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }
}

#[cfg(unix)]
#[test]
fn sigterm_ends_open_streams_and_the_process() {
    use rustix::process::{Pid, Signal, kill_process};

    let mut served = Served::start(&Project::new(), "--log");
    let answer = served.stream("tck-cancel");
    kill_process(Pid::from_child(&served.child), Signal::TERM).unwrap();
    assert!(answer().contains("UNAVAILABLE"));
    served.says("-> UNAVAILABLE");
    assert_eq!(served.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_watched_script_is_reloaded_unless_it_is_bad() {
    let project = Project::new();
    project.write("my agent.yml", "rules: [reply: first]");
    let mut served = Served::start(&project, "--script 'my agent.yml' --watch --log");

    project.write("my agent.yml", "rules: [replay: second]");
    served.says("my agent.yml:1:9");
    assert!(served.stream("hi")().contains("first"));
    served.says("SendStreamingMessage \"hi\"");

    project.write("my agent.yml", "rules: [reply: third]");
    served.says("reloaded");
    assert!(served.stream("hi")().contains("third"));
}

#[test]
fn a_control_token_is_printed_only_if_it_was_made_up() {
    let project = Project::new();
    let token = |arguments| Served::start(&project, arguments).ready["controlToken"].take();
    assert!(token("--allow-host mock").is_string());
    assert!(token("--allow-host mock --control-token secret").is_null());
}

#[test]
fn what_cannot_be_served_is_a_usage_error() {
    let project = Project::new();
    let taken = Agent::answering(POLITE);
    project.write("bad.yaml", "rules:\n  - steps: [state: working]");
    for (arguments, cause) in [
        ("--port 0 --script bad.yaml".to_owned(), "bad.yaml:2:"),
        (
            "--port 0 --script none.yaml".to_owned(),
            "none.yaml: cannot read it",
        ),
        (
            "--port 0 --quirk tenants".to_owned(),
            "did you mean `tenant`",
        ),
        (
            "--port 0 --tls-cert bad.yaml --tls-key bad.yaml".to_owned(),
            "PEM",
        ),
        (
            format!("--port {}", taken.fixture.address().port()),
            "cannot listen",
        ),
    ] {
        project
            .run(&format!("serve {arguments}"))
            .exits(2)
            .says(cause);
    }
}

fn examples() -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = paths
        .filter(|it| it.extension().is_some_and(|it| it == "yaml"))
        .collect();
    assert!(scripts.len() >= 4);
    scripts
}

#[test]
fn the_examples_fit_the_schema() {
    let validator =
        jsonschema::validator_for(&serde_json::from_str(SCRIPT_SCHEMA).unwrap()).unwrap();
    assert!(!validator.is_valid(&json!({ "rules": [{ "steps": [{ "state": "done" }] }] })));
    for path in examples() {
        let source = Source {
            name: &path.to_string_lossy(),
            text: &fs::read_to_string(&path).unwrap(),
        };
        for script in source.documents::<Value>().unwrap() {
            let errors: Vec<_> = validator
                .iter_errors(&script)
                .map(|it| it.to_string())
                .collect();
            assert!(errors.is_empty(), "{}: {errors:#?}", source.name);
        }
    }
}

#[test]
fn the_kit_finds_nothing_wrong_with_any_example() {
    let project = Project::new();
    for path in examples() {
        let served = Agent::start(
            Fixture::builder()
                .script(fs::read_to_string(&path).unwrap())
                .speed(10.0),
        );
        let mappings = fs::read_to_string(path.with_extension("toml")).unwrap();
        let mapped: toml::Table = toml::from_str(&mappings).unwrap();
        project.write("example.toml", mappings);
        for agent in served.fixture.agents() {
            let path = agent
                .url()
                .trim_start_matches(&format!("http://{}", served.fixture.address()))
                .trim_end_matches('/');
            let is_mapped = mapped["target"].as_str().unwrap().ends_with(path);
            let config = if is_mapped {
                "--config example.toml"
            } else {
                ""
            };
            project
                .run(&format!("--target {} --strict {config}", agent.url()))
                .exits(0);
        }
    }
}

#[test]
fn a_trace_shows_both_sides_of_a_call() {
    let mut served = Served::start(&Project::new(), "--trace");
    served.stream("tck-stream-basic")();
    served.says("(rule built-in)");
    served.says("artifact \"Streamed content\"");
    served.says("> POST http://");
    served.says("artifactUpdate");
}
