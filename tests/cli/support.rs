//! A mock agent, a scratch project folder, and the binary run inside it.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use a2a_tck_fixture::{Builder, Fixture};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub const BINARY: &str = env!("CARGO_BIN_EXE_a2a-tck");
/// An answer that keeps both of the team's rules.
pub const POLITE: &str = "welcome, please sit";
/// An answer that breaks the team's `should` rule.
pub const CURT: &str = "welcome";
/// An answer that breaks both.
pub const RUDE: &str = "go away";

/// A script whose agent asks back about a flight, and gives this answer to all else.
pub fn script(answer: &str) -> String {
    format!(
        "rules:\n\
         - when: {{ startsWith: book }}\n  steps: [{{ state: input-required }}]\n\
         - steps: [{{ state: working }}, {{ artifact: {{ name: answer, content: {} }} }}, \
         {{ state: completed }}]\n",
        Value::from(answer)
    )
}

/// The fixture, in this process.
pub struct Agent {
    pub url: String,
    pub fixture: Fixture,
    _runtime: Runtime,
}

impl Agent {
    pub fn answering(answer: &str) -> Self {
        Self::scripted(&script(answer))
    }

    pub fn scripted(script: &str) -> Self {
        Self::start(Fixture::builder().script(script))
    }

    pub fn start(builder: Builder) -> Self {
        let runtime = Runtime::new().unwrap();
        let fixture = runtime.block_on(builder.start()).unwrap();
        Self {
            url: fixture.url().to_owned(),
            fixture,
            _runtime: runtime,
        }
    }

    /// How many messages it has been sent.
    pub fn messages(&self) -> usize {
        let requests = self.fixture.journal().requests;
        let sent = requests
            .iter()
            .filter_map(|request| request.params.as_ref()?.get("message"));
        sent.count()
    }
}

/// A loopback URL at which nothing listens, nor on the next port. It is below the range from which
/// the system hands out ports, so it stays free while other tests open theirs.
pub fn dead_url() -> String {
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut ports = std::iter::repeat_with(|| 2 * fastrand::u16(7_000..16_000));
    let port = ports.find(|&port| is_free(port) && is_free(port + 1));
    format!("http://127.0.0.1:{}", port.unwrap())
}

pub fn sample(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/cli/samples")
            .join(name),
    )
    .unwrap()
}

/// A folder that holds the team's scenarios.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(
            tempfile::Builder::new()
                .prefix("a project ")
                .tempdir()
                .unwrap(),
        );
        project.write("team.yaml", sample("team.yaml"));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A program that runs here, with the binary on its path and none of the caller's environment.
    pub fn program(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::iter::once(Path::new(BINARY).parent().unwrap().to_owned())
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", std::env::join_paths(folders).unwrap());
        command
    }

    /// The binary, with arguments written as in a shell.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// The command that runs the team's scenarios on a target.
    pub fn team_command(&self, target: &str, arguments: &str) -> Command {
        self.command(&format!(
            "--target {target} --scenarios team.yaml --only team {arguments}"
        ))
    }

    pub fn check(&self, agent: &Agent, arguments: &str) -> Ran {
        Ran::of(&mut self.team_command(&agent.url, arguments))
    }
}

/// A command that has ended.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.text().contains(words),
            "no `{words}` in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn omits(self, words: &str) -> Self {
        assert!(
            !self.text().contains(words),
            "`{words}` in:\n{}",
            self.text()
        );
        self
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// Each result of a JSON report as `binding scenario outcome`.
pub fn outcomes(report: &Value) -> Vec<String> {
    let line = |result: &Value| {
        ["binding", "scenario", "outcome"]
            .map(|key| result[key].as_str().unwrap())
            .join(" ")
    };
    items(&report["results"]).iter().map(line).collect()
}
