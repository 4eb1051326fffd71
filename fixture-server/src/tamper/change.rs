//! Changing JSON at the places that a JSONPath finds, to values that templates make.

use std::{cell::OnceCell, fmt, marker::PhantomData};

use minijinja::{context, value::Serde};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::{edit::Edit, scene::VARIABLES};
use crate::template::{JsonTemplate, Rendered, Template};

/// JSON whose strings are templates over the scene.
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
    pub(super) fn render(&self, scene: &Value) -> Rendered<Value> {
        self.0.render(&|| Serde(scene).into())
    }
}

/// Text that is a template over the scene.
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
    pub(super) fn render(&self, scene: &Value) -> Rendered<String> {
        self.0.render(&|| Serde(scene).into())
    }
}

/// A JSONPath from the scene, such as `$.body..timestamp`.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Nodes(JsonPath);

impl Nodes {
    /// JSON pointers, the last node first, so that changing one leaves the rest valid.
    fn find(&self, scene: &Value) -> Vec<String> {
        let found = self.0.query_located(scene).dedup();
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

/// Makes the edit's changes to the scene.
pub(super) fn apply(edit: &Edit, scene: &mut Value) -> Rendered<()> {
    for (field, template) in &edit.set {
        let known = OnceCell::new();
        for pointer in field.objects.find(scene) {
            let parent = scene.pointer(&pointer).unwrap_or_default();
            let value = render(template, (scene, &known), &parent[&field.name], parent)?;
            if let Some(Value::Object(members)) = scene.pointer_mut(&pointer) {
                members.insert(field.name.clone(), value);
            }
        }
    }
    for (nodes, template) in &edit.replace {
        let known = OnceCell::new();
        for pointer in nodes.find(scene) {
            let at = |pointer| scene.pointer(pointer).unwrap_or_default();
            let value = render(
                template,
                (scene, &known),
                at(&pointer),
                at(split(&pointer).0),
            )?;
            if let Some(node) = scene.pointer_mut(&pointer) {
                *node = value;
            }
        }
    }
    for (nodes, name) in &edit.rename {
        for pointer in nodes.find(scene) {
            if let Some(value) = take(scene, &pointer)
                && let Some(Value::Object(members)) = scene.pointer_mut(split(&pointer).0)
            {
                members.insert(name.clone(), value);
            }
        }
    }
    for nodes in edit.remove.iter() {
        for pointer in nodes.find(scene) {
            take(scene, &pointer);
        }
    }
    Ok(())
}

/// The scene is converted once for all the nodes of a path.
fn render(
    template: &Json,
    (scene, known): (&Value, &OnceCell<minijinja::Value>),
    value: &Value,
    parent: &Value,
) -> Rendered<Value> {
    template.0.render(&|| {
        let scene = known.get_or_init(|| Serde(scene).into()).clone();
        context! { value => Serde(value), parent => Serde(parent), ..scene }
    })
}

fn split(pointer: &str) -> (&str, &str) {
    pointer.rsplit_once('/').unwrap_or_default()
}

fn take(scene: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, last) = split(pointer);
    match scene.pointer_mut(parent)? {
        Value::Object(members) => members.remove(&last.replace("~1", "/").replace("~0", "~")),
        Value::Array(items) => last
            .parse()
            .ok()
            .filter(|it| *it < items.len())
            .map(|it| items.remove(it)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_reach_every_node_that_their_path_finds() {
        let edit = json!({
            "set": { "$.body.tasks[*].kind": "{{ parent.id }}-{{ index }}" },
            "replace": { "$..n": "{{ value + 1 }}" },
            "rename": { "$.body.tasks": "items" },
            "remove": "$.body.list[?@ != 5]",
        });
        let tasks = json!([{ "id": "a", "n": 1 }, { "id": "b" }]);
        let mut scene =
            json!({ "index": 7, "body": { "tasks": tasks, "list": Vec::from_iter(0..12) } });
        apply(&Edit::deserialize(edit).unwrap(), &mut scene).unwrap();
        let items = json!([{ "id": "a", "n": 2, "kind": "a-7" }, { "id": "b", "kind": "b-7" }]);
        assert_eq!(scene["body"], json!({ "items": items, "list": [5] }));
    }
}
