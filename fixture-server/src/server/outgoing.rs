//! The body of a stream or of a large answer, which a client may be slow to take.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use axum::body::Body;
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};

use super::unsent::Unsent;
use crate::connection::Answering;

pub(super) struct Outgoing {
    pub body: Body,
    pub answering: Answering,
    pub unsent: Unsent,
}

impl hyper::body::Body for Outgoing {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let polled = Pin::new(&mut self.body).poll_frame(cx);
        // hyper asks for the next frame only when the client has room for it. On HTTP/2 nothing
        // else shows that it has stopped reading, since flow control keeps the socket writable.
        self.answering.set_unread(polled.is_ready());
        polled.map_ok(|frame| {
            frame.map_data(|bytes| self.unsent.track(bytes, &self.answering.connection))
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
