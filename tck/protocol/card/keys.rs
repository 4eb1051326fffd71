//! Reading the public keys that verify a card's signatures.

use jsonwebtoken::{DecodingKey, jwk::Jwk};
use serde_json::Value;

use crate::{
    SettingsError,
    protocol::json::{self, items, quote_or_nothing},
};

/// Keys with which to verify a card's signatures.
#[derive(Clone, Default)]
pub struct CardKeys(pub(super) Vec<Key>);

#[derive(Clone)]
pub(super) struct Key {
    /// The key type as a JWK names it. A key is never tried with an algorithm of another type.
    pub family: String,
    pub key: DecodingKey,
}

impl std::fmt::Debug for CardKeys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} card keys", self.0.len())
    }
}

impl CardKeys {
    /// Reads public keys as PEM, as a JWK or as a JWK set.
    pub fn parse(bytes: &[u8]) -> Result<Self, SettingsError> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        let keys = match text.starts_with('{') {
            true => json::parse(text.as_bytes())
                .map_err(|error| error.to_string())
                .and_then(|json| Self::from_json(&json)),
            false => from_pem(text).map(Self),
        };
        keys.map_err(|why| {
            SettingsError(format!(
                "this is no public key as PEM, JWK or JWK set: {why}"
            ))
        })
    }

    pub(crate) fn from_json(json: &Value) -> Result<Self, String> {
        let entries = json.get("keys").map_or(std::slice::from_ref(json), items);
        let keys = entries.iter().map(|entry| {
            let jwk: Jwk =
                serde_json::from_value(entry.clone()).map_err(|_| unusable_jwk(entry))?;
            let key = DecodingKey::from_jwk(&jwk)
                .map_err(|_| "a member of a key is not unpadded base64url")?;
            Ok(Key {
                family: json::text(&entry["kty"]),
                key,
            })
        });
        let keys = keys.collect::<Result<Vec<_>, String>>()?;
        if keys.is_empty() {
            Err("the set is empty".to_owned())
        } else {
            Ok(Self(keys))
        }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// The parser's own error names no member.
fn unusable_jwk(entry: &Value) -> String {
    let [kind, curve, algorithm] =
        ["kty", "crv", "alg"].map(|name| quote_or_nothing(entry.get(name)));
    format!(
        "the key with {kind} as `kty`, {curve} as `crv` and {algorithm} as `alg` \
         is of an unknown kind or lacks a member"
    )
}

fn from_pem(text: &str) -> Result<Vec<Key>, String> {
    const BEGIN: &str = "-----BEGIN ";
    match text {
        _ if text.contains(BEGIN) => {
            let blocks = text.match_indices(BEGIN).map(|(at, _)| &text[at..]);
            blocks.map(first_pem_key).collect()
        }
        "" => Err("it is empty".to_owned()),
        _ if text.starts_with("ssh-") || text.starts_with("ecdsa-") => {
            Err("it is an OpenSSH key\n  fix: convert it with `ssh-keygen -e -m PKCS8`".to_owned())
        }
        _ => Err("it is no JSON object, and has no line `-----BEGIN PUBLIC KEY-----`".to_owned()),
    }
}

fn first_pem_key(pem: &str) -> Result<Key, String> {
    let read = |family: &str, key: jsonwebtoken::errors::Result<DecodingKey>| {
        let (family, key) = (family.to_owned(), key.ok()?);
        Some(Key { family, key })
    };
    let bytes = pem.as_bytes();
    match pem.split("-----").nth(1).unwrap_or_default() {
        label if label.contains("PRIVATE") => Err("it is a private key\n  \
            fix: give its public half, which `openssl pkey -pubout` writes"
            .to_owned()),
        "BEGIN PUBLIC KEY" | "BEGIN RSA PUBLIC KEY" | "BEGIN CERTIFICATE" => {
            let why = "its PEM is damaged or cut off, or holds no RSA, EC or Ed25519 key";
            read("EC", DecodingKey::from_ec_pem(bytes))
                .or_else(|| read("OKP", DecodingKey::from_ed_pem(bytes)))
                .or_else(|| read("RSA", DecodingKey::from_rsa_pem(bytes)))
                .ok_or_else(|| why.to_owned())
        }
        label => Err(format!("its PEM starts with `{label:.40}`")),
    }
}
