//! Cards that are signed here, and judged as files.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use crate::support::*;

fn pair() -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap()
}

fn key() -> Value {
    json!({ "kty": "OKP", "crv": "Ed25519", "kid": "k", "x": BASE64.encode(pair().public_key()) })
}

/// The sample card with a new signature, whose header has these members too.
fn signed(members: Value) -> Value {
    let mut card: Value = sample("rsa-signed-card.json").parse().unwrap();
    card.as_object_mut().unwrap().remove("signatures");
    let mut header = json!({ "alg": "EdDSA", "typ": "JOSE", "kid": "k" });
    header
        .as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    let protected = BASE64.encode(header.to_string());
    let payload = BASE64.encode(serde_json_canonicalizer::to_vec(&card).unwrap());
    let signature = BASE64.encode(pair().sign(format!("{protected}.{payload}").as_bytes()));
    card["signatures"] = json!([{ "protected": protected, "signature": signature }]);
    card
}

fn with(mut card: Value, key: &str, value: &str) -> Value {
    card[key] = value.into();
    card
}

fn judge(card: &Value, keys: &Value) -> Ran {
    let project = Project::new();
    project.write("card.json", card.to_string());
    project.write("keys.json", keys.to_string());
    project.run("--card card.json --card-key keys.json --verbose")
}

#[test]
fn a_changed_card_never_passes() {
    for (algorithm, code) in [("EdDSA", 1), ("Ed25519", 1), ("ES512", 3), ("banana", 3)] {
        let card = with(signed(json!({ "alg": algorithm })), "name", "Forged");
        judge(&card, &key()).exits(code).says("signature");
    }
    judge(&signed(json!({ "alg": "Ed25519" })), &key())
        .exits(0)
        .says("signature verifies");
}

#[test]
fn an_unknown_crit_or_kid_does_not_verify() {
    judge(&signed(json!({ "crit": ["x"], "x": 1 })), &key())
        .exits(1)
        .says("`crit`");
    judge(&signed(json!({ "kid": "other" })), &key())
        .exits(1)
        .says("which no key has");
}

#[test]
fn unusable_keys_of_a_set_are_ignored() {
    let unusable = [
        json!({ "kty": "OKP", "crv": "X25519", "alg": "ECDH-ES", "kid": "k", "x": "AA" }),
        json!({ "kty": "AKP", "alg": "ML-DSA-44" }),
        json!({ "kty": "RSA" }),
    ];
    let set = json!({ "keys": ([&unusable[..], &[key()]].concat()) });
    judge(&signed(json!({})), &set).exits(0);
    judge(&with(signed(json!({})), "name", "Forged"), &set).exits(1);
    judge(&signed(json!({})), &with(key(), "use", "enc"))
        .exits(2)
        .says("not for signatures");
}

#[test]
fn a_key_set_that_cannot_be_fetched_gives_no_verdict() {
    let (project, agent) = (Project::new(), Agent::answering(POLITE));
    for header in [
        json!({}),
        json!({ "jku": format!("{}/no-keys", agent.url) }),
    ] {
        project.write("card.json", signed(header).to_string());
        let run = format!(
            "--target {} --card card.json --binding card --fetch-card-keys",
            agent.url
        );
        project.run(&run).exits(3).says("was not verified");
    }
}

#[test]
fn an_rsa_modulus_may_have_a_leading_zero() {
    let (card, key): (Value, Value) = (
        sample("rsa-signed-card.json").parse().unwrap(),
        sample("rsa-key.json").parse().unwrap(),
    );
    assert_eq!(BASE64.decode(key["n"].as_str().unwrap()).unwrap()[0], 0);
    judge(&card, &key).exits(0).says("signature verifies");
}

#[test]
fn fields_of_0_3_may_be_unsigned_only_if_they_repeat_signed_ones() {
    let card = with(signed(json!({})), "preferredTransport", "JSONRPC");
    let card = with(card, "protocolVersion", "0.3");
    let repeating = with(card.clone(), "url", "https://agent.example/v0");
    judge(&repeating, &key())
        .exits(0)
        .says("WARN signature.covers-card")
        .says("$.preferredTransport, $.protocolVersion, $.url");
    judge(&with(card, "url", "https://other.example"), &key())
        .exits(1)
        .says("FAIL signature.verifies");
}
