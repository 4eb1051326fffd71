//! The public keys that verify a card's signatures.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::Value;

use super::signature::{self, Form, Verification};
use crate::{
    SettingsError,
    protocol::{
        json::{self, items, quote_or_nothing},
        task::field,
    },
};

/// Keys with which to verify a card's signatures.
#[derive(Clone, Default)]
pub struct CardKeys {
    keys: Vec<Key>,
    /// Why a key set that a signature names is not among them.
    missing: Option<String>,
}

#[derive(Clone)]
struct Key {
    /// A key without one, as from PEM, is tried for any `kid`.
    id: Option<String>,
    /// The only algorithm that it is meant for.
    algorithm: Option<Algorithm>,
    /// The key type as a JWK names it.
    family: String,
    /// Absent for a curve that the kit has no code for.
    material: Option<DecodingKey>,
}

impl std::fmt::Debug for CardKeys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} card keys", self.keys.len())
    }
}

impl CardKeys {
    /// Reads public keys as PEM, as a JWK or as a JWK set.
    pub fn parse(bytes: &[u8]) -> Result<Self, SettingsError> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        let keys = if text.starts_with('{') {
            let json = json::parse(text.as_bytes()).map_err(|error| error.to_string());
            json.and_then(|json| from_jwks(&json))
        } else {
            from_pem(text)
        };
        let unusable = |why| {
            SettingsError(format!(
                "this is no public key as PEM, JWK or JWK set: {why}"
            ))
        };
        Ok(Self {
            keys: keys.map_err(unusable)?,
            missing: None,
        })
    }

    /// Adds the keys of a set that was fetched, or remembers why there are none.
    pub(crate) fn add_fetched(&mut self, set: Result<&Value, String>) {
        match set.and_then(|set| from_jwks(set).map_err(|why| format!("in its key set, {why}"))) {
            Ok(keys) => self.keys.extend(keys),
            Err(why) => self.missing = Some(why),
        }
    }

    /// Whether any of the signatures of a card, as it arrived, verifies.
    pub(crate) fn verify(&self, card: &Value) -> Verification {
        let forms = signature::forms(card);
        let signatures = items(&card["signatures"]).iter();
        let each = signatures.map(|signature| self.verify_one(signature, &forms));
        let all = each.chain(self.missing.clone().map(Verification::Unknown));
        let best = all.min_by_key(|verification| match verification {
            Verification::Verified(form) => usize::from(!form.unsigned.is_empty()),
            Verification::Unknown(_) => 2,
            Verification::Invalid(_) => 3,
        });
        best.unwrap_or_else(|| Verification::Invalid("no signature".to_owned()))
    }

    fn verify_one(&self, signature: &Value, forms: &[Form]) -> Verification {
        let header = signature::protected_header(signature).unwrap_or_default();
        let (name, id) = (field(&header, "alg").unwrap_or_default(), &header["kid"]);
        // A verifier has to refuse an extension that it does not know (RFC 7515, 4.1.11), and A2A
        // defines none.
        if let Some(critical) = header.get("crit") {
            return Verification::Invalid(format!("a header with the unknown `crit` {critical}"));
        }
        let named = self
            .keys
            .iter()
            .filter(|key| id.is_null() || key.id.as_ref().is_none_or(|own| id == own));
        if named.clone().next().is_none() {
            return Verification::Invalid(format!("one with the `kid` {id}, which no key has"));
        }
        let Some(algorithm) = algorithm(name) else {
            if ["", "none"].contains(&name) {
                return Verification::Invalid("one that names no algorithm".to_owned());
            }
            return Verification::Unknown(format!("the kit cannot verify the algorithm {name:?}"));
        };
        let keys = named.filter(|key| key.is_for(algorithm));
        let (protected, value) = (
            json::text(&signature["protected"]),
            json::text(&signature["signature"]),
        );
        let covers = |form: &&Form| {
            let signed = format!("{protected}.{}", form.payload);
            let verify =
                |key| jsonwebtoken::crypto::verify(&value, signed.as_bytes(), key, algorithm);
            let mut materials = keys.clone().filter_map(|key| key.material.as_ref());
            materials.any(|key| verify(key).unwrap_or(false))
        };
        match forms.iter().find(covers) {
            Some(form) => Verification::Verified(form.clone()),
            None if keys.clone().any(|key| key.material.is_none()) => Verification::Unknown(
                format!("the kit cannot verify with the curve of the key {id}"),
            ),
            None => Verification::Invalid("none that does, in any canonical form".to_owned()),
        }
    }
}

