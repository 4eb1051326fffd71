//! Translating between A2A 0.3 and the 1.0 JSON that the service and the edits work with.
//!
//! Answers are translated as JSON and without repair, so that a fault shows on both versions.

pub(crate) mod card;
pub(crate) mod reply;
pub(crate) mod request;

use a2a_tck_schemas::Binding;
use serde_json::{Map, Value};

/// The header of the extensions that a client asks for, and of those that are in force.
pub(crate) const EXTENSIONS_HEADER: &str = "x-a2a-extensions";

/// Why an agent may be unable to serve this version.
pub(crate) const NEEDS: &str = "0.3 needs the JSON-RPC binding, and has no tenants";

pub(crate) fn can_serve(bindings: &[Binding], tenants: &[String]) -> bool {
    bindings.contains(&Binding::JsonRpc) && tenants.is_empty()
}

type Object = Map<String, Value>;

/// Each member of a 1.0 part that 0.3 keeps under `file`, with its name there.
const FILE_MEMBERS: [(&str, &str); 4] = [
    ("raw", "bytes"),
    ("url", "uri"),
    ("filename", "name"),
    ("mediaType", "mimeType"),
];

/// Removes a member. A null counts as none.
fn take(object: &mut Object, key: &str) -> Option<Value> {
    object.remove(key).filter(|value| !value.is_null())
}

fn rename(object: &mut Object, from: &str, to: &str) {
    if let Some(value) = object.remove(from) {
        object.insert(to.to_owned(), value);
    }
}

/// The items of a member that is a list.
fn items<'a>(object: &'a mut Object, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object
        .get_mut(key)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}
