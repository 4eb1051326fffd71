//! The `Content-Encoding` of a body.

use std::{
    io::{self, Write},
    mem,
};

use flate2::write::{MultiGzDecoder, ZlibDecoder};
use http::{
    HeaderMap,
    header::{ACCEPT_ENCODING, CONTENT_ENCODING},
};

use crate::protocol::json;

/// The encoding of a body in lower case, unless it has none.
pub(crate) fn encoding(headers: &HeaderMap) -> Option<String> {
    let name = json::excerpt(headers.get(CONTENT_ENCODING)?.as_bytes()).to_lowercase();
    match name.trim() {
        "" | "identity" => None,
        "x-gzip" => Some("gzip".to_owned()),
        name => Some(name.to_owned()),
    }
}

/// Whether a request accepts an encoding. One with no `Accept-Encoding` accepts any (RFC 9110,
/// section 12.5.3).
pub(crate) fn is_accepted(encoding: &str, request: &HeaderMap) -> bool {
    let allows = |wanted: &str| {
        let values = request.get_all(ACCEPT_ENCODING).into_iter();
        let mut offers = values.flat_map(|value| value.to_str().unwrap_or_default().split(','));
        offers.find_map(|offer| {
            let (name, quality) = offer.split_once(';').unwrap_or((offer, ""));
            let quality = quality.split_once('=').map(|(_, q)| q.trim().parse());
            (name.trim().eq_ignore_ascii_case(wanted)).then_some(quality != Some(Ok(0.0_f32)))
        })
    };
    let stated = allows(encoding).or_else(|| allows("*"));
    stated.unwrap_or(!request.contains_key(ACCEPT_ENCODING))
}

/// Unpacks a body piece by piece.
pub(crate) enum Decompressor {
    Gzip(MultiGzDecoder<Vec<u8>>),
    Deflate(ZlibDecoder<Vec<u8>>),
}

impl Decompressor {
    /// A piece of this many bytes unpacks to at most about a mebibyte.
    pub(crate) const PIECE: usize = 1024;

    /// Nothing for an encoding that the kit cannot unpack.
    pub(crate) fn new(encoding: &str) -> Option<Self> {
        match encoding {
            "gzip" => Some(Self::Gzip(MultiGzDecoder::new(Vec::new()))),
            "deflate" => Some(Self::Deflate(ZlibDecoder::new(Vec::new()))),
            _ => None,
        }
    }

    /// The bytes that the next piece unpacks to.
    pub(crate) fn feed(&mut self, piece: &[u8]) -> io::Result<Vec<u8>> {
        let writer: &mut dyn Write = match self {
            Self::Gzip(decoder) => decoder,
            Self::Deflate(decoder) => decoder,
        };
        writer.write_all(piece)?;
        writer.flush()?;
        Ok(mem::take(match self {
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Deflate(decoder) => decoder.get_mut(),
        }))
    }
}
