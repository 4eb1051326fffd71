//! A card's JWS signatures (8.4).

use a2a_tck_schemas::Operation;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey, jwk::Jwk};
use serde_json::Value;
use url::Url;

use super::Docket;
use crate::{
    SettingsError,
    json::{self, items, quote, quote_or_nothing},
    model::{Strip, without_defaults},
    task::field,
};

/// Keys with which to verify a card's signatures.
#[derive(Clone, Default)]
pub struct CardKeys(Vec<Key>);

#[derive(Clone)]
struct Key {
    /// The key type as a JWK names it. A key is never tried with an algorithm of another type.
    family: String,
    key: DecodingKey,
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
            let jwk: Jwk = serde_json::from_value(entry.clone())
                .map_err(|_| "a key is of an unknown type or lacks a member")?;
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

    fn verify(&self, signature: &Value, payload: &str) -> bool {
        let signed = format!("{}.{payload}", json::text(&signature["protected"]));
        let Some(algorithm) = algorithm(signature) else {
            return false;
        };
        let family = match algorithm {
            Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512 => "oct",
            Algorithm::ES256 | Algorithm::ES384 => "EC",
            Algorithm::EdDSA => "OKP",
            _ => "RSA",
        };
        let value = json::text(&signature["signature"]);
        let mut keys = self.0.iter().filter(|it| it.family == family);
        keys.any(|it| {
            jsonwebtoken::crypto::verify(&value, signed.as_bytes(), &it.key, algorithm)
                .unwrap_or(false)
        })
    }

    /// Which form of the card one of its signatures covers, if any.
    pub(crate) fn matching_form(&self, card: &Value) -> Option<&'static str> {
        let signatures = items(&card["signatures"]);
        let mut forms = canonical_forms(card).into_iter();
        forms
            .find(|(_, payload)| signatures.iter().any(|it| self.verify(it, payload)))
            .map(|(form, _)| form)
    }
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

fn protected_header(signature: &Value) -> Option<Value> {
    json::parse(
        &URL_SAFE_NO_PAD
            .decode(field(signature, "protected")?)
            .ok()?,
    )
    .ok()
    .filter(Value::is_object)
}

fn algorithm(signature: &Value) -> Option<Algorithm> {
    field(&protected_header(signature)?, "alg")?.parse().ok()
}

/// The key sets that a card's signatures point to.
pub(crate) fn key_set_urls(card: &Value) -> impl Iterator<Item = Url> {
    items(&card["signatures"])
        .iter()
        .filter_map(|it| field(&protected_header(it)?, "jku")?.parse().ok())
}

/// The specification describes the signed form twice, in ways that differ.
fn canonical_forms(card: &Value) -> [(&'static str, String); 2] {
    let mut by_presence = without_defaults(
        &Operation::GetExtendedAgentCard.response(),
        card,
        Strip::Implicit,
    );
    by_presence
        .as_object_mut()
        .map(|members| members.remove("signatures"));
    let encode = |form: &Value| {
        URL_SAFE_NO_PAD.encode(serde_json_canonicalizer::to_vec(form).unwrap_or_default())
    };
    [
        (
            "the form of 8.4.1, which keeps required and explicitly set fields",
            encode(&by_presence),
        ),
        (
            "the form of 8.4.2, which drops every empty value",
            encode(&without_empty(&by_presence).unwrap_or_default()),
        ),
    ]
}

/// An explicit `false` or `0` stays: it was set, and it means something.
fn without_empty(value: &Value) -> Option<Value> {
    let kept: Value = match value {
        Value::Array(items) => items.iter().filter_map(without_empty).collect(),
        Value::Object(members) => members
            .iter()
            .filter_map(|(key, it)| Some((key.clone(), without_empty(it)?)))
            .collect(),
        scalar => scalar.clone(),
    };
    let is_empty = kept.is_null()
        || kept == ""
        || kept.as_array().is_some_and(Vec::is_empty)
        || kept.as_object().is_some_and(|it| it.is_empty());
    (!is_empty).then_some(kept)
}

pub(super) fn judge(card: &Value, keys: Option<&CardKeys>, docket: &mut Docket) {
    let signatures = items(&card["signatures"]);
    let mut is_verifiable = false;
    for (index, signature) in signatures.iter().enumerate() {
        is_verifiable |= judge_form(signature, &format!("$.signatures[{index}]"), docket)
            && algorithm(signature).is_some();
    }
    if is_verifiable && keys.is_some_and(|keys| keys.matching_form(card).is_none()) {
        let expected = "a signature over the canonical card that the given keys verify";
        docket.add_at(
            "signature.verifies",
            "$.signatures",
            expected,
            "none that does, in either canonical form",
        );
    }
}

/// Whether a signature has what verifying needs.
fn judge_form(signature: &Value, path: &str, docket: &mut Docket) -> bool {
    let (Some(_), Some(value)) = (field(signature, "protected"), field(signature, "signature"))
    else {
        return false;
    };
    let protected = format!("{path}.protected");
    let Some(header) = protected_header(signature) else {
        docket.add_at(
            "signature.form",
            protected,
            "a JSON object as unpadded base64url",
            quote(&signature["protected"]),
        );
        return false;
    };
    if header["typ"] != "JOSE" {
        docket.add_at(
            "signature.typ",
            &protected,
            "`typ` set to \"JOSE\"",
            quote_or_nothing(header.get("typ")),
        );
    }
    if let Some(name) = ["alg", "kid"]
        .into_iter()
        .find(|name| field(&header, name).is_none_or(|it| *name == "alg" && it == "none"))
    {
        docket.add_at(
            "signature.form",
            protected,
            format!("a usable `{name}` in the header"),
            quote(&header),
        );
        return false;
    }
    let is_encoded = URL_SAFE_NO_PAD.decode(value).is_ok();
    if !is_encoded {
        docket.add_at(
            "signature.form",
            format!("{path}.signature"),
            "unpadded base64url",
            format!("{value:?}"),
        );
    }
    is_encoded
}
