//! Ids that depend only on the seed and on what was asked, never on the order of parallel calls.

use ring::digest::{Context, SHA256};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Id(u128);

impl Id {
    pub(crate) fn hash(pieces: &[&[u8]]) -> Self {
        let mut context = Context::new(&SHA256);
        for piece in pieces {
            context.update(&(piece.len() as u64).to_le_bytes());
            context.update(piece);
        }
        let digest = context.finish();
        let start = digest.as_ref().first_chunk();
        Self(u128::from_le_bytes(
            *start.expect("a SHA-256 digest has 32 bytes"),
        ))
    }

    /// Another id, as unrelated to this one as to its siblings. It is cheaper than a hash.
    pub(crate) fn child(self, number: u64) -> Self {
        const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        let mix = |bits: u128| (bits ^ (bits >> 67)).wrapping_mul(ODD);
        Self(mix(mix(mix(self.0).wrapping_add(number.into()))))
    }

    /// The id in the shape of a random UUID.
    pub(crate) fn uuid(self) -> String {
        let uuid = uuid::Builder::from_random_bytes(self.0.to_be_bytes()).into_uuid();
        String::from(
            &*uuid
                .hyphenated()
                .encode_lower(&mut uuid::Uuid::encode_buffer()),
        )
    }
}
