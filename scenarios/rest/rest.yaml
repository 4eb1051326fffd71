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
    headers: { Content-Type: application/a2a+json; charset=utf-8 }
    expect: { rule: rest.request-media-type }
