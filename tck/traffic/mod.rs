//! The record of each call, and the codecs that read and write its bytes. Nothing here does I/O.

mod builder;
pub(crate) mod codec;
mod decoded;
pub(crate) mod dialect;
mod exchange;
mod progress;
mod request;
mod response;
mod transcript;
mod trouble;

pub(crate) use self::{
    builder::ExchangeBuilder,
    decoded::{Decoded, ErrorClass, Payload, WireError},
    exchange::Exchange,
    progress::Progress,
    request::{Intent, Purpose, Request, Subject},
    response::{End, Frame, Response, media_type},
    transcript::{Role, Transcript, WebhookWait, made_task},
};
pub use self::{request::Caller, trouble::Trouble};
