//! One request on the wire, from the first byte sent to the last received.

use std::{pin::pin, time::Duration};

use a2a_tck_schemas::{Operation, media_type};
use axum::body::HttpBody;
use bytes::Bytes;
use reqwest::{Body, Client};
use serde_json::Value;
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Meter, Network, Progress, intake::COPIES, progress, reading::Reading};
use crate::{
    Binding,
    protocol::task::Event,
    traffic::{
        End, Exchange, Frame, Payload, Response,
        codec::{self, Encoding, grpc, grpc_framing::Splitter, sse},
    },
};

/// A status or a chunk of text weighs less. Only its text is counted, since few stay parsed.
const LIGHT_EVENT: usize = 8 << 10;
const HEARTBEAT: Duration = Duration::from_millis(100);

/// The means to carry out exchanges on one client.
pub(crate) struct Transfer<'a> {
    network: &'a Network,
    client: &'a Client,
    meter: Meter,
    pub progress: watch::Sender<Progress>,
    /// Canceling it hangs up.
    pub stop: CancellationToken,
}

impl<'a> Transfer<'a> {
    pub(crate) fn new(network: &'a Network, client: &'a Client) -> Self {
        Self {
            network,
            client,
            meter: Meter::alone(),
            progress: watch::Sender::default(),
            stop: CancellationToken::new(),
        }
    }

    /// Sends the exchange's request, and fills in the rest.
    pub(crate) async fn perform(&self, mut exchange: Exchange) -> Exchange {
        let settings = &self.network.settings;
        let blocks = exchange.is(Operation::SendMessage) && !exchange.request.returns_immediately();
        let limit = if blocks {
            settings.task_deadline()
        } else {
            settings.timeout
        };
        exchange.started = self.network.now();
        let sent = Instant::now();
        let mut reading = Reading {
            backlog: &self.network.backlog,
            encoding: Encoding::of(exchange.binding, exchange.subject),
            account: self.meter.open(&self.network.pool, exchange.subject),
            exchange,
            peeked: None,
            began: sent,
            limit,
        };
        let end = self
            .stop
            .run_until_cancelled(self.converse(&mut reading))
            .await;
        let Reading {
            mut exchange,
            mut account,
            ..
        } = reading;
        exchange.end = end
            .unwrap_or(Err(End::Dropped))
            .err()
            .unwrap_or(End::Complete);
        exchange.ended = self.network.now();
        if exchange.end == End::Complete
            && exchange
                .operation()
                .is_some_and(|it| it.sends_message() || it.streams())
        {
            self.network.backlog.note_answer(sent);
        }
        if matches!(exchange.end, End::OverLimit(_) | End::TimedOut(_))
            && !exchange.is_overfull_list()
        {
            account.note_waste(&exchange.end);
        }
        if matches!(exchange.end, End::OverLimit(_)) {
            account.keep_only(keep_the_start(&mut exchange.frames));
        }
        if let Some(response) = &mut exchange.response {
            response.body = account.close(std::mem::take(&mut response.body));
        }
        exchange
    }

    async fn converse(&self, reading: &mut Reading<'_>) -> Result<(), End> {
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
        let media = exchange.media_type();
        let streams = exchange.operation().is_some_and(Operation::streams);
        if exchange.binding == Binding::Grpc && head.status.is_success() {
            return self.read_grpc(reading, &mut body, streams).await;
        }
        let is_events = match &*media {
            _ if !streams => false,
            // JSON-RPC may send its error as an event under any status.
            media_type::EVENT_STREAM => {
                head.status.is_success() || exchange.binding == Binding::JsonRpc
            }
            media_type::JSON | media_type::A2A_JSON => false,
            _ => head.status.is_success() && !reading.begins_with_an_object(&mut body).await?,
        };
        if is_events {
            self.read_events(reading, &mut body).await
        } else {
            self.read_document(reading, &mut body).await
        }
    }

    /// Asks for memory. The time that this takes is not the agent's, so the deadline moves, and
    /// whoever follows the exchange is told that it is not silent.
    async fn spend<T>(
        &self,
        began: &mut Instant,
        asking: impl Future<Output = Result<T, End>>,
    ) -> Result<T, End> {
        let (before, mut asking) = (Instant::now(), pin!(asking));
        loop {
            if let Ok(granted) = timeout(HEARTBEAT, &mut asking).await {
                *began += before.elapsed();
                return granted;
            }
            self.progress.send_modify(|_| ());
        }
    }

    async fn read_document(&self, reading: &mut Reading<'_>, body: &mut Body) -> Result<(), End> {
        let announced = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
        self.spend(&mut reading.began, reading.account.buffer(announced))
            .await?;
        let mut document = Vec::with_capacity(announced);
        while let Some(bytes) = reading.next(body).await? {
            document.extend_from_slice(&bytes);
            self.spend(
                &mut reading.began,
                reading.account.buffer(announced.max(document.len())),
            )
            .await?;
        }
        let is_packed = codec::compression(reading.response()).is_some();
        let encoding = if is_packed {
            Encoding::Opaque
        } else {
            Encoding::Json
        };
        let keeping = reading.account.keep_whole(&encoding, document.into());
        reading.response().body = self.spend(&mut reading.began, keeping).await?;
        let Exchange {
            binding, subject, ..
        } = reading.exchange;
        reading.exchange.reply = Some(codec::decode_reply(binding, subject, reading.response()));
        Ok(())
    }

