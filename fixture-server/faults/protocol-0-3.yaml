# Faults in what only 0.3 has. Most other faults show on 0.3 too.
- name: status-without-final
  description: A status update has no `final`.
  rules: [schema.required]
  versions: &old ["0.3"]
  bindings: &jsonrpc [jsonrpc]
  edits: [{ on: frame, remove: $.body.result.final }]

- name: states-of-1-0
  description: States are written as 1.0 writes them.
  rules: [schema.enum]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: response, if: "@.body.result.status.state == 'completed'", set: { $.body.result.status.state: TASK_STATE_COMPLETED } }]

- name: file-with-bytes-and-uri
  description: A file has both its bytes and a URI.
  rules: [schema.oneof]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: response, set: { "$.body.result.artifacts[*].parts[?@.file.bytes].file.uri": "https://files.invalid/a" } }]

- name: timestamp-in-words
  description: A timestamp is no ISO 8601 time.
  rules: [schema.timestamp]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: response, replace: { $.body.result.status.timestamp: "Sat, 02 Jan 2027 10:30:00 GMT" } }]

- name: unset-fields-null
  description: A task's unset metadata is written as null.
  rules: [schema.null]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: response, if: "@.body.result.kind == 'task'", set: { $.body.result.metadata: null } }]

- name: history-without-kind
  description: The messages of a history have no `kind`.
  rules: [schema.message-kind]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: response, remove: "$.body.result.history[*].kind" }]

- name: never-final
  description: No status update is marked final.
  rules: [stream.final]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: frame, replace: { $.body.result.final: false } }]

- name: always-final
  description: Every status update is marked final.
  rules: [stream.after-final]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: frame, replace: { $.body.result.final: true } }]

- name: webhook-without-token
  description: A webhook call lacks the token of its config.
  rules: [push.token]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: delivery, remove: "$.outHeaders['x-a2a-notification-token']" }]

- name: config-set-only-once
  description: Setting a config again under its id is refused.
  rules: [push.updated]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: request, operation: CreateTaskPushNotificationConfig, if: "@.visit == 2", fail: { error: InvalidParams } }]

- name: config-read-needs-id
  description: A config cannot be read by its task alone.
  rules: [push.config-by-task]
  versions: *old
  bindings: *jsonrpc
  edits: [{ on: request, operation: GetTaskPushNotificationConfig, if: "!@.params.id", fail: { error: InvalidParams } }]

- name: card-lacks-transport
  description: The card has no preferredTransport.
  rules: [card.preferred-transport]
  versions: *old
  bindings: &card [card]
  edits: [{ on: response, binding: card, remove: $.body.preferredTransport }]

- name: card-lists-only-other-interfaces
  description: additionalInterfaces lacks the card's own url.
  rules: [card.main-interface]
  versions: *old
  bindings: *card
  edits:
    - { on: response, binding: card, set: { $.body.additionalInterfaces: [{ url: "https://agent.invalid/rest", transport: HTTP+JSON }] } }

- name: card-of-0-3-mixes-versions
  description: A card of 0.3 has an interface and a security scheme of 1.0.
  rules: [card.mixed-versions]
  versions: *old
  bindings: *card
  needs: [only-0-3]
  edits:
    - on: response
      binding: card
      set:
        $.body.additionalInterfaces: [{ url: "{{ body.url }}", protocolBinding: JSONRPC }]
        $.body.securitySchemes.new: { httpAuthSecurityScheme: { scheme: Bearer } }

- name: card-hides-extended-card-from-0-3
  description: Only the field of 1.0 says that there is an extended card.
  rules: [card.legacy-field]
  versions: *old
  bindings: *card
  edits: [{ on: response, binding: card, remove: $.body.supportsAuthenticatedExtendedCard }]

- name: artifacts-lost-in-translation
  description: A task of 1.0 has no artifacts when it is read in 0.3.
  rules: [version.same-task]
  bindings: *jsonrpc
  edits: [{ on: reply, version: ["0.3"], if: "@.body.artifacts || @.body.task.artifacts", remove: [$.body.artifacts, $.body.task.artifacts] }]

- name: jsonrpc-no-challenge
  description: A refusal on JSON-RPC has no WWW-Authenticate header.
  rules: [auth.challenge]
  versions: *old
  bindings: *jsonrpc
  needs: [auth-required]
  edits:
    - { on: response, remove: "$.outHeaders['www-authenticate']" }

- name: jsonrpc-missing-credentials-bad-request
  description: Missing credentials on JSON-RPC get HTTP 400.
  rules: [auth.status]
  versions: *old
  bindings: *jsonrpc
  needs: [auth-required]
  edits:
    - { on: response, if: "@.status == 401", set: { $.status: 400 } }

