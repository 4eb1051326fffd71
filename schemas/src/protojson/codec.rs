//! How each kind of field is written and read. The build script picks a codec for every field.

use std::{borrow::Cow, marker::PhantomData};

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT},
};
use bytes::Bytes;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error, MapAccess},
};
use serde_json::Value as Json;

use crate::model::Value;

/// Implements `Serialize` and `Deserialize` for a message, given its fields and its oneof.
macro_rules! message {
    (
        $name:ident { $($json:literal $proto:literal $field:ident, $codec:ty, $always:literal;)* }
        $($slot:ident { $($member:literal $alias:literal $variant:path, $member_codec:ty;)* })?
    ) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                use $crate::protojson::codec::Out;
                let mut map = serializer.serialize_map(None)?;
                $(if $always || $crate::protojson::codec::is_set(&self.$field) {
                    map.serialize_entry($json, &Out::<$codec, _>::of(&self.$field))?;
                })*
                $(match &self.$slot {
                    $(Some($variant(it)) => {
                        map.serialize_entry($member, &Out::<$member_codec, _>::of(it))?;
                    })*
                    None => {}
                })?
                map.end()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use serde::de::{IgnoredAny, MapAccess, Visitor};
                use $crate::protojson::codec::{Key, next};
                struct Fields;
                impl<'de> Visitor<'de> for Fields {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                        f.write_str(concat!("an object (", stringify!($name), ")"))
                    }

                    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<$name, A::Error> {
                        let mut message = $name::default();
                        while let Some(key) = map.next_key::<Key>()? {
                            match key {
                                $(_ if key.is($json, $proto) => {
                                    message.$field = next::<$codec, _, _>(&mut map)?.unwrap_or_default();
                                })*
                                $($(_ if key.is($member, $alias) => {
                                    let member = next::<$member_codec, _, _>(&mut map)?.map($variant);
                                    key.fill(&mut message.$slot, member)?;
                                })*)?
                                _ => drop(map.next_value::<IgnoredAny>()?),
                            }
                        }
                        Ok(message)
                    }
                }
                deserializer.deserialize_map(Fields)
            }
        }
    };
}
pub(crate) use message;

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
        serializer.serialize_str(&STANDARD.encode(value))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD_PAD_INDIFFERENT
            .decode(&text)
            .or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(&text))
            .map(Bytes::from)
            .map_err(|_| Error::custom("expected base64"))
    }
}

/// A field on its way out.
pub(crate) struct Out<'a, C, T>(&'a T, PhantomData<C>);

impl<'a, C, T> Out<'a, C, T> {
    pub(crate) fn of(value: &'a T) -> Self {
        Self(value, PhantomData)
    }
}

impl<C: Codec<T>, T> Serialize for Out<'_, C, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        C::write(self.0, serializer)
    }
}

struct In<C, T>(T, PhantomData<C>);

impl<'de, C: Codec<T>, T> Deserialize<'de> for In<C, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        C::read(deserializer).map(|value| Self(value, PhantomData))
    }
}

/// The value of the key that was just read, unless it stands for an absent field.
pub(crate) fn next<'de, C: Codec<T>, T, A: MapAccess<'de>>(
    map: &mut A,
) -> Result<Option<T>, A::Error> {
    let value = map.next_value::<Option<In<C, T>>>()?;
    Ok(value.map(|it| it.0).or_else(C::null))
}

pub(crate) fn is_set<T: Default + PartialEq>(value: &T) -> bool {
    *value != T::default()
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl Key<'_> {
    pub(crate) fn is(&self, json_name: &str, proto_name: &str) -> bool {
        self.0 == json_name || self.0 == proto_name
    }

    /// Puts this key's member into a oneof, which must still be empty.
    pub(crate) fn fill<T, E: Error>(
        &self,
        slot: &mut Option<T>,
        member: Option<T>,
    ) -> Result<(), E> {
        match member.and_then(|member| slot.replace(member)) {
            Some(_) => Err(E::custom(format_args!(
                "`{}` is a second member of a oneof, which holds exactly one",
                self.0
            ))),
            None => Ok(()),
        }
    }
}
