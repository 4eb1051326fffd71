//! Requests, sent once and checked, or many times by `wrk`.

use std::process::Command;

use a2a_tck_schemas::PROTOCOL_VERSION;
use reqwest::{Client, Method, Response};
use serde_json::{Value, json};

use crate::{Result, agent::Agent, command::Input};

pub const CONNECTIONS: usize = 16;
pub const COMPLETED: &str = "TASK_STATE_COMPLETED";
/// In a body, this stands for a fresh id.
const FRESH: &str = "@fresh@";

pub struct Request {
    method: Method,
    url: String,
    body: String,
}

/// What `wrk` got done.
pub struct Load {
    pub replies: u64,
    pub per_second: f64,
}

/// The parameters that send this text.
pub fn message(text: &str) -> Value {
    json!({ "message": { "messageId": FRESH, "role": "ROLE_USER", "parts": [{ "text": text }] } })
}

pub fn client() -> Result<Client> {
    Ok(Client::builder().no_proxy().build()?)
}

impl Request {
    pub fn jsonrpc(agent: &Agent, method: &str, params: Value) -> Self {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        Self::post(agent, "/jsonrpc", &call)
    }

    pub fn post(agent: &Agent, path: &str, body: &Value) -> Self {
        Self {
            method: Method::POST,
            body: body.to_string(),
            ..Self::get(agent, path)
        }
    }

    pub fn get(agent: &Agent, path: &str) -> Self {
        Self {
            method: Method::GET,
            url: format!("{}{path}", agent.url),
            body: String::new(),
        }
    }

    pub async fn open(&self, client: &Client) -> Result<Response> {
        let request = client
            .request(self.method.clone(), &self.url)
            .header("A2A-Version", PROTOCOL_VERSION)
            .header("Content-Type", "application/json")
            .body(self.body.replace(FRESH, &uuid::Uuid::new_v4().to_string()));
        Ok(request.send().await?.error_for_status()?)
    }

    /// The whole reply, which has to hold `proof`: an error would be quick, and prove nothing.
    pub async fn answer(&self, client: &Client, proof: &str) -> Result<String> {
        read_to_end(self.open(client).await?, proof).await
    }

    /// The id of the task that this JSON-RPC request starts.
    pub async fn task_id(&self, client: &Client) -> Result<String> {
        let reply: Value = serde_json::from_str(&self.answer(client, "task").await?)?;
        Ok(reply["result"]["task"]["id"]
            .as_str()
            .ok_or("the reply has no task")?
            .to_owned())
    }

    pub fn repeat_for(&self, seconds: u32) -> Result<Load> {
        let script = Input::new(".lua", include_str!("load.lua"))?;
        let mut wrk = Command::new("wrk");
        wrk.args([
            "-t1",
            &format!("-c{CONNECTIONS}"),
            &format!("-d{seconds}s"),
            "-s",
            &script.path,
        ]);
        wrk.args([&self.url, "--", self.method.as_str(), &self.body, FRESH]);
        let output = wrk.arg(uuid::Uuid::new_v4().to_string()).output();
        let output = output.map_err(|error| format!("cannot run wrk: {error}"))?;
        let text = String::from_utf8(output.stdout)?;
        match serde_json::from_str::<[u64; 3]>(text.lines().last().unwrap_or_default()) {
            Ok([replies @ (1..), microseconds, 0]) => Ok(Load {
                replies,
                per_second: replies as f64 * 1e6 / microseconds as f64,
            }),
            _ => Err(format!("the load on {} met errors:\n{text}", self.url).into()),
        }
    }
}

pub async fn read_to_end(response: Response, proof: &str) -> Result<String> {
    let text = response.text().await?;
    if !text.contains(proof) {
        return Err(format!("there is no `{proof}` in the reply {text:.300}").into());
    }
    Ok(text)
}
