//! Validates a payload against the wire model's JSON Schema, and puts each failure in words.

use std::{collections::HashMap, sync::LazyLock};

use a2a_tck_schemas::{
    descriptor,
    json_schema::{BASE64_PATTERN, TIMESTAMP_PATTERN, WIRE},
};
use heck::ToLowerCamelCase;
use jsonschema::{
    PatternOptions, ValidationError, Validator, error::ValidationErrorKind as Kind,
    paths::LocationSegment,
};
use parking_lot::Mutex;
use prost_reflect::MessageDescriptor;
use serde_json::{Value, json};

use crate::{
    Binding,
    protocol::json::{items, quote, text},
};

/// One way in which a payload departs from the model.
pub(crate) struct SchemaError {
    pub rule: &'static str,
    pub path: String,
    pub expected: String,
    pub actual: String,
}

/// Required fields whose default value is legal, and which protobuf therefore leaves out.
const MAY_BE_DEFAULT: [&str; 9] = [
    "tasks",
    "nextPageToken",
    "pageSize",
    "totalSize",
    "name",
    "description",
    "version",
    "organization",
    "scopes",
];

/// Each type is compiled when it is first seen.
fn validator(name: &str) -> &'static Validator {
    static SCHEMA: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(WIRE).expect("it is generated JSON"));
    static COMPILED: LazyLock<Mutex<HashMap<String, &'static Validator>>> =
        LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock();
    if let Some(validator) = compiled.get(name) {
        return validator;
    }
    let mut definitions = serde_json::Map::new();
    let mut wanted = vec![descriptor::message(name).expect("it is a message of the model")];
    while let Some(message) = wanted.pop() {
        if definitions
            .insert(
                message.name().to_owned(),
                SCHEMA["$defs"][message.name()].clone(),
            )
            .is_none()
        {
            wanted.extend(
                message
                    .fields()
                    .filter_map(|field| crate::protocol::model::message_of(&field)),
            );
        }
    }
    let schema =
        json!({ "$defs": definitions, "type": "object", "$ref": format!("#/$defs/{name}") });
    let options = jsonschema::draft202012::options().with_pattern_options(PatternOptions::regex());
    let validator = Box::leak(Box::new(
        options
            .build(&schema)
            .expect("the generated schema is valid"),
    ));
    compiled.insert(name.to_owned(), validator);
    validator
}

/// The ways in which a value is no valid message of a type. Paths start with `root`.
pub(crate) fn schema_errors(
    binding: Binding,
    message: &MessageDescriptor,
    value: &Value,
    root: &str,
) -> Vec<SchemaError> {
    const MOST: usize = 100;
    let validator = validator(message.name());
    if validator.is_valid(value) {
        return Vec::new();
    }
    let mut found: Vec<_> = validator
        .iter_errors(value)
        .take(MOST)
        .filter_map(|error| describe(binding, &error, root))
        .collect();
    // A field under its snake_case name is one mistake, not also a missing field.
    let misnamed: Vec<String> = found
        .iter()
        .filter(|it| it.rule == "schema.field-name")
        .map(|it| camel_case(&it.path))
        .collect();
    let is_misnamed = |path: &str| misnamed.iter().any(|it| it == path);
    let holds_misnamed = |path: &str| {
        misnamed.iter().any(|it| {
            it.rsplit_once('.')
                .is_some_and(|(parent, _)| parent == path)
        })
    };
    found.retain(|it| match it.rule {
        "schema.required" => !is_misnamed(&it.path),
        "schema.oneof" => !holds_misnamed(&it.path),
        _ => true,
    });
    found
}

/// A path, with its last name in camelCase.
fn camel_case(path: &str) -> String {
    let (parent, name) = path.split_at(path.rfind('.').map_or(0, |dot| dot + 1));
    format!("{parent}{}", name.to_lower_camel_case())
}

