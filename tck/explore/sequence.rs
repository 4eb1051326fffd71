//! A scenario as it is written to a file, which is also how it reaches the loader.

use a2a_tck_schemas::Operation;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Binding, Suite, Version};

/// One step, with its keys in the order in which people write them.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(super) struct Step(#[serde(serialize_with = "in_order")] Vec<(&'static str, Entry)>);

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
enum Entry {
    Value(Value),
    Steps(Vec<Step>),
}

fn in_order<S: serde::Serializer>(entries: &[(&str, Entry)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().map(|(key, entry)| (key, entry)))
}

impl Step {
    pub(super) fn new(action: &'static str, subject: impl Into<Value>) -> Self {
        Self::default().with(action, subject)
    }

    pub(super) fn call(operation: Operation, params: Value) -> Self {
        Self::new("call", operation.name()).with("params", params)
    }

    pub(super) fn together(steps: Vec<Self>) -> Self {
        Self(vec![("together", Entry::Steps(steps))])
    }

    /// Adds a key, unless its value says nothing.
    pub(super) fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if !is_unset(&value) {
            self.0.push((key, Entry::Value(value)));
        }
        self
    }

    /// Holds the call to a rule that asks for a result.
    pub(super) fn expect(self, rule: &str) -> Self {
        self.with("expect", json!({ "rule": rule }))
    }

    pub(super) fn expect_error(self, rule: &str, error: &str) -> Self {
        self.with("expect", json!({ "rule": rule, "error": error }))
    }

    pub(super) fn expect_result_or(self, rule: &str, error: impl Serialize) -> Self {
        self.with(
            "expect",
            json!({ "rule": rule, "error": error, "or-result": true }),
        )
    }

    fn retain_expectations(&mut self, keep: &impl Fn(&Value) -> bool) {
        self.0.retain_mut(|(key, entry)| match (*key, entry) {
            (_, Entry::Steps(steps)) => {
                steps.iter_mut().for_each(|it| it.retain_expectations(keep));
                true
            }
            ("expect", Entry::Value(Value::Array(expectations))) => {
                expectations.retain(keep);
                !expectations.is_empty()
            }
            ("expect", Entry::Value(expectation)) => keep(expectation),
            _ => true,
        });
    }

    fn operations(&self) -> Vec<Operation> {
        let of = |(key, entry): &(&str, Entry)| match (*key, entry) {
            (_, Entry::Steps(steps)) => steps.iter().flat_map(Self::operations).collect(),
            ("call" | "open", Entry::Value(name)) => {
                Vec::from_iter(name.as_str().and_then(|it| it.parse().ok()))
            }
            _ => Vec::new(),
        };
        self.0.iter().flat_map(of).collect()
    }
}

/// Steps for one binding and protocol version.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sequence {
    pub binding: Binding,
    pub version: Version,
    pub steps: Vec<Step>,
}

impl Sequence {
    /// Leaves out the expectations whose rule the version does not have.
    pub(super) fn new(
        binding: Binding,
        version: Version,
        mut steps: Vec<Step>,
        suite: &Suite,
    ) -> Self {
        let applies = |expectation: &Value| {
            let rule = expectation["rule"].as_str().and_then(|id| suite.rule(id));
            rule.is_none_or(|rule| rule.versions.contains(&version))
        };
        steps
            .iter_mut()
            .for_each(|it| it.retain_expectations(&applies));
        Self {
            binding,
            version,
            steps,
        }
    }

    /// The calls that it makes, in order. An `await` may poll besides.
    pub(super) fn operations(&self) -> Vec<Operation> {
        self.steps.iter().flat_map(Step::operations).collect()
    }

    pub(super) fn messages(&self) -> usize {
        let operations = self.operations().into_iter();
        operations.filter(|it| it.sends_message()).count()
    }

    pub(super) fn to_yaml(&self, id: &str, title: &str) -> String {
        // A scenario that names no version means 1.0.
        let versions = (self.version != Version::V1_0).then(|| json!([self.version]));
        let document = Step::new("formatVersion", 1)
            .with("id", id)
            .with("title", title)
            .with("bindings", json!([self.binding]))
            .with("versions", versions);
        let Step(mut entries) = document;
        entries.push(("steps", Entry::Steps(self.steps.clone())));
        serde_saphyr::to_string(&Step(entries)).expect("a sequence is plain data")
    }
}

fn is_unset(value: &Value) -> bool {
    value.is_null() || *value == false || *value == json!({})
}

/// An object without its unset members.
pub(super) fn without_unset(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, it| !is_unset(it));
    }
    object
}
