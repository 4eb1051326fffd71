id: jsonrpc/parse-error
title: A body that is no JSON gets a parse error
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
covers: [jsonrpc.envelope, jsonrpc.id]
steps:
  - raw: { body: '{"jsonrpc": "2.0", "id": 1, "method": ' }
    invalid: true
    expect: { rule: jsonrpc.parse-error, error: JsonParse }
---
id: jsonrpc/invalid-request
title: JSON that is no request gets an invalid request error
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
covers: [jsonrpc.envelope]
steps:
  - raw: { body: { id: "${interface.requestId}", method: GetTask, params: { id: "${unknown}" } } }
    invalid: true
    expect: &refused { rule: jsonrpc.invalid-request, error: InvalidRequest }
  - raw: { body: { jsonrpc: "1.0", id: "${interface.requestId}", method: GetTask, params: { id: "${unknown}" } } }
    invalid: true
    expect: *refused
  - { raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", params: {} } }, invalid: true, expect: *refused }
  - raw: { body: { jsonrpc: "2.0", id: { not: an id }, method: GetTask, params: { id: "${unknown}" } } }
    invalid: true
    expect: *refused
---
id: jsonrpc/unknown-method
title: An unknown method is not found
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
steps:
  - raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", method: NoSuchMethod, params: {} } }
    invalid: true
    expect: { rule: jsonrpc.unknown-method, error: MethodNotFound }
---
id: jsonrpc/params-of-wrong-type
title: Parameters that are no object are refused
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
covers: [input.internal-error]
steps:
  - raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", method: GetTask, params: "${fresh}" } }
    expect: { rule: input.types, error: [Invalid, InvalidRequest] }
---
id: jsonrpc/ids
title: String ids, zero and large numbers come back as they were sent
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
covers: [jsonrpc.id]
steps:
  - raw: { body: { jsonrpc: "2.0", id: "42", method: GetTask, params: &task { id: "${unknown}" } } }
    expect: &served { rule: jsonrpc.any-id, error: AnyError, or-result: true, except: [InvalidRequest, JsonParse, Internal] }
  - { raw: { body: { jsonrpc: "2.0", id: "ré-${fresh}", method: GetTask, params: *task } }, expect: *served }
  - raw: { body: { jsonrpc: "2.0", id: 0, method: GetTask, params: *task } }
    expect: [*served, { rule: jsonrpc.any-id, means: "a response, since an id of 0 makes no notification", that: { http: body, matches: . } }]
  - { raw: { body: { jsonrpc: "2.0", id: 1798761600000, method: GetTask, params: *task } }, expect: *served }
---
id: jsonrpc/no-params
title: A request may leave its parameters out
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
unless: [tenant]
steps:
  # This shows that the method itself works.
  - raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", method: GetExtendedAgentCard, params: {} } }
    skip-on: [Internal, Denied]
    as: control
  - raw: { body: { jsonrpc: "2.0", id: "${interface.requestId}", method: GetExtendedAgentCard } }
    skip-on: Denied
    expect: { rule: jsonrpc.optional-params, except: [InvalidParams, InvalidRequest, Internal] }
---
id: jsonrpc/notification
title: A notification gets no response
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
steps:
  - raw: { body: { jsonrpc: "2.0", method: GetTask, params: { id: "${unknown}" } } }
    expect:
      - { rule: jsonrpc.batch, except: Internal }
      - { rule: jsonrpc.notification, means: an empty body, that: { http: body, equals: "" } }
---
id: jsonrpc/batch
title: A batch does not break the agent
versions: ["0.3", "1.0"]
bindings: [jsonrpc]
steps:
  - raw: { body: [{ jsonrpc: "2.0", id: "${interface.requestId}", method: GetTask, params: { id: "${unknown}" } }] }
    expect: { rule: jsonrpc.batch, except: Internal }
