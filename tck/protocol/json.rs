//! Strict parsing, comparing and quoting of JSON that came from outside.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess},
};
use serde_json::{Map, Value};

/// Parses JSON. A repeated key is an error, since clients disagree on which value wins.
pub(crate) fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).map(|Strict(value)| value)
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Self)
    }
}

struct StrictVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {
        $(fn $method<E>(self, value: $scalar) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> de::Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    visit_scalars!(visit_bool: bool, visit_str: &str);
    visit_scalars!(visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some((key, Strict(value))) = access.next_entry::<String, _>()? {
            if members.contains_key(&key) {
                return Err(de::Error::custom(format!(
                    "duplicate key {}",
                    quote(&key.into())
                )));
            }
            members.insert(key, value);
        }
        Ok(members.into())
    }
}

/// The items of an array. Anything else has none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The keys of an object. Anything else has none.
pub(crate) fn keys(value: &Value) -> impl Iterator<Item = &String> {
    value.as_object().into_iter().flat_map(Map::keys)
}

/// An integer, which ProtoJSON may also write as a string or with a zero fraction.
pub(crate) fn integer(value: &Value) -> Option<i64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number.fract() == 0.0).then_some(number as i64)
}

/// A string as it is, and anything else as JSON.
pub(crate) fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// The path of the first place where two values differ, and what each has there. `1` equals `1.0`.
pub(crate) fn difference<'v>(
    a: &'v Value,
    b: &'v Value,
) -> Option<(String, Option<&'v Value>, Option<&'v Value>)> {
    let within =
        |step: &dyn Fn() -> String, a: Option<&'v Value>, b: Option<&'v Value>| match (a, b) {
            (Some(a), Some(b)) => difference(a, b).map(|(path, a, b)| (step() + &path, a, b)),
            _ => Some((step(), a, b)),
        };
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => {
            let mut keys = x.keys().chain(y.keys().filter(|key| !x.contains_key(*key)));
            keys.find_map(|key| within(&|| format!(".{key}"), x.get(key), y.get(key)))
        }
        (Value::Array(x), Value::Array(y)) => {
            (0..x.len().max(y.len())).find_map(|i| within(&|| format!("[{i}]"), x.get(i), y.get(i)))
        }
        (Value::Number(x), Value::Number(y)) if x.as_f64() == y.as_f64() => None,
        _ => (a != b).then(|| (String::new(), Some(a), Some(b))),
    }
}

pub(crate) fn same(a: &Value, b: &Value) -> bool {
    difference(a, b).is_none()
}

/// Base64 in one alphabet and without padding, since ProtoJSON allows either way.
pub(crate) fn plain_base64(text: &str) -> String {
    text.trim_end_matches('=')
        .replace('-', "+")
        .replace('_', "/")
}

/// Merges objects member by member. Any other value replaces what was there.
pub(crate) fn merge(base: &mut Value, patch: Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            for (key, value) in patch {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, patch) => *base = patch,
    }
}

/// A value as JSON, for a message. Reports shorten it once credentials are masked.
pub(crate) fn quote(value: &Value) -> String {
    excerpt(value.to_string().as_bytes())
}

/// A value as JSON, or "nothing".
pub(crate) fn quote_or_nothing(value: Option<&Value>) -> String {
    value.map_or_else(|| "nothing".to_owned(), quote)
}

/// The start of some bytes as text. It is far longer than what reports show, so that a
/// credential in the part that they show is whole and gets masked.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const KEPT: usize = 16 * 1024;
    String::from_utf8_lossy(&bytes[..bytes.len().min(KEPT)]).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_repeated_key_is_refused_at_any_depth() {
        let error = parse(br#"{"a":[{"b":1,"b":2}]}"#).unwrap_err();
        assert!(
            error.to_string().starts_with(r#"duplicate key "b""#),
            "{error}"
        );
    }

    #[test]
    fn the_first_difference_is_named_and_number_forms_are_equal() {
        let (a, b) = (
            json!({ "n": 1, "p": [{ "x": null }] }),
            json!({ "n": 1.0, "p": [{}] }),
        );
        assert_eq!(
            difference(&a, &b),
            Some((".p[0].x".to_owned(), Some(&Value::Null), None))
        );
    }
}
