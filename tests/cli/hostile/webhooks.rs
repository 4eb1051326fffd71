//! An agent that floods the kit's webhook receiver.

use a2a_tck_fixture::Fixture;
use bytes::Bytes;
use serde_json::json;

use super::server::{Server, client};

/// On each JSON webhook that the kit hands out, it posts tasks of this many parts, eight at a time,
/// until the kit has gone.
pub fn flooding(parts: usize) -> Server {
    let artifact = json!({ "artifactId": "a", "parts": vec![json!({ "text": "" }); parts] });
    let status = json!({ "state": "TASK_STATE_WORKING" });
    let task = json!({ "task": { "id": "t", "status": status, "artifacts": [artifact] } });
    let (body, client) = (Bytes::from(task.to_string()), client().build().unwrap());
    Server::start(Fixture::builder(), move |call, _| {
        let params = call.json.get("params").unwrap_or(&call.json);
        let url = params["url"]
            .as_str()
            .or(params["configuration"]["taskPushNotificationConfig"]["url"].as_str());
        let url = url.filter(|it| it.starts_with("http://127.0.0.1:"))?;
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
