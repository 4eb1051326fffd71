//! What stock gRPC servers do, and the fixture does not.

use std::io::Write;

use a2a_tck_fixture::Fixture;
use a2a_tck_schemas::Operation;
use flate2::{Compression, write::GzEncoder};
use futures_util::stream;
use tokio::{net::TcpListener, runtime::Runtime};

use super::{bad_reply::with_header, server::Server};
use crate::support::{Agent, Project};

#[test]
fn a_compressed_message_is_read() {
    let server = Server::start(Fixture::builder(), |call, _| {
        (call.operation == Some(Operation::SendMessage)).then(|| {
            let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
            packer
                .write_all(&call.task(("COMPLETED", 3), b"")[5..])
                .unwrap();
            let mut frame = call.wrap("", &packer.finish().unwrap()).to_vec();
            frame[0] = 1;
            with_header(
                call.reply(stream::iter([frame.into()])),
                "grpc-encoding",
                "gzip",
            )
        })
    });
    let options = "--binding grpc --only send/plain-message --strict";
    Project::new()
        .run(&format!("--target {} {options}", server.url))
        .exits(0)
        .says("1 of 1 check judged");
}

#[test]
fn a_refused_stream_is_opened_again() {
    const REFUSALS: usize = 10;
    let (agent, runtime) = (Agent::start(Fixture::builder()), Runtime::new().unwrap());
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async move {
        let (socket, _) = listener.accept().await.unwrap();
        let (mut connection, mut seen) = (h2::server::handshake(socket).await.unwrap(), 0);
        while let Some(Ok((_, mut respond))) = connection.accept().await {
            seen += 1;
            if seen <= REFUSALS {
                respond.send_reset(h2::Reason::REFUSED_STREAM);
                continue;
            }
            let denial = http::Response::builder().header("grpc-status", "16");
            respond
                .send_response(denial.body(()).unwrap(), true)
                .unwrap();
        }
    });
    let options = format!("--interface-url grpc={address} --binding grpc --only get");
    Project::new()
        .run(&format!("--target {} {options}", agent.url))
        .says("UNAUTHENTICATED");
}
