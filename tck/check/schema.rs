//! Validates a payload against its version's JSON Schema, and puts each failure in words.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use a2a_tck_schemas::{
    Binding, Operation, Version, descriptor,
    json_schema::{BASE64_PATTERN, TIMESTAMP_PATTERN, WIRE, WIRE_0_3},
};
use heck::{ToLowerCamelCase, ToSnakeCase};
use jsonschema::{
    PatternOptions, ValidationError, Validator, error::ValidationErrorKind as Kind,
    paths::LocationSegment,
};
use parking_lot::Mutex;
use prost_reflect::MessageDescriptor;
use serde_json::{Value, json};

use super::Sink;
use crate::{
    protocol::{
        json::{items, keys, quote, text},
        model::message_of,
    },
    traffic::Exchange,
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

/// A type of one protocol version's schema.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Type {
    V0_3(&'static str),
    V1_0(String),
}

/// The errors in the result of an operation, or in one of its events, as it was on the wire.
pub(super) fn result_errors(
    binding: Binding,
    version: Version,
    operation: Operation,
    result: &Value,
    root: &str,
) -> Vec<SchemaError> {
    let name = match operation {
        _ if version == Version::V1_0 => {
            return schema_errors(binding, &operation.response(), result, root);
        }
        Operation::SendMessage => "SendResult",
        Operation::SendStreamingMessage | Operation::SubscribeToTask => "Event",
        Operation::GetTask | Operation::CancelTask => "Task",
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => {
            "TaskPushConfig"
        }
        Operation::ListTaskPushNotificationConfigs => "TaskPushConfigs",
        Operation::GetExtendedAgentCard => "Card",
        Operation::ListTasks | Operation::DeleteTaskPushNotificationConfig => return Vec::new(),
    };
    errors_of_0_3(name, result, root)
}

/// The errors in a request. `params` are its fields in 1.0; those of 0.3 are read from the wire.
pub(super) fn request_errors(
    exchange: &Exchange,
    operation: Operation,
    params: &Value,
) -> Vec<SchemaError> {
    let name = match operation {
        _ if exchange.version == Version::V1_0 => {
            return schema_errors(exchange.binding, &operation.request(), params, "$");
        }
        Operation::SendMessage | Operation::SendStreamingMessage => "SendParams",
        Operation::GetTask => "GetTaskParams",
        Operation::CancelTask
        | Operation::SubscribeToTask
        | Operation::ListTaskPushNotificationConfigs => "TaskParams",
        Operation::CreateTaskPushNotificationConfig => "TaskPushConfig",
        Operation::GetTaskPushNotificationConfig => "GetConfigParams",
        Operation::DeleteTaskPushNotificationConfig => "DeleteConfigParams",
        Operation::ListTasks | Operation::GetExtendedAgentCard => return Vec::new(),
    };
    errors_of_0_3(name, &exchange.wire_params(), "$")
}

/// The ways in which a value is no valid message of 1.0. Paths start with `root`.
pub(crate) fn schema_errors(
    binding: Binding,
    message: &MessageDescriptor,
    value: &Value,
    root: &str,
) -> Vec<SchemaError> {
    errors(binding, Type::V1_0(message.name().to_owned()), value, root)
}

/// Each type is compiled when it is first seen.
fn validator(of: Type) -> &'static Validator {
    static COMPILED: LazyLock<Mutex<HashMap<Type, &'static Validator>>> =
        LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock();
    compiled.entry(of).or_insert_with_key(|of| {
        let schema = match of {
            Type::V0_3(name) => schema_of_0_3(name),
            Type::V1_0(name) => schema_of_1_0(name),
        };
        let options =
            jsonschema::draft202012::options().with_pattern_options(PatternOptions::regex());
        Box::leak(Box::new(
            options.build(&schema).expect("the schema is valid"),
        ))
    })
}

