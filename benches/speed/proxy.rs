//! The proxy, with every call judged, beside nginx as a plain proxy.

use std::{
    fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use reqwest::Client;
use serde_json::json;

use crate::{
    Bench, Result,
    agent::Agent,
    command::Input,
    figure::{heading, median, memory, rate, ratio, row, time},
    load::{self, COMPLETED, Request, message},
};

const ROUNDS: usize = 3;
const EVENTS: usize = 500;
/// Each message to it makes an event wait at a gate.
const GATED: &str = "rules: [{ steps: [{ gate: go }, { state: completed }] }]";

/// Makes the request to repeat, given the id of a finished task.
type Work = fn(&Agent, &str) -> Request;

const SEND: Work = |agent, _| Request::jsonrpc(agent, "SendMessage", message("hello"));
const WORK: [(&str, Work); 3] = [
    ("`SendMessage`, JSON-RPC", SEND),
    ("`GetTask`, JSON-RPC", |agent, id| {
        Request::jsonrpc(agent, "GetTask", json!({ "id": id }))
    }),
    ("`SendStreamingMessage`, JSON-RPC", |agent, _| {
        Request::jsonrpc(agent, "SendStreamingMessage", message("hello"))
    }),
];

pub async fn print(bench: &Bench) -> Result<()> {
    heading(&["Through a proxy", "Ours", "nginx", "Our speed, over its"]);
    for (name, work) in WORK {
        // Ports are used again, so a connection to an earlier process must not be.
        let client = load::client()?;
        let agent = Agent::fixture(bench, &[])?;
        let folder = tempfile::tempdir()?;
        let proxies = [ours(bench, &agent)?, nginx(&agent, folder.path())?];
        let mut rates = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (proxy, rates) in proxies.iter().zip(&mut rates) {
                let id = SEND(&agent, "").task_id(&client).await?;
                let request = work(proxy, &id);
                request.answer(&client, COMPLETED).await?;
                rates.push(request.repeat_for(bench.seconds.get())?.per_second);
            }
        }
        let [ours, its] = rates.map(median);
        row(&[name, &rate(ours), &rate(its), &ratio(ours / its)]);
    }
    print_delay(bench, &load::client()?).await?;
    print_memory(bench)
}

fn ours(bench: &Bench, agent: &Agent) -> Result<Agent> {
    Agent::start(Command::new(&bench.binary).args(["proxy", "--target", &agent.url, "--port"]))
}

/// One process, which keeps its connections to the agent, buffers no reply and writes no log.
fn nginx(agent: &Agent, folder: &Path) -> Result<Agent> {
    let upstream = agent.url.trim_start_matches("http://");
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let temporary = temporary
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log off; keepalive_requests 100000000; {temporary}
          upstream agent {{ server {upstream}; keepalive 64; keepalive_requests 100000000; }}
          server {{
            listen 127.0.0.1:PORT;
            location / {{
              proxy_pass http://agent; proxy_http_version 1.1; proxy_buffering off;
              proxy_set_header Connection ''; proxy_set_header Host {upstream};
            }}
          }}
        }}"
    );
    fs::write(folder.join("template.conf"), configuration)?;
    let start = r#"sed "s/PORT/$0/" template.conf >nginx.conf &&
        PATH=$PATH:/usr/sbin exec nginx -p "$PWD" -e stderr -c nginx.conf"#;
    Agent::start(Command::new("sh").current_dir(folder).args(["-c", start]))
}

async fn print_delay(bench: &Bench, client: &Client) -> Result<()> {
    let script = Input::new(".yaml", GATED)?;
    let agent = Agent::fixture(bench, &["--script", &script.path])?;
    let proxy = ours(bench, &agent)?;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..EVENTS {
        for (front, times) in [&agent, &proxy].into_iter().zip(&mut times) {
            times.push(time_to_event(&agent, front, client).await?);
        }
    }
    let [direct, through] = times.map(median);
    heading(&["An event", "Directly", "Through the proxy", "Added"]);
    let added = time(through.saturating_sub(direct));
    row(&[
        "From its release to the client",
        &time(direct),
        &time(through),
        &added,
    ]);
    Ok(())
}

/// Opens a stream at `front`, and has the agent send its next event.
async fn time_to_event(agent: &Agent, front: &Agent, client: &Client) -> Result<Duration> {
    let request = Request::jsonrpc(front, "SendStreamingMessage", message("hello"));
    let mut stream = request.open(client).await?;
    stream.chunk().await?;
    let release = client.post(format!(
        "{}/_control/agents/default/gates/go/release",
        agent.url
    ));
    let began = Instant::now();
    let arrival = async {
        while let Some(chunk) = stream.chunk().await? {
            if String::from_utf8_lossy(&chunk).contains(COMPLETED) {
                return Ok(began.elapsed());
            }
        }
        Err("the stream ended without the event".into())
    };
    let release = async { Result::Ok(release.send().await?.error_for_status()?) };
    let (took, _) = tokio::try_join!(arrival, release)?;
    stream.text().await?;
    Ok(took)
}

fn print_memory(bench: &Bench) -> Result<()> {
    let agent = Agent::fixture(bench, &[])?;
    let proxy = ours(bench, &agent)?;
    heading(&["`SendMessage` calls through one proxy", "Peak memory"]);
    let mut calls = 0;
    for share in [10, 2, 1] {
        while calls < bench.proxy_calls / share {
            calls += SEND(&proxy, "").repeat_for(1)?.replies;
        }
        row(&[&calls.to_string(), &memory(proxy.peak_bytes()?)]);
    }
    Ok(())
}
