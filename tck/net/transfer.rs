//! One request on the wire, from the first byte sent to the last received.

use std::{error::Error, sync::Arc, time::Duration};

use a2a_tck_schemas::{Operation, media_type};
use bytes::Bytes;
use http_body_util::BodyExt;
use reqwest::{Body, Client};
use serde_json::Value;
use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    Meter, Network,
    meter::{self, LARGEST_DOCUMENT},
};
use crate::{
    Binding,
    exchange::{End, Exchange, Frame, Payload, Response, Subject},
    task::{Event, Phase},
    wire::{self, grpc, sse},
};

/// What a stream has shown so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Progress {
    pub events: usize,
    pub first: Option<Arc<Value>>,
    /// The SSE id of the first event.
    pub first_id: Option<String>,
    /// The phase of the latest status. Once terminal it stays so, and a message counts as that.
    pub phase: Option<Phase>,
    /// An event after the first has carried a status.
    pub has_moved: bool,
    /// An event was an error or could not be read.
    pub failed: bool,
}

/// The means to carry out exchanges on one client.
pub(crate) struct Transfer<'a> {
    network: &'a Network,
    client: &'a Client,
    meter: Arc<Meter>,
    pub progress: watch::Sender<Progress>,
    /// Canceling it hangs up.
    pub stop: CancellationToken,
}

/// An exchange under way, and how long it may take.
struct Reading {
    exchange: Exchange,
    began: Instant,
    limit: Duration,
}

impl<'a> Transfer<'a> {
    pub fn new(network: &'a Network, client: &'a Client, meter: Arc<Meter>) -> Self {
        Self {
            network,
            client,
            meter,
            progress: watch::Sender::default(),
            stop: CancellationToken::new(),
        }
    }

    /// Sends the exchange's request, and fills in the rest.
    pub async fn perform(&self, mut exchange: Exchange) -> Exchange {
        const KEPT_OF_A_FLOOD: usize = 50;
        let settings = &self.network.settings;
        let blocks = exchange.is(Operation::SendMessage) && !exchange.request.returns_immediately();
        let limit = if blocks {
            settings.task_deadline()
        } else {
            settings.timeout
        };
        exchange.started = self.network.now();
        let mut reading = Reading {
            exchange,
            began: Instant::now(),
            limit,
        };
        let end = self
            .stop
            .run_until_cancelled(self.converse(&mut reading))
            .await;
        let mut exchange = reading.exchange;
        exchange.end = end
            .unwrap_or(Err(End::Dropped))
            .err()
            .unwrap_or(End::Complete);
        exchange.ended = self.network.now();
        if matches!(exchange.end, End::OverLimit(_)) {
            exchange.frames = exchange
                .frames
                .iter()
                .take(KEPT_OF_A_FLOOD)
                .cloned()
                .collect();
        }
        exchange
    }

    async fn converse(&self, reading: &mut Reading) -> Result<(), End> {
        let request = &reading.exchange.request;
        let mut outgoing = self
            .client
            .request(request.method.clone(), request.url.clone())
            .headers(request.headers.clone());
        if !request.body.is_empty() || request.method == http::Method::POST {
            outgoing = outgoing.body(request.body.clone());
        }
        let (head, mut body) =
            http::Response::from(reading.in_time(outgoing.send()).await?).into_parts();
        let exchange = &mut reading.exchange;
        exchange.response = Some(Response {
            status: head.status,
            headers: head.headers,
            body: Bytes::new(),
        });
        let media = exchange.media_type().unwrap_or_default();
        let streams = exchange.operation().is_some_and(Operation::streams);
        if exchange.binding == Binding::Grpc && head.status.is_success() {
            self.read_grpc(reading, &mut body, streams).await
        } else if streams
            && head.status.is_success()
            && ![media_type::JSON, media_type::A2A_JSON].contains(&&*media)
        {
            self.read_events(reading, &mut body).await
        } else {
            self.read_document(reading, &mut body).await
        }
    }

    /// The next bytes of the body. Trailers join the headers.
    async fn next(&self, reading: &mut Reading, body: &mut Body) -> Result<Option<Bytes>, End> {
        while let Some(frame) = reading
            .in_time(async { body.frame().await.transpose() })
            .await?
        {
            match frame.into_data().map_err(|frame| frame.into_trailers()) {
                Ok(bytes) => {
                    self.charge(reading, bytes.len()).await?;
                    return Ok(Some(bytes));
                }
                Err(trailers) => reading
                    .response()
                    .headers
                    .extend(trailers.unwrap_or_default()),
            }
        }
        Ok(None)
    }

    /// Time spent waiting for memory is not the agent's.
    async fn charge(&self, reading: &mut Reading, bytes: usize) -> Result<(), End> {
        let before = Instant::now();
        self.meter.charge(bytes).await.map_err(End::OverLimit)?;
        reading.began += before.elapsed();
        Ok(())
    }

