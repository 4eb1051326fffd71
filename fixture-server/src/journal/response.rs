//! What the journal tells about a response. Its bytes are decoded only when someone asks.

use std::time::Duration;

use a2a_tck_schemas::{Binding, Operation, media_type};
use bytes::{Buf, Bytes};
use prost_reflect::DynamicMessage;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::request::{as_object, as_text_or_base64, milliseconds};

/// A response as it went out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    /// The headers that the agent set, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// The trailers, which only gRPC has.
    pub trailers: Vec<(String, String)>,
    /// The body, in the pieces in which it was written.
    pub chunks: Vec<Chunk>,
    pub(super) binding: Option<Binding>,
    pub(super) operation: Option<Operation>,
}

/// A piece of a response's body.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Chunk {
    /// The time since the request arrived.
    pub after: Duration,
    /// The bytes, with their SSE or gRPC framing.
    pub bytes: Bytes,
}

/// One event of a stream.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Event {
    /// The time since the request arrived.
    pub after_ms: f64,
    /// The event, in the form of [`Response::result`]. An error is `{"error": …}`, and what is no
    /// JSON is a string.
    pub result: Value,
}

impl Response {
    /// The whole body, with its SSE or gRPC framing.
    pub fn body(&self) -> Bytes {
        Vec::from_iter(self.chunks.iter().map(|chunk| &*chunk.bytes))
            .concat()
            .into()
    }

    /// The response message. JSON is as it was sent, without the JSON-RPC envelope, and protobuf is
    /// in its ProtoJSON form. An error is `{"error": …}`, except on gRPC, where it is in the headers.
    /// Absent for a stream, and for a body that cannot be read.
    pub fn result(&self) -> Option<Value> {
        if self.is_stream() {
            None
        } else if self.has_type(media_type::GRPC) {
            self.grpc_message(&self.body())
        } else {
            Some(self.without_envelope(serde_json::from_slice(&self.body()).ok()?))
        }
    }

    /// The events of a stream so far.
    pub fn events(&self) -> Vec<Event> {
        if !self.is_stream() {
            return Vec::new();
        }
        let (mut events, mut parser) = (Vec::new(), SseParser::default());
        for chunk in &self.chunks {
            let results = if self.has_type(media_type::GRPC) {
                // Each message is written on its own.
                Vec::from_iter(self.grpc_message(&chunk.bytes))
            } else {
                let read = |data: Vec<u8>| match serde_json::from_slice(&data) {
                    Ok(json) => self.without_envelope(json),
                    Err(_) => String::from_utf8_lossy(&data).into(),
                };
                parser.feed(&chunk.bytes).into_iter().map(read).collect()
            };
            let after_ms = milliseconds(chunk.after);
            events.extend(results.into_iter().map(|result| Event { after_ms, result }));
        }
        events
    }

    fn has_type(&self, media_type: &str) -> bool {
        let mut headers = self.headers.iter();
        headers.any(|(name, value)| {
            name == "content-type" && value.to_lowercase().starts_with(media_type)
        })
    }

    fn is_stream(&self) -> bool {
        self.has_type(media_type::EVENT_STREAM)
            || (self.has_type(media_type::GRPC) && self.operation.is_some_and(Operation::streams))
    }

    fn grpc_message(&self, mut framed: &[u8]) -> Option<Value> {
        let (_compressed, length) = (framed.try_get_u8().ok()?, framed.try_get_u32().ok()?);
        let message = framed.get(..length as usize)?;
        serde_json::to_value(DynamicMessage::decode(self.operation?.response(), message).ok()?).ok()
    }

    fn without_envelope(&self, mut json: Value) -> Value {
        if self.binding == Some(Binding::JsonRpc)
            && let Some(members) = json.as_object_mut()
        {
            if let Some(result) = members.remove("result") {
                return result;
            }
            members.retain(|key, _| key != "jsonrpc" && key != "id");
        }
        json
    }
}

impl Serialize for Response {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Decoded {
            #[serde(serialize_with = "as_object")]
            headers: Vec<(String, String)>,
            #[serde(flatten, serialize_with = "as_text_or_base64")]
            body: Bytes,
            result: Option<Value>,
            events: Vec<Event>,
        }
        let decoded = Decoded {
            headers: [&self.headers[..], &self.trailers].concat(),
            body: self.body(),
            result: self.result(),
            events: self.events(),
        };
        decoded.serialize(serializer)
    }
}

/// Finds the data of each event in bytes that may be cut anywhere, with any line ending.
#[derive(Default)]
struct SseParser {
    line: Vec<u8>,
    data: Vec<Vec<u8>>,
    is_after_cr: bool,
}

impl SseParser {
    fn feed(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.is_after_cr => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.is_after_cr = byte == b'\r';
        }
        events
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data
                .push(data.strip_prefix(b" ").unwrap_or(data).to_vec());
        }
        let ends_event = line.is_empty() && !self.data.is_empty();
        ends_event.then(|| std::mem::take(&mut self.data).join(&b'\n'))
    }
}
