//! The ways in which a server can answer badly.

use std::time::Duration;

use a2a_tck_schemas::{Binding, ERROR_INFO_TYPE};
use axum::response::Response;
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{StatusCode, header};
use serde_json::json;

use super::{
    reply::{self, field, for_ever},
    server::Call,
};

pub const MIB: usize = 1 << 20;
const WORKING: (&str, u8) = ("WORKING", 2);
const COMPLETED: (&str, u8) = ("COMPLETED", 3);
const ARTIFACTS: (&str, u32) = ("artifacts", 4);
const SLOWLY: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BadReply {
    Hang,
    Drip,
    /// Several megabytes, and then nothing more.
    Stall,
    /// Bytes that never end their document.
    Flood,
    Reset,
    RedirectLoop,
    Nest,
    /// A gibibyte of spaces in a megabyte of gzip.
    Bomb,
    BadUtf8,
    DuplicateKeys,
    HugeHeader,
    /// A finished task with this many empty parts.
    Parts(usize),
    /// The same with parts that are no text.
    Files(usize),
    /// A finished task with a text of this many bytes.
    Text(usize),
    /// An error with this many details.
    Details(usize),
    /// A working task, and then a valid event every so often.
    StreamForEver,
    /// The same with no pause, and this many parts in each event.
    FloodEvents(usize),
    PageForEver,
}

impl BadReply {
    /// Only a bad reply that ends in a timeout gets a short one.
    pub fn timeout_options(self) -> &'static str {
        match self {
            Self::Hang | Self::Drip | Self::Stall | Self::StreamForEver => {
                "--timeout 1s --task-timeout 1s"
            }
            _ => "--timeout 5m",
        }
    }

    pub fn answer(self, call: &Call) -> Response {
        let once = |bytes| call.reply(stream::iter([bytes]));
        let after = |start: Bytes, rest, pause| {
            call.reply(stream::iter([start]).chain(for_ever(rest, pause)))
        };
        let spaces = |count| Bytes::from(vec![b' '; count]);
        // On gRPC, a prefix that announces 31 MiB.
        let start = if call.binding == Binding::Grpc {
            Bytes::from_static(&[0, 1, 0xF0, 0, 0])
        } else {
            Bytes::new()
        };
        match self {
            Self::Hang => call.reply(stream::pending()),
            Self::Drip => after(start, spaces(1), SLOWLY),
            Self::Stall => {
                call.reply(stream::iter([start, spaces(3 * MIB)]).chain(stream::pending()))
            }
            Self::Flood if call.binding == Binding::Grpc => {
                after(Bytes::from_static(&[0]), spaces(MIB), Duration::ZERO)
            }
            Self::Flood => after(start, spaces(MIB), Duration::ZERO),
            Self::Reset => reply::cut(),
            Self::RedirectLoop => redirect(&call.target),
            Self::Nest => once(call.task(COMPLETED, &nest(call.binding))),
            Self::Bomb => bomb(call),
            Self::BadUtf8 => once(call.task(COMPLETED, &call.artifact(ARTIFACTS, 1, b"\xFF\xC0"))),
            Self::DuplicateKeys => once(call.task(COMPLETED, br#","id":"u""#)),
            Self::HugeHeader => with_header(
                once(call.task(COMPLETED, b"")),
                "x-filler",
                &"a".repeat(MIB),
            ),
            Self::Parts(count) => once(call.task(COMPLETED, &call.artifact(ARTIFACTS, count, b""))),
            Self::Files(count) => once(call.task(COMPLETED, &call.files(count))),
            Self::Text(length) => {
                once(call.task(COMPLETED, &call.artifact(ARTIFACTS, 1, &vec![b'a'; length])))
            }
            Self::Details(count) => error(call, count),
            Self::StreamForEver => after(call.task(WORKING, b""), call.chunk(1, b"more"), SLOWLY),
            Self::FloodEvents(parts) => {
                let chunk = call.chunk(parts, b"more");
                after(
                    call.task(WORKING, b""),
                    chunk.repeat(MIB / 8 / chunk.len() + 1).into(),
                    Duration::ZERO,
                )
            }
            Self::PageForEver => once(page(call)),
        }
    }
}

pub fn redirect(location: &str) -> Response {
    let mut response = with_header(reply::json(""), header::LOCATION.as_str(), location);
    *response.status_mut() = StatusCode::TEMPORARY_REDIRECT;
    response
}

pub fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().insert(name, value.parse().unwrap());
    response
}

/// A task's metadata, with lists inside lists.
fn nest(form: Binding) -> Vec<u8> {
    const DEPTH: usize = 3000;
    if form != Binding::Grpc {
        return format!(
            r#","metadata":{{"a":{}{}}}"#,
            "[".repeat(DEPTH),
            "]".repeat(DEPTH)
        )
        .into();
    }
    let value = (0..DEPTH).fold(vec![8, 0], |inner, _| field(6, &field(1, &inner)));
    field(6, &field(1, &[field(1, b"a"), field(2, &value)].concat()))
}

fn bomb(call: &Call) -> Response {
    let packed = include_bytes!("../samples/mebibyte.gz").repeat(1024);
    if call.binding != Binding::Grpc {
        return with_header(
            call.reply(stream::iter([packed.into()])),
            "content-encoding",
            "gzip",
        );
    }
    let mut frame = call.wrap("", &packed).to_vec();
    frame[0] = 1;
    with_header(
        call.reply(stream::iter([frame.into()])),
        "grpc-encoding",
        "gzip",
    )
}

fn error(call: &Call, count: usize) -> Response {
    if call.binding == Binding::Grpc {
        let status = [vec![8, 5], field(3, b"").repeat(count)].concat();
        let response = with_header(
            reply::json(""),
            "grpc-status-details-bin",
            &STANDARD_NO_PAD.encode(status),
        );
        return with_header(
            with_header(response, "grpc-status", "5"),
            "content-type",
            "application/grpc",
        );
    }
    let details = format!(
        r#"[{}{{"@type":"{ERROR_INFO_TYPE}"}}]"#,
        r#"{"a":1},"#.repeat(count)
    );
    let error = match call.binding {
        Binding::JsonRpc => format!(r#"{{"code":-32001,"message":"no","data":{details}}}"#),
        _ => format!(r#"{{"error":{{"code":404,"message":"no","details":{details}}}}}"#),
    };
    let mut response = call.reply(stream::iter([call.wrap("error", error.as_bytes())]));
    if call.binding != Binding::JsonRpc && !call.streams() {
        *response.status_mut() = StatusCode::NOT_FOUND;
    }
    response
}

/// An empty page, with a token that never repeats.
fn page(call: &Call) -> Bytes {
    let token = uuid::Uuid::new_v4().to_string();
    call.wrap(
        "result",
        &match call.binding {
            Binding::Grpc => field(2, token.as_bytes()),
            _ => json!({ "tasks": [], "nextPageToken": token, "pageSize": 1, "totalSize": 9 })
                .to_string()
                .into(),
        },
    )
}