    async fn read_document(&self, reading: &mut Reading, body: &mut Body) -> Result<(), End> {
        let mut document = Vec::new();
        while let Some(bytes) = self.next(reading, body).await? {
            check_length(document.len() + bytes.len())?;
            document.extend_from_slice(&bytes);
        }
        self.charge(
            reading,
            meter::weigh_json(&document).map_err(End::OverLimit)?,
        )
        .await?;
        let binding = reading.exchange.binding;
        let response = reading.response();
        response.body = document.into();
        reading.exchange.reply = match binding {
            Binding::Grpc => grpc::decode_status(response).map(Into::into),
            _ => Some(wire::decode_body(binding, response)),
        };
        Ok(())
    }

    async fn read_events(&self, reading: &mut Reading, body: &mut Body) -> Result<(), End> {
        let mut parser = sse::Parser::default();
        while let Some(bytes) = self.next(reading, body).await? {
            for sse::Event { data, name, id } in parser.feed(&bytes) {
                if !is_keep_alive(&data, name.as_deref()) {
                    meter::weigh_json(&data)
                        .and_then(meter::within_limit)
                        .map_err(End::OverLimit)?;
                    self.record(
                        reading,
                        Frame {
                            at: self.network.now(),
                            data: data.into_boxed_slice().into(),
                            name,
                            id,
                        },
                    )
                    .await?;
                }
            }
            check_length(parser.pending())?;
        }
        reading.exchange.bad_framing = parser.flaw();
        Ok(())
    }

    async fn read_grpc(
        &self,
        reading: &mut Reading,
        body: &mut Body,
        streams: bool,
    ) -> Result<(), End> {
        let mut splitter = grpc::Splitter::default();
        let mut messages = Vec::new();
        while let Some(bytes) = self.next(reading, body).await? {
            for data in splitter.feed(&bytes) {
                if streams {
                    self.record(
                        reading,
                        Frame {
                            at: self.network.now(),
                            data,
                            name: None,
                            id: None,
                        },
                    )
                    .await?;
                } else if messages.len() < 2 {
                    messages.push(data);
                }
            }
            check_length(splitter.pending())?;
        }
        let status = grpc::decode_status(reading.response());
        let reply = match (status, &messages[..]) {
            (None, [message]) => {
                self.charge(reading, 2 * message.len()).await?;
                reading.response().body = message.clone();
                Some(grpc::decode_message(reading.exchange.subject, message))
            }
            (None, []) if streams => None,
            (None, []) => Some(Payload::Unreadable(
                "the status OK with no message".to_owned(),
            )),
            (None, _) => Some(Payload::Unreadable(
                "several messages for one call".to_owned(),
            )),
            (status, _) => status,
        };
        reading.exchange.reply = reply.map(Into::into);
        reading.exchange.bad_framing = splitter.flaw();
        Ok(())
    }

    async fn record(&self, reading: &mut Reading, frame: Frame) -> Result<(), End> {
        self.charge(reading, 2 * size_of::<Frame>()).await?;
        reading.limit = self.network.settings.task_deadline();
        let Exchange {
            binding, subject, ..
        } = reading.exchange;
        self.progress
            .send_modify(|progress| progress.advance(binding, subject, &frame));
        reading.exchange.frames.push(frame);
        Ok(())
    }
}

impl Reading {
    async fn in_time<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, End> {
        let deadline = self.began + self.limit;
        // A flood is always ready, so the timer alone would never be asked.
        let outcome = timeout_at(deadline, step)
            .await
            .ok()
            .filter(|_| Instant::now() < deadline);
        outcome
            .ok_or(End::TimedOut(self.limit))?
            .map_err(|error| match error.is_connect() {
                true => End::NoConnection(root_cause(&error)),
                false => End::Cut(root_cause(&error)),
            })
    }

    fn response(&mut self) -> &mut Response {
        self.exchange
            .response
            .as_mut()
            .expect("the head comes before the body")
    }
}

impl Progress {
    fn advance(&mut self, binding: Binding, subject: Subject, frame: &Frame) {
        self.events += 1;
        let Some(result) = wire::decode_frame(binding, subject, frame).into_result() else {
            self.failed = true;
            return;
        };
        let event = Event::of(&result);
        self.has_moved |= self.events > 1 && event.and_then(Event::phase).is_some();
        if self.phase != Some(Phase::Terminal) {
            self.phase = match event {
                Some(Event::Message(_)) if self.events == 1 => Some(Phase::Terminal),
                event => event.and_then(Event::phase).or(self.phase),
            };
        }
        if self.events == 1 {
            self.first = Some(Arc::new(result));
            self.first_id = frame.id.clone();
        }
    }
}

fn check_length(length: usize) -> Result<(), End> {
    if length > LARGEST_DOCUMENT {
        return Err(End::OverLimit(meter::too_long()));
    }
    Ok(())
}

/// An empty event, or one of a type of the server's own that holds nothing of the protocol.
fn is_keep_alive(data: &[u8], name: Option<&str>) -> bool {
    let is_protocol = |json: Value| {
        json.get("jsonrpc").is_some() || json.get("error").is_some() || Event::of(&json).is_some()
    };
    let is_own_type = name.is_some_and(|name| !["", "message", "error"].contains(&name));
    data.trim_ascii().is_empty()
        || (is_own_type && data.len() < 1024 && !wire::read_json(data).is_ok_and(is_protocol))
}

/// The innermost cause, which names what happened and, unlike the outer ones, no URL.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&it| it.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
