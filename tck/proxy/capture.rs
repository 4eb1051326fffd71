//! A copy of each call's bytes, taken as they pass, and the queue that carries it to the judge.

use std::{
    mem,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use hyper::body::{Body, Frame, SizeHint};
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{Sleep, sleep},
};
use url::Url;

use crate::{
    Binding,
    http::{Network, root_cause},
    traffic::{End, Exchange, ExchangeBuilder, Request},
};

/// The most that is copied of one body, and of all calls that are open or wait for the judge.
const LARGEST_COPY: usize = 64 << 20;
const ALL_COPIES: usize = 256 << 20;
/// New calls wait while this much is queued, so that the judge misses none.
const LONGEST_QUEUE: usize = 4 << 20;
/// About what the heads of a call take.
const HEADS: usize = 8 << 10;
/// A server drops what it has not yet written once a body fails, so a cut is passed on this late.
const TIME_TO_FLUSH: Duration = Duration::from_millis(50);

/// What both ends of the queue share.
struct Load {
    network: Arc<Network>,
    copied: AtomicUsize,
    queued: watch::Sender<usize>,
}

#[derive(Clone)]
pub(super) struct Queue {
    load: Arc<Load>,
    captures: Sender<Capture>,
}

/// One request and what came back, unparsed.
pub(super) struct Capture {
    pub head: Request,
    pub request: BodyCopy,
    pub response: Option<(StatusCode, HeaderMap)>,
    reply: BodyCopy,
    trailers: HeaderMap,
    started: Duration,
    end: Option<(End, Duration)>,
    load: Arc<Load>,
    /// Its share of `Load::queued`.
    queued: usize,
}

#[derive(Default)]
pub(super) struct BodyCopy {
    pub bytes: Vec<u8>,
    /// Where each chunk ends, and when it came.
    chunks: Vec<(usize, Duration)>,
    pub is_whole: bool,
    /// The limit that it passed. Its bytes are then dropped.
    pub limit: Option<String>,
}

/// A call that is under way. Its capture is queued when the last handle is dropped.
#[derive(Clone)]
pub(super) struct OpenCall(Arc<Open>);

struct Open {
    capture: Mutex<Option<Capture>>,
    captures: Sender<Capture>,
}

impl Queue {
    pub(super) fn new(network: Arc<Network>) -> (Self, Receiver<Capture>) {
        let (captures, receiver) = mpsc::channel();
        let load = Arc::new(Load {
            network,
            copied: AtomicUsize::new(0),
            queued: watch::Sender::new(0),
        });
        (Self { load, captures }, receiver)
    }

    /// Begins a capture, once the queue has room.
    pub(super) async fn open(&self, head: Request) -> OpenCall {
        let has_room = |queued: &usize| *queued < LONGEST_QUEUE;
        if !has_room(&self.load.queued.borrow()) {
            let _ = self.load.queued.subscribe().wait_for(has_room).await;
        }
        let capture = Capture {
            head,
            request: BodyCopy::default(),
            response: None,
            reply: BodyCopy::default(),
            trailers: HeaderMap::new(),
            started: self.load.network.now(),
            end: None,
            load: self.load.clone(),
            queued: 0,
        };
        OpenCall(Arc::new(Open {
            capture: Mutex::new(Some(capture)),
            captures: self.captures.clone(),
        }))
    }
}

impl OpenCall {
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Capture) -> T) -> T {
        work(self.0.capture.lock().as_mut().expect("it is still open"))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if let Some(mut capture) = self.capture.get_mut().take() {
            capture.end(End::Dropped);
            capture.queued = HEADS + capture.request.size() + capture.reply.size();
            (capture.load.queued).send_if_modified(|queued| {
                *queued += capture.queued;
                false
            });
            let _ = self.captures.send(capture);
        }
    }
}

impl Capture {
    /// Notes how the call ended, unless it has already.
    pub(super) fn end(&mut self, end: End) {
        self.end.get_or_insert((end, self.load.network.now()));
    }

    pub(super) fn has_no_connection(&self) -> bool {
        matches!(self.end, Some((End::NoConnection(_), _)))
    }

