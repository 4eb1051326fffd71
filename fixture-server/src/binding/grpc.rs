//! gRPC (section 10): length-prefixed messages over HTTP/2, with the status in trailers.

use std::{collections::HashMap, convert::Infallible};

use a2a_tck_schemas::{ErrorKind, GrpcCode, descriptor::SERVICE, media_type};
use axum::body::Body;
use bytes::{Buf, BufMut, Bytes};
use futures_util::{Stream, StreamExt, stream};
use http::{HeaderMap, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::{Decoded, labelled};
use crate::{
    bulk,
    call::{Events, Parameters, Params, Reply},
    failure::Failure,
};

pub(super) fn is_spoken(parameters: &Parameters) -> bool {
    parameters
        .header(CONTENT_TYPE)
        .is_some_and(|it| it.starts_with(media_type::GRPC))
}

pub(super) fn decode(path: &str, body: Result<Bytes, Failure>) -> Decoded {
    let (service, method) = path
        .trim_start_matches('/')
        .split_once('/')
        .unwrap_or_default();
    let operation = method
        .parse()
        .ok()
        .filter(|_| service == SERVICE)
        .ok_or_else(|| {
            Failure::new(
                ErrorKind::MethodNotFound,
                format_args!("{path} is not a method of {SERVICE}"),
            )
        });
    let message = body.and_then(unframe).and_then(|message| {
        bulk::check_proto(&message, operation.clone()?)?;
        Ok(message)
    });
    (
        operation,
        message.map_or_else(Params::Unreadable, Params::Proto),
    )
}

fn unframe(mut body: Bytes) -> Result<Bytes, Failure> {
    match (body.try_get_u8(), body.try_get_u32()) {
        (Ok(0), Ok(length)) if length as usize == body.len() => Ok(body),
        (Ok(1), _) => Err(Failure::http(
            StatusCode::NOT_IMPLEMENTED,
            "compressed messages are not served",
        )
        .with_header("grpc-accept-encoding", "identity")),
        _ => Err(Failure::new(
            ErrorKind::InvalidRequest,
            "the body is not exactly one gRPC message",
        )),
    }
}

fn frame(reply: &Reply) -> Bytes {
    let message = reply.to_proto();
    let mut framed = Vec::with_capacity(message.len() + 5);
    framed.put_u8(0);
    framed.put_u32(message.len() as u32);
    framed.extend(message);
    framed.into()
}

fn status(failure: Option<&Failure>) -> HeaderMap {
    let status = failure.map_or_else(|| Status::ok(""), error_status);
    let mut headers = HeaderMap::new();
    status
        .add_header(&mut headers)
        .expect("tonic encodes what a header cannot hold");
    headers
}

fn error_status(failure: &Failure) -> Status {
    let code = Code::from_i32(failure.grpc_status.parse().unwrap_or(GrpcCode::Unknown) as i32);
    let mut details = ErrorDetails::new();
    if let Some(reason) = &failure.reason {
        details.set_error_info(
            reason,
            failure.domain.clone().unwrap_or_default(),
            HashMap::new(),
        );
    }
    if let Some(field) = &failure.field {
        details.add_bad_request_violation(field, &failure.message);
    }
    if let Some(seconds) = failure
        .headers
        .get("retry-after")
        .and_then(|it| it.parse().ok())
    {
        details.set_retry_info(Some(std::time::Duration::from_secs(seconds)));
    }
    Status::with_error_details(code, &failure.message, details)
}

/// An error has its status among the headers, and no body.
pub(super) fn response(answer: Result<&Reply, &Failure>) -> Response<Bytes> {
    let mut response = labelled(
        StatusCode::OK,
        media_type::GRPC,
        answer.map(frame).unwrap_or_default(),
    );
    if answer.is_err() {
        response.headers_mut().extend(status(answer.err()));
    }
    response
}

pub(super) fn seal(response: Response<Bytes>) -> Response<Body> {
    if response.headers().contains_key(Status::GRPC_STATUS) {
        return response.map(Body::from);
    }
    response.map(|message| {
        body(stream::iter([
            Frame::data(message),
            Frame::trailers(status(None)),
        ]))
    })
}

pub(super) fn stream(events: Events) -> Response<Body> {
    let frames = stream::unfold(Some(events), |events| async {
        let mut events = events?;
        Some(match events.next().await {
            Some(Ok(event)) => (Frame::data(frame(&event.body)), Some(events)),
            end => (
                Frame::trailers(status(end.and_then(Result::err).as_ref())),
                None,
            ),
        })
    });
    labelled(StatusCode::OK, media_type::GRPC, Bytes::new()).map(|_| body(frames))
}

fn body(frames: impl Stream<Item = Frame<Bytes>> + Send + 'static) -> Body {
    Body::new(StreamBody::new(frames.map(Ok::<_, Infallible>)))
}
