//! `a2a-tck proxy`, between a client in the test or in a shell, and the fixture.

mod judging;
mod recording;
mod relaying;

use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, Stdio},
    thread::{self, JoinHandle},
};

use reqwest::{RequestBuilder, Response};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    hostile::server::client,
    support::{Project, Ran, items},
};

/// A proxy that runs until Ctrl-C.
struct Proxy {
    client: Client,
    process: Child,
    log: Option<JoinHandle<String>>,
}

/// A client of 1.0 on JSON-RPC.
struct Client {
    url: String,
    http: reqwest::Client,
    runtime: Runtime,
}

impl Proxy {
    fn start(project: &Project, target: &str, options: &str) -> Self {
        let mut command = project.command(&format!(
            "proxy --target {target} --report json=- {options}"
        ));
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let (mut stderr, mut log) = (
            BufReader::new(process.stderr.take().unwrap()),
            String::new(),
        );
        let url = loop {
            assert_ne!(stderr.read_line(&mut log).unwrap(), 0, "{log}");
            if let Some((_, url)) = log.split_once("listening on ") {
                break url.trim().to_owned();
            }
        };
        let log = thread::spawn(move || {
            stderr.read_to_string(&mut log).unwrap();
            log
        });
        Self {
            client: Client::of(&url),
            process,
            log: Some(log),
        }
    }

    fn stop(mut self) -> Ran {
        kill_process(Pid::from_child(&self.process), Signal::INT).unwrap();
        let stdout = std::io::read_to_string(self.process.stdout.take().unwrap());
        Ran {
            code: self.process.wait().unwrap().code(),
            stdout: stdout.unwrap(),
            stderr: self.log.take().unwrap().join().unwrap(),
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Client {
    fn of(url: &str) -> Self {
        Self {
            url: url.to_owned(),
            http: client().build().unwrap(),
            runtime: Runtime::new().unwrap(),
        }
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}{path}", self.url))
    }

    fn request(&self, method: &str, params: Value) -> RequestBuilder {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let request = self.http.post(format!("{}/jsonrpc", self.url));
        let request = request
            .header("A2A-Version", "1.0")
            .header("Content-Type", "application/json");
        request.body(call.to_string())
    }

    fn open(&self, request: RequestBuilder) -> Response {
        self.runtime
            .block_on(async { request.send().await })
            .unwrap()
    }

    fn text(&self, request: RequestBuilder) -> String {
        self.runtime.block_on(self.open(request).text()).unwrap()
    }

    fn json(&self, request: RequestBuilder) -> Value {
        serde_json::from_str(&self.text(request)).unwrap()
    }

    fn call(&self, method: &str, params: Value) -> Value {
        self.json(self.request(method, params))
    }

    fn card(&self) -> Value {
        self.json(self.get(a2a_tck_schemas::CARD_PATH))
    }
}

fn message(text: &str) -> Value {
    let id = uuid::Uuid::new_v4().to_string();
    json!({ "message": { "messageId": id, "role": "ROLE_USER", "parts": [{ "text": text }] } })
}

/// Each finding of a JSON report as `party rule`.
fn findings(report: &Value) -> Vec<String> {
    let all = items(&report["results"]).iter();
    let all = all.flat_map(|result| items(&result["findings"]));
    let line = |it: &Value| {
        ["party", "rule"]
            .map(|key| it[key].as_str().unwrap())
            .join(" ")
    };
    let mut lines = Vec::from_iter(all.map(line));
    lines.sort();
    lines.dedup();
    lines
}
