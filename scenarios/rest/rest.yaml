id: rest/malformed-body
title: A body that is no JSON object is refused
bindings: [rest]
covers: [input.internal-error, rest.error-body]
steps:
  - raw: { path: "/message:send", body: '{"message": ' }
    expect: &refused { rule: input.types, error: Invalid }
  - { raw: { path: "/message:send", body: "[1]" }, expect: *refused }
---
id: rest/request-media-type
title: A body labelled application/a2a+json is read
bindings: [rest]
steps:
  - call: SendMessage
    share: options
    headers: { Content-Type: application/a2a+json; charset=utf-8 }
    expect: { rule: rest.request-media-type }
---
id: rest/malformed-stream-body
title: A streaming send whose body is no JSON is refused
bindings: [rest]
requires: [streaming]
covers: [input.internal-error]
steps:
  - raw: { path: "/message:stream", body: '{"message": ' }
    headers: { Accept: "text/event-stream, application/a2a+json, application/json" }
    expect: { rule: input.types, error: Invalid }
