//! Makes the files in `generated/` from the proto, and checks that they are current.
//!
//! They are committed because with a build script every user would compile a proto compiler first.

use std::{env, error::Error, fs, path::Path};

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost_build::Module;
use protox::prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use crate::descriptor::PACKAGE;

#[test]
fn the_committed_model_is_current() {
    for (name, fresh) in generate().unwrap() {
        let path = Path::new("generated").join(name);
        if env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(path, fresh).unwrap();
        } else {
            let is_current = fresh == fs::read(path).unwrap();
            assert!(
                is_current,
                "{name} is stale: run the tests with UPDATE_SCHEMAS=1"
            );
        }
    }
}

/// A file's name and content.
type File = (&'static str, Vec<u8>);

fn generate() -> Result<[File; 3], Box<dyn Error>> {
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_imports(true).open_file("a2a.proto")?;

    let files = compiler.file_descriptor_set().file.into_iter();
    let modules = files.map(|file| (Module::from_protobuf_package_name(file.package()), file));
    let types = prost_build::Config::new()
        .btree_map(["."])
        .bytes(["."])
        .prost_types_path("crate::model")
        .generate(modules.collect())?
        .remove(&Module::from_protobuf_package_name(PACKAGE))
        .ok_or("no types of A2A")?;

    let pool = compiler.descriptor_pool();
    let proto = pool.get_file_by_name("a2a.proto").ok_or("no a2a.proto")?;
    let mappings: String = proto.messages().map(|it| json_mapping(&it)).collect();
    Ok([
        ("a2a.binpb", compiler.encode_file_descriptor_set()),
        ("lf.a2a.v1.rs", types.into()),
        (
            "protojson.rs",
            format!("// This file is @generated from the proto.\n{mappings}").into(),
        ),
    ])
}

/// The call of `protojson::message!` that maps one message to JSON.
fn json_mapping(message: &MessageDescriptor) -> String {
    let name = message.name().to_upper_camel_case();
    let (mut fields, mut members, mut slot) = (String::new(), String::new(), None);
    for field in message.fields() {
        let (json, proto, codec) = (field.json_name(), field.name(), codec(&field));
        match field.containing_oneof().filter(|it| !it.is_synthetic()) {
            Some(oneof) => {
                let module = message.name().to_snake_case();
                let choice = oneof.name().to_upper_camel_case();
                let variant = proto.to_upper_camel_case();
                members += &format!("{json:?} {proto:?} {module}::{choice}::{variant}, {codec};");
                slot = Some(oneof.name().to_owned());
            }
            None => {
                let always = is_always_written(&field);
                fields += &format!("{json:?} {proto:?} {proto}, {codec}, {always};");
            }
        }
    }
    let oneof = slot.map_or_else(String::new, |slot| format!("{slot} {{ {members} }}"));
    format!("message! {{ {name} {{ {fields} }} {oneof} }}\n")
}

fn codec(field: &FieldDescriptor) -> String {
    match field.kind() {
        Kind::Int32 => "Integer".to_owned(),
        Kind::Bytes => "Base64".to_owned(),
        Kind::Enum(values) => format!("Named<{}>", values.name()),
        Kind::Message(value) if value.full_name() == "google.protobuf.Value" => "Any".to_owned(),
        _ => "Native".to_owned(),
    }
}

/// A required field is written even at its default (5.7), unless that would mean writing `null`.
fn is_always_written(field: &FieldDescriptor) -> bool {
    let required = field.options().extensions().next().is_some();
    required && !field.supports_presence()
}
