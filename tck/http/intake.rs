//! Taking in one document: it is weighed, abridged if it is heavy, and counted.

use axum::body::Body;
use bytes::Bytes;
use futures_util::StreamExt;
use http::HeaderMap;
use tokio::time::timeout;

use super::{Meter, Network, meter::Account, pool::MIB};
use crate::traffic::{
    End, Subject,
    codec::{Encoding, LARGEST_DOCUMENT, grpc_framing::Framed},
};

/// A parsed reply is also a step's variable, and a part of what the judge compares.
pub(super) const COPIES: usize = 3;
/// A lighter document has nothing worth abridging.
const HEAVY: usize = 128 << 10;

impl Account {
    /// Room for a document that is still arriving, and for its buffer to grow.
    pub(super) async fn buffer(&mut self, length: usize) -> Result<(), End> {
        if length > LARGEST_DOCUMENT {
            let largest = LARGEST_DOCUMENT / MIB;
            return Err(End::OverLimit(format!("it is larger than {largest} MiB")));
        }
        self.borrow(2 * length).await
    }

    /// A gRPC message, unpacked within the limits, or what came in its place.
    pub(super) async fn unpack(
        &mut self,
        message: Framed,
        headers: &HeaderMap,
    ) -> Result<Result<Bytes, String>, End> {
        self.buffer(message.most_bytes().min(LARGEST_DOCUMENT))
            .await?;
        let unpacked = message.unpack(headers, LARGEST_DOCUMENT + 1);
        self.buffer(unpacked.as_ref().map_or(0, Bytes::len)).await?;
        Ok(unpacked)
    }

    /// The document as it is to be kept, and the memory that it takes once parsed.
    pub(super) async fn admit(
        &mut self,
        encoding: &Encoding,
        document: Bytes,
    ) -> Result<(Bytes, usize), End> {
        let weighed = |document: Bytes| {
            let weight = encoding.weigh(&document).map_err(End::OverLimit)?;
            Ok((document, weight))
        };
        let (document, weight) = weighed(document)?;
        if weight < HEAVY {
            return Ok((document, weight));
        }
        self.borrow(document.len() + weight).await?;
        let (document, weight) = weighed(encoding.abridge(document))?;
        self.borrow(document.len() + COPIES * weight).await?;
        Ok((document, weight))
    }

    /// Admits a document that stays parsed.
    pub(super) async fn keep_whole(
        &mut self,
        encoding: &Encoding,
        document: Bytes,
    ) -> Result<Bytes, End> {
        let (document, weight) = self.admit(encoding, document).await?;
        self.keep(document.len() + COPIES * weight).await?;
        Ok(document)
    }
}

impl Network {
    /// Reads the body of a webhook delivery, within the same limits as a reply.
    pub(crate) async fn read_delivery(&self, body: Body) -> Result<Bytes, End> {
        let mut account = Meter::alone().open(&self.pool, Subject::Webhook);
        let read = async {
            let _reader = self.delivery_readers.acquire().await;
            let (mut chunks, mut document) = (body.into_data_stream(), Vec::new());
            while let Some(chunk) = chunks.next().await {
                document.extend_from_slice(&chunk.map_err(|it| End::Cut(it.to_string()))?);
                account.buffer(document.len()).await?;
            }
            account.keep_whole(&Encoding::Json, document.into()).await
        };
        let limit = self.settings.timeout;
        let document = timeout(limit, read)
            .await
            .unwrap_or(Err(End::TimedOut(limit)))?;
        Ok(account.close(document))
    }
}
