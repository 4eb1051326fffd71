//! The one place that sends a request again: after a rate limit, a refused HTTP/2 stream, a cut
//! or a token that has expired.

use std::{pin::pin, time::Duration};

use a2a_tck_schemas::{GrpcCode, Operation};
use http::StatusCode;
use tokio::time::{Instant, sleep, timeout};

use super::{
    Network, Transfer,
    throttle::{Slot, requested_pause},
};
use crate::{
    Binding,
    traffic::{End, ErrorClass, Exchange},
};

/// How often a request is tried after a cut, or after pauses that the agent named.
const ATTEMPTS: u32 = 3;
/// How often it is tried alone when a limiter names no pause. The waits add up to three seconds.
const ATTEMPTS_WITH_BACKOFF: u32 = 7;
const SHORTEST_WAIT: Duration = Duration::from_millis(25);
/// A send or a stream that was not turned away in this time has got past any limiter.
const ADMISSION: Duration = Duration::from_millis(500);

/// Sends a request within the run's limits.
pub(super) async fn send(
    network: &Network,
    transfer: &Transfer<'_>,
    unsent: &Exchange,
) -> Exchange {
    let throttle = &network.throttle;
    let (began, mut attempts, mut slot) = (Instant::now(), 0, None);
    let mut has_renewed_token = false;
    loop {
        let turn = transfer.stop.run_until_cancelled(async {
            let mut reserved = None;
            if unsent.has_message() {
                reserved = Some(throttle.reserve_message().await?);
            }
            if slot.is_none() {
                slot = Some(throttle.slot().await);
            }
            throttle.wait_for_turn().await?;
            let signed = network.tokens.add_to(network, unsent).await?;
            if reserved.is_some() {
                throttle.count_message()?;
            }
            Ok((reserved, signed))
        });
        let (reserved, signed) = match turn.await {
            Some(Ok(ready)) => ready,
            Some(Err(trouble)) => return unsent.ended(End::NotSent(trouble)),
            None => return unsent.ended(End::Dropped),
        };
        let exchange = attempt(transfer, signed.as_ref().unwrap_or(unsent), &mut slot).await;
        if let Some(reserved) = reserved {
            // An internal error may come after the work, so only a refusal of the request is free.
            let refusal = exchange.refusal();
            throttle.settle_message(
                reserved,
                refusal.is_some_and(|error| error.class != ErrorClass::Internal),
            );
        }
        if signed.is_some() && network.tokens.note_reply(&exchange) && !has_renewed_token {
            has_renewed_token = true;
            continue;
        }
        let pause = requested_pause(&exchange);
        if let Some(pause) = pause {
            throttle.pause(pause);
        }
        let goes_on = if is_overloaded(&exchange, pause) {
            // Among others, the request may only have been one too many, so it queues up again.
            if throttle.slow_down() {
                attempts += 1;
            } else {
                slot = None;
            }
            attempts < pause.map_or(ATTEMPTS_WITH_BACKOFF, |_| ATTEMPTS)
        } else if exchange.end == End::NoStream {
            throttle.slow_down();
            began.elapsed() < network.settings.timeout
        } else {
            throttle.note_success();
            attempts += 1;
            attempts < ATTEMPTS && may_repeat_after_cut(&exchange)
        };
        if !goes_on {
            return exchange;
        }
        sleep(SHORTEST_WAIT * 2_u32.pow(attempts)).await;
    }
}

/// A send or a stream may stay open for long, so it gives its slot back early.
async fn attempt(
    transfer: &Transfer<'_>,
    unsent: &Exchange,
    slot: &mut Option<Slot<'_>>,
) -> Exchange {
    let mut performing = pin!(transfer.perform(unsent.clone()));
    let may_stay_open = |operation: Operation| operation.sends_message() || operation.streams();
    if unsent.operation().is_some_and(may_stay_open) {
        match timeout(ADMISSION, &mut performing).await {
            Ok(exchange) => return exchange,
            Err(_admitted) => *slot = None,
        }
    }
    performing.await
}

/// Whether a rate limit or a full server turned the request away, unread.
fn is_overloaded(exchange: &Exchange, pause: Option<Duration>) -> bool {
    const STATUSES: [StatusCode; 2] = [
        StatusCode::TOO_MANY_REQUESTS,
        StatusCode::SERVICE_UNAVAILABLE,
    ];
    const CODES: [i64; 2] = [
        GrpcCode::ResourceExhausted as i64,
        GrpcCode::Unavailable as i64,
    ];
    let is_limit = |code| {
        pause.is_some()
            || exchange
                .status()
                .is_some_and(|status| STATUSES.contains(&status))
            || (exchange.binding == Binding::Grpc && CODES.contains(&code))
    };
    let refusal = exchange.refusal();
    exchange.frames.is_empty()
        && refusal.is_some_and(|error| error.class == ErrorClass::Gateway && is_limit(error.code))
}

/// A server may close an idle connection just as a request is sent on it. The request is sent
/// again if that cannot change the verdict: a repeated follow-up or delete could.
fn may_repeat_after_cut(exchange: &Exchange) -> bool {
    let is_harmless = match exchange.operation() {
        Some(operation) if operation.sends_message() => exchange.is_first_message(),
        Some(operation) => {
            operation.is_read() || operation.streams() || operation == Operation::CancelTask
        }
        None => true,
    };
    let at_once = exchange.duration() < ADMISSION;
    matches!(exchange.end, End::Cut(_)) && exchange.response.is_none() && is_harmless && at_once
}