    /// The exchange so far, and about how much memory it takes. `base` is its interface's URL.
    pub(super) fn exchange(&self, binding: Binding, base: &Url) -> (Exchange, usize) {
        let mut builder = ExchangeBuilder::call(binding, base, self.head.clone(), self.started);
        self.request.feed(&mut builder);
        if let Some((status, headers)) = &self.response {
            builder.response_head(*status, headers.clone());
            builder.trailers(self.trailers.clone());
            self.reply.feed(&mut builder);
        }
        let (end, at) = self.end.clone().unwrap_or((End::Dropped, self.started));
        let end = self.reply.limit.clone().map_or(end, End::OverLimit);
        let weight = HEADS + builder.weight();
        (builder.finish(end, at), weight)
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        let copied = self.request.size() + self.reply.size();
        self.load.copied.fetch_sub(copied, Ordering::Relaxed);
        self.load.queued.send_if_modified(|queued| {
            let was_full = *queued >= LONGEST_QUEUE;
            *queued -= self.queued;
            was_full
        });
    }
}

impl BodyCopy {
    fn size(&self) -> usize {
        self.bytes.len() + self.chunks.len() * size_of::<(usize, Duration)>()
    }

    fn add(&mut self, chunk: &[u8], load: &Load) {
        if self.limit.is_some() {
            return;
        }
        let before = self.size();
        self.bytes.extend_from_slice(chunk);
        self.chunks.push((self.bytes.len(), load.network.now()));
        let all = (load.copied).fetch_add(self.size() - before, Ordering::Relaxed);
        if self.size() > LARGEST_COPY {
            self.limit = Some(format!("it is larger than {} MiB", LARGEST_COPY >> 20));
        } else if all > ALL_COPIES {
            let all = ALL_COPIES >> 20;
            self.limit = Some(format!("the open calls hold more than {all} MiB together"));
        }
        if self.limit.is_some() {
            load.copied.fetch_sub(self.size(), Ordering::Relaxed);
            (self.bytes, self.chunks) = Default::default();
        }
    }

    /// The builder remembers a limit that is passed, so its errors need no handling here.
    fn feed(&self, builder: &mut ExchangeBuilder) {
        let mut start = 0;
        for &(end, at) in &self.chunks {
            let _ = builder.chunk(&self.bytes[mem::replace(&mut start, end)..end], at);
        }
        if self.is_whole && self.limit.is_none() {
            let _ = builder.end();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Request,
    Reply,
}

/// A body that is passed on frame by frame, and copied on the way.
pub(super) struct CopiedBody<B: Body> {
    inner: B,
    call: OpenCall,
    side: Side,
    cut: Option<(Pin<Box<Sleep>>, B::Error)>,
}

impl<B: Body> CopiedBody<B> {
    pub(super) fn new(inner: B, call: OpenCall, side: Side) -> Self {
        let body = Self {
            inner,
            call,
            side,
            cut: None,
        };
        // A body that says that it has ended is not polled again.
        body.note(None, body.inner.is_end_stream());
        body
    }

    fn note(&self, frame: Option<&Frame<Bytes>>, has_ended: bool) {
        self.call.with(|capture| {
            let copy = match self.side {
                Side::Request => &mut capture.request,
                Side::Reply => &mut capture.reply,
            };
            if let Some(chunk) = frame.and_then(Frame::data_ref) {
                copy.add(chunk, &capture.load);
            }
            copy.is_whole |= has_ended;
            if self.side == Side::Reply && has_ended {
                let trailers = frame.and_then(Frame::trailers_ref);
                capture
                    .trailers
                    .extend(trailers.cloned().unwrap_or_default());
                capture.end(End::Complete);
            }
        });
    }
}

impl<B> Body for CopiedBody<B>
where
    B: Body<Data = Bytes, Error: std::error::Error + Unpin + 'static> + Unpin,
{
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        if let Some((pause, _)) = &mut self.cut {
            ready!(pause.as_mut().poll(context));
            return Poll::Ready(self.cut.take().map(|(_, error)| Err(error)));
        }
        match ready!(Pin::new(&mut self.inner).poll_frame(context)).transpose() {
            Ok(frame) => {
                let is_last = frame.as_ref().is_none_or(Frame::is_trailers);
                self.note(frame.as_ref(), is_last || self.inner.is_end_stream());
                Poll::Ready(frame.map(Ok))
            }
            Err(error) => {
                let end = match self.side {
                    Side::Request => End::Dropped,
                    Side::Reply => End::Cut(root_cause(&error)),
                };
                self.call.with(|capture| capture.end(end));
                self.cut = Some((Box::pin(sleep(TIME_TO_FLUSH)), error));
                self.poll_frame(context)
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.cut.is_none() && self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}
