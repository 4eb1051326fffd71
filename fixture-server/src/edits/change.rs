//! Changing JSON at the places that a JSONPath finds, to values that templates make.

use std::{cell::OnceCell, fmt, marker::PhantomData};

use minijinja::{context, value::Serde};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::context::VARIABLES;
use crate::{
    budget::Budget,
    template::{JsonTemplate, Rendered, Scope, Template},
};

/// JSON whose strings are templates over the context.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Json(JsonTemplate);

impl TryFrom<Value> for Json {
    type Error = String;

    fn try_from(json: Value) -> Result<Self, String> {
        JsonTemplate::parse(json, VARIABLES).map(Self)
    }
}

impl Json {
    pub(super) fn render(&self, context: &Value) -> Rendered<Value> {
        self.0.render(Scope {
            variables: &|| Serde(context).into(),
            budget: &Budget::default(),
        })
    }
}

/// Text that is a template over the context.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Text(Template);

impl TryFrom<String> for Text {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Template::parse(text, VARIABLES).map(Self)
    }
}

impl Text {
    pub(super) fn render(&self, context: &Value) -> Rendered<String> {
        self.0.render(Scope {
            variables: &|| Serde(context).into(),
            budget: &Budget::default(),
        })
    }
}

/// A JSONPath from the context, such as `$.body..timestamp`.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Nodes(JsonPath);

impl Nodes {
    /// JSON pointers, the last node first, so that changing one leaves the rest valid.
    fn find(&self, context: &Value) -> Vec<String> {
        let found = self.0.query_located(context).dedup();
        let mut pointers: Vec<_> = found.locations().map(|it| it.to_json_pointer()).collect();
        pointers.reverse();
        pointers
    }
}

/// A JSONPath that ends in a member's name, such as `$.outHeaders['content-type']`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Field {
    objects: Nodes,
    name: String,
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let quoted = text.strip_suffix("']").and_then(|it| it.rsplit_once("['"));
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let split = quoted.or_else(|| text.rsplit_once('.').filter(|(_, name)| is_name(name)));
        let field = split.and_then(|(objects, name)| {
            Some(Self {
                objects: Nodes(JsonPath::parse(objects).ok()?),
                name: name.to_owned(),
            })
        });
        field.ok_or_else(|| {
            format!("`{text}` does not end in a member's name; `replace` takes any path")
        })
    }
}

/// Reads a map as its entries, in the order that they were written.
pub(super) fn in_order<'de, D, K, V>(deserializer: D) -> Result<Vec<(K, V)>, D::Error>
where
    D: Deserializer<'de>,
    K: Deserialize<'de>,
    V: Deserialize<'de>,
{
    struct Entries<K, V>(PhantomData<(K, V)>);

    impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
        type Value = Vec<(K, V)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a map whose keys are paths")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    deserializer.deserialize_map(Entries(PhantomData))
}

/// Sets the member in every object that the path leads to.
pub(super) fn set(context: &mut Value, field: &Field, template: &Json) -> Rendered<()> {
    let known = OnceCell::new();
    for pointer in field.objects.find(context) {
        let parent = context.pointer(&pointer).unwrap_or_default();
        let value = render(template, (context, &known), &parent[&field.name], parent)?;
        if let Some(Value::Object(members)) = context.pointer_mut(&pointer) {
            members.insert(field.name.clone(), value);
        }
    }
    Ok(())
}

pub(super) fn replace(context: &mut Value, nodes: &Nodes, template: &Json) -> Rendered<()> {
    let known = OnceCell::new();
    for pointer in nodes.find(context) {
        let at = |pointer| context.pointer(pointer).unwrap_or_default();
        let value = render(
            template,
            (context, &known),
            at(&pointer),
            at(split(&pointer).0),
        )?;
        if let Some(node) = context.pointer_mut(&pointer) {
            *node = value;
        }
    }
    Ok(())
}

pub(super) fn rename(context: &mut Value, nodes: &Nodes, name: &str) {
    for pointer in nodes.find(context) {
        if let Some(value) = take(context, &pointer)
            && let Some(Value::Object(members)) = context.pointer_mut(split(&pointer).0)
        {
            members.insert(name.to_owned(), value);
        }
    }
}

pub(super) fn remove(context: &mut Value, nodes: &Nodes) {
    for pointer in nodes.find(context) {
        take(context, &pointer);
    }
}

/// The context is converted once for all the nodes of a path.
fn render(
    template: &Json,
    (context, known): (&Value, &OnceCell<minijinja::Value>),
    value: &Value,
    parent: &Value,
) -> Rendered<Value> {
    let variables = &|| {
        let context = known.get_or_init(|| Serde(context).into()).clone();
        context! { value => Serde(value), parent => Serde(parent), ..context }
    };
    template.0.render(Scope {
        variables,
        budget: &Budget::default(),
    })
}

fn split(pointer: &str) -> (&str, &str) {
    pointer.rsplit_once('/').unwrap_or_default()
}

fn take(context: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, last) = split(pointer);
    match context.pointer_mut(parent)? {
        Value::Object(members) => members.remove(&last.replace("~1", "/").replace("~0", "~")),
        Value::Array(items) => last
            .parse()
            .ok()
            .filter(|it| *it < items.len())
            .map(|it| items.remove(it)),
        _ => None,
    }
}
