//! Writing an answer on the binding that its call came by.

use std::convert::Infallible;

use a2a_tck_schemas::{Binding, Version, media_type};
use axum::body::Body;
use bytes::Bytes;
use futures_util::StreamExt;
use http::{HeaderValue, Response, StatusCode, header::CACHE_CONTROL};

use super::{grpc, jsonrpc, rest};
use crate::{
    failure::Failure,
    http_util::{header_map, with_media_type},
    reply::{Answer, Event, Events, Reply},
};

/// How many events that are ready at once go into one write.
const BATCH: usize = 64;

/// How to write the answer to a call.
#[derive(Clone)]
pub(crate) enum Encoder {
    JsonRpc(jsonrpc::Envelope),
    Rest,
    Grpc,
}

impl Encoder {
    pub(super) fn binding(&self) -> Binding {
        match self {
            Self::JsonRpc(_) => Binding::JsonRpc,
            Self::Rest => Binding::Rest,
            Self::Grpc => Binding::Grpc,
        }
    }

    pub(super) fn version(&self) -> Version {
        match self {
            Self::JsonRpc(envelope) => envelope.version,
            Self::Rest | Self::Grpc => Version::V1_0,
        }
    }

    pub(crate) fn respond(&self, answer: Result<Answer, Failure>) -> Response<Body> {
        match answer {
            Ok(Answer::Stream(events)) if !self.is_notification() => self.stream(events),
            Ok(Answer::Stream(_)) => self.finish(self.unary(Ok(&Reply::Empty {}))),
            Ok(Answer::One(reply)) => self.finish(self.unary(Ok(&reply))),
            Err(failure) => self.finish(self.unary(Err(&failure))),
        }
    }

    pub(crate) fn is_notification(&self) -> bool {
        matches!(self, Self::JsonRpc(envelope) if envelope.is_notification())
    }

    pub(crate) fn unary(&self, answer: Result<&Reply, &Failure>) -> Response<Bytes> {
        let mut response = match self {
            _ if let Some(response) = answer.err().and_then(from_gateway) => response,
            Self::JsonRpc(envelope) => envelope.response(answer),
            Self::Rest => rest::response(answer),
            Self::Grpc => grpc::response(answer),
        };
        if let Err(failure) = answer {
            response.headers_mut().extend(header_map(&failure.headers));
        }
        response
    }

    /// Gives a whole response the ending that its binding needs.
    pub(crate) fn finish(&self, response: Response<Bytes>) -> Response<Body> {
        match self {
            Self::Grpc if response.extensions().get::<FromGateway>().is_none() => {
                grpc::finish(response)
            }
            _ => response.map(Body::from),
        }
    }

    pub(crate) fn stream(&self, events: Events) -> Response<Body> {
        if let Self::Grpc = self {
            return grpc::stream(events);
        }
        let encoder = self.clone();
        let writes = events.ready_chunks(BATCH).map(move |batch| {
            let mut bytes = Vec::new();
            for event in &batch {
                if let Ok(Event { id: Some(id), .. }) = event {
                    bytes.extend(format!("id: {id}\n").bytes());
                }
                bytes.extend(b"data: ");
                encoder.write_json(&mut bytes, event);
                bytes.extend(b"\n\n");
            }
            Ok::<_, Infallible>(bytes)
        });
        event_stream(Body::from_stream(writes))
    }

    /// The data of one event on an HTTP binding.
    pub(crate) fn write_json(&self, bytes: &mut Vec<u8>, event: &Result<Event, Failure>) {
        let ends_stream = event.as_ref().is_ok_and(|event| event.ends_stream);
        let body = event.as_ref().map(|event| &event.body);
        match self {
            Self::JsonRpc(envelope) => envelope.write(bytes, body, ends_stream),
            _ => rest::write(bytes, body),
        }
    }
}

/// Marks a response that belongs to no binding, and so gets no gRPC trailers.
#[derive(Clone)]
struct FromGateway;

fn from_gateway(failure: &Failure) -> Option<Response<Bytes>> {
    let mut response = Response::new(failure.body.clone()?.into());
    *response.status_mut() = failure.http_status();
    response.extensions_mut().insert(FromGateway);
    Some(response)
}

pub(crate) fn event_stream(body: Body) -> Response<Body> {
    let mut response = with_media_type(StatusCode::OK, media_type::EVENT_STREAM, Bytes::new());
    response
        .headers_mut()
        .insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response.map(|_| body)
}