impl Key {
    /// A key is never tried with an algorithm of another type.
    fn is_for(&self, algorithm: Algorithm) -> bool {
        let family = match algorithm {
            Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512 => "oct",
            Algorithm::ES256 | Algorithm::ES384 => "EC",
            Algorithm::EdDSA => "OKP",
            _ => "RSA",
        };
        self.family == family && self.algorithm.is_none_or(|own| own == algorithm)
    }
}

fn algorithm(name: &str) -> Option<Algorithm> {
    match name {
        // The name of EdDSA with its curve (RFC 9864).
        "Ed25519" => Some(Algorithm::EdDSA),
        _ => name.parse().ok(),
    }
}

/// Keys that cannot verify are ignored, as long as one can (RFC 7517, section 5).
fn from_jwks(json: &Value) -> Result<Vec<Key>, String> {
    let entries = json.get("keys").map_or(std::slice::from_ref(json), items);
    let keys = Vec::from_iter(entries.iter().filter_map(from_jwk));
    if !keys.is_empty() {
        return Ok(keys);
    }
    let first = entries.first().ok_or("there is no key")?;
    let [kind, curve, algorithm] =
        ["kty", "crv", "alg"].map(|name| quote_or_nothing(first.get(name)));
    Err(format!(
        "the key with {kind} as `kty`, {curve} as `crv` and {algorithm} as `alg` \
         is not for signatures, is of an unknown kind, or lacks a member as unpadded base64url"
    ))
}

fn from_jwk(jwk: &Value) -> Option<Key> {
    let is_for_encryption = field(jwk, "use").is_some_and(|purpose| purpose != "sig")
        || field(jwk, "alg")
            .is_some_and(|name| name.starts_with("ECDH") || name.starts_with("RSA"))
        || jwk["key_ops"]
            .as_array()
            .is_some_and(|allowed| !allowed.contains(&"verify".into()));
    if is_for_encryption {
        return None;
    }
    let bytes = |name| URL_SAFE_NO_PAD.decode(field(jwk, name)?).ok();
    // Some libraries write an integer with a sign byte, which is not part of its value.
    let integer = |name| {
        Some(Vec::from_iter(
            bytes(name)?.into_iter().skip_while(|&byte| byte == 0),
        ))
    };
    let family = field(jwk, "kty")?;
    let material = match (family, field(jwk, "crv")) {
        ("RSA", _) => Some(DecodingKey::from_rsa_raw_components(
            &integer("n")?,
            &integer("e")?,
        )),
        ("oct", _) => Some(DecodingKey::from_secret(&bytes("k")?)),
        ("EC", Some("P-256" | "P-384")) => {
            Some(DecodingKey::from_ec_components(field(jwk, "x")?, field(jwk, "y")?).ok()?)
        }
        ("OKP", Some("Ed25519")) => Some(DecodingKey::from_ed_der(&bytes("x")?)),
        ("EC", Some(_)) | ("OKP", Some("Ed448")) => None,
        _ => return None,
    };
    Some(Key {
        id: field(jwk, "kid").map(str::to_owned),
        algorithm: field(jwk, "alg").and_then(algorithm),
        family: family.to_owned(),
        material,
    })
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
        Some(Key {
            id: None,
            algorithm: None,
            family: family.to_owned(),
            material: Some(key.ok()?),
        })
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
