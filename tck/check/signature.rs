//! The form of a card's signatures, and whether they verify (8.4).

use a2a_tck_schemas::{Binding, Version};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;

use super::{Sink, equivalence::offer};
use crate::{
    protocol::{
        card::{
            Card, CardKeys,
            signature::{Verification, protected_header},
        },
        json::{items, quote, quote_or_nothing},
        task::field,
    },
    traffic::Exchange,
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

/// The extended card is another document than the public one, so it needs a signature of its own.
pub(super) fn check_extended(
    exchange: &Exchange,
    public: &Card,
    keys: Option<&CardKeys>,
    sink: &mut Sink,
) {
    let (Some(card), Some(reply)) = (exchange.result(), &exchange.reply) else {
        return;
    };
    let (own, of_public) = (items(&card["signatures"]), items(&public.0["signatures"]));
    let key_id = |signature| protected_header(signature).map(|header| header["kid"].clone());
    let is_copied = |one: &Value| {
        of_public
            .iter()
            .any(|it| it["signature"] == one["signature"])
    };
    // The given keys are known to be those of the public card only.
    let has_known_key = |one| of_public.iter().any(|it| key_id(it) == key_id(one));
    let actual = match keys {
        _ if own.is_empty() => return,
        _ if own.iter().all(is_copied) && offer(card) != offer(&public.0) => {
            "that of the public card, which has other content".to_owned()
        }
        // Protobuf does not keep the JSON that was signed.
        Some(keys) if exchange.binding != Binding::Grpc && own.iter().all(has_known_key) => {
            match keys.verify(reply.wire_result().unwrap_or(card)) {
                Verification::Invalid(actual) => actual,
                Verification::Verified(_) | Verification::Unknown(_) => return,
            }
        }
        _ => return,
    };
    let expected = "a signature over the extended card";
    sink.add_at("extended-card.signature", "$.signatures", expected, actual);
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
