//! Reading a request's body within limits of size, time and total memory.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::StatusCode;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::failure::Failure;

/// Bodies up to this size are read even when large ones have used up the budget.
const SMALL: usize = 64 * 1024;

/// A large body, which counts against the budget for as long as any piece of it is kept.
struct Counted {
    bytes: Vec<u8>,
    _permits: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// `budget` has a permit for each byte that large bodies may take.
pub(super) async fn read(
    mut body: Incoming,
    most: usize,
    time: Duration,
    budget: &Arc<Semaphore>,
) -> Result<Bytes, Failure> {
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    let late = |_| {
        let time = humantime::format_duration(time);
        Failure::http(
            StatusCode::REQUEST_TIMEOUT,
            format_args!("the body took more than {time} to arrive"),
        )
    };
    let read = timeout(time, collect(&mut body, most, budget))
        .await
        .map_err(late)?;
    if read.is_err() {
        discard(body, time);
    }
    read
}

/// Most clients read no reply until they have sent everything, and would see only a reset.
pub(super) fn discard(mut body: Incoming, time: Duration) {
    tokio::spawn(timeout(time, async move {
        while let Some(Ok(_)) = body.frame().await {}
    }));
}

async fn collect(
    body: &mut Incoming,
    most: usize,
    budget: &Arc<Semaphore>,
) -> Result<Bytes, Failure> {
    let too_large = || {
        Failure::http(
            StatusCode::PAYLOAD_TOO_LARGE,
            format_args!("a body has at most {most} bytes"),
        )
    };
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    let (mut bytes, mut permits) = (Vec::new(), None::<OwnedSemaphorePermit>);
    while let Some(frame) = body.frame().await {
        let frame =
            frame.map_err(|_| Failure::http(StatusCode::BAD_REQUEST, "the body broke off"))?;
        let data = frame.into_data().unwrap_or_default();
        if bytes.len() + data.len() > most {
            return Err(too_large());
        }
        if bytes.is_empty() && body.is_end_stream() {
            return Ok(data);
        }
        // Room that is never written to costs no memory.
        bytes.reserve(data.len() + body.size_hint().lower() as usize);
        bytes.extend_from_slice(&data);
        if bytes.len() > SMALL {
            let more = budget
                .clone()
                .try_acquire_many_owned(data.len() as u32)
                .map_err(|_| overloaded())?;
            match &mut permits {
                Some(permits) => permits.merge(more),
                None => permits = Some(more),
            }
        }
    }
    Ok(match permits {
        Some(_permits) => Bytes::from_owner(Counted { bytes, _permits }),
        None => bytes.into(),
    })
}

fn overloaded() -> Failure {
    let problem = "too many large bodies are being served at once";
    Failure::http(StatusCode::SERVICE_UNAVAILABLE, problem).with_header("retry-after", 1)
}
