//! The serde form of a message. The build script calls [`message!`] for each one.

use std::{borrow::Cow, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, MapAccess},
};

use super::codec::Codec;

/// Implements `Serialize` and `Deserialize` for a message, given its fields and its oneof.
macro_rules! message {
    (
        $name:ident { $($json:literal $proto:literal $field:ident, $codec:ty, $always:literal;)* }
        $($slot:ident { $($member:literal $alias:literal $variant:path, $member_codec:ty;)* })?
    ) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                use $crate::protojson::message::Out;
                let mut map = serializer.serialize_map(None)?;
                $(if $always || $crate::protojson::message::is_set(&self.$field) {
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
                use $crate::protojson::message::{Key, next};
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
                                    let value = next::<$codec, _, _>(&mut map)?;
                                    message.$field = value.unwrap_or_default();
                                })*
                                $($(_ if key.is($member, $alias) => {
                                    let member = next::<$member_codec, _, _>(&mut map)?;
                                    key.fill(&mut message.$slot, member.map($variant))?;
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

/// The name of a member, as it was read.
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
