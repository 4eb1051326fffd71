//! Agents that misuse the kit's webhook receiver.

use std::{io::Write, net::TcpStream};

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Binding;
use bytes::Bytes;
use serde_json::json;

use super::server::{Call, Server, client};
use crate::support::{Project, outcomes};

/// The URL of the kit's receiver that a JSON request registers.
fn webhook_url(call: &Call) -> Option<&str> {
    let params = call.json.get("params").unwrap_or(&call.json);
    let inline = &params["configuration"]["taskPushNotificationConfig"];
    let url = params["url"].as_str().or(inline["url"].as_str());
    url.filter(|url| url.starts_with("http://127.0.0.1:"))
}

/// On each JSON webhook that the kit hands out, it posts tasks of this many parts, eight at a time,
/// until the kit has gone.
pub fn flooding(parts: usize) -> Server {
    let artifact = json!({ "artifactId": "a", "parts": vec![json!({ "text": "" }); parts] });
    let status = json!({ "state": "TASK_STATE_WORKING" });
    let task = json!({ "task": { "id": "t", "status": status, "artifacts": [artifact] } });
    let (body, client) = (Bytes::from(task.to_string()), client().build().unwrap());
    Server::start(Fixture::builder(), move |call, _| {
        let url = webhook_url(call)?;
        for _ in 0..8 {
            let post = client.post(url).body(body.clone());
            tokio::spawn(async move {
                while !post
                    .try_clone()
                    .unwrap()
                    .send()
                    .await
                    .is_err_and(|it| it.is_connect())
                {}
            });
        }
        None
    })
}

#[test]
fn a_call_that_is_cut_short_excuses_no_other_webhook() {
    let server = Server::start(
        Fixture::builder().fault("webhooks-never-called"),
        |call, _| {
            let url = webhook_url(call).filter(|_| call.binding == Binding::JsonRpc)?;
            let url = url::Url::parse(url).unwrap();
            let head = format!(
                "POST {} HTTP/1.1\r\nhost: kit\r\ncontent-length: 99",
                url.path()
            );
            let mut socket = TcpStream::connect(url.authority()).unwrap();
            write!(socket, "{head}\r\n\r\n{{").unwrap();
            None
        },
    );
    let options = "--only push/delivery-for-blocking-send --binding jsonrpc,rest \
        --protocol 1.0 --timeout 3s --report json=-";
    let report = Project::new()
        .run(&format!("--target {} {options}", server.url))
        .exits(3)
        .json();
    assert_eq!(
        outcomes(&report),
        [
            "jsonrpc push/delivery-for-blocking-send error",
            "rest push/delivery-for-blocking-send warned"
        ]
    );
    assert!(report["causes"].to_string().contains("cut during webhook"));
}
