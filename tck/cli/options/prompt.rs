//! A behaviour's mapping as the configuration file writes it.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};

use crate::Mapping;

/// A mapping, where plain text is short for `{ text = "..." }`, in a follow-up too.
#[derive(Clone)]
pub(crate) struct Prompt(pub Mapping);

impl<'de> Deserialize<'de> for Prompt {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        fn expand(value: &mut serde_json::Value) {
            if value.is_string() {
                *value = serde_json::json!({ "text": value.take() });
            }
            value.get_mut("follow-up").into_iter().for_each(expand);
        }
        let mut value = serde_json::Value::deserialize(from)?;
        expand(&mut value);
        serde_json::from_value(value)
            .map(Self)
            .map_err(D::Error::custom)
    }
}

impl JsonSchema for Prompt {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Prompt".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut table = Mapping::json_schema(generator);
        if let Some(follow_up) = table.pointer_mut("/properties/follow-up/anyOf/0") {
            *follow_up = generator.subschema_for::<Self>().to_value();
        }
        schemars::json_schema!({ "anyOf": [{ "type": "string" }, table] })
    }
}
