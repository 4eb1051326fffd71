//! What a step expects, as it is written.

use std::{borrow::Cow, fmt};

use a2a_tck_schemas::{ErrorKind, Version};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use super::syntax::{At, OneOrMany, present};

/// An acceptable outcome, and the rule that any other breaks. With no `error`, a result.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Expectation {
    /// The id of the rule.
    pub rule: At<String>,
    /// The errors that are acceptable.
    #[serde(default)]
    pub error: OneOrMany<ErrorName>,
    /// A result is acceptable as well as those errors.
    #[serde(default)]
    pub or_result: bool,
    /// The errors that are not acceptable. With no `error`, every other outcome is.
    #[serde(default)]
    pub except: OneOrMany<ErrorName>,
    /// What was expected, in words, for the report to show if an assertion does not hold.
    pub means: Option<String>,
    /// What has to hold of the result.
    #[serde(default)]
    pub that: OneOrMany<Assertion>,
    /// Expect this only on these protocol versions.
    #[serde(default)]
    pub versions: Vec<Version>,
}

/// An error of the specification, or a family of errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum ErrorName {
    Kind(ErrorKind),
    /// The answer to invalid input. Only acceptance breaks the step's rule: an internal error
    /// and a wrong code each have a rule of their own.
    Invalid,
    /// Any error that blames the request.
    ClientError,
    /// A refusal of the credentials in the binding's own form.
    Denied,
    /// A refusal of a known caller in the binding's own form. JSON-RPC has none.
    Forbidden,
    AnyError,
}

impl ErrorName {
    fn all() -> impl Iterator<Item = Self> {
        let families = [
            Self::Invalid,
            Self::ClientError,
            Self::Denied,
            Self::Forbidden,
            Self::AnyError,
        ];
        ErrorKind::ALL
            .iter()
            .copied()
            .map(Self::Kind)
            .chain(families)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Kind(kind) => kind.into(),
            Self::Invalid => "Invalid",
            Self::ClientError => "ClientError",
            Self::Denied => "Denied",
            Self::Forbidden => "Forbidden",
            Self::AnyError => "AnyError",
        }
    }
}

impl TryFrom<String> for ErrorName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::all().find(|it| it.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(Self::name).collect();
            format!(
                "unknown error `{name}`, expected one of {}",
                names.join(", ")
            )
        })
    }
}

impl fmt::Display for ErrorName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Kind(kind) => write!(f, "the error {kind}"),
            Self::Invalid => f.write_str("a validation error"),
            Self::ClientError => f.write_str("an error that blames the request"),
            Self::Denied => f.write_str("HTTP 401 or 403, or their gRPC equivalent"),
            Self::Forbidden => f.write_str("HTTP 403 or PERMISSION_DENIED"),
            Self::AnyError => f.write_str("a refusal"),
        }
    }
}

impl JsonSchema for ErrorName {
    fn schema_name() -> Cow<'static, str> {
        "ErrorName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": Self::all().map(Self::name).collect::<Vec<_>>() })
    }
}

/// One selector and one test.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "AssertionKeys")]
#[schemars(with = "AssertionKeys")]
pub(crate) struct Assertion {
    pub selector: Selector,
    pub test: Test,
}

#[derive(Debug, Clone)]
pub(crate) enum Selector {
    Path(At<String>),
    Header(String),
    Http(HttpFact),
}

/// A part of the HTTP reply.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum HttpFact {
    /// The status, as a number.
    Status,
    /// The body, as text.
    Body,
}

#[derive(Debug, Clone)]
pub(crate) enum Test {
    Equals(Value),
    OneOf(Vec<Value>),
    Includes(Value),
    Excludes(Value),
    Matches(regex::Regex),
    Count { least: usize, most: usize },
    Alike(usize),
}

/// One of `path`, `header` and `http`, and one test of what it selects.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct AssertionKeys {
    /// A JSONPath (RFC 9535) into the result.
    path: Option<At<String>>,
    /// The name of a reply header.
    header: Option<String>,
    /// A part of the HTTP reply.
    http: Option<HttpFact>,
    /// Something is selected, and all of it equals this.
    #[serde(default, deserialize_with = "present")]
    equals: Option<Value>,
    /// Something is selected, and all of it is among these.
    one_of: Option<Vec<Value>>,
    /// One of the selected values equals this.
    #[serde(default, deserialize_with = "present")]
    includes: Option<Value>,
    /// None of the selected values equals this.
    #[serde(default, deserialize_with = "present")]
    excludes: Option<Value>,
    /// Something is selected, and all of it is text that this regular expression matches.
    matches: Option<String>,
    /// Whether anything is selected.
    exists: Option<bool>,
    /// Exactly this many values are selected.
    count: Option<usize>,
    /// At least this many values are selected.
    at_least: Option<usize>,
    /// At most this many values are selected.
    at_most: Option<usize>,
    /// Nothing is selected, or this many values that all equal each other.
    alike: Option<usize>,
}

impl TryFrom<AssertionKeys> for Assertion {
    type Error = String;

    fn try_from(keys: AssertionKeys) -> Result<Self, String> {
        let count = |least, most| Test::Count { least, most };
        let pattern = keys.matches.as_deref().map(regex::Regex::new).transpose();
        let selectors = [
            keys.path.map(Selector::Path),
            keys.header.map(Selector::Header),
            keys.http.map(Selector::Http),
        ];
        let tests = [
            keys.equals.map(Test::Equals),
            keys.one_of.map(Test::OneOf),
            keys.includes.map(Test::Includes),
            keys.excludes.map(Test::Excludes),
            pattern
                .map_err(|error| error.to_string())?
                .map(Test::Matches),
            keys.exists.map(|exists| {
                if exists {
                    count(1, usize::MAX)
                } else {
                    count(0, 0)
                }
            }),
            keys.count.map(|n| count(n, n)),
            keys.at_least.map(|n| count(n, usize::MAX)),
            keys.at_most.map(|n| count(0, n)),
            keys.alike.map(Test::Alike),
        ];
        Ok(Self {
            selector: only(selectors)
                .ok_or("an assertion needs exactly one of path, header and http")?,
            test: only(tests).ok_or(
                "an assertion needs exactly one of equals, one-of, includes, excludes, matches, \
                 exists, count, at-least, at-most and alike",
            )?,
        })
    }
}

/// The one choice that was made, if exactly one was.
fn only<T>(choices: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut made = choices.into_iter().flatten();
    made.next().filter(|_| made.next().is_none())
}

impl Test {
    /// The values that the test compares with, which may hold templates.
    pub(crate) fn operands(&self) -> &[Value] {
        match self {
            Self::Equals(value) | Self::Includes(value) | Self::Excludes(value) => {
                std::slice::from_ref(value)
            }
            Self::OneOf(values) => values,
            Self::Matches(_) | Self::Count { .. } | Self::Alike(_) => &[],
        }
    }
}
