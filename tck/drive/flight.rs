//! An exchange under way, with the retries that a correct client makes.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, SystemTime},
};

use a2a_tck_schemas::{GrpcCode, Operation, media_type};
use http::{HeaderValue, Method, StatusCode, header::CONTENT_TYPE};
use tokio::{sync::watch, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::link::Link;
use crate::{
    Binding,
    exchange::{End, ErrorClass, Exchange, Request, Subject},
    net::{Meter, Progress, Transfer},
};

/// How often a request is tried while nothing gets through.
const ATTEMPTS: usize = 3;

/// Dropping it hangs up.
pub(super) struct Flight {
    pub link: Arc<Link>,
    pub subject: Subject,
    pub request: Request,
    /// Its sender is dropped when the exchange ends.
    pub progress: watch::Receiver<Progress>,
    task: JoinHandle<Exchange>,
    hang_up: DropGuard,
}

impl Flight {
    pub(super) fn launch(link: Arc<Link>, meter: Arc<Meter>, exchange: Exchange) -> Self {
        let (sender, progress) = watch::channel(Progress::default());
        let stop = CancellationToken::new();
        let (subject, request, hang_up) = (
            exchange.subject,
            exchange.request.clone(),
            stop.clone().drop_guard(),
        );
        let task = tokio::spawn({
            let link = link.clone();
            async move {
                let mut transfer = Transfer::new(&link.network, &link.client, meter);
                (transfer.progress, transfer.stop) = (sender, stop);
                let exchange = with_fallbacks(&link, &transfer, exchange).await;
                link.note(&exchange);
                exchange
            }
        });
        Self {
            link,
            subject,
            request,
            progress,
            task,
            hang_up,
        }
    }

    pub(super) fn operation(&self) -> Option<Operation> {
        match self.subject {
            Subject::Call(operation) => Some(operation),
            _ => None,
        }
    }

    /// Waits for the exchange to end by itself.
    pub(super) async fn land(self) -> Exchange {
        self.task.await.expect("a transfer does not panic")
    }

    /// Hangs up, unless the exchange has ended, and records why.
    pub(super) async fn hang_up(self, why: End) -> Exchange {
        drop(self.hang_up);
        let mut exchange = self.task.await.expect("a transfer does not panic");
        if exchange.end == End::Dropped {
            exchange.end = why;
        }
        exchange
    }
}

/// Where the specification allows two forms of a request, the second is tried if the first is
/// not taken.
async fn with_fallbacks(link: &Link, transfer: &Transfer<'_>, unsent: Exchange) -> Exchange {
    let first = with_retries(link, transfer, &unsent).await;
    if unsent.binding != Binding::Rest {
        return first;
    }
    let mut other = unsent;
    let is_unnamed = first.refusal().is_some_and(|error| !error.is_a2a());
    let is_media_refused = first.status() == Some(StatusCode::UNSUPPORTED_MEDIA_TYPE) && is_unnamed;
    if is_media_refused
        && !other.request.has_own_media_type
        && other.request.headers.contains_key(CONTENT_TYPE)
    {
        other
            .request
            .headers
            .insert(CONTENT_TYPE, HeaderValue::from_static(media_type::JSON));
        let second = with_retries(link, transfer, &other).await;
        link.needs_plain_json
            .fetch_or(second.status() != first.status(), Ordering::Relaxed);
        return second;
    }
    if other.operation().and_then(Operation::other_verb).is_none()
        || routing(&first) == Routing::Routed
    {
        return first;
    }
    (other.request.method, other.request.body) = (Method::GET, Default::default());
    other.request.headers.remove(CONTENT_TYPE);
    let second = with_retries(link, transfer, &other).await;
    if routing(&second) > routing(&first) && second.response.is_some() {
        second
    } else {
        first
    }
}

/// How sure it is that a request reached the handler for `:subscribe`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Routing {
    WrongVerb,
    /// A gateway may forbid, or fail on, a route that it does not know.
    Blocked,
    Unnamed,
    /// The suffix may have been read as part of the task's id.
    NotFound,
    Refused,
    Routed,
}

fn routing(exchange: &Exchange) -> Routing {
    match exchange.refusal().filter(|_| exchange.frames.is_empty()) {
        Some(error) if error.code == 405 => Routing::WrongVerb,
        Some(error) if error.is_a2a() && error.code == 404 => Routing::NotFound,
        Some(error) if error.is_a2a() || error.code == 401 => Routing::Routed,
        Some(error) if error.is_barrier() || error.code >= 500 => Routing::Blocked,
        Some(_)
            if exchange
                .media_type()
                .is_some_and(|it| it == media_type::PROBLEM_JSON) =>
        {
            if exchange.status() == Some(StatusCode::NOT_FOUND) {
                Routing::NotFound
            } else {
                Routing::Refused
            }
        }
        Some(_) => Routing::Unnamed,
        None => Routing::Routed,
    }
}

async fn with_retries(link: &Link, transfer: &Transfer<'_>, unsent: &Exchange) -> Exchange {
    const AFTER_A_CUT: Duration = Duration::from_millis(20);
    let mut attempts = 0;
    loop {
        if transfer
            .stop
            .run_until_cancelled(link.network.take_turn())
            .await
            .is_none()
        {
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
                transfer
                    .stop
                    .run_until_cancelled(link.network.take_turn())
                    .await;
                // While others get through, the limit is working as it should.
                if link.admitted.load(Ordering::Relaxed) > admitted {
                    attempts = 0;
                }
            }
            None if attempts < ATTEMPTS && may_repeat(&exchange) => {
                tokio::time::sleep(AFTER_A_CUT).await
            }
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
        .filter(|it| it.class == ErrorClass::Road && exchange.frames.is_empty())?;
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
        Some(operation) if operation.sends_message() => {
            exchange.request.task_id(operation).is_none()
        }
        Some(operation) => {
            operation.is_read() || operation.streams() || operation == Operation::CancelTask
        }
        None => true,
    };
    let at_once = exchange.ended - exchange.started < Duration::from_millis(500);
    matches!(exchange.end, End::Cut(_)) && exchange.response.is_none() && is_harmless && at_once
}
