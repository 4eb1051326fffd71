//! The body of one reply, read against a deadline.

use std::{error::Error, pin::pin, time::Duration};

use bytes::Bytes;
use http_body_util::BodyExt;
use reqwest::Body;
use tokio::time::{Instant, timeout_at};

use super::{backlog::Backlog, meter::Account};
use crate::traffic::{
    End, Exchange, Response,
    codec::{Encoding, grpc},
};

/// An exchange under way, and how long it may take.
pub(super) struct Reading<'n> {
    pub backlog: &'n Backlog,
    pub exchange: Exchange,
    pub encoding: Encoding,
    pub account: Account,
    pub peeked: Option<Bytes>,
    pub began: Instant,
    pub limit: Duration,
}

impl Reading<'_> {
    pub(super) async fn in_time<T>(
        &self,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, End> {
        let (mut step, mut deadline) = (pin!(step), self.began + self.limit);
        let outcome = loop {
            // A flood is always ready, so the timer alone would never be asked.
            if Instant::now() >= deadline {
                deadline = self.backlog.cleared(self.began) + self.limit;
            }
            if Instant::now() >= deadline {
                return Err(End::TimedOut(self.limit));
            }
            if let Ok(outcome) = timeout_at(deadline, &mut step).await {
                break outcome;
            }
        };
        outcome.map_err(|error| {
            match causes(&error).find_map(|it| it.downcast_ref::<h2::Error>()?.reason()) {
                Some(h2::Reason::REFUSED_STREAM) => End::NoStream,
                _ if error.is_connect() => End::NoConnection(root_cause(&error)),
                _ => End::Cut(root_cause(&error)),
            }
        })
    }

    /// The next bytes of the body. Trailers join the headers.
    pub(super) async fn next(&mut self, body: &mut Body) -> Result<Option<Bytes>, End> {
        if self.peeked.is_some() {
            return Ok(self.peeked.take());
        }
        while let Some(frame) = self
            .in_time(async { body.frame().await.transpose() })
            .await?
        {
            match frame.into_data().map_err(|frame| frame.into_trailers()) {
                Ok(bytes) => return Ok(Some(bytes)),
                Err(trailers) => {
                    let headers = &mut self.response().headers;
                    // Where there are trailers, no client looks for these before them.
                    headers.remove(grpc::DETAILS);
                    headers.extend(trailers.unwrap_or_default());
                }
            }
        }
        Ok(None)
    }

    /// Tells a JSON document from a stream of events where the label says neither.
    pub(super) async fn begins_with_an_object(&mut self, body: &mut Body) -> Result<bool, End> {
        while let Some(bytes) = self.next(body).await? {
            if let Some(&first) = bytes.trim_ascii_start().first() {
                self.peeked = Some(bytes);
                return Ok(first == b'{');
            }
        }
        Ok(false)
    }

    pub(super) fn response(&mut self) -> &mut Response {
        self.exchange
            .response
            .as_mut()
            .expect("the head comes before the body")
    }
}

fn causes<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&it| it.source())
}

/// The innermost cause, which names what happened and, unlike the outer ones, no URL.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
