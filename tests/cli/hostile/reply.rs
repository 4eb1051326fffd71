//! Writing replies by hand, with no regard for what is in them.

use std::{convert::Infallible, io, time::Duration};

use a2a_tck_schemas::{Binding, Operation, media_type};
use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::{HeaderMap, header::CONTENT_TYPE};
use http_body_util::BodyExt;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::server::Call;

/// A length-delimited protobuf field.
pub fn field(number: u32, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut bytes);
    encode_varint(content.len() as u64, &mut bytes);
    bytes.extend_from_slice(content);
    bytes
}

pub fn json(body: impl Into<Body>) -> Response {
    Response::builder()
        .header(CONTENT_TYPE, media_type::JSON)
        .body(body.into())
        .unwrap()
}

/// A reply whose connection, or on HTTP/2 whose stream, is reset.
pub fn cut() -> Response {
    json(Body::from_stream(stream::iter([Err::<Bytes, _>(
        io::Error::other("reset"),
    )])))
}

/// The same bytes for ever, with this pause before each.
pub fn for_ever(bytes: Bytes, pause: Duration) -> impl Stream<Item = Bytes> {
    stream::repeat(bytes).then(move |bytes| async move {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        bytes
    })
}

impl Call {
    /// A success with these bytes, labelled as the call expects.
    pub fn reply(&self, chunks: impl Stream<Item = Bytes> + Send + 'static) -> Response {
        let mut body = Body::from_stream(chunks.map(Ok::<_, Infallible>));
        let label = match self.binding {
            Binding::Grpc => media_type::GRPC,
            _ if self.streams() => media_type::EVENT_STREAM,
            Binding::Rest => media_type::A2A_JSON,
            _ => media_type::JSON,
        };
        if self.binding == Binding::Grpc {
            let status = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
            body = Body::new(body.with_trailers(async { Some(Ok(status)) }));
        }
        Response::builder()
            .header(CONTENT_TYPE, label)
            .body(body)
            .unwrap()
    }

    /// A message, which is protobuf on gRPC and otherwise JSON, in its envelope and frame.
    pub fn wrap(&self, member: &str, message: &[u8]) -> Bytes {
        let document = match self.binding {
            Binding::Grpc => {
                return [&[0], &(message.len() as u32).to_be_bytes()[..], message]
                    .concat()
                    .into();
            }
            Binding::JsonRpc => {
                let start = format!(r#"{{"jsonrpc":"2.0","id":{},"{member}":"#, self.json["id"]);
                [start.as_bytes(), message, b"}"].concat()
            }
            _ => message.to_vec(),
        };
        if self.streams() {
            [b"data: ", &document[..], b"\n\n"].concat().into()
        } else {
            document.into()
        }
    }

    /// The call's result around a task in this state, with further fields written out.
    pub fn task(&self, state: (&str, u8), fields: &[u8]) -> Bytes {
        let is_list = self.operation == Some(Operation::ListTasks);
        let is_member = is_list || self.streams() || self.operation == Some(Operation::SendMessage);
        if self.binding == Binding::Grpc {
            let task = [
                &field(1, b"t"),
                &field(2, b"c"),
                &field(3, &[8, state.1]),
                fields,
            ]
            .concat();
            return self.wrap("result", &if is_member { field(1, &task) } else { task });
        }
        let (start, end) = match is_member {
            true if is_list => (
                r#"{"nextPageToken":"","pageSize":1,"totalSize":1,"tasks":["#,
                "]}",
            ),
            true => (r#"{"task":"#, "}"),
            false => ("", ""),
        };
        let start = format!(
            r#"{start}{{"id":"t","contextId":"c","status":{{"state":"TASK_STATE_{}"}}"#,
            state.0
        );
        self.wrap(
            "result",
            &[start.as_bytes(), fields, b"}", end.as_bytes()].concat(),
        )
    }

    /// The field of a task, or of an update, that holds an artifact with this many text parts.
    pub fn artifact(&self, name: (&str, u32), count: usize, text: &[u8]) -> Vec<u8> {
        if self.binding == Binding::Grpc {
            return field(
                name.1,
                &[field(1, b"a"), field(4, &field(1, text)).repeat(count)].concat(),
            );
        }
        let mut parts = [br#"{"text":""#, text, br#""},"#].concat().repeat(count);
        parts.pop();
        let (open, close) = if name.0.ends_with('s') {
            ("[", "]")
        } else {
            ("", "")
        };
        let start = format!(r#","{}":{open}{{"artifactId":"a","parts":["#, name.0);
        [start.as_bytes(), &parts, b"]}", close.as_bytes()].concat()
    }

    /// The field of a task that holds an artifact with this many files.
    pub fn files(&self, count: usize) -> Vec<u8> {
        match self.binding {
            Binding::Grpc => field(
                4,
                &[field(1, b"a"), field(4, &field(2, b"")).repeat(count)].concat(),
            ),
            _ => String::from_utf8_lossy(&self.artifact(("artifacts", 4), count, b""))
                .replace("text", "raw")
                .into(),
        }
    }

    /// An event that appends this many parts to the task's artifact.
    pub fn chunk(&self, count: usize, text: &[u8]) -> Bytes {
        let artifact = self.artifact(("artifact", 3), count, text);
        self.wrap(
            "result",
            &match self.binding {
                Binding::Grpc => field(
                    4,
                    &[field(1, b"t"), field(2, b"c"), artifact, vec![32, 1]].concat(),
                ),
                _ => [
                    br#"{"artifactUpdate":{"taskId":"t","contextId":"c","append":true"#,
                    &artifact[..],
                    b"}}",
                ]
                .concat(),
            },
        )
    }
}
