//! Advice on the credentials that a card asks for.

use serde_json::Value;

use crate::protocol::{card::Card, task::field};

/// A card can name schemes without end.
const MOST_SCHEMES: usize = 8;

/// The name of each security scheme, and what to set for it.
pub(super) fn advice(card: &Card) -> impl Iterator<Item = (&str, &'static str)> {
    let schemes = card.schemes().take(MOST_SCHEMES);
    schemes.map(|(name, scheme)| (name.as_str(), what_to_set(scheme)))
}

fn what_to_set(scheme: &Value) -> &'static str {
    match field(&scheme["httpAuthSecurityScheme"], "scheme") {
        _ if scheme["apiKeySecurityScheme"].is_object() => "A2A_TCK_API_KEY",
        _ if scheme["mtlsSecurityScheme"].is_object() => "client-cert and client-key",
        Some(http) if !http.eq_ignore_ascii_case("bearer") => "an Authorization header",
        _ => "A2A_TCK_BEARER",
    }
}
