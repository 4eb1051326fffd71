//! Sockets: accepting connections, and speaking HTTP/1 or HTTP/2 on them.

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

use super::{Link, Port, Server, watched::Watched};
use crate::{Error, limits, store::Clock};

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
                let (number, link) = server.links.add();
                let port = port.clone();
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        () = link.spent(server.options.client_time) => {}
                        () = connection(&server, socket, port, &link) => {}
                    }
                    server.links.remove(number);
                });
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            // Out of file descriptors.
            Err(_) => {
                server.links.make_room();
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
    }
}

async fn connection(server: &Arc<Server>, socket: TcpStream, port: Port, link: &Arc<Link>) {
    // Without this option small events wait, which is slow and no more than that.
    let _ = socket.set_nodelay(true);
    let socket = Watched {
        socket,
        link: link.clone(),
    };
    match &server.tls {
        None => speak(server, socket, port, link).await,
        Some(tls) => {
            Box::pin(async {
                if let Ok(socket) = tls.accept(socket).await {
                    speak(server, socket, port, link).await;
                }
            })
            .await;
        }
    }
}

async fn speak(
    server: &Arc<Server>,
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    port: Port,
    link: &Arc<Link>,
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
        let (server, port, link) = (server.clone(), port.clone(), link.clone());
        async move { Ok::<_, Infallible>(server.respond(port, request, &link).await) }
    });
    let mut connection = pin!(http.serve_connection(TokioIo::new(socket), service));
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = link.wind_down.notified() => connection.as_mut().graceful_shutdown(),
    }
    // A client that has not taken its last bytes by then is dropped.
    let _ = tokio::time::timeout(limits::GRACE, connection).await;
}
