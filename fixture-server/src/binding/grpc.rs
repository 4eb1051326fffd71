//! gRPC (section 10): length-prefixed messages over HTTP/2, with the status in trailers.

use std::{collections::HashMap, convert::Infallible, io::Read};

use a2a_tck_schemas::{ErrorKind, GrpcCode, descriptor::SERVICE, media_type};
use axum::body::Body;
use bytes::{Buf, BufMut, Bytes};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use futures_util::{Stream, StreamExt, stream};
use http::{HeaderMap, HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::Decoded;
use crate::{
    call::{Params, ServiceParameters},
    failure::Failure,
    http_util::with_media_type,
    reply::{Events, Reply},
    size,
};

/// A compression flag and a 32-bit length stand before each message.
const PREFIX: usize = 5;
const ENCODINGS: &str = "identity,deflate,gzip";

pub(super) fn is_grpc(parameters: &ServiceParameters) -> bool {
    parameters
        .header(CONTENT_TYPE)
        .is_some_and(|it| it.starts_with(media_type::GRPC))
}

/// `most` is the size that the message may have once it is unpacked.
pub(super) fn decode(
    path: &str,
    parameters: &ServiceParameters,
    body: Result<Bytes, Failure>,
    most: usize,
) -> Decoded {
    let (service, method) = path
        .trim_start_matches('/')
        .split_once('/')
        .unwrap_or_default();
    let operation = match method.parse() {
        Ok(operation) if service == SERVICE => Ok(operation),
        _ => Err(Failure::new(
            ErrorKind::MethodNotFound,
            format_args!("{path} is not a method of {SERVICE}"),
        )),
    };
    let message = body.and_then(|body| {
        let message = unframe(body, parameters, most)?;
        size::check_proto(&message, operation.clone()?)?;
        Ok(message)
    });
    (
        operation,
        message.map_or_else(Params::Unreadable, Params::Proto),
    )
}

fn unframe(mut body: Bytes, parameters: &ServiceParameters, most: usize) -> Result<Bytes, Failure> {
    match (body.try_get_u8(), body.try_get_u32()) {
        (Ok(0), Ok(length)) if length as usize == body.len() => Ok(body),
        (Ok(1), Ok(length)) if length as usize == body.len() => unpack(
            &body,
            parameters.header("grpc-encoding").unwrap_or("identity"),
            most,
        ),
        _ => Err(Failure::new(
            ErrorKind::InvalidRequest,
            "the body is not exactly one gRPC message",
        )),
    }
}

fn unpack(packed: &[u8], encoding: &str, most: usize) -> Result<Bytes, Failure> {
    let unpacked: &mut dyn Read = match encoding {
        "gzip" => &mut MultiGzDecoder::new(packed),
        "deflate" => &mut ZlibDecoder::new(packed),
        "identity" => {
            let problem = "the message is compressed, and `grpc-encoding` does not say how";
            return Err(Failure::new(ErrorKind::InvalidRequest, problem));
        }
        other => {
            let problem = format_args!("`grpc-encoding` is {other}, and not one of {ENCODINGS}");
            return Err(Failure::http(StatusCode::NOT_IMPLEMENTED, problem));
        }
    };
    let mut message = Vec::new();
    match unpacked.take(most as u64 + 1).read_to_end(&mut message) {
        Ok(length) if length <= most => Ok(message.into()),
        Ok(_) => {
            let problem = format_args!("a message has at most {most} bytes once it is unpacked");
            Err(Failure::http(StatusCode::PAYLOAD_TOO_LARGE, problem))
        }
        Err(error) => {
            let problem = format_args!("the message is not valid {encoding}: {error}");
            Err(Failure::new(ErrorKind::InvalidRequest, problem))
        }
    }
}

fn frame(reply: &Reply) -> Bytes {
    let message = reply.as_proto();
    let size = message.size();
    let mut framed = Vec::with_capacity(PREFIX + size);
    framed.put_u8(0);
    framed.put_u32(size as u32);
    message.append_to(&mut framed);
    framed.into()
}

fn head(body: Bytes) -> Response<Bytes> {
    let mut response = with_media_type(StatusCode::OK, media_type::GRPC, body);
    response
        .headers_mut()
        .insert("grpc-accept-encoding", HeaderValue::from_static(ENCODINGS));
    response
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
    let mut response = head(answer.map(frame).unwrap_or_default());
    if answer.is_err() {
        response.headers_mut().extend(status(answer.err()));
    }
    response
}

pub(super) fn finish(response: Response<Bytes>) -> Response<Body> {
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
    head(Bytes::new()).map(|_| body(frames))
}

fn body(frames: impl Stream<Item = Frame<Bytes>> + Send + 'static) -> Body {
    Body::new(StreamBody::new(frames.map(Ok::<_, Infallible>)))
}
