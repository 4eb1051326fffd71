//! Each large job beside one of a tenth the size.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::json;

use crate::{
    Bench, Result,
    agent::Agent,
    command::{Cost, Input},
    figure::{MIB, heading, median, memory, ratio, row, time},
    load::{self, COMPLETED, Request, message},
};

/// A job's time, and the peak memory of the process that did it.
type Usage = (Duration, f64);

const RULE: &str = "rules: [{ id: bench.done, level: must, statement: It ends., fix: End it. }]\n";

pub async fn print(bench: &Bench) -> Result<()> {
    heading(&[
        "Job",
        "Time",
        "Over a tenth's",
        "Peak memory",
        "Over a tenth's",
    ]);
    let part = 10 * MIB as usize;
    compare("Kit: 1,000 scenarios of a user", 1000, async |n| {
        user_scenarios(bench, n)
    })
    .await?;
    compare("Kit: judging a 10 MiB part", part, async |n| {
        judge(bench, &one_part(n))
    })
    .await?;
    compare(
        "Kit: judging a stream of 100,000 events",
        100_000,
        async |n| judge(bench, &chunks(n)),
    )
    .await?;
    compare("Kit: exploring 1,000 cases", 1000, async |n| {
        explore(bench, n)
    })
    .await?;
    compare(
        "Fixture: starting on a script of 1,000 rules",
        1000,
        async |n| start_on_rules(bench, n),
    )
    .await?;
    compare(
        "Fixture: a message for the last of those rules",
        1000,
        async |n| match_last_rule(bench, n).await,
    )
    .await?;
    compare(
        "Fixture: `ListTasks` over 100,000 tasks",
        100_000,
        async |n| list(bench, n, "").await,
    )
    .await?;
    compare(
        "Fixture: the same, with a filter that none pass",
        100_000,
        async |n| list(bench, n, "?status=TASK_STATE_FAILED").await,
    )
    .await?;
    compare("Fixture: 1,000 subscribers to a task", 1000, async |n| {
        subscribe(bench, n).await
    })
    .await?;
    compare("Fixture: echoing a 10 MiB part", part, async |n| {
        echo(bench, n).await
    })
    .await?;
    compare("Fixture: a stream of 100,000 events", 100_000, async |n| {
        stream(bench, n).await
    })
    .await?;
    compare("Fixture: a million messages", 1_000_000, async |n| {
        messages(bench, n)
    })
    .await
}

async fn compare(name: &str, size: usize, job: impl AsyncFn(usize) -> Result<Usage>) -> Result<()> {
    let ((small_time, small_bytes), (large_time, large_bytes)) =
        (job(size / 10).await?, job(size).await?);
    row(&[
        name,
        &time(large_time),
        &ratio(large_time.div_duration_f64(small_time)),
        &memory(large_bytes),
        &ratio(large_bytes / small_bytes),
    ]);
    Ok(())
}

fn scenario(number: usize, call: &str) -> String {
    format!(
        "---\nid: bench/case-{number}\ntitle: A case\nsteps:\n\
         - call: {call}\n  params: {{ message: {{ parts: [text: hello] }} }}\n  \
           expect: {{ rule: bench.done, that: {{ path: $..status.state, matches: TASK_STATE }} }}\n"
    )
}

fn one_part(bytes: usize) -> String {
    artifact_script(&format!("content: \"{{{{ 'x' * {bytes} }}}}\""))
}

fn chunks(count: usize) -> String {
    artifact_script(&format!("content: word, repeat: {count}, chunks: parts"))
}

fn artifact_script(artifact: &str) -> String {
    format!("rules: [steps: [artifact: {{ name: result, {artifact} }}, state: completed]]")
}

fn rules(count: usize) -> String {
    let rule = |it| {
        format!(
            "- {{ when: {{ pattern: '^order {it} (?<item>\\w+)$' }}, \
             reply: 'got {{{{ match.item }}}}' }}\n"
        )
    };
    format!("rules:\n{}", String::from_iter((1..=count).map(rule)))
}

fn scripted(bench: &Bench, script: &str) -> Result<Agent> {
    Agent::fixture(bench, &["--script", &Input::new(".yaml", script)?.path])
}

fn kit(bench: &Bench, arguments: &[&str]) -> Result<Usage> {
    Cost::of_kit(bench, arguments).map(|cost| (cost.wall, cost.peak_bytes))
}

fn play(bench: &Bench, agent: &Agent, scenarios: &str) -> Result<Usage> {
    let file = Input::new(".yaml", &format!("{RULE}{scenarios}"))?;
    kit(
        bench,
        &[
            "--target",
            &agent.url,
            "--binding",
            "jsonrpc",
            "--scenarios",
            &file.path,
            "--only",
            "bench",
        ],
    )
}

