//! The fixture beside the server of the Rust SDK.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use a2a_tck_schemas::{
    PROTOCOL_VERSION, descriptor::SERVICE, model::SendMessageRequest, protojson,
};
use futures_util::future::try_join_all;
use prost::Message;
use reqwest::Client;
use serde_json::json;

use crate::{
    Bench, Result,
    agent::Agent,
    figure::{heading, median, rate, ratio, row, time},
    load::{self, COMPLETED, CONNECTIONS, Request, message},
};

const ROUNDS: usize = 3;
const STARTS: usize = 31;
const TEXT: &str = "hello";

/// Makes the request to repeat, given the id of a finished task.
type Work = fn(&Agent, &str) -> Request;

const GET_TASK: Work = |agent, id| Request::jsonrpc(agent, "GetTask", json!({ "id": id }));
const FLOOR: Work = |agent, id| Request::post(agent, "/floor", &json!({ "id": id }));
const WORK: [(&str, Work); 5] = [
    ("`SendMessage`, JSON-RPC", |agent, _| {
        Request::jsonrpc(agent, "SendMessage", message(TEXT))
    }),
    ("`GetTask`, JSON-RPC", GET_TASK),
    ("`SendMessage`, REST", |agent, _| {
        Request::post(agent, "/rest/message:send", &message(TEXT))
    }),
    ("`GetTask`, REST", |agent, id| {
        Request::get(agent, &format!("/rest/tasks/{id}"))
    }),
    ("`SendStreamingMessage`, JSON-RPC", |agent, _| {
        Request::jsonrpc(agent, "SendStreamingMessage", message(TEXT))
    }),
];

pub async fn print(bench: &Bench) -> Result<()> {
    heading(&["Server", "Fixture", "Rust SDK", "Our speed, over its"]);
    for (name, work) in WORK {
        compare(bench, name, work, (work, COMPLETED)).await?;
    }
    compare(
        bench,
        "`GetTask`, beside a route that does nothing",
        GET_TASK,
        (FLOOR, " "),
    )
    .await?;
    row(&[
        "`SendMessage`, gRPC",
        &rate(grpc_rate(bench).await?),
        "no gRPC",
        "",
    ]);
    compare_starts(bench)
}

fn rust_agent(bench: &Bench) -> Result<Agent> {
    Agent::peer(bench, "rust", 0)
}

/// The two take turns, so that a change in the machine's load hits both.
async fn compare(bench: &Bench, name: &str, work: Work, peer: (Work, &str)) -> Result<()> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(measure(bench, Agent::fixture(bench, &[])?, (work, COMPLETED)).await?);
        theirs.push(measure(bench, rust_agent(bench)?, peer).await?);
    }
    let (ours, theirs) = (median(ours), median(theirs));
    row(&[name, &rate(ours), &rate(theirs), &ratio(ours / theirs)]);
    Ok(())
}

async fn measure(bench: &Bench, agent: Agent, (work, proof): (Work, &str)) -> Result<f64> {
    let client = load::client()?;
    let id = Request::jsonrpc(&agent, "SendMessage", message(TEXT))
        .task_id(&client)
        .await?;
    let request = work(&agent, &id);
    request.answer(&client, proof).await?;
    let load = request.repeat_for(bench.seconds.get())?;
    request.answer(&client, proof).await?;
    Ok(load.per_second)
}

fn compare_starts(bench: &Bench) -> Result<()> {
    let program = rust_agent(bench)?.program()?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..STARTS {
        ours.push(Agent::fixture(bench, &[])?.startup);
        theirs.push(Agent::start(&mut Command::new(&program))?.startup);
    }
    let (ours, theirs) = (median(ours), median(theirs));
    row(&[
        "Start to first reply",
        &time(ours),
        &time(theirs),
        &ratio(theirs.div_duration_f64(ours)),
    ]);
    Ok(())
}

/// `wrk` has no HTTP/2, so this process is the client.
async fn grpc_rate(bench: &Bench) -> Result<f64> {
    let agent = Agent::fixture(bench, &[])?;
    let client = Client::builder()
        .no_proxy()
        .http2_prior_knowledge()
        .build()?;
    let url = format!("{}/{SERVICE}/SendMessage", agent.grpc_url);
    let start = Instant::now();
    let end = start + Duration::from_secs(bench.seconds.get().into());
    let replies = try_join_all((0..CONNECTIONS).map(|_| send_by_grpc(&client, &url, end))).await?;
    Ok(replies.iter().sum::<f64>() / start.elapsed().as_secs_f64())
}

/// Sends one message after another, and counts the replies.
async fn send_by_grpc(client: &Client, url: &str, end: Instant) -> Result<f64> {
    let mut request: SendMessageRequest = protojson::from_value(&message(TEXT))?;
    let mut replies = 0.0;
    while Instant::now() < end {
        request.message.get_or_insert_default().message_id = uuid::Uuid::new_v4().to_string();
        let mut frame = [
            &[0][..],
            &u32::try_from(request.encoded_len())?.to_be_bytes(),
        ]
        .concat();
        request.encode(&mut frame)?;
        let call = client
            .post(url)
            .header("a2a-version", PROTOCOL_VERSION)
            .body(frame);
        let response = call
            .header("content-type", "application/grpc")
            .send()
            .await?;
        load::read_to_end(response, TEXT).await?;
        replies += 1.0;
    }
    Ok(replies)
}