/// Only scalars are quoted: a list or an object may hold other people's tasks.
fn sketch(value: &Value) -> String {
    match value {
        Value::Array(_) => "an array".to_owned(),
        Value::Object(members) if members.is_empty() => "an empty object".to_owned(),
        Value::Object(members) => format!(
            "an object with {}",
            members
                .keys()
                .take(12)
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", ")
        ),
        scalar => quote(scalar),
    }
}

fn describe(binding: Binding, error: &ValidationError, root: &str) -> Option<SchemaError> {
    let mut path = root.to_owned();
    for segment in error.instance_path() {
        path += &match segment {
            LocationSegment::Property(name) => format!(".{name}"),
            LocationSegment::Index(index) => format!("[{index}]"),
        };
    }
    let mut actual = sketch(error.instance());
    let (rule, expected) = match error.kind() {
        Kind::Required { property } => {
            let name = text(property);
            path += &format!(".{name}");
            actual = "nothing".to_owned();
            match name.as_str() {
                name if binding == Binding::Grpc && MAY_BE_DEFAULT.contains(&name) => return None,
                "skills" if binding == Binding::Grpc => {
                    ("card.skills", "at least one skill".to_owned())
                }
                _ => ("schema.required", "this required field".to_owned()),
            }
        }
        Kind::MinItems { .. } => {
            actual = "an empty array".to_owned();
            (
                if path.ends_with(".skills") {
                    "card.skills"
                } else {
                    "schema.required"
                },
                "at least one element".to_owned(),
            )
        }
        Kind::MinLength { .. } => (
            "schema.required",
            "a value in this required field".to_owned(),
        ),
        Kind::Enum { options } => {
            let names: Vec<_> = items(options).iter().filter_map(Value::as_str).collect();
            ("schema.enum", format!("one of {}", names.join(", ")))
        }
        Kind::FalseSchema => {
            actual = path.rsplit('.').next().unwrap_or_default().to_owned();
            (
                "schema.field-name",
                format!("the name {}", camel_case(&actual)),
            )
        }
        Kind::OneOfNotValid { .. } | Kind::OneOfMultipleValid { .. } => (
            "schema.oneof",
            format!("exactly one of {}", oneof_members(error)),
        ),
        Kind::Pattern { pattern } if pattern == TIMESTAMP_PATTERN => (
            "schema.timestamp",
            "a UTC time like 2027-01-02T10:30:00.000Z".to_owned(),
        ),
        Kind::Pattern { pattern } if pattern == BASE64_PATTERN => {
            ("schema.type", "base64".to_owned())
        }
        Kind::Pattern { .. } => ("schema.type", "an integer".to_owned()),
        Kind::Type {
            kind: jsonschema::error::TypeKind::Single(name),
        } => ("schema.type", format!("a JSON {name}")),
        Kind::Type {
            kind: jsonschema::error::TypeKind::Multiple(names),
        } => {
            let names: Vec<_> = names
                .iter()
                .map(|it| it.to_string())
                .filter(|it| it != "null")
                .collect();
            ("schema.type", format!("a JSON {}", names.join(" or ")))
        }
        _ => ("schema.type", "what the proto defines".to_owned()),
    };
    Some(SchemaError {
        rule,
        path,
        expected,
        actual,
    })
}

/// The schema's path to a `oneOf` runs through the definition of its message.
fn oneof_members(error: &ValidationError) -> String {
    let message = error
        .schema_path()
        .as_str()
        .split('/')
        .find_map(descriptor::message);
    let oneof = message.and_then(|message| message.oneofs().find(|it| !it.is_synthetic()));
    let names: Vec<_> = oneof
        .iter()
        .flat_map(|it| it.fields())
        .map(|it| it.json_name().to_owned())
        .collect();
    names.join(", ")
}

impl super::Sink<'_> {
    /// Validates a value, and adds what is wrong with it.
    pub(super) fn validate(
        &mut self,
        binding: Binding,
        message: &MessageDescriptor,
        value: &Value,
        root: &str,
    ) {
        for SchemaError {
            rule,
            path,
            expected,
            actual,
        } in schema_errors(binding, message, value, root)
        {
            self.add_at(rule, path, expected, actual);
        }
    }
}
