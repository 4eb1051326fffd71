//! Signing the card (8.4) with a key made from the seed. Ed25519 signatures repeat exactly.

use a2a_tck_schemas::model::AgentCardSignature;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::{
    digest::{SHA256, digest},
    signature::{Ed25519KeyPair, KeyPair},
};
use serde_json::{Value, json};

use crate::paths;

const KEY_ID: &str = "a2a-tck-fixture";

fn key(seed: u64) -> Ed25519KeyPair {
    let secret = digest(&SHA256, format!("card key {seed}").as_bytes());
    Ed25519KeyPair::from_seed_unchecked(secret.as_ref()).expect("a SHA-256 digest has 32 bytes")
}

/// The public key, as a JWK, of the cards that a fixture with this seed signs.
pub fn card_key(seed: u64) -> Value {
    let x = BASE64.encode(key(seed).public_key());
    json!({ "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "kid": KEY_ID, "x": x })
}

/// Signs the cards of one agent.
pub(crate) struct Signer {
    pub seed: u64,
    /// The agent's base URL.
    pub url: String,
}

impl Signer {
    /// The signatures of a card that has none yet. `only_1_0` is that card without the fields of 0.3.
    ///
    /// The official SDKs verify only the fields of 1.0, and drop empty values first. Where that
    /// makes a difference, a second signature is for them.
    pub(crate) fn sign(&self, card: &Value, only_1_0: Option<Value>) -> Vec<AgentCardSignature> {
        let for_sdks = only_1_0.and_then(without_empty).filter(|form| form != card);
        [card]
            .into_iter()
            .chain(&for_sdks)
            .map(|form| self.signature(form))
            .collect()
    }

    fn signature(&self, card: &Value) -> AgentCardSignature {
        let jku = format!("{}{}", self.url, paths::KEYS);
        let header = json!({ "alg": "EdDSA", "typ": "JOSE", "kid": KEY_ID, "jku": jku });
        let protected = BASE64.encode(header.to_string());
        let payload = serde_json_canonicalizer::to_vec(card).expect("JSON has a canonical form");
        let input = format!("{protected}.{}", BASE64.encode(payload));
        let signature = BASE64.encode(key(self.seed).sign(input.as_bytes()));
        AgentCardSignature {
            protected,
            signature,
            header: None,
        }
    }
}

fn without_empty(json: Value) -> Option<Value> {
    let kept = match json {
        Value::Array(items) => items.into_iter().filter_map(without_empty).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter_map(|(key, member)| Some((key, without_empty(member)?)))
            .collect(),
        scalar => scalar,
    };
    let is_empty = [Value::Null, json!(""), json!([]), json!({})].contains(&kept);
    (!is_empty).then_some(kept)
}
