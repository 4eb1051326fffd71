# The forbidden caller is known to the agent, and may send no message. It may well be allowed to read.
id: permission/send
title: A caller who lacks the permission cannot send a message
versions: ["0.3", "1.0"]
requires: [security, forbidden]
steps:
  - { call: SendMessage, caller: forbidden, expect: &refused { rule: auth.permission, error: AnyError } }
  - { call: SendStreamingMessage, caller: forbidden, expect: *refused }
---
id: permission/status
title: A missing permission gets the status for that
bindings: [rest, grpc]
requires: [security, forbidden]
steps:
  - call: SendMessage
    caller: forbidden
    expect:
      - { rule: auth.permission, error: AnyError }
      - { rule: auth.permission-status, error: Forbidden }
