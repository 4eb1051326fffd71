//! How each kind of field is written and read. The build script picks a codec for every field.

use std::{borrow::Cow, marker::PhantomData};

use base64::{
    Engine,
    display::Base64Display,
    engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT},
};
use bytes::Bytes;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error},
};
use serde_json::Value as Json;

use crate::model::Value;

pub(crate) trait Codec<T> {
    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error>;
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>;

    /// What `null` stands for.
    fn null() -> Option<T> {
        None
    }
}

/// A field whose serde form is already ProtoJSON.
pub(crate) struct Native;

impl<T: Serialize + DeserializeOwned> Codec<T> for Native {
    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }
}

/// A `google.protobuf.Value`, the one field for which `null` is a value.
pub(crate) struct Any;

impl Codec<Value> for Any {
    fn write<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Value::deserialize(deserializer)
    }

    fn null() -> Option<Value> {
        Some(Value::default())
    }
}

/// An `int32`, optional or not.
pub(crate) struct Integer;

impl<T: Serialize + From<i32>> Codec<T> for Integer {
    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        let number = whole_number(&Json::deserialize(deserializer)?);
        let number = number.ok_or_else(|| Error::custom("expected a 32-bit integer"))?;
        Ok(number.into())
    }
}

fn whole_number(json: &Json) -> Option<i32> {
    let number = json.as_f64().or_else(|| json.as_str()?.parse().ok())?;
    (f64::from(number as i32) == number).then_some(number as i32)
}

/// The names of a generated enum.
pub(crate) trait Enumeration: TryFrom<i32> + Into<i32> {
    const NAME: fn(&Self) -> &'static str;
    const PARSE: fn(&str) -> Option<Self>;
}

/// An enum, which prost holds as its number.
pub(crate) struct Named<E>(PhantomData<E>);

impl<E: Enumeration> Codec<i32> for Named<E> {
    fn write<S: Serializer>(number: &i32, serializer: S) -> Result<S::Ok, S::Error> {
        match E::try_from(*number) {
            Ok(known) => serializer.serialize_str(E::NAME(&known)),
            Err(_) => serializer.serialize_i32(*number),
        }
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i32, D::Error> {
        let json = Json::deserialize(deserializer)?;
        let named = json.as_str().and_then(E::PARSE).map(E::into);
        named.or_else(|| whole_number(&json)).ok_or_else(|| {
            let values = (1..).map_while(|number| E::try_from(number).ok());
            let names: Vec<_> = values.map(|value| E::NAME(&value)).collect();
            Error::custom(format_args!("expected one of {}", names.join(", ")))
        })
    }
}

/// A `bytes` field.
pub(crate) struct Base64;

impl Codec<Bytes> for Base64 {
    fn write<S: Serializer>(value: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(value, &STANDARD))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct Uncopied<'a>(#[serde(borrow)] Cow<'a, str>);
        let Uncopied(text) = Uncopied::deserialize(deserializer)?;
        STANDARD_PAD_INDIFFERENT
            .decode(&*text)
            .or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(&*text))
            .map(Bytes::from)
            .map_err(|_| Error::custom("expected base64"))
    }
}