/// Holds only the definitions that the message needs, which compiles faster.
fn schema_of_1_0(name: &str) -> Value {
    static SCHEMA: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(WIRE).expect("it is generated JSON"));
    let mut definitions = serde_json::Map::new();
    let mut wanted = vec![descriptor::message(name).expect("it is a message of the model")];
    while let Some(message) = wanted.pop() {
        let definition = SCHEMA["$defs"][message.name()].clone();
        if definitions
            .insert(message.name().to_owned(), definition)
            .is_none()
        {
            wanted.extend(message.fields().filter_map(|field| message_of(&field)));
        }
    }
    json!({ "$defs": definitions, "type": "object", "$ref": format!("#/$defs/{name}") })
}

/// 0.3 allows further fields, so a snake_case name is wrong only in place of its camelCase one.
fn schema_of_0_3(name: &str) -> Value {
    let mut schema: Value = serde_json::from_str(WIRE_0_3).expect("it is JSON");
    let definitions = schema["$defs"].as_object_mut().into_iter().flatten();
    for (_, definition) in definitions {
        let twins = keys(&definition["properties"]).map(|name| (name.to_snake_case(), [name]));
        definition["dependentRequired"] = json!(twins.collect::<BTreeMap<_, _>>());
    }
    schema["$ref"] = format!("#/$defs/{name}").into();
    schema
}

/// 0.3 has no `null`. One in a field that could have been left out has a milder rule, so the value
/// is validated again without them.
fn errors_of_0_3(name: &'static str, value: &Value, root: &str) -> Vec<SchemaError> {
    let errors = |value: &Value| errors(Binding::JsonRpc, Type::V0_3(name), value, root);
    let mut nulls = errors(value);
    if nulls.iter().all(|it| it.actual != "null") {
        return nulls;
    }
    let mut without_nulls = value.clone();
    remove_nulls(&mut without_nulls);
    let mut found = errors(&without_nulls);
    nulls.retain(|null| null.actual == "null" && found.iter().all(|it| it.path != null.path));
    found.extend(nulls.into_iter().map(|null| SchemaError {
        rule: "schema.null",
        expected: "a value, or no such field".to_owned(),
        ..null
    }));
    found
}

fn errors(binding: Binding, of: Type, value: &Value, root: &str) -> Vec<SchemaError> {
    const MOST: usize = 100;
    let is_0_3 = matches!(of, Type::V0_3(_));
    let validator = validator(of);
    if validator.is_valid(value) {
        return Vec::new();
    }
    let mut found: Vec<_> = validator
        .iter_errors(value)
        .take(MOST)
        .filter_map(|error| {
            let described = describe(binding, &error, root)?;
            Some(if is_0_3 {
                in_0_3(described, &error)
            } else {
                described
            })
        })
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

/// Corrects the description of an error where 0.3 differs from 1.0.
fn in_0_3(mut described: SchemaError, error: &ValidationError) -> SchemaError {
    let (parent, name) = described.path.rsplit_once('.').unwrap_or_default();
    let holder = error.instance();
    let (rule, expected) = match error.kind() {
        Kind::Required { .. } if holder.get(name.to_snake_case()).is_some() => {
            described.actual = name.to_snake_case();
            ("schema.field-name", format!("the name {name}"))
        }
        // The specification's own examples leave it out wherever only a message can stand.
        Kind::Required { .. }
            if name == "kind" && parent != "$" && holder.get("role").is_some() =>
        {
            ("schema.message-kind", "\"message\"".to_owned())
        }
        Kind::OneOfNotValid { .. } | Kind::OneOfMultipleValid { .. } => {
            ("schema.oneof", "exactly one of bytes, uri".to_owned())
        }
        Kind::Pattern { .. } if name == "timestamp" => (
            "schema.timestamp",
            "a time like 2027-01-02T10:30:00Z".to_owned(),
        ),
        Kind::Pattern { .. } => ("schema.type", "base64".to_owned()),
        _ => return described,
    };
    SchemaError {
        rule,
        expected,
        ..described
    }
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        Value::Object(members) => members.retain(|_, member| {
            remove_nulls(member);
            !member.is_null()
        }),
        _ => {}
    }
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

impl SchemaError {
    pub(super) fn report(self, sink: &mut Sink) {
        sink.on_the_wire()
            .add_at(self.rule, self.path, self.expected, self.actual);
    }
}
