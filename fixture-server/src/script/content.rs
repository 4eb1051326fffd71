//! What an agent says and makes: parts, with templates over the request.

use std::{borrow::Cow, fmt};

use a2a_tck_schemas::model::{self, Struct, part};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Map, Value};

use super::{OneOrMany, turn::VARIABLES};
use crate::template::{JsonTemplate, Rendered, Scope, Template};

/// Text, which may hold `{{ templates }}`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(super) struct Text(pub Template);

impl TryFrom<String> for Text {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Template::parse(text, VARIABLES).map(Self)
    }
}

/// Any JSON. Its strings may hold templates, and one that is a whole expression keeps its type.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Value")]
struct Data(JsonTemplate);

impl TryFrom<Value> for Data {
    type Error = String;

    fn try_from(json: Value) -> Result<Self, String> {
        JsonTemplate::parse(json, VARIABLES).map(Self)
    }
}

/// A JSON object. Its strings may hold templates.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Map<String, Value>")]
#[schemars(with = "Map<String, Value>")]
pub(super) struct Metadata(Data);

impl TryFrom<Map<String, Value>> for Metadata {
    type Error = String;

    fn try_from(members: Map<String, Value>) -> Result<Self, String> {
        Data::try_from(Value::Object(members)).map(Self)
    }
}

impl Metadata {
    pub(super) fn render(this: Option<&Self>, scope: Scope) -> Rendered<Option<Struct>> {
        Ok(match this.map(|it| it.0.0.render(scope)).transpose()? {
            Some(Value::Object(members)) => Some(Struct(members.into())),
            _ => None,
        })
    }
}

/// Bytes in base64.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct Base64(Bytes);

impl TryFrom<String> for Base64 {
    type Error = &'static str;

    fn try_from(mut text: String) -> Result<Self, &'static str> {
        text.retain(|c| !c.is_ascii_whitespace());
        let bytes = BASE64_STANDARD.decode(text);
        let bytes = bytes.map_err(|_| "`raw` takes base64; use `file` to send text as bytes")?;
        Ok(Self(bytes.into()))
    }
}

/// A part. It has exactly one of `text`, `data`, `file`, `raw` and `url`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PartFields {
    text: Option<Text>,
    #[serde(default, deserialize_with = "null_included")]
    data: Option<Data>,
    /// Text to send as the bytes of a file.
    file: Option<Text>,
    raw: Option<Base64>,
    url: Option<Text>,
    filename: Option<Text>,
    media_type: Option<String>,
    metadata: Option<Metadata>,
}

fn null_included<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Data>, D::Error> {
    Data::deserialize(deserializer).map(Some)
}

/// A part, for which plain text is short for `text: ...`.
#[derive(Debug)]
pub(super) struct Part(PartFields);

/// Text, a part, or a list of either.
pub(super) type Content = OneOrMany<Part>;

pub(super) fn render(content: &Content, scope: Scope) -> Rendered<Vec<model::Part>> {
    content.iter().map(|part| part.render(scope)).collect()
}

impl Part {
    fn render(&self, scope: Scope) -> Rendered<model::Part> {
        let fields = &self.0;
        let text = |it: &Option<Text>| it.as_ref().map(|it| it.0.render(scope)).transpose();
        let data = fields.data.as_ref().map(|it| it.0.render(scope));
        let raw = fields.raw.as_ref().map(|it| it.0.clone());
        let content = (text(&fields.text)?.map(part::Content::Text))
            .or(text(&fields.url)?.map(part::Content::Url))
            .or(text(&fields.file)?
                .map(Bytes::from)
                .or(raw)
                .map(part::Content::Raw))
            .or(data
                .transpose()?
                .map(|it| model::Value(it.into()))
                .map(part::Content::Data));
        Ok(model::Part {
            content,
            metadata: Metadata::render(fields.metadata.as_ref(), scope)?,
            filename: text(&fields.filename)?.unwrap_or_default(),
            media_type: fields.media_type.clone().unwrap_or_default(),
        })
    }
}

impl JsonSchema for Part {
    fn schema_name() -> Cow<'static, str> {
        "Part".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "anyOf": [generator.subschema_for::<Text>(), generator.subschema_for::<PartFields>()],
        })
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrFields).map(Self)
    }
}

struct TextOrFields;

impl<'de> Visitor<'de> for TextOrFields {
    type Value = PartFields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text or a part; put quotes around text that looks like a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<PartFields, E> {
        Ok(PartFields {
            text: Some(text.to_owned().try_into().map_err(E::custom)?),
            ..PartFields::default()
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<PartFields, A::Error> {
        let it = PartFields::deserialize(MapAccessDeserializer::new(map))?;
        let texts = [&it.text, &it.file, &it.url].into_iter().flatten().count();
        if texts + it.data.iter().len() + it.raw.iter().len() != 1 {
            let problem = "a part has one kind of content; \
                keep one of `text`, `data`, `file`, `raw` and `url`";
            return Err(de::Error::custom(problem));
        }
        Ok(it)
    }
}

pub(crate) fn text_part(text: String) -> model::Part {
    model::Part {
        content: Some(part::Content::Text(text)),
        ..model::Part::default()
    }
}
