//! Accepting connections, and serving HTTP/1 or HTTP/2 on them.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use hyper::service::service_fn;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tokio_util::sync::CancellationToken;

use super::relay::Relay;

/// How long a connection may go without the head of a request. Clients drop idle ones sooner.
const LONGEST_IDLE: Duration = Duration::from_secs(120);
const CALLS_PER_CONNECTION: u32 = 1024;
const LARGEST_HEAD: u32 = 128 << 10;

/// Serves one route until it is stopped, and then closes its connections.
pub(super) async fn serve(
    listener: TcpListener,
    route: usize,
    relay: Arc<Relay>,
    stop: CancellationToken,
) {
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((socket, _)) => {
                let serving = serve_connection(socket, route, relay.clone());
                tokio::spawn(stop.child_token().run_until_cancelled_owned(serving));
            }
            // Out of file descriptors, until some connection ends.
            Err(_) => sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn serve_connection(socket: TcpStream, route: usize, relay: Arc<Relay>) {
    // Without this option small events wait.
    let _ = socket.set_nodelay(true);
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1()
        .auto_date_header(false)
        .timer(TokioTimer::new())
        .header_read_timeout(LONGEST_IDLE);
    http.http2()
        .auto_date_header(false)
        .max_header_list_size(LARGEST_HEAD)
        .max_concurrent_streams(CALLS_PER_CONNECTION);
    let has_called = AtomicBool::new(false);
    let service = service_fn(|request| {
        has_called.store(true, Ordering::Relaxed);
        relay.clone().pass_on(route, request)
    });
    // The server's own timer starts only once it knows the version of HTTP.
    let silence = async {
        sleep(LONGEST_IDLE).await;
        !has_called.load(Ordering::Relaxed)
    };
    tokio::select! {
        _ = http.serve_connection(TokioIo::new(socket), service) => {}
        true = silence => {}
    }
}
