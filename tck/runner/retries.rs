//! Sending a request again, as a correct client does after a rate limit, a refused stream or
//! a cut.

use std::{
    sync::atomic::Ordering,
    time::{Duration, SystemTime},
};

use a2a_tck_schemas::{GrpcCode, Operation};
use http::StatusCode;
use tokio::time::{Instant, sleep};

use super::link::Link;
use crate::{
    Binding,
    http::Transfer,
    traffic::{End, ErrorClass, Exchange},
};

/// How often a request is tried while nothing gets through.
const ATTEMPTS: usize = 3;
const AFTER_A_CUT: Duration = Duration::from_millis(20);

pub(super) async fn with_retries(
    link: &Link,
    transfer: &Transfer<'_>,
    unsent: &Exchange,
) -> Exchange {
    let take_turn = || transfer.stop.run_until_cancelled(link.network.take_turn());
    let (began, mut attempts) = (Instant::now(), 0);
    loop {
        if take_turn().await.is_none() {
            return Exchange {
                end: End::Dropped,
                ..unsent.clone()
            };
        }
        let admitted = link.admitted.load(Ordering::Relaxed);
        let exchange = transfer.perform(unsent.clone()).await;
        attempts += 1;
        let pause = requested_pause(&exchange);
        if pause.is_none() && exchange.response.is_some() {
            link.admitted.fetch_add(1, Ordering::Relaxed);
        }
        match pause {
            Some(pause)
                if attempts < ATTEMPTS && pause <= link.network.settings.task_deadline() =>
            {
                link.network.pause(pause);
                take_turn().await;
                // While others get through, the limit is working as it should.
                if link.admitted.load(Ordering::Relaxed) > admitted {
                    attempts = 0;
                }
            }
            None if exchange.end == End::NoStream
                && began.elapsed() < link.network.settings.timeout =>
            {
                attempts = 0;
                sleep(AFTER_A_CUT).await
            }
            None if attempts < ATTEMPTS && may_repeat(&exchange) => sleep(AFTER_A_CUT).await,
            _ => return exchange,
        }
    }
}

/// How long a rate limit or an overloaded server asks to be left alone.
fn requested_pause(exchange: &Exchange) -> Option<Duration> {
    const UNSTATED: Duration = Duration::from_secs(1);
    let error = exchange
        .reply
        .as_ref()?
        .error()
        .filter(|it| it.class == ErrorClass::Gateway && exchange.frames.is_empty())?;
    let stated = exchange
        .header("retry-after")
        .and_then(|value| match value.trim().parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => Some(
                httpdate::parse_http_date(value)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            ),
        });
    let is_exhausted =
        exchange.binding == Binding::Grpc && error.code == GrpcCode::ResourceExhausted as i64;
    let is_limited = is_exhausted || exchange.status() == Some(StatusCode::TOO_MANY_REQUESTS);
    stated.or(is_limited.then_some(UNSTATED))
}

/// A server may close an idle connection just as a request sets out on it. The request is
/// sent again if that cannot change the verdict: a repeated follow-up or delete could.
fn may_repeat(exchange: &Exchange) -> bool {
    let is_harmless = match exchange.operation() {
        Some(operation) if operation.sends_message() => exchange.is_first_message(),
        Some(operation) => {
            operation.is_read() || operation.streams() || operation == Operation::CancelTask
        }
        None => true,
    };
    let at_once = exchange.duration() < Duration::from_millis(500);
    matches!(exchange.end, End::Cut(_)) && exchange.response.is_none() && is_harmless && at_once
}
