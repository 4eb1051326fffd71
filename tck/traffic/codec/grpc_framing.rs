//! How gRPC puts messages on a stream: each after a flag and its length, and perhaps compressed.

use std::io::Read;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http::HeaderMap;

use crate::protocol::json;

/// A compression flag and a 32-bit length stand before each message.
const PREFIX: usize = 5;

pub(super) fn frame(message: &[u8]) -> Bytes {
    let mut framed = BytesMut::with_capacity(PREFIX + message.len());
    framed.put_u8(0);
    framed.put_u32(message.len() as u32);
    framed.put_slice(message);
    framed.freeze()
}

/// One message, as it was sent.
pub(crate) struct Framed {
    bytes: Bytes,
    is_compressed: bool,
}

impl Framed {
    /// The message, or its first `most` bytes, or what came in its place. Stock servers compress
    /// whatever the client has offered, and stock clients take it.
    pub(crate) fn unpack(self, headers: &HeaderMap, most: usize) -> Result<Bytes, String> {
        if !self.is_compressed {
            return Ok(self.bytes);
        }
        let encoding = headers.get("grpc-encoding").map(|it| it.as_bytes());
        let reader: &mut dyn Read = match encoding.unwrap_or(b"identity") {
            b"gzip" => &mut MultiGzDecoder::new(&self.bytes[..]),
            b"deflate" => &mut ZlibDecoder::new(&self.bytes[..]),
            other => {
                let other = json::excerpt(other);
                return Err(format!(
                    "a compressed message under the grpc-encoding {other}"
                ));
            }
        };
        let mut message = Vec::new();
        match reader.take(most as u64).read_to_end(&mut message) {
            Ok(_) => Ok(message.into_boxed_slice().into()),
            Err(error) => Err(format!(
                "a compressed message that cannot be unpacked: {error}"
            )),
        }
    }
}

/// Cuts bytes into messages.
#[derive(Default)]
pub(crate) struct Splitter {
    pending: BytesMut,
}

impl Splitter {
    pub(crate) fn feed(&mut self, bytes: &[u8]) -> Vec<Framed> {
        self.pending.extend_from_slice(bytes);
        let mut messages = Vec::new();
        while let Some(mut prefix) = self.pending.get(..PREFIX) {
            let is_compressed = prefix.get_u8() != 0;
            let end = PREFIX + prefix.get_u32() as usize;
            if self.pending.len() < end {
                break;
            }
            let bytes = self.pending.split_to(end).freeze().slice(PREFIX..);
            messages.push(Framed {
                bytes,
                is_compressed,
            });
        }
        if self.pending.is_empty() {
            // What is left of the buffer would keep all of it alive.
            self.pending = BytesMut::new();
        }
        messages
    }

    /// How many bytes wait for the end of their message.
    pub(crate) fn pending(&self) -> usize {
        self.pending.len()
    }

    /// What was wrong with the framing, once the bytes have ended.
    pub(crate) fn flaw(&self) -> Option<String> {
        let rest = self.pending.len();
        (rest > 0).then(|| format!("{rest} bytes that are no whole message"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crate::traffic::codec::seeded())]

        #[test]
        fn messages_come_out_whole_under_any_split_and_a_rest_is_a_flaw(
            messages in vec(vec(any::<u8>(), 0..20), 0..6),
            rest in vec(1..3_u8, 0..8),
            step in 1..30_usize,
        ) {
            let framed = messages.iter().flat_map(|it| frame(it));
            let bytes: Vec<u8> = framed.chain(rest.clone()).collect();
            let mut splitter = Splitter::default();
            let split = bytes.chunks(step).flat_map(|it| splitter.feed(it));
            let split: Vec<_> = split.map(|it| it.bytes).collect();
            prop_assert_eq!(split, messages);
            prop_assert_eq!(splitter.flaw().is_some(), !rest.is_empty());
        }
    }
}
