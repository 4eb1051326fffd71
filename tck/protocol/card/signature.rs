//! Verifying a card's JWS signatures (8.4).

use a2a_tck_schemas::Operation;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::Algorithm;
use serde_json::Value;
use url::Url;

use super::CardKeys;
use crate::protocol::{
    json::{self, items},
    model::{Strip, without_defaults},
    task::field,
};

impl CardKeys {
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

pub(crate) fn protected_header(signature: &Value) -> Option<Value> {
    json::parse(
        &URL_SAFE_NO_PAD
            .decode(field(signature, "protected")?)
            .ok()?,
    )
    .ok()
    .filter(Value::is_object)
}

pub(crate) fn algorithm(signature: &Value) -> Option<Algorithm> {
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
