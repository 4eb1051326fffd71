//! The compiled proto, for code that walks the model.

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, FieldDescriptor, MessageDescriptor, Value};

/// The proto package of every A2A message.
pub const PACKAGE: &str = "lf.a2a.v1";

/// The full name of the gRPC service.
pub const SERVICE: &str = "lf.a2a.v1.A2AService";

const REQUIRED: i32 = 2;

static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    DescriptorPool::decode(include_bytes!("../generated/a2a.binpb").as_slice())
        .expect("a test checks the descriptor set against the proto")
});

/// The A2A proto and the files that it imports.
pub fn pool() -> &'static DescriptorPool {
    &POOL
}

/// The A2A message with this short name, such as `Task`.
pub fn message(name: &str) -> Option<MessageDescriptor> {
    POOL.get_message_by_name(&format!("{PACKAGE}.{name}"))
}

/// Whether the field carries the REQUIRED mark (5.7).
pub fn is_required(field: &FieldDescriptor) -> bool {
    let Some(behavior) = field
        .parent_pool()
        .get_extension_by_name("google.api.field_behavior")
    else {
        return false;
    };
    let options = field.options();
    let marks = options.get_extension(&behavior);
    marks
        .as_list()
        .is_some_and(|marks| marks.contains(&Value::EnumNumber(REQUIRED)))
}
