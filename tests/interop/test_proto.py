"""Our proto against the normative descriptor that the Python SDK ships."""

import subprocess
import sys
from pathlib import Path

from a2a.types import a2a_pb2
from google.api.field_behavior_pb2 import REQUIRED, field_behavior
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

PROTO = Path(__file__).parents[2] / "schemas/proto"


def field_facts(message, field):
    oneof = message.oneof_decl[field.oneof_index].name if field.HasField("oneof_index") else None
    return {
        "number": field.number,
        "json name": field.json_name or json_name(field.name),
        "type": (field.type, field.type_name),
        "label": field.label,
        "optional": field.proto3_optional,
        "oneof": oneof,
        "required": REQUIRED in field.options.Extensions[field_behavior],
    }


def json_name(name):
    """Python's descriptors leave out a JSON name that is the default."""
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def type_facts(scope, messages, enums):
    for enum in enums:
        yield f"{scope}.{enum.name}", {value.name: value.number for value in enum.value}
    for message in messages:
        name = f"{scope}.{message.name}"
        yield name, {"map entry": message.options.map_entry}
        yield from ((f"{name}.{it.name}", field_facts(message, it)) for it in message.field)
        yield from type_facts(name, message.nested_type, message.enum_type)


def facts(file):
    """All that shows on the wire, by the full name of each type, field and method."""
    methods = {
        f"{file.package}.{service.name}/{it.name}": (
            (it.input_type, it.client_streaming),
            (it.output_type, it.server_streaming),
        )
        for service in file.service
        for it in service.method
    }
    return methods | dict(type_facts(file.package, file.message_type, file.enum_type))


def test_every_type_field_and_method_is_the_normative_one(tmp_path):
    compiled = tmp_path / "a2a.binpb"
    protoc = [sys.executable, "-m", "grpc_tools.protoc"]
    subprocess.run([*protoc, f"-I{PROTO}", f"-o{compiled}", "a2a.proto"], check=True)
    [ours] = FileDescriptorSet.FromString(compiled.read_bytes()).file
    normative = facts(FileDescriptorProto.FromString(a2a_pb2.DESCRIPTOR.serialized_pb))
    assert normative["lf.a2a.v1.Task.id"]["required"]
    assert facts(ours) == normative
