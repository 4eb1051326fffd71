use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use http::Method;
use serde_json::json;

use super::*;

const BASE: &str = "http://agent.test/a2a/?key=k";
const NOW: Duration = Duration::ZERO;

fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    let pair = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    pairs.iter().map(pair).collect()
}

/// A builder that has been fed a request one byte at a time.
fn asked(binding: Binding, request: &Request) -> ExchangeBuilder {
    let head = Request::head(
        request.method.clone(),
        request.url.clone(),
        request.headers.clone(),
    );
    let mut builder = ExchangeBuilder::call(binding, &BASE.parse().unwrap(), head, NOW);
    for byte in request.body.chunks(1) {
        builder.chunk(byte, NOW).unwrap();
    }
    builder.end().unwrap();
    builder
}

fn request(binding: Binding, operation: Operation, params: Value) -> Request {
    codec::encode(
        binding,
        Version::V1_0,
        &BASE.parse().unwrap(),
        operation,
        params,
    )
    .unwrap()
}

/// The exchange of an HTTP+JSON request with this `Accept-Encoding`, and a gzipped reply.
fn gzipped(operation: Operation, accepted: &str, media_type: &str, body: &[u8]) -> Exchange {
    let mut request = request(Binding::Rest, operation, json!({ "id": "t" }));
    request
        .headers
        .extend(headers(&[("accept-encoding", accepted)]));
    let mut builder = asked(Binding::Rest, &request);
    let head = [("content-encoding", "GZIP"), ("content-type", media_type)];
    builder.response_head(StatusCode::OK, headers(&head));
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(body).unwrap();
    for piece in packer.finish().unwrap().chunks(7) {
        builder.chunk(piece, NOW).unwrap();
    }
    builder.end().unwrap();
    builder.finish(End::Complete, NOW)
}

#[test]
fn every_request_that_the_kit_writes_reads_back_the_same() {
    use Operation::*;
    let message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": "hi" }] });
    for &operation in Operation::ALL {
        let plain = match operation {
            SendMessage | SendStreamingMessage => json!({ "message": message }),
            GetTask => json!({ "id": "a/b:cancel é", "historyLength": 0 }),
            ListTasks => json!({ "contextId": "12", "pageSize": 3, "includeArtifacts": true }),
            CancelTask | SubscribeToTask => json!({ "id": "tasks" }),
            CreateTaskPushNotificationConfig => json!({ "taskId": "t", "url": "http://h/" }),
            ListTaskPushNotificationConfigs => json!({ "taskId": "t" }),
            GetExtendedAgentCard => json!({}),
            _ => json!({ "taskId": "t", "id": "c" }),
        };
        let mut with_tenant = plain.clone();
        with_tenant["tenant"] = "a b/c".into();
        for &binding in Binding::PROTOCOLS {
            for params in [&plain, &with_tenant] {
                let sent = request(binding, operation, params.clone());
                let read = asked(binding, &sent).finish(End::Complete, NOW);
                assert_eq!(
                    (read.operation(), &read.request.params, read.request.rpc_id),
                    (Some(operation), params, sent.rpc_id),
                    "{binding}"
                );
            }
        }
    }
}

#[test]
fn http_json_requests_of_other_clients_are_routed() {
    use Operation::*;
    let id = json!({ "id": "t" });
    for (line, body, expected) in [
        ("GET tasks/t:subscribe", "", Some((SubscribeToTask, &id))),
        ("POST tasks/t:cancel", "", Some((CancelTask, &id))),
        (
            "POST tasks/t:cancel",
            r#"{"id":"u"}"#,
            Some((CancelTask, &id)),
        ),
        ("POST tasks/t:cancel", "[", Some((CancelTask, &Value::Null))),
        ("GET tasks/t?A2A-Version=1.0", "", Some((GetTask, &id))),
        (
            "GET tasks?page_size=x",
            "",
            Some((ListTasks, &json!({ "page_size": "x" }))),
        ),
        ("GET tasks/t:cancel", "", None),
        ("GET a/b/tasks", "", None),
        ("GET /a2ax/tasks", "", None),
    ] {
        let (method, path) = line.split_once(' ').unwrap();
        let url = Url::parse(BASE).unwrap().join(path).unwrap();
        let method: Method = method.parse().unwrap();
        let sent = codec::request(Binding::Rest, method, url, Some(body.into()));
        let read = asked(Binding::Rest, &sent).finish(End::Complete, NOW);
        let found = read.operation().map(|it| (it, &read.request.params));
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn compression_is_unpacked_only_if_the_request_accepted_it() {
    for (accepted, is_read) in [
        ("deflate, gzip;q=0.5", true),
        ("*", true),
        ("identity", false),
        ("*, gzip; q=0", false),
    ] {
        let reply = gzipped(Operation::GetTask, accepted, media_type::JSON, b"{}");
        assert_eq!(reply.result().is_some(), is_read, "{accepted}");
        let events = b"data: {}\n\ndata: {}\n\n";
        let label = media_type::EVENT_STREAM;
        let stream = gzipped(Operation::SubscribeToTask, accepted, label, events);
        assert_eq!(stream.frames.len(), if is_read { 2 } else { 0 });
        assert_eq!(stream.bad_framing.is_none(), is_read, "{accepted}");
    }
}

#[test]
fn a_long_event_of_the_servers_own_type_is_a_keep_alive() {
    let events = format!(
        "event: ping\ndata: {}\n\nevent: update\ndata: {{\"task\":{{}}}}\n\n",
        "x".repeat(2048)
    );
    let stream = gzipped(Operation::SubscribeToTask, "gzip", "", events.as_bytes());
    assert_eq!(Vec::from_iter(stream.results()), [json!({ "task": {} })]);
}

#[test]
fn a_limit_ends_the_exchange_whatever_follows() {
    let sent = request(Binding::Rest, Operation::GetTask, json!({ "id": "t" }));
    let mut builder = asked(Binding::Rest, &sent);
    builder.response_head(StatusCode::OK, HeaderMap::new());
    let limit = builder.chunk(&vec![0; LARGEST_DOCUMENT + 1], NOW);
    assert_eq!(builder.chunk(b"{}", NOW), limit);
    assert_eq!(Err(builder.finish(End::Complete, NOW).end), limit);
}
