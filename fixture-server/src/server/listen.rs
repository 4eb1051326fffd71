//! Sockets: accepting connections, and serving HTTP/1 or HTTP/2 on them.

use std::{
    convert::Infallible,
    io,
    net::SocketAddr,
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use hyper::service::service_fn;
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket, TcpStream},
};

use super::{Port, Server, socket::TrackedSocket};
use crate::{Error, clock::Clock, connection::Connection, limits};

pub(super) fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let listen = || -> io::Result<_> {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        // On Windows this option would let two programs share the port.
        socket.set_reuseaddr(cfg!(unix) && address.port() != 0)?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        Ok((socket.listen(limits::CONNECTIONS as u32)?, bound))
    };
    listen().map_err(|cause| Error::Listen { address, cause })
}

pub(super) async fn accept(listener: TcpListener, server: Weak<Server>, port: Port) {
    loop {
        let accepted = listener.accept().await;
        let Some(server) = server.upgrade() else {
            return;
        };
        match accepted {
            Ok((socket, _)) => {
                let (number, connection) = server.connections.add();
                let port = port.clone();
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        () = connection.expired(server.options.client_time) => {}
                        () = serve_socket(&server, socket, port, &connection) => {}
                    }
                    server.connections.remove(number);
                });
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            // Out of file descriptors.
            Err(_) => {
                server.connections.make_room();
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
    }
}

async fn serve_socket(
    server: &Arc<Server>,
    socket: TcpStream,
    port: Port,
    connection: &Arc<Connection>,
) {
    // Without this option small events wait, which is slow and no more than that.
    let _ = socket.set_nodelay(true);
    let socket = TrackedSocket {
        socket,
        connection: connection.clone(),
    };
    match &server.tls {
        None => serve_http(server, socket, port, connection).await,
        Some(tls) => {
            Box::pin(async {
                if let Ok(socket) = tls.accept(socket).await {
                    serve_http(server, socket, port, connection).await;
                }
            })
            .await;
        }
    }
}

async fn serve_http(
    server: &Arc<Server>,
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    port: Port,
    connection: &Arc<Connection>,
) {
    // A `Date` header would be the only bytes that differ from run to run.
    let dated = server.options.clock == Clock::Real;
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1()
        .auto_date_header(dated)
        .max_buf_size(limits::HEAD_BYTES);
    http.http2()
        .auto_date_header(dated)
        .max_concurrent_streams(limits::CALLS_PER_CONNECTION);
    let service = service_fn(|request| {
        let (server, port, connection) = (server.clone(), port.clone(), connection.clone());
        async move { Ok::<_, Infallible>(server.respond(port, request, &connection).await) }
    });
    let mut serving = pin!(http.serve_connection(TokioIo::new(socket), service));
    tokio::select! {
        biased;
        _ = &mut serving => return,
        () = connection.shut_down.notified() => serving.as_mut().graceful_shutdown(),
    }
    // A client that has not taken its last bytes by then is dropped.
    let _ = tokio::time::timeout(limits::GRACE, serving).await;
}
