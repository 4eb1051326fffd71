//! The form of a card's signatures, and whether they verify (8.4).

use a2a_tck_schemas::Version;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;

use super::Sink;
use crate::protocol::{
    card::{
        CardKeys,
        signature::{Verification, protected_header},
    },
    json::{items, quote, quote_or_nothing},
    task::field,
};

pub(super) fn check(card: &Value, version: Version, keys: Option<&CardKeys>, sink: &mut Sink) {
    let signatures = items(&card["signatures"]);
    let mut is_verifiable = false;
    for (index, signature) in signatures.iter().enumerate() {
        is_verifiable |= check_form(signature, version, &format!("$.signatures[{index}]"), sink);
    }
    let (Some(keys), true) = (keys, is_verifiable) else {
        return;
    };
    match keys.verify(card) {
        Verification::Invalid(actual) => {
            let expected = "a signature over the canonical card that the given keys verify";
            sink.add_at("signature.verifies", "$.signatures", expected, actual);
        }
        Verification::Verified(form) if !form.unsigned.is_empty() => {
            let actual = format!("one that leaves out {}", form.unsigned.join(", "));
            sink.add_at(
                "signature.covers-card",
                "$.signatures",
                "a signature over every field",
                actual,
            );
        }
        Verification::Verified(_) | Verification::Unknown(_) => {}
    }
}

/// Whether a signature has what verifying needs.
fn check_form(signature: &Value, version: Version, path: &str, sink: &mut Sink) -> bool {
    let (Some(_), Some(value)) = (field(signature, "protected"), field(signature, "signature"))
    else {
        return false;
    };
    let protected = format!("{path}.protected");
    let Some(header) = protected_header(signature) else {
        sink.add_at(
            "signature.form",
            protected,
            "a JSON object as unpadded base64url",
            quote(&signature["protected"]),
        );
        return false;
    };
    if header["typ"] != "JOSE" {
        sink.add_at(
            "signature.typ",
            &protected,
            "`typ` set to \"JOSE\"",
            quote_or_nothing(header.get("typ")),
        );
    }
    let required: &[&str] = match version {
        Version::V0_3 => &["alg"],
        Version::V1_0 => &["alg", "kid"],
    };
    if let Some(name) = required
        .iter()
        .find(|name| field(&header, name).is_none_or(|it| **name == "alg" && it == "none"))
    {
        sink.add_at(
            "signature.form",
            protected,
            format!("a usable `{name}` in the header"),
            quote(&header),
        );
        return false;
    }
    let is_encoded = URL_SAFE_NO_PAD.decode(value).is_ok();
    if !is_encoded {
        sink.add_at(
            "signature.form",
            format!("{path}.signature"),
            "unpadded base64url",
            format!("{value:?}"),
        );
    }
    is_encoded
}
