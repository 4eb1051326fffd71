id: grpc/unknown-field
title: A field of an unknown number is ignored
bindings: [grpc]
unless: [tenant]
steps:
  # page_size = 1, and field 15 = 1
  - raw: { path: /lf.a2a.v1.A2AService/ListTasks, body: "\x20\x01\x78\x01" }
    expect: { rule: input.unknown-fields, except: [InvalidParams, Internal] }
---
id: grpc/unknown-enum-number
title: An enum number that names no value is refused
bindings: [grpc]
covers: [input.internal-error]
steps:
  - call: ListTasks
    params: { status: 99, pageSize: 1 }
    expect: { rule: input.values, error: Invalid }
