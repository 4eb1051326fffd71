//! The JSON Schema of the wire model, generated from the proto.
//!
//! It describes what an agent may write. ProtoJSON lets `null` stand for an absent field and a
//! string for a number, and unknown fields are allowed because later minor versions add some.

#[cfg(test)]
mod generator;

/// The schema. Each message is under `$defs`, by its short name.
pub const WIRE: &str = include_str!("../json/a2a.schema.json");

/// The schema of protocol 0.3 on JSON-RPC, which is written by hand. Its types are under `$defs`.
pub const WIRE_0_3: &str = include_str!("../json/a2a-0.3.schema.json");

/// The `pattern` of a timestamp: UTC with `Z`, and up to nine fraction digits (5.6.1).
pub const TIMESTAMP_PATTERN: &str = concat!(
    r"^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])",
    r"T([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]{1,9})?Z$",
);

/// The `pattern` of bytes: either base64 alphabet, padded or not.
pub const BASE64_PATTERN: &str =
    r"^([A-Za-z0-9+/_-]{4})*([A-Za-z0-9+/_-]{2}(==)?|[A-Za-z0-9+/_-]{3}=?)?$";
