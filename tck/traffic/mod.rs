//! The record of each call, and the codecs that read and write its bytes. Nothing here does I/O.

pub(crate) mod codec;
mod decoded;
mod exchange;
mod request;
mod transcript;
mod trouble;

pub(crate) use self::{
    decoded::{Decoded, ErrorClass, Payload, WireError},
    exchange::{End, Exchange, Frame, Response, Subject, media_type},
    request::{Intent, Request},
    transcript::{Role, Transcript, made_task},
};
pub use self::{request::Caller, trouble::Trouble};