    async fn read_events(&self, reading: &mut Reading<'_>, body: &mut Body) -> Result<(), End> {
        if let Some(flaw) = codec::compression(reading.response()) {
            reading.exchange.bad_framing = Some(flaw);
            return Ok(());
        }
        let mut parser = sse::Parser::default();
        while let Some(bytes) = reading.next(body).await? {
            for sse::Event { data, name, id } in parser.feed(&bytes) {
                if !is_keep_alive(&data, name.as_deref()) {
                    self.record(reading, data.into_boxed_slice().into(), name, id)
                        .await?;
                }
            }
            self.spend(&mut reading.began, reading.account.buffer(parser.pending()))
                .await?;
        }
        reading.exchange.bad_framing = parser.flaw();
        Ok(())
    }

    async fn read_grpc(
        &self,
        reading: &mut Reading<'_>,
        body: &mut Body,
        streams: bool,
    ) -> Result<(), End> {
        let (mut splitter, mut messages, mut flaw) = (Splitter::default(), Vec::new(), None);
        let headers = reading.response().headers.clone();
        while let Some(bytes) = reading.next(body).await? {
            for message in splitter.feed(&bytes) {
                let unpacking = reading.account.unpack(message, &headers);
                match self.spend(&mut reading.began, unpacking).await? {
                    Err(what) => flaw = Some(what),
                    Ok(data) if streams => self.record(reading, data, None, None).await?,
                    Ok(data) if messages.len() < 2 => {
                        let keeping = reading.account.keep_whole(&reading.encoding, data);
                        messages.push(self.spend(&mut reading.began, keeping).await?);
                    }
                    Ok(_) => {}
                }
            }
            self.spend(
                &mut reading.began,
                reading.account.buffer(splitter.pending()),
            )
            .await?;
        }
        let flaw = flaw.or(splitter.flaw());
        let unreadable = |what: &str| Some(Payload::Unreadable(what.to_owned()));
        let reply = match (grpc::decode_status(reading.response()), &messages[..]) {
            (None, [message]) => {
                reading.response().body = message.clone();
                Some(grpc::decode_message(reading.exchange.subject, message))
            }
            (None, []) if streams => None,
            (None, []) => unreadable(flaw.as_deref().unwrap_or("the status OK with no message")),
            (None, _) => unreadable("several messages for one call"),
            (status, _) => status,
        };
        reading.exchange.reply = reply.map(Into::into);
        reading.exchange.bad_framing = flaw;
        Ok(())
    }

    async fn record(
        &self,
        reading: &mut Reading<'_>,
        data: Bytes,
        name: Option<String>,
        id: Option<String>,
    ) -> Result<(), End> {
        let Reading {
            exchange,
            encoding,
            account,
            began,
            limit,
            ..
        } = reading;
        let at = self.network.now();
        let (data, weight) = self.spend(began, account.admit(encoding, data)).await?;
        let frame = Frame { at, data, name, id };
        let result = codec::decode_frame(exchange.binding, exchange.subject, &frame).into_result();
        let light = result.as_ref().filter(|_| weight < LIGHT_EVENT);
        let parsed = light.and_then(progress::added_text).unwrap_or(weight);
        self.spend(began, account.keep(size(&frame) + COPIES * parsed))
            .await?;
        *limit = self.network.settings.task_deadline();
        self.progress
            .send_modify(|progress| progress.advance(&frame, result));
        exchange.frames.push(frame);
        Ok(())
    }
}

/// A frame's memory, with room for its list to grow.
fn size(frame: &Frame) -> usize {
    let labels = frame.name.iter().chain(&frame.id).map(String::len);
    2 * size_of::<Frame>() + frame.data.len() + labels.sum::<usize>()
}

/// Drops all of a flood but enough to show what it was, and gives the memory that is left.
fn keep_the_start(frames: &mut Vec<Frame>) -> usize {
    const KEPT: usize = 16 << 10;
    let mut total = 0;
    frames.retain(|frame| {
        total += size(frame);
        total <= KEPT
    });
    frames.shrink_to_fit();
    KEPT
}

/// An empty event, or one of a type of the server's own that holds nothing of the protocol.
fn is_keep_alive(data: &[u8], name: Option<&str>) -> bool {
    let is_protocol = |json: Value| {
        json.get("jsonrpc").is_some() || json.get("error").is_some() || Event::of(&json).is_some()
    };
    let is_own_type = name.is_some_and(|name| !["", "message", "error"].contains(&name));
    data.trim_ascii().is_empty()
        || (is_own_type && data.len() < 1024 && !codec::read_json(data).is_ok_and(is_protocol))
}