fn user_scenarios(bench: &Bench, count: usize) -> Result<Usage> {
    let scenarios = String::from_iter((0..count).map(|it| scenario(it, "SendMessage")));
    play(bench, &Agent::fixture(bench, &[])?, &scenarios)
}

fn judge(bench: &Bench, script: &str) -> Result<Usage> {
    play(
        bench,
        &scripted(bench, script)?,
        &scenario(0, "SendStreamingMessage"),
    )
}

fn explore(bench: &Bench, cases: usize) -> Result<Usage> {
    let agent = Agent::fixture(bench, &[])?;
    kit(
        bench,
        &[
            "explore",
            "--target",
            &agent.url,
            "--seed",
            "1",
            "--cases",
            &cases.to_string(),
        ],
    )
}

/// The median time of some calls.
async fn calls(agent: &Agent, request: Request, proof: &str, count: usize) -> Result<Usage> {
    let (client, mut times) = (load::client()?, Vec::new());
    for _ in 0..count {
        let start = Instant::now();
        request.answer(&client, proof).await?;
        times.push(start.elapsed());
    }
    Ok((median(times), agent.peak_bytes()?))
}

fn start_on_rules(bench: &Bench, count: usize) -> Result<Usage> {
    let agent = scripted(bench, &rules(count))?;
    Ok((agent.startup, agent.peak_bytes()?))
}

async fn match_last_rule(bench: &Bench, count: usize) -> Result<Usage> {
    let agent = scripted(bench, &rules(count))?;
    let request = Request::jsonrpc(
        &agent,
        "SendMessage",
        message(&format!("order {count} tea")),
    );
    calls(&agent, request, "got tea", 101).await
}

/// Sends at least this many messages, and gives the time that exactly so many took.
fn fill(agent: &Agent, count: usize) -> Result<Duration> {
    let request = Request::jsonrpc(agent, "SendMessage", message("hello"));
    let (mut sent, mut seconds) = (0.0, 0.0);
    while sent < count as f64 {
        let load = request.repeat_for(1)?;
        sent += load.replies as f64;
        seconds += load.replies as f64 / load.per_second;
    }
    Ok(Duration::from_secs_f64(seconds * count as f64 / sent))
}

async fn list(bench: &Bench, count: usize, query: &str) -> Result<Usage> {
    let agent = Agent::fixture(bench, &["--max-tasks", &count.to_string()])?;
    fill(&agent, count)?;
    let total = format!("\"totalSize\":{}", if query.is_empty() { count } else { 0 });
    calls(
        &agent,
        Request::get(&agent, &format!("/rest/tasks{query}")),
        &total,
        101,
    )
    .await
}

/// From the first subscription until all have seen the task end.
async fn subscribe(bench: &Bench, count: usize) -> Result<Usage> {
    let (agent, client) = (Agent::fixture(bench, &[])?, load::client()?);
    let mut endless = message("tck-cancel");
    endless["configuration"] = json!({ "returnImmediately": true });
    let id = Request::jsonrpc(&agent, "SendMessage", endless)
        .task_id(&client)
        .await?;
    let subscription = Request::jsonrpc(&agent, "SubscribeToTask", json!({ "id": id }));
    let start = Instant::now();
    let streams = try_join_all((0..count).map(|_| subscription.open(&client))).await?;
    Request::jsonrpc(&agent, "CancelTask", json!({ "id": id }))
        .answer(&client, "CANCELED")
        .await?;
    try_join_all(
        streams
            .into_iter()
            .map(|stream| load::read_to_end(stream, "CANCELED")),
    )
    .await?;
    Ok((start.elapsed(), agent.peak_bytes()?))
}

async fn echo(bench: &Bench, bytes: usize) -> Result<Usage> {
    let agent = Agent::fixture(bench, &[])?;
    let request = Request::jsonrpc(&agent, "SendMessage", message(&"x".repeat(bytes)));
    calls(&agent, request, COMPLETED, 1).await
}

async fn stream(bench: &Bench, events: usize) -> Result<Usage> {
    let agent = scripted(bench, &chunks(events))?;
    calls(
        &agent,
        Request::jsonrpc(&agent, "SendStreamingMessage", message("go")),
        COMPLETED,
        1,
    )
    .await
}

fn messages(bench: &Bench, count: usize) -> Result<Usage> {
    let agent = Agent::fixture(bench, &[])?;
    Ok((fill(&agent, count)?, agent.peak_bytes()?))
}