- name: jsonrpc-no-body-limit
  description: An oversized JSON-RPC request is answered like a small one about an unknown task.
  rules: [production.body-limit, jsonrpc.id]
  versions: *old
  bindings: *jsonrpc
  needs: [production, only-0-3]
  edits:
    - { on: error, if: "@.error.status == 413", fail: { error: TaskNotFound } }

- name: card-misspelled-transport
  description: A transport is written in lower case.
  rules: [card.binding-name]
  versions: *old
  bindings: *card
  edits:
    - { on: response, binding: card, replace: { $.body.additionalInterfaces: "{{ value + [{'url': 'https://agent.invalid/a2a', 'transport': 'grpc'}] }}" } }

- name: card-plaintext-sign-in
  description: An authorization URL is not encrypted.
  rules: [card.encryption]
  versions: *old
  bindings: *card
  needs: [only-0-3]
  edits:
    - on: response
      binding: card
      set:
        $.body.securitySchemes.oauth:
          type: oauth2
          flows: { authorizationCode: { authorizationUrl: "http://agent.invalid/in", tokenUrl: "https://agent.invalid/token", scopes: {} } }

- name: set-needs-config-id
  description: A config with no id cannot be set.
  rules: [push.create]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: request, operation: CreateTaskPushNotificationConfig, if: "!@.params.id", fail: { error: Internal } }

- name: any-config-id-is-known
  description: Reading an unknown config gives one that is made up.
  rules: [push.unknown-config, push.deleted]
  versions: *old
  bindings: *jsonrpc
  edits:
    - on: error
      operation: GetTaskPushNotificationConfig
      succeed: { taskId: "{{ params.taskId }}", id: "{{ params.id }}", url: "https://hook.invalid/" }

- name: answer-never-returns
  description: A blocking answer to a question gets no reply, though its task completes.
  rules: [send.returns]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: reply, operation: SendMessage, if: "@.params.message.taskId", stall: true }

- name: webhook-stuck-at-working
  description: Every webhook call shows its task at work.
  rules: [push.final-state]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: delivery, set: { $.body.status.state: working } }

- name: extended-card-not-declared
  description: The extended card is served, and the card does not offer it.
  rules: [extended-card.not-offered]
  versions: *old
  needs: [only-0-3]
  edits:
    - { on: response, binding: card, remove: $.body.supportsAuthenticatedExtendedCard }

- name: history-length-of-any-type
  description: A historyLength that is no number is ignored.
  rules: [input.types]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: request, operation: GetTask, if: "@.http.body.params.historyLength == 'many'", remove: [$.http.body.params.historyLength, $.params.historyLength] }

- name: unknown-role-taken
  description: A message with an unknown role is taken as the user's.
  rules: [input.values]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: request, if: "@.http.body.params.message.role == 'ROLE_NARRATOR'", set: { $.http.body.params.message.role: user } }

- name: unknown-task-as-params
  description: A message to an unknown task gets InvalidParams.
  rules: [send.unknown-task]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: error, operation: [SendMessage, SendStreamingMessage], error: TaskNotFound, fail: { error: InvalidParams } }

- name: stream-method-missing
  description: The card offers streaming, and message/stream is not found.
  rules: [stream.offered]
  versions: *old
  bindings: *jsonrpc
  edits:
    - { on: request, operation: SendStreamingMessage, fail: { error: MethodNotFound } }

- name: artifact-after-unmarked-end
  description: No update is marked final, and an artifact follows the terminal one.
  rules: [stream.after-terminal, task.artifacts-kept, stream.final]
  versions: *old
  bindings: *jsonrpc
  edits:
    - on: event
      if: "@.body.statusUpdate.status.state == 'TASK_STATE_COMPLETED'"
      after:
        - artifactUpdate:
            taskId: "{{ body.statusUpdate.taskId }}"
            contextId: "{{ body.statusUpdate.contextId }}"
            artifact: { artifactId: late, parts: [text: late] }
    - { on: frame, replace: { $.body.result.final: false } }

- name: stamped-stream-buffered
  description: A slow task's events all come at its end, though their times lie far apart.
  rules: [stream.real-time]
  versions: *old
  bindings: *jsonrpc
  edits:
    - on: event
      if: &slow "search(@.params.message.parts[0].text, 'long-running')"
      set: { $.body.task.status.timestamp: "2001-01-01T00:00:00Z" }
    - { on: event, if: *slow, hold: before-final }

- name: extended-card-with-false-signature
  description: The extended card has a signature that names the agent's key, and was not made with it.
  rules: [extended-card.signature]
  needs: [signed-card]
  versions: *old
  bindings: *jsonrpc
  edits:
    # The header is {"alg":"EdDSA","kid":"a2a-tck-fixture","typ":"JOSE"}.
    - on: response
      operation: GetExtendedAgentCard
      set: { $.body.result.signatures: [{ protected: eyJhbGciOiJFZERTQSIsImtpZCI6ImEyYS10Y2stZml4dHVyZSIsInR5cCI6IkpPU0UifQ, signature: c2ln }] }
